from hypothesis import given
from hypothesis import strategies as st

from brunt.repo.secrets.values import SHORTEST, ValueFinder

PIECES = st.sampled_from(["a", "aaaaaa", "ab", "?", "é", "\udc80", "\0", "|", "\\", "😀"])


@given(st.lists(PIECES, min_size=SHORTEST, max_size=30).map("".join), st.data())
def test_every_occurrence_is_found_and_nothing_else(text, data):
    starts = st.integers(0, len(text) - SHORTEST)
    cuts = data.draw(st.lists(st.tuples(starts, st.integers(SHORTEST, 40)), min_size=1))
    values = {text[at : at + size] for at, size in cuts} | {"??????", text + "a"}
    expected = [
        (at, at + len(value))
        for at in range(len(text))
        for value in values
        if text.startswith(value, at)
    ]
    assert sorted(ValueFinder(values).spans_in(text)) == sorted(expected)
