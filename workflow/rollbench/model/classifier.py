"""The encoder and the learners of `compare`, as a scikit-learn estimator. It needs no workflow or file."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from rollbench.base.errors import UserError, require
from rollbench.base.wording import quoted
from rollbench.bench.prepared import Prepared
from rollbench.learners.interface import Learner
from rollbench.learners.loading import build_learner
from rollbench.learners.switches import Resources, Training
from rollbench.model import results_folder, saved, study
from rollbench.model.refit import refit
from rollbench.model.suspects import suspects
from rollbench.tables import own_table
from rollbench.tables.reading.cells import as_text
from rollbench.tables.reading.columnar import read_frame
from rollbench.tables.reading.limits import check_size
from rollbench.tables.reading.options import Kind, LabelType, TableOptions

#: The threshold leaves one half only if that promises so much more F1.
_WORTH_MOVING = 0.005
_LABEL_TYPES: dict[str, LabelType] = {"b": "boolean", "i": "number", "u": "number", "f": "number"}


class UnfitError(UserError, ValueError):
    """scikit-learn's tools expect a ValueError of data that an estimator cannot take."""


class Classifier(ClassifierMixin, BaseEstimator):
    """A classifier for rare positives and unreliable labels, on a DataFrame with text, categories and gaps.

    `learner` is one of those of `roll-bench compare --losses`. `positive` is the class to find, by default
    the rarer one. `kinds`, `ignore` and `embed` are as for `compare`. The same data gives the same model.

    After `fit` it has:

    - `threshold_`: the probability of `positive_` from which `predict` gives that class, tuned for F1.
    - `out_of_fold_`: as `predict_proba` for the training rows, each from a fit that never saw it.
    - `suspects_`: those rows under their own index, the most doubtful of each class in turn.
    - `notes_`: how the columns were read.
    """

    def __init__(
        self,
        learner: str = "blend",
        *,
        positive: object = None,
        kinds: Mapping[str, Kind] | None = None,
        ignore: Sequence[str] = (),
        embed: str | None = None,
    ) -> None:
        self.learner = learner
        self.positive = positive
        self.kinds = kinds
        self.ignore = ignore
        self.embed = embed

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rows that share a value of `groups` are held out together."""
        try:
            self._fit(X, y, groups)
        except UserError as error:
            raise UnfitError(str(error)) from None
        return self

    def _fit(self, X: Any, y: Any, groups: Any) -> None:
        rows, labels = self._frame(X, reset=True), self._labels(y)
        check_consistent_length(rows, labels, groups)
        table = self._prepared(rows, labels, groups)
        self.notes_ = table.about.notes[1:]  # The first names our own labels, 0 and 1.
        for warning in table.about.warnings:
            warnings.warn(warning, stacklevel=3)

        fit = refit(self.learner, self._learner(table), table, lambda done, total: None, brief=True)
        self.threshold_ = _threshold(fit.probabilities, fit.model.threshold)
        self.model_ = replace(fit.model, threshold=self.threshold_)
        self.out_of_fold_ = self._by_class(fit.probabilities)
        listed = suspects(table, fit.probabilities)
        listed["label"] = self._as_classes(labels[listed.index])
        self.suspects_ = listed.set_axis(rows.index[listed.index])

    def predict_proba(self, X: Any) -> np.ndarray:
        """A column for each of `classes_`."""
        return self._by_class(self._probabilities(X))

    def predict(self, X: Any) -> np.ndarray:
        return self._as_classes(self._probabilities(X) >= self.threshold_)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write `folder`/model, for `roll-bench predict` and `rollbench.load_model`."""
        check_is_fitted(self)
        folder = Path(folder).expanduser()
        if (folder / results_folder.CONFIG).exists():
            raise UserError(f"{folder} holds the results of `roll-bench compare`. Name another folder.")
        with results_folder.blamed_for_failed_writes(folder):
            replace(self.model_, threshold=self.threshold_).save(folder / saved.FOLDER)

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame):
            # Named columns are found by their names, as `predict` finds them.
            if reset or not hasattr(self, "feature_names_in_"):
                validate_data(self, X, reset=reset, skip_check_array=True)
            return X if hasattr(self, "feature_names_in_") else X.set_axis(self._names(), axis="columns")
        values = validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False)
        return pd.DataFrame(values, columns=self._names()).infer_objects()

    def _names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", (f"x{place}" for place in range(self.n_features_in_))))

    def _labels(self, y: Any) -> np.ndarray:
        """1 for the positive class. It sets `classes_` and `positive_`."""
        if y is None:
            raise UserError("Classifier requires y to be passed, but the target y is None.")
        if pd.isna(y := column_or_1d(y, warn=True)).any():
            raise UserError("y contains NaN. Leave out the rows without a label.")
        y = pd.Series(y).infer_objects().to_numpy() if y.dtype == object else y
        check_classification_targets(y)
        if type_of_target(y) != "binary":
            raise UserError(
                "Only binary classification is supported. For one class against the rest, fit y == it."
            )
        self.classes_, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
        if len(self.classes_) < 2:
            raise UserError("y has only one class, and needs two.")
        if self.positive is not None and self.positive not in self.classes_.tolist():
            raise UserError(f"y has no class {self.positive!r}, only {quoted(map(str, self.classes_))}.")
        rarer = int(counts[1] <= counts[0])
        self._positive = rarer if self.positive is None else self.classes_.tolist().index(self.positive)
        self.positive_ = self.classes_[self._positive]
        return (codes == self._positive).astype(np.int8)

    def _prepared(self, rows: pd.DataFrame, labels: np.ndarray, groups: Any) -> Prepared:
        check_size("X", *rows.shape)
        target, group = (_free_name(name, self._names()) for name in ("y", "groups"))
        roles = {target: labels} | ({} if groups is None else {group: np.asarray(groups)})
        sheet = read_frame(rows.reset_index(drop=True).assign(**roles))
        # Without names there is no telling a row number or a code from any other number.
        numbers = [] if hasattr(self, "feature_names_in_") else rows.select_dtypes("number").columns
        options = TableOptions.checked(
            path="X",
            header_line=1,
            target=target,
            positive="1",
            group=group if group in roles else None,
            ignore=self.ignore,
            kinds=dict.fromkeys(numbers, "number") | dict(self.kinds or {}),
            embed=self.embed,
        )
        table = own_table.from_sheet(sheet, options, []).prepared
        names = [as_text(label) for label in self._as_classes(np.array([0, 1])).tolist()]
        label_type = _LABEL_TYPES.get(self.classes_.dtype.kind, "text")
        encoder = table.about.encoder | {"header": sheet.names[: rows.shape[1] + 1]}
        return replace(
            table, about=table.about.but(label_names=names, label_type=label_type, encoder=encoder)
        )

    def _learner(self, table: Prepared) -> Learner:
        return build_learner(_training(self.learner, study.preset_for(*table.features.shape)), Resources())

    def _probabilities(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "model_")
        rows = self._frame(X, reset=False).reset_index(drop=True)
        try:
            return self.model_.calibration(self.model_.scores(self.model_.encoder.transform(rows)))
        except UserError as error:
            raise UnfitError(str(error)) from None

    def _by_class(self, probabilities: np.ndarray) -> np.ndarray:
        columns = [1 - probabilities, probabilities]
        return np.column_stack(columns if self._positive else columns[::-1])

    def _as_classes(self, is_positive: np.ndarray) -> np.ndarray:
        return self.classes_[np.where(is_positive, self._positive, 1 - self._positive)]


@cache
def _training(learner: str, preset: str | None) -> Training:
    sized = [study.read_preset(preset)] if preset else []
    table = {"datasets": [], "tables": {"table": {"path": "X", "target": "y"}}}
    catalogue = study.catalogue_of(*sized, study.read_preset("classifier"), table)
    require("learner", learner, [name for name, entry in catalogue.losses.items() if not entry.outside_code])
    return catalogue.training(catalogue.config.protocols[0], "table", learner)


def _free_name(name: str, taken: list[str]) -> str:
    while name in map(str.strip, taken):
        name += "_"
    return name


def _threshold(probabilities: np.ndarray, best: float) -> float:
    """Where moving gains nothing, `predict` gives the likelier class, as other estimators' does."""

    def promised_f1(threshold: float) -> float:
        flagged = probabilities >= threshold
        return float(2 * probabilities[flagged].sum() / (flagged.sum() + probabilities.sum()))

    return best if promised_f1(best) > promised_f1(0.5) + _WORTH_MOVING else 0.5
