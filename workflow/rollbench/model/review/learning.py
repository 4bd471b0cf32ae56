"""From the checks so far to the estimates, and to the model that is saved."""

from dataclasses import replace

import numpy as np

from rollbench.base.randomness import stream
from rollbench.model.fitting.held_out import HeldOut
from rollbench.model.folder.state import State
from rollbench.model.predicting.saved import Model
from rollbench.model.review import design
from rollbench.model.review.findings import ENOUGH_CHECKS, ENOUGH_OF_A_CLASS, Findings, Outcome, Promise
from rollbench.model.review.ledger import Ledger
from rollbench.model.review.strata import Strata
from rollbench.model.review.truth import Truth, outlook


def truth_of(rows: HeldOut, ledger: Ledger) -> Truth:
    weights = design.weights(ledger.strata, ledger.checked)
    return Truth(Strata.cut(rows), ledger.checked, weights, stream(0, "review"))


def estimate(first: HeldOut, ledger: Ledger) -> Findings:
    next_round = outlook(ledger.strata, Strata.cut(first), ledger.checked, stream(0, "review"))
    return truth_of(first, ledger).findings().model_copy(update={"next_round": next_round})


def learn(state: State, findings: Findings, model: Model, cores: int) -> tuple[State, Model]:
    """`model` is the one that is saved. It is returned as it is if it stays."""
    assert state.ledger
    classes = np.bincount(state.ledger.checked + 1, minlength=3)[1:]
    is_whole = findings.next_round is None
    if not is_whole and (classes.sum() < ENOUGH_CHECKS or classes.min() < ENOUGH_OF_A_CLASS):
        return concluded(state, findings, model, "too few checks"), model
    # Imported only now, so that drawing and estimating wait for neither scikit-learn nor torch.
    from rollbench.model.review.refitting import is_worse, refitted

    new, held_out, relabelled = refitted(state.study, state.ledger, cores)
    if is_worse(held_out, state.held_out, state.ledger):
        return concluded(state, findings, model, "refit was worse"), model
    findings = findings.model_copy(update={"pattern": relabelled is not None, "relabelled": relabelled or 0})
    return concluded(replace(state, held_out=held_out), findings, new, "refitted"), new


def concluded(state: State, findings: Findings, model: Model, outcome: Outcome) -> State:
    assert state.ledger
    promise = None
    if outcome == "refitted" or (state.findings and state.findings.refitted):
        precision, recall = truth_of(state.held_out, state.ledger).on_new_rows()
        assert isinstance(model.threshold, float)
        promise = Promise(threshold=model.threshold, precision=precision, recall=recall)
    return replace(state, findings=findings.model_copy(update={"refitted": promise, "outcome": outcome}))
