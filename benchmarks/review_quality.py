"""How near the truth do the estimates of `roll-bench review` come?

A model trains on each task's real, wrong labels, and the reference labels play the checker. Many draws of
200 checks give estimates, which are set against the truth, and against 200 random checks.

    python benchmarks/review_quality.py DATA --draws 100
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from review_tasks import CHECKS, Record, Task, by_source, only, parser_for, show, tasks_of

from rollbench.model.review.estimating.truth import Truth
from rollbench.model.review.sampling import design
from rollbench.model.review.sampling.question import first_guess
from rollbench.model.review.sampling.strata import Strata

FIGURES = ["wrong_labels", "precision", "recall"]


def counted_figures(labels: np.ndarray, flagged: np.ndarray, truth: np.ndarray) -> np.ndarray:
    found = (flagged & (truth == 1)).sum()
    with np.errstate(invalid="ignore"):  # a random sample may hold no alarm, and is then passed over
        return np.array([(labels != truth).mean(), found / flagged.sum(), found / truth.sum()])


def estimates(task: Task, draws: int) -> Iterator[Record]:
    rows, truth = task.first, task.truth
    strata, generator = Strata.cut(rows), np.random.default_rng([len(truth), int(truth.sum())])
    real = counted_figures(rows.labels, rows.flagged, truth)

    def errors(method: str, figures: np.ndarray) -> Record:
        return {"method": method, **dict(zip(FIGURES, np.abs(figures - real), strict=True))}

    yield errors("no checks", counted_figures(rows.labels, rows.flagged, rows.labels))
    for _ in range(draws):
        sample = generator.permutation(len(truth))[:CHECKS]
        yield errors("random", counted_figures(rows.labels[sample], rows.flagged[sample], truth[sample]))
        checked = only(
            truth, design.pick(strata, first_guess(rows), only(truth, sample[:0]), CHECKS, generator)
        )
        found = Truth(strata, checked, design.weights(strata, checked), generator).findings()
        intervals = [getattr(found, name) for name in FIGURES]
        yield errors("review", np.array([interval.estimate for interval in intervals])) | {
            f"covers {name}": float(interval.low - 1e-9 <= value <= interval.high + 1e-9)
            for name, interval, value in zip(FIGURES, intervals, real, strict=True)
            if not np.isnan(value)
        }


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--draws", type=int, default=100)
    options = parser.parse_args()
    records = [task.names | one for task in tasks_of(options) for one in estimates(task, options.draws)]
    sources = by_source(records)
    show("Mean absolute errors, and how often the 95% intervals hold the truth", sources.loc["review"])
    show("All sources", sources.groupby("method").mean())
    covered = pd.DataFrame(records).set_index("task").filter(like="covers").groupby("task").mean()
    show(f"The worst of {len(covered)} tasks", covered.min())


if __name__ == "__main__":
    main()
