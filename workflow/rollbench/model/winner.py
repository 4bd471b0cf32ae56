"""The end of `compare`: from the finished runs to model/, suspects.csv, and what the report says of them."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from rollbench.base.errors import UserError
from rollbench.base.safe_csv import write_csv
from rollbench.base.stamped import read_table
from rollbench.base.terminal import progress_bar
from rollbench.bench.analysis.advice import advise
from rollbench.bench.analysis.checked_labels import Findings
from rollbench.bench.analysis.model_card import ModelCard
from rollbench.bench.experiment.catalogue import Catalogue
from rollbench.bench.prepared import Prepared
from rollbench.bench.report.page import refresh
from rollbench.learners.loading import build_learner
from rollbench.learners.switches import Resources
from rollbench.model import held_out, own_losses, saved, section, study
from rollbench.model.estimate import honest_estimate
from rollbench.model.origin import Origin
from rollbench.model.packing import UnsavableError
from rollbench.model.refit import Refit, refit
from rollbench.model.results_folder import CONFIG, SUSPECTS, WORKFLOW
from rollbench.model.suspects import doubts, suspects

_VERY_DOUBTFUL = 0.9


def save_best(folder: Path, catalogue: Catalogue, name: str, table: Prepared) -> saved.Model:
    results = folder / WORKFLOW
    ranking, excuses = list(advise(results).ranking), []
    for learner in ranking:
        try:
            fit = _refit(catalogue, name, learner, table)
            break
        except UnsavableError as error:
            excuses.append(f"{learner} could not be saved: {error}.")
    else:
        raise UserError(
            f"No model was saved. {' '.join(excuses) or 'Every run failed.'} See {folder}/report.html."
        )

    scores = _test_scores(results, catalogue, name, ranking)
    card = ModelCard(
        learner=learner,
        substitution=" ".join(excuses) or None,
        rows=len(table.labels),
        estimate=honest_estimate(scores, learner, catalogue.config.analysis.metric, table.groups),
        positive=fit.model.labels[1],
        threshold=fit.model.threshold,
        precision=fit.precision,
        recall=fit.recall,
        doubtful=int((doubts(table, fit.probabilities) > _VERY_DOUBTFUL).sum()),
        trusted=table.expert_labels is not None,
    )
    held_out.write(results, table, fit.scores, fit.probabilities, fit.model.threshold)
    store(folder, table, fit, card)
    return fit.model


def updated(card: ModelCard, table: Prepared, fit: Refit) -> ModelCard:
    """For a review: what the card says of the model, after a refit."""
    doubtful = int((doubts(table, fit.probabilities) > _VERY_DOUBTFUL).sum())
    changes = {"threshold": fit.model.threshold, "precision": fit.precision, "recall": fit.recall}
    return card.model_copy(update=changes | {"doubtful": doubtful})


def store(
    folder: Path, table: Prepared, fit: Refit, card: ModelCard, findings: Findings | None = None
) -> None:
    """Write the model and its suspects, and bring the report up to date."""
    fit.model.save(folder / saved.FOLDER)
    write_csv(folder / SUSPECTS, [listed := suspects(table, fit.probabilities)])
    card.write(folder / WORKFLOW)
    section.describe(folder, table, fit, listed, findings).write(folder / WORKFLOW)
    refresh(folder / WORKFLOW)


def refit_checked(folder: Path, learner: str, checked: np.ndarray) -> tuple[Prepared, Refit]:
    """For a review: the folder's table with these as its trusted labels, and the learner refitted on it."""
    catalogue = study.catalogue_of(json.loads((folder / CONFIG).read_bytes()))
    (name,) = catalogue.config.tables
    table = replace(Origin.read(folder).prepared(folder), expert_labels=checked)
    with own_losses.imported_afresh(catalogue):
        return table, _refit(catalogue, name, learner, table)


def _refit(catalogue: Catalogue, name: str, loss: str, table: Prepared) -> Refit:
    config = catalogue.config
    resources = Resources(device=config.device, jobs_per_gpu=config.jobs_per_gpu, loss_path=config.loss_path)
    learner = build_learner(catalogue.training(config.protocols[0], name, loss), resources)
    layout = "Refitting {desc} {percentage:3.0f}%|{bar}| {elapsed}"
    with progress_bar(desc=loss, total=1, bar_format=layout) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        return refit(loss, learner, table, show)


def _test_scores(results: Path, catalogue: Catalogue, name: str, learners: list[str]) -> pd.DataFrame:
    """On the labels as they are. The folder may also hold seeds that an earlier comparison asked for."""
    config, runs = catalogue.config, results / "runs" / catalogue.config.protocols[0] / name
    pieces = []
    for loss in learners:
        for path in sorted((runs / loss).glob("block-*/scores.parquet")):
            scores = read_table(path, ["noise", "seed", "row", "label", "score"], ["noise"])[0].to_pandas()
            wanted = (scores.pop("noise") == catalogue.loader(name).as_given) & (
                scores["seed"] < config.seeds
            )
            pieces.append(scores[wanted].assign(loss=loss))
    return pd.concat(pieces, ignore_index=True)
