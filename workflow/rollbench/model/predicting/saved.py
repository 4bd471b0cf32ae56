"""The saved model: JSON and plain arrays, so loading it runs no code."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import Field, JsonValue, PositiveFloat, model_validator

from rollbench.base.errors import UserError
from rollbench.base.files import write_text
from rollbench.base.mixed import Inputs
from rollbench.base.release import VERSION
from rollbench.base.safe_csv import with_column
from rollbench.base.settings import Settings, Share
from rollbench.learners.interface import Scorer
from rollbench.model.fitting.columns import Threshold, by_class, decided, predicted
from rollbench.model.folder.names import MODEL
from rollbench.model.folder.switch import current
from rollbench.model.predicting import packing
from rollbench.tables.columns.encoder import Encoder
from rollbench.tables.columns.roles import typed_labels
from rollbench.tables.reading.columnar import as_pandas
from rollbench.tables.reading.options import LabelType

#: Each version added fields or kinds of columns, and the defaults give the behaviour of the one before.
MODEL_VERSION = 4
FILE = "model.json"
_ROWS_AT_ONCE = 2048
#: A blend walks some 900 trees for each row, and does so outside Python's lock.
_THREADS = 4


class Contrast(Settings):
    """From many classes' scores to the log odds of each against all others, by a softmax."""

    #: The places of the classes that had enough rows, and a slope and an offset for each of them.
    classes: list[int] = Field(min_length=2)
    slopes: list[float]
    offsets: list[float]

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        own = scores[:, self.classes].astype(float)
        logits = (own - own.mean(1, keepdims=True)) * self.slopes + self.offsets
        logits -= logits.max(1, keepdims=True)
        odds = np.exp(logits)
        return np.asarray(logits - np.log(np.maximum(odds.sum(1, keepdims=True) - odds, 1e-12)))


class Calibration(Settings):
    """A rising curve through these points, and level beyond them."""

    scores: list[float] = Field(min_length=1)
    probabilities: list[Share]
    #: What comes before the curve, if there are several columns of scores.
    contrast: Contrast | None = None

    @model_validator(mode="after")
    def _paired(self) -> Self:
        if len(self.scores) != len(self.probabilities):
            raise ValueError("every score needs its probability")
        return self

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        if not self.contrast:
            return np.interp(scores, self.scores, self.probabilities)
        log_odds, probabilities = self.contrast(scores), np.zeros(scores.shape)
        probabilities[:, self.contrast.classes] = np.interp(log_odds, self.scores, self.probabilities) + 1e-12
        return probabilities / probabilities.sum(1, keepdims=True)


class Influence(Settings):
    #: For each dense feature.
    typical: list[float]
    #: For each column: its part of what all weigh in the scores.
    shares: list[float]


class _Manifest(Settings):
    """model.json. A change here or in the scorers' fields needs a new MODEL_VERSION, and a migration."""

    model_version: int = MODEL_VERSION
    written_by: str
    learner: str
    labels: tuple[str, ...] = Field(min_length=2)
    label_type: LabelType = "text"
    threshold: Share | tuple[PositiveFloat, ...]
    encoder: Encoder
    calibration: Calibration
    influence: Influence | None = None
    arrays_checksum: str = Field(pattern="^[0-9a-f]{64}$")
    scorer: JsonValue


