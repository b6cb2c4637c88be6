"""One conversation: the reviewer reads a pack, looks things up, and gives its findings."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from brunt.concurrency import compute
from brunt.providers.base import Request
from brunt.providers.client import Client, RequestFailed
from brunt.providers.retry import Tries
from brunt.repo.reader import Reader
from brunt.review.answers import Claim, Lookup, Review
from brunt.review.gutter import Shown, joined, quote_text
from brunt.review.lookups import ROUND_TOKENS, Repository, Round
from brunt.review.packs import Pack
from brunt.text import one_line

_MOST_SUSPECTS = 40
_GO_ON = "Ask for more look-ups, or give all your findings."
_FINISH = (
    "No look-ups are left. In suspects, settle each of them in a few words. Drop one only if code "
    "refutes it or nobody would be harmed; one that is likely, and that the results leave open, is "
    "a finding. Then read the change afresh beside these results, for bugs that you have not yet "
    "suspected, and give all your findings."
)


@dataclass(frozen=True)
class Conversation:
    claims: tuple[Claim, ...]
    lookups: tuple[tuple[Lookup, ...], ...]  # those that were answered, by round
    shown: Shown


class Replay:
    """What a conversation's look-ups give without its canaries. The cache compares this text."""

    def __init__(self, pack: Pack, reader: Reader) -> None:
        self._pack, self._repository = pack, Repository(reader, [f.path for f in pack.files])
        self.text, self.shown = "", pack.shown

    def add(self, lookups: Sequence[Lookup]) -> None:
        found = self._repository.look_up(lookups, self.shown, _room(self._pack))
        self.text += found.text
        self.shown = joined([*self.shown.items(), *found.shown.items()])


async def converse(
    client: Client,
    request: Request,
    pack: Pack,
    repository: Repository,
    replay: Replay,
    rounds: int,
    priority: int,
    tries: Tries,
) -> Conversation:
    """Raises RequestFailed. A later turn is queued ahead of other conversations' first turns."""
    asked: list[tuple[Lookup, ...]] = []
    shown, splittable = pack.shown, bool(pack.halves())

    async def ask(request: Request) -> Review:
        place = min(priority, 1) if asked else priority
        return await client.ask(request, Review, priority=place, splittable=splittable, tries=tries)

    def look_up(lookups: Sequence[Lookup]) -> Round:
        replay.add(lookups)  # now, while the reader still has these files masked and parsed
        return repository.look_up(lookups, shown, _room(pack))

    answer = await ask(request.continuable() if rounds else request)
    while answer.lookups and len(asked) < rounds:
        asked.append(answer.lookups)
        found = await compute(partial(look_up, answer.lookups))
        shown = joined([*shown.items(), *found.shown.items()])
        is_last = len(asked) == rounds
        request = request.followed_by(_turn(answer, found.text, _FINISH if is_last else _GO_ON))
        answer = await ask(request if is_last else request.continuable())
    if answer.lookups and not answer.findings:
        # An answer that only asks is no review, and must not pass for a clean one.
        answer = await ask(request.followed_by(_turn(answer, "These were not answered.", _FINISH)))
        if answer.lookups and not answer.findings:
            why = "the model kept asking for look-ups, and gave no review; raise --lookups"
            raise RequestFailed(why)
    return Conversation(answer.findings, tuple(asked), shown)


def _room(pack: Pack) -> int:
    return ROUND_TOKENS >> pack.halvings


def _turn(answer: Review, results: str, instruction: str) -> str:
    drafts = [f"{each.path}:{each.line}: {each.title}. {each.scenario}" for each in answer.findings]
    suspects = [one_line(each, 500) for each in [*drafts, *answer.suspects][:_MOST_SUSPECTS]]
    notes = [f"Your suspects so far:\n{quote_text(chr(10).join(suspects))}"] if suspects else []
    return "\n\n".join([*notes, results, instruction])
