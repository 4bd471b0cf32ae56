"""Each kind of advice, on made-up results in which the truth is known."""

from itertools import chain

import pytest
from made_up_results import CLEAN, LOSSES, NOISY, grid, results_in_memory, tables

from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.report.facts.advice import recommendation, statements
from rollbench.bench.report.facts.cautions import cautions
from rollbench.bench.report.summary import plain_summary
from rollbench.bench.report.tables.degradation_table import degradation_table
from rollbench.bench.report.tables.ranking_tables import causes_table, labels_table, situation_table

LEARNERS = ["bce", "roll-aoc", "gce", "forest", "boosting"]


def ahead(column="test_auc", **gains):
    return lambda run: {column: gains.get(run["loss"].replace("-", "_"), 0)}


def ranked(runs, *effect, **options):
    return Ranking(results_in_memory(runs, *effect, **options).panels[0])


def by_kind(facts):
    """Each fact's values. Saying it shows that its sentence has all that it needs."""
    return {fact.kind: fact.values for fact in facts if str(fact)}


def facts_of(statement):
    return by_kind([statement.heading, *chain(*statement.parts.values(), *statement.details.values())])


def new_cautions(runs, *effect, **options):
    """Those that the same runs lack without this effect and these options."""
    usual = by_kind(cautions(ranked(runs)))
    found = by_kind(cautions(ranked(runs, *effect, **options)))
    return {kind: values for kind, values in found.items() if kind not in usual}


def test_a_clear_winner_is_advised_with_its_gain_and_all_who_competed():
    ranking = ranked(grid(tables(12), LEARNERS), ahead(forest=0.05, roll_aoc=0.02), jitter=0)
    assert (ranking.advised, ranking.certainty, ranking.networks[0]) == ("forest", "clear", "roll-aoc")
    statement = recommendation(ranking)
    facts = facts_of(statement)
    assert facts["advice.learner"]["loss"] == "forest" and facts["best.loss"]["loss"] == "roll-aoc"
    gains = [
        by_kind(chain(*own.values()))["gain.more"]["size"] for own in (statement.parts, statement.details)
    ]
    assert gains == pytest.approx([0.05, 0.02])
    assert (facts["gain.wins"]["wins"], facts["gain.wins"]["count"]) == (12, 12)
    assert facts["entrants.both"] == {"losses": ["roll-aoc", "bce", "gce"], "models": ["forest", "boosting"]}
    assert "ties.none" in facts and not any(kind.startswith("decide") for kind in facts)


def test_advice_from_public_tables_says_how_large_they_are():
    def effect(run):
        return ahead(bce=0.05)(run) | {"n_train": 600 * (run["dataset"] == "table1")}

    facts = facts_of(recommendation(ranked(grid(tables(8)), effect)))
    assert facts["grounds.sizes"] == {"fewest": 100, "most": 700} and facts["advice.loss"]["loss"] == "bce"


def test_a_tie_at_the_top():
    ranking = ranked(grid(tables(12), LEARNERS), ahead(forest=0.0501, boosting=0.05))
    assert (ranking.certainty, {ranking.advised, *ranking.level}) == ("tie", {"forest", "boosting"})
    facts = facts_of(recommendation(ranking))
    assert facts["ties.some"]["ties"] == ranking.level and "advice.tied_learner" in facts


def test_a_leader_that_beats_only_a_straggler_is_not_called_one_of_the_best():
    ranking = ranked(grid(tables(12), LEARNERS), ahead(forest=-0.05))
    assert set(ranking.leads) - set(ranking.level) == {"forest"}
    assert recommendation(ranking).heading.kind == "advice.wide_tie"


def test_beside_a_blend_stands_the_best_single_model():
    runs, blend = grid(tables(12), ["blend", *LEARNERS]), {"blend": {"method": "blend", "is_network": False}}
    facts = facts_of(recommendation(ranked(runs, ahead(blend=0.05, forest=0.03), learners=blend)))
    assert facts["best.single"]["loss"] == "forest" and "best.single_clear" in facts


