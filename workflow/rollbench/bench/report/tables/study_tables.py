"""The studies in words and tables: what matters beside the loss, and ROLL's variants."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rollbench.base.wording import listed
from rollbench.bench.analysis.degradation import step_cost
from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.results import Panel
from rollbench.bench.analysis.studies import Ingredient, Variant
from rollbench.bench.planning.plan import PlannedStudy
from rollbench.bench.report import text
from rollbench.bench.report.palette import file_name
from rollbench.bench.report.tables.run_tables import PLAIN, recipe_name
from rollbench.bench.report.text import METRICS, Cell, Row, Table, capital
from rollbench.bench.report.words.advice_words import described
from rollbench.bench.report.words.cautions import larger_budgets
from rollbench.bench.thesis import measures
from rollbench.stats.paired import Finding

Ingredients = Sequence[tuple[Ingredient, Finding]]


class Lever(NamedTuple):
    """One thing that might be changed, starting from a network with the comparator's loss."""

    name: str
    finding: Finding
    is_the_loss: bool = False

    @property
    def gain(self) -> float:
        return self.finding.sample.estimate.mean


def _levers(ranking: Ranking, ingredients: Ingredients) -> Iterator[Lever]:
    panel, learners, comparator = ranking.panel, ranking.panel.results.learners, ranking.comparator
    others = [loss for loss in ranking.gains if learners[loss].is_network]
    yield from (Lever(f"The best other loss, {loss}", ranking.gains[loss], True) for loss in others[:1])
    classical = [loss for loss in ranking.gains if not learners[loss].is_network]
    yield from (Lever(f"The best other model, {loss}", ranking.gains[loss]) for loss in classical[:1])
    for loss in panel.losses:
        if not (learners[loss].is_network or learners[loss].main):
            studied = Ranking.among(panel, [loss, comparator])
            if gain := studied.gains.get(loss):
                yield Lever(described(panel.results, loss) + studied.panel.as_part_of(panel), gain)
    yield from (
        Lever(capital(item.description), gain) for item, gain in ingredients if item.loss == comparator
    )
    if ranking.gains and ranking.without_noise:
        sample = panel.sample(-panel.change(comparator, *ranking.conditions, column=ranking.metric))
        yield Lever(f"Training on {panel.name_of(panel.baseline)}", Finding(sample, 0, sample.p_value()))


def levers(ranking: Ranking, ingredients: Ingredients) -> list[Lever]:
    """From the largest gain down. Empty unless there are several, and a loss is what gains are over."""
    if ranking.panel.is_own or ranking.comparator not in ranking.networks:
        return []
    found = sorted(_levers(ranking, ingredients), key=lambda lever: -lever.gain)
    return found if len(found) > 1 else []


def lever_table(ranking: Ranking, ingredients: Ingredients) -> Table:
    caption = (
        f"{ranking.panel.title}: what each change adds to the test {METRICS[ranking.metric]} of a network "
        f"trained with {ranking.comparator} on {ranking.labels}, with a "
        f"{text.confidence(ranking.panel.results)} interval. {text.DAGGER} "
        + " ".join(larger_budgets(ranking.panel.results, ranking.panel.losses))
    )
    found = levers(ranking, ingredients)
    rows = [{"Change": Cell(lever.name), "Gain": text.effect_cell(lever.finding)} for lever in found]
    return Table(file_name("changes", ranking.panel), caption.strip(), rows)


def lever_sentence(ranking: Ranking, ingredients: Ingredients) -> str:
    found = levers(ranking, ingredients)
    if not any(lever.is_the_loss for lever in found):
        return ""
    sizes = [f"{text.in_passing(one.name)} ({text.number(one.gain, True)})" for one in found]
    place = [one.is_the_loss for one in found].index(True)
    more = f"These add more than {sizes[place]}: {'; '.join(sizes[:place])}."
    return more if place else f"Nothing that was tried adds more than {sizes[place]}."


def plain_start(ranking: Ranking) -> str:
    if ranking.plain is ranking:
        return ""
    return f"These gains are over {ranking.comparator} without regularisation, which is weaker."


def recipe_effect_table(ranking: Ranking) -> Table:
    """Empty unless the losses also ran with one recipe for all."""
    plain, results, rows = ranking.plain, ranking.panel.results, []
    losses = [loss for loss in ranking.networks if loss in plain.scored and plain is not ranking]
    for loss in losses if ranking.comparator in losses else []:
        taken = ranking.panel.recipes_of(loss)
        names = [recipe_name(results, ranking.panel.protocol, recipe) for recipe in taken]
        counts = [f"{name} ({count})" for name, count in zip(names, taken.values(), strict=True)]
        owed = text.estimate_cell(ranking.owed_to_recipe(loss), signed=True)
        rows.append(
            {
                "Loss": Cell(loss),
                "Recipe (data sets)": Cell(", ".join(counts)),
                "It adds": Cell("") if names == [PLAIN] else owed,
                "Gain, all plain": text.effect_cell(plain.gains.get(loss)),
                "Gain, each with its recipe": text.effect_cell(ranking.gains.get(loss)),
            }
        )
    caption = (
        f"{ranking.panel.subject}: test {METRICS[ranking.metric]} with {ranking.labels}. Gains are over "
        f"{ranking.comparator}: first with the plain recipe for every loss ({plain.panel.protocol} "
        f"protocol), then with each loss's own ({ranking.panel.protocol} protocol). {text.DAGGER}"
    )
    return Table(file_name("recipe-effects", ranking.panel), caption, rows)


