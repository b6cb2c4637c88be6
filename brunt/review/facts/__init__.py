"""Facts: code that relies on what a change removes or alters, and new code that cannot work."""

from brunt.change.load import Change
from brunt.repo.rows import ChangedFile
from brunt.review.facts.codebase import Codebase
from brunt.review.facts.model import Fact, Use
from brunt.review.facts.new_code import new_calls, new_code_facts
from brunt.review.facts.subjects import find_subjects
from brunt.review.facts.tables import lost_tables
from brunt.review.facts.uses import fact_about, words_of

__all__ = ["Fact", "Use", "find_facts"]


def find_facts(change: Change) -> list[Fact]:
    """The most important come first. A subject with no use in sight gives no fact."""
    codebase = Codebase(change)
    subjects = find_subjects(codebase)
    edited = codebase.read(file.path for file in change.files if file.language)
    codebase.words.update(word for each in subjects for word in words_of(each))
    codebase.words.update(call.name for source in edited for call in new_calls(source))

    facts: list[Fact] = []
    shown: set[tuple[ChangedFile, int]] = set()
    found = filter(None, (fact_about(each, codebase) for each in subjects))
    for fact in sorted(found, key=lambda fact: -fact.weight):
        # An interface that changes in many types has its callers shown once.
        places = {(use.file, use.rows.start) for use in fact.uses}
        facts += [] if places <= shown else [fact]
        shown |= places

    codebase.renew_allowance()
    for source in edited:
        facts += [f for f in new_code_facts(source, codebase) if (f.file, f.row) not in shown]
    codebase.renew_allowance()
    return sorted([*facts, *lost_tables(codebase)], key=lambda fact: -fact.weight)
