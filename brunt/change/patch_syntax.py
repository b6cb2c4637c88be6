"""Reads the text of a patch, from git or from `diff -u`, into each file's hunks."""

import codecs
import re
from dataclasses import dataclass

from unidiff.errors import UnidiffParseError
from unidiff.patch import Hunk, PatchedFile, PatchSet

from brunt.errors import BruntError
from brunt.repo.snapshot import FILE, path_text
from brunt.text import one_line

_NO_FILE = "/dev/null"
_REMEDY = "Save it again with `git diff --no-color`, `git format-patch` or `diff -u`."
_HUNK_START = re.compile(r"^@@+ -\d", re.MULTILINE)
_ONLY_IN = re.compile(r"^Only in [^/\n]*/?(.*?): (.+)$", re.MULTILINE)
_HEADER = re.compile(
    r"^(---|\+\+\+|rename from|rename to|copy to|new file mode|deleted file mode|old mode|new mode"
    r"|index|Binary files|GIT binary) (.*)$",
    re.MULTILINE,
)

# Forms that would be misread or passed over. None of these can be a line of a hunk.
_OTHER_FORMS = {
    r"Content-Transfer-Encoding: *(?i:quoted-printable|base64)": "is an encoded mail",
    r"\*{15}\n\*\*\* \d|\d[\d,]*[acd]\d[\d,]*\n[<>] ": "holds a diff that is not unified",
    r"@@ [-+\d, ]*\d{10}": "has a line number that no file reaches",
    r"\A[^\n]*\r@@ -\d": "ends its lines with a carriage return alone",
    r"\x1b\[[\d;]*m(diff|@@|---) ": "holds colour codes",
}
_AFTER_A_HUNK = re.compile(r"@@ -\d|--( ?$|- |-*[\w=.-]{8,}$)")
_NEXT_PART = re.compile(r"(diff|Index:|Only in|Binary files|From|commit|index) |[=`~_-]{2}|@@")
_WRAPPED_WIDTH = 50  # a mail client breaks no line that is shorter than this


@dataclass(frozen=True)
class _Section:
    """What one commit of a patch does to one file."""

    old_path: str | None
    path: str | None
    hunks: tuple[Hunk, ...] = ()
    old_mode: str = FILE
    mode: str = FILE
    opaque: bool = False  # the content changed, but the patch does not say how
    old_id: str | None = None  # how the id of the old version's blob starts


@dataclass(frozen=True)
class FilePatch:
    """What a patch does to one file, over one commit or several."""

    steps: tuple[_Section, ...]

    @property
    def old_path(self) -> str | None:
        return self.steps[0].old_path

    @property
    def path(self) -> str | None:
        return self.steps[-1].path

    @property
    def hunks(self) -> list[Hunk]:
        return [hunk for step in self.steps for hunk in step.hunks]

    @property
    def is_opaque(self) -> bool:
        return any(step.opaque for step in self.steps)

    @property
    def grows(self) -> bool:
        """If the patch fits a file both ways, the side with more lines to match is meant."""
        return sum(hunk.added - hunk.removed for hunk in self.hunks) > 0

    def applied(self, lines: list[str], *, forward: bool) -> list[str] | None:
        """None if the patch does not fit these lines."""
        for step in self.steps if forward else reversed(self.steps):
            result: list[str] = []
            done = 0
            for hunk in step.hunks:
                old = [line_text(line.value) for line in hunk.source_lines()]
                new = [line_text(line.value) for line in hunk.target_lines()]
                before, after = (old, new) if forward else (new, old)
                start = (hunk.source_start if forward else hunk.target_start) - bool(before)
                if not done <= start <= len(lines) or lines[start : start + len(before)] != before:
                    return None
                result += lines[done:start] + after
                done = start + len(before)
            lines = result + lines[done:]
        return lines


def line_text(value: str) -> str:
    # A file's first line carries its byte order mark, which `decode` drops from whole files.
    return value.removesuffix("\n").removesuffix("\r").removeprefix("\ufeff")


def parse_patch(text: str) -> list[FilePatch]:
    """A series of commits can touch one file several times, also under a new name."""
    by_path: dict[str | None, tuple[_Section, ...]] = {}
    for step in _sections(text):
        earlier = by_path.pop(step.old_path or step.path, ())
        if (path := step.path or step.old_path) in by_path:
            raise BruntError(
                f"The patch replaces {path} with another file in a later commit. "
                "Save it as one diff, with `git diff`, or scan the range."
            )
        by_path[path] = (*earlier, step)
    return list(map(FilePatch, by_path.values()))


def _sections(text: str) -> list[_Section]:
    if not text.strip():
        raise BruntError(
            "The patch is empty. `git diff` omits staged work; for that, use --staged."
        )
    if re.search(r"^(diff |@@ -|Only in ).*\r$", text, re.MULTILINE):  # the patch's own endings
        text = text.replace("\r\n", "\n")
    for pattern, problem in _OTHER_FORMS.items():
        if re.search(rf"^(?:{pattern})", text, re.MULTILINE):
            raise BruntError(f"The patch {problem}. {_REMEDY}")
    # No line of a hunk starts like this, so the split is safe. unidiff never sees git's
    # headers, because it misreads quoted paths and those that hold " b/".
    plain, *sections = re.split(r"^diff --git ", text, flags=re.MULTILINE)
    patches = []
    if not sections or _HUNK_START.search(plain):
        patches += [_plain_section(file) for file in _parse_hunks(plain)]
        for folder, name in _ONLY_IN.findall(plain):
            patches.append(_Section(None, f"{folder}/{name}".lstrip("/"), opaque=True))
    for section in sections:
        patches += _git_sections(section)
    if not patches:
        raise BruntError(f"The patch holds no unified diff. {_REMEDY}")
    for path in (path for patch in patches for path in (patch.old_path, patch.path)):
        if path is not None and (not path or "\0" in path):
            raise BruntError(f"The patch has a damaged path, '{one_line(path, 60)}'. {_REMEDY}")
    paths = [patch.path or patch.old_path for patch in patches]
    if len(set(paths)) < len(paths) and re.search(r"^commit [0-9a-f]{7}", text, re.MULTILINE):
        raise BruntError(f"The patch is a log, whose commits may come in any order. {_REMEDY}")
    return patches


