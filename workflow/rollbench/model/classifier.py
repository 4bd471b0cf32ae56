"""The fit of `compare`, as a scikit-learn estimator. It needs no file."""

import os
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from rollbench.base.errors import UserError, require
from rollbench.base.wording import quoted
from rollbench.learners.named import built_in
from rollbench.model.estimator_input import SPARSE, SparseLayout, read_weights, read_y
from rollbench.model.fitting import columns
from rollbench.model.fitting.choices import Choices
from rollbench.model.fitting.fit import fit
from rollbench.model.fitting.suspects import suggestions, suspects
from rollbench.model.folder import access, names
from rollbench.model.folder.rows import Rows
from rollbench.model.folder.state import State
from rollbench.model.folder.study import Study
from rollbench.model.folder.switch import switching
from rollbench.model.review import learning
from rollbench.model.review.carrying import Carried, carried
from rollbench.model.storing import store
from rollbench.tables import own_table
from rollbench.tables.columns.roles import check_sizes, is_affirmative
from rollbench.tables.columns.targets import is_measurement
from rollbench.tables.reading.cells import as_text
from rollbench.tables.reading.columnar import as_pandas, read_frame
from rollbench.tables.reading.limits import check_size
from rollbench.tables.reading.options import Kind, LabelType, TableOptions
from rollbench.tables.table import Table

_AUTO = "auto"
_LABEL_TYPES: dict[str, LabelType] = {"b": "boolean", "i": "number", "u": "number", "f": "number"}


class UnfitError(UserError, ValueError):
    """scikit-learn's tools expect a ValueError of data that an estimator cannot take."""


