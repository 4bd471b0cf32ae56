import io
from pathlib import Path

import pandas as pd
import pytest
from made_up_results import grid, results_in_memory, run_jobs, tables, write_results

from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.report.tables.exports import as_csv, as_latex
from rollbench.bench.report.tables.ranking_tables import dataset_table, ranking_table
from rollbench.bench.report.tables.thesis_tables import literature_table


def test_the_thesis_s_changes_stand_beside_ours_only_on_its_twelve_sets():
    sets = ["glass0", "glass1", "glass2", "glass6", "haberman", "iris0", "new-thyroid1", "pima"]
    sets += ["vehicle2", "vowel0", "wisconsin", "yeast3"]

    def rows(datasets):
        def effect(run):
            return {"test_auc": -0.6 * run["noise_rate"] * (run["dataset"] == "glass1")}

        table = literature_table(results_in_memory(grid(datasets), effect, jitter=0).panels)
        return [list(map(str, row.values()))[1:] for row in table.rows]

    assert rows(sets) == [["roll-aoc", "-0.033", "-0.050"]]
    assert rows(sets[1:]) == []


@pytest.mark.parametrize("sample", [False, True])
def test_other_work_stands_beside_the_whole_of_chestxray14_only(sample):
    about = {"chestxray14": {"title": "ChestX-ray14: Effusion against the rest", "sample": sample}}
    table = literature_table(
        results_in_memory(grid(["chestxray14"], conditions=[("nlp", 0.0)]), about=about).panels
    )
    assert [row["Theirs"].text[:12] for row in table.rows] == ([] if sample else ["0.76 to 0.83"])


def test_the_latex_has_learners_by_data_sets_with_the_best_in_bold():
    def effect(run):
        return {"test_auc": 0.05 * ((run["loss"] == "bce") == (run["dataset"] == "table0"))}

    results = results_in_memory(grid(tables(3)), effect)
    means = results.metrics.to_pandas().query("noise_rate > 0").groupby(["dataset", "loss"]).test_auc.mean()
    lines = as_latex(dataset_table(Ranking(results.panels[0]))).splitlines()
    assert r"{Data set} & {roll-aoc} & {bce} \\" in lines
    first, second = ([f"{{{means[name, loss]:.3f}}}" for loss in ("roll-aoc", "bce")] for name in tables(2))
    assert rf"{{table0}} & {first[0]} & \textbf{first[1]} \\" in lines
    assert rf"{{table1}} & \textbf{second[0]} & {second[1]} \\" in lines


def test_a_csv_holds_numbers_and_their_intervals():
    ranking = Ranking(
        results_in_memory(grid(tables(8)), lambda run: {"test_auc": 0.1 * (run["loss"] == "bce")}).panels[0]
    )
    row = pd.read_csv(io.StringIO(as_csv(ranking_table(ranking))), index_col="Learner").loc["roll-aoc"]
    gain = ranking.gains["roll-aoc"].sample.estimate
    columns = [
        "Gain over bce",
        "Gain over bce (low)",
        "Gain over bce (high)",
        "Tables won",
        "Tables won (of)",
    ]
    assert row[columns].tolist() == pytest.approx([gain.mean, gain.low, gain.high, 0, 8], abs=1e-6)


def test_a_csv_keeps_the_stars():
    def effect(run):
        return {"test_auc": 0.1 * (run["loss"] == "bce")}

    ranking = Ranking(results_in_memory(grid(tables(8)), effect).panels[0])
    table = pd.read_csv(io.StringIO(as_csv(ranking_table(ranking))), index_col="Learner")
    assert table["Test AUC (mark)"].dropna().to_dict() == {"bce": "*"}


def test_names_stay_text_and_samples_are_marked_in_every_table(workdir):
    runs = grid(["my_<a&b>", "=1+1"], ["[x]_50%", "-$\\b", "bce"])
    write_results(results_in_memory(runs, about={"=1+1": {"sample": True}}), curves=False)
    run_jobs("table_files")
    folder = Path("results/tables")
    exact, exported = pd.read_parquet(folder / "degradation.parquet"), pd.read_csv(folder / "degradation.csv")
    for frame in (exported, pd.read_csv(folder / "gains.csv")):
        assert set(frame.dataset) == {"my_<a&b>", "'=1+1"}
        assert set(frame.loss) == {"[x]_50%", "'-$\\b", "bce"}
    pd.testing.assert_frame_equal(
        exact.drop(columns=["dataset", "loss"]), exported.drop(columns=["dataset", "loss"])
    )
    assert exact.is_sample.equals(exact.dataset == "=1+1")
    latex = (folder / "degradation.tex").read_text()
    assert r"{my\_\textless{}a\&b\textgreater{}, controlled" in latex
    assert "{=1+1 (non-random sample), controlled" in latex
    assert "\n{[x]\\_50\\%} & " in latex
    assert "\n{-\\$\\textbackslash{}b} & " in latex
    summary = (folder / "summary.txt").read_text()
    assert "=1+1 (non-random sample), controlled protocol" in summary
    assert "\n[x]_50% " in summary


def test_a_small_p_value_is_not_written_as_zero():
    results = results_in_memory(
        grid(tables(30), seeds=1), lambda run: {"test_auc": 0.1 * (run["loss"] == "bce")}
    )
    table = pd.read_csv(io.StringIO(as_csv(ranking_table(Ranking(results.panels[0])))), index_col="Learner")
    assert table.loc["roll-aoc", "Gain over bce (p)"] == pytest.approx(2 / 2**30, rel=0.01)
