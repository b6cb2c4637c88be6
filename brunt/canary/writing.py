"""Writes a template at the end of a copy of a file, or into a new file.

No real row moves, so every line number that the reviewer sees or says is the real one.
"""

import random
import re
from collections import Counter
from collections.abc import Container, Sequence
from typing import NamedTuple

from brunt.canary.hosts import COMMON_NOUNS, main_folder, nouns_of
from brunt.canary.languages import LANGUAGES, import_statement, is_typescript, template_language
from brunt.canary.templates import WORD, Template, fill, imported_name, plural
from brunt.repo.languages import extension
from brunt.repo.rows import ChangedFile, Row
from brunt.text import split_lines

_FILE_ROLES = ("service", "store", "tasks", "actions", "api", "handlers", "support")
_FUNCTION_NAME = re.compile(r"(\w+)(?:<.*?>|[?!])?\(")
_FREE_CALL = re.compile(r"(?<![\w.:])([A-Za-z_]\w*)\(")
_NO_CODE = (".pyi", ".ipynb", ".d.ts", ".d.mts", ".d.cts", ".kts", "-info.java")
# A function in a header would be defined again by every file that includes it.
_HEADERS = ("h", "hh", "hpp", "hxx")
_MODULE = re.compile(r"^(import|export)\b", re.MULTILINE)


class Insertion(NamedTuple):
    file: ChangedFile
    rows: range  # all that was added
    function: str  # the name of the added function


def append(
    host: ChangedFile, template: Template, decoy: bool, rng: random.Random, taken: Container[str]
) -> Insertion | None:
    """None if the code would not be harmless there. Its name will not be among `taken`."""
    if template_language(host.language) != template.language or not _can_append_to(host):
        return None
    text, language = host.head_text, template.language
    if re.search(LANGUAGES[language].closed_by, text):
        return None
    code, name = _filled(template, decoy, host, host.path, rng, taken)
    paths = template.imports_of(decoy)
    missing = [path for path in paths if not _imports(text, language, path)]
    is_module = language != "javascript" or bool(_MODULE.search(text))
    # A name that the code expects may mean something else in this file.
    own = {each.name for each in host.definitions if not each.owner}
    own.update(WORD.findall(" ".join(re.findall(r"\bimport\b(.*)", text))))
    called = set(_FREE_CALL.findall(code)) - set(map(imported_name, paths))
    new_names = {word for word in (name, *map(imported_name, missing)) if word in text}
    if called & own or (new_names and not new_names.isdisjoint(WORD.findall(text))):
        return None
    if missing and (LANGUAGES[language].imports_come_first or not is_module):
        return None
    step = rf"^{LANGUAGES[language].block_start}\n+([ \t]+)\S"
    steps = Counter(re.findall(step, text, re.MULTILINE))
    indent = steps.most_common(1)[0][0] if steps else LANGUAGES[language].indent
    imports = _statements(language, missing)
    # In C#, a method cannot have the name of its class.
    wrapper = name[0].upper() + name[1:] + ("Helper" if language == "csharp" else "")
    body = _laid_out(code, language, indent, is_module, wrapper)
    gap = [""] * (2 if language == "python" else 1)
    added = _added([*gap, *imports, *(gap if imports else []), *body], len(host.head_indexes) + 1)
    file = host.extended(added)
    return Insertion(file, range(len(host.rows), len(file.rows)), name)


def new_file(
    host: ChangedFile, template: Template, decoy: bool, rng: random.Random, taken: Container[str]
) -> Insertion:
    """A file near the host. Neither its path nor the function's name will be among `taken`."""
    language = template.language
    path = _new_path(host, language, rng, taken)
    code, name = _filled(template, decoy, host, path, rng, taken)
    form = LANGUAGES[language]
    declared = (row.text for row in host.rows if re.fullmatch(form.package_line, row.text))
    package = next(declared, "").removesuffix("_test") if host.language == language else ""
    package = package or ("package app" if language == "go" else "")
    imports = _statements(language, template.imports_of(decoy))
    lines = [
        line
        for part in ([form.first_line], [package], imports)
        if any(part)
        for line in (*part, "")
    ]
    body = _laid_out(code, language, form.indent, True, path.rpartition("/")[2].partition(".")[0])
    lines += [f"public {body[0]}", *body[1:]] if language in ("java", "csharp") else body
    return Insertion(ChangedFile(path, "added", _added(lines, 1)), range(len(lines)), name)


def _can_append_to(host: ChangedFile) -> bool:
    """Only a whole, well-formed file surely ends outside any string, comment or block."""
    if not (host.language and host.whole and host.head_indexes) or host.path.endswith(_NO_CODE):
        return False
    if extension(host.path) in _HEADERS:
        return False
    return host.head.is_well_formed


def _statements(language: str, paths: Sequence[str]) -> list[str]:
    """Each statement once, since several names may come from one module."""
    return list(dict.fromkeys(import_statement(language, path) for path in paths))


def _imports(text: str, language: str, path: str) -> bool:
    lines = [import_statement(language, path), *([f'\t"{path}"'] if language == "go" else [])]
    return any(f"\n{line}\n" in f"\n{text}" for line in lines)


def _filled(
    template: Template,
    decoy: bool,
    host: ChangedFile,
    path: str,
    rng: random.Random,
    taken: Container[str],
) -> tuple[str, str]:
    """The code with its gaps filled, by the host's own nouns if they fit, and its name."""
    defined = {each.name for each in host.definitions} | template.words
    own = [noun for noun in nouns_of(host) if defined.isdisjoint((noun, plural(noun)))]
    common = [noun for noun in COMMON_NOUNS if template.words.isdisjoint((noun, plural(noun)))]
    for noun in [*rng.sample(own, min(3, len(own))), *rng.sample(common, len(common)), "parcel"]:
        code = fill(template.twin if decoy else template.bug, noun, rng, typed=is_typescript(path))
        name = next(iter(_FUNCTION_NAME.findall(code)), noun)
        if name not in taken:
            break
    return code, name


def _laid_out(code: str, language: str, indent: str, is_module: bool, wrapper: str) -> list[str]:
    lines = split_lines(f"export {code}" if language == "javascript" and is_module else code)
    step = next((line[: -len(line.lstrip())] for line in lines if line[:1].isspace()), indent)
    levels = re.compile(f"^(?:{step})*")
    lines = [levels.sub(lambda deep: deep[0].replace(step, indent), line) for line in lines]
    if around := LANGUAGES[language].wrapper:
        start = around[0].format(name=wrapper, camel_name=wrapper.title().replace("_", ""))
        return [*split_lines(start), *(line and indent + line for line in lines), around[1]]
    return lines


def _added(lines: Sequence[str], first: int) -> tuple[Row, ...]:
    return tuple(Row("+", number, line) for number, line in enumerate(lines, first))


def _new_path(host: ChangedFile, language: str, rng: random.Random, taken: Container[str]) -> str:
    typed = language == "javascript" and is_typescript(host.path)
    suffix = "ts" if typed else LANGUAGES[language].extension
    words = [rng.choice(nouns_of(host) or COMMON_NOUNS)]
    while True:
        words.append(rng.choice(_FILE_ROLES))
        is_camel = language in ("java", "kotlin", "csharp", "swift")
        stem = "".join(map(str.capitalize, words)) if is_camel else "_".join(words)
        if (path := f"{main_folder(host.path)}{stem}.{suffix}") not in taken:
            return path
