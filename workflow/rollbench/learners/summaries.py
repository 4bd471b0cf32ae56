"""Linear models that turn terms, embeddings and many-valued categories into a few scores.

They learn from labels. So each is fitted on one run's training and validation rows, and each of those is
scored by a fit that left it out: otherwise the learner after it would trust the score too much.
"""

import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import logit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from rollbench.base.mixed import dense_of, sparse_of
from rollbench.base.randomness import stream
from rollbench.base.settings import Block
from rollbench.learners.data import TRAIN, VALIDATION, Arrays, Run
from rollbench.learners.scorers import Summary

#: From rows, their labels and how much each counts, to weights and a bias.
Fit = Callable[[sparse.csr_array, np.ndarray, np.ndarray], tuple[np.ndarray, float]]

_FOLDS, _LARGE_FOLDS = 5, 3
#: Past this many values a fit is slow, and some rows fewer matter little.
_LARGE = 2_000_000
#: Of the ridge penalty: the reciprocal of scikit-learn's C.
_FOR_TERMS, _FOR_CATEGORIES = 2, 10
#: Rows of the rarer class. With fewer, a score for each column only adds noise to their joint one.
_ENOUGH_FOR_EACH = 500
#: A term's share of positives counts as if so many more texts, with the table's share, had it.
_PRIOR_TEXTS = 5
#: The squared length of a text's row, in which words and characters have 1 each. An embedding gets as much.
_WEIGHT_OF_TEXT = 2
#: liblinear has one random generator for the whole process.
_one_at_a_time = threading.Lock()


def _logistic(
    rows: sparse.csr_array, labels: np.ndarray, counts: np.ndarray, strength: float
) -> tuple[np.ndarray, float]:
    model = LogisticRegression(
        C=1 / strength,
        class_weight="balanced",
        solver="liblinear",
        dual=True,
        tol=0.1,
        max_iter=20,
        random_state=0,
    )
    # The ranking settles long before the weights do.
    with _one_at_a_time, warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(rows, labels, counts)
    return model.coef_[0], float(model.intercept_[0])


def _by_telling_terms(
    rows: sparse.csr_array, labels: np.ndarray, counts: np.ndarray, terms: int
) -> tuple[np.ndarray, float]:
    """The first `terms` columns are stretched by how far each leans to one class, after Wang and Manning
    (2012). That spares the telling ones from the penalty."""
    holders = np.bincount(rows.indices, minlength=rows.shape[1])
    positives, share = np.bincount(rows[labels == 1].indices, minlength=rows.shape[1]), labels.mean()
    leaning = np.abs(logit((positives + _PRIOR_TEXTS * share) / (holders + _PRIOR_TEXTS)) - logit(share))
    masses = np.bincount(rows.indices, weights=rows.data**2, minlength=rows.shape[1])[:terms]
    stretch = np.ones(rows.shape[1])
    if (stretched_mass := masses @ leaning[:terms]) > 0:
        stretch[:terms] = np.sqrt(leaning[:terms] * masses.sum() / stretched_mass)
    stretched = sparse.csr_array((rows.data * stretch[rows.indices], rows.indices, rows.indptr), rows.shape)
    weights, bias = _logistic(stretched, labels, counts, _FOR_TERMS)
    return weights * stretch, bias


def _shares(rows: sparse.csr_array, labels: np.ndarray, row_counts: np.ndarray) -> tuple[np.ndarray, float]:
    """Each category's share of positives less the table's, shrunk by how much of its gap chance explains."""
    counts, share = row_counts @ rows, np.average(labels, weights=row_counts)
    surplus, noise = (row_counts * labels) @ rows - counts * share, share * (1 - share)
    seen = counts > 0
    # The variance between categories, by the method of moments.
    excess = (surplus[seen] ** 2 / counts[seen]).sum() - seen.sum() * noise
    between = max(excess / max(counts.sum(), 1), noise / 200, 1e-12)
    return surplus / (counts + max(noise / between, 1)), 0


class _Design(NamedTuple):
    """Some features, and how they are summed up."""

    sparse: Sequence[Block]
    dense: Sequence[Block]
    fit: Fit