class Classifier(ClassifierMixin, BaseEstimator):
    """A classifier for rare positives and unreliable labels. It fits the model that `compare` would save.

    It takes a pandas or polars frame with text, categories and gaps, an array, or a sparse matrix.
    `learner` is one of those of `roll-bench compare --losses`; `auto` is `blend`, unless one of its members
    is clearly ahead. There may be up to 100 classes. Of two, `positive` is the one to find, by default the
    rarer. `kinds`, `ignore` and `embed` are as for `compare`. The same data gives the same model, whatever
    `n_jobs` is.

    After `fit` it has:

    - `learner_`: the learner that was fitted.
    - `expected_`: the AUCs to expect, or the macro F1s of many classes. Each has its `value`, its `interval`
      and the rows that it is `on`.
    - `threshold_`: the probability of `positive_` from which `predict` gives that class, tuned for F1.
      Many classes have one each, and the class wins whose probability is the largest multiple of its own.
      It is empty where the highest score wins, as it does if there are only texts.
    - `out_of_fold_`: as `predict_proba` for the training rows, each from a fit that never saw it.
    - `suspects_`: those rows under their own index, the most doubtful first, each with a `suggested` label.
    - `notes_`: how the columns were read.

    It keeps the training rows, so that `save` can write a folder to review.
    """

    def __init__(
        self,
        learner: str = _AUTO,
        *,
        positive: object = None,
        kinds: Mapping[str, Kind] | None = None,
        ignore: Sequence[str] = (),
        embed: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.learner = learner
        self.positive = positive
        self.kinds = kinds
        self.ignore = ignore
        self.embed = embed
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Rows that share a value of `groups` are held out together."""
        try:
            self._fit(X, y, sample_weight, groups)
        except UserError as error:
            raise UnfitError(str(error)) from None
        return self

    def _fit(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> None:
        require("learner", self.learner, [_AUTO, *built_in()])
        choices = Choices() if self.learner == _AUTO else Choices(losses=[self.learner])
        frame, labels = self._frame(X, reset=True), self._labels(y)
        check_consistent_length(frame, labels, groups)
        weights = read_weights(sample_weight, labels)
        table, rows = self._table(frame, labels, groups, getattr(y, "name", None))
        table = replace(table, weights=weights)
        for warning in table.about.warnings:
            warnings.warn(warning, stacklevel=3)

        self._fitted = fitted = fit(table, choices, effective_n_jobs(self.n_jobs))
        nothing = np.full_like(labels, -1)
        self._study = Study(table, rows, choices, fitted.card, fitted.held_out, nothing, None, access.ANYONE)
        self.model_, self.learner_, self.threshold_ = (
            fitted.model,
            fitted.card.learner,
            fitted.model.threshold,
        )
        self.expected_, self.notes_ = fitted.card.expectations, table.about.notes
        self.out_of_fold_ = self._by_class(fitted.held_out.probabilities)
        listed = suspects(table, fitted.held_out, fitted.model.predicts_by_score)
        listed["label"] = self._as_classes(labels[listed.index])
        listed["suggested"] = self._as_classes(suggestions(table, fitted.held_out)[listed.index])
        self.suspects_ = listed.set_axis(frame.index[listed.index])

    def predict_proba(self, X: Any) -> np.ndarray:
        """A column for each of `classes_`."""
        scores = self._scores(X)
        return self._by_class(self.model_.calibration(scores))

    def predict(self, X: Any) -> np.ndarray:
        scores = self._scores(X)
        flagged = columns.decided(scores, self.model_.calibration(scores), self.threshold_)
        return self._as_classes(columns.predicted(flagged))

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write a folder like that of `compare`, for `predict`, `load_model` and `review`."""
        check_is_fitted(self, "model_")
        folder, study = Path(folder).expanduser(), self._study
        if (folder / names.CONFIG).exists():
            raise UserError(f"{folder} holds the results of `roll-bench compare`. Name another folder.")
        model = replace(self.model_, threshold=self.threshold_)
        held_out = replace(study.first, flagged=model.flags(study.first.scores))
        with switching(folder) as switch:
            kept = Carried.nothing(study.table)
            with suppress(UserError):  # A review that cannot be read is set aside.
                kept = carried(State.read(folder), study.table, study.rows) if State.is_in(folder) else kept
            state = State(replace(study, first=held_out), held_out, kept.ledger)
            if kept.ledger and (kept.ledger.checked >= 0).any():
                state = learning.concluded(
                    state, learning.estimate(state.study, kept.ledger), model, "not refitted"
                )
            store(switch, kept, state, self._fitted, model)

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        if reset:
            self._sparse_layout: SparseLayout | None = None
        if self._sparse_layout is None and (frame := as_pandas(X)) is not None:
            # Named columns are found by their names, as `predict` finds them.
            if reset or not hasattr(self, "feature_names_in_"):
                validate_data(self, frame, reset=reset, skip_check_array=True)
            return frame if hasattr(self, "feature_names_in_") else frame.set_axis(self._names(), axis=1)
        values = validate_data(self, X, reset=reset, dtype=None, accept_sparse="csr", ensure_all_finite=False)
        if reset and sparse.issparse(values):
            self._sparse_layout = SparseLayout.of(values)
        if self._sparse_layout:
            return self._sparse_layout.frame(values)
        dense = values.toarray() if sparse.issparse(values) else values
        return pd.DataFrame(dense, columns=self._names()).infer_objects()

    def _names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", (f"x{place}" for place in range(self.n_features_in_))))

    def _labels(self, y: Any) -> np.ndarray:
        """Each row's place among the model's classes. It sets `classes_` and `positive_`."""
        self.classes_, codes, counts = np.unique(read_y(y), return_inverse=True, return_counts=True)
        classes = self.classes_.tolist()
        if len(classes) < 2:
            raise UserError("y has only one class, and needs two.")
        if self.classes_.dtype.kind in "iuf" and is_measurement(list(map(as_text, classes)), counts):
            raise UserError(
                f"y looks like a measurement: it has {len(classes):,} numbers, from {classes[0]} to "
                f"{classes[-1]}. Cut it into a few ranges first. If each is a class, give them as strings."
            )
        positive = self._positive(classes, counts)
        self.positive_ = None if positive is None else self.classes_[positive]
        #: The places of the model's classes among `classes_`, and the other way round.
        self._order = np.array([1, 0]) if positive == 0 else np.arange(len(classes))
        check_sizes("y", [as_text(classes[place]) for place in self._order], counts[self._order])
        return self._order[codes].astype(np.int8)

    def _positive(self, classes: list[Any], counts: np.ndarray) -> int | None:
        if self.positive is not None and self.positive not in classes:
            raise UserError(f"y has no class {self.positive!r}, only {quoted(map(str, classes))}.")
        if len(classes) > 2:
            if self.positive is not None:
                raise UserError(
                    f"`positive` is for two classes, and y has {len(classes):,}. Leave it out to learn them "
                    f"all, or fit y == {self.positive!r}."
                )
            return None
        if self.positive is not None:
            return classes.index(self.positive)
        if counts[0] != counts[1]:
            return int(counts.argmin())
        affirmative = [is_affirmative(as_text(label)) for label in classes]
        if sum(affirmative) == 1:
            return affirmative.index(True)
        warnings.warn(
            f"Neither class is rarer, so {classes[1]!r} is taken as the one to find. Name it with "
            "`positive`. If the rows were resampled, as by SMOTE, fit the original rows instead: made-up "
            "rows make the held-out scores too high, and the probabilities wrong.",
            stacklevel=5,
        )
        return 1

    def _table(
        self, frame: pd.DataFrame, labels: np.ndarray, groups: Any, name: object
    ) -> tuple[Table, Rows]:
        check_size("X", *frame.shape)
        taken = list(map(str, frame.columns))
        target, group = (
            _free_name(each, taken) for each in (name if isinstance(name, str) and name else "y", "groups")
        )
        roles = {target: labels} | ({} if groups is None else {group: np.asarray(groups)})
        sheet = read_frame(frame.reset_index(drop=True).assign(**roles))
        # Without names there is no telling a row number or a code from any other number.
        numbers = [] if hasattr(self, "feature_names_in_") else frame.select_dtypes("number").columns
        kinds = dict.fromkeys(numbers, "number") | (
            {SPARSE: "sparse"} if self._sparse_layout and SPARSE in frame else {}
        )
        options = TableOptions.checked(
            path="X",
            header_line=1,
            target=target,
            positive=None if self.positive_ is None else "1",
            group=group if group in roles else None,
            ignore=self.ignore,
            kinds=kinds | dict(self.kinds or {}),
            embed=self.embed,
        )
        label_names = [as_text(label) for label in self.classes_[self._order].tolist()]
        table = own_table.from_sheet(sheet, options, [], classes=(labels, label_names))
        about = {"title": "your rows", "label_type": _LABEL_TYPES.get(self.classes_.dtype.kind, "text")}
        table = replace(
            table,
            about=table.about.model_copy(update=about),
            encoder=table.encoder.model_copy(update={"header": sheet.names[: frame.shape[1] + 1]}),
        )
        return table, Rows.of(sheet, table).with_target(np.array(label_names, dtype=object)[labels])

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "model_")
        rows = self._frame(X, reset=False).reset_index(drop=True)
        try:
            return self.model_.scores(self.model_.encoder.transform(rows))
        except UserError as error:
            raise UnfitError(str(error)) from None

    def _by_class(self, probabilities: np.ndarray) -> np.ndarray:
        return columns.by_class(probabilities)[:, self._order]

    def _as_classes(self, labels: np.ndarray) -> np.ndarray:
        return self.classes_[self._order[labels]]


def _free_name(name: str, taken: list[str]) -> str:
    while name in map(str.strip, taken):
        name += "_"
    return name