@dataclass(frozen=True, repr=False)
class Model:
    learner: str
    #: The classes as the table wrote them. Of two, the negative one comes first.
    labels: tuple[str, ...]
    #: The probability from which a row is predicted to be positive. Of many classes each has its own, and
    #: the one is predicted whose probability is the largest multiple of that. Without any, the
    #: highest score wins.
    threshold: Threshold
    encoder: Encoder
    calibration: Calibration
    scorer: Scorer
    label_type: LabelType = "text"
    influence: Influence | None = None

    def __repr__(self) -> str:
        if isinstance(self.threshold, tuple):
            return f"<Model {self.learner}: {len(self.labels)} classes>"
        return f"<Model {self.learner}: {self.labels[1]!r} at a threshold of {self.threshold:.2g}>"

    @property
    def predicts_by_score(self) -> bool:
        return not np.size(self.threshold)

    @property
    def columns(self) -> list[str]:
        """The names of what it gives for a row."""
        if len(self.labels) == 2:
            return ["score", "probability", "prediction"]
        return ["prediction", "probability", *(f"probability_{label}" for label in self.labels)]

    def predict(self, rows: Any) -> pd.DataFrame:
        """For a pandas or polars frame: the `columns`, under the same index."""
        if (frame := as_pandas(rows)) is None:
            raise UserError(f"predict takes a DataFrame with named columns, not {type(rows).__name__}.")
        rows = frame
        labels = typed_labels(self.labels, self.label_type)
        predictions = self._predict(self.encoder.transform(rows), labels).set_axis(rows.index)
        if (name := self.encoder.id_column) and list(rows.columns).count(name) == 1:
            return with_column(predictions, name, rows[name].array)
        return predictions

    def predict_features(self, features: Inputs) -> pd.DataFrame:
        """For a file, in which the labels stand as the table wrote them."""
        return self._predict(features, typed_labels(self.labels, "text"))

    def scores(self, features: Inputs) -> np.ndarray:
        return score_in_chunks(self.scorer, features, _THREADS)

    def flags(self, scores: np.ndarray) -> np.ndarray:
        return decided(scores, self.calibration(scores), self.threshold)

    def _predict(self, features: Inputs, labels: np.ndarray) -> pd.DataFrame:
        scores = self.scores(features)
        probabilities = self.calibration(scores)
        places = predicted(decided(scores, probabilities, self.threshold))
        if len(self.labels) == 2:
            values = [scores, probabilities, labels[places]]
        else:
            values = [labels[places], probabilities[np.arange(len(places)), places], *probabilities.T]
        return pd.DataFrame(dict(zip(self.columns, values, strict=True)))

    def save(self, folder: Path) -> None:
        layout, arrays = packing.pack(self.scorer)
        checksum = packing.write(folder, arrays)
        stored = {"scorer": layout, "written_by": f"roll-bench {VERSION}", "arrays_checksum": checksum}
        manifest = _Manifest.model_validate(vars(self) | stored)
        write_text(folder / FILE, manifest.model_dump_json(indent=1) + "\n")


def score_in_chunks(scorer: Scorer, features: Inputs, threads: int = 1) -> np.ndarray:
    chunks: list[Any] = [
        features[start : start + _ROWS_AT_ONCE] for start in range(0, len(features) or 1, _ROWS_AT_ONCE)
    ]
    with ThreadPoolExecutor(threads) as pool:
        return np.concatenate(list(pool.map(scorer.score, chunks)), dtype=float)


def load_model(folder: str | Path) -> Model:
    """Open the model that `roll-bench compare` saved. `folder` is its results folder, or `model/` itself."""
    folder = Path(folder).expanduser().absolute()
    homes = [(folder, MODEL), (folder.parent, folder.name)]
    if not (home := next((each for each in homes if current(each[0], f"{each[1]}/{FILE}").is_file()), None)):
        raise UserError(
            f"{folder} holds no saved model. `roll-bench compare` writes one to its --out folder."
        )
    results, name = home
    path = current(results, f"{name}/{FILE}")
    try:
        stored = json.loads(path.read_bytes())
        if stored["model_version"] > MODEL_VERSION:
            raise UserError(
                f"{path} has version {stored['model_version']}, and this roll-bench reads models up to "
                f"version {MODEL_VERSION}. Upgrade roll-bench."
            )
        saved = _Manifest.model_validate(stored)
        arrays = current(results, f"{name}/{packing.file_name(saved.arrays_checksum)}")
        scorer = packing.unpack(saved.scorer, packing.read(arrays, saved.arrays_checksum))
        zeros = np.zeros((1, len(saved.encoder.feature_names)), np.float32)
        scores = scorer.score(saved.encoder.without_terms(zeros))  # The parts must fit.
        by_class(decided(scores, saved.calibration(scores), saved.threshold)).reshape(len(saved.labels))
    except OSError as error:
        raise UserError(f"Cannot read {error.filename}: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError, IndexError, AttributeError):
        raise UserError(
            f"The model in {path.parent} is damaged. Running `roll-bench compare` again saves it anew."
        ) from None
    return Model(
        saved.learner,
        saved.labels,
        saved.threshold,
        saved.encoder,
        saved.calibration,
        scorer,
        saved.label_type,
        saved.influence,
    )


def files_of_model(folder: Path) -> list[str]:
    """The names of those that are ours, since a user may keep others beside them."""
    return [path.name for pattern in (FILE, packing.file_name("?" * 12)) for path in folder.glob(pattern)]
