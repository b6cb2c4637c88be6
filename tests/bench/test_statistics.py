"""The statistics, against reviewers whose hit rates are known."""

import random

import pytest

from brunt.bench import stats
from brunt.bench.matching import match, recurring
from brunt.bench.records import KnownBug
from brunt.bench.sections import rows_by_role
from brunt.bench.summary import summarise
from tests.support.benching import case, found, made_up_run


def results(cases, repeats, reviewer):
    return summarise(made_up_run(cases, repeats, only=reviewer)).variants[0]


def sample(rng, rates, repeats):
    return {n: [(rng.random() < p, 1) for _ in range(repeats)] for n, p in enumerate(rates)}


@pytest.mark.parametrize(
    ("freedom", "alpha", "tabled"),
    [(1, 0.05, 12.706), (2, 0.05, 4.303), (3, 0.05, 3.182), (10, 0.05, 2.228), (5, 0.01, 4.032)],
)
def test_critical_values_match_the_tables(freedom, alpha, tabled):
    assert stats.t_quantile(freedom, alpha) == pytest.approx(tabled, rel=0.002)


def test_scores_recover_a_seeded_reviewers_rates():
    rng = random.Random(1)
    cases = [case(f"b{n}", 10) for n in range(30)] + [case(f"c{n}") for n in range(30)]

    def reviewer(each, _):
        return [10] * (bool(each.bugs) and rng.random() < 0.7) + [50] * (rng.random() < 0.2)

    result = results(cases, 20, reviewer)
    precision = 0.7 / (0.7 + 0.4)
    expected = {"recall": 0.7, "precision": precision, "false_alarms": 0.2, "findings": 0.55}
    expected["f1"] = 2 * 0.7 * precision / (0.7 + precision)
    expected["gate_flips"] = (2 * 0.76 * 0.24 + 2 * 0.2 * 0.8) / 2
    for name, truth in expected.items():
        low, high = result.intervals[name]
        assert result.scores[name] == pytest.approx(truth, abs=0.04), name
        assert low <= truth <= high, name


def test_recall_is_averaged_over_runs_and_then_over_cases():
    def reviewer(each, repeat):
        if each.id == "one":
            return [10] if repeat == 1 else {"outcome": "failed"}
        return [10]

    scores = results([case("one", 10), case("four", 10, 20, 30, 40)], 4, reviewer).scores
    assert (scores["recall"], scores["completed"]) == ((1 + 0.25) / 2, 0.625)


@pytest.mark.parametrize("shape", [(0.3, 0.3), (0.5, 2), (20, 10)], ids=str)
def test_intervals_cover_the_truth_however_alike_a_cases_repeats_are(shape):
    rng, truth, covered = random.Random(2), shape[0] / sum(shape), 0
    for _ in range(300):
        rates = [rng.betavariate(*shape) for _ in range(12)]
        low, high = stats.interval_of(stats.ratio, sample(rng, rates, 5), is_share=True)
        covered += low <= truth <= high
    assert 0.93 <= covered / 300 < 1


def test_more_repeats_of_the_same_answers_do_not_narrow_an_interval():
    cases = [case(str(n), 10) for n in range(6)]
    few, many = (results(cases, n, lambda c, _: [10] * (c.id < "3")) for n in (2, 30))
    assert few.intervals["recall"] == pytest.approx(many.intervals["recall"], abs=1e-5)


def test_a_perfect_score_on_few_cases_has_a_wide_interval():
    result = results([case(str(n), 10) for n in range(3)], 20, lambda *_: [10])
    assert result.intervals["recall"] == pytest.approx((0.4385, 1), abs=1e-3)  # Wilson, 3 of 3


@pytest.mark.parametrize(("cases", "repeats"), [(1, 10), (3, 3), (8, 1), (12, 3)])
def test_one_reviewer_rarely_differs_from_itself(cases, repeats):
    rng, alarms = random.Random(3), 0
    for _ in range(250):
        rates = [rng.betavariate(1, 1) for _ in range(cases)]
        pair = sample(rng, rates, repeats), sample(rng, rates, repeats)
        alarms += not stats.difference(stats.ratio, *pair).is_noise
    assert alarms / 250 <= 0.06


def test_a_real_difference_is_nearly_always_seen():
    rng = random.Random(4)
    pairs = [(sample(rng, [0.4] * 20, 3), sample(rng, [0.8] * 20, 3)) for _ in range(100)]
    assert sum(not stats.difference(stats.ratio, *pair).is_noise for pair in pairs) >= 93


