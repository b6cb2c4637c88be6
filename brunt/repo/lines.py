"""A file's bytes as the lines that a reviewer gets, or the reason why there are none."""

import json
import re
import tokenize
from collections.abc import Sequence
from io import BytesIO

from brunt.repo.languages import extension, language_of
from brunt.repo.limits import MAX_FILE_BYTES, MAX_NOTEBOOK_BYTES, megabytes
from brunt.text import decode, marked_encoding, one_line, split_lines

LFS_POINTER = re.compile(rb"version https://git-lfs\S+\r?\noid sha256:\w{64}\r?\nsize \d+\s*")
_AS_BYTES = "  # as bytes: "
_MARKUP = re.compile(rb"\s*<")
_SHELL_SEPARATORS = re.compile(r"[ \t\n;|&()<>`]+")
_SHELL_WORD = re.compile(r"(?=.*[A-Za-z*?])[!-~]{2,}")
_UNPRINTABLE = re.compile(r"[^\t\n -~]")
_SOURCE_KEY = re.compile(r'(?<!\\)"source"\s*:\s*')
_GAP = re.compile(r"[\s,\[]*")


def size_limit(path: str) -> int:
    return MAX_NOTEBOOK_BYTES if extension(path) == "ipynb" else MAX_FILE_BYTES


def text_lines(path: str, data: bytes) -> tuple[list[str], Sequence[int]] | str:
    """The lines and their numbers, or why there are none."""
    if len(data) > size_limit(path):
        return f"it is over the limit of {megabytes(size_limit(path))}; split it, or ignore it"
    if LFS_POINTER.fullmatch(data):
        return "it is a Git LFS pointer, which hides its code; store it in git, or ignore it"
    try:
        text = file_text(path, data)
    except ValueError as error:
        return f"{error}; save it as UTF-8, or ignore it"
    if data and extension(path) == "ipynb":
        try:
            return _notebook_code(text)
        except ValueError as error:
            return f"it is not a valid notebook ({error}); save it again from Jupyter"
    lines = split_lines(text)
    return lines, range(1, len(lines) + 1)


def file_text(path: str, data: bytes) -> str:
    """Raises ValueError, with the reason, if no text shows all that the bytes may do."""
    encoding = encoding_of(path, data)
    is_wide = encoding.startswith(("utf-16", "utf-32"))
    try:
        text = decode(data, encoding)
        text.encode()  # some codecs give half a character
    except (LookupError, ValueError):
        raise ValueError(
            f"it cannot be read as {one_line(encoding, 40)}, which it declares"
        ) from None
    if "\0" in text:
        raise ValueError("it holds NUL bytes, as binary files and UTF-16 without a mark do")
    if encoding == "utf-8":
        return text
    if is_wide and (language_of(path) == "bash" or b"\0" not in data):
        raise ValueError("it is marked as UTF-16 or UTF-32, but a shell would read other text")
    if not is_wide and text.count("\n") != data.count(b"\n"):
        raise ValueError(f"its encoding, {encoding}, hides line breaks")
    return "".join(f"{_with_bytes(line, encoding)}\n" for line in split_lines(text))


def utf8_text(path: str, data: bytes) -> bytes:
    """The text of `text_lines`, for searching. Most files need no decoding. Raises ValueError."""
    if extension(path) == "ipynb":
        return "".join(f"{line}\n" for line in _notebook_code(file_text(path, data))[0]).encode()
    if not data.isascii() or 0 in data or data.find(b"coding") >= 0:
        data = file_text(path, data).encode()
    return data.replace(b"\r\n", b"\n") if ord("\r") in data else data


def encoding_of(path: str, data: bytes) -> str:
    """The encoding that the file names, in a way that its own tools obey."""
    if marked := marked_encoding(data):
        return marked
    if language_of(path) in ("python", "ruby") or re.match(rb"#!.*(python|ruby)", data):
        try:
            return tokenize.detect_encoding(BytesIO(data).readline)[0]
        except SyntaxError:
            return "utf-8"
    # Markup is often saved as UTF-8 under an older declaration.
    if _MARKUP.match(data) and not _is_utf8(data):
        from bs4.dammit import EncodingDetector

        declared = EncodingDetector.find_declared_encoding(data[:4096], is_html=True) or "utf-8"
        return "utf-8" if declared.startswith("utf") else declared
    return "utf-8"


def _is_utf8(data: bytes) -> bool:
    return len(data.decode(errors="ignore").encode()) == len(data)


def _with_bytes(line: str, encoding: str) -> str:
    """Appends the line's raw bytes if a shell, which ignores encodings, would read other words."""
    if line.isascii():
        return line
    raw = line.encode(encoding, "replace").replace(b"\0", b"").decode("latin-1")
    hidden = set(_SHELL_SEPARATORS.split(raw)) - set(_SHELL_SEPARATORS.split(line))
    if not any(map(_SHELL_WORD.fullmatch, hidden)):
        return line
    return line + _AS_BYTES + _UNPRINTABLE.sub("?", raw).replace("\n", " ; ")


def _notebook_code(text: str) -> tuple[list[str], list[int]]:
    """The lines of the code cells, and where each stands in the file. Raises ValueError."""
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
