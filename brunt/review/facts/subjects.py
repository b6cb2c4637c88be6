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
from brunt.review.facts.model import Subject
from brunt.review.facts.project import EXPLICIT, Project, module_name
from brunt.review.facts.signatures import fits_old_calls
from brunt.review.facts.tables import dropped_by_statements
from brunt.text import visible


def find_subjects(project: Project) -> list[Subject]:
    subjects: list[Subject] = []
    homes: dict[str, list[str]] = {}  # the files in which each name is new
    for file in project.change.files:
        subjects += _moved_file(file)
        if file.changed and (head := project.source(file.path)):
            head.read_ahead()
            for each in head.declarations:
                if file.rows[each.first].mark == "+":
                    homes.setdefault(each.qualified_name, []).append(file.path)
            if file.status != "added" and _changes_declarations(head):
                base = file.base
                subjects += _declarations(base, head)
                subjects += _imports(base, head)
                base.read_ahead()
    subjects.sort(key=lambda each: is_test_file(each.home))  # only so many files are read
    placed = (_placed(each, homes, project) for each in subjects)
    return [*filter(None, placed), *dropped_by_statements(project, homes)]


def _moved_file(file: ChangedFile) -> Iterator[Subject]:
    old = file.old_path or file.path
    if file.status == "deleted" or file.old_path:
        what = f"renamed to {visible(file.path)}" if file.old_path else "deleted"
        row = file.changed[0] if file.changed else 0
        yield Subject("file", file, row, f"{visible(old)} was {what}.", module_name(old) or old)


def _changes_declarations(head: ParsedFile) -> bool:
    """False if the change only adds, or edits functions' bodies: the base needs no parsing."""
    rows = head.file.rows
    removed = {i for i in head.file.changed if rows[i].mark == "-" and rows[i].text.strip()}
    for each in head.declarations:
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


def _declarations(base: ParsedFile, head: ParsedFile) -> Iterator[Subject]:
    file = head.file
    before, after = _by_name(base), _by_name(head)
    for name, olds in before.items():
        old, news = olds[-1], after.get(name, [])
        owner = old.owner.rpartition(".")[2]
        label = f"`{visible(name)}`"
        heading = " ".join(each.signature for each in after.get(old.owner, ()))
        bases = tuple(word for word in re.findall(r"[A-Z]\w*", heading) if word != owner)
        gone = f"{label} was removed from {visible(base.path)}."
        subject = Subject("name", file, old.first, gone, old.name, owner, old, tuple(news), bases)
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
                    yield replace(subject, sort="sql", statement=f"The SQL {old.kind} {gone}")
            elif not (by_language or with_its_owner or (not owner and provides(head, name))):
                yield subject
        elif old.exported and not offers(head, name):
            gone = f"{visible(file.path)} no longer exports {label}."
            yield replace(subject, sort="export", row=news[0].first, statement=gone)
        elif old.kind == news[-1].kind == "function" and not fits_old_calls(head, olds, news):
            first = min(old.first, news[-1].first)
            row = next((i for i in file.changed if i >= first), first)
            statement = f"{label} in {visible(file.path)} has a new signature."
            subject = replace(subject, sort="signature", row=row, statement=statement)
            yield replace(subject, name=owner, owner="") if is_constructor else subject


def _imports(base: ParsedFile, head: ParsedFile) -> Iterator[Subject]:
    """What a module imported, others could import from it."""
    for each in base.imports if base.family in EXPLICIT and head.places else ():
        name, removed = each.local, base.file.rows[each.row].mark == "-"
        if removed and each.offered and name not in ("*", "default") and not offers(head, name):
            verb = "imports" if base.family == "python" else "exports"
            statement = f"{visible(head.path)} no longer {verb} `{visible(name)}`."
            yield Subject("export", head.file, each.row, statement, name)


def provides(source: ParsedFile, name: str) -> bool:
    """Whether the module may have this name, by any means."""
    if any(not each.owner for n in (name, "__getattr__") for each in source.named.get(n, ())):
        return True
    stars = [each for each in source.imports if each.name == "*"]
    if source.family in EXPLICIT and stars:
        return True
    return any(each.local == name for each in source.imports)


def offers(source: ParsedFile, name: str) -> bool:
    """Whether an import of this name from the module may work."""
    if source.family != "javascript":
        return provides(source, name)
    exported = any(each.exported for each in source.named.get(name, ()))
    handed_on = any(each.offered and each.local in (name, "*") for each in source.imports)
    return exported or handed_on or bool(re.search(r"\bexports\b[.\[ ]=?|export =", source.code))


def _placed(subject: Subject, homes: dict[str, list[str]], project: Project) -> Subject | None:
    """With the file that a removed name moved to. None if it stays in reach as it was."""
    if subject.sort not in ("name", "sql") or not subject.old:
        return subject
    successors = project.successors(subject.home) if family(subject.home) in EXPLICIT else []
    if not subject.owner and any(offers(each, subject.name) for each in project.read(successors)):
        return None
    paths = tuple(homes.get(subject.old.qualified_name, ()))
    by_file = subject.home.endswith(".rs") or family(subject.home) in EXPLICIT
    in_package = not by_file and dirname(subject.home) in map(dirname, paths)
    if paths and (in_package or subject.owner or subject.sort == "sql"):
        return None
    moved = f" {visible(paths[0])} now declares one." if paths else ""
    return replace(subject, statement=subject.statement + moved, moved_to=paths)


def _by_name(source: ParsedFile) -> dict[str, list[Declaration]]:
    named: dict[str, list[Declaration]] = {}
    for each in source.declarations:
        named.setdefault(each.qualified_name, []).append(each)
    return named
