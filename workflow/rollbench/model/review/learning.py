"""From the checks so far to the estimates, and to the model that is saved."""

from dataclasses import replace

import numpy as np

from rollbench.base.randomness import stream
from rollbench.model.fitting.held_out import HeldOut
from rollbench.model.folder.state import State
from rollbench.model.folder.study import Study
from rollbench.model.predicting.saved import Model
from rollbench.model.review.estimating import classing
from rollbench.model.review.estimating.class_findings import AnyFindings, ClassPromise
from rollbench.model.review.estimating.findings import ENOUGH_CHECKS, ENOUGH_OF_A_CLASS, Outcome, Promise
from rollbench.model.review.estimating.truth import Truth, outlook
from rollbench.model.review.ledger import Ledger
from rollbench.model.review.sampling import design
from rollbench.model.review.sampling.strata import Strata


def truth_of(rows: HeldOut, ledger: Ledger) -> Truth:
    weights = design.weights(ledger.strata, ledger.checked)
    return Truth(Strata.cut(rows), ledger.checked, weights, stream(0, "review"))


def estimate(study: Study, ledger: Ledger) -> AnyFindings:
    first = study.first
    if first.class_count > 2:
        return classing.findings(first, ledger, study.table.about.label_names)
    next_round = outlook(ledger.strata, Strata.cut(first), ledger.checked, stream(0, "review"))
    return truth_of(first, ledger).findings().model_copy(update={"next_round": next_round})


def learn(state: State, findings: AnyFindings, model: Model, cores: int) -> tuple[State, Model]:
    """`model` is the one that is saved. It is returned as it is if it stays."""
    assert state.ledger
    classes = np.bincount(state.ledger.checked + 1, minlength=3)[1:]
    # Among many classes, one that has few checks leans on the others.
    lacks_a_class = len(model.labels) == 2 and classes.min() < ENOUGH_OF_A_CLASS
    if findings.next_round and (classes.sum() < ENOUGH_CHECKS or lacks_a_class):
        return concluded(state, findings, model, "too few checks"), model
    # Imported only now, so that drawing and estimating wait for neither scikit-learn nor torch.
    from rollbench.model.review.refit.refitting import is_worse, refitted

    new, held_out, relabelled = refitted(state.study, state.ledger, cores)
    # Once every row is checked the intervals have no width, and one unlucky row would keep the wrong labels.
    if findings.next_round and is_worse(held_out, state.held_out, state.ledger):
        return concluded(state, findings, model, "refit was worse"), model
    findings = findings.model_copy(update={"pattern": relabelled is not None, "relabelled": relabelled or 0})
    return concluded(replace(state, held_out=held_out), findings, new, "refitted"), new


def concluded(state: State, findings: AnyFindings, model: Model, outcome: Outcome) -> State:
    assert state.ledger
    is_refitted = outcome == "refitted" or (state.findings and state.findings.refitted)
    promise = _promise(state.held_out, state.ledger, model) if is_refitted else None
    return replace(state, findings=findings.model_copy(update={"refitted": promise, "outcome": outcome}))


def _promise(rows: HeldOut, ledger: Ledger, model: Model) -> Promise | ClassPromise:
    if isinstance(model.threshold, tuple):
        return classing.promise(rows, ledger, model.labels)
    precision, recall = truth_of(rows, ledger).on_new_rows()
    return Promise(threshold=model.threshold, precision=precision, recall=recall)
