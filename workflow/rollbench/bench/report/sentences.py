"""The code finds which facts hold, and report/sentences.yaml has the words for each kind of fact."""

from collections.abc import Callable
from functools import cache
from typing import Any

import jinja2
import yaml

from rollbench.base.locations import ROOT
from rollbench.base.wording import counted, listed
from rollbench.bench.report import names, text

#: How a sentence, or the page, shows a value.
_SHOWN_BY: list[Callable[..., str]] = [
    *(counted, listed, text.number, text.signed, text.whole, text.with_interval, text.percent, text.ordinal),
    *(text.seconds, text.confidence, text.capital, text.in_passing),
    *(names.subject, names.dataset, names.benchmark, names.setting, names.backbone, names.seeds, names.units),
    *(names.labels, names.labels_in, names.meaning, names.metric, names.described),
]
FILTERS = {function.__name__: function for function in _SHOWN_BY}


@cache
def templates() -> dict[str, str]:
    """By the kind of fact, such as `chance.shown`."""
    groups = yaml.safe_load((ROOT / "report/sentences.yaml").read_text(encoding="utf-8"))
    return {f"{group}.{name}": words for group, own in groups.items() for name, words in own.items()}


@cache
def _compiled(kind: str) -> jinja2.Template:
    environment = jinja2.Environment(undefined=jinja2.StrictUndefined)
    environment.filters |= FILTERS
    return environment.from_string(templates()[kind])


class Fact:
    def __init__(self, kind: str, /, **values: Any) -> None:
        self.kind, self.values = kind, values

    def __str__(self) -> str:
        return _compiled(self.kind).render(self.values)


def said(*facts: Fact | None) -> str:
    """As one paragraph. None stands for a fact that does not hold."""
    return " ".join(str(fact) for fact in facts if fact)
