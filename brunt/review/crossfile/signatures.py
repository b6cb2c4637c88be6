"""Whether calls still fit a new signature. Python is worked out here; the model does the rest."""

import ast
import re
import warnings
from dataclasses import dataclass
from inspect import Parameter, Signature

from brunt.repo.syntax import Definition


@dataclass(frozen=True)
class Resigned:
    """A Python function's parameters before and after, as its callers see them."""

    old: Signature
    new: Signature

    def fits_every_call(self) -> bool:
        old, new = self.old.parameters, self.new.parameters
        return (
            all(_accepts(new.get(name), each) for name, each in old.items())
            and _positional(self.new)[: len(_positional(self.old))] == _positional(self.old)
            and all(_is_optional(each) for name, each in new.items() if name not in old)
            # A new parameter would take what used to go to *args.
            and (_positional(self.new) == _positional(self.old) or "_args" not in old)
        )

    def may_break(self, code: str, name: str, *, rewritten: bool) -> bool:
        """False only if each call of `name` in `code` surely works as its author meant."""
        starts = [found.start() for found in re.finditer(rf"\b{re.escape(name)}\s*\(", code)]
        for call in (_call_at(code[start:]) for start in starts):
            if call is None:
                return True
            before, after = _binding(self.old, call), _binding(self.new, call)
            if after is None and (rewritten or before is not None):
                return True
            if after is not None and before not in (None, after) and not rewritten:
                return True
        return not starts


def same_signature(old: Definition, new: Definition) -> bool:
    return _bare(old.signature) == _bare(new.signature)


def compare_python(old: Definition, new: Definition) -> Resigned | None:
    before, after = _parameters(old), _parameters(new)
    same_kind = old.signature.startswith("async") == new.signature.startswith("async")
    return (
        Resigned(before, after) if before is not None and after is not None and same_kind else None
    )


def _parameters(definition: Definition) -> Signature | None:
    function = _parse(f"{definition.signature} pass")
    if not isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef):
        return None
    given = function.args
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
        if number or not (definition.owner and each.arg in ("self", "cls"))
    ]
    found += [Parameter("_args", Parameter.VAR_POSITIONAL)] if given.vararg else []
    for each, default in zip(given.kwonlyargs, given.kw_defaults, strict=True):
        found.append(
            Parameter(
                each.arg, Parameter.KEYWORD_ONLY, default=None if default else Parameter.empty
            )
        )
    found += [Parameter("_kwargs", Parameter.VAR_KEYWORD)] if given.kwarg else []
    try:
        return Signature(found)
    except ValueError:
        return None


def _call_at(code: str) -> ast.Call | None:
    """The call that `code` starts with, if all its arguments can be seen."""
    for end in re.finditer(r"\)", code[:2000]):
        statement = _parse(code[: end.end()])
        if isinstance(statement, ast.Expr) and isinstance(call := statement.value, ast.Call):
            spread = any(isinstance(each, ast.Starred) for each in call.args)
            return None if spread or any(each.arg is None for each in call.keywords) else call
    return None


def _binding(signature: Signature, call: ast.Call) -> dict[str, object] | None:
    try:
        keywords = {str(each.arg): each.arg for each in call.keywords}
        return dict(signature.bind(*range(len(call.args)), **keywords).arguments)
    except TypeError:
        return None


def _parse(code: str) -> ast.stmt | None:
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(code).body[0]
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None


def _accepts(new: Parameter | None, old: Parameter) -> bool:
    same_way = new is not None and new.kind in (old.kind, Parameter.POSITIONAL_OR_KEYWORD)
    return new is not None and same_way and (_is_optional(new) or not _is_optional(old))


def _is_optional(parameter: Parameter) -> bool:
    return parameter.default is None or parameter.kind in (
        Parameter.VAR_POSITIONAL,
        Parameter.VAR_KEYWORD,
    )


def _positional(signature: Signature) -> list[str]:
    kinds = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
    return [name for name, each in signature.parameters.items() if each.kind in kinds]


def _bare(signature: str) -> str:
    return "".join(signature.split()).replace(",)", ")")
