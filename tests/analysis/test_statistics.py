import numpy as np
import pytest
from made_up_results import CLEAN, LOSSES, NOISY, grid, results_in_memory, tables
from scipy import stats

from rollbench.bench.analysis.degradation import degradation_rows
from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.situations import rarity_sweep, situations
from rollbench.bench.analysis.studies import ingredients, variant_studies
from rollbench.bench.report import names
from rollbench.bench.thesis.ladder import climb
from rollbench.stats.paired import Sample, fewest_datasets, judge_family

SETS = [f"set{number}" for number in range(12)]
POOLED = "(KEEL mean)"
WIDE = [CLEAN, ("symmetric", 0.1), NOISY, ("asymmetric", 0.5), ("swap", 0.3)]


def sample(values, overlap=None):
    return Sample(np.asarray(values, dtype=float), 0.05, 4000, overlap)


def test_the_interval_nears_scipys_percentile_bootstrap_as_units_grow():
    values = np.random.default_rng(0).exponential(size=200)
    theirs = stats.bootstrap((values,), np.mean, method="percentile", rng=0).confidence_interval
    ours = sample(values).estimate
    assert (ours.low, ours.high) == pytest.approx(tuple(theirs), abs=0.01)
    assert sample(values).estimate == ours


@pytest.mark.parametrize("units", [3, 5, 12])
def test_the_interval_covers_the_true_mean_as_often_as_it_says(units):
    estimates = [sample(values).estimate for values in np.random.default_rng(1).normal(size=(600, units))]
    assert 0.92 <= np.mean([estimate.low < 0 < estimate.high for estimate in estimates]) <= 0.98


def test_seeds_get_nadeau_and_bengios_correction():
    values = np.random.default_rng(2).normal(0.5, 1, 10)
    widening = np.sqrt((1 / 10 + 3 / 7) / (1 / 10))
    t = stats.ttest_1samp(values, 0.1).statistic / widening
    corrected, plain = sample(values, 3 / 7), sample(values)
    assert corrected.p_value(0.1) == pytest.approx(2 * stats.t.sf(abs(t), 9))
    widths = [own.estimate.high - own.estimate.low for own in (corrected, plain)]
    assert widths[0] == pytest.approx(widths[1] * widening)


@pytest.mark.parametrize("overlap", [None, 0.4])
@pytest.mark.parametrize("values", [[], [0.3], [0.3, 0.3], [0] * 12, [1e-17] * 12])
def test_too_little_evidence_is_no_finding(values, overlap):
    assert judge_family([sample(values, overlap)])[0].side == 0


def test_the_ranking_agrees_with_scipy_and_holms_definition():
    results = results_in_memory(
        grid(SETS, LOSSES[:4]), lambda run: {"test_auc": 0.001 * LOSSES.index(run["loss"])}
    )
    frame = results.metrics.to_pandas().query("noise == 'symmetric'")
    means = frame.groupby(["loss", "dataset"], as_index=False).test_auc.mean()
    wide = means.pivot(index="dataset", columns="loss", values="test_auc")
    ranking = Ranking(results.panels[0])
    assert ranking.scored == wide.mean().sort_values(ascending=False).index.tolist()
    leader, *others = ranking.scored
    plain = sorted(stats.wilcoxon(wide[leader], wide[other]).pvalue for other in others)
    corrected = np.minimum(np.maximum.accumulate(plain * np.arange(3, 0, -1)), 1)
    assert sorted(finding.p_value for finding in ranking.leads.values()) == pytest.approx(corrected)
    assert ranking.friedman == pytest.approx(stats.friedmanchisquare(*wide.to_numpy().T).pvalue)
    assert ranking.mean_ranks == pytest.approx(wide.rank(axis=1, ascending=False).mean().to_dict())


@pytest.mark.parametrize("datasets", [SETS, ["mine"]])
@pytest.mark.parametrize("jitter", [0, 0.02])
def test_identical_losses_are_not_told_apart(datasets, jitter):
    ranking = Ranking(results_in_memory(grid(datasets, LOSSES, seeds=10), jitter=jitter).panels[0])
    assert ranking.starred == ranking.scored


