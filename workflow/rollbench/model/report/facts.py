"""What the summary and the page say of a folder, computed once for both."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from rollbench.model.fitting.columns import confusion
from rollbench.model.fitting.suspects import doubts, suspects
from rollbench.model.folder.state import State
from rollbench.model.predicting.saved import Model
from rollbench.model.report.class_facts import ClassFacts
from rollbench.model.report.row_views import RowView, views_of
from rollbench.model.review.estimating.findings import Findings, Promise
from rollbench.model.review.learning import truth_of
from rollbench.stats.ranking import Ranking
from rollbench.tables.table import Table

#: Another class is then nine times as likely as the label.
_VERY_DOUBTFUL = 0.9
_THUMBNAIL = 200
_POINTS = 150


@dataclass(frozen=True)
class Facts:
    state: State
    model: Model
    folder: Path

    @cached_property
    def table(self) -> Table:
        """With every checked label among its trusted ones."""
        table, ledger = self.state.study.table, self.state.ledger
        if not ledger or (ledger.checked < 0).all():
            return table
        return ledger.trusted_in(table)

    @cached_property
    def _with_every_check(self) -> Table:
        """Even those of a class that the table lacks, which contradict their labels as any other does."""
        table, ledger = self.table, self.state.ledger
        return (
            replace(table, trusted=np.maximum(table.known, ledger.checked))
            if ledger and ledger.added
            else table
        )

    @property
    def truth(self) -> Promise | Findings | None:
        """The saved model's true precision and recall, once there are checks."""
        findings = self.state.findings
        return (findings.refitted or findings) if isinstance(findings, Findings) else None

    @cached_property
    def classes(self) -> ClassFacts:
        """On the held-out rows, against their labels."""
        counts = confusion(self.table.best_labels, self.state.held_out.predicted, self.table.class_count)
        return ClassFacts(self.model.labels, counts, self.table.learnable)

    @property
    def alarms(self) -> dict[str, int]:
        """The same for two classes."""
        counts = self.classes.counts.ravel().tolist()
        return dict(zip(("passed", "false", "missed", "found"), counts, strict=True))

    @property
    def precision(self) -> float | None:
        if self.truth:
            return self.truth.precision.estimate
        raised = self.alarms["found"] + self.alarms["false"]
        return self.alarms["found"] / raised if raised else None

    @property
    def recall(self) -> float:
        if self.truth:
            return self.truth.recall.estimate
        return self.alarms["found"] / (self.alarms["found"] + self.alarms["missed"])

    @property
    def precision_bounds(self) -> tuple[float, float] | None:
        has_alarms = self.table.class_count == 2
        return precision_bounds(self.table.known, self.state.held_out.flagged) if has_alarms else None

    @property
    def curve(self) -> list[tuple[float, float]]:
        """Recall and precision as the threshold falls. Once there are checks, it is against the truth."""
        held_out, ledger, labels = self.state.held_out, self.state.ledger, self.table.best_labels
        if self.truth and ledger:
            labels = truth_of(held_out, ledger).chances()
        found, mistaken = np.cumsum(Ranking(held_out.scores, labels).counts(np.ones(len(labels))), axis=1)
        recall = found / max(found[-1], 1e-9)
        points = np.unique(np.searchsorted(recall, np.linspace(0, 1, _POINTS)[1:]).clip(max=len(recall) - 1))
        return list(zip(recall[points].tolist(), (found / (found + mistaken))[points].tolist(), strict=True))

    @cached_property
    def suspects(self) -> pd.DataFrame:
        added = self.state.ledger.added if self.state.ledger else ()
        return suspects(self._with_every_check, self.state.held_out, self.model.predicts_by_score, added)

    @property
    def very_doubtful(self) -> int:
        """Of the unchecked labels."""
        doubt = doubts(self.table, self.state.held_out.probabilities)
        return int(((doubt > _VERY_DOUBTFUL) & (self._with_every_check.known < 0)).sum())

    def first_suspects(self, count: int, label: int | None = None) -> list[tuple[RowView, pd.Series]]:
        """Among the unchecked rows that the model disagrees with, and that have this label if it is given."""
        labels, places = self.table.labels, self.suspects.index.to_numpy()
        are_meant = (labels != self.state.held_out.predicted) & (label is None or labels == label)
        places = places[(are_meant & (self._with_every_check.known < 0))[places]][:count]
        views = views_of(self.state.study.subject, places, _THUMBNAIL)
        return [(view, self.suspects.loc[place]) for view, place in zip(views, places, strict=True)]


def precision_bounds(checked: np.ndarray, flagged: np.ndarray) -> tuple[float, float] | None:
    """With every unchecked alarm false, and with every one right. They hold however the rows were picked."""
    if not flagged.any() or (checked < 0).all():
        return None
    return float((checked[flagged] == 1).mean()), float((checked[flagged] != 0).mean())
