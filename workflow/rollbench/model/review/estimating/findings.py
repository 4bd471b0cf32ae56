"""What a review has found: the contents of review.json, and the same in words."""

import textwrap
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import ValidationError

from rollbench.base.errors import DamagedError
from rollbench.base.settings import Settings
from rollbench.base.wording import counted, listed
from rollbench.model.folder.names import FINDINGS

#: With fewer checks in all, or of one of two classes, the estimates are too loose to set a threshold by.
ENOUGH_CHECKS, ENOUGH_OF_A_CLASS = 50, 5

Outcome = Literal["refitted", "too few checks", "refit was worse", "refit failed", "not refitted"]
_OUTCOMES: dict[Outcome, str] = {
    "refitted": "",
    "too few checks": "The saved model is left as it was: a refit needs {}.",
    "refit was worse": "The saved model is left as it was: your checks show that a refit would be worse.",
    "refit failed": "The saved model is left as it was, since the refit failed.",
    "not refitted": "The model was saved after these checks, and has not learnt from them.",
}


class Interval(Settings):
    """The truth is between `low` and `high` with a chance of 95%."""

    estimate: float
    low: float
    high: float

    @classmethod
    def of(cls, draws: np.ndarray) -> "Interval":
        return cls.of_each(draws[:, None])[0]

    @classmethod
    def of_each(cls, draws: np.ndarray) -> list["Interval"]:
        """One for each column."""
        quantiles = np.quantile(draws, (0.025, 0.5, 0.975), axis=0).T.tolist()
        return [cls(estimate=estimate, low=low, high=high) for low, estimate, high in quantiles]

    @property
    def margin(self) -> float:
        return (self.high - self.low) / 2

    def as_share(self, decimals: int = 0) -> str:
        return f"{self.estimate:.{decimals}%} ({self.low:.{decimals}%} to {self.high:.{decimals}%})"

    def as_score(self, sign: str = "", decimals: int = 2) -> str:
        """`sign` is "+" for a difference."""
        estimate, low, high = (f"{each:{sign}.{decimals}f}" for each in (self.estimate, self.low, self.high))
        return f"{estimate} ({low} to {high})"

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
            f"The saved model is refitted with the checked labels. Its threshold, {self.threshold:.2g}, is "
            "now set for the true labels. On new rows, expect a true precision of "
            f"{self.precision.as_share()} and a true recall of {self.recall.as_share()}."
        )


class BaseFindings(Settings):
    """What is found for any number of classes. Each kind of findings adds its measures of the model."""

    rows: int
    checked: int
    #: Checked rows whose label was wrong.
    corrected: int
    #: A share of all rows.
    wrong_labels: Interval
    #: An outlook, or None once every row is checked.
    next_round: Any = None
    #: A promise, or None while the saved model is still the first.
    refitted: Any = None
    #: What the last checks did to the saved model.
    outcome: Outcome = "refitted"
    #: If they refitted it: whether the mistakes had a pattern, and how many unchecked labels that changed.
    pattern: bool | None = None
    relabelled: int = 0

    #: What a refit needs, in words. And the names of the figures that the outlook has.
    NEEDED: ClassVar[str]
    NARROWED: ClassVar[dict[str, str]]

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        try:
            return cls.model_validate_json((folder / FINDINGS).read_bytes())
        except FileNotFoundError:
            return None
        except ValidationError:
            raise DamagedError(folder / FINDINGS) from None

    def repeats(self, earlier: "BaseFindings | None") -> bool:
        """Whether all has been done for these checks. Someone may have edited their file since."""
        if not earlier or earlier.outcome in ("refit failed", "not refitted"):
            return False
        return (self.checked, self.corrected) == (earlier.checked, earlier.corrected)

    def on_the_model(self) -> str:
        promise = self.refitted.sentence() if self.refitted else ""
        outcome = _OUTCOMES[self.outcome].format(self.NEEDED) or self.on_the_pattern()
        return " ".join(filter(None, [outcome, promise, self.on_new_classes()]))

    def on_new_classes(self) -> str:
        return ""

    def on_the_pattern(self) -> str:
        if self.pattern:
            return (
                "The checks show a pattern among similar rows, so the refit also tried another label on "
                f"{counted(self.relabelled, 'unchecked row')}. The doubtful ones count for little."
            )
        if self.pattern is None or self.checked == self.rows:
            return ""
        return "The checks show no pattern among similar rows, so no unchecked label is changed."

    def heading(self) -> str:
        return (
            f"You have checked {counted(self.checked, 'row')}, and corrected {self.corrected:,}. "
            f"For all {self.rows:,} rows, with 95% intervals:"
        )

    def on_the_labels(self) -> list[tuple[str, str, str]]:
        """Each estimate's name, value and meaning."""
        return [("Wrong labels", self.wrong_labels.as_share(1), "of all labels, as you first gave them")]

    def on_the_first_model(self) -> list[tuple[str, str, str]]:
        raise NotImplementedError

    def on_the_classes(self) -> list[str]:
        return []

    def outlook(self) -> str:
        if not (then := self.next_round):
            return "Every row is checked, so these figures are exact."
        margins = {
            name: (getattr(self, field).margin, getattr(then, field)) for field, name in self.NARROWED.items()
        }
        if not any(later for _, later in margins.values()):
            return f"Another {counted(then.rows, 'check')} would make these figures exact."
        narrowed = [
            f"the {name} from ±{100 * now:.1f} points to about ±{100 * later:.1f}"
            for name, (now, later) in margins.items()
            if now - later > 0.001
        ]
        if not narrowed:
            return "More checks would hardly narrow these intervals."
        return f"Another {counted(then.rows, 'check')} would narrow {listed(narrowed)}."

    def as_text(self) -> str:
        lines = [*self.on_the_labels(), *self.on_the_first_model()]
        table = "\n".join(f"  {name:18}{value:26}{meaning}" for name, value, meaning in lines)
        return "\n\n".join(
            [self.heading(), table, *self.on_the_classes(), textwrap.fill(self.outlook(), 100)]
        )


class Findings(BaseFindings):
    """Of two classes."""

    #: The number of wrong labels of each kind: labelled negative, and labelled positive.
    missed_positives: Interval
    false_positives: Interval
    #: Of the model that `compare` chose, on the table's rows while each was held out.
    precision: Interval
    recall: Interval
    next_round: Outlook | None = None
    refitted: Promise | None = None

    NEEDED: ClassVar = f"{ENOUGH_CHECKS} checks, with {ENOUGH_OF_A_CLASS} of each class"
    NARROWED: ClassVar = {"precision": "precision", "recall": "recall", "wrong_labels": "wrong labels"}

    def on_the_labels(self) -> list[tuple[str, str, str]]:
        return [
            *super().on_the_labels(),
            ("Wrongly negative", self.missed_positives.as_count(), "positives that are labelled negative"),
            ("Wrongly positive", self.false_positives.as_count(), "negatives that are labelled positive"),
        ]

    def on_the_first_model(self) -> list[tuple[str, str, str]]:
        return [
            ("True precision", self.precision.as_share(), "of the first model's alarms are right"),
            ("True recall", self.recall.as_share(), "of the positives raise its alarm"),
        ]