@pytest.mark.parametrize(
    ("runs", "gain", "about", "heading"),
    [
        (grid(tables(12), LEARNERS), 0, {}, "advice.tie"),
        (grid(["glass0", "glass1", "pima"], LEARNERS), 0.2, {}, "advice.too_few"),
        (grid(["mine"], LEARNERS, seeds=1), 0.2, {}, "advice.too_few"),
        (grid(["chestxray14"], LEARNERS, seeds=10), 0.2, {"chestxray14": {"sample": True}}, "advice.sample"),
        (grid(tables(12), LEARNERS, ["thesis"]), 0.2, {}, "advice.unequal"),
    ],
)
def test_a_tie_of_all_too_few_runs_a_sample_and_unequal_budgets_advise_nothing(runs, gain, about, heading):
    ranking = ranked(runs, ahead(gce=gain), about=about)
    statement = recommendation(ranking)
    assert (ranking.advised, statement.heading.kind) == (None, heading)
    assert ("gain.score" in facts_of(statement)) == (heading in ("advice.tie", "advice.too_few"))


def test_learners_with_more_seeds_are_ranked_on_those_that_all_have():
    """The further seeds are easy ones, which would put bce first."""
    runs = grid(tables(8), ["bce"], seeds=6) + grid(tables(8), ["gce"], seeds=2)
    ranking = ranked(runs, lambda run: {"test_auc": 0.1 * (run["seed"] > 1) + 0.01 * (run["loss"] == "gce")})
    first, second = ranking.rows
    assert (first.loss, first.score.mean - second.score.mean) == ("gce", pytest.approx(0.01, abs=0.002))
    assert by_kind(cautions(ranking))["caution.uneven_seeds"] == {"seeds": 2}


def test_labels_with_fewer_seeds_are_set_against_the_same_seeds_of_the_clean_ones():
    runs = grid(tables(8), seeds=6) + grid(tables(8), conditions=[("symmetric", 0.1)], seeds=2)
    ranking = ranked(runs, lambda run: {"test_auc": 0.1 * (run["seed"] > 1)}, jitter=0)
    row = degradation_table(ranking).rows[0]
    assert (ranking.panel.seeds, row["Change"].value) == (6, pytest.approx(-0.04))
    assert row["10% symmetric noise"].details["change"] == pytest.approx(-0.02)
    assert "caution.uneven_seeds" in by_kind(cautions(ranking))


def test_the_net_gain_leaves_out_what_a_learner_gains_on_clean_labels_too():
    def effect(run):
        gain = {"forest": 0.03, "gce": 0.02 * (run["noise"] != "clean")}.get(run["loss"], 0)
        return {"test_auc": gain, "average_precision": -gain}

    ranking = ranked(grid(tables(8), ["bce", "gce", "forest"]), effect, jitter=0)
    shown = [[cell.value for cell in list(row.values())[1:]] for row in causes_table(ranking).rows]
    assert shown == [pytest.approx([0, 0.03, 0.03, -0.03, 8]), pytest.approx([0.02, 0.02, 0, -0.02, 8])]
    assert causes_table(ranked(grid(tables(8), conditions=[CLEAN]))).rows == []


def test_the_loss_that_loses_least_is_named_with_what_it_gives_up_on_clean_labels():
    def effect(run):
        gce = -0.02 if run["noise"] == "clean" else 0.01
        return ahead(forest=0.05, roll_aoc=0.02, gce=gce)(run)

    found = facts_of(recommendation(ranked(grid(tables(12), LEARNERS), effect, jitter=0)))[
        "best.least_harmed"
    ]
    assert (found["loss"], found["net"].mean, found["clean"]) == ("gce", *map(pytest.approx, (0.03, -0.02)))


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
    facts = facts_of(own)
    assert (facts["own.place"]["place"], facts["own.place"]["count"]) == (2, 6)
    rivals = [facts[f"own.{side}"]["rivals"] for side in ("behind", "level", "ahead")]
    assert rivals == [["forest"], ["roll-aoc"], ["bce", "gce", "boosting"]]
    assert advice.heading.values["loss"] == "forest"
    assert by_kind(cautions(ranking)) == {
        "caution.more_settings": {"loss": "my-loss", "settings": 9, "usual": 3},
        "caution.some_published": {"runs": 360, "total": 432, "losses": LEARNERS},
    }


