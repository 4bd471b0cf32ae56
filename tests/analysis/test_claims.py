"""Each rule, on made-up results in which the truth is known."""

import functools

import numpy as np
import pytest
from made_up_results import CLEAN, NOISY, grid, results_in_memory, tables
from scipy import stats

from rollbench.bench.report.facts.evidence import grounds
from rollbench.bench.report.tables.thesis_tables import evidence_table
from rollbench.bench.thesis.claims import CLAIMS, all_verdicts, stated_rule
from rollbench.bench.thesis.ladder import climb
from rollbench.bench.thesis.verdicts import Claim, Contrast, Side, judge, weigh

BY_KEY = {claim.key: claim for claim in CLAIMS}
DATA = {
    "keel": {"datasets": [f"set{number}" for number in range(12)], "conditions": [CLEAN, NOISY], "seeds": 4},
    "cifar10n": {"datasets": ["cifar10n"], "conditions": [CLEAN, ("worst", 0.09)], "seeds": 3},
    "chestxray14": {"datasets": ["chestxray14"], "conditions": [("nlp", 0.0)], "seeds": 10},
}


def adds(**changes):
    return lambda run: changes


def under_noise(run):
    return {"test_auc": 0.05 * (run["noise_rate"] > 0)}


def scatters(run):
    return {"test_auc": 0.05 * (-1) ** run["seed"]}


def diverges(run):
    return {"status": "diverged"}


better = adds(test_auc=0.05)

# For each claim: an effect, the losses that must have it for the claim to hold, those that must for it to
# fail, and what the first loss must have to sit exactly on the claim's threshold.
CASES = {
    "degrades-keel": (under_noise, ["roll-aoc"], ["gce", "bce"], {}),
    "degrades-cifar": (under_noise, ["roll-aoc"], ["gce", "bce"], {}),
    "competitive-xray": (better, ["roll-aoc"], ["gce", "bce"], {"test_auc": -0.01}),
    "libauc-spread": (scatters, ["libauc", "roll-tpr"], ["roll-aoc", "bce"], {}),
    "diverges-keel": (diverges, ["libauc"], ["roll-aoc"], None),
    "diverges-xray": (diverges, ["libauc"], ["roll-aoc"], None),
    "brittle": (scatters, ["roll-tpr"], ["roll-aoc"], {}),
    "no-transfer": (adds(train_fpr_at_tpr90=-0.1), ["roll-tpr"], ["roll-aoc"], {}),
    "diluted": (adds(flipped_gradient_share=-0.1), ["roll-aoc", "libauc"], ["mae", "bce"], {}),
    "schedule": (better, ["roll-aoc"], ["roll-aoc-unscheduled"], {"test_auc": 0.01}),
    "isj": (better, ["roll-aoc"], ["roll-aoc-silverman"], {}),
    "cheaper": (adds(step_microseconds=50), ["roll-aoc"], ["roll-aoc-10", "roll-aoc-25"], {}),
    "coarser": (better, ["roll-aoc"], ["roll-aoc-10", "roll-aoc-25"], {}),
    "growing": (adds(step_microseconds=-30), ["roll-aoc-growing"], ["roll-aoc"], {}),
    "soft": (better, ["roll-tpr-soft"], ["roll-tpr"], {}),
    "annealed": (better, ["roll-tpr-annealed"], ["roll-tpr"], {}),
    "adaptive": (better, ["roll-aoc-adaptive"], ["roll-aoc"], {}),
    "partial": (adds(partial_auc_fpr20=0.05), ["roll-aoc-partial"], ["roll-aoc"], {}),
    "kde": (better, ["roll-aoc"], ["roll-aoc-gaussian", "roll-aoc-beta"], {}),
}
# The verdict on losses that sit on the threshold, where that is a difference of zero in AUC.
LEVEL = {"degrades-keel": "smaller than claimed"} | dict.fromkeys(
    (
        "libauc-spread",
        "brittle",
        "isj",
        "coarser",
        "soft",
        "annealed",
        "adaptive",
        "partial",
        "kde",
    ),
    "no difference that matters",
)
# Claims about roll-aoc alone: a column, and what to add to it to sit exactly on the threshold.
LONE_CASES = {"tracks-auc": ("loss_auc_gap", 0), "picks-epochs": ("test_auc_by_auc", 0.01)}


