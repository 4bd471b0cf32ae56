"""Each kind of advice, on made-up results in which the truth is known."""

import pytest
from made_up_results import CLEAN, LOSSES, grid, results_in_memory, tables, write_results

from rollbench.bench.analysis import advice
from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.report.summary import plain_summary

LEARNERS = ["bce", "roll-aoc", "gce", "forest", "boosting"]


def ahead(column="test_auc", **gains):
    return lambda run: {column: gains.get(run["loss"].replace("-", "_"), 0)}


def summary(runs, *effect, **options):
    return " ".join(plain_summary([results_in_memory(runs, *effect, **options)]).split())


def advised(runs, *effect, **options):
    return advice.advice_from(Ranking(results_in_memory(runs, *effect, **options).panels[0]))


@pytest.fixture(autouse=True)
def published(tmp_path, monkeypatch):
    """Published results in which the forest is best, and then boosting."""
    effect = ahead(forest=0.03, boosting=0.02, roll_aoc=0.01)
    write_results(results_in_memory(grid(tables(2), LEARNERS, seeds=1), effect), tmp_path, curves=False)
    monkeypatch.setattr(advice, "PUBLISHED", tmp_path / "metrics.parquet")


def test_a_clear_winner():
    found = summary(grid(tables(12), LEARNERS), ahead(forest=0.05, roll_aoc=0.02), jitter=0)
    assert "Train with forest (about forest). What it gains: With 20% symmetric noise" in found
    assert (
        "That is 0.050 more than the usual choice, bce (about bce). It is ahead of bce on 12 of 12" in found
    )
    assert "How sure: Sure. It is ahead of every other learner" in found
    assert "For a neural network: The best loss here is roll-aoc (about roll-aoc). Its gain of 0.020" in found
    assert "To decide" not in found


def test_a_tie_at_the_top():
    runs, effect = grid(tables(12), LEARNERS), ahead(forest=0.0501, boosting=0.05)
    tie = advised(runs, effect)
    assert (tie.certainty, set(tie.ranking[:2]), tie.by_published) == ("tie", {"forest", "boosting"}, False)
    found = summary(runs, effect)
    assert "Sure that it beats bce, but not that it is the best." in found
    assert f"These runs cannot tell it apart from {tie.ranking[1]}." in found


def test_a_tie_of_all():
    found = summary(grid(tables(12), LEARNERS))
    assert "How sure: Not sure." in found and "Train with" not in found
    assert "These runs cannot tell it apart from any other learner." in found


def test_too_few_tables():
    found = summary(grid(["glass0", "glass1", "pima"], LEARNERS), ahead(gce=0.2))
    assert "Too few runs to choose, but gce (about gce) leads." in found
    assert "It takes more than 2 independent tables to find the best of 5 learners." in found
    assert "The 2 glass sets share rows, and count once." in found
    assert "Train with" not in found


def test_ones_own_table_is_ranked_on_its_labels_as_they_are(tmp_path):
    def effect(run):
        return {"test_auc": 0.1 * (run["loss"] == ("gce" if run["noise"] == "clean" else "forest"))}

    results = results_in_memory(grid(["mine"], LEARNERS, seeds=10), effect)
    write_results(results, tmp_path / "own", curves=False)
    found = advice.advise(tmp_path / "own")
    assert (found.learner, found.certainty, found.by_published) == ("gce", "clear", False)
    words = " ".join(plain_summary([results]).split())
    assert "clean" not in words
    assert words.index("test AUC with your labels as they are") < words.index("A stress test")
    assert "The test labels are your own" in words
    assert "95% bootstrap intervals over 10 seeds, widened 2.8 times" in words


def test_the_published_results_break_a_tie_on_one_table_and_say_so():
    runs, effect = grid(["mine"], LEARNERS, conditions=[CLEAN], seeds=10), ahead(gce=0.055, boosting=0.05)
    found = advised(runs, effect, jitter=0.005)
    assert (found.learner, found.candidates, found.certainty) == ("boosting", ["boosting", "gce"], "tie")
    assert sorted(found.ranking) == sorted(LEARNERS)
    words = summary(runs, effect, jitter=0.005)
    assert "Train with boosting" in words
    assert "boosting and gce are about level, so the published results broke the tie" in words


