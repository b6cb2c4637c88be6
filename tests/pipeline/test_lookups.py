"""What a reviewer may look up, and what it gets."""

import json

import pytest

from benchmarks.answer_key import claim, planted_bugs, shown_lines
from tests.support.scanning import job_of

MARKER = "our-merger-plan"
LIBRARY = (
    "import os\n\nDB_PASSWORD = 'Zq8xWv71newpw'\n\n\nclass Store:\n"
    "    def find_user(self, name):\n        return None\n\n\n"
    "def find_user(name):\n    return os.environ[name]\n"
)


def search(text, path=""):
    return {"kind": "search", "text": text, "path": path, "line": 0}


def read(path, line=0):
    return {"kind": "read", "text": "", "path": path, "line": line}


def definition(name):
    return {"kind": "definition", "text": name, "path": "", "line": 0}


@pytest.fixture
def look_up(model, scan):
    """Scans with these look-ups, and gives what the second turn adds to the first."""

    def run(*lookups, command=scan):
        model.lookups = list(lookups)
        assert command("--no-canary", "--no-cache").exit_code == 0
        *_, first, second = model.asked("review")
        assert second.startswith(first)
        return second[len(first) :]

    return run


@pytest.fixture
def change(repo):
    base = {"lib/store.py": LIBRARY, "tests/test_a.py": "find_user(1)\n"}
    repo.change(base, {"app.py": "def greet(store):\n    return store.find_user('a').name\n"})


def test_a_finding_can_rest_on_looked_up_code(change, model, scan):
    model.lookups = [definition("Store.find_user")]
    places = [("lib/store.py", 8), ("lib/store.py", 12), ("nowhere.py", 1)]
    model.flag(".name", related=[{"path": path, "line": line} for path, line in places])
    run = scan()
    assert (run.exit_code, run.places) == (1, [("app.py", 2)])
    assert run.findings[0]["related"] == [
        {"path": "lib/store.py", "line": 8, "text": "return None"}
    ]
    assert run.report["files_read"] == ["lib/store.py"]
    assert "8 |        return None" in model.asked("verdicts")[0]


def test_a_finding_on_looked_up_code_moves_to_the_changed_line_that_it_names(change, model, scan):
    model.lookups = [read("lib/store.py")]
    model.flag("return None")
    run = scan("--no-cache")
    assert (run.exit_code, run.findings[0]["outside_change"]) == (0, True)
    model.forget_flags()
    model.flag("return None", related=[{"path": "app.py", "line": 2}])
    run = scan("--no-cache")
    assert (run.exit_code, run.places) == (1, [("app.py", 2)])


@pytest.mark.parametrize(
    ("lookup", "lines"),
    [
        (definition("find_user"), [7, 8, 11, 12]),
        (definition("Store::find_user"), [7, 8]),
        (definition("DB_PASSWORD"), [3]),
        (read("./lib/store.py", 12), range(4, 13)),
        (read("lib/store.py", 10**9), range(4, 13)),
        (search(r"environ\[", "lib/"), range(2, 13)),
        (search(r"^import", "**/*.py"), range(1, 12)),
        (search("environ", "tests"), []),
    ],
)
def test_each_kind_gives_its_lines_in_the_gutter(change, look_up, lookup, lines):
    shown = [(each.path, each.line) for each in shown_lines(look_up(lookup))]
    assert shown == [("lib/store.py", line) for line in lines]


def test_they_read_the_scanned_head_and_not_the_working_tree(repo, change, look_up):
    repo.write({"lib/store.py": MARKER})
    assert "class Store" in look_up(read("lib/store.py"), search(MARKER[:5]))


def test_a_secret_is_masked_and_no_search_can_spell_it_out(change, look_up):
    assert "DB_PASSWORD = '[secret masked]'" in look_up(read("lib/store.py"))
    right, wrong = (look_up(search(f"PASSWORD = 'Z{letter}")) for letter in "qr")
    assert right.replace("Zq", "Zr") == wrong


