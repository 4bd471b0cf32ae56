"""From the checks of more than two classes to the findings."""

from collections.abc import Sequence

import numpy as np

from rollbench.base.randomness import stream
from rollbench.model.fitting.held_out import HeldOut
from rollbench.model.review.estimating.class_findings import (
    ClassFindings,
    ClassMeasures,
    ClassOutlook,
    ClassPromise,
    rows_of_classes,
)
from rollbench.model.review.estimating.findings import Interval
from rollbench.model.review.estimating.tallies import Tallies
from rollbench.model.review.estimating.truth import NEXT_ROUND
from rollbench.model.review.ledger import Ledger
from rollbench.model.review.sampling import design
from rollbench.model.review.sampling.claims import Claims


def tallies_of(ledger: Ledger, *models: HeldOut) -> Tallies:
    weights = design.weights(ledger.strata, ledger.checked)
    return Tallies(Claims.of(*models), ledger.checked, weights, stream(0, "review"))


def findings(first: HeldOut, ledger: Ledger, label_names: Sequence[str]) -> ClassFindings:
    tallies, names, checked = tallies_of(ledger, first), ledger.names(label_names), ledger.checked
    measures, wrong = ClassMeasures.of(tallies.measures(0), names), Interval.of(tallies.wrong_labels())
    done, left, next_round = (
        int((checked >= 0).sum()),
        int((np.maximum(checked, first.trusted) < 0).sum()),
        None,
    )
    if more := min(left, NEXT_ROUND):
        # The variance of a sample's mean goes with the rows that are left, over those that are done.
        factor = np.sqrt((left - more) / (done + more) * done / left)
        next_round = ClassOutlook(
            rows=more,
            wrong_labels=factor * wrong.margin,
            accuracy=factor * measures.accuracy.margin,
            macro_f1=factor * measures.macro_f1.margin,
        )
    return ClassFindings(
        **dict(measures),
        rows=len(checked),
        checked=done,
        corrected=int(((checked >= 0) & (checked != first.labels)).sum()),
        wrong_labels=wrong,
        true_rows=rows_of_classes(tallies.true, names),
        new_classes=[names[label] for label in np.unique(checked[checked >= len(label_names)])],
        next_round=next_round,
    )


def promise(rows: HeldOut, ledger: Ledger, label_names: Sequence[str]) -> ClassPromise:
    return ClassPromise.of(tallies_of(ledger, rows).measures(0, on_new_rows=True), ledger.names(label_names))
