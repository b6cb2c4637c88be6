"""New imports of names that are not there, and new calls that do not fit their callee."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from posixpath import dirname

from brunt.repo.symbols.declarations import CONSTRUCTORS, Declaration
from brunt.repo.symbols.imports import Import
from brunt.repo.symbols.parsed import ParsedFile
from brunt.review.facts.mentions import SELVES, Mention, mentions
from brunt.review.facts.model import Fact, Use
from brunt.review.facts.project import EXPLICIT, Project
from brunt.review.facts.signatures import misfit
from brunt.review.facts.subjects import offers
from brunt.text import visible

_CALLED = re.compile(r"\b[^\W\d]\w*(?=\()")
_PLAIN_DECORATORS = re.compile(r"@(staticmethod|classmethod|override|(functools\.)?(lru_)?cache)\b")
_MOST_CALLEE_FILES = 3
_SURE, _LIKELY = 5, 3


class NewCode:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._calls: dict[str, list[tuple[int, str]]] = {}
        self.words: set[str] = set()  # to be searched for
        for source in project.read(f.path for f in project.change.files if f.language):
            rows, calls = source.file.rows, []
            at = 0
            for index in source.places:
                if rows[index].mark == "+":
                    calls += [(at + m.start(), m[0]) for m in _CALLED.finditer(rows[index].text)]
                at += len(rows[index].text) + 1
            self._calls[source.path] = calls
            self.words.update(name for _, name in calls)

    def facts(self) -> Iterator[Fact]:
        # One at a time, so that a large change does not hold all its trees.
        for source in filter(None, map(self._project.source, self._calls)):
            for each in source.imports:
                if source.file.rows[each.row].mark == "+":
                    yield from self._missing(source, each)
            reported = set()
            for start, name in self._calls[source.path]:
                if name not in reported and (fact := self._misfit(Mention(source, start, name))):
                    reported.add(name)
                    yield fact

    def _missing(self, source: ParsedFile, taken: Import) -> Iterator[Fact]:
        project, name = self._project, taken.name
        if source.family not in EXPLICIT or name in ("", "*", "default") or name.endswith("__"):
            return
        paths = project.resolve(source.path, taken.module)
        submodule = f"{taken.module.removesuffix('.')}.{name}"
        if len(paths) != 1 or project.resolve(source.path, submodule):
            return
        for module in project.read(paths):
            # A name that is there in any other way may be made as the module runs.
            unsure = module.is_markup or "globals()" in module.text or not module.places
            if unsure or offers(module, name):
                continue
            if name in module.named or not any(m.role != "none" for m in mentions(module, name)):
                statement = (
                    f"{visible(source.path)} now imports `{visible(name)}` from "
                    f"{visible(module.path)}, which has no declaration or export of that name."
                )
                alike = get_close_matches(name, list(module.named), n=2)
                uses = tuple(_heading(module, module.named[each][0]) for each in alike)
                yield Fact(source.file, taken.row, statement, uses, _SURE)

    def _misfit(self, call: Mention) -> Fact | None:
        source, found = call.source, self._callees(call)
        if len(found) != 1 or call.is_declaration:
            return None
        home, overloads = found[0]
        callee = overloads[-1]
        is_plain = all(map(_PLAIN_DECORATORS.match, callee.decorators))
        why = is_plain and call.arguments and misfit(source, call.arguments, overloads)
        if not why or (not call.qualifier and call.is_shadowed):
            return None
        statement = (
            f"A new call in {visible(source.path)} does not fit "
            f"`{visible(callee.qualified_name)}` in {visible(home.path)}: {visible(why)}."
        )
        weight = _SURE if source.family == "python" else _LIKELY
        return Fact(source.file, call.row, statement, (_heading(home, callee),), weight)

    def _callees(self, call: Mention) -> list[tuple[ParsedFile, list[Declaration]]]:
        """Where it is plain which function is called: the file, and the overloads there."""
        project, source, qualifier = self._project, call.source, call.qualifier
        name, owner, paths = call.name, "", [source.path]
        if qualifier in SELVES[:3] or (not qualifier and source.family in ("java", "csharp")):
            around = call.around if name in source.named else []
            methods = [
                e for e in around if e.kind == "function" and "@staticmethod" not in e.decorators
            ]
            owner = methods[-1].owner if methods and not call.is_in_local_type else "?"
        elif qualifier or name not in source.named:
            imported = [each for each in source.imports if each.local == (qualifier or name)]
            name = imported[0].name or name if imported and not qualifier else name
            paths = project.modules_meant(source, qualifier, name) if len(imported) == 1 else []
            holders = project.holders(call.name)
            if source.family == "go" and not qualifier:
                paths = sorted(p for p in holders if dirname(p) == dirname(source.path))
            paths = [path for path in paths if path in holders or name != call.name]
            owner = qualifier if source.family == "java" else ""
        found = []
        for home in project.read(paths[:_MOST_CALLEE_FILES]):
            named = [each for each in home.named.get(name, ()) if each.owner == owner]
            if named and named[-1].kind == "type":
                made = (each for word in CONSTRUCTORS for each in home.named.get(word, ()))
                named = [each for each in made if each.owner == named[-1].qualified_name]
            is_ambiguous = source.family == "python" and len(named) > 1
            if named and not is_ambiguous and all(each.kind == "function" for each in named):
                found.append((home, named))
        return found


def _heading(source: ParsedFile, declaration: Declaration) -> Use:
    """Its rows up to the body."""
    line = source.places.index(declaration.first) + declaration.signature.count("\n")
    return Use.of(source.file, declaration.first, source.places[min(line, len(source.places) - 1)])
