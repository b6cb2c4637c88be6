"""A pack is what one conversation reviews: units that refer to each other, with their facts."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from itertools import accumulate
from posixpath import basename

from brunt.repo.rows import ChangedFile
from brunt.review.candidates import Candidate
from brunt.review.context import is_distinctive, words_in
from brunt.review.facts import Fact
from brunt.review.gutter import Shown, joined, render_shown
from brunt.review.units import Unit, halve
from brunt.text import estimate_tokens, visible

_MOST_FILES = 14
_MOST_DEFINERS = 3  # a name that more files define says nothing about which are related
_TOKENS_OF_FACTS = 1200
_MOST_LEADS = 20


@dataclass(frozen=True, eq=False)
class Pack:
    units: tuple[Unit, ...]
    facts: tuple[Fact, ...] = ()
    leads: tuple[Candidate, ...] = ()  # hits of rules
    halvings: int = 0  # how often it was split because the model could not take it

    @cached_property
    def files(self) -> list[ChangedFile]:
        return list(dict.fromkeys(unit.file for unit in self.units))

    @cached_property
    def shown(self) -> Shown:
        """The rows that its text shows, those of the facts included."""
        return joined([*self._code.items(), *_uses(self._fitting_facts)])

    @cached_property
    def text(self) -> str:
        parts = [render_shown(self._code), *map(_fact_text, self._fitting_facts)]
        if left_out := len(self.facts) - len(self._fitting_facts):
            parts.append(f"({left_out} more facts were left out.)")
        parts += map(_lead_text, self.leads[:_MOST_LEADS])
        return "\n\n".join(parts)

    def halves(self) -> tuple["Pack", ...]:
        """Two smaller packs that cover the same rows; none for a single row."""
        halves = (make_pack(units, self.facts, self.leads) for units in halve(self.units) or ())
        return tuple(replace(half, halvings=self.halvings + 1) for half in halves)

    @cached_property
    def _code(self) -> Shown:
        return joined((unit.file, unit.shown) for unit in self.units)

    @cached_property
    def _fitting_facts(self) -> Sequence[Fact]:
        """The first fact, and as many more as there is room for."""
        sizes = accumulate(estimate_tokens(_fact_text(fact)) for fact in self.facts[:100])
        room = _TOKENS_OF_FACTS >> self.halvings
        return self.facts[: max(1, sum(size <= room for size in sizes))]


def make_packs(
    units: Sequence[Unit], facts: Sequence[Fact], leads: Sequence[Candidate], size: int
) -> list[Pack]:
    groups = sorted(_related(units, size), key=lambda group: _place(group[0]))
    return [make_pack(sorted(batch, key=_place), facts, leads) for batch in _batches(groups, size)]


def make_pack(units: Sequence[Unit], facts: Sequence[Fact], leads: Sequence[Candidate]) -> Pack:
    """With those of the facts and leads that concern these units."""
    focus = joined((unit.file, unit.focus) for unit in units)

    def is_here(file: ChangedFile, row: int) -> bool:
        """A fact or lead on an unchanged row goes with every pack that has its file."""
        return file in focus and (row in focus[file] or file.rows[row].mark == " ")

    return Pack(
        tuple(units),
        tuple(fact for fact in facts if is_here(fact.file, fact.row)),
        tuple(lead for lead in leads if is_here(lead.file, lead.row)),
    )


def _related(units: Sequence[Unit], size: int) -> list[list[Unit]]:
    """Groups that fit a pack. Units that share the most names are joined first."""
    definers: dict[str, list[int]] = {}
    for number, unit in enumerate(units):
        for name in _names(unit):
            definers.setdefault(name, []).append(number)
    links: Counter[tuple[int, int]] = Counter()
    for number, unit in enumerate(units):
        for word in definers.keys() & words_in(unit.file, unit.focus).keys():
            if len(definers[word]) <= _MOST_DEFINERS:
                links.update((min(number, other), max(number, other)) for other in definers[word])
    group_of = {unit: [unit] for unit in units}
    for pair in sorted(links, key=lambda pair: (-links[pair], pair)):
        one, other = (group_of[units[number]] for number in pair)
        if one is not other and _fits(one + other, size):
            group_of |= dict.fromkeys(one + other, sorted(one + other, key=_place))
    return list({group[0]: group for group in group_of.values()}.values())


def _names(unit: Unit) -> set[str]:
    """What other code calls this unit by: its module, and the definitions that it changes."""
    file = unit.file
    names = {each.name for index in unit.focus for each in file.definitions_around(index)}
    return {basename(file.path).partition(".")[0], *filter(is_distinctive, names)}


def _batches(groups: Sequence[list[Unit]], size: int) -> Iterator[list[Unit]]:
    """Cut near the middle, before the path with the lowest hash: an edit then moves few cuts."""
    units = [unit for group in groups for unit in group]
    if len(groups) <= 1 or _fits(units, size):
        yield from [units] * bool(units)
        return
    middle = range(max(1, len(groups) // 3), len(groups) - len(groups) // 3)
    cut = min(middle, key=lambda at: sha256(ascii(_place(groups[at][0])).encode()).digest())
    yield from _batches(groups[:cut], size)
    yield from _batches(groups[cut:], size)


def _fits(units: Sequence[Unit], size: int) -> bool:
    few = len({unit.file for unit in units}) <= _MOST_FILES
    return few and sum(unit.tokens for unit in units) <= size


def _place(unit: Unit) -> tuple[str, int]:
    return unit.file.path, unit.focus[0]


def _uses(facts: Iterable[Fact]) -> Iterator[tuple[ChangedFile, range]]:
    return ((use.file, use.rows) for fact in facts for use in fact.uses)


def _fact_text(fact: Fact) -> str:
    return f"FACT: {fact.statement}\n{render_shown(joined(_uses([fact])), bare=True)}".rstrip()


def _lead_text(lead: Candidate) -> str:
    at = lead.location
    return (
        f"LEAD: a pattern flags {visible(at.path)}:{at.line}: {visible(lead.title)}. "
        "Report it only if it is a real bug."
    )
