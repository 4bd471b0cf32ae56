"""The losses. Each is a density times a set of weighted operating points."""

from collections.abc import Callable, Sequence

from torch import Tensor

from roll import arguments, points
from roll.base_loss import ROLLLoss
from roll.densities.base import Density
from roll.rate_weight import RateWeight

# For a density or a range whose area has no closed form.
_THRESHOLDS = 99


class AOCLoss(ROLLLoss):
    """The area over the fitted ROC curve: about 1 - AUC.

    Args:
        thresholds: How many false-positive rates, evenly spaced inside `fpr_range`. Without it, the
            default density gives the whole area as a sum over pairs, and any other area takes 99.
        fpr_range: A narrower range gives a partial AUC.
        weight: A function of one rate, for a weighted AUC. Its values are normalised.

    See `ROLLLoss` for the other arguments.
    """

    def __init__(
        self,
        density: Density | None = None,
        thresholds: int | None = None,
        fpr_range: Sequence[float] = (0.0, 1.0),
        weight: Callable[[Tensor], Tensor] | None = None,
        *,
        reduction: str = "mean",
        schedule: int = 0,
        memory: int = 0,
        gather: bool = False,
        validate: bool = False,
    ) -> None:
        super().__init__(density, reduction, memory, gather, validate, schedule)
        ends = arguments.pair("fpr_range", fpr_range)
        low, high = (arguments.number("fpr_range", end, 0, 1, closed=True) for end in ends)
        if low >= high:
            raise ValueError(f"`fpr_range` must run from a lower rate to a higher one; found {fpr_range!r}.")
        if not (weight is None or callable(weight)):
            raise ValueError(
                "`weight` must be a function of the rate. For rows, pass `sample_weight=` to the call."
            )
        self._fpr_range = (low, high)
        self._weight = None if weight is None else RateWeight(weight, low, high)
        self.thresholds = thresholds

    @property
    def thresholds(self) -> int:
        return len(self.points.rates)

    @thresholds.setter
    def thresholds(self, count: int | None) -> None:
        whole_curve = count is None and self._fpr_range == (0, 1) and self._weight is None
        count = _THRESHOLDS if count is None else arguments.whole_number("thresholds", count, 1)
        self.points.move_to(*points.grid(count, *self._fpr_range, self._weight), whole_curve)

    def extra_repr(self) -> str:
        if self.points.whole_curve:
            return repr(self.density)
        return f"{self.density}, thresholds={self.thresholds}, fpr_range={self._fpr_range}"


class TargetRateLoss(ROLLLoss):
    """A loss at one operating point, or at a bell of them around it."""

    _rate: float

    @property
    def spread(self) -> float:
        return self._spread

    @spread.setter
    def spread(self, spread: float) -> None:
        self._spread = arguments.number("spread", spread, 0, closed=True)
        self.points.move_to(*points.bell(self._rate, self._spread))

    def extra_repr(self) -> str:
        target = f"tpr={1 - self._rate:g}" if self.mirrored else f"fpr={self._rate:g}"
        return f"{target}, density={self.density}, spread={self.spread:g}"


class TPRAtFPRLoss(TargetRateLoss):
    """1 - TPR at the false-positive rate `fpr`.

    A `spread` above 0 is the standard deviation of a bell of rates around the target. See `ROLLLoss` for the
    other arguments.
    """

    def __init__(
        self,
        fpr: float = 0.1,
        density: Density | None = None,
        spread: float = 0.0,
        *,
        reduction: str = "mean",
        schedule: int = 0,
        memory: int = 0,
        gather: bool = False,
        validate: bool = False,
    ) -> None:
        super().__init__(density, reduction, memory, gather, validate, schedule)
        self._rate = arguments.number("fpr", fpr, 0, 1)
        self.spread = spread


class FPRAtTPRLoss(TargetRateLoss):
    """The FPR at the true-positive rate `tpr`: the mirror image of `TPRAtFPRLoss`."""

    mirrored = True

    def __init__(
        self,
        tpr: float = 0.9,
        density: Density | None = None,
        spread: float = 0.0,
        *,
        reduction: str = "mean",
        schedule: int = 0,
        memory: int = 0,
        gather: bool = False,
        validate: bool = False,
    ) -> None:
        super().__init__(density, reduction, memory, gather, validate, schedule)
        self._rate = 1 - arguments.number("tpr", tpr, 0, 1)
        self.spread = spread
