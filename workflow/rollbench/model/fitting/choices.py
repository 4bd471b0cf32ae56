"""What a user may ask of a fit: which learners, how many repeats, and what to rank them by."""

import difflib
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from rollbench.base.errors import UserError, require
from rollbench.base.layers import merged, read_layer
from rollbench.base.mistakes import validated
from rollbench.base.settings import Count, Settings, Text, as_list
from rollbench.base.wording import quoted
from rollbench.learners.named import LossEntry
from rollbench.model.fitting.card import Measure

_SHORTLIST = ["blend", "forest", "logistic", "boosting"]
_ALL = [
    *_SHORTLIST,
    "roll-default",
    "roll-aoc",
    "roll-tpr",
    "bce",
    "focal",
    "asl",
    "gce",
    "mae",
    "pairwise-sigmoid",
    "libauc",
]
_METRICS = {
    "auc": "auc",
    "roc-auc": "auc",
    "average-precision": "average_precision",
    "ap": "average_precision",
    "macro-f1": "macro_f1",
}


class Analysis(Settings):
    #: By default the AUC of two classes, and the macro F1 of more.
    metric: Measure | None = None


class Choices(Settings):
    """Its keys are those of the benchmark's config, so that one file serves both."""

    losses: Annotated[list[Text], Field(min_length=1)] = _SHORTLIST
    loss_settings: dict[Text, LossEntry] = {}
    loss_path: list[Text] = []
    #: How often the cross-validation is repeated, each time with other folds.
    seeds: Annotated[int, Field(ge=1, le=100)] = 1
    analysis: Analysis = Analysis()
    device: str = Field(
        default="auto", pattern=r"^(auto|cpu|cuda(:\d+)?)$", description="auto, cpu, cuda or cuda:N"
    )
    jobs_per_gpu: Count = 4

    def metric(self, class_count: int) -> Measure:
        if class_count == 2 and self.analysis.metric == "macro_f1":
            raise UserError("Macro F1 is for more than two classes. Rank these by auc or average-precision.")
        return self.analysis.metric or ("auc" if class_count == 2 else "macro_f1")

    def as_config(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_unset=True)


def chosen(
    configfile: Path | None,
    losses: Sequence[str],
    seeds: int | None,
    metric: str | None,
    notify: Callable[[str], None],
) -> Choices:
    """Options beat the config file."""
    config = read_layer(configfile) if configfile else {}
    _refuse_misspelt(config)
    if unused := [str(key) for key in config if key not in Choices.model_fields]:
        notify(f"Not used, as `compare` has no such setting: {quoted(unused)} of {configfile}.")
    options: dict[str, Any] = {} if seeds is None else {"seeds": seeds}
    if losses:
        named = [name for given in as_list(losses) for name in given.replace(",", " ").split()]
        options["losses"] = [loss for name in named for loss in (_ALL if name == "all" else [name])]
    if metric is not None:
        require("metric", name := re.sub("[_ ]", "-", metric.lower()), _METRICS)
        options["analysis"] = {"metric": _METRICS[name]}
    choices = among(merged(config, options))
    if not choices.loss_settings:
        return choices
    # A review may refit from another working folder.
    folders = [*choices.loss_path, ".", *([str(configfile.parent)] if configfile else [])]
    absolute = dict.fromkeys(str(Path(folder).expanduser().absolute()) for folder in folders)
    return choices.model_copy(update={"loss_path": list(absolute)})


def among(config: dict[str, Any]) -> Choices:
    """The choices in a config that may hold the benchmark's settings too."""
    own = {key: value for key, value in config.items() if key in Choices.model_fields}
    if isinstance(analysis := own.get("analysis"), dict):
        own["analysis"] = {key: value for key, value in analysis.items() if key in Analysis.model_fields}
    return validated(Choices, own)


def _refuse_misspelt(config: dict[str, Any]) -> None:
    for key in config.keys() - Choices.model_fields.keys():
        if near := difflib.get_close_matches(str(key).casefold(), Choices.model_fields, n=1, cutoff=0.8):
            raise UserError(f"Unknown config key {key!r}. The nearest valid name is {near[0]!r}.")
