import json

import pytest

from brunt.bench.cases import load_cases
from brunt.bench.records import KnownBug
from brunt.errors import BruntError

BUG = {"path": "src/a.py", "lines": [3, 3], "vector": "security", "summary": "Naïve quoting"}
CASE = {"id": "7", "repo": "../repo", "base": "v1", "head": "v2", "bugs": [BUG]}
LINE = json.dumps(CASE, ensure_ascii=False)


def with_bug(**fields):
    return json.dumps(CASE | {"bugs": [BUG | fields]})


@pytest.fixture
def load(tmp_path):
    def cases(text):
        path = tmp_path / "cases.jsonl"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return list(load_cases(path).values())

    return cases


@pytest.mark.parametrize(
    "text",
    [
        LINE,
        f"\ufeff\r\n{LINE} \r\n\r\n",
        LINE.replace('"bugs"', '"Bugs "').replace('"7"', "7"),
        json.dumps(CASE | {"repo": "..\\repo", "owner": "me"}),
        with_bug(path="./src\\a.py", vector="Security"),
        *(with_bug(lines=lines) for lines in (3, [3], ["3", "3"], [3.0, 3.0])),
    ],
)
def test_every_spelling_gives_the_same_case(load, tmp_path, text):
    (case,) = load(text)
    assert (case.id, case.bugs) == ("7", (KnownBug(**BUG),))
    assert case.repo == str(tmp_path.parent / "repo")


def test_no_bugs_means_a_clean_change(load):
    assert load('{"id": "a", "repo": ".", "base": "v1", "head": "v2"}')[0].bugs == ()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (LINE + ",", "line 1: not valid JSON"),
        (json.dumps(CASE, indent=2), "whole on one line"),
        (f"[{LINE}]", "must be one JSON object"),
        (f"{LINE}\n\n{LINE}", "line 3: line 1 has the id '7' too"),
        (LINE.replace('"bugs"', '"bug"'), "Did you mean 'bugs'"),
        (LINE.replace('"bugs"', '"findings"'), "has 'findings' but no 'bugs'"),
        (LINE.replace('"base"', '"head"'), "'head' is given twice"),
        (LINE.replace('"v1"', "1.10"), "'base' must be text"),
        (LINE.replace("../repo", "https://example.com/r.git"), "Clone the repository"),
        (json.dumps(CASE | {"bugs": BUG}), "'bugs' must be a list"),
        *((with_bug(lines=x), "'lines' cannot be") for x in ([0, 2], [5, 3], "3-5", True, [1.5])),
        (LINE.encode("utf-16"), "Save it as UTF-8"),
        (LINE.encode("cp1252"), "UTF-8"),
        pytest.param("[" * 100_000, "not valid JSON", id="deep"),
    ],
)
def test_a_fault_is_named_with_its_line_and_its_fix(load, text, words):
    with pytest.raises(BruntError, match=words):
        load(text)


@pytest.mark.parametrize("folder", [".", "missing"])
def test_a_repo_that_is_no_checkout_is_named_with_where_paths_start(brunt, tmp_path, folder):
    (tmp_path / "sets").mkdir()
    file = tmp_path / "sets" / "cases.jsonl"
    file.write_text(json.dumps(CASE | {"repo": folder}))
    run = brunt("bench", "run", "--cases", file, "--provider", "rules")
    assert run.exit_code == 2
    assert f"line 1: git can open no checkout at {file.parent / folder}." in run.stderr
    assert "starts at the cases file's folder" in run.stderr
