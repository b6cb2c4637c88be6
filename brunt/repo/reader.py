"""The one way for the repository's text to reach a provider: it withholds files and masks secrets.

Changed files, facts, look-ups and proofs all read through it.
"""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import repeat
from threading import RLock

from brunt.repo import filetypes
from brunt.repo.lines import encoding_of, size_limit, text_lines
from brunt.repo.masking import Masked, Masker
from brunt.repo.rows import ChangedFile, Row
from brunt.repo.search import TextIndex
from brunt.repo.secrets import Secret
from brunt.repo.snapshot import SUBMODULE, Snapshot, Version, read_versions
from brunt.text import decode

# Gives the reason why a path is left out. Nothing of such a file is ever sent.
Exclusion = Callable[[str], str | None]

_FILES_KEPT = 300  # masked and parsed, for the next look-up


class Reader:
    def __init__(self, head: Snapshot, excluded: Exclusion) -> None:
        self._head = head
        self.excluded = excluded
        self._masker = Masker(head.git.env)
        self._changed: dict[str, ChangedFile] = {}
        self._unmasked: dict[str, ChangedFile] = {}
        self._recent: dict[str, Masked] = {}
        self._index: TextIndex | None = None
        self._lock = RLock()  # look-ups run in threads

    def withheld(self, path: str, version: Version | None = None) -> str | None:
        """Why nothing of this file may be sent. `version` is the head's unless it is given."""
        version = version or self._head.files.get(path)
        if version is None:
            return "no such file"
        if version.mode == SUBMODULE:
            return "submodule"
        if not version.is_regular:
            return "symlink, not followed"
        if path in self._changed:  # its content was judged, so its name no longer counts
            return None
        return self.excluded(path) or filetypes.skip_reason(path)

    @cached_property
    def paths(self) -> list[str]:
        """The files of the head that may be sent."""
        return sorted(p for p in self._head.files if p in self._changed or not self.withheld(p))

    def mask_change(self, files: Sequence[ChangedFile], unsent: Container[str]) -> list[Masked]:
        """The secrets that these files hold are masked in all that is read afterwards."""
        masked = self._masker.mask(files, remember=True)
        self._unmasked = {file.path: file for file in files}
        self._changed = {
            path: each.file
            for each in masked
            if (path := each.file.path) not in unsent
            if (version := self._head.files.get(path)) and version.is_regular
        }
        return masked

    def raw_lines(self, file: ChangedFile, index: int) -> list[str]:
        """A changed file's row unmasked, as text and as its bytes spell it. Only for hashing."""
        rows, version = self._unmasked.get(file.path, file).rows, self._head.files.get(file.path)
        text = rows[index].text
        if text.isascii() or version is None or not version.is_regular:
            return [text]
        [start] = read_versions(self._head.git, [version], 4096)
        return [text, decode(text.encode(encoding_of(file.path, start), "replace"))]

    def new_secrets(self, file: ChangedFile) -> Sequence[tuple[int, Secret]]:
        """The secrets that a file adds, each with its row. This is for files that are not sent."""
        return self._masker.mask([file])[0].new_secrets if file.rows else ()

    def mask(self, files: Sequence[ChangedFile]) -> list[ChangedFile]:
        """For text from elsewhere, such as a test's output. A secret in one is masked in all."""
        return [each.file for each in self._masker.mask(files)]

    def mask_text(self, text: str) -> str:
        return self._masker.mask_text(text)

    def read(self, paths: Iterable[str]) -> list[ChangedFile]:
        """The head's files that are text and may be sent, masked. Changed files keep their diff."""
        wanted = [p for p in dict.fromkeys(paths) if p in self._changed or not self.withheld(p)]
        others = [path for path in wanted if path not in self._changed]
        with self._lock:
            # A dict keeps its order, so the files that were used longest ago come first.
            self._recent |= {p: self._recent.pop(p) for p in others if p in self._recent}
            for path in list(self._recent)[:-_FILES_KEPT]:
                del self._recent[path]
            at_hand = self._head.fetched([path for path in others if path not in self._recent])
            new = {path: self._head.files[path] for path in at_hand}
            self._recent |= {file.path: self._masker.mask([file])[0] for file in self._load(new)}
            masked = [self._recent[path] for path in others if path in self._recent]
        found = {file.path: file for file in self._masker.share_secrets(masked)}
        return [file for path in wanted if (file := self._changed.get(path) or found.get(path))]

    def read_edited(self, versions: Mapping[str, Version]) -> list[ChangedFile]:
        """Other versions of the head's files, such as those with a fix applied."""
        return self.mask(self._load({p: v for p, v in versions.items() if not self.withheld(p, v)}))

    @property
    def index(self) -> TextIndex:
        """The index searches unmasked text. Match again in what `read` gives, and send that."""
        with self._lock:
            self._index = self._index or TextIndex(self._head, self.paths)
            return self._index

    def _load(self, versions: Mapping[str, Version]) -> list[ChangedFile]:
        limit = max(map(size_limit, versions), default=0) + 1
        contents = read_versions(self._head.git, list(versions.values()), limit)
        return [
            ChangedFile(path, "modified", tuple(map(Row, repeat(" "), found[1], found[0])))
            for path, data in zip(versions, contents, strict=True)
            if not isinstance(found := text_lines(path, data), str)
        ]