def verdict(key, losses, affected=(), effect=None, protocol="controlled", jitter=0.002, **changes):
    jobs = grid(losses=losses, **DATA[BY_KEY[key].benchmark] | changes)
    results = results_in_memory(jobs, lambda run: effect(run) if run["loss"] in affected else {}, jitter)
    return judge(BY_KEY[key], results.panels_under(protocol))


def test_every_claim_is_tested_and_has_a_rule_of_its_own_in_words():
    assert {*CASES, *LONE_CASES} == set(BY_KEY)
    results = results_in_memory(grid())
    assert all("{" not in stated_rule(claim, results) for claim in CLAIMS)


@pytest.mark.parametrize("key", CASES)
def test_each_rule_gives_every_verdict(key):
    effect, holders, rivals, on_threshold = CASES[key]
    losses = holders + rivals
    assert verdict(key, losses, holders, effect).word == "supported"
    assert verdict(key, losses, rivals[:1], effect).word == "contradicted"
    if on_threshold is None:
        assert (
            verdict(
                key, losses, holders, effect, datasets=DATA[BY_KEY[key].benchmark]["datasets"][:1], seeds=3
            ).word
            == "inconclusive"
        )
    else:
        assert verdict(key, losses, holders[:1], adds(**on_threshold)).word == LEVEL.get(key, "inconclusive")
    assert verdict(key, rivals).word == "not run"
    assert verdict(key, holders[:1]).word == "not run"
    assert verdict(key, losses, holders, effect, protocol="thesis").word == "not run"
    assert verdict(key, losses, holders, effect, datasets=["mine"]).word == "not run"


@pytest.mark.parametrize("key", LONE_CASES)
def test_each_rule_about_one_loss_gives_every_verdict(key):
    column, on_threshold = LONE_CASES[key]
    for shift, word in ((-0.03, "supported"), (0, "inconclusive"), (0.03, "contradicted")):
        assert verdict(key, ["roll-aoc"], ["roll-aoc"], adds(**{column: on_threshold + shift})).word == word
    assert verdict(key, ["bce"]).word == "not run"


@pytest.mark.parametrize("jitter", [0, 0.01])
@pytest.mark.parametrize("key", CASES)
def test_identical_losses_are_not_called_different(key, jitter):
    _, holders, rivals, _ = CASES[key]
    for item in verdict(key, holders + rivals, jitter=jitter).evidence:
        # A finding may say that a difference is within the margin, but never that it is beyond.
        assert item.finding.side == 0 or item.finding.side * item.finding.null < 0


def test_the_p_value_beside_a_finding_is_that_of_its_own_test():
    claim, found = BY_KEY["degrades-keel"], verdict("degrades-keel", ["roll-aoc", "gce"])
    (item,), (row,) = found.evidence, evidence_table(claim, "", {"controlled": {claim.key: found}}).rows
    expected = stats.wilcoxon(item.finding.sample.values - item.contrast.claimed).pvalue
    assert expected < 0.001 < item.finding.p_value
    assert str(row["Found"]) == "smaller than claimed: corrected, p < 0.001"


def test_one_rival_that_is_not_beaten_withholds_support():
    found = verdict(
        "degrades-keel", ["roll-aoc", "asl", "bce"], ["roll-aoc", "asl"], under_noise, jitter=0.03
    )
    assert (found.word, found.weakest.contrast.sides[1].loss) == ("inconclusive", "asl")


