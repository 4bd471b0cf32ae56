"""Each kind of advice, on made-up results in which the truth is known."""

import pytest
from made_up_results import CLEAN, LOSSES, NOISY, grid, results_in_memory, tables

from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.report.summary import plain_summary
from rollbench.bench.report.tables.ranking_tables import causes_table
from rollbench.bench.report.words.advice_words import recommendation, statements
from rollbench.bench.report.words.cautions import cautions

LEARNERS = ["bce", "roll-aoc", "gce", "forest", "boosting"]


def ahead(column="test_auc", **gains):
    return lambda run: {column: gains.get(run["loss"].replace("-", "_"), 0)}


def ranked(runs, *effect, **options):
    return Ranking(results_in_memory(runs, *effect, **options).panels[0])


def said(statement):
    return " ".join([statement.heading, *statement.parts.values()])


def new_cautions(runs, *effect, **options):
    """Those that the same runs lack without this effect and these options."""
    return sorted(set(cautions(ranked(runs, *effect, **options))) - set(cautions(ranked(runs))))


def test_a_clear_winner_is_advised_with_its_gain_and_all_who_competed():
    ranking = ranked(grid(tables(12), LEARNERS), ahead(forest=0.05, roll_aoc=0.02), jitter=0)
    assert (ranking.advised, ranking.certainty, ranking.networks[0]) == ("forest", "clear", "roll-aoc")
    statement = recommendation(ranking)
    assert "forest" in statement.heading and "To decide" not in statement.parts
    for fact in ("0.050", "0.020", "12 of 12", "controlled", *LEARNERS):
        assert fact in said(statement)


def test_a_tie_at_the_top():
    ranking = ranked(grid(tables(12), LEARNERS), ahead(forest=0.0501, boosting=0.05))
    assert (ranking.certainty, {ranking.advised, *ranking.level}) == ("tie", {"forest", "boosting"})
    assert ranking.level[0] in recommendation(ranking).parts["How sure"]


@pytest.mark.parametrize(
    ("runs", "gain", "about", "certainty"),
    [
        (grid(tables(12), LEARNERS), 0, {}, "tie"),
        (grid(["glass0", "glass1", "pima"], LEARNERS), 0.2, {}, "too-few"),
        (grid(["mine"], LEARNERS, seeds=1), 0.2, {}, "too-few"),
        (grid(["chestxray14"], LEARNERS, seeds=10), 0.2, {"chestxray14": {"sample": True}}, "clear"),
    ],
)
def test_a_tie_of_all_too_few_runs_and_a_sample_advise_nothing(runs, gain, about, certainty):
    ranking = ranked(runs, ahead(gce=gain), about=about)
    assert (ranking.advised, ranking.certainty) == (None, certainty)
    statement = recommendation(ranking)
    assert "To decide" in statement.parts and (ranking.scored[0] in statement.heading) == (not about)


def test_the_net_gain_leaves_out_what_a_learner_gains_on_clean_labels_too():
    def effect(run):
        gain = {"forest": 0.03, "gce": 0.02 * (run["noise"] != "clean")}.get(run["loss"], 0)
        return {"test_auc": gain, "average_precision": -gain}

    ranking = ranked(grid(tables(8), ["bce", "gce", "forest"]), effect, jitter=0)
    shown = [[cell.value for cell in list(row.values())[1:]] for row in causes_table(ranking).rows]
    assert shown == [pytest.approx([0, 0.03, 0.03, -0.03, 8]), pytest.approx([0.02, 0.02, 0, -0.02, 8])]
    assert causes_table(ranked(grid(tables(8), conditions=[CLEAN]))).rows == []


def test_ones_own_table_is_ranked_on_its_labels_as_they_are():
    def effect(run):
        return {"test_auc": 0.1 * (run["loss"] == ("gce" if run["noise"] == "clean" else "forest"))}

    ranking = ranked(grid(["mine"], LEARNERS, conditions=[CLEAN, NOISY], seeds=10), effect)
    assert (ranking.advised, ranking.certainty, ranking.conditions) == ("gce", "clear", (CLEAN,))
    assert ranking.gains["gce"].sample.widening == pytest.approx(2.8, abs=0.05)
    assert "clean" not in plain_summary([ranking.panel.results])


def test_the_config_chooses_the_metric():
    def effect(run):
        return ahead("average_precision", gce=0.1)(run) | ahead(forest=0.1)(run)

    runs = grid(["mine"], LEARNERS, seeds=10)
    by_precision = ranked(runs, effect, analysis={"metric": "average_precision"})
    assert (by_precision.advised, ranked(runs, effect).advised) == ("gce", "forest")
    assert "AUC" not in plain_summary([by_precision.panel.results])


def test_ones_own_loss_comes_first_with_what_favours_it_and_what_was_not_rerun():
    def effect(run):
        return ahead(forest=0.05, my_loss=0.02, roll_aoc=0.02)(run) | {"published": run["loss"] != "my-loss"}

    runs = grid(tables(12), ["my-loss", *LEARNERS])
    ranking = ranked(runs, effect, jitter=0, learners={"my-loss": {"settings": 9}})
    own, advice = statements(ranking)
    assert "my-loss" in own.heading and "2nd of 6" in own.heading and "forest" in advice.heading
    sides = {loss: found.side for loss, found in ranking.against("my-loss").items()}
    assert sides == {"forest": 1, "roll-aoc": 0, "bce": -1, "gce": -1, "boosting": -1}
    budget, rerun = cautions(ranking)
    assert "my-loss" in budget and "9" in budget and "360" in rerun and "432" in rerun


def test_runs_of_other_code_are_named():
    (caution,) = new_cautions(grid(), lambda run: {"other_code": run["loss"] == "bce"})
    assert "bce" in caution and "roll-aoc" not in caution


def test_failed_runs_are_counted():
    ranking = ranked(grid(), lambda run: {"status": "diverged"} if run["loss"] == "bce" else {})
    assert [(row.loss, row.failed, row.runs) for row in ranking.rows] == [("roll-aoc", 0, 3), ("bce", 3, 3)]
    assert ranking.advised is None and len(cautions(ranking)) == 1


def test_a_learner_with_a_gap_ranks_lower_and_is_named():
    def effect(run):
        return {"status": "diverged"} if (run["loss"], run["dataset"]) == ("bce", "pima") else {}

    assert sum("bce" in caution for caution in new_cautions(grid(["pima", "glass0"]), effect)) == 1


@pytest.mark.parametrize("rate", [0, 0.09])
def test_noisy_test_labels_get_a_caution(rate):
    assert len(new_cautions(grid(["cifar10n"], LOSSES[:2]), lambda run: {"test_flip_rate": rate})) == bool(
        rate
    )


@pytest.mark.parametrize("option", ["trusted", "time"])
def test_trusted_labels_and_time_are_named_and_widen_the_intervals(option):
    runs, about = grid(["mine"], seeds=10), {"mine": {option: "audit"}}
    (caution,) = new_cautions(runs, about=about)
    assert "audit" in caution
    assert ranked(runs, about=about).gains["roll-aoc"].sample.widening == pytest.approx(4, abs=0.05)
