"""The repository as facts see it: which files hold a word, and which module an import means."""

import re
import sys
from collections.abc import Iterable
from functools import cached_property, lru_cache
from posixpath import basename, dirname, join, normpath

from brunt.change.load import Change
from brunt.repo.languages import family
from brunt.repo.limits import MAX_LINE_LENGTH
from brunt.repo.symbols.parsed import ParsedFile

# In these families a file has only the names that it declares or imports.
EXPLICIT = ("python", "javascript")
_FRONT_FILES = ("__init__", "index", "mod", "lib")
_FILES_READ = 150  # outside the change, for one kind of fact
_TREES_KEPT = 500


def module_path(path: str) -> str:
    """The path as an import names it."""
    stem = re.sub(r"(\.d)?\.\w+$", "", path)
    is_front = basename(stem) in _FRONT_FILES[:2] or re.search(r"(^|/)(mod|lib)\.rs$", path)
    return dirname(path) if is_front or path.endswith(".go") else stem


def module_name(path: str) -> str:
    return basename(module_path(path))


def key_word(name: str) -> str:
    """The longest word in a name such as `user-store`: files are found by whole words."""
    words: list[str] = re.findall(r"\w+", name.replace("__", " "))
    return max(words, key=len, default=name)


class Project:
    def __init__(self, change: Change) -> None:
        self.change = change
        self.changed = {file.path: file for file in change.files}
        self.source = lru_cache(_TREES_KEPT)(self._source)
        self._files = dict(self.changed)
        self._tried: set[str] = set()
        self._allowance = _FILES_READ
        self._holders: dict[str, set[str]] = {}

    def renew_allowance(self) -> None:
        self._allowance = _FILES_READ

    def search(self, words: set[str]) -> None:
        self._holders = self.change.reader.holders(map(key_word, words)) if words else {}

    def holders(self, name: str) -> set[str]:
        """The files that hold one of the words that were searched for."""
        return self._holders.get(key_word(name), set())

    def read(self, paths: Iterable[str]) -> list[ParsedFile]:
        """Those that can be read. Once the allowance is spent, no new file is."""
        paths = list(paths)
        new = [path for path in paths if path not in self._files and path not in self._tried]
        if new := new[: self._allowance]:
            self._allowance -= len(new)
            self._tried.update(new)
            self._files |= {file.path: file for file in self.change.reader.read(new)}
        return [source for path in paths if path in self._files and (source := self.source(path))]

    def resolve(self, importer: str, module: str) -> list[str]:
        """The files that an import may mean, those that the change took away included."""
        language, folder = family(importer), dirname(importer)
        if language == "python":
            dots = len(module) - len(module.lstrip("."))
            if not dots and module.partition(".")[0] in sys.stdlib_module_names:
                return []
            module = "./" * bool(dots) + "../" * (dots - 1) + module[dots:].replace(".", "/")
        elif language == "javascript":
            module = re.sub(r"\.([cm]?[jt]sx?|vue|svelte)$", "", module)
            module = re.sub(r"^[@~$#]\w*/|/index$", "", module)
        else:
            module = re.sub(r"^(crate|super|self)::", "", module).replace("::", "/")
            module = module if language == "go" else module.replace(".", "/")
        relative = module.startswith(".")
        target = normpath(join(folder, module)) if relative else module

        def is_meant(known: str) -> bool:
            if relative or known == target:
                return known == target.removesuffix(".")
            root = known.removesuffix(target)  # a folder of sources, and not itself a package
            is_under_root = root.endswith("/") and f"{root}__init__.py" not in self._paths
            return target.endswith(f"/{known}") if language == "go" else is_under_root

        alike = self._modules.get((language, basename(target).strip(".")), ())
        return [path for path, known in alike if is_meant(known)]

    def successors(self, path: str) -> list[str]:
        """The files that imports reach in place of this one: `a/index.ts` for `a.js`."""
        alike = self._modules.get((family(path), module_name(path)), ())
        return [each for each, known in alike if known == module_path(path) and each != path]

    def origins(self, importer: str, module: str, name: str, depth: int = 3) -> list[str]:
        """The modules that an imported name passes through, as far as packages hand it on."""
        found = self.resolve(importer, module)
        fronts = [path for path in found if module_path(path) == dirname(path)]
        if depth and len(fronts) == 1 and family(importer) != "go":
            for front in self.read(fronts):
                for each in front.imports if name not in front.named else ():
                    if each.module and each.name == each.local and each.name in (name, "*"):
                        found += self.origins(front.path, each.module, name, depth - 1)
        return found

    def modules_meant(self, source: ParsedFile, qualifier: str, name: str) -> list[str]:
        """The files that `qualifier.name`, or a bare name, may come from by the imports."""
        found = []
        for each in source.imports:
            if qualifier and each.local == qualifier:
                glue = "::" if source.family == "rust" else "" if each.module[-1:] == "." else "."
                module = f"{each.module}{glue}{each.name}" if each.name else each.module
                found += self.origins(source.path, module, name)
            elif not qualifier and each.name in (name, "*") and each.module:
                found += self.origins(source.path, each.module, name)
        return found

    def _source(self, path: str) -> ParsedFile | None:
        file = self._files[path]
        # Finding a node's place takes as long as its line is.
        too_wide = any(len(row.text) > MAX_LINE_LENGTH for row in file.rows)
        # A file that is only renamed has one empty row in place of its text.
        has_text = file.changed or path not in self.changed or len(file.rows) > 1
        return file.head if file.whole and has_text and not too_wide else None

    @cached_property
    def file_names(self) -> set[str]:
        return set(map(basename, self.change.reader.paths))

    @cached_property
    def _paths(self) -> set[str]:
        gone = {file.old_path or file.path for file in self.change.files}
        return {*self.change.reader.paths, *gone}

    @cached_property
    def _modules(self) -> dict[tuple[str | None, str], list[tuple[str, str]]]:
        found: dict[tuple[str | None, str], list[tuple[str, str]]] = {}
        for path in sorted(filter(family, self._paths)):
            known = module_path(path)
            found.setdefault((family(path), basename(known)), []).append((path, known))
        return found
