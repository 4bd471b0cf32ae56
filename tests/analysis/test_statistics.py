import numpy as np
import pytest
from made_up_results import CLEAN, LOSSES, NOISY, grid, results_in_memory
from scikit_posthocs import posthoc_wilcoxon
from scipy import stats

from rollbench.analysis.degradation import POOLED, degradation_rows
from rollbench.analysis.ladder import climb
from rollbench.analysis.ranking import Ranking
from rollbench.analysis.statistics import Sample, judge_family

SETS = [f"set{number}" for number in range(12)]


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


def test_the_ranking_agrees_with_scipy_and_scikit_posthocs():
    results = results_in_memory(
        grid(SETS, LOSSES[:4]), lambda run: {"test_auc": 0.001 * LOSSES.index(run["loss"])}
    )
    frame = results.metrics.to_pandas().query("noise == 'symmetric'")
    means = frame.groupby(["loss", "dataset"], as_index=False).test_auc.mean()
    wide = means.pivot(index="dataset", columns="loss", values="test_auc")
    theirs = posthoc_wilcoxon(means, "test_auc", "loss", p_adjust="holm")
    ranking = Ranking(results.panels[0])
    assert ranking.scored == wide.mean().sort_values(ascending=False).index.tolist()
    assert len(ranking.pairs) == 6
    for pair, finding in ranking.pairs.items():
        assert finding.p_value == pytest.approx(theirs.loc[pair])
    assert ranking.friedman == pytest.approx(stats.friedmanchisquare(*wide.to_numpy().T).pvalue)
    assert ranking.mean_ranks == pytest.approx(wide.rank(axis=1, ascending=False).mean().to_dict())


@pytest.mark.parametrize("datasets", [SETS, ["mine"]])
@pytest.mark.parametrize("jitter", [0, 0.02])
def test_identical_losses_are_not_told_apart(datasets, jitter):
    ranking = Ranking(results_in_memory(grid(datasets, LOSSES, seeds=10), jitter=jitter).panels[0])
    assert [finding.side for finding in ranking.pairs.values()] == [0] * 36


def test_a_loss_cannot_lead_by_failing_on_the_hard_data_set():
    def effect(run):
        if run["dataset"] == "set0":
            return {"status": "diverged"} if run["loss"] == "roll-aoc" else {"test_auc": -0.4}
        return {}

    ranking = Ranking(results_in_memory(grid(SETS[:3]), effect).panels[0])
    assert [(row.loss, row.datasets, row.failed) for row in ranking.rows] == [
        ("bce", 3, 0),
        ("roll-aoc", 2, 3),
    ]
    assert ranking.rows[1].auc.mean > ranking.rows[0].auc.mean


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