@pytest.mark.parametrize(
    "guess",
    [
        "masked|PASSWORD = 'Z{}",
        "PASSWORD = '.[^{}]",
        r"PASSWORD = '(\B|Z{})",
        r"\B'$|Z{}8",
        r"^'$|= '$|\[sec|Z{}8",
    ],
)
def test_a_match_on_the_mask_does_not_tell_whether_a_guess_was_right(change, look_up, guess):
    right, wrong = (look_up(search(guess.format(letter))) for letter in "qr")
    assert list(shown_lines(right)) == list(shown_lines(wrong))


@pytest.mark.parametrize("pattern", ["^DB_PASSWORD.*", "PASSWORD = '", "'$"])
def test_a_line_with_a_secret_is_found_by_the_rest_of_it(change, look_up, pattern):
    assert "|DB_PASSWORD = '[secret masked]'" in look_up(search(pattern))


@pytest.mark.parametrize("output_bytes", [0, 3_000_000])
def test_a_notebook_is_searched_by_its_code(repo, look_up, output_bytes):
    source = ["import json\n", "\n", 'def grüße(): return "a"\n']
    cell = {"cell_type": "code", "outputs": ["x" * output_bytes], "source": source}
    repo.change({"n.ipynb": json.dumps({"cells": [cell]}), "bad.ipynb": "{"}, {"a.py": "x = 1\n"})
    for lookup in (search("^import"), search('return "a"$'), definition("grüße")):
        assert "|def grüße()" in look_up(lookup)


def test_a_password_in_one_file_is_masked_in_another_of_the_same_result(repo, look_up):
    repo.change({"a.py": LIBRARY, "b.py": "login(os, 'Zq8xWv71newpw')\n"}, {"c.py": "x = 1\n"})
    assert "login(os, '[secret masked]')" in look_up(search(r"\bos\b"))
    assert "login(os, '[secret masked]')" in look_up(read("b.py"), read("a.py"))


def test_a_passphrase_without_quotes_is_masked_whole(repo, look_up):
    repo.change({"app.ini": "password = correct horse battery\n"}, {"c.py": "x = 1\n"})
    assert "|password = [secret masked]\n" in look_up(read("app.ini"))


def test_nothing_that_is_withheld_can_be_looked_up(repo, model, brunt, look_up, tmp_path):
    (tmp_path / "outside.py").write_text(MARKER)
    (repo.path / "link.py").symlink_to(tmp_path / "outside.py")
    (repo.path / "inner.py").symlink_to(".env")
    cell = f'{{"cell_type": "code", "source": ["x = 1"], "outputs": ["{MARKER}"]}}'
    withheld = dict.fromkeys(["private/a.py", ".env", "keys/id_rsa", "vault.yml"], f"A={MARKER}\n")
    policy = {"brunt.config.yaml": "ignore: [private/]\n", ".gitignore": "local.py\n"}
    policy[".gitattributes"] = "vault.yml filter=git-crypt\n"
    repo.change(withheld | policy | {"n.ipynb": f'{{"cells": [{cell}]}}'}, {"a.py": "x = 1\n"})
    repo.write({"local.py": MARKER, "notes.txt": MARKER})
    repo.git("config", "user.name", MARKER)
    paths = [*withheld, "link.py", "inner.py", "local.py", "notes.txt", "n.ipynb", ".git/config"]
    paths += ["../outside.py", str(tmp_path / "outside.py"), "a/../.env"]
    for lookups in (map(read, paths), [search("merger", path) for path in ["", *paths]]):
        result = look_up(*lookups, command=lambda *options: brunt("scan", *options))
        assert len(result) < 2500
    assert MARKER not in model.received


@pytest.mark.parametrize(
    ("lookup", "answer"),
    [
        (search("(a+)+$"), "No match"),
        (search("(unclosed"), "Refused"),
        (search("(?<=a)b"), "Refused"),
        (search("(.*x){900}"), "Refused"),
        (search("a" * 10_000), "Refused"),
        (search(""), "Refused"),
        (search("\0zz\n"), "No match"),
        (definition("(("), "Refused"),
        (read(""), "no such file"),
        ({"kind": "run", "text": "ls"}, "Refused"),
    ],
)
def test_a_bad_look_up_gets_a_short_answer(repo, look_up, lookup, answer):
    repo.change({"long.txt": "a" * 50_000 + "!\n"}, {"b.txt": "b\n"})
    result = look_up(lookup)
    assert answer in result
    assert len(result) < 600


