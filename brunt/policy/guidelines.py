"""The repository's own notes for reviewers: which files govern which paths, within a bound."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from brunt.patterns import check_filters, matches
from brunt.policy.config import leaves_repository
from brunt.policy.settings import NOTES_FILE, Settings
from brunt.repo.filetypes import skip_reason
from brunt.repo.lines import text_lines
from brunt.repo.masking import Masker
from brunt.repo.reader import Exclusion
from brunt.repo.rows import unchanged_file
from brunt.text import estimate_tokens, fair_share, visible

REVIEW_TOKENS = 4000  # for the files that were written for reviewers, in one request
AGENT_TOKENS = 1500  # for those written for coding agents, which are mostly about other things

_NESTED = ("REVIEW.md", "AGENTS.md", "CLAUDE.md")
# Other tools' files. Each governs the folder that holds its dotted part.
_RULE_FILE = re.compile(
    r"(?P<folder>(?:.*/)?)(?:\.cursorrules|\.claude/CLAUDE\.md|\.github/copilot-instructions\.md"
    r"|\.github/instructions/.*\.instructions\.md|\.cursor/rules/.*\.mdc|\.claude/rules/.*\.md)"
)
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
# Cursor writes `globs: *.ts`, which is no YAML, so the keys are read line by line.
_KEY = re.compile(r"^(\w+):(.*(?:\n[ \t-].*)*)", re.MULTILINE)
_GLOB = re.compile(r"""(?:\{[^{}]*\}|[^\s,"'{}])+""")
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_IMPORT = re.compile(r"(?<!\S)@([\w./-]*\w)")
_IMPORT_DEPTH = 5
_MOST_FILES = 200

# Gives those of the paths that exist and may be read, in the version that counts.
Read = Callable[[Sequence[str]], Mapping[str, bytes]]


@dataclass(frozen=True)
class Guideline:
    path: str  # empty for text that was quoted and cut before
    text: str = ""
    folder: str = ""  # with its slash
    globs: tuple[str, ...] = ()  # from that folder; none means all of it
    for_reviewers: bool = False

    def governs(self, path: str) -> bool:
        inside = path.startswith(self.folder)
        return inside and (not self.globs or matches(self.globs, path.removeprefix(self.folder)))


class Quoted(NamedTuple):
    text: str
    paths: tuple[str, ...]
    notes: tuple[str, ...]  # on what was cut


@dataclass(frozen=True)
class Guidelines:
    files: tuple[Guideline, ...] = ()
    notes: tuple[str, ...] = ()  # on files that were found and are not used

    def quote(self, paths: Collection[str]) -> Quoted:
        """Those that govern any of these paths. Long ones share the room evenly."""
        governing = (each for each in self.files if any(map(each.governs, paths)))
        files = list({each.text: each for each in reversed(list(governing))}.values())[::-1]
        parts, notes = [], []
        for file in files:
            room = REVIEW_TOKENS if file.for_reviewers else AGENT_TOKENS
            alike = [each for each in files if each.for_reviewers == file.for_reviewers]
            share = fair_share([estimate_tokens(each.text) + 1 for each in alike], room)
            kept = file.text[: 4 * share] if file.path else file.text
            if kept != file.text:
                kept = kept.rpartition("\n")[0] or kept
                notes.append(
                    f"Guidelines like {visible(file.path)} are limited to {room:,} tokens, so it "
                    f"is left out from line {kept.count(chr(10)) + 2}. "
                    + ("Shorten it." if file.for_reviewers else "Put what counts in REVIEW.md.")
                )
            where = f"{file.folder}{', '.join(file.globs)}"
            heading = f"From {file.path}{where and f', for {where}'}:\n" if file.path else ""
            parts.append(heading + "\n".join(filter(str.strip, kept.split("\n"))))
        return Quoted("\n".join(parts), tuple(each.path for each in files), tuple(notes))


def load_guidelines(
    read: Read,
    known: Collection[str],
    changed: Collection[str],
    settings: Settings,
    excluded: Exclusion,
    masker: Masker,
) -> Guidelines:
    """`known` are the repository's paths. An ignored file is sent only if the settings name it."""
    named = "guidelines" in settings.model_fields_set
    listed = [posixpath.normpath(path) for path in settings.guidelines]
    wanted = list(_candidates(listed, known, changed, named))
    files: list[Guideline] = []
    notes = []
    for _ in range(_IMPORT_DEPTH + 1):
        seen = {(each.path, each.folder, each.globs) for each in files}
        wanted = [each for each in wanted if (each.path, each.folder, each.globs) not in seen]
        found = read([each.path for each in wanted])
        imports: list[Guideline] = []
        for each in (each for each in wanted if each.path in found):
            withheld = skip_reason(each.path)
            if why := withheld or (not (named and each.path in listed) and excluded(each.path)):
                remedy = "" if withheld else " To send it as guidelines, list it in `guidelines`."
                notes.append(f"{visible(each.path)} is {why}, so it is not used.{remedy}")
            elif isinstance(file := _parsed(each, found[each.path]), str):
                notes.append(f"{visible(each.path)} is not used as guidelines: {file}.")
            elif any(map(file.governs, changed)) and len(files) < _MOST_FILES:
                files.append(file)
                imports += _imports(file)
        wanted = imports
    masked = masker.mask([unchanged_file("notes.md", each.text) for each in files])
    texts = (each.file.head_text.rstrip() for each in masked)
    safe = (replace(file, text=text) for file, text in zip(files, texts, strict=True) if text)
    return Guidelines(tuple(safe), tuple(notes))


def is_guideline_name(path: str) -> bool:
    return posixpath.basename(path) in (NOTES_FILE, *_NESTED) or bool(_RULE_FILE.fullmatch(path))


def _candidates(
    listed: Sequence[str], known: Collection[str], changed: Collection[str], named: bool
) -> Iterator[Guideline]:
    for path in listed:
        yield Guideline(path, for_reviewers=named or path not in _NESTED[1:])
    for path in known:
        folder, slash, name = path.rpartition("/")
        if slash and name in _NESTED and name in listed and not _RULE_FILE.fullmatch(path):
            file = Guideline(path, folder=folder + slash, for_reviewers=name == _NESTED[0])
        elif not named and "." in path and (rule := _RULE_FILE.fullmatch(path)):
            file = Guideline(path, folder=rule["folder"])
        else:
            continue
        if any(map(file.governs, changed)):
            yield file


def _parsed(file: Guideline, data: bytes) -> Guideline | str:
    """With its text and path filters, or why it does not apply."""
    if isinstance(lines := text_lines(file.path, data), str):
        return lines
    text = "\n".join(lines[0])
    front = _FRONT_MATTER.match(text) if _RULE_FILE.fullmatch(file.path) else None
    keys = {key: value.strip() for key, value in _KEY.findall(front[1] if front else "")}
    if "code-review" in keys.get("excludeAgent", ""):
        return "it excludes code review"
    given = keys.get("applyTo") or keys.get("globs") or keys.get("paths") or ""
    globs = [each for each in _GLOB.findall(given.strip("[]")) if each != "-"]
    if keys.get("alwaysApply") == "true":
        globs = []
    elif not globs and file.path.endswith((".mdc", ".instructions.md")):
        return "it has no path filter, so its own tool applies it only on request"
    try:
        check_filters(tuple(globs))
    except ValueError as error:
        return str(error)
    # Blank lines in place of the front matter keep the line numbers right.
    body = "\n" * front[0].count("\n") + text[front.end() :] if front else text
    return replace(file, text=body, globs=tuple(globs) or file.globs)


def _imports(file: Guideline) -> Iterator[Guideline]:
    """`@docs/style.md` brings in that file, for the same paths."""
    for target in dict.fromkeys(_IMPORT.findall(_CODE.sub("", file.text))):
        path = posixpath.normpath(posixpath.join(posixpath.dirname(file.path), target))
        if not leaves_repository(path):
            yield replace(file, path=path, text="")
