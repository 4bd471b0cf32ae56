"""What a review has found: the contents of review.json, and the same in words."""

import textwrap

from rollbench.base.settings import Settings
from rollbench.base.wording import counted
from rollbench.bench.analysis.folder_record import FolderRecord


class Interval(Settings):
    """The truth is between `low` and `high` with a chance of 95%."""

    estimate: float
    low: float
    high: float

    @property
    def margin(self) -> float:
        return (self.high - self.low) / 2

    def as_share(self, decimals: int = 0) -> str:
        return f"{self.estimate:.{decimals}%} ({self.low:.{decimals}%} to {self.high:.{decimals}%})"

    def as_count(self) -> str:
        return f"{self.estimate:,.0f} ({self.low:,.0f} to {self.high:,.0f})"


class Outlook(Settings):
    """Half of each interval's width, as expected after `rows` more checks."""

    rows: int
    wrong_labels: float
    precision: float
    recall: float


class Promise(Settings):
    """Of the model that was refitted with the checked labels, on new rows and against the truth."""

    threshold: float
    precision: Interval
    recall: Interval

    def sentence(self) -> str:
        return (
            f"The saved model is refitted with the checked labels, and flags a row from a probability of "
            f"{self.threshold:.2g}. On new rows, expect a true precision of {self.precision.as_share()} "
            f"and a true recall of {self.recall.as_share()}."
        )


class Findings(FolderRecord):
    FILE = "review.json"

    rows: int
    checked: int
    #: Checked rows whose label was wrong.
    corrected: int
    #: A share of all rows, and the number of each kind: labelled negative, and labelled positive.
    wrong_labels: Interval
    missed_positives: Interval
    false_positives: Interval
    #: Of the model that `compare` chose, on the table's rows while each was held out.
    precision: Interval
    recall: Interval
    #: None once every row is checked.
    next_round: Outlook | None = None
    refitted: Promise | None = None

    def heading(self) -> str:
        return (
            f"You have checked {counted(self.checked, 'row')}, and corrected {self.corrected:,}. "
            f"For all {self.rows:,} rows, with 95% intervals:"
        )

    def lines(self) -> list[tuple[str, str, str]]:
        """Each estimate's name, value and meaning."""
        return [
            ("Wrong labels", self.wrong_labels.as_share(1), "of all labels, as you first gave them"),
            ("Missed positives", self.missed_positives.as_count(), "positives that are labelled negative"),
            ("False positives", self.false_positives.as_count(), "negatives that are labelled positive"),
            ("True precision", self.precision.as_share(), "of the first model's alarms are right"),
            ("True recall", self.recall.as_share(), "of the positives raise its alarm"),
        ]

    def outlook(self) -> str:
        if not (then := self.next_round):
            return "Every row is checked, so these figures are exact."
        return (
            f"Another {counted(then.rows, 'check')} would narrow the precision from "
            f"±{100 * self.precision.margin:.0f} points to about ±{100 * then.precision:.0f}, the recall "
            f"from ±{100 * self.recall.margin:.0f} to ±{100 * then.recall:.0f}, and the wrong labels from "
            f"±{100 * self.wrong_labels.margin:.1f} to ±{100 * then.wrong_labels:.1f}."
        )

    def as_text(self) -> str:
        table = [f"  {name:18}{value:26}{meaning}" for name, value, meaning in self.lines()]
        return "\n".join([self.heading(), "", *table, "", textwrap.fill(self.outlook(), 100)])
