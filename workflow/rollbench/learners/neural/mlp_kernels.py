"""Both passes of MLPs whose hidden layers are 32 wide, compiled for the CPU, in float32.

A BLAS packs its operands, and autograd then passes over the activations a dozen times, which together cost as
much as such narrow products. Here one network at a time stays in cache. A row of `weights` is laid out as in
`StackedMLP`, so that all but its last bias is a matrix of 32 columns.
"""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numba
import numpy as np

from rollbench.learners.compiling import compiled
from rollbench.learners.neural import lanes
from rollbench.learners.neural.lanes import WIDTH, add_scaled, dot, gated, load, store, zeros

#: Rows of the right-hand matrix that stay in the first-level cache.
_BLOCK = 96
_SAMPLED_ROWS, _FEWEST_SPARSE_FEATURES, _DENSEST = 32, 32, 0.35
_inner = numba.njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)  # type: ignore[call-overload]


class Sparse(NamedTuple):
    """A matrix by rows: row i has `values[starts[i]:starts[i + 1]]`, in the columns that `places` names."""

    starts: np.ndarray
    places: np.ndarray
    values: np.ndarray


def _cached(function: Callable[..., Any]) -> Callable[..., Any]:
    # Numba names the cache after the function, and would miss an edit to the other file.
    function.__qualname__ += hashlib.sha256(Path(lanes.__file__).read_bytes()).hexdigest()[:8]
    return compiled(function)


@_inner
def _product(a: np.ndarray, b: np.ndarray, start: Any, out: np.ndarray, rectify: bool) -> None:
    """out = start + a @ b. Two rows at once keep the multipliers busy; an odd last row is done twice."""
    rows, depth = a.shape
    for first in range(0, depth, _BLOCK):
        end = min(first + _BLOCK, depth)
        for i in range(0, rows, 2):
            j = min(i + 1, rows - 1)
            x, y = (load(out, i), load(out, j)) if first else (start, start)
            # Unsigned indices are not checked for counting from the end.
            for n in range(np.uintp(first), np.uintp(end)):
                row = load(b, n)
                x, y = add_scaled(x, a[np.uintp(i), n], row), add_scaled(y, a[np.uintp(j), n], row)
            if rectify and end == depth:
                x, y = gated(x, x), gated(y, y)
            store(out, i, x)
            store(out, j, y)


@_inner
def _add_sparse_row(total: Any, a: Sparse, row: int, b: np.ndarray) -> Any:
    for n in range(a.starts[row], a.starts[row + 1]):
        total = add_scaled(total, a.values[n], load(b, a.places[n]))
    return total


@_inner
def _transpose(matrix: np.ndarray, out: np.ndarray) -> None:
    for first in range(0, matrix.shape[0], WIDTH):
        for j in range(matrix.shape[1]):
            for i in range(np.uintp(first), np.uintp(min(first + WIDTH, matrix.shape[0]))):
                out[j, i] = matrix[i, j]


@_cached
def compress(inputs: np.ndarray) -> tuple[np.ndarray, Sparse, Sparse]:
    """Each column's common value, and the differences from it, by rows and by columns.

    Standardising hides that indicator columns are mostly one value. If these are not, the matrices are empty.
    """
    rows, features = inputs.shape
    sampled, differing = min(rows, _SAMPLED_ROWS), 0
    common = np.empty((1, features), np.float32)
    for k in range(features):
        lead = 0
        for r in range(sampled):  # Boyer and Moore's majority vote
            common[0, k] = common[0, k] if lead else inputs[r, k]
            lead += 1 if inputs[r, k] == common[0, k] else -1
        for r in range(sampled):
            differing += inputs[r, k] != common[0, k]
    if features < _FEWEST_SPARSE_FEATURES or differing > _DENSEST * sampled * features:
        rows = features = 0
    by_row, count = _empty(rows, rows * features + 1), np.uintp(0)
    for r in range(rows):
        for k in range(features):
            by_row.places[count], by_row.values[count] = k, inputs[r, k] - common[0, k]
            count += np.uintp(inputs[r, k] != common[0, k])
        by_row.starts[r + 1] = count
    by_column = _empty(features + 1, np.intp(count))
    # A counting sort. Column k's cursor is starts[k + 1], which thus ends as the next column's start.
    for n in range(count):
        by_column.starts[by_row.places[n] + 2] += 1
    for k in range(features):
        by_column.starts[k + 2] += by_column.starts[k + 1]
    for r in range(rows):
        for n in range(by_row.starts[r], by_row.starts[r + 1]):
            cursor = by_row.places[n] + 1
            place = by_column.starts[cursor]
            by_column.places[place], by_column.values[place] = r, by_row.values[n]
            by_column.starts[cursor] += 1
    return common, by_row, by_column


