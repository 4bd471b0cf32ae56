"""A user's table with known wrong labels, and models fitted on it."""

import json

import numpy as np
import pandas as pd
from small_runs import training_of

from rollbench.learners.loading import build_learner
from rollbench.learners.switches import Resources
from rollbench.model.fitting.choices import Choices
from rollbench.model.fitting.fit import fit
from rollbench.tables import own_table
from rollbench.tables.reading.options import TableOptions

_CHEAP = {"forest": {"trees": 10}, "boosting": {"rounds": 20}}


def loans(rows=500, seed=0, flipped=0.0, signal=2.0):
    """With gaps, a category and a date. `truth` is `status` before the labels were swapped."""
    generator = np.random.default_rng(seed)
    bad = generator.permutation(rows) < rows // 5
    table = pd.DataFrame(
        {
            "debt": (generator.normal(signal * bad) * 1000).round(2),
            "income": np.where(
                generator.random(rows) < 0.1, np.nan, generator.normal(-signal / 2 * bad).round(3)
            ),
            "region": generator.choice(["north", "south", "east"], rows),
            "opened": pd.Timestamp("2020-01-01") + pd.to_timedelta(generator.integers(900, size=rows), "D"),
            "truth": np.where(bad, "bad", "ok"),
        }
    )
    given = bad.copy()
    for members in (bad, ~bad):
        given[generator.choice(np.flatnonzero(members), round(flipped * bad.sum()), replace=False)] ^= True
    return table.assign(status=np.where(given, "bad", "ok"))


def as_table(table, folder, **options):
    table.drop(columns="truth").to_csv(folder / "loans.csv", index=False)
    return own_table.read(TableOptions(path=str(folder / "loans.csv"), target="status", **options))


def cheap_learner(name):
    changes = {"params": _CHEAP[name]} if name in _CHEAP else {} if name == "logistic" else {"epochs": 40}
    return build_learner(training_of(name, **changes), Resources())


def fitted(name, table):
    return fit(table, Choices(losses=[name]))


def tickets(
    rows=400, seed=0, words=("please", "order", "late", "thanks", "parcel", "today"), telling="refund"
):
    """A fifth are urgent, and most of those have the telling word. The shop and the age say nothing."""
    generator = np.random.default_rng(seed)
    urgent = generator.permutation(rows) < rows // 5
    has_word = generator.random(rows) < np.where(urgent, 0.9, 0.03)
    texts = [
        " ".join(generator.permutation([*generator.choice(words, 5), telling if has else words[0]]))
        for has in has_word
    ]
    age = np.where(generator.random(rows) < 0.1, np.nan, generator.normal(size=rows))
    return pd.DataFrame({"text": texts, "shop": generator.choice([*"abc"], rows), "age": age}), urgent


def make_photos(folder, count, seed=0):
    """A quarter are reddish, in a subfolder of their own. Sizes and formats vary."""
    from PIL import Image

    generator = np.random.default_rng(seed)
    for number in range(count):
        name, suffix = "red" if number % 4 == 0 else "grey", ("png", "JPG", "webp")[number % 3]
        pixels = generator.integers(120, size=(20 + number, 30, 3)) + np.array([120 * (name == "red"), 0, 0])
        (folder / name).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels.astype(np.uint8)).save(folder / name / f"{number}.{suffix}")


def make_backbone(folder, seed=0):
    """What --embed takes for a tiny network with random weights."""
    import safetensors.torch
    import timm
    import torch

    torch.manual_seed(seed)
    network = timm.create_model("test_resnet")
    folder.mkdir(exist_ok=True)
    own = network.pretrained_cfg | {"input_size": [3, 32, 32]}
    (folder / "config.json").write_text(json.dumps({"architecture": "test_resnet", "pretrained_cfg": own}))
    safetensors.torch.save_file(network.state_dict(), folder / "model.safetensors")
    return f"timm:{folder}"


def parcels(rows=300, seed=0, classes=("air", "rail", "road", "sea"), wrong=0.0, signal=3.0):
    """`route` is `truth` with some labels drawn anew. The first class is the commonest."""
    generator = np.random.default_rng(seed)
    shares = np.linspace(3, 1, len(classes))
    truth = generator.choice(len(classes), rows, p=shares / shares.sum())
    given = np.where(generator.random(rows) < wrong, generator.permutation(truth), truth)
    angles, names = 2 * np.pi * truth / len(classes), np.array(classes, dtype=object)
    distance = generator.normal(signal * np.sin(angles)).round(3)
    return pd.DataFrame(
        {
            "weight": generator.normal(signal * np.cos(angles)).round(3),
            "distance": np.where(generator.random(rows) < 0.03, np.nan, distance),
            "depot": generator.choice(["north", "south", "east"], rows),
            "truth": names[truth],
            "route": names[given],
        }
    )


def with_notes(table, seed=0):
    """A column of text, in which most rows name their true class."""
    generator = np.random.default_rng(seed)
    words = generator.choice(
        ["".join(word) for word in generator.choice([*"aeiobdkmnt"], (60, 5))], (len(table), 6)
    )
    hints = np.where(generator.random(len(table)) < 0.85, table.truth, "")
    return table.assign(note=[" ".join([*own, hint]) for own, hint in zip(words, hints, strict=True)])