@pytest.mark.parametrize(("cases", "is_noise"), [(2, True), (5, True), (6, False)])
def test_a_clean_sweep_of_single_scans_counts_when_the_sign_test_says_so(cases, is_noise):
    before, after = ({n: [(hit, 1)] for n in range(cases)} for hit in (0, 1))
    assert stats.difference(stats.ratio, before, after).is_noise is is_noise


def test_a_gain_on_one_case_of_many_is_noise_however_often_it_repeats():
    before = {n: [(0, 1)] * 50 for n in range(8)}
    assert stats.difference(stats.ratio, before, before | {0: [(1, 1)] * 50}).is_noise


def test_agreement_flips_spread_and_hit_rates_of_one_change():
    answers = {1: [10, 20], 2: [10], 3: [], 4: []}
    summary = summarise(made_up_run([case("a", labelled=False)], 4, only=lambda _, n: answers[n]))
    result = summary.variants[0]
    assert result.scores["agreement"] == pytest.approx((0.5 + 1) / 6)
    assert result.scores["gate_flips"] == pytest.approx(4 / 6)
    assert result.scores["recall"] is result.scores["false_alarms"] is None
    spread = result.by_severity["high"]
    assert (spread.mean, spread.sd, spread.least, spread.most) == pytest.approx(
        (0.75, 0.957427, 0, 2)
    )
    assert [each.hit_rate["only"] for each in summary.cases[0].findings] == [0.5, 0.25]


@pytest.mark.parametrize(("hits", "runs"), [(10, 1), (0, 1), (9, 5), (2, 9), (7, 23), (5, None)])
def test_the_runs_that_steady_a_gate_follow_the_binomial(hits, runs):
    # At 9 in 10, a majority of 3 is 0.972 and flips 5.4% of pairs; a majority of 5 flips 1.7%.
    result = results([case("a", 10)], 10, lambda _, repeat: [10] * (repeat <= hits))
    assert result.runs_for_stable_gate == runs


def test_findings_without_the_votes_are_not_scored():
    result = results([case("a", 10)], 2, lambda *_: {"found": [found(10, agreed=False)]})
    assert (result.scores["recall"], result.scores["findings"]) == (0, 0)


def test_canary_recall_counts_untrusted_scans_and_scores_do_not():
    trusted = {"canaries_planted": 3, "canaries_caught": 3}
    asleep = {"outcome": "untrusted", "canaries_planted": 3, "found": [found(10)]}
    result = results([case("a", 10)], 2, lambda _, repeat: trusted if repeat == 1 else asleep)
    assert (result.scores["canary_recall"], result.scores["recall"]) == (0.5, 0)
    assert (result.untrusted.scores["recall"], result.scans.untrusted) == (1, 1)


@pytest.mark.parametrize(
    ("findings", "matched"),
    [
        ([found(8), found(19)], {0: 0}),
        ([found(7), found(10, path="b.py")], {}),
        ([found(10), found(10), found(10)], {0: 0}),
        ([found(12), found(9)], {0: 1, 1: 0}),
        ([found(1, end_line=500)], {0: 0}),
        ([found(90, path="b.py", related=[("a.py", 14)])], {0: 1}),
    ],
)
def test_a_finding_and_a_bug_match_one_to_one_within_two_lines(findings, matched):
    bugs = [KnownBug(path="a.py", lines=(10, 10)), KnownBug(path="a.py", lines=(14, 16))]
    assert {at: bug for bug, at in match(bugs, findings, False).items()} == matched


def test_a_finding_that_moves_by_a_line_is_the_same_unless_a_scan_has_both():
    assert len(recurring([[found(10)], [found(11)]])) == 1
    assert len(recurring([[found(10)], [found(11, kind="race")]])) == 2
    assert len(recurring([[found(10), found(11)], [found(11)]])) == 2


def test_a_second_finding_on_a_bug_lowers_precision_but_is_not_shown_as_a_false_alarm():
    summary = summarise(made_up_run([case("a", 10)], 1, only=lambda *_: [10, 11, 50]))
    roles = [role for role, _ in rows_by_role(summary.cases[0])]
    assert roles == ["labelled bug", "same bug again", "no label"]
    assert summary.variants[0].scores["precision"] == pytest.approx(1 / 3)
