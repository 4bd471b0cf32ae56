"""What a column weighs in a row's score: how far that moves when the column is given a typical value."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rollbench.base.mixed import Inputs, Mixed, dense_of
from rollbench.base.randomness import stream
from rollbench.model.fitting.columns import as_columns
from rollbench.model.predicting.saved import Influence, Model
from rollbench.tables.columns.column_features import Quantity
from rollbench.tables.columns.encoder import Span

#: Every column costs one more scoring of a row. So a row's reasons are sought among the weightiest columns,
#: and those are found on as many rows as so many scorings allow.
_CANDIDATES, _SCORINGS = 30, 8000
_FEWEST_ROWS, _MOST_ROWS = 30, 1000
_NAMED = 3
#: A column that weighs less than this part of the row's weightiest is no reason.
_NEGLIGIBLE = 0.05


def _made_typical(inputs: Inputs, span: Span, typical: np.ndarray) -> Inputs:
    """A text then has no terms, and a category of many is none of them."""
    dense = dense_of(inputs).copy()
    dense[:, slice(*span.dense)] = typical[slice(*span.dense)]
    if not isinstance(inputs, Mixed):
        return dense
    sparse, (start, end) = inputs.sparse.copy(), span.sparse
    sparse.data[(sparse.indices >= start) & (sparse.indices < end)] = 0
    return Mixed(dense, sparse)


def _effects(model: Model, inputs: Inputs, spans: Sequence[Span], typical: np.ndarray) -> np.ndarray:
    """(rows, columns). Of many classes, it is on the lead of the predicted one over their mean."""
    scores = model.scores(inputs)
    shares: np.ndarray | float = 1
    if scores.ndim == 2:
        shares = model.flags(scores) - 1 / scores.shape[1]
    moves = (scores - model.scores(_made_typical(inputs, span, typical)) for span in spans)
    return np.column_stack([as_columns(move * shares).sum(1) for move in moves])


def with_influence(model: Model, inputs: Inputs) -> Model:
    """`inputs` are the rows that it was fitted on."""
    spans = model.encoder.spans
    order = stream(0, "rows").permutation(len(inputs))
    sample = np.ma.masked_invalid(dense_of(inputs)[order[:_MOST_ROWS]])
    typical = sample.mean(axis=0).filled(0)
    for column, (first, _), _ in spans:
        if isinstance(column, Quantity) and sample[:, first].count():
            typical[first] = np.median(sample[:, first].compressed())
    count = int(np.clip(_SCORINGS // len(spans), _FEWEST_ROWS, _MOST_ROWS))
    weights = np.abs(_effects(model, inputs[order[:count]], spans, typical)).mean(0)
    shares = weights / (weights.sum() or 1)
    return replace(model, influence=Influence(typical=typical.tolist(), shares=shares.tolist()))


def shares_by_column(model: Model) -> list[tuple[str, float]]:
    """Each column's share of all the weight, the largest first."""
    names = [column.name for column in model.encoder.columns]
    shares = zip(names, model.influence.shares, strict=True) if model.influence else ()
    return sorted(shares, key=lambda pair: -pair[1])


def reasons(model: Model, inputs: Inputs) -> list[str]:
    """For each row, words such as "debt (+1.20); income (-0.31)"."""
    spans = model.encoder.spans
    if model.influence:
        typical = np.array(model.influence.typical)
        spans = [spans[place] for place in np.argsort(model.influence.shares)[::-1][:_CANDIDATES]]
    else:  # Version 1 kept no typical values, so a missing one stands in.
        typical = np.full(len(model.encoder.feature_names), np.nan)
    words = []
    for effects in _effects(model, inputs, spans, typical):
        sizes = np.abs(effects)
        named = [place for place in np.argsort(-sizes)[:_NAMED] if sizes[place] > _NEGLIGIBLE * sizes.max()]
        words.append("; ".join(f"{spans[place].column.name} ({effects[place]:+.2f})" for place in named))
    return words
