"""Planning the training jobs of one protocol, data set and loss, and the steps that they need."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from rollbench.errors import UserError
from rollbench.sources import images, tabular
from rollbench.experiment.catalogue import Catalogue
from rollbench.digest import code_digest
from rollbench.experiment.steps import Step, addressed

SEEDS_IN_A_BLOCK = 10

Condition = list[Any]

_TRAINER = "rollbench.store.train"
_TRAINING_KEYS = (
    *(
        "threads",
        "standardise",
        "class_weight",
        "model",
        "dropout_when_scoring",
        "batch",
        "optimiser",
        "grid",
    ),
    *("epochs", "patience", "first_epoch", "validate_every", "record_every", "choose_by", "params", "import"),
)
_IMAGE_KEYS = ("benchmark", "positive", "finding", "backbone", "image_size")


def conditions_of(catalogue: Catalogue, protocol: str, dataset: str, loss: str) -> list[Condition]:
    """These follow from the config alone, never from the target, so that all targets share their jobs."""
    config, benchmark = catalogue.config, catalogue.datasets[dataset]["benchmark"]
    overrides = config["benchmarks"].get(benchmark, {})
    noise = overrides.get("noise", config["noise"])
    injected = [[kind, float(rate)] for kind in sorted(noise) for rate in sorted(set(noise[kind])) if rate]
    is_compared = loss in config["losses"] and protocol in (
        *config["protocols"],
        *config["everything"]["protocols"],
    )
    timed = [study for study in catalogue.studies.values() if study.get("timed")]
    if not (is_compared or any(loss in s["losses"] and protocol in s["protocols"] for s in timed)):
        symmetric = [condition for condition in injected if condition[0] == "symmetric"]
        injected = [c for c in symmetric if c[1] == config["analysis"]["noise_rate"]] or symmetric[-1:]
    label_sets = sorted(set(overrides.get("label_sets", ())) - {"clean"})
    as_given = "nlp" if benchmark == "chestxray14" else "clean"
    return [[name, 0.0] for name in (as_given, *label_sets)] + injected


def _blocks(
    seeds: int, conditions: list[Condition], stacked: bool
) -> Iterator[tuple[str, list[int], list[Condition]]]:
    if stacked:
        for number, first in enumerate(range(0, seeds, SEEDS_IN_A_BLOCK)):
            yield f"block-{number}", list(range(first, min(first + SEEDS_IN_A_BLOCK, seeds))), conditions
        return
    for seed in range(seeds):
        for kind, rate in conditions:
            yield f"seed-{seed}-{kind}" + (f"-{rate}" if rate else ""), [seed], [[kind, rate]]


def _prepare_step(dataset: str, settings: Mapping[str, Any], catalogue: Catalogue) -> Step:
    is_tabular = settings["benchmark"] in ("keel", "table")
    kind = settings["model"]["kind"]
    if (kind == "mlp") != (is_tabular or bool(settings.get("backbone"))):
        takes = "features: give it a `backbone`" if kind == "mlp" else "CIFAR images, without a `backbone`"
        raise UserError(f"The model of the data set {dataset!r} is {kind!r}, which takes {takes}.")
    if is_tabular:
        return tabular.prepare_step(dataset, settings, catalogue.config)
    return images.prepare_step(dataset, {key: settings.get(key) for key in _IMAGE_KEYS}, catalogue.config)


def _check_sound(settings: Mapping[str, Any], job: str) -> None:
    """Refuse settings that would run, and give a misleading result."""
    split, params = settings["split"], settings["params"]
    has_test_set = settings["benchmark"] in ("cifar10n", "chestxray14") and split["official_test"] == "use"
    if 0 in split["shares"][: 2 if has_test_set else 3]:
        raise UserError(f"For {job}, `split.shares` is {split['shares']}, which leaves a part empty.")
    schedule = params.get("schedule_epochs") or round(params.get("schedule_share", 0) * settings["epochs"])
    earliest_stop = min(settings["epochs"], settings["first_epoch"] + (settings["patience"] or math.inf))
    if schedule > earliest_stop:
        raise UserError(
            f"For {job}, the schedule takes {schedule} epochs, but `epochs` and `patience` may end training "
            f"after {earliest_stop}."
        )


def training_steps(catalogue: Catalogue, protocol: str, dataset: str, loss: str) -> list[Step]:
    config, settings = catalogue.config, catalogue.settings(protocol, dataset, loss)
    _check_sound(settings, f"{loss} on {dataset} under {protocol}")
    prepare = _prepare_step(dataset, settings, catalogue)
    stacked = settings["model"]["kind"] == "mlp"
    method = f"rollbench.learners.neural.losses.{catalogue.losses[loss]['method']}"
    # What the trainer imports by name counts as its code too.
    modules = [_TRAINER, method, *([] if stacked else ["rollbench.learners.neural.image_models"])]
    paths: dict[str, Any] = {"checkpoint_seconds": config["checkpoint_seconds"]}
    if "import" in settings:
        modules.append(catalogue.check_importable(loss))
        paths["loss_path"] = catalogue.loss_folders
    code = code_digest(*modules, folders=paths.get("loss_path", ()))

    steps = []
    seed_count = config["benchmarks"].get(settings["benchmark"], {}).get("seeds", config["seeds"])
    for block, seeds, conditions in _blocks(
        seed_count, conditions_of(catalogue, protocol, dataset, loss), stacked
    ):
        shared = {"prepared": prepare.output, "seeds": seeds, "conditions": conditions}
        cutting = {key: settings[key] for key in ("split", "test_labels")}
        splits = addressed(
            f"results/splits/{dataset}/{block}", "rollbench.conditions.noise", shared | cutting, [prepare]
        )
        job = {
            **{"protocol": protocol, "dataset": dataset, "loss": loss, "method": method},
            **shared,
            "splits": splits.output,
            "device": config["device"],
            "training": {key: settings[key] for key in _TRAINING_KEYS if key in settings},
        }
        output = f"results/runs/{protocol}/{dataset}/{loss}/{block}/runs.parquet"
        steps.append(Step(_TRAINER, job, output, code, (prepare, splits), paths))
    return steps