def ingredient_table(ranking: Ranking, ingredients: Ingredients) -> Table:
    whole, rows = ranking.panel, []
    ran = {condition for item, _ in ingredients for condition in item.panel.conditions}
    others = [condition for condition in whole.conditions if condition in ran and not condition.is_injected]
    for item, effect in ingredients:
        row = {"Change": Cell(capital(item.description)), "Loss": Cell(item.loss)}
        row["Adds"] = text.effect_cell(effect)
        row |= {f"Adds with {whole.name_of(c)}": text.number_cell(item.effect(c).mean, True) for c in others}
        row[f"Over plain {ranking.comparator}"] = text.estimate_cell(item.gain, signed=True)
        lead = Cell("") if item.loss == ranking.comparator else text.estimate_cell(item.lead, signed=True)
        rows.append(row | {f"Over {ranking.comparator} with the change": lead})
    noise = listed(list(dict.fromkeys(str(c) for item, _ in ingredients for c in item.conditions)))
    caption = (
        f"{whole.title}: what each change adds to the same loss's test {METRICS[ranking.metric]}, with "
        f"{noise} unless a heading names other labels. The last column is what remains of a loss's lead "
        f"when {ranking.comparator} gets the change too. {text.DAGGER}"
    )
    return Table(file_name("ingredients", whole), caption, rows)


def failed_cell(panel: Panel, losses: Sequence[str]) -> Cell:
    rows = [row for (loss, _), own in panel.cells.items() if loss in losses for row in own[own >= 0]]
    return text.share_cell(int(panel.results.column("failed")[rows].sum()), len(rows))


def variant_table(study: PlannedStudy, variants: Sequence[Variant]) -> Table:
    first, rows = variants[0], []
    gains = {(v.panel, v.loss): text.estimate_cell(v.with_noise, signed=True) for v in variants}
    shown = dict.fromkeys((v.panel, loss) for v in variants for loss in (v.reference, v.loss))
    for panel, loss in shown:

        def mean(measure: measures.Measure, panel: Panel = panel, loss: str = loss) -> Cell:
            return text.number_cell(panel.mean(measure.of(panel, loss, first.noise)))

        row: Row = {
            "Learner": Cell(loss, note=panel.protocol if len(study.protocols) > 1 else ""),
            "AUC without noise": text.number_cell(panel.mean(panel.values(loss, panel.baseline))),
            "AUC with noise": mean(measures.AUC),
            f"Gain over {first.reference}": gains.get((panel, loss), Cell("")),
            "Partial AUC": mean(measures.PARTIAL_AUC),
            "FPR at 90%": mean(measures.TEST_FPR),
        }
        # A smaller stack shares its overhead among fewer runs, so only a timed study's steps compare.
        if study.timed:
            row["Microseconds a step"] = text.number_cell(step_cost(panel, loss), places=0)
        rows.append(row | {"Failed runs": failed_cell(panel, [loss])})
    caption = (
        f"The study {study.name}, on {first.panel.title}, with {listed(list(map(str, first.noise)))}. "
        "The partial AUC covers false-positive rates (FPR) up to 20%, on McClish's scale, "
        f"where 0.5 is guessing. {' '.join(larger_budgets(first.panel.results, study.losses))}"
    )
    return Table(file_name(f"study-{study.name}", first.panel.results), caption.strip(), rows)


def training_table(ranking: Ranking) -> Table:
    panel, rows = ranking.panel, []
    shown = {
        "Gradient on flipped rows": measures.FLIPPED_SHARE,
        "Loss's correlation with 1 - AUC": measures.LOSS_CORRELATION,
        "FPR at 90%, training": measures.TRAIN_FPR,
        "FPR at 90%, test": measures.TEST_FPR,
    }
    for loss in ranking.networks:
        means = {
            name: panel.mean(measure.of(panel, loss, ranking.conditions)) for name, measure in shown.items()
        }
        if ranking.conditions[0].is_baseline:
            means["Gradient on flipped rows"] = math.nan
        row = {"Loss": Cell(loss), **{name: text.number_cell(mean) for name, mean in means.items()}}
        lost = panel.estimate(measures.AUC_LOST.of(panel, loss, ranking.conditions))
        row["AUC lost if the loss picks the epoch"] = text.estimate_cell(lost, signed=True)
        rows.append(row | {"Microseconds a step": text.number_cell(step_cost(panel, loss), places=0)})
    caption = (
        f"{panel.title}: the course of training with {ranking.labels}. The training FPR is against the "
        "training labels, wrong ones included. Runs that train in one stack share its time."
    )
    return Table(file_name("training", panel), caption, rows)
