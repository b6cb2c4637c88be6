"""Tells the hits that a change brought in from those that its base already had."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import NamedTuple

from brunt.repo.rows import ChangedFile, Row
from brunt.rules.catalog import Rule, all_rules
from brunt.rules.hits import FileHits, Input, RuleHit, Span, words_of
from brunt.rules.ruff import SYNTAX
from brunt.rules.snippets import language_of

HitsByFile = Mapping[ChangedFile, FileHits]
RunRules = Callable[[Sequence[ChangedFile], Sequence[Rule]], HitsByFile]

_OPPOSITE = {"+": "-", "-": "+", " ": " "}
# Group 1 is a variable. The other branches pass over strings, comments and attributes.
_NAME = re.compile(r"""'[^'\n]*'|"[^"\n]*"|`[^`]*`|(?:#|//).*|\.\w+|(\w+)""")
_MOST_ROWS_BACK = 50
_MOST_TRIED = 20  # for one hit, so that time stays linear among many that are alike


class _Placed(NamedTuple):
    hit: RuleHit
    file: ChangedFile  # of the change
    side: ChangedFile  # that file, or its reverse if the hit is in the base

    @property
    def row(self) -> int:
        return self.hit.spans[0][0]

    @property
    def is_touched(self) -> bool:
        return self.hit.changed_row(self.side) is not None

    @property
    def symbol(self) -> str:
        return self.side.symbol_at(self.row)

    @property
    def scope(self) -> Span:
        around = self.side.definitions_around(self.row)
        outermost = next((each for each in around if each.is_function), None)
        return (outermost.first, outermost.last) if outermost else (0, len(self.side.rows) - 1)


def new_hits(
    files: Sequence[ChangedFile], at_head: HitsByFile, run: RunRules
) -> dict[ChangedFile, list[tuple[int, RuleHit]]]:
    """Each new hit with its row. A hit that the base has too keeps only its new inputs."""
    head = [_Placed(hit, file, file) for file in at_head for hit in at_head[file].hits]
    rows = {found: row for found in head if (row := _causing_row(found)) is not None}
    rules = list(dict.fromkeys(found.hit.rule for found in rows))
    kinds = {rule.kind for rule in rules}
    bases = {_reversed(file): file for file in _possible_sources(files, list(rows), rules)}
    before = run(list(bases), [rule for rule in all_rules() if rule.kind in kinds])
    base = [_Placed(hit, bases[side], side) for side in before for hit in before[side].hits]
    unparsed = {bases[side] for side in before if before[side].failed or before[side].skipped}
    new: dict[ChangedFile, list[tuple[int, RuleHit]]] = defaultdict(list)
    for found, inputs in _new_inputs(list(rows), base).items():
        may_be_old = found.hit.rule.id.endswith(SYNTAX) or not found.is_touched
        if inputs and not (may_be_old and found.file in unparsed):
            new[found.file].append((rows[found], replace(found.hit, inputs=inputs)))
    return new


def _causing_row(found: _Placed) -> int | None:
    """The changed row that may have brought the hit in."""
    hit, file = found.hit, found.file
    row = hit.changed_row(file)
    if row is not None or not (hit.rule.text and hit.sure and file.whole):
        return row
    # The change may have taken away what checked or escaped the value.
    end = bisect_left(file.changed, found.row)
    earlier = file.changed[max(0, end - _MOST_ROWS_BACK) : end]
    inside = [at for at in earlier if at >= found.scope[0]]
    names = {word for each in hit.inputs for word in each.words[:1]}

    def likelihood(at: int) -> tuple[bool, bool, int]:
        return not names.isdisjoint(words_of(file.rows[at].text)), file.rows[at].mark == "-", at

    return max(inside, key=likelihood, default=None)


def _possible_sources(
    files: Sequence[ChangedFile], hits: Sequence[_Placed], rules: Sequence[Rule]
) -> list[ChangedFile]:
    """The files in whose base one of the hits may have stood."""
    own = {found.file for found in hits}
    lines = {found.file.rows[found.row].text.strip() for found in hits}

    def may_have_lost_a_hit(file: ChangedFile) -> bool:
        needs = [rule.needs for rule in rules if rule.needs and language_of(file) in rule.languages]
        gone = [file.rows[at].text.strip() for at in file.changed if file.rows[at].mark == "-"]
        text = "\n".join(gone)
        return not lines.isdisjoint(gone) or any(re.search(each, text) for each in needs)

    return [file for file in files if file in own or (hits and may_have_lost_a_hit(file))]


