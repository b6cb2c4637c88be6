import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from brunt.providers import cache as cache_module
from brunt.providers.cache import AnswerCache, cache_key, default_cache_path
from brunt.report.value import Value
from tests.support.virtual import REQUEST, Findings, Scripted, request

ANSWER = Findings(findings=["x"])


@pytest.fixture
def cache(tmp_path):
    return AnswerCache(tmp_path / "brunt" / "answers.sqlite3")


def test_what_is_put_comes_back_until_it_is_deleted(cache):
    cache.put({"a": ANSWER, "b": ANSWER})
    cache.delete(["b"])
    assert [AnswerCache(cache.path).get(key, Findings) for key in "abc"] == [ANSWER, None, None]


def test_all_that_shapes_an_answer_is_in_its_key():
    renamed, moved = Scripted(), Scripted()
    renamed.name = moved.destination = "other"
    others = [renamed, moved, Scripted(model="m"), Scripted(effort="low"), Scripted(max_tokens=9)]
    asked = [replace(REQUEST, system="s"), request("p"), replace(REQUEST, schema={})]
    keys = {cache_key(provider, REQUEST, 0) for provider in [Scripted(), *others]}
    keys |= {cache_key(Scripted(), one, 0) for one in [*asked, request("\ud800")]}
    assert len(keys) == 10


def test_the_file_is_private(cache):
    cache.put({"a": ANSWER})
    assert [path.stat().st_mode & 0o077 for path in (cache.path, cache.path.parent)] == [0, 0]


def test_the_least_recently_used_answers_go_when_it_is_full(cache, monkeypatch):
    monkeypatch.setattr(cache_module, "MOST_BYTES", 200_000)
    for number in range(30):
        cache.put({str(number): Findings(findings=["x" * 10_000])})
    cache.get("0", Findings)
    cache.tidy()
    assert [bool(cache.get(key, Findings)) for key in ("0", "1", "29")] == [True, False, True]
    assert cache.path.stat().st_size < 200_000


def test_two_scans_can_write_at_once(cache, monkeypatch):
    monkeypatch.setattr(cache_module, "LOCK_WAIT", 60)  # a busy machine may stall the lock's holder

    def write(name):
        own = AnswerCache(cache.path)
        for number in range(50):
            own.put({f"{name}{number}": ANSWER})
        return own.problem

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(write, "ab")) == [None, None]
    assert (cache.clear(), cache.clear()) == (100, 0)


def test_a_damaged_file_is_started_afresh(cache):
    cache.put({"a": ANSWER})
    cache.path.write_bytes(b"not a database" * 100)
    assert cache.get("a", Findings) is None
    assert "damaged" in cache.problem
    cache.put({"a": ANSWER})
    assert cache.get("a", Findings) == ANSWER


def test_an_answer_that_no_longer_fits_reads_as_a_miss(cache):
    cache.put({"a": Value()})
    assert cache.get("a", Findings) is None


def test_an_unwritable_or_locked_cache_reads_as_a_miss(cache, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    unwritable = AnswerCache(tmp_path / "file" / "answers")
    unwritable.put({"a": ANSWER})
    assert str(unwritable.path) in unwritable.problem
    monkeypatch.setattr(cache_module, "LOCK_WAIT", 0.01)
    cache.put({"a": ANSWER})
    with closing(sqlite3.connect(cache.path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert cache.get("a", Findings) is None
    assert "locked" in cache.problem


def test_the_cache_lives_in_the_users_cache_folder(tmp_path, monkeypatch):
    assert default_cache_path({"XDG_CACHE_HOME": str(tmp_path)}).parent == tmp_path / "brunt"
    monkeypatch.setenv("XDG_CACHE_HOME", "relative")
    assert default_cache_path({"XDG_CACHE_HOME": "relative"}).is_absolute()
