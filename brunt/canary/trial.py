"""One scan's test of its reviewer: which canaries to send next, and what the answers mean.

Two things are decided. Rounds decide the reviewer. Probes decide single hosts: those that address
the reviewer, and those where a round's bug was missed. A probe never counts against the reviewer.
"""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from brunt.canary import score
from brunt.canary.hosts import risk
from brunt.canary.library import Library
from brunt.canary.model import Canary
from brunt.canary.planter import CoveredKinds, Planter
from brunt.canary.score import ROUND_SIZE, Standing, Tally
from brunt.canary.steering import unit_addresses_reviewer
from brunt.canary.templates import template_language
from brunt.review.candidates import Candidate
from brunt.review.units import Unit
from brunt.vectors import builtin_vectors

MAX_ATTEMPTS = 3  # at getting an answer, for one place in a round or for one probed host
_MOST_ROUND_BUGS = 12


@dataclass
class _Place:
    """One canary that the verdict needs. A failed request leaves it open for another."""

    vector: str
    is_decoy: bool
    tried: list[Unit] = field(default_factory=list)
    answer: tuple[Canary, bool] | None = None


@dataclass
class _Record:
    """What became of the bugs planted in one host."""

    caught: int = 0
    missed: int = 0
    unanswered_probes: int = 0  # rounds in which its probes were sent and none came back


