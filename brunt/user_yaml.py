"""Reads YAML that users write, with errors that name the line and the remedy."""

from collections.abc import Callable
from typing import Any

import yaml

from brunt.errors import BruntError
from brunt.text import one_line


def read_yaml(
    data: bytes | str, origin: str, *, key: Callable[[Any], str] = str, as_text: bool = False
) -> Any:
    """Keys that `key` maps to one text are duplicates. `as_text` reads all values as text."""
    base: Any = yaml.BaseLoader if as_text else yaml.SafeLoader

    class Loader(base):  # type: ignore[misc]
        def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
            """PyYAML lets out whatever Python raises over a value such as `!!int x`."""
            try:
                value = super().construct_object(node, deep)
                if isinstance(value, int):
                    float(value)  # a number too large for this cannot be shown either
            except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
                place = f"{origin}, line {node.start_mark.line + 1}"
                raise BruntError(f"{place}: a value cannot be read. Put it in quotes.") from None
            return value

        def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
            """YAML would keep the last of two equal keys, and say nothing."""
            seen = set()
            for each, _ in node.value if isinstance(node, yaml.MappingNode) else ():
                if not isinstance(each, yaml.ScalarNode):
                    continue  # YAML refuses it, below
                if (name := key(each.value)) in seen:
                    place = f"{origin}, line {each.start_mark.line + 1}"
                    raise BruntError(f"{place}: '{one_line(name, 60)}' is given twice. Keep one.")
                seen.add(name)
            return super().construct_mapping(node, deep)

    try:
        return yaml.load(data, Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise BruntError(
            f"{origin}{line}: not valid YAML: {one_line(str(error.problem))}. "
            "Indent with spaces, and put quotes around a value that starts with * or !."
        ) from None
    except yaml.YAMLError as error:
        cause = one_line(str(error).partition("\n")[0])
        raise BruntError(f"{origin}: {cause}. Save the file as UTF-8 text.") from None
    except (ValueError, OverflowError, RecursionError) as error:
        raise BruntError(f"{origin}: a value cannot be read ({error}). Put it in quotes.") from None
