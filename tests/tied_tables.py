"""Tables whose labels `y` are random, but shared by tied rows. On new rows every model has an AUC of 0.5."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from rollbench.tables import own_table
from rollbench.tables.reading.columnar import read_frame
from rollbench.tables.reading.options import TableOptions
from rollbench.tables.table import Table

Generator = np.random.Generator


def as_table(frame: pd.DataFrame, **options: object) -> Table:
    given = TableOptions(path="frame", target="y", positive="1", header_line=1, **options)
    return own_table.from_sheet(read_frame(frame.drop(columns="truth", errors="ignore")), given, [])


def _labels(generator: Generator, count: int) -> np.ndarray:
    return (generator.permutation(count) < count // 5).astype(int)


def _numbers(generator: Generator, rows: int, columns: int, prefix: str = "x") -> pd.DataFrame:
    return pd.DataFrame(generator.normal(size=(rows, columns)).round(2)).add_prefix(prefix)


def _repeated(generator: Generator, table: pd.DataFrame, times: int) -> pd.DataFrame:
    """Each row gets a label, which its copies share. `truth` numbers the originals, and is no input."""
    table = table.assign(y=_labels(generator, len(table)), truth=range(len(table)))
    return pd.concat([table] * times).sample(frac=1, random_state=generator, ignore_index=True)


def sentences(generator: Generator, count: int, length: int = 12) -> list[str]:
    words = ["".join(letters) for letters in generator.choice(list("bcdfgklmnprstvaeiou"), (3000, 6))]
    return [" ".join(words[place] for place in row) for row in generator.integers(3000, size=(count, length))]


def texts(generator: Generator) -> pd.DataFrame:
    return _repeated(generator, pd.DataFrame({"text": sentences(generator, 150)}), 3)


def texts_with_links(generator: Generator) -> pd.DataFrame:
    table = texts(generator)
    return table.assign(
        text=table.text + [f" https://t.co/{n:x}" for n in generator.integers(10**9, size=450)]
    )


def texts_with_a_changed_word(generator: Generator) -> pd.DataFrame:
    table = texts(generator)
    changes = zip(
        table.text.str.split(), sentences(generator, 450, 1), generator.integers(12, size=450), strict=True
    )
    return table.assign(text=[" ".join([*old[:at], new, *old[at + 1 :]]) for old, new, at in changes])


def texts_beside_likes(generator: Generator) -> pd.DataFrame:
    return texts(generator).assign(likes=generator.integers(500, size=450))


def texts_across_users(generator: Generator) -> pd.DataFrame:
    """For `group="user"`."""
    return texts(generator).assign(user=[f"u{n}" for n in generator.integers(45, size=450)])


def embeddings(generator: Generator) -> pd.DataFrame:
    table = _repeated(generator, pd.DataFrame({"vector": list(generator.normal(size=(120, 48)))}), 4)
    return table.assign(vector=[each + generator.normal(0, 0.1, 48) for each in table.vector])


def jittered_rows(generator: Generator) -> pd.DataFrame:
    table = _repeated(generator, _numbers(generator, 150, 6), 4)
    return table + pd.DataFrame(generator.normal(0, 0.02, (600, 6))).add_prefix("x").assign(y=0, truth=0)


def rows_with_a_changed_cell(generator: Generator) -> pd.DataFrame:
    table = _repeated(generator, _numbers(generator, 150, 8), 4)
    changed = generator.integers(8, size=600)[:, None] == np.arange(8)
    return table.assign(**table.iloc[:, :8].mask(changed, _numbers(generator, 600, 8)))


def annotators(generator: Generator) -> pd.DataFrame:
    """A row for each of three annotators of an item, who are wrong one time in twenty."""
    table = _repeated(generator, _numbers(generator, 200, 5), 3)
    names = table.groupby("truth").cumcount().map(dict(enumerate(["ann", "bob", "cy"])))
    return table.assign(annotator=names, y=table.y ^ (generator.random(600) < 0.05))


def patients_without_id(generator: Generator) -> pd.DataFrame:
    """Four columns stay the same from visit to visit, and six change."""
    return _repeated(generator, _numbers(generator, 150, 4), 4).join(_numbers(generator, 600, 6, "visit"))


def patients(generator: Generator) -> pd.DataFrame:
    """A patient's measurements are only somewhat alike."""
    table = _repeated(generator, _numbers(generator, 100, 6), 6)
    table = table + (0.5 * _numbers(generator, 600, 6)).assign(y=0, truth=0)
    return table.round(2).assign(patient="P" + table.truth.astype(str))


def numbered_customers(generator: Generator) -> pd.DataFrame:
    """Nothing but the number tells whose a row is."""
    table = _repeated(generator, pd.DataFrame({"customer": generator.integers(10**4, 10**6, 60)}), 10)
    return table.join(_numbers(generator, 600, 3))


def _bursts(generator: Generator) -> pd.DataFrame:
    """Of 50 stretches of 20 rows, ten are mostly positive."""
    chances = np.where(_labels(generator, 50), 0.7, 0.03).repeat(20)
    return _numbers(generator, 1000, 3).assign(y=1 * (generator.random(1000) < chances), truth=range(1000))


def dated_bursts(generator: Generator) -> pd.DataFrame:
    days = pd.Timestamp("2023-01-01") + pd.to_timedelta(np.arange(1000) // 4, "D")
    table = _bursts(generator).assign(date=days.strftime("%Y-%m-%d"))
    return table.sample(frac=1, random_state=generator, ignore_index=True)


def drifting_sensor(generator: Generator) -> pd.DataFrame:
    """No column holds the time, but each reading lies close to the one before."""
    table = _bursts(generator)
    return table.assign(**table.iloc[:, :3].cumsum().round(2))


TIED: list[Callable[[Generator], pd.DataFrame]] = [
    texts_with_links,
    texts_with_a_changed_word,
    texts_beside_likes,
    texts_across_users,
    embeddings,
    jittered_rows,
    rows_with_a_changed_cell,
    annotators,
    patients_without_id,
    patients,
    numbered_customers,
    dated_bursts,
    drifting_sensor,
]
