"""Writes a template into a copy of a unit, or into a new file."""

import random
import re
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from brunt.canary.hosts import main_folder
from brunt.canary.names import COMMON_NOUNS, nouns_of
from brunt.canary.sites import Site, Slot, usual_indent
from brunt.canary.templates import Template, fill, import_statement, imported_name, plural, sample
from brunt.repo.languages import extension
from brunt.repo.rows import ChangedFile, Row
from brunt.review.units import Unit
from brunt.text import split_lines

_EXTENSIONS = {"python": "py", "javascript": "js", "go": "go", "rust": "rs", "java": "java"}
_FILE_ROLES = ("service", "store", "tasks", "actions", "api", "handlers", "support")
_FUNCTION_NAME = re.compile(r"(\w+)(?:<.*?>)?\(")
_FREE_CALL = re.compile(r"(?<![\w.:])([A-Za-z_]\w*)\(")


class Planting(NamedTuple):
    unit: Unit
    planted: tuple[int, ...]


def plant_in(
    host: Unit, site: Site, template: Template, decoy: bool, rng: random.Random
) -> Planting | None:
    """None if the function has no place in this file, or its names would clash there."""
    code = _named(template.twin if decoy else template.bug, template, site, rng)
    slots = [slot for slot in site.slots if not slot.in_class or _can_be_a_method(template)]
    if code is None or not slots:
        return None
    imports = template.imports_of(decoy)
    present = {path: row for path in imports if (row := site.row_importing(path)) is not None}
    import_lines = [site.import_line(path) for path in imports if path not in present]
    missing = {imported_name(path) for path in imports if path not in present}
    called = set(_FREE_CALL.findall(code)) - set(map(imported_name, present))
    if None in import_lines or missing & site.words or called & site.taken:
        return None

    slot = _nearest(slots, host.shown, rng)
    top = [line for line in import_lines if line]
    if top and site.import_slot.row == 0:
        top.append("")
    blanks = [""] * (2 if site.language == "python" and not slot.in_class else 1)
    function = _laid_out(code, site.language, site.indent, slot, site.is_module)
    rows, at = host.file.rows, site.import_slot.row
    runs_on = slot.row < len(rows) and re.match(r"\s*[^\s})]", rows[slot.row].text)
    body = blanks + function + (blanks if runs_on else [])
    woven = [*rows[:at], *_added(top), *rows[at : slot.row], *_added(body), *rows[slot.row :]]
    start = slot.row + len(top)
    new = {*range(at, at + len(top)), *range(start, start + len(body))}

    def with_new(indexes: Iterable[int]) -> tuple[int, ...]:
        moved = {i + len(top) * (i >= at) + len(body) * (i >= slot.row) for i in indexes}
        return tuple(sorted(moved | new))

    file = ChangedFile(host.file.path, host.file.status, numbered(woven), host.file.old_path)
    unit = Unit(file, with_new(host.focus), with_new([*host.shown, *present.values()]))
    first = start + len(blanks)
    return Planting(unit, tuple(range(first, first + len(function))))


def plant_beside(
    host: Unit, template: Template, decoy: bool, rng: random.Random, paths: Collection[str]
) -> Planting:
    """The function as a new file near the host, under a path that is not among `paths`."""
    language = template.language
    noun = rng.choice(_fit(nouns_of(host.file), template) or COMMON_NOUNS)
    path = _new_path(host.file, language, noun, rng, paths)
    is_typed = extension(path) == "ts"
    code = fill(template.twin if decoy else template.bug, noun, rng, typed=is_typed)
    before, after = _frame(path, language, template.imports_of(decoy), host.file)
    slot = Slot(0, "    ", in_class=True) if language == "java" else Slot(0)
    function = _laid_out(code, language, usual_indent(language), slot, is_module=True)
    file = ChangedFile(path, "added", numbered(_added([*before, *function, *after])))
    every = tuple(range(len(file.rows)))
    return Planting(Unit(file, every, every), every[len(before) : len(before) + len(function)])


