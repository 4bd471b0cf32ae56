"""Replace a folder's model with one that has learnt from the checked labels."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from rollbench.base.errors import UserError
from rollbench.base.randomness import stream
from rollbench.bench.analysis.checked_labels import Findings
from rollbench.bench.analysis.model_card import ModelCard
from rollbench.model import results_folder, winner
from rollbench.model.held_out import HeldOut
from rollbench.model.packing import UnsavableError
from rollbench.model.review import design
from rollbench.model.review.ledger import Ledger
from rollbench.model.review.recalibration import for_the_truth
from rollbench.model.saved import Model


def refit_and_store(
    folder: Path, rows: HeldOut, ledger: Ledger, findings: Findings
) -> tuple[Findings, Model]:
    if not (card := ModelCard.read(folder / results_folder.WORKFLOW)):
        raise UserError(f"Your checks are kept, but {folder} has no model to refit. Run `compare` again.")
    try:
        table, fit = winner.refit_checked(folder, card.learner, np.maximum(rows.trusted, ledger.checked))
    except (UserError, UnsavableError) as error:
        raise UserError(f"Your checks and the estimates are kept, but the refit failed: {error}") from None

    flagged = fit.probabilities >= fit.model.threshold
    rows = replace(rows, scores=fit.scores, probabilities=fit.probabilities, flagged=flagged)
    weights = design.weights(ledger.strata, ledger.checked)
    calibration, promise = for_the_truth(rows, ledger.checked, weights, stream(0, "review"))
    fit = replace(
        fit,
        model=replace(fit.model, calibration=calibration, threshold=promise.threshold),
        probabilities=calibration(fit.scores),
        precision=promise.precision.estimate,
        recall=promise.recall.estimate,
    )
    findings = findings.model_copy(update={"refitted": promise})
    winner.store(folder, table, fit, winner.updated(card, table, fit), findings)
    results_folder.copy_to_top(folder)
    findings.write(folder)
    return findings, fit.model
