"""Training any learner on a user's table with text, images or many-valued categories."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from weakref import WeakKeyDictionary

import numpy as np

from rollbench.learners.data import UNUSED, Arrays, Run
from rollbench.learners.interface import Fitted, Learner
from rollbench.learners.scorers import Linear, Summarised, Summary

#: These do better on an embedding's score alone than with its hundreds of columns beside it.
_WITHOUT_EMBEDDINGS = ("blend", "boosting", "forest", "logistic")
_CELLS_AT_ONCE = 10_000_000
#: The summaries of a run and their scores, which all its learners share.
_summarised: WeakKeyDictionary[Run, tuple[tuple[Summary, ...], np.ndarray]] = WeakKeyDictionary()


def fit_runs(learner: Learner, data: Arrays, runs: Sequence[Run]) -> Iterator[tuple[Run, Fitted]]:
    """As `learner.fit`. Where the table has wide blocks, each run gets their scores as more features."""
    if data.sparse is None and not data.embeddings:
        yield from learner.fit(data, runs)
        return
    from rollbench.learners.summaries import columns_of, fit_summaries

    kept, blocks = np.arange(data.features.shape[1]), data.blocks
    if learner.training.method in _WITHOUT_EMBEDDINGS:
        kept, blocks = np.delete(kept, columns_of(data.embeddings)), ()

    def width(run: Run) -> int:
        if run not in _summarised:
            _summarised[run] = fit_summaries(data, run)
        return len(_summarised[run][0])

    cells = len(data.labels) * (len(kept) + len(data.categories) + 2)
    # Networks train many runs in little more time than one.
    is_network = ".neural." in type(learner).__module__
    at_once = max(_CELLS_AT_ONCE // cells, 1) if is_network else 1
    for start in range(0, len(runs), at_once):
        # A run with more positives may have more summaries.
        for _, alike in groupby(sorted(runs[start : start + at_once], key=width), width):
            together = list(alike)
            copies = Arrays(
                np.vstack([np.hstack([data.features[:, kept], _summarised[run][1]]) for run in together]),
                np.tile(data.labels, len(together)),
                blocks,
                None if data.weights is None else np.tile(data.weights, len(together)),
            )
            originals = {_on_copy(run, number, len(together)): run for number, run in enumerate(together)}
            for moved, fitted in learner.fit(copies, list(originals)):
                yield originals[moved], _behind(kept, _summarised[originals[moved]][0], fitted)


def _behind(kept: np.ndarray, summaries: tuple[Summary, ...], fitted: Fitted) -> Fitted:
    if len(kept) + len(summaries) == 1:
        fitted = _upright(fitted)
    members = {name: _behind(kept, summaries, member) for name, member in fitted.members.items()}
    scorer = fitted.scorer and Summarised(kept, summaries, fitted.scorer)
    return replace(fitted, scorer=scorer, members=members)


def _upright(fitted: Fitted) -> Fitted:
    """With few positives, a summary's left-out scores may fall with the label by chance. A line that is
    fitted to that one score must not turn it upside down."""
    line, scores = fitted.scorer, fitted.test_scores
    if not isinstance(line, Linear) or line.weights.item() >= 0 or scores is None:
        return fitted
    upright = Linear(line.means, -line.weights, -line.bias)
    return replace(fitted, scorer=upright, test_scores=-scores, validation_auc=1 - fitted.validation_auc)


def _on_copy(run: Run, number: int, count: int) -> Run:
    """Each run has its own scores, and so its own copy of the rows."""
    parts = np.full((count, len(run.parts)), UNUSED, dtype=run.parts.dtype)
    parts[number] = run.parts
    return replace(run, parts=parts.ravel(), labels=np.tile(run.labels, count))