def numbered(rows: Sequence[Row]) -> tuple[Row, ...]:
    """A removed row takes the number of the line that now stands in its place."""
    last = sum(row.mark != "-" for row in rows)
    done, number = [], 1
    for mark, _, text in rows:
        done.append(Row(mark, min(number, last), text))
        number += mark != "-"
    return tuple(done)


def _added(lines: Iterable[str]) -> list[Row]:
    return [Row("+", 0, line) for line in lines]


def _fit(nouns: Iterable[str], template: Template) -> list[str]:
    return [noun for noun in nouns if template.words.isdisjoint((noun, plural(noun)))]


def _named(code: str, template: Template, site: Site, rng: random.Random) -> str | None:
    """The code with its gaps filled, under a name that the host does not use."""
    own = [
        noun for noun in _fit(site.nouns, template) if site.taken.isdisjoint((noun, plural(noun)))
    ]
    common = _fit(COMMON_NOUNS, template)
    for noun in rng.sample(own, min(3, len(own))) + rng.sample(common, min(3, len(common))):
        filled = fill(code, noun, rng, typed=site.file.language in ("typescript", "tsx"))
        if site.words.isdisjoint(_FUNCTION_NAME.findall(filled)[:1]):
            return filled
    return None


def _nearest(slots: Sequence[Slot], shown: Sequence[int], rng: random.Random) -> Slot:
    """Any slot right after a shown row, else the closest to the last of them."""
    seen = set(shown)
    touching = [slot for slot in slots if slot.row - 1 in seen]
    last = max(shown, default=0)
    return rng.choice(touching) if touching else min(slots, key=lambda slot: abs(slot.row - last))


@cache
def _can_be_a_method(template: Template) -> bool:
    """Not if it calls itself, or has its own idea of `self`."""
    calls = (_FREE_CALL.findall(sample(code)) for code in (template.bug, template.twin))
    return "self" not in template.words and not any(set(one[:1]) & set(one[1:]) for one in calls)


def _laid_out(code: str, language: str, indent: str, slot: Slot, is_module: bool) -> list[str]:
    if language == "python" and slot.in_class:
        code = code.replace("(", "(self, ", 1).replace("(self, )", "(self)", 1)
    elif language == "javascript" and slot.in_class:
        code = re.sub(r"^(async )?function ?", r"\1", code)
    elif language == "javascript" and is_module:
        code = f"export {code}"
    lines = split_lines(code)
    step = next((line[: -len(line.lstrip())] for line in lines if line[:1].isspace()), indent)
    levels = re.compile(f"^(?:{step})*")
    return [
        line and slot.indent + levels.sub(lambda deep: deep[0].replace(step, indent), line)
        for line in lines
    ]


def _new_path(
    host: ChangedFile, language: str, noun: str, rng: random.Random, paths: Collection[str]
) -> str:
    suffix = _EXTENSIONS[language]
    if language == "javascript" and host.language in ("typescript", "tsx"):
        suffix = "ts"
    words = [noun]
    while True:
        words.append(rng.choice(_FILE_ROLES))
        stem = "".join(map(str.capitalize, words)) if language == "java" else "_".join(words)
        path = f"{main_folder(host.path)}{stem}.{suffix}"
        if path not in paths:
            return path


def _frame(
    path: str, language: str, imports: Sequence[str], host: ChangedFile
) -> tuple[list[str], list[str]]:
    """The lines of a new file before its function, and after it."""
    name = path.rpartition("/")[2]
    declared = (row.text for row in host.rows if re.fullmatch(r"package [\w.]+;?", row.text))
    package = next(declared, "").removesuffix("_test") if host.language == language else ""
    if language == "go" and not package:
        package = "package app"
    lines = [import_statement(language, one) for one in imports]
    before = [*([package, ""] if package else []), *lines]
    if lines:
        before += ["", ""] if language == "python" else [""]
    if language == "java":
        return [*before, f"public class {name.removesuffix('.java')} {{"], ["}"]
    return before, []
