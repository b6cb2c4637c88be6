"""Facts: what a change removes or alters that other code relies on, and the reverse."""

from brunt.change.load import Change
from brunt.repo.rows import ChangedFile
from brunt.review.facts.model import Fact, Use
from brunt.review.facts.new_code import NewCode
from brunt.review.facts.project import Project
from brunt.review.facts.subjects import find_subjects
from brunt.review.facts.tables import lost_tables
from brunt.review.facts.uses import fact_about, words_of

__all__ = ["Fact", "Use", "find_facts"]


def find_facts(change: Change) -> list[Fact]:
    """The most important come first. What nothing is seen to rely on gives no fact."""
    project = Project(change)
    subjects = find_subjects(project)
    new_code = NewCode(project)
    project.search({*new_code.words, *(word for each in subjects for word in words_of(each))})
    facts = [fact for each in subjects if (fact := fact_about(each, project))]
    weighed = sorted(facts, key=lambda fact: -fact.weight)
    shown: set[tuple[ChangedFile, int]] = set()
    facts = []
    for fact in weighed:  # an interface that changes in many types has its callers shown once
        places = {(use.file, use.rows.start) for use in fact.uses}
        facts += [] if places <= shown else [fact]
        shown |= places
    project.renew_allowance()
    facts += [fact for fact in new_code.facts() if (fact.file, fact.row) not in shown]
    project.renew_allowance()
    return sorted([*facts, *lost_tables(project)], key=lambda fact: -fact.weight)
