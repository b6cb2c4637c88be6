"""What a change removes or alters that other code may rely on."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from posixpath import basename, dirname
from typing import Literal

from brunt.repo.filetypes import is_source
from brunt.repo.languages import family
from brunt.repo.rows import ChangedFile
from brunt.repo.syntax import Definition
from brunt.review.crossfile.imports import Bindings, imported_names, offered_names
from brunt.review.crossfile.signatures import Resigned, compare_python, same_signature
from brunt.text import visible

Sort = Literal["file", "removed", "signature", "result", "table"]

_FRONT_FILES = ("__init__", "index", "mod", "lib")
_CONSTRUCTORS = ("__init__", "__new__", "constructor", "initialize", "__construct")
_CONSTANT = re.compile(
    r"(?:export|pub(?:\(\w+\))?) (?:const|let|var|static) (\w+)"
    r"|(?:const |var )?([A-Z]\w{2,}) *(?::[^=]+)?=(?!=)"
)
_EXIT = re.compile(r"\b(?:return|raise|throw|yield)\b")
_WORD = re.compile(r"[A-Za-z_]\w{2,}")
_SHORT_BODY = 20
_MOST_NAMESAKES = 4
_NAMESAKES_LISTED = 12


@dataclass(frozen=True, eq=False)
class Subject:
    sort: Sort
    file: ChangedFile
    name: str  # the word by which other code refers to it
    statement: str
    row: int  # where a finding about it is reported
    shown: tuple[int, ...] = ()  # the rows that show the change to it
    owner: str = ""  # the type that it is a member of
    resigned: Resigned | None = None
    alike: tuple["Subject", ...] = ()  # members of other types that it stands for too

    @property
    def home(self) -> str:
        """The path under which other code knew it."""
        return self.file.old_path or self.file.path

    @cached_property
    def key(self) -> str:
        return key_word(self.name)


def key_word(name: str) -> str:
    """The longest word in a name such as `user-store`: files are sifted by whole words."""
    words: list[str] = re.findall(r"\w+", name)
    return max(words, key=len, default=name)


def module_name(path: str) -> str:
    stem = basename(path).partition(".")[0] or basename(path)
    return (basename(dirname(path)) or stem) if stem in _FRONT_FILES else stem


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
            bindings = Bindings(file)
            subjects += _definitions(file, homes, bindings)
            subjects += _other_names(file, bindings)
    return subjects


def join_namesakes(subjects: Sequence[Subject]) -> Iterator[Subject]:
    """When an interface changes in many types alike, its callers are shown once, not for each."""
    groups: dict[object, list[Subject]] = {}
    for each in subjects:
        rows = [each.file.rows[index] for index in each.shown if each.sort != "removed"]
        edit = tuple((mark, text.strip()) for mark, _, text in rows if mark != " ")
        by_name_alone = each.owner and each.name != "new"
        key = (each.sort, each.name, family(each.home), edit) if by_name_alone else each
        groups.setdefault(key, []).append(each)
    for first, *others in groups.values():
        if len(others) < _MOST_NAMESAKES:
            yield from (first, *others)
            continue
        listed = ", ".join(f"`{visible(each.owner)}`" for each in others[:_NAMESAKES_LISTED])
        statement = (
            f"{first.statement} The same holds in {len(others)} more types, such as {listed}."
        )
        yield replace(first, statement=statement, alike=tuple(others))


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


def _definitions(
    file: ChangedFile, homes: dict[str, list[str]], bindings: Bindings
) -> Iterator[Subject]:
    before, after = _by_name(file.base_definitions), _by_name(file.definitions)
    for name, olds in before.items():
        old = olds[-1]
        owner = old.owner.rpartition(".")[2]
        constructor = bool(owner) and old.name in _CONSTRUCTORS
        label = f"`{visible(name)}` in {visible(file.path)}"
        word, owner = (owner, "") if constructor else (old.name, owner)
        subject = Subject("removed", file, word, label, old.first, owner=owner)
        if word.startswith("__") and word.endswith("__"):
            continue  # called by the language, not by name
        if name in after:
            if old.is_function and after[name][-1].is_function:
                yield from _altered(subject, olds, after[name])
        # The members of a removed type go with it.
        elif not constructor and (old.owner in after or old.owner not in before):
            heirs = [each.signature for each in after.get(old.owner, [])]
            bases = (f"{base}.{word}" for heir in heirs for base in _WORD.findall(heir))
            if bindings.holds(word, member=bool(owner)) or any(each in after for each in bases):
                continue
            places = list(dict.fromkeys(homes.get(name, [])))[:3]
            moved = "".join(f" {visible(at)} now defines one." for at in places)
            # The type's own line shows whether it may inherit what it no longer defines.
            heading = [each.first for each in after.get(old.owner, [])[:1]]
            shown = () if file.status == "deleted" else tuple(sorted([*heading, old.first]))
            yield replace(subject, statement=f"{label} was removed.{moved}", shown=shown)


def _altered(subject: Subject, olds: list[Definition], news: list[Definition]) -> Iterator[Subject]:
    file, old, new = subject.file, olds[-1], news[-1]
    # Overloads must each survive, but in Python the last definition is the one that runs.
    kept = all(any(same_signature(one, other) for other in news) for one in olds)
    resigned = compare_python(old, new) if file.language == "python" and not kept else None
    shown = set(range(new.first, new.signature_last + 1))
    if not (kept or (resigned and resigned.fits_every_call())):
        for each in olds + news:
            shown.update(range(each.first, each.signature_last + 1))
        rows = [index for index in sorted(shown) if file.rows[index].mark != " "]
        subject = replace(subject, sort="signature", resigned=resigned)
        statement = f"{subject.statement} has a new signature."
    else:
        # A short function that ends in another way may have a new contract all the same.
        body = range(new.signature_last + 1, max(new.last, old.last) + 1)
        rows = [i for i in body if file.rows[i].mark != " " and _EXIT.search(file.rows[i].text)]
        if len(body) > _SHORT_BODY or not any(file.rows[index].mark == "-" for index in rows):
            return
        shown.update(body)
        subject = replace(subject, sort="result")
        statement = f"{subject.statement} returns or raises in a new way."
    if rows:
        row = next((index for index in rows if file.rows[index].mark == "+"), rows[0])
        yield replace(subject, statement=statement, row=row, shown=tuple(sorted(shown)))


def _other_names(file: ChangedFile, bindings: Bindings) -> Iterator[Subject]:
    """Constants, and what a package's front file imports for others to use."""
    removed = [
        (index, file.rows[index].text) for index in file.changed if file.rows[index].mark == "-"
    ]
    names = {
        found[1] or found[2]: index for index, text in removed if (found := _CONSTANT.match(text))
    }
    if basename(file.path).partition(".")[0] in _FRONT_FILES:
        language, text = family(file.path), file.base_text
        exported = imported_names(language, text).keys() & offered_names(language, text)
        names |= {
            word: at for at, line in removed for word in _WORD.findall(line) if word in exported
        }
    defined = {each.name for each in (*file.definitions, *file.base_definitions)}
    for name, index in names.items() if file.language else ():
        if name not in defined and not bindings.holds(name):
            statement = f"`{name}` in {visible(file.path)} was removed."
            shown = () if file.status == "deleted" else (index,)
            yield Subject("removed", file, name, statement, index, shown)


def _by_name(definitions: Sequence[Definition]) -> dict[str, list[Definition]]:
    named: dict[str, list[Definition]] = {}
    for each in definitions:
        if not each.is_local:
            named.setdefault(each.qualified_name, []).append(each)
    return named
