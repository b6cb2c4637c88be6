"""The repository as facts see it: which files hold a word, and which module an import means."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property
from posixpath import basename, dirname, join, normpath

from brunt.change.load import Change
from brunt.repo.languages import family
from brunt.repo.limits import MAX_LINE_LENGTH
from brunt.repo.rows import ChangedFile
from brunt.repo.symbols.parsed import ParsedFile
from brunt.review.facts.model import Use

# In these families a file has only the names that it declares or imports.
MODULE_SCOPED = ("python", "javascript")
_FILES_READ = 150  # outside the change, for one kind of fact
_LONGEST_USE = 8  # rows


def module_path(path: str) -> str:
    """The path as an import names it."""
    stem = re.sub(r"(\.d)?\.\w+$", "", path)
    is_index = basename(stem) in ("__init__", "index") or re.search(r"(^|/)(mod|lib)\.rs$", path)
    return dirname(path) if is_index or path.endswith(".go") else stem


def module_name(path: str) -> str:
    return basename(module_path(path))


class Codebase:
    def __init__(self, change: Change) -> None:
        self.change = change
        self.files = {file.path: file for file in change.files}  # and those read since
        self.words: set[str] = set()  # all that `holders` will be asked for
        self._sources = {file.path: _parsed(file) for file in change.files}
        self._allowance = _FILES_READ
        self._modules_named = cache(self._find_modules)

    def renew_allowance(self) -> None:
        self._allowance = _FILES_READ

    def holders(self, name: str) -> set[str]:
        """The files that hold one of `words`. The first call searches for them all."""
        return self._holders.get(_longest_word(name), set())

    def use(self, source: ParsedFile, first: int, last: int) -> Use:
        end = min(last + 1, first + _LONGEST_USE, len(source.rows))
        return Use(self.files[source.path], range(first, end))

    def read(self, paths: Iterable[str]) -> list[ParsedFile]:
        """The files that can be read. Once the allowance is spent, no further file is loaded."""
        paths = list(paths)
        if new := [path for path in paths if path not in self._sources][: self._allowance]:
            self._allowance -= len(new)
            self._sources |= dict.fromkeys(new)
            for file in self.change.reader.read(new):
                self.files[file.path], self._sources[file.path] = file, _parsed(file, changed=False)
        return list(filter(None, map(self._sources.get, paths)))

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

        alike = self._modules_named(language, basename(target).strip("."))
        return [path for path, known in alike if is_meant(known)]

    def successors(self, path: str) -> list[str]:
        """The files that imports reach in place of this one: `a/index.ts` for `a.js`."""
        alike = self._modules_named(family(path), module_name(path))
        return [each for each, known in alike if known == module_path(path) and each != path]

    def origins(self, importer: str, module: str, name: str, depth: int = 3) -> list[str]:
        """The modules that an imported name passes through, following re-exports."""
        found = self.resolve(importer, module)
        indexes = [path for path in found if module_path(path) == dirname(path)]
        if depth and len(indexes) == 1 and family(importer) != "go":
            for index in self.read(indexes):
                for each in index.imports if name not in index.named else ():
                    if each.module and each.name == each.local and each.name in (name, "*"):
                        found += self.origins(index.path, each.module, name, depth - 1)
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

    @cached_property
    def file_names(self) -> set[str]:
        return set(map(basename, self.change.reader.paths))

    @cached_property
    def _holders(self) -> dict[str, set[str]]:
        return self.change.reader.index.holders(map(_longest_word, self.words))

    @cached_property
    def _paths(self) -> set[str]:
        gone = {file.old_path or file.path for file in self.change.files}
        return {*self.change.reader.paths, *gone}

    @cached_property
    def _paths_by_name(self) -> dict[str, list[str]]:
        """By the start of the file's name, and of its folder's. Either can name the module."""
        found = defaultdict(list)
        for path in self._paths:
            for name in path.rsplit("/", 2)[-2:] if "/" in path else (path, ""):
                found[name.partition(".")[0]].append(path)
        return found

    def _find_modules(self, language: str | None, name: str) -> list[tuple[str, str]]:
        """The files whose module has this name, each with its module's path."""
        paths = sorted(set(self._paths_by_name.get(name.partition(".")[0], ())))
        modules = [(path, module_path(path)) for path in paths if family(path) == language]
        return [each for each in modules if language and basename(each[1]) == name]


def _parsed(file: ChangedFile, *, changed: bool = True) -> ParsedFile | None:
    # Finding a node's place takes time in proportion to the length of its line.
    too_wide = any(len(row.text) > MAX_LINE_LENGTH for row in file.rows)
    # A file that is only renamed has one empty row in place of its text.
    has_text = file.changed or not changed or len(file.rows) > 1
    return file.head if file.whole and has_text and not too_wide else None


def _longest_word(name: str) -> str:
    """Of a name such as `user-store`, because files are found by whole words."""
    words: list[str] = re.findall(r"\w+", name.replace("__", " "))
    return max(words, key=len, default=name)
