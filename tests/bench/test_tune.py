import random

import pytest

from brunt.bench.measures import by_variant
from brunt.bench.notes import with_note
from brunt.bench.tune import split_cases, weigh_note
from tests.support.benching import case, found, made_up_run, write_cases
from tests.support.scanning import job_of

NOTE = "Check every call to a faulty helper."


@pytest.fixture
def tune(brunt, repo, model):
    """The stand-in proposes the given notes, and sees a bug only where `sees` says so."""
    cases = write_cases(repo, buggy=3)
    model.flag("faulty")

    def run(notes, sees, *args):
        usual = model.answer
        model.answer = lambda p, s: {"notes": notes} if job_of(p) == "other" else usual(p, s)
        model.awake = sees
        return brunt("bench", "tune", "--cases", cases, "--no-canary", "--format", "json", *args)

    return run


def test_a_note_that_helps_held_out_cases_is_kept_and_reaches_later_scans(tune, brunt, repo, model):
    repo.write({".brunt-notes.md": "Ours, with no line end"})
    run = tune([NOTE, "Be wise.", "x" * 400], lambda prompt: NOTE in prompt)
    assert [(t["note"], t["kept"]) for t in run.report["trials"]] == [
        (NOTE, True),
        ("Be wise.", False),
    ]
    assert (repo.path / ".brunt-notes.md").read_text() == f"Ours, with no line end\n- {NOTE}\n"
    (request,), report = model.asked("other"), run.report
    assert all(f"faulty_{name}" in request for name in report["practice_cases"])
    assert not any(name in request for name in report["held_out_cases"])
    repo.change({}, {"new.py": "x = print.faulty()\n"})
    assert brunt("scan", "master..HEAD", "--no-canary").exit_code == 1


def test_a_note_that_helps_only_the_case_it_came_from_is_dropped(tune, repo, model):
    def sees(prompt):
        source = [word for p in model.asked("other") for word in p.split() if "faulty_" in word]
        return NOTE in prompt and source[0] in prompt

    run = tune([NOTE], sees, "--runs", 2)
    assert (run.exit_code, run.report["trials"][0]["kept"]) == (0, False)
    assert not (repo.path / ".brunt-notes.md").exists()


def test_a_secret_in_a_label_is_not_sent(tune, repo, model, monkeypatch):
    monkeypatch.setenv("OTHER_TOKEN", "a-made-up-token-of-some-length")
    path = repo.path.parent / "cases.jsonl"
    path.write_text(path.read_text().replace("Wrong", "Drop a-made-up-token-of-some-length from"))
    tune([], lambda prompt: False, "--runs", 1)
    assert "Drop " in model.asked("other")[0]
    assert "of-some-length" not in model.received


def test_a_failed_request_for_notes_is_no_clean_result(tune, model):
    model.fault = lambda prompt: "refusal" if job_of(prompt) == "other" else None
    run = tune([NOTE], lambda prompt: False, "--runs", 1)
    assert (run.exit_code, "request for notes failed" in run.report["stopped"]) == (3, True)


def test_rules_and_a_short_history_are_refused(tune, brunt):
    assert "rules read no notes" in tune([], None, "--provider", "rules").stderr
    assert "at least 3 changes" in brunt("bench", "tune").stderr


def test_a_useless_note_is_rarely_kept_and_a_good_one_usually():
    rng, cases = random.Random(5), [case(str(n), 10) for n in range(14)]

    def reviewer(rate):
        return lambda *_: [10] * (rng.random() < rate) + [50] * (rng.random() < 0.3)

    def is_kept(rate):
        run = made_up_run(cases, 3, without=reviewer(0.4), noted=reviewer(rate))
        return not weigh_note(*by_variant(run).values(), tried=3)[1]

    assert sum(is_kept(0.4) for _ in range(100)) <= 2
    assert sum(is_kept(0.9) for _ in range(40)) >= 30


def test_the_split_keeps_cases_of_one_commit_together():
    cases = [case(str(n), 10) for n in range(6)] + [case(f"c{n}") for n in range(3)]
    practice, held_out = split_cases(
        cases + [c.model_copy(update={"id": f"{c.id}b"}) for c in cases]
    )
    assert (len(practice), len(held_out)) == (6, 12)
    assert not {each.head for each in practice} & {each.head for each in held_out}


def test_a_note_follows_the_files_line_ends_and_cannot_hide():
    assert with_note(b"a\r\n", "b <!-- c -->") == b"a\r\n- b < !-- c -->\r\n"


def test_no_gain_is_said_plainly(tune):
    printed = tune([NOTE], lambda prompt: False, "--runs", 1, "--format", "text").stdout
    assert "NO GAIN: no note was shown to help on the held-out cases" in printed


def test_the_same_command_takes_up_a_tuning_and_repeats_no_step(tune, model):
    def run():
        return tune(["Be wise.", NOTE], lambda prompt: False, "--runs", 1)

    model.fault = lambda prompt: "401" if NOTE in prompt else None
    first = run()
    assert (first.exit_code, len(first.report["trials"])) == (3, 1)
    model.fault = lambda prompt: None
    model.prompts.clear()
    second = run()
    assert (second.exit_code, second.report["baseline_run"]) == (0, first.report["baseline_run"])
    assert [NOTE in prompt for prompt in model.asked("review")] == [True, True]
    assert not model.asked("other")
    assert run().report["baseline_run"] != first.report["baseline_run"]


def test_a_note_is_not_kept_on_the_word_of_a_silent_judge():
    cases = [case(str(n), 10) for n in range(8)]
    hit = {"found": [found(10, judgement={"bugs": [0], "verdict": "real"})]}
    run = made_up_run(cases, 3, without=lambda *_: [10], noted=lambda *_: hit)
    judged = run.manifest.model_copy(update={"judge": run.manifest.variants[0]})
    results = by_variant(run.model_copy(update={"manifest": judged})).values()
    assert "the judge said nothing" in weigh_note(*results, tried=1)[1]


def test_without_the_notes_that_it_kept_a_tuning_goes_on(tune, repo, model):
    def run():
        return tune([NOTE, "Be wise."], lambda prompt: NOTE in prompt).report

    model.fault = lambda prompt: "401" if "Be wise." in prompt else None
    first = run()
    (repo.path / ".brunt-notes.md").unlink()
    model.fault = lambda prompt: None
    second = run()
    assert (second["stopped"], second["trials"][0]) == (None, first["trials"][0])
    assert NOTE in (repo.path / ".brunt-notes.md").read_text()
