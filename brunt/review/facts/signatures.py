"""Whether a call fits a signature. Python is bound exactly; elsewhere, arguments are counted."""

import ast
import re
import warnings
from collections.abc import Sequence
from inspect import Parameter, Signature

from tree_sitter import Node

from brunt.repo.symbols.declarations import Declaration
from brunt.repo.symbols.parsed import ParsedFile
from brunt.repo.trees import text_of

_ARGUMENTS = ("argument_list", "arguments", "call_suffix", "value_arguments", "annotated_lambda")
_NAMED = re.compile(r"^\(?\s*\w+ = ")
_SPREAD = re.compile(r"^(\.\.\.|\*)|(\.\.\.|_\*)$")


def arguments_after(nodes: Sequence[Node]) -> Node | None:
    """The arguments of the call whose callee ends with the innermost of these nodes."""
    for node in nodes[:4]:
        after = node.next_sibling
        while after and after.type in ("type_arguments", "?."):
            after = after.next_sibling
        if after:
            return after if after.type in _ARGUMENTS else None
    return None


def misfit(source: ParsedFile, arguments: Node, overloads: Sequence[Declaration]) -> str | None:
    """Why the call cannot work, or "" if it can. None if that cannot be told."""
    if source.family == "python":
        bound = bind(overloads[-1], arguments)
        return "" if isinstance(bound, dict) else bound
    parts = _given(arguments)
    many_results = source.family == "go" and [p.type for p in parts] == ["call_expression"]
    if many_results or any(_SPREAD.search(text_of(part)) for part in parts):
        return None
    fits = any(each.takes(len(parts)) for each in overloads)
    return "" if fits else f"the number of arguments, {len(parts)}, is not what it declares"


def fits_old_calls(source: ParsedFile, olds: list[Declaration], news: list[Declaration]) -> bool:
    if source.family != "python":
        return all(any(_extends(old, new) for new in news) for old in olds)
    old, new = olds[-1], news[-1]  # the last definition is the one that runs
    if old.signature == new.signature:
        return True
    before, after = _signature(old), _signature(new)
    if not (before and after and same_kind(old, new)):
        return False
    was, now = before.parameters, after.parameters
    added = [each for name, each in now.items() if name not in was]
    order = [
        [name for name, each in s.items() if each.kind < each.KEYWORD_ONLY] for s in (was, now)
    ]
    return (
        all(name in now and _optional(now[name]) >= _optional(was[name]) for name in was)
        and order[1][: len(order[0])] == order[0]
        and all(map(_optional, added))
        and all(now[name].kind in (was[name].kind, Parameter.POSITIONAL_OR_KEYWORD) for name in was)
    )


def shifts(old: Declaration, new: Declaration, arguments: Node) -> bool:
    """Whether an argument now goes to another parameter."""
    if old.parameters is not None and new.parameters is not None:
        given = [each for each in arguments.named_children if not _NAMED.search(text_of(each))]
        pairs = zip(old.parameters, new.parameters, given, strict=False)
        return any(was != now and was in new.parameters for was, now, _ in pairs)
    before, after, was, now = (
        bind(old, arguments),
        bind(new, arguments),
        _signature(old),
        _signature(new),
    )
    if not (isinstance(before, dict) and isinstance(after, dict) and was and now):
        return False
    return any(
        before.get(name) != after.get(name)
        for name in was.parameters.keys() & now.parameters.keys()
    )


def same_kind(old: Declaration, new: Declaration) -> bool:
    return old.signature.startswith("async") == new.signature.startswith("async")


def bind(function: Declaration, arguments: Node) -> dict[str, object] | str | None:
    """Which argument of a Python call goes to which parameter, or what is wrong with them."""
    statement, signature = _parse(f"f{text_of(arguments)}"), _signature(function)
    if not (isinstance(statement, ast.Expr) and isinstance(call := statement.value, ast.Call)):
        return None
    keywords = {each.arg or "": each.arg for each in call.keywords}
    if not signature or "" in keywords or any(isinstance(a, ast.Starred) for a in call.args):
        return None
    try:
        return dict(signature.bind(*range(len(call.args)), **keywords).arguments)
    except TypeError as error:
        return str(error)


def _given(arguments: Node) -> list[Node]:
    """In Kotlin and Swift, a lambda after the parentheses is an argument too."""
    parts = [arguments] if arguments.type == "annotated_lambda" else arguments.named_children
    if parts and parts[0].type == "value_arguments":
        parts = [*parts[0].named_children, *parts[1:]]
    after = arguments.parent.next_sibling if arguments.parent else None
    trailing = [after] if after and after.type == "annotated_lambda" else []
    return [part for part in (*parts, *trailing) if "comment" not in part.type]


def _extends(old: Declaration, new: Declaration) -> bool:
    """Whether the new one only adds optional parameters, or differs in nothing that callers see."""
    if old.parameters is None or new.parameters is None:
        return True
    kept = new.parameters[: len(old.parameters)]
    results = [re.sub(r"\s", "", each.signature.rpartition(")")[2]) for each in (old, new)]
    same_result = results[0] == results[1] or not all(results)
    same_start = [each.partition(" = ")[0] for each in kept] == [
        each.partition(" = ")[0] for each in old.parameters
    ]
    return (
        same_start
        and all(map(new.takes, filter(old.takes, range(len(kept) + 1))))
        and same_result
        and same_kind(old, new)
    )


def _signature(function: Declaration) -> Signature | None:
    """As its callers see it."""
    parsed = _parse(f"{function.signature} pass")
    if not isinstance(parsed, ast.FunctionDef | ast.AsyncFunctionDef):
        return None
    given = parsed.args
    places = [*given.posonlyargs, *given.args]
    found = [
        Parameter(
            each.arg,
            Parameter.POSITIONAL_ONLY
            if each in given.posonlyargs
            else Parameter.POSITIONAL_OR_KEYWORD,
            default=None if number >= len(places) - len(given.defaults) else Parameter.empty,
        )
        for number, each in enumerate(places)
        if number or not function.owner or "@staticmethod" in function.decorators
    ]
    found += [Parameter("_args", Parameter.VAR_POSITIONAL)] if given.vararg else []
    for each, value in zip(given.kwonlyargs, given.kw_defaults, strict=True):
        default = None if value else Parameter.empty
        found.append(Parameter(each.arg, Parameter.KEYWORD_ONLY, default=default))
    found += [Parameter("_kwargs", Parameter.VAR_KEYWORD)] if given.kwarg else []
    try:
        return Signature(found)
    except ValueError:
        return None


def _optional(parameter: Parameter) -> bool:
    return parameter.default is None or parameter.name in ("_args", "_kwargs")


def _parse(code: str) -> ast.stmt | None:
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(code).body[0]
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None
