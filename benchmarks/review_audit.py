"""How near the truth does an audit of two outside models come, with the wrong labels and without any?

Two scikit-learn models train on some of a task's rows, with their real labels, and score the others. One
flags as many rows as are labelled positive, and the other half as many again. The reference labels play the
checker. The peers are 200 random checks, simply counted, and ppi-python, which must be installed. It is given
the audit's own first guess as its prediction, on random checks and on the audit's checks with their weights.

    python benchmarks/review_audit.py DATA --draws 20
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from ppi_py import ppi_mean_pointestimate
from review_tasks import CHECKS, Labelled, Record, by_source, cached, labelled_of, only, parser_for, show
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import ComplementNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from rollbench.model.audit.findings import MEASURES, Verdict
from rollbench.model.audit.measuring import verdict
from rollbench.model.audit.scored import Scored
from rollbench.model.review.estimating.truth import next_rows
from rollbench.model.review.sampling.question import first_guess
from rollbench.model.review.sampling.strata import Strata

TRAINING, MOST_ROWS, WANTED = 0.35, 8000, 0.7


def outside_scores(task: Labelled) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The audited rows, and their scores."""
    rows = np.random.default_rng(0).permutation(len(task.truth))[:MOST_ROWS]
    training, audited = np.split(rows, [int(TRAINING * len(rows))])
    linear, inputs = LogisticRegression(class_weight="balanced", solver="liblinear"), task.frame
    if "text" in inputs:
        models, inputs = (
            [make_pipeline(TfidfVectorizer(), last) for last in (linear, ComplementNB())],
            inputs.text,
        )
    else:
        models = [make_pipeline(StandardScaler(), linear), RandomForestClassifier(40, random_state=0)]
    fitted = (model.fit(inputs.iloc[training], task.given[training]) for model in models)
    return audited, dict(
        zip("ab", (model.predict_proba(inputs.iloc[audited])[:, 1] for model in fitted), strict=True)
    )


def headline(precisions: np.ndarray, f1s: np.ndarray) -> dict[str, float]:
    return {"precision a": precisions[0], "precision b": precisions[1], "f1 a - b": f1s[0] - f1s[1]}


