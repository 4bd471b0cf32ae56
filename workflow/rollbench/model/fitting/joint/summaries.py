"""Terms, embeddings and many-valued categories as a score for each class.

One ridge regression fits every class against the rest, so each pass over the rows serves them all.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import logit

from rollbench.base.mixed import dense_of, sparse_of
from rollbench.base.settings import Block
from rollbench.learners.data import TRAIN, VALIDATION, Arrays, Run
from rollbench.learners.summaries import columns_of
from rollbench.model.predicting.joint_scorers import JointSummary
from rollbench.tables.ties.split import dealt

#: Strong and fixed, since validation on labels that a rule made would reward learning the rule.
_PENALTY = 8
#: Conjugate gradients take the weightiest directions first, and the ranking has settled by then.
_STEPS_FOR_TERMS, _STEPS_FOR_EMBEDDINGS = 8, 25
_FOLDS = 3
#: A term's share of a class counts as if so many more texts, with the table's share, had it.
_PRIOR_TEXTS = 5
#: The squared length of a text's row. An embedding gets as much.
_WEIGHT_OF_TEXT = 2


class Design(NamedTuple):
    """Features that are summed up together."""

    sparse: Sequence[Block]
    dense: Sequence[Block]


def designs(data: Arrays) -> Iterator[Design]:
    if data.terms or data.embeddings:
        yield Design(data.terms, data.embeddings)
    if data.categories:
        yield Design(data.categories, [])


def plain_columns(data: Arrays) -> np.ndarray:
    return np.delete(np.arange(data.features.shape[1]), columns_of(data.embeddings))


def is_one_summary(data: Arrays) -> bool:
    return not len(plain_columns(data)) and len(list(designs(data))) == 1


def fit_summary(
    data: Arrays, design: Design, rows: np.ndarray, labels: np.ndarray, class_count: int
) -> JointSummary:
    """On those rows, which have these labels. All classes weigh the same."""
    sparse_columns, dense_columns = columns_of(design.sparse), columns_of(design.dense)
    terms = sparse_of(data.inputs)[rows][:, sparse_columns]
    embedded, means, scales = _scaled(dense_of(data.inputs)[np.ix_(rows, dense_columns)], design.dense)
    counts = np.ones(len(rows)) if data.weights is None else data.weights[rows]
    sizes = np.bincount(labels, counts, class_count)
    balanced = counts * sizes.sum() / np.count_nonzero(sizes) / sizes[labels]
    targets = np.eye(class_count, dtype=np.float32)[labels]
    stretch = np.vstack([_stretch(terms, targets), np.ones((len(scales), class_count))], dtype=np.float32)
    steps = _STEPS_FOR_EMBEDDINGS if design.dense else _STEPS_FOR_TERMS
    weights, bias = ridge(Features(terms, embedded), targets, balanced, stretch / _PENALTY, steps)
    weights[len(sparse_columns) :] *= scales[:, None]
    return JointSummary(sparse_columns, dense_columns, means, weights, bias)


def fit_summaries(data: Arrays, run: Run, class_count: int) -> tuple[tuple[JointSummary, ...], np.ndarray]:
    """The summaries, and their scores for every row. A row that trains is scored by a fit that left it out:
    otherwise the learner after it would trust the scores too much."""
    seen = np.flatnonzero(np.isin(run.parts, (TRAIN, VALIDATION)))
    labels, summaries, scores = run.labels[seen], [], [np.empty((len(run.parts), 0), np.float32)]
    folds = dealt(seen if data.groups is None else data.groups[seen], labels, _FOLDS, run.seed)
    for design in designs(data):
        summaries.append(fit_summary(data, design, seen, labels, class_count))
        scores.append(summaries[-1].score(data.inputs))
        for held in (folds == fold for fold in np.unique(folds)):
            if not held.all():
                without = fit_summary(data, design, seen[~held], labels[~held], class_count)
                scores[-1][seen[held]] = without.score(data.inputs[seen[held]])
    return tuple(summaries), np.hstack(scores, dtype=np.float32)


def _scaled(values: np.ndarray, blocks: Sequence[Block]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Embeddings, centred and each scaled as a whole, with their means and scales."""
    known = ~np.isnan(values)
    means = (values.sum(0, where=known) / np.maximum(known.sum(0), 1)).astype(np.float32)
    values = np.where(known, values - means, 0)
    widths = [end - start for start, end in blocks]
    variances = np.split(np.einsum("ij,ij->j", values, values) / len(values), np.cumsum(widths, dtype=int))
    scales = np.repeat([np.sqrt(_WEIGHT_OF_TEXT / (own.sum() or 1)) for own in variances[:-1]], widths)
    return np.multiply(values, scales, out=values), means, scales


def _stretch(terms: sparse.csr_array, targets: np.ndarray) -> np.ndarray:
    """How far each term leans to or from each class, after Wang and Manning (2012), with a mean of 1."""
    has_term = sparse.csr_array((np.ones_like(terms.data), terms.indices, terms.indptr), terms.shape)
    holders, shares = has_term.T @ targets, (targets.sum(0) + 0.5) / (len(targets) + 1)
    own_shares = (holders + _PRIOR_TEXTS * shares) / (holders.sum(1, keepdims=True) + _PRIOR_TEXTS)
    leaning = np.abs(logit(own_shares) - logit(shares)) + 1e-3
    masses = np.bincount(terms.indices, terms.data**2, terms.shape[1]) + 1e-9
    return np.asarray(leaning * masses.sum() / np.maximum(masses @ leaning, 1e-30))


@dataclass(frozen=True)
class Features:
    """A matrix whose first columns are sparse."""

    terms: sparse.csr_array
    dense: np.ndarray

    def times(self, weights: np.ndarray) -> np.ndarray:
        of_terms, of_dense = np.split(weights, [self.terms.shape[1]])
        return np.asarray(self.terms @ of_terms + self.dense @ of_dense)

    def transposed_times(self, values: np.ndarray) -> np.ndarray:
        return np.vstack([self.terms.T @ values, self.dense.T @ values])


def ridge(
    features: Features, targets: np.ndarray, counts: np.ndarray, variances: np.ndarray, steps: int
) -> tuple[np.ndarray, np.ndarray]:
    """Weights and biases for all columns of `targets`. A weight's penalty is 1 over its prior variance.

    SciPy's conjugate gradients take one column at a time, and would read the rows once for each.
    """
    shares, counts = (counts / counts.sum()).astype(np.float32), counts.astype(np.float32)[:, None]

    def pulled(values: np.ndarray) -> np.ndarray:
        return features.transposed_times(counts * (values - shares @ values))

    def dots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return np.maximum(np.einsum("ij,ij->j", left, right), np.float32(1e-20))

    residual = pulled(targets)
    weights, direction = np.zeros_like(residual), variances * residual
    size = dots(residual, direction)
    for _ in range(steps):
        bent = pulled(features.times(direction)) + direction / variances
        step = size / dots(direction, bent)
        weights += step * direction
        residual -= step * bent
        downhill = variances * residual
        size, before = dots(residual, downhill), size
        direction = downhill + size / before * direction
    return weights, shares @ (targets - features.times(weights))
