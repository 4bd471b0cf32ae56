"""Adding and replacing the parts of the published results."""

from pathlib import Path

import pandas as pd
import pytest
from made_up_results import CLEAN, grid, results_in_memory, tables, write_results

from rollbench.base.errors import UserError
from rollbench.bench.analysis.results import Results
from rollbench.bench.metrics.publish import publish

OUTPUT = Path("published/metrics.parquet")
WIDE = grid(tables(3), protocols=["budgeted"])
TASKS = grid(["cifar10n:cat", "cifar10n:dog"], conditions=[CLEAN, ("worst", 0.09)])


def add(part, runs, gain=0, **plan):
    write_results(results_in_memory(runs, lambda run: {"test_auc": gain}, **plan), "finished")
    publish({part: "finished"}, OUTPUT.parent, OUTPUT.parent)
    return {results.part: results for results in Results.parts(OUTPUT.parent)}


def test_a_part_is_added_or_replaced_and_the_others_stay_as_they_are(workdir):
    add("wide", WIDE)
    before = add("cifar10n", TASKS)
    curves = pd.read_parquet("published/curves.parquet").query("part == 'cifar10n'")
    after = add("wide", WIDE[:12], gain=0.05, version="10.0")
    assert list(after) == ["wide", "cifar10n"]
    assert after["cifar10n"].metrics.to_pandas().equals(before["cifar10n"].metrics.to_pandas())
    assert after["cifar10n"].plan == before["cifar10n"].plan
    assert len(curves) == len(pd.read_parquet("published/curves.parquet").query("part == 'cifar10n'")) > 0
    assert (len(after["wide"].metrics), after["wide"].plan.version) == (12, "10.0")
    assert after["wide"].column("test_auc") == pytest.approx(
        before["wide"].column("test_auc")[:12] + 0.05, abs=2e-5
    )


def test_no_image_of_a_data_set_is_published(workdir):
    about = {"cifar10n:cat": {"examples": [{"png": "AAAA", "caption": "a cat"}], "credit": "Theirs."}}
    stored = add("cifar10n", TASKS, about=about)["cifar10n"].datasets["cifar10n:cat"].about["controlled"]
    assert (stored.examples, stored.credit) == ([], "Theirs.")


@pytest.mark.parametrize(("part", "runs"), [("other", WIDE), ("other", grid(["mine"]))])
def test_what_cannot_be_a_part_is_refused_and_nothing_changes(workdir, part, runs):
    add("wide", WIDE)
    before = OUTPUT.read_bytes()
    with pytest.raises(UserError):
        add(part, runs)
    assert OUTPUT.read_bytes() == before