def _git_sections(section: str) -> list[_Section]:
    names, _, rest = section.partition("\n")
    start = _HUNK_START.search(rest)
    head = (rest[: start.start()] if start else rest).partition("\n\n")[0]
    headers = dict(_HEADER.findall(head))
    files = _parse_hunks(f"--- a\n+++ b\n{rest[start.start() :]}") if start else []
    if not (files or headers):
        raise BruntError(f"The patch is cut short, after 'diff --git {one_line(names)}'. {_REMEDY}")
    old_path, path = _git_paths(names, headers)
    mode = headers.get("new file mode") or headers.get("deleted file mode")
    mode = mode or headers.get("index", "").partition(" ")[2] or FILE
    # An `index` line without hunks is an empty file, or a patch that lost its end.
    edited = re.match(r"0*[1-9a-f]\w*\.\.0*[1-9a-f]", headers.get("index", ""))
    old_id = re.match(r"([0-9a-f]{4,})\.\.", headers.get("index", ""))
    is_added = "new file mode" in headers or _unquote(headers.get("---", "")) == _NO_FILE
    is_deleted = "deleted file mode" in headers or _unquote(headers.get("+++", "")) == _NO_FILE
    patch = _Section(
        old_id=old_id[1] if old_id else None,
        old_path=None if is_added or "copy to" in headers else old_path,
        path=None if is_deleted else path,
        hunks=tuple(files[0]) if files else (),
        old_mode=headers.get("old mode", mode).strip(),
        mode=headers.get("new mode", mode).strip(),
        opaque="copy to" in headers
        or (not files and bool(edited or {"Binary files", "GIT binary", "+++"} & set(headers))),
    )
    return [patch, *map(_plain_section, files[1:])]


def _git_paths(names: str, headers: dict[str, str]) -> tuple[str, str]:
    if new := headers.get("rename to") or headers.get("copy to"):
        return _unquote(headers.get("rename from", new)), _unquote(new)
    if _NO_FILE not in (_unquote(headers.get(side, _NO_FILE)) for side in ("---", "+++")):
        old, new = headers["---"], headers["+++"]
    else:
        names = names.rstrip()
        old, new = names[: len(names) // 2], names[len(names) // 2 + 1 :]
    path = _common_path(_unquote(old), _unquote(new))
    return path, path


def _plain_section(file: PatchedFile) -> _Section:
    old, new = _unquote(file.source_file), _unquote(file.target_file)
    if _NO_FILE in (old, new):
        path = re.sub(r"^[ab]/", "", old if new == _NO_FILE else new)
    else:
        path = _common_path(old, new)
    # `diff -N` marks a missing file only by a date in 1970 (or 1969, west of Greenwich).
    epoch = ("1970-01-01", "1969-12-31")
    added = old == _NO_FILE or (file.is_added_file and str(file.source_timestamp).startswith(epoch))
    deleted = new == _NO_FILE or (
        file.is_removed_file and str(file.target_timestamp).startswith(epoch)
    )
    return _Section(
        None if added else path, None if deleted else path, tuple(file), opaque=not len(file)
    )


def _common_path(old: str, new: str) -> str:
    """The new path, less a first folder that only tells the sides apart, as a/ and b/ do."""
    (old_top, _, _), (new_top, _, rest) = old.partition("/"), new.partition("/")
    return rest if rest and "/" in old and old_top != new_top else new.removeprefix("./")


def _unquote(name: str) -> str:
    # git ends a name that holds spaces with a tab; other spaces at the end came from a terminal.
    name = name.partition("\t")[0] if "\t" in name else name.rstrip(" ")
    if len(name) > 1 and name[0] == name[-1] == '"':
        try:
            return path_text(codecs.escape_decode(name[1:-1].encode())[0])
        except ValueError:
            raise BruntError(f"The patch has a damaged path, {name}. {_REMEDY}") from None
    return name


def _parse_hunks(text: str) -> list[PatchedFile]:
    """unidiff passes over what it does not understand, so check that it lost nothing."""
    try:
        files = list(PatchSet(text))
    except UnidiffParseError as error:
        raise BruntError(f"The patch is damaged: {one_line(str(error))}. {_REMEDY}") from None
    hunks = [hunk for file in files for hunk in file]
    if len(hunks) != len(_HUNK_START.findall(text)):
        raise BruntError(f"The patch is damaged, or is the combined diff of a merge. {_REMEDY}")
    lines = text.split("\n")
    for hunk in hunks:
        end = max((line.diff_line_no or 0 for line in hunk), default=len(lines))
        after = next((line for line in lines[end : end + 3] if line[:1] not in ("", "\\")), "")
        runs_on = re.match(r"[+-]| +\S|@@", after) and not _AFTER_A_HUNK.match(after)
        last, following = [*lines[end - 1 : end + 1], "", ""][:2]
        wrapped = last[:1] == "+" and len(last) >= _WRAPPED_WIDTH and following[:1].strip(" \\")
        if runs_on or (wrapped and not _NEXT_PART.match(following)):
            raise BruntError(
                f"The patch is damaged: a hunk is longer than its @@ line says, "
                f"at '{one_line(after, 60)}'. {_REMEDY}"
            )
    return files
