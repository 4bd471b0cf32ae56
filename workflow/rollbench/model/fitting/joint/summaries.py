"""Terms, embeddings and many-valued categories as a score for each class.

The scores treat the classes as about equally common, since wrong labels distort their shares most of all.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rollbench.base.mixed import dense_of, sparse_of
from rollbench.base.settings import Block
from rollbench.learners.data import TRAIN, VALIDATION, Arrays, Run
from rollbench.learners.summaries import columns_of
from rollbench.model.fitting.joint.linear import Features, naive_bayes, ridge
from rollbench.model.predicting.joint_scorers import JointSummary
from rollbench.tables.ties.split import dealt

#: Strong and fixed, since validation on labels that a rule made would reward learning the rule.
_PENALTY = 8
#: Conjugate gradients take the weightiest directions first, and the ranking has settled by then.
_STEPS_FOR_TERMS, _STEPS_FOR_EMBEDDINGS = 6, 25
_FOLDS = 3
#: The part that naive Bayes has in the scores of terms alone, and of terms beside an embedding.
_BAYES, _BAYES_BESIDE_EMBEDDING = 0.7, 0.3
#: What the logarithm of a class's rows adds to the regression's scores, in their standard deviations.
_OF_SIZE = 0.2
#: The squared length of a text's row. An embedding gets as much.
_WEIGHT_OF_TEXT = 2


class Design(NamedTuple):
    """Features that are summed up together."""

    sparse: Sequence[Block]
    dense: Sequence[Block]
    are_terms: bool


def designs(data: Arrays) -> Iterator[Design]:
    if data.terms or data.embeddings:
        yield Design(data.terms, data.embeddings, bool(data.terms))
    if data.categories:
        yield Design(data.categories, [], False)


def plain_columns(data: Arrays) -> np.ndarray:
    return np.delete(np.arange(data.features.shape[1]), columns_of(data.embeddings))


def is_one_summary(data: Arrays) -> bool:
    return not len(plain_columns(data)) and len(list(designs(data))) == 1


def fit_summary(
    data: Arrays, design: Design, rows: np.ndarray, labels: np.ndarray, class_count: int
) -> JointSummary:
    """On those rows, which have these labels."""
    sparse_columns, dense_columns = columns_of(design.sparse), columns_of(design.dense)
    terms = sparse_of(data.inputs)[rows][:, sparse_columns]
    embedded, means, scales = _scaled(dense_of(data.inputs)[np.ix_(rows, dense_columns)], design.dense)
    counts = np.ones(len(rows)) if data.weights is None else data.weights[rows]
    sizes = np.bincount(labels, counts, class_count)
    balanced = counts * sizes.sum() / np.count_nonzero(sizes) / np.maximum(sizes, 1e-9)[labels]
    targets = np.eye(class_count, dtype=np.float32)[labels]
    features, steps = Features(terms, embedded), _STEPS_FOR_EMBEDDINGS if design.dense else _STEPS_FOR_TERMS
    weights, bias = ridge(features, targets, balanced, _PENALTY, steps)
    spread = _spread(features.times(weights))
    weights, bias = weights / spread, bias / spread + _OF_SIZE * np.log(sizes + 1e-3)
    if design.are_terms and terms.nnz and terms.data.min() >= 0:  # A user's matrix may hold anything.
        part = _BAYES_BESIDE_EMBEDDING if design.dense else _BAYES
        ratios = naive_bayes(terms, targets, counts, _folds(data, rows, labels))
        weights, bias = (1 - part) * weights, (1 - part) * bias
        weights[: len(ratios)] += part * ratios / _spread(terms @ ratios)
    weights[len(sparse_columns) :] *= scales[:, None]
    return JointSummary(sparse_columns, dense_columns, means, weights, bias)


def fit_summaries(data: Arrays, run: Run, class_count: int) -> tuple[tuple[JointSummary, ...], np.ndarray]:
    """The summaries, and their scores for every row. A row that trains is scored by a fit that left it out:
    otherwise the learner after it would trust the scores too much."""
    seen = np.flatnonzero(np.isin(run.parts, (TRAIN, VALIDATION)))
    labels, summaries, scores = run.labels[seen], [], [np.empty((len(run.parts), 0), np.float32)]
    folds = _folds(data, seen, labels)
    for design in designs(data):
        summaries.append(fit_summary(data, design, seen, labels, class_count))
        scores.append(summaries[-1].score(data.inputs))
        for held in (folds == fold for fold in np.unique(folds)):
            if not held.all():
                without = fit_summary(data, design, seen[~held], labels[~held], class_count)
                scores[-1][seen[held]] = without.score(data.inputs[seen[held]])
    return tuple(summaries), np.hstack(scores, dtype=np.float32)


def _folds(data: Arrays, rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return dealt(rows if data.groups is None else data.groups[rows], labels, _FOLDS, 0)


def _spread(scores: np.ndarray) -> float:
    return max(float((scores - scores.mean(0)).std()), 1e-3)


def _scaled(values: np.ndarray, blocks: Sequence[Block]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Embeddings, centred and each scaled as a whole, with their means and scales."""
    known = ~np.isnan(values)
    means = (values.sum(0, where=known) / np.maximum(known.sum(0), 1)).astype(np.float32)
    values = np.where(known, values - means, 0)
    widths = [end - start for start, end in blocks]
    variances = np.split(np.einsum("ij,ij->j", values, values) / len(values), np.cumsum(widths, dtype=int))
    scales = np.repeat([np.sqrt(_WEIGHT_OF_TEXT / (own.sum() or 1)) for own in variances[:-1]], widths)
    return np.multiply(values, scales, out=values), means, scales