def test_a_loss_cannot_lead_by_failing_on_the_hard_data_set():
    def effect(run):
        if run["dataset"] == "set0":
            return {"status": "diverged"} if run["loss"] == "roll-aoc" else {"test_auc": -0.4}
        return {}

    ranking = Ranking(results_in_memory(grid(SETS[:3]), effect).panels[0])
    assert [(row.loss, row.covered, row.failed) for row in ranking.rows] == [
        ("bce", 3, 0),
        ("roll-aoc", 2, 3),
    ]
    assert ranking.rows[1].score.mean > ranking.rows[0].score.mean


def test_the_stored_table_gives_a_learner_nothing_for_losing_its_hardest_run():
    def effect(run):
        if (run["seed"], run["loss"]) == (0, "gce"):
            return {"status": "diverged"}
        return {"test_auc": -0.4 * (run["seed"] == 0) - 0.005 * (run["loss"] == "gce")}

    rows = degradation_rows(results_in_memory(grid(["mine"], ["bce", "gce"]), effect, jitter=0))
    bce, gce = (next(row for row in rows if row["loss"] == loss) for loss in ("bce", "gce"))
    assert gce["failed"] == 1
    assert [bce[key] - gce[key] for key in ("auc", "baseline_auc")] == pytest.approx([0.005] * 2)


def test_degradation_is_paired_and_weighs_data_sets_equally():
    def effect(run):
        lost = run["dataset"] == "set0" and (run["seed"], run["noise"]) == (0, "symmetric")
        return {"status": "diverged"} if lost else {"test_auc": 0.02 * run["seed"]}

    results = results_in_memory(grid(SETS[:2], ["bce"], conditions=[CLEAN, NOISY]), effect)
    auc = results.metrics.to_pandas().pivot(index=["dataset", "seed"], columns="noise", values="test_auc")
    changes = (auc.symmetric - auc.clean).groupby("dataset").mean()
    rows = {row["dataset"]: row for row in degradation_rows(results) if row["noise"] == "symmetric"}
    assert {name: row["change"] for name, row in rows.items()} == pytest.approx(
        {**changes, POOLED: changes.mean()}
    )
    assert [rows[POOLED][name] for name in ("runs", "failed", "pairs")] == [6, 1, 5]
    assert rows[POOLED]["auc"] == pytest.approx(auc.symmetric.groupby("dataset").mean().mean())
    assert rows["set0"]["auc_sd"] == pytest.approx(auc.symmetric["set0"].std())


def test_the_ladder_finds_the_rung_at_which_the_advantage_goes():
    protocols, losses = ["thesis", "ladder-a", "ladder-b", "controlled"], ["roll-aoc", "bce", "gce"]

    def effect(run):
        favoured = run["loss"] == "roll-aoc" and run["noise_rate"] and run["protocol"] in protocols[:2]
        return {"test_auc": 0.03 * bool(favoured)}

    study = {"name": "ladder", "protocols": protocols, "datasets": SETS, "losses": losses}
    ladder = climb(results_in_memory(grid(SETS, losses, protocols), effect, jitter=0, studies=[study]))
    assert [rung.change_advantage.mean for rung in ladder.rungs] == pytest.approx([0.03, 0.03, 0, 0])
    assert [rung.shift.side for rung in ladder.rungs[1:]] == [0, -1, 0]
    assert ladder.shifts[0][0].panel.protocol == "ladder-b"


@pytest.mark.parametrize("seed", range(4))
def test_wilcoxons_test_is_exact_with_ties(seed):
    values = np.random.default_rng(seed).choice([-2, -1, 0, 1, 1, 2, 3], 10) / 10
    every_sign = stats.PermutationMethod(n_resamples=2**10)
    assert sample(values).p_value() == pytest.approx(stats.wilcoxon(values, method=every_sign).pvalue)


@pytest.mark.parametrize("comparisons", [1, 8, 21, 136])
def test_the_fewest_data_sets_are_just_enough(comparisons):
    needed = fewest_datasets(comparisons, 0.05)
    for units, side in ((needed, 1), (needed - 1, 0)):
        assert judge_family([sample(np.arange(1, units + 1))] * comparisons)[0].side == side


