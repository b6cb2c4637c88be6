"""A file's bytes as the lines that a reviewer gets, or the reason why there are none."""

import re
from collections.abc import Sequence

from brunt.repo.languages import extension
from brunt.repo.limits import MAX_FILE_BYTES, MAX_NOTEBOOK_BYTES, megabytes
from brunt.repo.notebook import notebook_code
from brunt.text import decode, split_lines

LFS_POINTER = re.compile(rb"version https://git-lfs\S+\r?\noid sha256:\w{64}\r?\nsize \d+\s*")


def size_limit(path: str) -> int:
    return MAX_NOTEBOOK_BYTES if extension(path) == "ipynb" else MAX_FILE_BYTES


def text_lines(path: str, data: bytes) -> tuple[list[str], Sequence[int]] | str:
    """The lines and their numbers, or why there are none."""
    if b"\0" in data:
        return "it holds NUL bytes, as UTF-16 and binary files do; save it as UTF-8, or ignore it"
    if len(data) > size_limit(path):
        return f"it is over the limit of {megabytes(size_limit(path))}; split it, or ignore it"
    if LFS_POINTER.fullmatch(data):
        return "it is a Git LFS pointer, which hides its code; store it in git, or ignore it"
    if data and extension(path) == "ipynb":
        try:
            return notebook_code(decode(data))
        except ValueError as error:
            return f"it is not a valid notebook ({error}); save it again from Jupyter"
    lines = split_lines(decode(data))
    return lines, range(1, len(lines) + 1)
