"""New imports of names that do not exist, and new calls that do not fit their function."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from posixpath import dirname

from brunt.repo.symbols.declarations import CONSTRUCTORS, Declaration
from brunt.repo.symbols.imports import Import
from brunt.repo.symbols.parsed import ParsedFile
from brunt.review.facts.codebase import MODULE_SCOPED, Codebase
from brunt.review.facts.mentions import SELVES, Mention, mentions
from brunt.review.facts.model import Fact, Use
from brunt.review.facts.signatures import misfit
from brunt.review.facts.subjects import offers
from brunt.text import visible

_CALLED = re.compile(r"\b[^\W\d]\w*(?=\()")
_PLAIN_DECORATORS = re.compile(r"@(staticmethod|classmethod|override|(functools\.)?(lru_)?cache)\b")
_MOST_CALLEE_FILES = 3
_FEW_WORDS = 40  # up to here, reading each callee's file costs less than searching the repository
_SURE, _LIKELY = 5, 3


def new_calls(source: ParsedFile) -> Iterator[Mention]:
    offset = 0
    for index in source.places:
        mark, _, text = source.rows[index]
        if mark == "+":
            yield from (Mention(source, offset + m.start(), m[0]) for m in _CALLED.finditer(text))
        offset += len(text) + 1


def new_code_facts(source: ParsedFile, codebase: Codebase) -> Iterator[Fact]:
    for each in source.imports:
        if source.rows[each.row].mark == "+" and (fact := _missing_name(source, each, codebase)):
            yield fact
    reported = set()
    for call in new_calls(source):
        if call.name not in reported and (fact := _misfitting_call(call, codebase)):
            reported.add(call.name)
            yield fact


def _missing_name(source: ParsedFile, taken: Import, codebase: Codebase) -> Fact | None:
    name = taken.name
    if source.family not in MODULE_SCOPED or name in ("", "*", "default") or name.endswith("__"):
        return None
    paths = codebase.resolve(source.path, taken.module)
    is_one_module = len(paths) == 1 and not codebase.resolve(source.path, taken.as_submodule)
    for module in codebase.read(paths if is_one_module else []):
        # A name that appears in any other way may be created while the module runs.
        unsure = module.is_markup or "globals()" in module.text or not module.places
        if unsure or offers(module, name):
            return None
        if name in module.named or all(each.role == "none" for each in mentions(module, name)):
            statement = (
                f"{visible(source.path)} now imports `{visible(name)}` from "
                f"{visible(module.path)}, which has no declaration or export of that name."
            )
            alike = get_close_matches(name, list(module.named), n=2)
            uses = tuple(_heading(module, module.named[each][0], codebase) for each in alike)
            return Fact(codebase.files[source.path], taken.row, statement, uses, _SURE)
    return None


def _misfitting_call(call: Mention, codebase: Codebase) -> Fact | None:
    source, found = call.source, _callees(call, codebase)
    if len(found) != 1 or call.is_declaration:
        return None
    module, overloads = found[0]
    callee = overloads[-1]
    is_plain = all(map(_PLAIN_DECORATORS.match, callee.decorators))
    why = is_plain and call.arguments and misfit(source, call.arguments, overloads)
    if not why or (not call.qualifier and call.is_shadowed):
        return None
    statement = (
        f"A new call in {visible(source.path)} does not fit "
        f"`{visible(callee.qualified_name)}` in {visible(module.path)}: {visible(why)}."
    )
    uses = (_heading(module, callee, codebase),)
    weight = _SURE if source.family == "python" else _LIKELY
    return Fact(codebase.files[source.path], call.row, statement, uses, weight)


def _callees(call: Mention, codebase: Codebase) -> list[tuple[ParsedFile, list[Declaration]]]:
    """The files that may declare the called function, each with its overloads there."""
    source, qualifier = call.source, call.qualifier
    name, owner, paths = call.name, "", [source.path]
    if qualifier in SELVES[:3] or (not qualifier and source.family in ("java", "csharp")):
        if name not in source.named or call.row not in source.self_types or call.is_in_local_type:
            return []
        owner = source.self_types[call.row]
    elif source.family == "go" and not qualifier and name not in source.named:
        paths = sorted(p for p in codebase.holders(name) if dirname(p) == dirname(source.path))
    elif qualifier or name not in source.named:
        imported = [each for each in source.imports if each.local == (qualifier or name)]
        if len(imported) != 1:
            return []
        name = name if qualifier else imported[0].name or name
        paths = codebase.modules_meant(source, qualifier, name)
        is_costly = len(paths) > _MOST_CALLEE_FILES or len(codebase.words) > _FEW_WORDS
        if is_costly and name == call.name:
            paths = [path for path in paths if path in codebase.holders(name)]
        owner = qualifier if source.family == "java" else ""
    modules = codebase.read(paths[:_MOST_CALLEE_FILES])
    return [(each, found) for each in modules if (found := _overloads(each, owner, name))]


def _overloads(module: ParsedFile, owner: str, name: str) -> list[Declaration]:
    """The functions of this name, or a type's constructors. Empty if the callee is in doubt."""
    named = [each for each in module.named.get(name, ()) if each.owner == owner]
    if named and named[-1].kind == "type":
        constructors = (each for word in CONSTRUCTORS for each in module.named.get(word, ()))
        named = [each for each in constructors if each.owner == named[-1].qualified_name]
    is_ambiguous = module.family == "python" and len(named) > 1
    return [] if is_ambiguous or any(each.kind != "function" for each in named) else named


def _heading(source: ParsedFile, declaration: Declaration, codebase: Codebase) -> Use:
    """The declaration's rows up to its body."""
    line = source.places.index(declaration.first) + declaration.signature.count("\n")
    last = source.places[min(line, len(source.places) - 1)]
    return codebase.use(source, declaration.first, last)
