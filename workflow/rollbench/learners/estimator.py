"""Anyone's scikit-learn classifier, on the same rows, labels, seed and budget as every other learner."""

import inspect
import io
import logging
import time
import warnings
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import ConfigDict
from sklearn import config_context
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.utils import InputTags, get_tags
from sklearn.utils.validation import has_fit_parameter

from rollbench.base.errors import UserError, suggest
from rollbench.base.settings import Settings
from rollbench.learners.blocks import scales_of
from rollbench.learners.classical import Classical, Rows
from rollbench.learners.data import Arrays, Run
from rollbench.learners.importing import imported, search_also
from rollbench.learners.interface import Fitted
from rollbench.learners.switches import Resources, Training

#: What libraries call these two arguments. The first that a class has is set, unless the user sets any.
_SEED, _THREADS = ("random_state", "random_seed", "seed"), ("thread_count", "n_jobs")
_LONGEST_REASON = 300
log = logging.getLogger(__name__)


class _NoScoresError(Exception):
    """Its message goes on from the estimator's name."""


@dataclass(frozen=True)
class _Scores:
    """A fitted classifier behind its scaling. It can be benchmarked, but not saved as a model."""

    scaling: Any
    classifier: Any
    threads: int

    def score(self, features: np.ndarray) -> np.ndarray:
        scoring = getattr(self.classifier, "predict_proba", None) or self.classifier.decision_function
        # CatBoost scores on every core, whatever it was built with.
        limits = {name: self.threads for name in _THREADS if name in inspect.signature(scoring).parameters}
        scores = np.asarray(scoring(self.scaling.transform(features), **limits), dtype=float)
        if scores.shape not in ((len(features),), (len(features), 1), (len(features), 2)):
            raise _NoScoresError(f"returned scores of the shape {scores.shape} for {len(features)} rows")
        if not np.isfinite(scores).all():
            raise _NoScoresError("returned scores that are NaN or infinite")
        return scores.reshape(len(features), -1)[:, -1]


def _scaling(classifier: Any, train: Rows) -> Any:
    tags = get_tags(classifier).input_tags if hasattr(classifier, "__sklearn_tags__") else InputTags()
    scaler = MinMaxScaler(clip=True) if tags.positive_only else StandardScaler()
    imputers = [] if tags.allow_nan else [SimpleImputer(keep_empty_features=True)]
    scaling = make_pipeline(scaler, *imputers).fit(train.features)
    if train.blocks and not tags.positive_only:
        scales = scales_of(np.sqrt(np.nan_to_num(scaler.var_)), train.blocks)
        np.divide(1, scales, out=scaler.scale_, where=scales > 0)
    return scaling


def _validation_arguments(classifier: Any, features: np.ndarray, labels: np.ndarray) -> dict[str, Any]:
    """Boosting libraries stop early by these rows, as a network picks its epoch by them."""
    accepted = inspect.signature(classifier.fit).parameters
    if "eval_X" in accepted:
        return {"eval_X": (features,), "eval_y": (labels,)}
    return {"eval_set": [(features, labels)]} if "eval_set" in accepted else {}


def _weights_name(classifier: Any) -> str | None:
    """The argument of `fit` that takes the rows' weights. A pipeline passes them to its last step."""
    if isinstance(classifier, Pipeline):
        step, last = classifier.steps[-1]
        return (inner := _weights_name(last)) and f"{step}__{inner}"
    return "sample_weight" if has_fit_parameter(classifier, "sample_weight") else None


class Method(Classical):
    class Params(Settings):
        model_config = ConfigDict(extra="allow")

    def __init__(self, training: Training, resources: Resources) -> None:
        super().__init__(training, resources)
        if not training.import_path:
            raise UserError("Give the class as `estimator: module:Class`, in place of `method`.")
        search_also(resources.loss_path)
        self.name, self.kind = training.import_path, imported("estimator", training.import_path)
        if not callable(self.kind) or (inspect.isclass(self.kind) and not hasattr(self.kind, "fit")):
            raise UserError(f"The estimator {self.name} is no class with `fit`. A loss is named by `import`.")
        self.arguments = inspect.signature(self.kind).parameters
        if not any(one.kind == one.VAR_KEYWORD for one in self.arguments.values()):
            for key in (*training.params, *training.grid):
                if (name := key.partition("__")[0]) not in self.arguments and inspect.isclass(self.kind):
                    raise UserError(f"{self.name} has no parameter {name!r}. {suggest(name, self.arguments)}")

    def _built(self, stated: dict[str, Any], seed: int) -> Any:
        own = {key: value for key, value in stated.items() if "__" not in key}
        for names, value in ((_SEED, seed), (_THREADS, self.training.threads)):
            if own.keys().isdisjoint(names) and (found := [name for name in names if name in self.arguments]):
                own[found[0]] = value
        classifier = self.kind(**own)
        # The parts of a pipeline or a wrapper have seeds of their own.
        inner = classifier.get_params() if hasattr(classifier, "get_params") else {}
        nested = {key: seed for key in inner if key.endswith("random_state") and inner[key] is None}
        nested |= {key: value for key, value in stated.items() if "__" in key}
        return classifier.set_params(**nested) if nested else classifier

    def train(self, params: Params, train: Rows, validation: Rows, seed: int) -> _Scores:
        classifier = self._built(params.model_dump(), seed)
        scaling = _scaling(classifier, train)
        arguments = _validation_arguments(
            classifier, scaling.transform(validation.features), validation.labels.astype(np.int64)
        )
        if train.weights is not None:
            if not (name := _weights_name(classifier)):
                raise UserError(
                    f"{self.name} cannot weigh its rows. Leave out sample_weight, or name another learner."
                )
            arguments[name] = train.weights
        classifier.fit(scaling.transform(train.features), train.labels.astype(np.int64), **arguments)
        if not (hasattr(classifier, "predict_proba") or hasattr(classifier, "decision_function")):
            raise _NoScoresError("has neither predict_proba nor decision_function, so it ranks no rows")
        return _Scores(scaling, classifier, self.training.threads)

    def _tune(self, data: Arrays, run: Run) -> Fitted:
        started = time.process_time()
        try:
            with (
                config_context(skip_parameter_validation=False),
                warnings.catch_warnings(action="ignore"),
                redirect_stdout(io.StringIO()),
            ):
                return super()._tune(data, run)
        except UserError:
            raise
        except _NoScoresError as error:
            reason = f"{self.name} {error}"
        except Exception as error:
            log.exception("%s failed.", self.name)
            reason = f"{self.name} raised {type(error).__name__}: {' '.join(str(error).split())}"
        seconds = time.process_time() - started
        return Fitted(None, None, self.points[0], np.nan, seconds, reason=reason[:_LONGEST_REASON])