def counted(flagged: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    found, alarms = flagged @ truth.astype(float), flagged.sum(1)
    with np.errstate(invalid="ignore"):  # a random sample may hold no alarm, and is then passed over
        return headline(found / alarms, 2 * found / (alarms + truth.sum()))


def by_ppi(
    flagged: np.ndarray, guesses: np.ndarray, checked: np.ndarray, weights: np.ndarray
) -> dict[str, float]:
    def mean_among(rows: np.ndarray) -> float:
        if not (done := rows & (checked >= 0)).any():
            return np.nan
        labels = checked[done].astype(float)
        return float(
            np.clip(
                ppi_mean_pointestimate(labels, guesses[done], guesses[rows], w=weights[done]), 0, 1
            ).item()
        )

    precisions, alarms = np.array([mean_among(own) for own in flagged]), flagged.mean(1)
    return headline(precisions, 2 * precisions * alarms / (alarms + mean_among(np.ones(len(checked), bool))))


def true_measures(scored: Scored, truth: np.ndarray) -> dict[str, float]:
    found, alarms = scored.flagged @ truth.astype(float), scored.flagged.sum(1)
    aucs = np.array([roc_auc_score(truth, own) for own in scored.scores])
    values = [found / alarms, found / truth.sum(), 2 * found / (alarms + truth.sum()), aucs]
    return {
        f"{measure} {name}": value
        for measure, (first, second) in zip(MEASURES, values, strict=True)
        for name, value in {"a": first, "b": second, "a - b": first - second}.items()
    }


def held(found: Verdict, real: dict[str, float], scored: Scored, truth: np.ndarray) -> Record:
    """Whether each interval holds the truth."""
    record = {}
    for key, value in real.items():
        measure, name = key.split(" ", 1)
        interval = getattr((found.models | found.differences)[name], measure)
        record[f"holds: {key}"] = float(interval.low - 1e-9 <= value <= interval.high + 1e-9)
    record["holds: positives"] = float(found.positives.low <= truth.sum() <= found.positives.high)
    if wrong := found.wrong_labels:
        record["holds: wrong labels"] = float(wrong.low <= np.mean(truth != scored.labels) <= wrong.high)
    for (name, model), scores in zip(found.models.items(), scored.scores, strict=True):
        precisions = [
            (point.precision, truth[scores >= point.threshold].mean()) for point in model.curve[::6]
        ]
        record[f"holds: band {name}"] = np.mean(
            [each.low - 1e-9 <= real <= each.high + 1e-9 for each, real in precisions]
        )
        safe = next(wish.safe for wish in model.for_precision if wish.precision == WANTED)
        is_kept = float(not safe or truth[scores >= safe.threshold].mean() >= WANTED)
        record[f"holds: safe threshold or none {name}"] = is_kept
        record[f"holds: safe threshold if any {name}"] = is_kept if safe else np.nan
    return record


def audits(scored: Scored, truth: np.ndarray, draws: int) -> Iterator[Record]:
    strata, real = Strata.cut(scored.as_one()), true_measures(scored, truth)
    guesses, generator = first_guess(strata.rows), np.random.default_rng(int(truth.sum()))

    def errors(method: str, figures: dict[str, float]) -> Record:
        return {"method": method} | {key: abs(value - real[key]) for key, value in figures.items()}

    for _ in range(draws):
        sample = generator.permutation(len(truth))[:CHECKS]
        yield errors("random, counted", counted(scored.flagged[:, sample], truth[sample]))
        yield errors("ppi, random", by_ppi(scored.flagged, guesses, only(truth, sample), np.ones(len(truth))))
        checked = only(truth, next_rows(strata, only(truth, sample[:0]), CHECKS, generator.integers(2**31)))
        weights = strata.spread(strata.sizes / np.maximum(strata.total(checked >= 0), 1))
        yield errors("ppi, our draw", by_ppi(scored.flagged, guesses, checked, weights))
        found = verdict(scored, strata, checked)
        named = found.models | found.differences
        estimates = {
            f"{each} {name}": getattr(named[name], each).estimate for name in named for each in MEASURES
        }
        yield errors("audit", estimates) | held(found, real, scored, truth)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--draws", type=int, default=20)
    options = parser.parse_args()
    records: dict[str, list[Record]] = {"With labels": [], "Without labels": []}
    for task in (tasks := labelled_of(options)):
        rows, scores = cached(options, outside_scores)(task)
        thresholds = [
            np.quantile(own, 1 - min(times * task.given.mean(), 0.9), method="higher")
            for own, times in zip(scores.values(), (1, 1.5), strict=True)
        ]
        thresholds = [
            max(limit, np.unique(own)[1]) for limit, own in zip(thresholds, scores.values(), strict=True)
        ]
        for own, labels in zip(records.values(), (task.given[rows], np.full(len(rows), -1)), strict=True):
            scored = Scored(
                list(scores), np.array(list(scores.values())), np.array(thresholds), labels.astype(np.int8)
            )
            own += [task.names | one for one in audits(scored, task.truth[rows], options.draws)]
    for title, own in records.items():
        means = by_source(own).groupby("method").mean()
        holds = means.filter(like="holds")
        show(f"{title}, on {len(tasks)} tasks: mean absolute errors", means.drop(columns=holds.columns).T)
        by_task = pd.DataFrame(own).set_index("task")[holds.columns].groupby("task").mean()
        show(
            "How often the intervals hold",
            pd.DataFrame({"all": holds.loc["audit"], "worst task": by_task.min()}),
        )
        show("The worst tasks, over all intervals", by_task.mean(axis=1).nsmallest(3))


if __name__ == "__main__":
    main()
