"""How rows are held out, so that a fit has seen nothing that is tied to the rows that test it."""

from dataclasses import dataclass

import numpy as np

from rollbench.base.randomness import stream
from rollbench.tables.ties.groups import chained, joined, released, renumbered, surplus, too_large

#: If a fit would be left with less of the table than this, the folds are cut along both ties.
_LEAST_SEEN = 0.3


@dataclass(frozen=True, eq=False)
class Split:
    #: Each lies in one fold.
    groups: np.ndarray
    #: Ties that run across the groups, as one text that many users post does. A fit leaves out the rows that
    #: they tie to those that test it.
    across: tuple[np.ndarray, ...] = ()

    def __getitem__(self, rows: np.ndarray) -> "Split":
        return Split(renumbered(self.groups[rows]), tuple(renumbered(tie[rows]) for tie in self.across))

    def with_tie(self, tie: np.ndarray, labels: np.ndarray) -> "Split":
        if not surplus(tie := released(tie, too_large(tie, labels))):
            return self
        both = joined(self.groups, tie)
        if chained(both, (self.groups, tie), labels).any():
            return Split(self.groups, (*self.across, tie))
        return Split(both, self.across)

    def apart_from(self, held_out: np.ndarray) -> np.ndarray:
        """The rows that nothing ties to the marked ones."""
        ties = (self.groups, *self.across)
        return np.all([np.bincount(tie, weights=held_out)[tie] == 0 for tie in ties], axis=0)

    def folds(self, labels: np.ndarray, count: int, seed: int, times: np.ndarray | None = None) -> np.ndarray:
        """A fold for each row. There are more where ties cross densely, as raters and items do."""
        folds = dealt(self.groups, labels, count, seed, times)
        if not self.across or self.apart_from(folds == folds[0]).mean() >= _LEAST_SEEN:
            return folds
        ties = (self.groups, *self.across)
        side = 3 if len(ties) == 2 else 2
        sides = [dealt(tie, labels, side, seed) for tie in ties]
        return renumbered(side ** np.arange(len(ties)) @ sides)


def scarce(labels: np.ndarray) -> np.ndarray:
    """The rows that limit what a test can show: those of the rarer of two classes, or all of many classes."""
    if labels.max() > 1:
        return labels >= 0
    return np.asarray(labels == int((labels == 1).sum() <= (labels == 0).sum()))


def dealt(
    groups: np.ndarray, labels: np.ndarray, count: int, seed: int, times: np.ndarray | None = None
) -> np.ndarray:
    """A fold for each row. Groups stay whole, and classes are spread evenly.

    With `times`, the folds are periods with as many `scarce` rows each.
    """
    groups = renumbered(groups)
    sizes = np.bincount(groups)
    if times is not None:
        middles = (np.bincount(groups, weights=times) / sizes)[groups]
        rarer = middles[scarce(labels)]
        cuts = np.quantile(rarer if len(rarer) else middles, np.arange(1, count) / count, method="higher")
        return cuts.searchsorted(middles, "right")
    strata = np.full(len(sizes), labels.min())
    np.maximum.at(strata, groups, labels)
    order = stream(seed, "folds").permutation(len(sizes))
    loads = np.bincount(groups, weights=labels == strata[groups])
    folds = np.empty(len(sizes), dtype=np.intp)
    for stratum in np.unique(strata):
        members = order[strata[order] == stratum]
        # A few large groups must not leave a fold without any, so none counts as more than a fold's share.
        own = np.minimum(loads[members], np.sort(loads[members])[-min(count, len(members))])
        folds[members] = (own.cumsum() - own) * count // own.sum()
    return folds[groups]