def _reversed(file: ChangedFile) -> ChangedFile:
    """The change that undoes this one. Its head is the base, and its rows keep their indexes."""
    rows, shift = [], 0
    for mark, number, text in file.rows:
        rows.append(Row(_OPPOSITE[mark], number + shift, text))
        shift += (mark == "-") - (mark == "+")
    return ChangedFile(file.old_path or file.path, "modified", tuple(rows), whole=file.whole)


def _same_row(found: _Placed) -> Hashable:
    return found.file, found.row


def _same_code(found: _Placed) -> Hashable:
    return found.hit.words, frozenset(each.words for each in found.hit.inputs)


def _same_words(found: _Placed) -> Hashable:
    return found.hit.words or found.file


def _same_function(found: _Placed) -> Hashable:
    return found.symbol or found.file


def _same_edit(found: _Placed) -> Hashable:
    """All rows of one run of changed rows have as many unchanged rows before them."""
    row = found.hit.changed_row(found.side) or 0
    return found.file, row - bisect_left(found.file.changed, row)


def _new_inputs(
    head: Sequence[_Placed], base: Sequence[_Placed]
) -> dict[_Placed, frozenset[Input]]:
    """Pairs each hit of the base with at most one hit of the head, so that a copy counts as new.

    The first round pairs only hits with the same inputs. Each round tries the strictest key first.
    """
    new = {found: found.hit.inputs for found in head}
    unpaired, unused = dict.fromkeys(head), dict.fromkeys(base)
    names, kept = cache(_names), cache(_kept_functions)
    for exact in (True, False):
        for key in (_same_row, _same_code, _same_words, _same_function, _same_edit):
            old_by_key: dict[Hashable, dict[_Placed, None]] = defaultdict(dict)
            for old in unused if unpaired else ():
                if key is _same_row or old.is_touched:
                    old_by_key[old.hit.title, key(old)][old] = None
            for found in list(unpaired) if old_by_key else ():
                alike = old_by_key[found.hit.title, key(found)]
                for old in islice(alike, _MOST_TRIED):
                    # In another function that was there all along, a name means another value.
                    is_elsewhere = old.symbol != found.symbol and all(
                        each.symbol in kept(each.file) for each in (old, found)
                    )
                    inputs = found.hit.inputs if is_elsewhere else _added(found, old, names)
                    if not (exact and inputs):
                        new[found] = inputs
                        del alike[old], unused[old], unpaired[found]
                        break
    return new


def _added(
    new: _Placed, old: _Placed, names: Callable[[ChangedFile, Span], frozenset[str]]
) -> frozenset[Input]:
    """The inputs that the old hit lacked under any name, or that were less sure there."""
    added = new.hit.inputs - old.hit.inputs
    gone = old.hit.inputs - new.hit.inputs
    if not (added and gone):
        return added
    # A variable was renamed if its name left the function, and a new name stands in its place.
    shared = names(old.side, old.scope) & names(new.side, new.scope)

    def unnamed(words: tuple[str, ...]) -> tuple[str, ...]:
        return words if shared.issuperset(words[:1]) else ("", *words[1:])

    spare = Counter((unnamed(each.words), each.sure) for each in gone)
    left = set()
    for each in sorted(added, key=lambda each: (not each.sure, each.words)):
        earlier = [(unnamed(each.words), sure) for sure in (each.sure, True)]
        if renamed := next((key for key in earlier if spare[key]), None):
            spare[renamed] -= 1
        else:
            left.add(each)
    return frozenset(left)


def _names(side: ChangedFile, scope: Span) -> frozenset[str]:
    rows = side.rows[scope[0] : scope[1] + 1]
    code = "\n".join(row.text for row in rows if row.mark != "-")
    return frozenset(found for found in _NAME.findall(code) if found)


def _kept_functions(file: ChangedFile) -> set[str]:
    """Those that are in both the base and the head."""
    before = {each.qualified_name for each in file.base.definitions}
    return before & {each.qualified_name for each in file.definitions}