@pytest.mark.parametrize(
    ("rival", "lead", "jitter", "word"),
    [
        ("gce", 0.04, 0.002, "supported"),  # The thesis gives 0.023 over gce, and 0.04 over libauc.
        ("gce", 0.023, 0.002, "supported"),
        ("libauc", 0.023, 0.002, "smaller than claimed"),
        ("bce", 0.023, 0.002, "supported"),
        ("bce", 0.005, 0.002, "no difference that matters"),
        ("bce", 0, 0.05, "inconclusive"),
        ("gce", -0.005, 0.002, "contradicted"),
    ],
)
def test_the_size_of_a_lead_decides_the_verdict(rival, lead, jitter, word):
    def effect(run):
        return {"test_auc": lead * (run["noise_rate"] > 0)}

    assert verdict("degrades-keel", ["roll-aoc", rival], ["roll-aoc"], effect, jitter=jitter).word == word


def test_a_lead_of_just_the_claimed_size_or_the_margin_is_seldom_called_smaller():
    panel = results_in_memory(grid(tables(20), seeds=1)).panels[0]
    random, sizes = np.random.default_rng(0), {"claimed": 0.023, "margin": 0.01}

    def word(name):
        leads = random.normal(sizes[name], 0.01, (3, 1, 20, 1))
        contrasts = [Contrast("", (Side("", lead, 0, 0),), 1, 0, **{name: sizes[name]}) for lead in leads]
        return weigh(Claim("", "", "", "", lambda _: contrasts), [panel]).word

    for name, wrong in (("claimed", "smaller than claimed"), ("margin", "no difference that matters")):
        assert sum(word(name) == wrong for _ in range(150)) <= 0.05 * 150


def test_support_needs_no_correction_where_every_comparison_must_hold():
    """Seven tables give p = 1/64, which four comparisons would correct to above 0.05."""
    losses = ["roll-aoc", "bce", "focal", "asl", "pairwise-sigmoid"]
    found = verdict("degrades-keel", losses, ["roll-aoc"], under_noise, datasets=tables(7))
    assert found.word == "supported" and {item.finding.side for item in found.evidence} == {0}


def test_a_sample_that_is_not_random_judges_nothing():
    runs = grid(**DATA["chestxray14"])
    results = results_in_memory(runs, about={"chestxray14": {"sample": True}})
    assert judge(BY_KEY["competitive-xray"], results.panels).word == "cannot be judged"


def test_a_gain_that_transfers_contradicts_the_claim_that_it_does_not():
    gains = adds(train_fpr_at_tpr90=-0.1, fpr_at_tpr90=-0.1)
    assert verdict("no-transfer", ["roll-tpr", "roll-aoc"], ["roll-tpr"], gains).word == "contradicted"


def test_a_rival_that_always_fails_is_counted_and_not_beaten():
    found = verdict("degrades-keel", ["roll-aoc", "libauc"], ["libauc"], diverges)
    assert (found.word, found.weakest.contrast.sides[1].failed) == ("inconclusive", 48)


def test_a_claim_about_noise_needs_that_noise():
    assert (
        verdict("degrades-keel", ["roll-aoc", "bce"], conditions=[CLEAN, ("symmetric", 0.1)]).word
        == "not run"
    )


def test_verdicts_are_given_under_each_protocol():
    def effect(run):
        return (
            under_noise(run)
            if (run["protocol"], run["loss"]) in (("thesis", "roll-aoc"), ("mine", "bce"))
            else {}
        )

    jobs = grid(protocols=["controlled", "thesis", "mine"], **DATA["keel"])
    words = {
        name: found["degrades-keel"].word
        for name, found in all_verdicts(results_in_memory(jobs, effect).panels).items()
    }
    assert words == {
        "controlled": "no difference that matters",
        "thesis": "supported",
        "mine": "contradicted",
    }


def test_claims_about_tables_are_judged_on_any_pooled_ones_and_against_losses_alone():
    losses = ["roll-aoc", "bce", "forest", "my-loss"]
    found = verdict("degrades-keel", losses, ["roll-aoc", *losses[2:]], under_noise, datasets=tables(12))
    assert (found.word, [item.contrast.sides[1].loss for item in found.evidence]) == ("supported", ["bce"])


