"""A template is a short function with a bug, and its correct twin. Both have gaps for names."""

import random
import re
from dataclasses import dataclass
from functools import cache, cached_property

from brunt.canary.languages import LANGUAGES
from brunt.repo.trees import find, parse, text_of

# {{noun}}, {{Nouns}} and so on; {{one|of|these}}; {{: a type that only TypeScript gets}}
GAP = re.compile(r"\{\{([Nn]ouns?|\w+(?:\|\w+)+|: [^{}\n]+)\}\}")
WORD = re.compile(r"[A-Za-z_]\w*")


@dataclass(frozen=True)
class Template:
    name: str
    language: str  # a key of LANGUAGES
    vector: str
    kind: str
    bug: str
    twin: str
    imports: tuple[str, ...] = ()
    rules: bool = False  # brunt's rules catch the bug and pass the twin

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(WORD.findall(GAP.sub(" ", f"{self.bug}\n{self.twin}")))

    @property
    def needs_node(self) -> bool:
        return any(path.startswith("node:") for path in self.imports)

    def imports_of(self, decoy: bool) -> list[str]:
        """Only the imports that this version uses, since an unused import is itself a finding."""
        code = self.twin if decoy else self.bug
        return [one for one in self.imports if imported_name(one) in _names(code, self.language)]


@cache
def _names(code: str, language: str) -> frozenset[str]:
    nodes = find(language, parse(language, sample(code)), "(_) @found")
    kinds = LANGUAGES[language].name_kinds
    return frozenset(text_of(node) for node in nodes if re.fullmatch(kinds, node.type))


def imported_name(path: str) -> str:
    """What `os`, `net/http`, `java.util.List` or `node:fs.readFileSync` is called in code."""
    return re.split(r"[./]", path)[-1]


def plural(noun: str) -> str:
    if re.search(r"[^aeiou]y$", noun):
        return noun[:-1] + "ies"
    return noun + ("es" if noun.endswith(("s", "x", "ch", "sh")) else "s")


def fill(code: str, noun: str, rng: random.Random, *, typed: bool = False) -> str:
    values = {"noun": noun, "nouns": plural(noun)}
    values |= {gap.capitalize(): word.capitalize() for gap, word in values.items()}

    def value(found: re.Match[str]) -> str:
        gap = found[1]
        if gap.startswith(":"):
            return gap if typed else ""
        if gap not in values:
            values[gap] = rng.choice(gap.split("|"))
        return values[gap]

    return GAP.sub(value, code)


def sample(code: str) -> str:
    """One way to fill the gaps, for questions whose answer is the same for all."""
    return fill(code, "order", random.Random(0))