def test_their_number_and_size_are_bounded_and_a_cut_is_said(repo, look_up):
    files = {f"m{n}.py": f"value_{n} = '{'x' * 200}'\n" * 200 for n in range(40)}
    repo.change(files, {"a.py": "x = 1\n"})
    result = look_up(search("value"), *map(read, files))
    assert result.count("LOOK-UP") == 16
    assert all(text in result for text in ("more matches", "cut for length", "first 16"))
    assert len(result) < 4 * 6500


@pytest.mark.parametrize("rounds", [1, 3])
def test_a_model_that_only_ever_asks_is_stopped_and_has_reviewed_nothing(
    change, model, scan, rounds
):
    model.answer = lambda prompt, schema: {"lookups": [search("x")], "findings": []}
    run = scan("--no-canary", "--lookups", rounds)
    assert (run.exit_code, len(model.asked("review"))) == (3, rounds + 2)
    assert model.asked("review")[-1].count("\nLOOK-UP") == rounds
    assert "kept asking" in run.reasons["app.py"]


def test_the_second_turn_has_the_first_turns_suspects_and_only_its_findings_count(
    repo, change, model, scan
):
    def answer(prompt, schema):
        if job_of(prompt) != "review":
            return None
        if "\nLOOK-UP" in prompt:
            return {"findings": planted_bugs(prompt, repo.path)}
        draft = claim(next(shown_lines(prompt)), title="A draft")
        return {"suspects": ["May be\nNone"], "lookups": [search("zz")], "findings": [draft]}

    model.answer = answer
    assert scan().exit_code == 0
    assert all(text in model.asked("review")[1] for text in ("A draft", "\n> May be None\n"))


def test_anthropic_is_asked_to_cache_only_what_a_later_turn_may_read(change, model, look_up):
    look_up(search("find_user"))
    first, second = (b["messages"][0]["content"] for b in model.bodies if "Work out what" in str(b))
    assert (second[0], len(first)) == (first[0], 1)
    assert ["cache_control" in block for block in second] == [True, False]


def test_an_audit_has_them_too(change, model, brunt, look_up):
    result = look_up(definition("Store"), command=lambda *rest: brunt("audit", "app.py", *rest))
    assert "6 |class Store:" in result


def test_the_dry_run_counts_them_and_the_cap_holds_them(change, model, scan):
    plans = [scan("--dry-run", "--lookups", rounds).report for rounds in (0, 1, 2)]
    assert [plan["requests"] for plan in plans] == [3, 4, 5]
    assert plans[0]["lookup_tokens"] == 0 < plans[1]["lookup_tokens"] < plans[1]["input_tokens"]
    model.model, model.lookups = "claude-sonnet-5-6", [read("lib/store.py")]
    options = ("--model", model.model, "--no-canary", "--max-tokens", "100", "--concurrency", "1")
    run = scan(*options, "--max-cost", "0.02")
    assert (run.exit_code, len(model.asked("review"))) == (3, 1)
    assert "--max-cost" in run.reasons["app.py"]


@pytest.mark.parametrize("rounds", [0, 1])
def test_an_answer_that_only_asks_is_never_a_clean_review(repo, model, scan, rounds):
    repo.change({"b.py": "unrelated = 1\n"}, {"a.py": "x = 1\n"})
    model.answer = lambda prompt, schema: {
        "lookups": [{"kind": "read", "path": "b.py"}],
        "findings": [],
    }
    run = scan("--lookups", rounds, "--no-canary")
    assert (run.exit_code, run.states) == (3, {"a.py": "failed"})
    assert ("unrelated" in model.received) == bool(rounds)
