"""What a change removes or alters that other code may rely on."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from posixpath import basename, dirname
from typing import Literal

from brunt.change.filetypes import is_source
from brunt.change.model import ChangedFile
from brunt.change.syntax import Definition
from brunt.text import visible

Sort = Literal["file", "removed", "signature", "result", "table"]

_PACKAGE_FILES = ("__init__", "index", "mod", "lib", "main")
_CONSTRUCTORS = ("__init__", "__new__", "constructor", "initialize", "__construct")
_CONSTANT = re.compile(
    r"(?:export|pub(?:\(\w+\))?) (?:const|let|var|static) (\w+)"
    r"|(?:const |var )?([A-Z]\w{2,}) *(?::[^=]+)?=(?!=)"
)
_EXIT = re.compile(r"\b(?:return|raise|throw|yield)\b")
_WORD = re.compile(r"[A-Za-z_]\w{2,}")
_SHOWN_ROWS = 12


@dataclass(frozen=True, eq=False)
class Subject:
    sort: Sort
    file: ChangedFile
    name: str  # the word by which other code refers to it
    statement: str
    row: int  # where a finding about it is reported
    shown: tuple[int, ...] = ()  # the rows that show the change to it
    owner: str = ""  # the type that it is a member of

    @cached_property
    def key(self) -> str:
        return key_word(self.name)


def key_word(name: str) -> str:
    """The longest word in a name such as `user-store`: files are sifted by whole words."""
    words: list[str] = re.findall(r"\w+", name)
    return max(words, key=len, default=name)


def module_name(path: str) -> str:
    stem = basename(path).partition(".")[0] or basename(path)
    return (basename(dirname(path)) or stem) if stem in _PACKAGE_FILES else stem


def find_subjects(files: Sequence[ChangedFile]) -> list[Subject]:
    homes: dict[str, list[str]] = {}
    for file in files:
        for each in file.definitions:
            if file.rows[each.first].mark == "+" and not each.is_local:
                homes.setdefault(each.qualified_name, []).append(file.path)
    subjects: list[Subject] = []
    for file in files:
        subjects += _moved_file(file)
        if file.status != "added" and file.changed:
            subjects += _definitions(file, homes)
            subjects += _constants(file)
    return subjects


def dropped_words(file: ChangedFile) -> dict[str, int]:
    """Words that an edited source file mentions less often than it did, each with a row of it."""
    if file.status == "deleted" or not is_source(file.path):
        return {}
    rows: dict[str, int] = {}
    balance: dict[str, int] = {}
    for index in file.changed:
        mark, _, text = file.rows[index]
        for word in _WORD.findall(text):
            balance[word] = balance.get(word, 0) + (1 if mark == "+" else -1)
            if mark == "-":
                rows.setdefault(word, index)
    return {word: index for word, index in rows.items() if balance[word] < 0}


def _moved_file(file: ChangedFile) -> Iterator[Subject]:
    path = visible(file.path)
    if file.status == "deleted":
        yield Subject("file", file, module_name(file.path), f"{path} was deleted.", 0)
    elif file.old_path:
        statement = f"{visible(file.old_path)} was renamed to {path}."
        row = file.changed[0] if file.changed else 0
        yield Subject("file", file, module_name(file.old_path), statement, row)


def _definitions(file: ChangedFile, homes: dict[str, list[str]]) -> Iterator[Subject]:
    before, after = _by_name(file.base_definitions), _by_name(file.definitions)
    gone: set[str] = set()
    for name, olds in before.items():
        old = olds[-1]
        constructor = old.name in _CONSTRUCTORS and bool(old.owner)
        word = old.owner.rpartition(".")[2] if constructor else old.name
        owner = "" if constructor else old.owner.rpartition(".")[2]
        label = f"`{visible(name)}` in {visible(file.path)}"
        if name not in after:
            gone.add(name)
            if old.owner not in gone and not constructor:
                moved = "".join(
                    f" {visible(at)} now defines one." for at in homes.get(name, [])[:3]
                )
                rows = _changed_rows(file, old.first, old.last) or [old.first]
                shown: tuple[int, ...] = () if file.status == "deleted" else (old.first,)
                yield Subject(
                    "removed", file, word, f"{label} was removed.{moved}", rows[0], shown, owner
                )
        elif altered := _alteration(file, olds, after[name]):
            sort, what, rows = altered
            place = next((row for row in rows if file.rows[row].mark == "+"), rows[0])
            new = after[name][-1]
            shown = tuple(sorted({*range(new.first, new.signature_last + 1), *rows}))
            yield Subject(sort, file, word, f"{label} {what}.", place, shown, owner)


def _alteration(
    file: ChangedFile, olds: list[Definition], news: list[Definition]
) -> tuple[Sort, str, list[int]] | None:
    old, new = olds[-1], news[-1]
    if not (old.is_function and new.is_function):
        return None
    if not all(any(_still_fits(file, one, other) for other in news) for one in olds):
        rows = [
            row
            for each in olds + news
            for row in _changed_rows(file, each.first, each.signature_last)
        ]
        return ("signature", "has a new signature", sorted(set(rows))) if rows else None
    if new.last - new.first > _SHOWN_ROWS:
        return None
    # A short function that ends in another way may have a new contract under its old signature.
    rows = _changed_rows(
        file, new.signature_last + 1, max(new.last, min(old.last, new.last + _SHOWN_ROWS))
    )
    if any(file.rows[row].mark == "-" and _EXIT.search(file.rows[row].text) for row in rows):
        return "result", "returns or raises in a new way", rows
    return None


def _still_fits(file: ChangedFile, old: Definition, new: Definition) -> bool:
    """Whether every call that suited the old signature suits the new one."""
    if _bare(old.signature) == _bare(new.signature):
        return True
    if file.language != "python":
        return False
    before, after = _python_parameters(old.signature), _python_parameters(new.signature)
    if (
        before is None
        or after is None
        or old.signature.startswith("async") != new.signature.startswith("async")
    ):
        return False
    order = [name for name in before if not name.startswith(("*", "="))]
    kept_order = [name for name in after if not name.startswith(("*", "="))][: len(order)] == order
    kept = all(name in after and (after[name] or not optional) for name, optional in before.items())
    return kept_order and kept and all(after[name] for name in after.keys() - before.keys())


def _python_parameters(signature: str) -> dict[str, bool] | None:
    """Each parameter and whether it is optional; `=name` is keyword-only. Types are left out."""
    try:
        function = ast.parse(f"{signature} pass").body[0]
    except (SyntaxError, ValueError, RecursionError):
        return None
    if not isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef):
        return None
    given = function.args
    places = [f"/{n}" for n in range(len(given.posonlyargs))] + [each.arg for each in given.args]
    required = len(places) - len(given.defaults)
    found = {name: number >= required for number, name in enumerate(places)}
    for keyword, default in zip(given.kwonlyargs, given.kw_defaults, strict=True):
        found[f"={keyword.arg}"] = default is not None
    return found | {stars: True for stars, arg in (("*", given.vararg), ("**", given.kwarg)) if arg}


def _constants(file: ChangedFile) -> Iterator[Subject]:
    removed = {
        found[1] or found[2]: index
        for index in file.changed
        if file.rows[index].mark == "-" and (found := _CONSTANT.match(file.rows[index].text))
    }
    if not removed or not file.language:
        return
    known = {each.name for each in (*file.definitions, *file.base_definitions)}
    for index in file.head_indexes:
        mark, _, text = file.rows[index]
        # An added line that names it may import it, or define it in another form.
        known.update(
            _WORD.findall(text) if mark == "+" else _WORD.findall(text)[:1] if "=" in text else ()
        )
    for name, index in removed.items():
        if name not in known:
            statement = f"`{name}` in {visible(file.path)} was removed."
            yield Subject(
                "removed",
                file,
                name,
                statement,
                index,
                () if file.status == "deleted" else (index,),
            )


def _by_name(definitions: Sequence[Definition]) -> dict[str, list[Definition]]:
    named: dict[str, list[Definition]] = {}
    for each in definitions:
        if not each.is_local:
            named.setdefault(each.qualified_name, []).append(each)
    return named


def _changed_rows(file: ChangedFile, first: int, last: int) -> list[int]:
    return [index for index in range(first, last + 1) if file.rows[index].mark != " "]


def _bare(signature: str) -> str:
    return "".join(signature.split()).replace(",)", ")")
