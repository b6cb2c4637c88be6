"""The shortcuts of a search never lose a file that a plain search would find."""

import os
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brunt.repo import search
from brunt.repo.git import Git
from brunt.repo.search import BadPattern, Pattern, TextIndex
from brunt.repo.snapshot import FILE, Snapshot, Version

WORDS = ["get", "GET", "user", "use", "_id", "ask", "a\u017f\u212a", "é", " ", "(", "|", "]", "4_2"]
TEXTS = {f"{n}/a.py": "".join(pair) + "\n" for n, pair in enumerate(product(WORDS, repeat=2))}
SYNTAX = [
    *("(", ")", "(?:", "(?i)", "(?i:", "(?P<name>", "|", "?", "*", "+", "*?", "{0}", "{0,2}", "{,"),
    *("[", "[^", "]", "[]", "[[:alpha:]", r"\(", r"\|", r"\]", r"\\", r"\b", r"\w", ".", "^", "$"),
    *(r"\x67et", r"\x{67}", r"\147", r"\pL", r"\p{Latin}", r"\Q", r"\E"),
]


def index_of(folder, texts):
    versions = {path: Version(FILE, text.encode()) for path, text in texts.items()}
    return TextIndex(Snapshot(Git(folder, os.environ), None, versions), sorted(versions))


@pytest.mark.parametrize("passes", [0, 10**6], ids=["word index", "passes"])
def test_a_search_finds_what_matching_every_file_finds(tmp_path, monkeypatch, passes):
    monkeypatch.setattr(search, "_PASSES_BEFORE_INDEX", passes)
    index = index_of(tmp_path, TEXTS)

    @settings(max_examples=400)
    @given(st.lists(st.sampled_from(WORDS[:6]) | st.sampled_from(SYNTAX), min_size=1, max_size=7))
    def check(pieces):
        try:
            pattern = Pattern("".join(pieces))
        except BadPattern:
            return
        expected = {path for path, text in TEXTS.items() if pattern.lines(text)}
        assert {p for p in index.find(pattern) if pattern.lines(TEXTS[p])} == expected

    check()


@pytest.mark.parametrize(
    ("pattern", "left"),
    [
        (r"\b(user|order)_id\(", {1, 2}),
        (r"(?i)USER\s+(?:order)?", {1, 3}),
        (r"users?|order", {1, 2, 3}),
        (r"user.*(order|\w)", {1, 3}),
        (r"[user]\w+", {0, 1, 2, 3}),
        (r"[+-[:alpha:]|[x]user", {0, 1, 2, 3}),
        pytest.param("[+-[:alpha:]" + r"\w" * 200, {0, 1, 2, 3}, id="no backtracking"),
    ],
)
def test_only_chunks_with_the_required_words_are_matched(pattern, left):
    chunks = {"user": [1, 3], "order": [2], "_id": [0, 1, 2]}
    assert Pattern(pattern).narrow({0, 1, 2, 3}, chunks.__getitem__) == left


def test_a_repository_with_too_many_words_for_an_index_is_still_searched(tmp_path, monkeypatch):
    monkeypatch.setattr(search, "_PASSES_BEFORE_INDEX", 0)
    monkeypatch.setattr(search, "_MOST_INDEXED_WORDS", 1)
    index = index_of(tmp_path, {"a/a.py": "one two\n", "b/b.py": "three\n"})
    assert list(index.find(Pattern("three"))) == ["b/b.py"]


@pytest.mark.parametrize("others", [0, 50])
def test_holders_are_the_same_for_few_words_and_for_many(tmp_path, others):
    texts = {"a.py": "get", "b.py": "forget(gets)\n", "c.py": "x.email__get=1\n", "d.py": "GET\n"}
    found = index_of(tmp_path, texts).holders(["get", "x.email", *map(str, range(2, others))])
    assert {word: paths for word, paths in found.items() if paths} == {"get": {"a.py", "c.py"}}


def test_source_is_searched_first_where_there_is_too_much_text(tmp_path, monkeypatch):
    monkeypatch.setattr(search, "MAX_SEARCHED_BYTES", 10)
    index = index_of(tmp_path, {"a.md": "word 1\n", "b.py": "word 2\n"})
    assert list(index.find(Pattern("word"))) == ["b.py"]
    assert "too large" in index.gap


def test_the_most_words_that_a_round_can_hold_are_found_in_one_pass(tmp_path):
    patterns = [Pattern("|".join(map(str, range(n, n + 100)))) for n in range(1000, 2600, 100)]
    index = index_of(tmp_path, {"a.py": "x = 2599\n"})
    index.prepare(patterns)
    assert [list(index.find(each)) for each in patterns] == [*[[]] * 15, ["a.py"]]


def test_a_search_that_is_out_of_time_is_refused(tmp_path):
    with pytest.raises(BadPattern, match="too slow"):
        list(index_of(tmp_path, TEXTS).find(Pattern("get"), seconds=-1))