@_inner
def _empty(rows: int, size: int) -> Sparse:
    return Sparse(np.zeros(rows + 1, np.uintp), np.empty(size, np.uint32), np.empty(size, np.float32))


@_cached
def forward(
    inputs: np.ndarray,
    common: np.ndarray,
    by_row: Sparse,
    weights: np.ndarray,
    hidden: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Fill `hidden` (runs, layers, rows, 32) and `scores` (runs, rows), for runs that share their inputs."""
    rows, features = inputs.shape
    matrix = np.empty((max(features, WIDTH), WIDTH), np.float32)
    for run in range(len(weights)):
        own = weights[run, :-1].reshape(-1, WIDTH)
        values, first = inputs, 0
        for layer in range(hidden.shape[1]):
            bias, out = first + values.shape[1], hidden[run, layer]
            _transpose(own[first:bias].reshape(WIDTH, -1), matrix)
            if layer or len(by_row.starts) == 1:
                _product(values, matrix, load(own, bias), out, True)
            else:
                _product(common, matrix, load(own, bias), out, False)
                start = load(out, 0)
                for r in range(rows):
                    total = _add_sparse_row(start, by_row, r, matrix)
                    store(out, r, gated(total, total))
            values, first = out, bias + 1
        last, last_bias = load(own, first), weights[run, -1]
        for r in range(rows):
            scores[run, r] = dot(load(values, r), last) + last_bias


@_cached
def backward(
    inputs: np.ndarray,
    common: np.ndarray,
    by_column: Sparse,
    weights: np.ndarray,
    hidden: np.ndarray,
    slopes: np.ndarray,
    gradients: np.ndarray,
) -> None:
    """Fill `gradients`, shaped as `weights`, from the loss's `slopes` (runs, rows) along the scores."""
    rows, features = inputs.shape
    matrix = np.empty((features, WIDTH), np.float32)
    pull, below = np.empty((rows, WIDTH), np.float32), np.empty((rows, WIDTH), np.float32)
    for run in range(len(weights)):
        own, gradient = weights[run, :-1].reshape(-1, WIDTH), gradients[run, :-1].reshape(-1, WIDTH)
        end, top = len(own) - 1, hidden[run, -1]
        last, total, slope_sum = load(own, end), zeros(), 0.0
        for r in range(rows):
            slope = slopes[run, r]
            total, slope_sum = add_scaled(total, slope, load(top, r)), slope_sum + slope
            store(pull, r, add_scaled(zeros(), slope, last))
        store(gradient, end, total)
        gradients[run, -1] = slope_sum
        for layer in range(hidden.shape[1] - 1, -1, -1):
            values, total = hidden[run, layer], zeros()
            for r in range(rows):
                passed = gated(load(values, r), load(pull, r))
                store(pull, r, passed)
                total = add_scaled(total, 1, passed)
            store(gradient, end - 1, total)
            if layer:
                end -= WIDTH + 1
                _product(pull.T, hidden[run, layer - 1], zeros(), gradient[end:], False)
                _product(pull, own[end : end + WIDTH].copy(), zeros(), below, False)  # The copy is aligned.
                pull, below = below, pull
        if len(by_column.starts) == 2:
            _product(inputs.T, pull, zeros(), matrix, False)
        else:
            for k in range(features):
                store(
                    matrix, k, _add_sparse_row(add_scaled(zeros(), common[0, k], total), by_column, k, pull)
                )
        _transpose(matrix, gradient[:features].reshape(WIDTH, -1))
