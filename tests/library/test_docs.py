import re
from pathlib import Path

import torch

import roll

PAGE = (Path(__file__).parents[2] / "docs" / "losses.md").read_text(encoding="utf-8")


def test_the_training_example_learns():
    (example,) = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    names = {}
    with torch.random.fork_rng(devices=[]):
        exec(example, names)
    assert names["auc"] > 0.85


def test_every_public_name_is_documented():
    assert [name for name in roll.__all__ if not re.search(rf"`(roll\.)?{name}[.(]", PAGE)] == []
