import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from brunt.providers import cache as cache_module
from brunt.providers.cache import AnswerCache, cache_key, default_cache_path
from tests.support.virtual import EMPTY, REQUEST, Findings, Scripted, client_for, request, scan


@pytest.fixture
def cache(tmp_path):
    return AnswerCache(tmp_path / "brunt" / "answers.sqlite3")


def scanned(cache, prompts, provider=None, **options):
    client = client_for(provider or Scripted(), cache=cache, retries=1)
    scan(client, prompts, **options)
    return client


def sent(cache, prompts, **options):
    return scanned(cache, prompts, **options).provider.prompts


def proof(cache, prompts):
    return client_for(Scripted(), cache=cache).proof((request(prompt), 0) for prompt in prompts)


def test_a_rescan_sends_nothing_and_opens_nothing(cache):
    scanned(cache, "ab")
    again = scanned(cache, "ab")
    assert (again.provider.opened, again.spend.cached, again.spend.cost_usd) == (0, 2, 0)
    assert sent(cache, "abc") == ["c"]
    assert sent(cache, "a", sample=1) == ["a"]


def test_all_that_shapes_an_answer_is_in_its_key():
    renamed, moved = Scripted(), Scripted()
    renamed.name = moved.destination = "other"
    others = [renamed, moved, Scripted(model="m"), Scripted(effort="low"), Scripted(max_tokens=9)]
    asked = [replace(REQUEST, system="s"), request("p"), replace(REQUEST, schema={})]
    keys = {cache_key(provider, REQUEST, 0) for provider in [Scripted(), *others]}
    keys |= {cache_key(Scripted(), one, 0) for one in [*asked, request("\ud800")]}
    assert len(keys) == 10


def test_failures_are_not_stored_and_a_second_try_is_stored_as_the_first(cache):
    scanned(cache, "a", Scripted(lambda _: (1, "Hm.")))
    second_try = Scripted(lambda prompt: (1, "Hm." if prompt == "a" else EMPTY))
    assert len(sent(cache, "a", provider=second_try)) == 2
    assert sent(cache, "a") == []


def test_an_uncached_request_neither_reads_nor_writes(cache):
    scanned(cache, "a")
    assert sent(cache, "ab", cached=False) == ["a", "b"]
    assert sent(cache, "ab") == ["b"]


def test_a_stopped_client_still_answers_from_the_cache(cache):
    scanned(cache, "a")
    client = client_for(Scripted(), cache=cache)
    client.stop("enough")
    (hit, miss), _ = scan(client, "ab")
    assert (hit, str(miss)) == (Findings(findings=[]), "enough")


def test_a_merged_answer_is_remembered(cache):
    merged = Findings(findings=["x", "y"])
    client_for(Scripted(), cache=cache).remember(request("a"), merged)
    assert scan(client_for(Scripted(), cache=cache), "a")[0] == [merged]


def test_the_oldest_proof_is_given_only_when_all_are_proven(cache):
    scanned(cache, "a").confirm("z, the older")
    scanned(cache, "b")
    assert proof(cache, "ab") is None
    scanned(cache, "ab").confirm("a, the newer")
    assert (proof(cache, "ab"), proof(cache, "b")) == ("z, the older", "a, the newer")
    assert proof(cache, "abc") is proof(cache, "") is None


def test_a_proof_does_not_pass_to_another_scans_answer(cache):
    trusted = scanned(cache, "a")
    client_for(Scripted(), cache=cache).remember(request("a"), Findings(findings=["other"]))
    trusted.confirm("proof")
    assert proof(cache, "a") is None


def test_discarding_deletes_the_pending_answers_of_this_scan_and_stores_no_more(cache):
    scanned(cache, "a").confirm("proof")
    scanned(cache, "bx")
    untrusted = scanned(cache, "abc")
    untrusted.discard()
    untrusted.remember(request("d"), Findings(findings=[]))
    assert sent(cache, "abcdx") == list("bcd")


def test_named_answers_are_discarded_even_if_proven_or_late(cache):
    client = scanned(cache, "ab")
    client.confirm("proof")
    client.discard([(request("a"), 0), (request("c"), 0)])
    for late in "cd":
        client.remember(request(late), Findings(findings=[]))
    assert sent(cache, "abcd") == list("ac")


def test_the_file_is_private_and_holds_no_prompt(cache):
    scanned(cache, ["secret source"])
    assert b"secret source" not in cache.path.read_bytes()
    assert [path.stat().st_mode & 0o077 for path in (cache.path, cache.path.parent)] == [0, 0]


def test_the_least_recently_used_answers_go_when_it_is_full(cache, monkeypatch):
    monkeypatch.setattr(cache_module, "MOST_BYTES", 200_000)
    for number in range(30):
        cache.put(str(number), "x" * 10_000)
    cache.tidy(["0"])
    assert [bool(cache.get(key)) for key in ("0", "1", "29")] == [True, False, True]
    assert cache.path.stat().st_size < 200_000


def test_two_scans_can_write_at_once(cache):
    def write(name):
        own = AnswerCache(cache.path)
        for number in range(50):
            own.put(f"{name}{number}", EMPTY)
        return own.problem

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(write, "ab")) == [None, None]
    assert (cache.clear(), cache.clear()) == (100, 0)


def test_a_damaged_file_is_started_afresh(cache):
    scanned(cache, "a")
    cache.path.write_bytes(b"not a database" * 100)
    assert sent(cache, "a") == ["a"]
    assert "damaged" in cache.problem
    assert sent(cache, "a") == []


def test_an_answer_that_no_longer_fits_is_asked_for_again(cache):
    cache.put(cache_key(Scripted(), request("a"), 0), '{"old": 1}')
    assert sent(cache, "a") == ["a"]


def test_an_unwritable_or_locked_cache_does_not_break_the_scan(cache, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    unwritable = AnswerCache(tmp_path / "file" / "answers")
    assert sent(unwritable, "a") == ["a"]
    assert str(unwritable.path) in unwritable.problem
    monkeypatch.setattr(cache_module, "LOCK_WAIT", 0.01)
    scanned(cache, "a")
    with closing(sqlite3.connect(cache.path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert sent(cache, "ab") == ["a", "b"]
    assert "locked" in cache.problem


def test_the_cache_lives_in_the_users_cache_folder(tmp_path, monkeypatch):
    assert default_cache_path({"XDG_CACHE_HOME": str(tmp_path)}).parent == tmp_path / "brunt"
    monkeypatch.setenv("XDG_CACHE_HOME", "relative")
    assert default_cache_path({"XDG_CACHE_HOME": "relative"}).is_absolute()
