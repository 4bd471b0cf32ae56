"""The one form in which densities see a batch, and the checks on the way to it."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor


class Batch(NamedTuple):
    """Tensors of shape (columns, rows). Each column is a binary problem of its own."""

    scores: Tensor
    positive: Tensor
    weight: Tensor | None

    def class_weights(self, dtype: torch.dtype) -> Tensor:
        """(2, columns, rows): each row's weight as a negative, then as a positive."""
        members = torch.stack([~self.positive, self.positive]).to(dtype)
        return members if self.weight is None else members * self.weight.to(dtype)

    def has_both_classes(self) -> Tensor:
        members = torch.stack([~self.positive, self.positive])
        return (members if self.weight is None else members & (self.weight > 0)).any(-1).all(0)


def widest_float(device: torch.device) -> torch.dtype:
    return torch.float32 if device.type == "mps" else torch.float64


def named_columns(chosen: Tensor) -> str:
    """Such as "column 1" or "columns 0, 4", counted from 0."""
    numbers = chosen.nonzero()[:, 0].tolist()
    return f"column{'s' if len(numbers) > 1 else ''} {', '.join(map(str, numbers))}"


def as_tensor(name: str, values: Tensor | ArrayLike) -> Tensor:
    """Also of a pandas column or table, whose rows count by position and not by their index."""
    if isinstance(values, Tensor) or not hasattr(values, "__array__"):
        return torch.as_tensor(values)
    array = np.asarray(values)
    try:
        # A copy, since torch takes no array that is read-only, reversed or of another byte order.
        dtype = array.dtype.newbyteorder("=") if array.dtype.kind in "biuf" else np.float64
        return torch.from_numpy(np.array(array, dtype))
    except (TypeError, ValueError) as error:
        raise ValueError(f"`{name}` must hold numbers: {error}") from None


def as_columns(scores: Tensor, labels: Tensor, weight: Tensor | None) -> tuple[Tensor, Tensor, Tensor | None]:
    """Check types and shapes, and turn each input into (columns, rows), with scores in float32 or better."""
    _require_tensor("scores", scores, scores)
    _require_tensor("labels", labels, scores)
    if not scores.is_floating_point():
        raise ValueError(f"`scores` must be floating point; found {scores.dtype}. Scores come before labels.")
    shapes: tuple[tuple[int, ...], ...] = ()
    if scores.ndim in (1, 2):
        rows = scores.shape[0]
        single = scores.ndim == 1 or scores.shape[1] == 1
        shapes = ((rows,), (rows, 1)) if single else (tuple(scores.shape),)
    if tuple(labels.shape) not in shapes:
        if shapes and scores.ndim == 2 and tuple(labels.shape) in ((rows,), (rows, 1)):
            raise ValueError(
                f"`scores` and `labels` have shapes {tuple(scores.shape)} and {tuple(labels.shape)}. "
                + _how_to_pass_classes(scores.shape[1])
            )
        raise ValueError(
            "`scores` and `labels` must each have shape (n,) or (n, 1), or both (n, C); "
            f"found {tuple(scores.shape)} and {tuple(labels.shape)}."
        )
    if weight is not None:
        _require_tensor("sample_weight", weight, scores)
        if tuple(weight.shape) not in ((rows,), *shapes):
            raise ValueError(
                f"`sample_weight` must have shape ({rows},) or that of the scores, {tuple(scores.shape)}; "
                f"found {tuple(weight.shape)}."
            )
    if scores.dtype not in (torch.float32, torch.float64):
        scores = scores.float()
    scores = _transposed(scores)
    if weight is not None:
        weight = _transposed(weight.detach()).to(widest_float(scores.device)).expand_as(scores)
    return scores, _transposed(labels), weight


def is_one_column_on_cpu(scores: Tensor, labels: Tensor, weight: Tensor | None) -> bool:
    """Whether NumPy can hand these tensors to a compiled kernel, with no check but the kernel's own."""
    if torch.compiler.is_compiling() or not isinstance(scores, Tensor):
        return False
    shapes = ((scores.numel(),), (scores.numel(), 1))
    for given in (scores, labels) if weight is None else (scores, labels, weight):
        if (
            not (isinstance(given, Tensor) and given.is_cpu and given.shape in shapes)
            or given.dtype == torch.bfloat16
        ):
            return False
    return scores.dtype in (torch.float32, torch.float64)


def checked(scores: Tensor, labels: Tensor, weight: Tensor | None) -> Batch:
    """Read the labels and weights, which waits for the device, and refuse invalid ones."""
    values = labels.detach().cpu()
    found = (values.float() if values.dtype == torch.bfloat16 else values).numpy()
    positive = found == 1
    valid = positive | (found == 0)
    if weight is not None:
        weights = weight.cpu().numpy()
        usable = np.isfinite(weights) & (weights >= 0)
        if not usable.all():
            raise ValueError(f"`sample_weight` must be finite and 0 or more; found {weights[~usable][0]:g}.")
        valid |= weights == 0
    if not valid.all():
        distinct = np.unique(found)
        listed = ", ".join(f"{value:g}" for value in distinct[:6]) + (", ..." if len(distinct) > 6 else "")
        are_classes = distinct[0] >= 0 and distinct[-1] < np.inf and (distinct == distinct.round()).all()
        advice = f" {_how_to_pass_classes(int(distinct[-1]) + 1)}" if are_classes else ""
        raise ValueError(f"`labels` must be 0 or 1; found {listed}.{advice}")
    return Batch(scores, torch.from_numpy(positive) if scores.is_cpu else labels == 1, weight)


def unchecked(scores: Tensor, labels: Tensor, weight: Tensor | None) -> Batch:
    """Without reading any value, make the score NaN wherever `checked` would have refused the row."""
    positive = labels == 1
    valid = positive | (labels == 0)
    if weight is not None:
        usable = weight.isfinite() & (weight >= 0)
        valid, weight = valid & usable, torch.where(usable, weight, 1.0)
    return Batch(scores + torch.where(valid, 0.0, torch.nan).to(scores.dtype), positive, weight)


def _how_to_pass_classes(count: int) -> str:
    if count == 2:
        return "For two classes with a score each, pass `scores[:, 1] - scores[:, 0]` as the scores."
    return (
        f"If the labels are class indices, pass `torch.nn.functional.one_hot(labels, {count})` with a column "
        "of scores for each class, or `labels == k` for class k against the rest."
    )


def _require_tensor(name: str, value: Tensor, scores: Tensor) -> None:
    if not isinstance(value, Tensor):
        raise ValueError(f"`{name}` must be a tensor; found {type(value).__name__}.")
    if value.device != scores.device:
        raise ValueError(f"`{name}` is on {value.device}, but the scores are on {scores.device}.")


def _transposed(values: Tensor) -> Tensor:
    return values.unsqueeze(0) if values.ndim == 1 else values.t()
