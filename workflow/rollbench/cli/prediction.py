"""`roll-bench predict`: score a file chunk by chunk, so that its size does not matter."""

import csv
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from rollbench.base.errors import UserError
from rollbench.base.safe_csv import count_defused, with_column, write_csv
from rollbench.base.terminal import tell
from rollbench.base.wording import counted, listed
from rollbench.model.folder.access import widest_mode
from rollbench.model.predicting.alarms import alarms_for, check_wishes, highest
from rollbench.model.predicting.reasons import reasons
from rollbench.model.predicting.saved import Model, load_model
from rollbench.tables.reading.options import FileOptions

#: Other programs would fail to open a CSV file under one of these names.
_NOT_CSV = (".parquet", ".xlsx", ".xls", ".ods", ".json", ".npz", ".html", ".tsv", ".gz", ".zip")
_LONGEST_HEADER = 100_000
#: How the predictions for two classes begin, and those for more.
_OURS = (["score", "probability", "prediction"], ["prediction", "probability"])


def _check_destination(out: Path, file: Path, id_column: str | None, overwrite: bool) -> None:
    if out.suffix.lower() in _NOT_CSV or (out.exists() and not out.is_file()):
        raise UserError(f"predict writes one CSV file. Give --out a name such as predictions.csv, not {out}.")
    if not out.exists():
        return
    if file.exists() and out.samefile(file):
        raise UserError(f"--out would replace {file} itself. Name another file.")
    with out.open(encoding="utf-8-sig", errors="replace") as existing:
        header = existing.readline(_LONGEST_HEADER)
    names = next(csv.reader([header]), [])
    start = next((ours for ours in _OURS if names[: len(ours)] == ours), [])
    rest = {name.removeprefix("your_") for name in names[len(start) :]} - {"reasons", id_column}
    others = [name for name in rest if start == _OURS[0] or not name.startswith("probability_")]
    if header and (not start or others) and not overwrite:
        raise UserError(
            f"{out} holds something else than predictions. Name another file, or add --overwrite."
        )


def _predictions(model: Model, file: Path, options: FileOptions, explain: bool) -> Iterator[pd.DataFrame]:
    for features, ids in model.encoder.read_file(file, options, notify=tell):
        chunk = model.predict_features(features)
        if explain:
            chunk["reasons"] = reasons(model, features)
        yield chunk if ids is None else with_column(chunk, str(model.encoder.id_column), ids)


def _as_wished(model: Model, rows: pd.DataFrame, precision: float | None, alarms: int | None) -> pd.DataFrame:
    probabilities = rows["probability"].to_numpy()
    count = alarms_for(precision, probabilities) if precision else alarms
    flagged = highest(rows["score"].to_numpy(), count or 0)
    if flagged.any():
        own = probabilities[flagged]
        tell(
            f"The threshold is a probability of {own.min():.2g}. Expect {own.mean():.0%} of the alarms to be "
            f"right, and to find {own.sum() / probabilities.sum():.0%} of the positives."
        )
    elif precision:
        tell(f"No row is that sure: the highest probability is {probabilities.max():.2g}.")
    return rows.assign(prediction=np.array(model.labels, dtype=object)[flagged.astype(int)])


def predict_file(
    folder: Path,
    file: Path,
    options: FileOptions,
    out: Path,
    overwrite: bool = False,
    precision: float | None = None,
    alarms: int | None = None,
    explain: bool = False,
) -> None:
    check_wishes(precision, alarms)
    model = load_model(folder)
    if len(model.labels) > 2 and (precision is not None or alarms is not None):
        raise UserError(
            f"--precision and --alarms are for two classes, and this model has {len(model.labels)}. Sort the "
            "predictions by the column of a class's probability, or compare again with --positive."
        )
    found, defused = Counter[str](), 0

    def counting() -> Iterator[pd.DataFrame]:
        nonlocal defused
        chunks: Iterable[pd.DataFrame] = _predictions(model, file, options, explain)
        if precision is not None or alarms is not None:  # These need every score before the first line.
            chunks = [_as_wished(model, pd.concat(chunks, ignore_index=True), precision, alarms)]
        for chunk in chunks:
            found.update(chunk["prediction"].value_counts().to_dict())
            defused += sum(count_defused(chunk[name]) for name in chunk.columns[len(model.columns) :])
            yield chunk

    try:
        _check_destination(out, file, model.encoder.id_column, overwrite)
        # Through a link, which would otherwise be replaced by a file.
        real = Path(os.path.realpath(out))
        write_csv(real, counting(), mode=widest_mode(file, real.parent))
    except OSError as error:
        raise UserError(f"Cannot write {out}: {error.strerror}.") from None
    named = model.labels[1:] if len(model.labels) == 2 else [label for label, _ in found.most_common(5)]
    counts = listed([f"{label!r} for {found[label]:,}" for label in named])
    others = " The other classes are rarer." if len(found) > max(len(named), 2) else ""
    tell(f"Scored {counted(found.total(), 'row')}, and predicted {counts} of them.{others}")
    if defused:
        tell(
            f"{counted(defused, 'cell')} would be run as formulas by a spreadsheet, and so got an apostrophe "
            "in front. To join by the ids, remove it, or join by the order of the rows, which is unchanged."
        )
    print(out.absolute())
