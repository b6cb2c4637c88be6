"""Compiling only some of Kingfisher's rules must find what compiling all of them finds."""

import base64
import random
import string

import pytest
from kingfisher_sdk import Scanner

from brunt.repo.secrets import kingfisher


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


GROQ = f"gsk_{noise(52)}"
AWS = f"id = AKIA{noise(16, string.ascii_uppercase)}\naws_secret_access_key = {noise(40)}\n"
TEXTS = [
    GROQ,
    f"key = '{GROQ}'\vshpat_{noise(32, '0123456789abcdef')}\n",
    AWS,  # one rule depends on another
    f"{AWS}AWS_SESSION_TOKEN = {noise(120)}\n",  # RE2 cannot read this rule as it stands
    f"postgres://app:{noise(20)}@db.internal/app",
    base64.b64encode(GROQ.encode()).decode(),
    "a: " + base64.urlsafe_b64encode(f"{GROQ} ???>>>".encode()).decode().rstrip("="),
]


@pytest.fixture(scope="module")
def all_rules():
    return Scanner(kingfisher.Rules(cache=False))


@pytest.fixture(autouse=True)
def _nothing_loaded():
    for function in (kingfisher._scanner, kingfisher._patterns, kingfisher._rules):
        function.cache_clear()
    yield
    kingfisher._rules.cache_clear()


def found(findings):
    return {(each.rule_id, each.secret, each.confidence) for each in findings if each.visible}


def test_the_installed_release_is_read_in_full(all_rules):
    rules = all_rules.rules
    listed = {each["id"]: rules.detail(each["id"])["pattern"] for each in rules.metadata()}
    assert {name: rule.pattern for name, rule in kingfisher._rules().items()} == listed


@pytest.mark.parametrize("text", TEXTS, ids=range(len(TEXTS)))
def test_a_few_rules_find_what_all_find(all_rules, text, monkeypatch):
    sizes = []
    monkeypatch.setattr(
        kingfisher, "Scanner", lambda rules: sizes.append(len(rules)) or Scanner(rules)
    )
    assert found(kingfisher.scan(text.encode())) == found(all_rules.scan(text)) != set()
    assert 0 < sum(sizes) < 10


def test_a_random_word_that_no_rule_matches_compiles_nothing(monkeypatch):
    monkeypatch.delattr(kingfisher, "Scanner")
    assert kingfisher.scan(f"signature = '{noise(27)}'".encode()) == []


@pytest.mark.parametrize("archive", [b"", b"KFRULES\x01\x01\0\0\0\x02\0\0\0\0\0\0\0abc\0\0\0\0"])
def test_all_rules_run_if_they_cannot_be_read(all_rules, archive, monkeypatch):
    monkeypatch.setattr(kingfisher, "_archive", lambda: archive)
    monkeypatch.setattr(kingfisher, "Scanner", lambda: all_rules)
    assert found(kingfisher.scan(GROQ.encode())) == {("betterleaks.groq-api-key", GROQ, "high")}