def test_the_published_results_do_not_overrule_a_wide_gap_or_a_learner_that_they_lack():
    def lucky(run):
        return {"test_auc": (run["loss"] == "gce") * (0.08 + 0.03 * run["seed"])}

    found = advised(grid(["mine"], LEARNERS, seeds=2), lucky, jitter=0)
    assert (found.learner, found.certainty, found.by_published) == ("gce", "tie", False)
    assert advised(grid(["mine"], [*LEARNERS, "mae"], seeds=1), ahead(mae=0.001), jitter=0).learner == "mae"


def test_one_seed_leaves_the_choice_to_the_published_results():
    found = summary(grid(["mine"], LEARNERS, seeds=1))
    assert "Train with forest" in found
    assert "It takes more than 1 seed to find the best of 5 learners." in found
    assert "--seeds 10" in found


def test_the_config_chooses_the_metric():
    runs, effect = grid(["mine"], LEARNERS, seeds=10), ahead("average_precision", gce=0.1)
    by_precision = {"metric": "average_precision"}
    assert advised(runs, effect, analysis=by_precision).learner == "gce"
    assert advised(runs, effect).learner == "forest"
    assert "AUC" not in summary(runs, effect, analysis=by_precision)


def test_ones_own_loss_leads_with_what_favours_it_and_what_was_not_rerun():
    def effect(run):
        return ahead(forest=0.05, my_loss=0.02, roll_aoc=0.02)(run) | {"published": run["loss"] != "my-loss"}

    found = summary(
        grid(tables(12), ["my-loss", *LEARNERS]), effect, jitter=0, learners={"my-loss": {"settings": 9}}
    )
    assert found.index("Your loss, my-loss, ranks 2nd of 6.") < found.index("Train with forest")
    assert (
        "It is behind forest by more than chance explains. It is ahead of bce, gce and boosting by" in found
    )
    assert "It cannot be told apart from roll-aoc." in found
    assert "my-loss was tuned over 9 settings and others over 3" in found
    assert "360 of the 432 runs were not rerun" in found


def test_runs_of_other_code_are_named():
    found = summary(grid(), lambda run: {"other_code": run["loss"] == "bce"})
    assert "6 of the 12 runs were trained by other code than this version's. They are of bce." in found


def test_failed_runs_are_counted():
    found = summary(grid(), lambda run: {"status": "diverged"} if run["loss"] == "bce" else {})
    assert "Of the 6 runs that are ranked, 3 failed" in found
    assert "bce n/a n/a 3 of 3" in found
    assert "Only roll-aoc (about roll-aoc) has results" in found


def test_a_learner_with_a_gap_ranks_lower_and_the_summary_says_why():
    def effect(run):
        return {"status": "diverged"} if (run["loss"], run["dataset"]) == ("bce", "pima") else {}

    found = summary(grid(["pima", "glass0"]), effect)
    assert "no result on a whole data set: bce." in found
    assert " of 1 table." in found


@pytest.mark.parametrize("rate", [0, 0.09])
def test_the_summary_warns_where_the_test_labels_are_noisy(rate):
    found = summary(grid(["cifar10n"], LOSSES[:2]), lambda run: {"test_flip_rate": rate})
    assert ("is also the test's answer key" in found) == bool(rate)


@pytest.mark.parametrize(
    ("option", "words"), [("trusted", "checked labels"), ("time", "earlier than test rows")]
)
def test_trusted_labels_and_time_are_named_and_widen_the_intervals(option, words):
    found = summary(grid(["mine"], seeds=10), about={"mine": {option: "audit"}})
    assert words in found and "“audit”" in found
    assert "widened 4.0 times" in found
