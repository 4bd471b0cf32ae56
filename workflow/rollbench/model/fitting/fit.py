"""One cross-validation gives the learners' table, the promise, the model, its threshold and the suspects."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rollbench.base.errors import UserError
from rollbench.base.files import canonical_json
from rollbench.base.terminal import progress_bar
from rollbench.base.wording import counted
from rollbench.learners.data import TEST, Run
from rollbench.learners.summaries import is_one_score
from rollbench.model.fitting.calibration import calibrated
from rollbench.model.fitting.card import Card, Expectation, Measure, Standing
from rollbench.model.fitting.choices import Choices
from rollbench.model.fitting.columns import as_columns, indicators
from rollbench.model.fitting.contenders import Contender, contenders
from rollbench.model.fitting.crossing import Fits, Progress, cross
from rollbench.model.fitting.folds import Plan, can_learn
from rollbench.model.fitting.futures import Future, any_rows
from rollbench.model.fitting.held_out import HeldOut
from rollbench.model.fitting.joint.summaries import is_one_summary
from rollbench.model.fitting.judging import Contest, within_periods
from rollbench.model.fitting.own_losses import imported_afresh
from rollbench.model.predicting.reasons import shares_by_column, with_influence
from rollbench.model.predicting.saved import Model
from rollbench.stats.roc import RocCurves
from rollbench.tables.table import Table
from rollbench.tables.ties.columns import without
from rollbench.tables.ties.doubtful import LEAST_FALL


@dataclass(frozen=True)
class Fit:
    model: Model
    held_out: HeldOut
    card: Card
    #: A row for each learner and run.
    metrics: pd.DataFrame


def announce(table: Table, choices: Choices) -> str:
    """What `fit` will do. It raises for all that can be refused without training."""
    plan = Plan.of(table, choices.seeds)
    choices.metric(table.class_count)
    with imported_afresh(choices):
        learners = contenders(choices, table)
    return (
        f"For {counted(len(table.labels), 'row')} of {counted(table.width, 'feature')}, the study is: "
        f"{counted(len(learners), 'learner')}, {counted(len(plan.trials[0]), 'fold')}, "
        f"{counted(choices.seeds, 'seed')}."
    )


@contextmanager
def shown_as(title: str) -> Iterator[Progress]:
    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
    with progress_bar(desc=title, total=1, bar_format=layout) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield show


def fit(table: Table, choices: Choices, cores: int = 1, progress: Progress = lambda done, total: None) -> Fit:
    plan, metric = Plan.of(table, choices.seeds), choices.metric(table.class_count)
    with imported_afresh(choices):
        entered = contenders(choices, table)
        runs = [run for repeat in plan.trials for run in repeat]
        fits = cross(table, entered, runs, plan.members, cores, progress)
        savable = [each.name for each in entered if each.can_be_saved and not fits[each.name].failure]
        if not savable:
            raise UserError(f"No model could be fitted. {_failures(fits)}")
        scores = {
            name: [_judged(own, repeat, plan.future, metric) for repeat in plan.trials]
            for name, own in fits.items()
            if not own.failure
        }
        contest = Contest(table, scores, metric, plan.future, [name for name in fits if fits[name].balanced])
        learner, reason = _choose(contest, savable, favourite := _favourite(table))
        own, chosen = fits[learner], [each for each in entered if each.name == learner]

        def refitted(table: Table, runs: Sequence[Run], kept: Sequence[Run] = ()) -> Fits:
            return cross(table, chosen, runs, kept, cores, progress)[learner]

        if plan.members is not plan.trials[0]:
            own = refitted(table, plan.members, plan.members)
        first = contest.expectation(learner, [] if learner == favourite else savable)
        expectations = _worth_telling(
            table, first, [*_other_expectations(table, plan, refitted, contest.metric)]
        )
    model, held_out = _model(table, learner, own, plan.members)
    card = Card(
        learner=learner,
        reason=reason,
        expectations=expectations,
        standings=_standings(entered, fits, contest, learner),
        columns=shares_by_column(model),
    )
    return Fit(model, held_out, card, _metrics(fits, plan, table.class_count))


def refit(
    table: Table,
    choices: Choices,
    learner: str,
    cores: int,
    progress: Progress,
    lesson: Callable[[Run], tuple[np.ndarray, np.ndarray]] | None = None,
) -> tuple[Model, HeldOut]:
    """Of a learner that has been chosen already. A `lesson` gives a run other labels, and their weights."""
    choices, members = choices.model_copy(update={"losses": [learner]}), Plan.of(table, 1).members
    weights = dict(_taught(table, run, *lesson(run)) for run in members) if lesson else {}
    members = list(weights) or members
    with imported_afresh(choices):
        entered = contenders(choices, table)
        if entered[0].entry.method == "knn":  # It cannot weigh rows. The runs leave out those of no weight.
            fits = cross(replace(table, weights=None), entered, members, members, cores, progress)
        else:
            fits = cross(table, entered, members, members, cores, progress, weights)
    return _model(table, learner, fits[learner], members)


def _taught(table: Table, run: Run, labels: np.ndarray, weights: np.ndarray) -> tuple[Run, np.ndarray]:
    taught = replace(run, labels=labels)
    return (taught, weights * table.counts) if can_learn(taught) else (run, table.counts)


def _judged(fits: Fits, runs: Sequence[Run], future: Future, metric: Measure) -> np.ndarray:
    scores = fits.test_scores(runs)
    return scores if future.times is None or metric == "macro_f1" else within_periods(scores, runs)


def _other_expectations(
    table: Table, plan: Plan, refitted: Callable[[Table, Sequence[Run]], Fits], metric: Measure
) -> Iterator[Expectation]:
    """Of the chosen learner: without the columns that give the answer away, and then in the other futures."""
    questions: list[tuple[Table, Future, list[Run], list[str]]] = [
        (table, *other, []) for other in plan.others
    ]
    if leaks := table.about.leaks:
        blind = replace(table, inputs=without(leaks, table.encoder.spans, table.inputs))
        # A run remembers its summaries of the features, so other features need new runs.
        questions.insert(0, (blind, plan.future, [replace(run) for run in plan.trials[0]], leaks))
    for asked, future, runs, left_out in questions:
        if not (fits := refitted(asked, runs)).failure:
            scores = {"chosen": [_judged(fits, runs, future, metric)]}
            contest = Contest(asked, scores, metric, future, scores if fits.balanced else ())
            yield contest.expectation("chosen").model_copy(update={"without": left_out})


def _worth_telling(table: Table, first: Expectation, others: Sequence[Expectation]) -> list[Expectation]:
    """A quick model found the ties. If the chosen learner gains nothing from them, one figure serves all."""
    told = [each for each in others if each.without or each.value - first.value >= LEAST_FALL]
    if all(each.without for each in told):
        first = first.model_copy(update={"on": any_rows(table)})
    return [first, *told]


def _failures(fits: Mapping[str, Fits]) -> str:
    return " ".join(f"{name} failed: {own.failure}." for name, own in fits.items() if own.failure)


def _favourite(table: Table) -> str:
    """On a single score, such as that of a text, trees and networks could only add noise."""
    is_one = is_one_score if table.class_count == 2 else is_one_summary
    return "logistic" if is_one(table.arrays) else "blend"


def _choose(contest: Contest, savable: Sequence[str], favourite: str) -> tuple[str, str]:
    """Wrong labels hardly rank learners, so a mere lead is no reason to leave the favourite."""
    score = contest.values.__getitem__
    if favourite not in savable:
        learner, reason = (
            max(savable, key=score),
            "It scored best" if len(contest.values) > 1 else "It had no rival",
        )
    elif ahead := [name for name in contest.clearly_ahead_of(favourite) if name in savable]:
        learner, reason = max(ahead, key=score), f"It is clearly ahead of {favourite}"
    else:
        learner, reason = favourite, "It is the default for such data, and no other is clearly ahead"
    if (leader := max(contest.values, key=score)) in savable:
        return learner, f"{reason}."
    return learner, f"{reason} among those that can be saved. {leader} scored higher, but cannot be saved."


def _model(table: Table, learner: str, fits: Fits, members: Sequence[Run]) -> tuple[Model, HeldOut]:
    if fits.failure:
        raise UserError(f"No model could be fitted. {_failures({learner: fits})}")
    scores = fits.test_scores(members)
    chances = indicators(table.best_labels, table.class_count)
    calibration, threshold = calibrated(scores, chances, table.counts, fits.balanced)
    model = Model(
        learner=learner,
        labels=table.about.label_names,
        threshold=threshold,
        encoder=table.encoder,
        calibration=calibration,
        scorer=fits.average(members),
        label_type=table.about.label_type,
    )
    held_out = HeldOut(
        table.rows, table.labels, table.known, scores, calibration(scores), model.flags(scores)
    )
    return with_influence(model, table.inputs), held_out


def _standings(
    entered: Sequence[Contender], fits: Mapping[str, Fits], contest: Contest, saved: str
) -> list[Standing]:
    def standing(contender: Contender) -> Standing:
        name = contender.name
        about = Standing(learner=name, description=contender.entry.description)
        if failure := fits[name].failure:
            return about.model_copy(update={"failure": failure})
        value, error = contest.values[name], contest.error_of_gain(name, saved)
        margin = None if error is None else 1.96 * error
        return about.model_copy(
            update={"value": value, "gain": value - contest.values[saved], "margin": margin}
        )

    return sorted(map(standing, entered), key=lambda each: 1 if each.value is None else -each.value)


def _metrics(fits: Mapping[str, Fits], plan: Plan, class_count: int) -> pd.DataFrame:
    rows = []
    for name, own in fits.items():
        for seed, repeat in enumerate(plan.trials):
            for fold, run in enumerate(repeat):
                fitted, labels = own.of_run[run], indicators(run.labels[run.parts == TEST], class_count)
                scores = np.full(labels.shape, np.nan) if fitted.test_scores is None else fitted.test_scores
                status = "ok" if fitted.test_scores is not None else "failed" if fitted.reason else "diverged"
                measured = RocCurves(as_columns(scores).T, as_columns(labels).T).metrics()
                rows.append(
                    {"loss": name, "seed": seed, "fold": fold, "status": status}
                    | {metric: pd.Series(values).mean() for metric, values in measured.items()}
                    | {"validation_auc": fitted.validation_auc, "settings": canonical_json(fitted.point)}
                )
    return pd.DataFrame(rows)
