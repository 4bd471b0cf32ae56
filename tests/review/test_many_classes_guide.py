"""docs/many-classes.md, as a reader would follow it."""

import pandas as pd
from sklearn.datasets import load_wine


def test_the_guide_finds_the_wrong_growers_and_predicts_one_label_or_several(follow):
    list(follow("many-classes.md"))
    wines = load_wine(as_frame=True).frame.sample(frac=1, random_state=0, ignore_index=True)
    truth = wines.target.map({0: "Abate", 1: "Bruno", 2: "Conti"})
    first = pd.read_csv("wines/suspects.csv")[:10]
    assert (first.row < 10).sum() >= 8
    assert (first.suggested == truth[first.row].to_numpy()).sum() >= 8
    new = truth[160:].to_numpy()
    assert (pd.read_csv("predictions.csv").prediction == new).mean() > 0.85
    tags = pd.read_csv("tags.csv")
    assert list(tags) == ["dark", "dry", "strong"]
    assert (tags.dark == (new == "Conti")).mean() > 0.85 and (tags.strong == (new != "Bruno")).mean() > 0.85
