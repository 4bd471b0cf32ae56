"""What the report says of the model that `compare` saved."""

from rollbench.base.settings import Settings
from rollbench.bench.analysis.folder_record import FolderRecord

_METRICS = {"auc": "an AUC", "average_precision": "an average precision"}


class Expectation(Settings):
    """Of a learner's metric on new rows, with its 95% interval if the rows are enough for one."""

    metric: str
    value: float
    interval: tuple[float, float] | None


class ModelCard(FolderRecord):
    FILE = "model-card.json"

    learner: str
    #: Why this is not the recommended learner, if it is not.
    substitution: str | None = None
    rows: int
    estimate: Expectation
    positive: str
    threshold: float
    precision: float | None
    recall: float
    #: Rows whose out-of-fold probability gives their own label less than one chance in ten.
    doubtful: int
    trusted: bool = False

    def sentences(self, is_reviewed: bool = False) -> list[str]:
        """After a review, its precision and recall are against the truth, and the review states them."""
        estimate = self.estimate
        interval = " (95% interval {:.2f} to {:.2f})".format(*estimate.interval) if estimate.interval else ""
        labels = "your labels as corrected" if self.trusted else "labels like yours"
        outcome = "flagged none of the rows"
        if self.precision is not None:
            outcome = f"found {self.recall:.0%} of them, and {self.precision:.0%} of its alarms were right"
        alarms = (
            f"It predicts {self.positive!r} from a probability of {self.threshold:.2g}. "
            f"On held-out rows, that {outcome}."
        )
        doubtful = {0: "None looks", 1: "One looks"}.get(self.doubtful, f"{self.doubtful:,} look")
        return [
            *([self.substitution] if self.substitution else []),
            f"The model saved for roll-bench predict is {self.learner}, refitted on all {self.rows:,} rows. "
            f"On new rows, against {labels}, expect {_METRICS[estimate.metric]} of about "
            f"{estimate.value:.2f}{interval}, which allows for the luck of having been chosen.",
            *([] if is_reviewed else [alarms]),
            "suspects.csv ranks your labels: the two classes take turns, each with its most doubtful first. "
            f"{doubtful} very unlikely (under 10%).",
        ]