def _designs(data: Arrays, labels: np.ndarray) -> Iterator[_Design]:
    if data.terms or data.embeddings:
        terms = len(columns_of(data.terms))
        yield _Design(data.terms, data.embeddings, partial(_by_telling_terms, terms=terms))
    if len(data.categories) == 1 or np.bincount(labels).min() >= _ENOUGH_FOR_EACH:
        yield from (_Design([block], [], _shares) for block in data.categories)
    if len(data.categories) > 1:
        yield _Design(data.categories, [], partial(_logistic, strength=_FOR_CATEGORIES))


def is_one_score(data: Arrays) -> bool:
    """Whether all that a learner gets of these data is a single summary's score."""
    has_others = data.features.shape[1] > len(columns_of(data.embeddings))
    return not has_others and len(list(_designs(data, data.labels))) == 1


def columns_of(blocks: Sequence[Block]) -> np.ndarray:
    return np.concatenate([np.empty(0), *(np.arange(*block) for block in blocks)]).astype(np.int32)


def _folds(data: Arrays, run: Run, rows: np.ndarray, count: int) -> np.ndarray:
    """A fold for each of `rows`. Classes are spread evenly, and groups stay whole."""
    _, units = np.unique(rows if data.groups is None else data.groups[rows], return_inverse=True)
    has_positive = np.bincount(units, weights=run.labels[rows]) > 0
    order = np.lexsort((stream(run.seed, "folds").random(len(has_positive)), has_positive))
    return (np.argsort(order) % count)[units]


def _embeddings(features: np.ndarray, blocks: Sequence[Block]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Their scaled values, means and scales. Each is scaled as a whole."""
    values = features[:, columns_of(blocks)]
    known = ~np.isnan(values)
    means = (values.sum(0, where=known) / np.maximum(known.sum(0), 1)).astype(np.float32)
    values = np.nan_to_num(values - means)
    scales, start = np.ones(len(means), dtype=np.float32), 0
    for first, end in blocks:
        own = slice(start, start + end - first)
        scales[own] = np.sqrt(_WEIGHT_OF_TEXT / (values[:, own].var(0).sum() or 1))
        start = own.stop
    return values * scales, means, scales


def _left_out_scores(
    fit: Fit, rows: sparse.csr_array, labels: np.ndarray, counts: np.ndarray, folds: np.ndarray
) -> np.ndarray:
    scores = np.zeros(len(labels))
    for held in (folds == fold for fold in np.unique(folds)):
        if len(np.unique(labels[~held])) == 2:
            weights, bias = fit(rows[~held], labels[~held], counts[~held])
            scores[held] = rows[held] @ weights + bias
    return scores


def fit_summaries(data: Arrays, run: Run) -> tuple[tuple[Summary, ...], np.ndarray]:
    """The summaries, and their scores for every row of the data."""
    train = np.flatnonzero(np.isin(run.parts, (TRAIN, VALIDATION)))
    labels, inputs = run.labels[train], data.inputs[train]
    counts = np.ones(len(train)) if data.weights is None else data.weights[train]
    summaries, scores = [], []
    for design in _designs(data, labels):
        columns = columns_of(design.sparse)
        rows = sparse_of(inputs)[:, columns]
        embedded, means, scales = _embeddings(dense_of(inputs), design.dense)
        if design.dense:
            rows = sparse.hstack([rows, sparse.csr_array(embedded)], format="csr")
        weights, bias = design.fit(rows, labels, counts)
        of_sparse, of_dense = np.split(weights.astype(np.float32), [len(columns)])
        summaries.append(
            Summary(columns, of_sparse, columns_of(design.dense), means, of_dense * scales, bias)
        )
        scores.append(summaries[-1].score(data.inputs))
        folds = _folds(data, run, train, _LARGE_FOLDS if rows.nnz > _LARGE else _FOLDS)
        scores[-1][train] = _left_out_scores(design.fit, rows, labels, counts, folds)
    return tuple(summaries), np.column_stack(scores).astype(np.float32)
