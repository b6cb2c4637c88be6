"""What a change removes or alters that other code may rely on."""

import re
from collections.abc import Iterator
from dataclasses import replace
from posixpath import dirname

from brunt.repo.filetypes import is_test_file
from brunt.repo.languages import family
from brunt.repo.rows import ChangedFile
from brunt.repo.symbols.declarations import CONSTRUCTORS, Declaration
from brunt.repo.symbols.parsed import ParsedFile
from brunt.review.facts.codebase import MODULE_SCOPED, Codebase, module_name
from brunt.review.facts.model import FactSubject
from brunt.review.facts.signatures import fits_old_calls
from brunt.review.facts.tables import dropped_by_statements
from brunt.text import visible


def find_subjects(codebase: Codebase) -> list[FactSubject]:
    subjects: list[FactSubject] = []
    new_names: dict[str, list[str]] = {}  # the files in which each name is new
    for file in codebase.change.files:
        subjects += _moved_file(file)
        for head in codebase.read([file.path] if file.changed else []):
            head.read_ahead()
            for each in head.declarations:
                if file.rows[each.first].mark == "+":
                    new_names.setdefault(each.qualified_name, []).append(file.path)
            if file.status != "added" and _changes_declarations(file):
                file.base.read_ahead()
                subjects += [*_declarations(file), *_imports(file)]
    subjects.sort(key=lambda each: is_test_file(each.old_path))  # only so many files are read
    placed = (_with_new_place(each, new_names, codebase) for each in subjects)
    return [*filter(None, placed), *dropped_by_statements(codebase, new_names)]


def _moved_file(file: ChangedFile) -> Iterator[FactSubject]:
    old = file.old_path or file.path
    if file.status == "deleted" or file.old_path:
        what = f"renamed to {visible(file.path)}" if file.old_path else "deleted"
        row = file.changed[0] if file.changed else 0
        yield FactSubject("file", file, row, f"{visible(old)} was {what}.", module_name(old) or old)


def _changes_declarations(file: ChangedFile) -> bool:
    """False if the change only adds, or edits functions' bodies: the base needs no parsing."""
    rows = file.rows
    removed = {i for i in file.changed if rows[i].mark == "-" and rows[i].text.strip()}
    for each in file.head.declarations:
        if each.kind == "function":
            end = each.first + each.signature.count("\n") + 1
            if len({row.mark for row in rows[each.first : end]}) > 1:
                return True
            if each.name not in CONSTRUCTORS and removed.intersection(range(end, each.last)):
                text = rows[each.first].text
                deeper = tuple(text.removesuffix(text.lstrip()) + space for space in " \t")
                removed -= {i for i in range(end, each.last) if rows[i].text.startswith(deeper)}
        elif each.kind == "table":
            return True
    return bool(removed)


def _declarations(file: ChangedFile) -> Iterator[FactSubject]:
    base, head = file.base, file.head
    before, after = _by_name(base), _by_name(head)
    for name, olds in before.items():
        old, news = olds[-1], after.get(name, [])
        owner = old.owner.rpartition(".")[2]
        label = f"`{visible(name)}`"
        heading = " ".join(each.signature for each in after.get(old.owner, ()))
        bases = tuple(word for word in re.findall(r"[A-Z]\w*", heading) if word != owner)
        gone = f"{label} was removed from {visible(base.path)}."
        subject = FactSubject(
            "name", file, old.first, gone, old.name, owner, old, tuple(news), bases
        )
        is_constructor = bool(owner) and old.name in (*CONSTRUCTORS, owner)
        if not news:
            # A grammar that fails on the head loses declarations that are still there.
            if not any(
                r.mark == "-" and old.name in r.text for r in file.rows[old.first : old.last + 1]
            ):
                continue
            by_language = is_constructor or old.name == "_" or old.name.endswith("__")
            with_its_owner = old.owner in before and old.owner not in after
            if old.kind in ("table", "column"):
                if not (with_its_owner or is_test_file(base.path)):
                    yield replace(subject, kind="sql", statement=f"The SQL {old.kind} {gone}")
            elif not (by_language or with_its_owner or (not owner and provides(head, name))):
                yield subject
        elif old.exported and not offers(head, name):
            gone = f"{visible(file.path)} no longer exports {label}."
            yield replace(subject, kind="export", row=news[0].first, statement=gone)
        elif old.kind == news[-1].kind == "function" and not fits_old_calls(head, olds, news):
            first = min(old.first, news[-1].first)
            row = next((i for i in file.changed if i >= first), first)
            statement = f"{label} in {visible(file.path)} has a new signature."
            subject = replace(subject, kind="signature", row=row, statement=statement)
            yield replace(subject, name=owner, owner="") if is_constructor else subject


def _imports(file: ChangedFile) -> Iterator[FactSubject]:
    """Other files may have imported a name from this module that it only imported itself."""
    base, head = file.base, file.head
    for each in base.imports if base.family in MODULE_SCOPED and head.places else ():
        name, removed = each.local, base.rows[each.row].mark == "-"
        if removed and each.offered and name not in ("*", "default") and not offers(head, name):
            verb = "imports" if base.family == "python" else "exports"
            statement = f"{visible(head.path)} no longer {verb} `{visible(name)}`."
            yield FactSubject("export", file, each.row, statement, name)


def provides(source: ParsedFile, name: str) -> bool:
    """Whether the module may have this name, by any means."""
    if any(not each.owner for n in (name, "__getattr__") for each in source.named.get(n, ())):
        return True
    stars = [each for each in source.imports if each.name == "*"]
    if source.family in MODULE_SCOPED and stars:
        return True
    return any(each.local == name for each in source.imports)


def offers(source: ParsedFile, name: str) -> bool:
    """Whether an import of this name from the module may work."""
    if source.family != "javascript":
        return provides(source, name)
    exported = any(each.exported for each in source.named.get(name, ()))
    is_reexported = any(each.offered and each.local in (name, "*") for each in source.imports)
    return (
        exported or is_reexported or bool(re.search(r"\bexports\b[.\[ ]=?|export =", source.code))
    )


def _with_new_place(
    subject: FactSubject, new_names: dict[str, list[str]], codebase: Codebase
) -> FactSubject | None:
    """With the file that a removed name moved to. None if it stays in reach as it was."""
    if subject.kind not in ("name", "sql") or not subject.old:
        return subject
    successors = (
        codebase.successors(subject.old_path) if family(subject.old_path) in MODULE_SCOPED else []
    )
    if not subject.owner and any(offers(each, subject.name) for each in codebase.read(successors)):
        return None
    paths = tuple(new_names.get(subject.old.qualified_name, ()))
    by_file = subject.old_path.endswith(".rs") or family(subject.old_path) in MODULE_SCOPED
    in_package = not by_file and dirname(subject.old_path) in map(dirname, paths)
    if paths and (in_package or subject.owner or subject.kind == "sql"):
        return None
    moved = f" {visible(paths[0])} now declares one." if paths else ""
    return replace(subject, statement=subject.statement + moved, moved_to=paths)


def _by_name(source: ParsedFile) -> dict[str, list[Declaration]]:
    named: dict[str, list[Declaration]] = {}
    for each in source.declarations:
        named.setdefault(each.qualified_name, []).append(each)
    return named
