"""Random tables, written in random dialects, give back the values that were written."""

import csv
import gzip
import io
import random
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from rollbench.bench.sources.collections.user_tables import as_prepared
from rollbench.tables.columns import column_features, scale

WORDS = [
    "plain",
    "Köln",
    "São Paulo",
    "a,b",
    "c;d",
    'say "no"',
    "two\nlines",
    "it's",
    "x|y",
    "=sum",
    "50 % off",
]
DATES = [
    "%Y-%m-%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%d-%b-%y",
    "%B %d, %Y",
    "%m-%d-%y",
    "%Y/%m/%d 00:00",
]
TRUTHS = [("0", "1"), ("false", "true"), ("NO", "YES"), ("FALSCH", "WAHR")]


def random_table(draw):
    """By name: the kind and the values. The first rows show the decimal mark and the date order."""
    rows, table = draw.randint(24, 50), {}
    for number in range(draw.randint(1, 6)):
        kind = draw.choice(["real", "whole", "date", "truth", "word"])
        start, more = {
            "real": (
                [0.25, 900.5],
                lambda: round(draw.uniform(-1, 1) * 10 ** draw.randint(0, 6), draw.randint(0, 4)),
            ),
            "whole": ([7, 7, 1_234_567], lambda: draw.randint(-5000, 5000)),
            "date": (
                [date(2001, 3, 28), date(1980, 1, 2)],
                lambda: date(1975, 1, 1) + timedelta(draw.randrange(12_000)),
            ),
            "truth": ([True, False], lambda: draw.random() < 0.5),
            "word": (words := draw.sample(WORDS, 3), lambda: draw.choice(words)),
        }[kind]
        values = [*start, *(None if draw.random() < 0.1 else more() for _ in range(rows - len(start)))]
        table[f"{draw.choice(WORDS[:6])} {number}"] = kind, values
    return table, [row % 4 == 0 for row in range(rows)]


def as_text(columns, draw):
    separator, comma, grouped = draw.choice(",;\t|"), draw.random() < 0.5, draw.choice(["", "", "_", " "])
    dates, truths, missing = (
        draw.choice(DATES),
        draw.choice(TRUTHS),
        draw.choice(["", "NA", "?", "#N/A", "null"]),
    )

    def cell(value):
        if value is None or isinstance(value, str):
            return value or missing
        if isinstance(value, bool | date):
            return truths[value] if isinstance(value, bool) else value.strftime(dates)
        text = f"{value:_}".replace("_", grouped).replace(".", "," if comma else ".")
        return text.replace("_", "." if comma else ",")

    pad = draw.choice(["{}", "{}", " {} "]).format
    rows = [
        [pad(cell(value)) for value in row] for row in [list(columns), *zip(*columns.values(), strict=True)]
    ]
    if draw.random() < 0.3:
        rows = [[*row, ""] for row in rows]
    if draw.random() < 0.3:
        rows = [["An export"], [], *rows, []]
    quoting, ending = draw.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), draw.choice(["\n", "\r\n"])
    csv.writer(out := io.StringIO(), delimiter=separator, quoting=quoting, lineterminator=ending).writerows(
        rows
    )
    return out.getvalue().encode(draw.choice(["utf-8", "utf-8-sig", "cp1252", "utf-16"]))


def written(columns, draw):
    if (form := draw.choice(["to_parquet", "to_excel", *["text"] * 6])) == "text":
        content = as_text(columns, draw)
    else:
        getattr(pd.DataFrame(columns), form)(out := io.BytesIO(), index=False)
        content = out.getvalue()
    return gzip.compress(content) if draw.random() < 0.2 else content


def expected_features(table):
    expected = {}
    for name, (kind, values) in table.items():
        if kind == "word":
            for word in set(values):
                expected[f"{name}={' '.join((word or '(missing)').split())}"] = [
                    value == word for value in values
                ]
        else:
            numbers = [
                (value - date(1899, 12, 30)).days if isinstance(value, date) else value for value in values
            ]
            expected[name] = np.array(numbers, dtype=float)
    return expected


@pytest.mark.parametrize("seed", range(60))
def test_random_dialects(fit, transform, seed, monkeypatch):
    monkeypatch.setattr(scale, "_MOST_FAR", 0)  # so that the features are the values
    monkeypatch.setattr(column_features, "cycles_of", lambda *_: [])
    draw = random.Random(seed)
    table, labels = random_table(draw)
    columns = {name: values for name, (_, values) in table.items()}
    fitted = fit(written({**columns, "y": labels}, draw))
    expected = expected_features(table)
    assert sorted(fitted.encoder.feature_names) == sorted(expected)
    features = np.array([expected[name] for name in fitted.encoder.feature_names], dtype=np.float32).T
    np.testing.assert_array_equal(as_prepared(fitted).features, features)
    assert as_prepared(fitted).labels.tolist() == labels

    shuffled = dict(draw.sample([*columns.items(), ("extra", labels)], len(columns) + 1))
    np.testing.assert_array_equal(transform(fitted, written(shuffled, draw)), features)