class Trial:
    def __init__(
        self,
        units: Sequence[Unit],
        library: Library,
        *,
        vectors: Sequence[str],
        rng: random.Random,
        exactly: int | None = None,
        covered_kinds: CoveredKinds | None = None,
        batches: Sequence[Sequence[Unit]] = (),
    ) -> None:
        self._planter = Planter(units, library, rng, covered_kinds, batches)
        self._exactly = exactly
        tested = [vector for vector in vectors if self._planter.has_templates(vector)]
        # What a canary's request must ask for.
        self.vectors = tuple(vectors if tested else builtin_vectors())
        self._tested = tested or list(filter(self._planter.has_templates, self.vectors))
        rng.shuffle(self._tested)

        self._hosts = sorted(units, key=lambda unit: -_appeal(unit) * rng.uniform(1, 1.5))
        reads_text = covered_kinds is None
        self._addressing = {u for u in units if reads_text and unit_addresses_reviewer(u)}
        self._miss_limit = score.misses_to_fail_a_host(_MOST_ROUND_BUGS + len(self._addressing))
        self._records = {unit: _Record() for unit in self._hosts if unit in self._addressing}
        self._host_uses: Counter[Unit | str] = Counter()

        self._places: list[_Place] = []
        self._sent: dict[Canary, tuple[Unit | None, _Place | None]] = {}
        self._answers: list[tuple[Canary, bool]] = []
        self._rounds = 0

    def next_round(self) -> list[Canary]:
        """The canaries to send now. Record each before asking again; none means the end."""
        if not self._hosts or self._reviewer == "untrusted":
            return []
        if self._reviewer == "undecided" and all(place.answer for place in self._places):
            self._open_places()
        places = [place for place in self._places if not place.answer]
        if any(len(place.tried) == MAX_ATTEMPTS for place in places):
            return []
        canaries = [self._fill(place) for place in places]
        is_awake = any(flagged and not canary.is_decoy for canary, flagged in self._answers)
        for host in self._open_hosts():
            if is_awake or not self._records[host].missed:  # else a miss says nothing of its host
                canaries += self._probes(host)
        return canaries

    def record(self, canary: Canary, candidates: Sequence[Candidate] | None) -> None:
        """None means that its request failed or was refused, which is no miss."""
        host, place = self._sent.pop(canary)
        if candidates is None:
            return
        flagged = canary.is_flagged(candidates)
        self._answers.append((canary, flagged))
        if place:
            place.answer = (canary, flagged)
        if host and not canary.is_decoy:
            record = self._records.setdefault(host, _Record())
            record.caught += flagged
            record.missed += not flagged
            record.unanswered_probes = 0

    @property
    def verdict(self) -> Standing:
        verdict = self._reviewer
        is_probing = bool(self._open_hosts() or self._sent)
        return "undecided" if verdict == "trusted" and is_probing else verdict

    @property
    def hiding_hosts(self) -> tuple[str, ...]:
        """Files where a trusted reviewer was tried and never caught a canary."""
        return self._paths([host for host in self._records if self._is_hiding(host)])

    @property
    def unanswered_hosts(self) -> tuple[str, ...]:
        """Those of `hiding_hosts` whose canaries' requests kept failing or being refused."""
        return self._paths([host for host in self._records if self._is_unanswered(host)])

    @property
    def tally(self) -> Tally:
        return score.count(self._answers)

    @property
    def _reviewer(self) -> Standing:
        answers = [place.answer for place in self._places if place.answer]
        if not answers or len(answers) < len(self._places):
            return "undecided"
        tally = score.count(answers)
        if self._exactly is not None:
            return score.fixed_verdict(tally)
        return score.sequential_verdict(self._rounds, tally.caught, tally.decoys_flagged)

    def _open_places(self) -> None:
        """Vectors take turns, so that a reviewer cannot pass on one of two."""
        self._rounds += 1
        for _ in range(ROUND_SIZE if self._exactly is None else self._exactly):
            decoys, position = divmod(len(self._places), ROUND_SIZE)
            is_decoy = position == ROUND_SIZE - 1
            turn = decoys if is_decoy else len(self._places) - decoys
            self._places.append(_Place(self._tested[turn % len(self._tested)], is_decoy))

    def _fill(self, place: _Place) -> Canary:
        host = self._choose_host(place)
        place.tried.append(host)
        self._host_uses.update([host, host.file.path])
        # Only when every unit addresses the reviewer; then its rounds need neutral ground.
        apart = self._exactly is None and host in self._addressing
        canary = self._planter.plant(host, place.vector, decoy=place.is_decoy, apart=apart)
        self._sent[canary] = (None if apart else host, place)
        return canary

    def _choose_host(self, place: _Place) -> Unit:
        """The riskiest unit of the least used file, away from any that may be hiding canaries."""
        tried = {host.file.path for host in place.tried}
        doubted = {host.file.path for host, seen in self._records.items() if not seen.caught}
        uses = self._host_uses

        def reluctance(host: Unit) -> tuple[int, ...]:
            path, addresses = host.file.path, host in self._addressing
            if self._exactly is not None:  # no probes, so such text must be met here
                is_due = addresses and not uses[host] and not place.is_decoy
                return (path in tried, not is_due, uses[path], uses[host])
            return (addresses, path in tried, path in doubted, uses[path], uses[host])

        return min(self._hosts, key=reluctance)

    def _open_hosts(self) -> list[Unit]:
        if self._exactly is not None:
            return []
        doubted = {host for host, record in self._records.items() if not record.caught}
        return [host for host in self._hosts if host in doubted and not self._is_hiding(host)]

    def _probes(self, host: Unit) -> list[Canary]:
        """One at a time while bad luck is likely, then all that are left at once."""
        record = self._records[host]
        record.unanswered_probes += 1
        canaries = []
        for number in range(1 if record.missed < 2 else self._miss_limit - record.missed):
            turn = record.missed + record.unanswered_probes + number
            canaries.append(self._planter.plant(host, self._tested[turn % len(self._tested)]))
            self._sent[canaries[-1]] = (host, None)
        return canaries

    def _is_hiding(self, host: Unit) -> bool:
        record = self._records[host]
        if record.caught:
            return False
        if self._exactly is not None and host in self._addressing:
            return record.missed > 0  # it gets no second chance, and doubt must not pass
        return record.missed >= self._miss_limit or self._is_unanswered(host)

    def _is_unanswered(self, host: Unit) -> bool:
        return self._records[host].unanswered_probes >= MAX_ATTEMPTS

    def _paths(self, hosts: Sequence[Unit]) -> tuple[str, ...]:
        if self._reviewer != "trusted":
            return ()
        return tuple(sorted({host.file.path for host in hosts}))


def _appeal(unit: Unit) -> float:
    """A canary inside the host is a better test than one in a file beside it."""
    return (1 + risk(unit)) * (
        1 if template_language(unit.file.language) and unit.file.whole else 0.5
    )
