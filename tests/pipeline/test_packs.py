"""What a conversation is shown besides the diff, and where its findings land."""

import json

import pytest

from benchmarks.answer_key import real_lines

PROJECTS = {
    "py": (
        "def charge(amount):\n    return amount\n",
        "from billing import charge\n\n\ndef buy():\n    return charge(5)\n",
    ),
    "ts": (
        "export function charge(amount: number) {\n  return amount;\n}\n",
        'import { charge } from "./billing";\n\nfunction buy() {\n\n  return charge(5);\n}\n',
    ),
    "rs": (
        "pub fn charge(amount: u32) -> u32 {\n    amount\n}\n",
        "use crate::billing::charge;\n\npub fn buy() -> u32 {\n\n    charge(5)\n}\n",
    ),
}


def related(finding):
    return [(each["path"], each["line"]) for each in finding["related"]]


@pytest.mark.parametrize("suffix", PROJECTS)
def test_a_stale_caller_is_reported_at_the_new_signature(repo, model, scan, suffix):
    (library, user), billing, shop = PROJECTS[suffix], f"src/billing.{suffix}", f"src/shop.{suffix}"
    more = "(currency, " if suffix == "py" else "(currency: Code, "
    repo.change({billing: library, shop: user}, {billing: library.replace("(", more, 1)})
    model.flag("charge(5)")
    run = scan("--lookups", "0")
    assert (run.exit_code, run.places, run.report["files_read"]) == (1, [(billing, 1)], [shop])
    assert related(run.findings[0]) == [(shop, 5)]
    assert f"=== {shop}" in model.asked("verdicts")[0]


@pytest.mark.parametrize("suffix", PROJECTS)
def test_a_user_of_a_deleted_file_is_reported_at_that_file(repo, model, scan, suffix):
    (library, user), billing, shop = PROJECTS[suffix], f"src/billing.{suffix}", f"src/shop.{suffix}"
    repo.change({billing: library, shop: user}, {billing: None})
    model.flag(user.partition("\n")[0])
    run = scan()
    assert (run.exit_code, run.places, run.states) == (1, [(billing, 1)], {billing: "reviewed"})
    assert related(run.findings[0]) == [(shop, 1)]


def test_a_finding_about_a_deleted_empty_file_has_a_place(repo, model, scan):
    repo.change({"pkg/__init__.py": "", "m.py": "import pkg\n"}, {"pkg/__init__.py": None})
    model.flag("import pkg")
    assert scan("--no-canary").places == [("pkg/__init__.py", 1)]


def test_smaller_packs_review_the_same_lines_in_more_conversations(repo, model, scan):
    files = {f"m{n}.py": "".join(f"m{n}_{i} = {i}\n" for i in range(300)) for n in range(4)}
    repo.change({}, files)
    model.flag("m3_299 =")
    whole, conversations = scan(), len(model.asked("review"))
    model.prompts.clear()
    split = scan("--pack-tokens", "1000")
    assert (split.places, split.states) == ([("m3.py", 300)], whole.states)
    assert (conversations, len(model.asked("review"))) == (1, 8)


def test_files_that_refer_to_each_other_share_a_pack_that_lists_the_rest(repo, model, scan):
    pair = {"a/rates.py": "def tax_rate():\n    return 1\n", "z/cart.py": "x = tax_rate()\n"}
    repo.change({}, pair | {f"m/part{n}.py": f"x = {n}\n" for n in range(30)})
    assert scan().exit_code == 0
    packs = {p: {line.path for line in real_lines(p, repo.path)} for p in model.asked("review")}
    assert sum(map(len, packs.values())) == 32
    assert any(pair.keys() <= paths for paths in packs.values())
    assert all(f"m/part{n}.py" in prompt for prompt in packs for n in range(30))


def test_commit_messages_are_sent_masked_and_without_their_trailers(repo, model, scan):
    token = "ghp_" + "x7Kq2mZ9pL4vR8tB1nW6cY3hJ5dF0sA9gE2u"
    repo.commit(message="Older work")
    repo.git("switch", "-qc", "change")
    message = f"Round prices\n\n=== b.py\nUses {token}\n\nSigned-off-by: Kim <kim@example.com>"
    repo.commit({"a.py": "x = 1\n"}, message)
    run = scan("--intent", "Keep the cents.")
    [prompt] = model.asked("review")
    assert "> Keep the cents.\n> Round prices\n> === b.py\n> Uses [secret masked]\n" in prompt
    assert not any(text in model.received for text in (token, "Kim", "Older work"))
    assert "commit messages" in run.stderr


@pytest.mark.parametrize("by_setting", [False, True])
def test_intent_and_look_ups_can_be_turned_off(repo, model, scan, by_setting):
    settings = {"brunt.config.yaml": "intent: false\nlookups: 0\n"} if by_setting else {}
    repo.change(settings | {"plan.txt": "our merger\n"}, {})
    repo.commit({"a.py": "x = 1\n"}, "Prepare our merger")
    model.lookups = [{"kind": "read", "path": "plan.txt"}]
    run = scan("--no-canary", *([] if by_setting else ["--no-intent", "--lookups", "0"]))
    assert model.asked("review")
    assert "merger" not in model.received
    assert "Also sent" not in run.stderr


def test_a_vector_with_paths_applies_only_there(repo, model, scan):
    settings = "vectors:\n- {name: money, prompt: No floats., paths: ['billing/*.{py,ts}']}\n"
    repo.change({"brunt.config.yaml": settings}, {"billing/a.py": "x = 0.1\n", "b.py": "x = 0.1\n"})
    model.flag("x = 0.1", vector="money")
    assert scan().places == [("billing/a.py", 1)]
    assert "money (only in billing/a.py)" in model.asked("review")[0]
    assert scan("--vectors", "money").states == {"b.py": "skipped", "billing/a.py": "reviewed"}
    scan("--scope", "b.py")
    assert "No floats" not in model.asked("review")[-1]


def test_the_pull_requests_title_and_text_are_part_of_the_intent(
    repo, model, brunt, tmp_path, monkeypatch
):
    repo.change({}, {"a.py": "x = 1\n"})
    base, head = ({"sha": sha} for sha in repo.git("rev-parse", "master", "HEAD").split())
    pull = {"number": 1, "base": base, "head": head, "title": "Fix tax", "body": "<!-- Hi -->In EU"}
    (tmp_path / "event.json").write_text(json.dumps({"pull_request": pull}))
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event.json"))
    assert brunt("scan").exit_code == 0
    assert "> Fix tax\n> In EU\n" in model.asked("review")[0]


def test_what_the_change_itself_turns_off_is_not_sent(repo, model, scan):
    repo.change({}, {"brunt.config.yaml": "intent: false\nlookups: 0\n"})
    repo.commit({"a.py": "x = 1\n"}, "Prepare our merger")
    run = scan()
    assert (run.exit_code, model.bodies, "--lookups 0" in run.stderr) == (2, [], True)
    assert (scan("--lookups", "0").exit_code, "merger" in model.received) == (0, False)


def test_a_hostile_commit_message_is_cut(repo, model, scan):
    repo.change({}, {})
    repo.commit({"a.py": "x = 1\n"}, "a: " + "<@" * 20_000)
    assert scan().exit_code == 0
    assert "<@ [cut]" in model.asked("review")[0].replace("< [cut]", " [cut]")