def test_sets_that_share_rows_count_once():
    def effect(run):
        return {"test_auc": 0.04 * (run["loss"] == "roll-aoc" and run["dataset"].startswith("glass"))}

    ranking = Ranking(results_in_memory(grid([*tables(5, "glass"), "pima"]), effect, jitter=0).panels[0])
    gain = ranking.gains["roll-aoc"].sample
    assert (sorted(gain.values), gain.wins, ranking.units) == (pytest.approx([0, 0.04]), 1, 2)


@pytest.mark.parametrize("metric", ["test_auc", "average_precision"])
def test_gains_in_each_situation_equal_those_that_pandas_finds(metric):
    jira = tables(3, "jira")
    runs = grid([*tables(7), *jira], conditions=WIDE)
    runs += [
        run for place, name in enumerate(jira) for run in grid([name], conditions=[("heuristic", place / 9)])
    ]
    results = results_in_memory(runs, jitter=0.02)
    scores = results.metrics.to_pandas().pivot(
        index=["dataset", "noise", "noise_rate", "seed"], columns="loss"
    )
    gains = (scores[metric]["roll-aoc"] - scores[metric]["bce"]).rename("gain").reset_index()
    rare = [name for name, found in results.datasets.items() if found.about["controlled"].positives < 50]
    # One rate of each kind enters the headline: the stated one, or the highest.
    noisy = gains.query("noise != 'heuristic' and noise_rate >= 0.2")
    expected = {
        "injected noise": noisy,
        "30% swap noise": gains.query("noise == 'swap'"),
        "heuristic labels on 3 tables": gains.query("noise == 'heuristic'"),
        "under 5% positives": noisy[noisy.dataset.isin(rare)],
    }
    found = {names.situation(one): one.ranking for one in situations(results.panels[0], metric)}
    for name, rows in expected.items():
        ours, theirs = found[name].gains["roll-aoc"].sample, rows.groupby("dataset").gain.mean()
        assert (ours.estimate.mean, ours.wins) == (pytest.approx(theirs.mean()), (theirs > 0).sum()), name


def test_thinned_tables_make_the_sweep_and_stay_out_of_the_ranking():
    thinned = [f"{name}@{share}" for name in tables(2) for share in (0.01, 0.1)]
    results = results_in_memory(grid([*tables(3), *thinned]))
    assert [panel.datasets for panel in results.panels] == [tuple(tables(3))]
    assert [(share, panel.datasets) for share, panel in rarity_sweep(results).items()] == [
        (share, (f"table0@{share}", f"table1@{share}")) for share in (0.1, 0.01)
    ]


def test_an_ingredient_is_set_against_the_same_loss_without_it():
    def effect(run):
        # With the ingredient, cross-entropy catches up.
        return {"test_auc": 0.03 if "+" in run["protocol"] else 0.02 * (run["loss"] == "roll-aoc")}

    study = {"name": "extras", "protocols": ["plain+decay"], "datasets": SETS, "losses": ["roll-aoc", "bce"]}
    runs = grid(SETS, protocols=["plain"]) + grid(SETS[:9], protocols=["plain+decay"], seeds=2)
    results = results_in_memory(runs, effect, jitter=0, studies=[study])
    found = {
        item.loss: (effect.sample.estimate.mean, item.gain.mean, item.lead.mean)
        for item, effect in ingredients(results.panels[0])
    }
    assert found == {"roll-aoc": pytest.approx((0.01, 0.03, 0)), "bce": pytest.approx((0.03, 0.03, 0))}
    assert ingredients(results.panels[0])[0][0].panel.datasets == tuple(SETS[:9])
    assert variant_studies(results) == []


def test_only_the_leader_and_its_ties_are_starred():
    def effect(run):
        return {"test_auc": -0.1 * (LOSSES.index(run["loss"]) // 2)}

    ranking = Ranking(results_in_memory(grid(SETS, LOSSES[:5]), effect, jitter=0).panels[0])
    assert ranking.starred == list(LOSSES[:2])