def test_runs_of_other_code_are_named():
    found = new_cautions(grid(), lambda run: {"other_code": run["loss"] == "bce"})
    assert found == {"caution.some_other_code": {"runs": 6, "total": 12, "losses": ["bce"]}}


def test_failed_runs_are_counted():
    ranking = ranked(grid(), lambda run: {"status": "diverged"} if run["loss"] == "bce" else {})
    assert [(row.loss, row.failed, row.runs) for row in ranking.rows] == [("roll-aoc", 0, 3), ("bce", 3, 3)]
    assert ranking.advised is None and by_kind(cautions(ranking)) == {
        "caution.failed": {"failed": 3, "runs": 6}
    }


def test_a_learner_with_a_gap_ranks_lower_and_is_named():
    def effect(run):
        return {"status": "diverged"} if (run["loss"], run["dataset"]) == ("bce", "pima") else {}

    assert new_cautions(grid(["pima", "glass0"]), effect)["caution.gap"] == {"losses": ["bce"]}


@pytest.mark.parametrize("datasets", [tables(8), ["mine"]])
@pytest.mark.parametrize("is_missing", [False, True])
def test_a_learner_gains_nothing_by_losing_its_hardest_run(datasets, is_missing):
    def is_hard(run):
        return (run["dataset"], run["seed"]) == (datasets[0], 0)

    def effect(run):
        return {"test_auc": -0.4 * is_hard(run) - 0.005 * (run["loss"] == "gce")}

    def with_failure(run):
        return {"status": "diverged"} if is_hard(run) and run["loss"] == "gce" else effect(run)

    runs = grid(datasets, ["bce", "gce"])
    left = [run for run in runs if not (is_missing and "status" in with_failure(run))]
    ranking = ranked(left, with_failure, jitter=0)
    first, second = ranking.rows
    assert (first.loss, first.score.mean - second.score.mean) == ("bce", pytest.approx(0.005))
    assert ranking.gains["gce"].sample.estimate.mean == pytest.approx(-0.005)
    for table in (degradation_table(ranking), labels_table(ranking)):
        assert not any(cell.is_best for cell in table.rows[1].values() if cell.value and cell.value > 0)


def test_a_learner_with_a_gap_that_is_ahead_elsewhere_is_not_called_a_tie():
    def effect(run):
        has_failed = (run["loss"], run["dataset"]) == ("forest", "table1")
        return {"status": "diverged"} if has_failed else ahead(forest=0.1, gce=0.05)(run)

    ranking = ranked(grid(tables(12), LEARNERS), effect)
    facts = facts_of(recommendation(ranking))
    assert ranking.scored[0] == "gce" and facts["ties.ahead_with_a_gap"] == {"loss": "forest"}
    assert [kind for kind in facts if kind.startswith("ties")] == ["ties.ahead_with_a_gap"]


def test_the_comparator_is_in_bold_where_it_is_the_best():
    ranking = ranked(grid(tables(8), LEARNERS), ahead(bce=0.05))
    first, *others = situation_table(ranking, "test_auc").rows
    assert all(cell.is_best for cell in list(first.values())[1:])
    assert not any(cell.is_best for row in others for cell in row.values())


@pytest.mark.parametrize("rate", [0, 0.09])
def test_noisy_test_labels_get_a_caution(rate):
    found = new_cautions(grid(["cifar10n"], LOSSES[:2]), lambda run: {"test_flip_rate": rate})
    assert list(found) == ["caution.noisy_test"] * bool(rate)


@pytest.mark.parametrize("option", ["trusted", "time"])
def test_trusted_labels_and_time_are_named_and_widen_the_intervals(option):
    runs, about = grid(["mine"], seeds=10), {"mine": {option: "audit"}}
    assert new_cautions(runs, about=about) == {f"caution.{option}": {"column": "audit"}}
    assert ranked(runs, about=about).gains["roll-aoc"].sample.widening == pytest.approx(4, abs=0.05)
