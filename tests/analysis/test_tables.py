from pathlib import Path

import pandas as pd
import pytest
from made_up_results import LOSSES, grid, results_in_memory, run_jobs, write_results

from rollbench.reporting.claim_tables import published_table
from rollbench.reporting.summary import plain_summary


def summary(jobs, **options):
    return " ".join(plain_summary(results_in_memory(jobs, **options)).split())


def test_the_summary_ranks_with_intervals_and_says_whose_labels_test():
    def effect(run):
        return {"test_auc": {"roll-aoc": 0, "bce": 0.051, "gce": 0.05}[run["loss"]]}

    found = summary(grid(["mine"], ["roll-aoc", "bce", "gce"], seeds=10), effect=effect)
    assert found.index("1 bce 0.") < found.index("2 gce 0.") < found.index("3 roll-aoc 0.")
    assert "It is ahead of roll-aoc, but cannot be told apart from gce." in found
    assert "The test labels are your own, noisy or not" in found
    assert "95% bootstrap intervals over 10 seeds" in found


@pytest.mark.parametrize(
    ("jobs", "words"),
    [
        (grid(["mine"], LOSSES, seeds=10), "The losses cannot be told apart: every gap is within"),
        (grid(["mine"], seeds=1), "The losses cannot be told apart: the test needs more than 1 seed."),
        (grid(["glass0", "glass1", "pima"]), "the test needs more than 3 data sets."),
        (grid(["glass0", "glass1", "pima"]), "The 2 glass sets share their rows"),
    ],
)
def test_the_summary_says_when_losses_cannot_be_told_apart(jobs, words):
    assert words in summary(jobs)


def test_the_summary_admits_an_overall_difference_that_no_pair_shows():
    def effect(run):
        # In order on all data sets but one, and the last loss starts highest.
        order = LOSSES.index(run["loss"]) * (-1 if run["dataset"] == "set0" or not run["noise_rate"] else 1)
        return {"test_auc": -0.01 * order}

    found = summary(grid([f"set{number}" for number in range(12)], LOSSES), effect=effect, jitter=0)
    assert "cannot be told apart pair by pair, allowing for 36 comparisons, though Friedman's test" in found
    assert "With clean labels, pairwise-sigmoid is highest" in found


def test_the_summary_counts_failed_runs():
    found = summary(grid(), effect=lambda run: {"status": "diverged"} if run["loss"] == "bce" else {})
    assert "Of these 6 runs, 3 failed" in found
    assert "bce n/a n/a n/a 3 of 3" in found


def test_the_summary_says_why_a_loss_with_a_gap_ranks_lower():
    def effect(run):
        return {"status": "diverged"} if (run["loss"], run["dataset"]) == ("bce", "pima") else {}

    assert "failing on a whole data set: bce." in summary(grid(["pima", "glass0"]), effect=effect)


def test_published_figures_stand_beside_ours_only_on_the_thesis_s_data():
    sets = ["glass0", "glass1", "glass2", "glass6", "haberman", "iris0", "new-thyroid1", "pima"]
    sets += ["vehicle2", "vowel0", "wisconsin", "yeast3"]
    assert "Published change" in summary(grid(sets))
    assert "Published" not in summary(grid(sets[1:]))


@pytest.mark.parametrize("sample", [False, True])
def test_other_work_stands_beside_the_whole_of_chestxray14_only(sample):
    about = {"chestxray14": {"title": "ChestX-ray14: Effusion against the rest", "sample": sample}}
    rows = published_table(results_in_memory(grid(["chestxray14"], conditions=[("nlp", 0.0)]), about=about))
    assert [row["Published"][:12] for row in rows] == ([] if sample else ["0.76 to 0.83"])


@pytest.mark.parametrize("rate", [0, 0.09])
def test_the_summary_warns_where_the_test_labels_are_noisy(rate):
    found = summary(grid(["cifar10n"]), effect=lambda run: {"test_flip_rate": rate})
    assert ("is also the test's answer key" in found) == bool(rate)


def test_names_stay_text_and_samples_are_marked_in_every_table(workdir):
    jobs = grid(["my_<a&b>", "=1+1"], ["[x]_50%", "-$\\b"])
    write_results(jobs, about={"=1+1": {"sample": True}})
    run_jobs("analysis.aggregate", "reporting.tables")
    tables = Path("results/tables")
    exact, exported = pd.read_parquet(tables / "degradation.parquet"), pd.read_csv(tables / "degradation.csv")
    assert set(exported.dataset) == {"my_<a&b>", "'=1+1"}
    assert set(exported.loss) == {"[x]_50%", "'-$\\b"}
    pd.testing.assert_frame_equal(
        exact.drop(columns=["dataset", "loss"]), exported.drop(columns=["dataset", "loss"])
    )
    assert exact.is_sample.equals(exact.dataset == "=1+1")
    latex = (tables / "degradation.tex").read_text()
    assert r"\caption{my\_\textless{}a\&b\textgreater{}, controlled" in latex
    assert r"\caption{=1+1 (sample), controlled" in latex
    assert "\n{[}x]\\_50\\% & 20\\% symmetric noise & $0." in latex
    assert "\n-\\$\\textbackslash{}b & clean labels" in latex
    assert "=1+1 (sample), controlled protocol" in (tables / "summary.txt").read_text()