@pytest.mark.parametrize(("seeds", "word"), [(10, "inconclusive"), (20, "contradicted")])
def test_no_divergence_contradicts_a_rate_only_beyond_the_binomial_bound(seeds, word):
    found = verdict("diverges-keel", ["libauc", "bce"], seeds=seeds)
    assert found.word == word
    assert found.weakest.finding.sample.estimate.high == pytest.approx(1 - 0.025 ** (1 / (24 * seeds)))
    assert 1 - 0.025 ** (1 / found.runs_needed) < 0.01 < 1 - 0.025 ** (1 / (found.runs_needed - 1))


def test_a_run_that_failed_at_aggregation_feeds_no_gradient_share_to_a_verdict():
    def effect(run):
        return {"status": "diverged", "flipped_gradient_share": -100} if run["seed"] == 0 else {}

    found = verdict("diluted", ["roll-aoc", "bce"], ["roll-aoc"], effect)
    assert found.word == "inconclusive"
    assert found.weakest.finding.sample.estimate.mean == pytest.approx(0, abs=0.002)


def weighed(leads, **sizes):
    """A claim with one comparison, which has these values on as many tables."""
    contrast = Contrast("", (Side("", np.reshape(leads, (1, -1, 1)), 0, 0),), 1, 0, **sizes)
    return weigh(Claim("", "", "", "", lambda _: [contrast]), [panel_of(len(leads))])


@functools.cache
def panel_of(count):
    return results_in_memory(grid(tables(count), ["bce"], conditions=[CLEAN], seeds=1)).panels[0]


@pytest.mark.parametrize(("mean", "sizes"), [(0.01, {}), (-0.01, {}), (0.001, {"margin": 0.01})])
def test_as_many_tables_as_are_asked_for_decide_four_times_in_five(mean, sizes):
    found = weighed(mean + 0.02 * stats.zscore(np.arange(9), ddof=1), **sizes)
    assert found.word == "inconclusive"
    needed = {fact.kind: fact.values for fact in grounds(found)}["needs.units"]["needed"]
    samples = np.random.default_rng(0).normal(mean, 0.02, (100, needed))
    assert 65 <= sum(weighed(leads, **sizes).word != "inconclusive" for leads in samples) <= 92


def test_more_seeds_are_not_asked_for_where_their_shared_rows_set_the_limit():
    found = verdict("degrades-cifar", ["roll-aoc", "bce"], jitter=0.2, seeds=30)
    assert (found.word, list(grounds(found))[-1].kind) == ("inconclusive", "needs.other_data")


def test_a_rival_of_a_study_counts_on_the_seeds_that_it_has_but_a_variant_does_not():
    runs = grid(tables(8), seeds=6) + grid(tables(8), ["focal", "gce-mild"], seeds=2)
    learners = {"focal": {"main": False}, "gce-mild": {"main": False, "extends": "gce"}}

    def effect(run):
        return {"test_auc": 0.1 * (run["loss"] == "roll-aoc" and run["seed"] > 1 and run["noise_rate"] > 0)}

    results = results_in_memory(runs, effect, jitter=0, learners=learners)
    evidence = judge(BY_KEY["degrades-keel"], results.panels).evidence
    sides = {item.contrast.sides[1].loss: item.contrast.sides for item in evidence}
    leads = {rival: evidence[0].panel.mean(roll.values) + 0.04 for rival, (roll, _) in sides.items()}
    assert leads == pytest.approx({"bce": 0.1 * 4 / 6, "focal": 0})


def test_every_rung_of_the_ladder_has_the_same_seeds():
    rungs = ["thesis", "ladder-setup", "controlled"]
    runs = grid(tables(3), protocols=rungs[::2], seeds=4) + grid(tables(3), protocols=rungs[1:2], seeds=2)
    study = {"name": "ladder-brief", "protocols": rungs, "datasets": tables(3), "losses": ["roll-aoc", "bce"]}

    def effect(run):
        return {"test_auc": 0.1 * (run["loss"] == "roll-aoc" and run["seed"] > 1)}

    ladder = climb(results_in_memory(runs, effect, jitter=0, studies=[study]))
    assert [rung.auc_advantage.mean for rung in ladder.rungs] == [0, 0, 0]
