"""The code of a Jupyter notebook, with the line of the .ipynb file that each line stands on."""

import json
import re

from brunt.text import split_lines

_SOURCE_KEY = re.compile(r'(?<!\\)"source"\s*:\s*')
_GAP = re.compile(r"[\s,\[]*")


def notebook_code(text: str) -> tuple[list[str], list[int]]:
    """Raises ValueError if `text` is no notebook."""
    try:
        cells = [(cell["cell_type"], cell["source"]) for cell in json.loads(text)["cells"]]
        if not all(isinstance(piece, str) for _, source in cells for piece in source):
            raise TypeError
    except (KeyError, TypeError, RecursionError):
        raise ValueError("it has no list of cells with their source") from None
    decoder = json.JSONDecoder()
    lines: list[str] = []
    numbers: list[int] = []
    at, number = 0, 1
    for cell_type, source in cells:
        start = _find_source(text, at, source, decoder)
        number += text.count("\n", at, start)
        at = start
        places = []
        for piece in [source] if isinstance(source, str) else source:
            gap = _GAP.match(text, at)
            assert gap is not None
            number += gap[0].count("\n")
            at = decoder.raw_decode(text, gap.end())[1]
            places += [number] * piece.count("\n")
        if cell_type == "code":
            code = split_lines("".join(source).encode(errors="backslashreplace").decode())
            lines += code
            numbers += [*places, number][: len(code)]
    return lines, numbers


def _find_source(text: str, start: int, source: object, decoder: json.JSONDecoder) -> int:
    """Outputs and metadata can have a key named "source" too, so the value must match."""
    for key in _SOURCE_KEY.finditer(text, start):
        if decoder.raw_decode(text, key.end())[0] == source:
            return key.end()
    raise ValueError("a cell's source cannot be located")
