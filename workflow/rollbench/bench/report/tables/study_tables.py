"""The studies in words and tables: what matters beside the loss, and ROLL's variants."""

import math
from collections.abc import Iterator, Sequence

from rollbench.bench.analysis.backbones import Backbones
from rollbench.bench.analysis.degradation import step_cost
from rollbench.bench.analysis.panel import Panel
from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.studies import Ingredient, Variant
from rollbench.bench.planning.plan import PlannedStudy
from rollbench.bench.report import names, text
from rollbench.bench.report.facts.cautions import larger_budgets
from rollbench.bench.report.palette import file_name
from rollbench.bench.report.sentences import Fact, said
from rollbench.bench.report.tables.run_tables import PLAIN, recipe_name
from rollbench.bench.report.text import Cell, Row, Table, capital
from rollbench.bench.thesis import measures
from rollbench.stats.paired import Estimate, Finding

Ingredients = Sequence[tuple[Ingredient, Finding]]


def _change(item: Ingredient) -> str:
    protocol = item.panel.results.protocols[item.panel.protocol]
    return capital((protocol.description or protocol.name).rstrip(".")) + names.part_of(
        item.panel, item.whole
    )


def _levers(ranking: Ranking, ingredients: Ingredients) -> Iterator[tuple[str, Finding]]:
    """The things that might be changed, starting from a network with the comparator's loss."""
    panel, learners, comparator = ranking.panel, ranking.panel.results.learners, ranking.comparator
    if loss := ranking.best_other_loss:
        yield f"The best other loss here, {loss}", ranking.gains[loss]
    if model := next((loss for loss in ranking.gains if not learners[loss].is_network), None):
        yield f"The best other model here, {model}", ranking.gains[model]
    for loss in panel.losses:
        if not (learners[loss].is_network or learners[loss].main):
            studied = Ranking.among(panel, [loss, comparator])
            if gain := studied.gains.get(loss):
                yield names.described(loss, panel.results) + names.part_of(studied.panel, panel), gain
    yield from ((_change(item), gain) for item, gain in ingredients if item.loss == comparator)
    if ranking.without_noise:
        cost = ranking.cost_of_noise
        yield f"Training on {names.labels_in(panel, panel.baseline)}", Finding(cost, 0, cost.p_value())


def lever_table(ranking: Ranking, ingredients: Ingredients) -> Table:
    """From the largest gain down. Empty unless there are several, and a loss is what gains are over."""
    panel = ranking.panel
    found = (
        [] if panel.is_own or ranking.comparator not in ranking.networks else [*_levers(ranking, ingredients)]
    )
    found.sort(key=lambda lever: -lever[1].sample.estimate.mean)
    rows = [{"Change": Cell(name), "Gain": text.effect_cell(gain)} for name, gain in found if len(found) > 1]
    notes = Fact("method.dagger"), *larger_budgets(panel.results, panel.losses)
    return Table(file_name("changes", panel), said(Fact("caption.levers", ranking=ranking), *notes), rows)


def backbone_changes(found: Backbones) -> dict[str, dict[str, Estimate]]:
    """By the backbone to start from, and then by what is changed."""
    best, changes = found.panels[-1], {}
    for start in found.panels:
        own = (
            {}
            if start is best
            else {f"{names.backbone(best.abouts[0])} features": found.gain_of_best_backbone(start)}
        )
        own["Correct labels"] = found.gain_of_clean_labels(start)
        own |= {f"The loss {loss}": gain for loss, gain in found.gains_of_losses(start).items()}
        changes[f"From {names.backbone(start.abouts[0])}, at {text.number(found.score(start))}"] = own
    return changes


def backbone_table(found: Backbones) -> Table:
    changes = backbone_changes(found)
    rows = [
        {"Change": Cell(name)}
        | {
            start: text.estimate_cell(own[name], True) if name in own else Cell("")
            for start, own in changes.items()
        }
        for name in next(iter(changes.values()))
    ]
    caption = Fact("caption.backbones", ranking=Ranking(found.panels[0]), seeds=len(found.seeds))
    return Table("backbones", said(caption, Fact("method.test_rows")), rows)


def recipe_effect_table(ranking: Ranking) -> Table:
    """Empty unless the losses also ran with one recipe for all."""
    plain, results, rows = ranking.plain, ranking.panel.results, []
    losses = [loss for loss in ranking.networks if loss in plain.scored and plain is not ranking]
    for loss in losses if ranking.comparator in losses and len(losses) > 1 else []:
        taken = ranking.panel.recipes_of(loss)
        recipes = [recipe_name(results, ranking.panel.protocol, recipe) for recipe in taken]
        counts = [f"{name} ({count})" for name, count in zip(recipes, taken.values(), strict=True)]
        owed = text.estimate_cell(ranking.owed_to_recipe(loss), signed=True)
        rows.append(
            {
                "Loss": Cell(loss),
                "Recipe (data sets)": Cell(", ".join(counts)),
                "It adds": Cell("") if recipes == [PLAIN] else owed,
                "Gain, all plain": text.effect_cell(plain.gains.get(loss)),
                "Gain, each with its recipe": text.effect_cell(ranking.gains.get(loss)),
            }
        )
    caption = said(Fact("caption.recipe_effects", ranking=ranking), Fact("method.dagger"))
    return Table(file_name("recipe-effects", ranking.panel), caption, rows)


def ingredient_table(ranking: Ranking, ingredients: Ingredients) -> Table:
    whole, rows = ranking.panel, []
    ran = {condition for item, _ in ingredients for condition in item.panel.conditions}
    others = [condition for condition in whole.conditions if condition in ran and not condition.is_injected]
    for item, effect in ingredients:
        row = {"Change": Cell(_change(item)), "Loss": Cell(item.loss)}
        row["Adds"] = text.effect_cell(effect)
        row |= {
            f"Adds with {names.labels_in(whole, c)}": text.number_cell(item.effect(c).mean, True)
            for c in others
        }
        row[f"Over plain {ranking.comparator}"] = text.estimate_cell(item.gain, signed=True)
        lead = Cell("") if item.loss == ranking.comparator else text.estimate_cell(item.lead, signed=True)
        rows.append(row | {f"Over {ranking.comparator} with the change": lead})
    noise = list(dict.fromkeys(str(c) for item, _ in ingredients for c in item.conditions))
    caption = said(Fact("caption.ingredients", ranking=ranking, noise=noise), Fact("method.dagger"))
    return Table(file_name("ingredients", whole), caption, rows)


def failed_cell(panel: Panel, losses: Sequence[str]) -> Cell:
    rows = [row for (loss, _), own in panel.cells.items() if loss in losses for row in own[own >= 0]]
    return text.share_cell(int(panel.results.column("failed")[rows].sum()), len(rows))


def variant_table(study: PlannedStudy, variants: Sequence[Variant]) -> Table:
    first, rows = variants[0], []
    gains = {(v.panel, v.loss): text.estimate_cell(v.with_noise, signed=True) for v in variants}
    shown = dict.fromkeys((v.panel, loss) for v in variants for loss in (v.reference, v.loss))
    for panel, loss in shown:
        row: Row = {
            "Learner": Cell(loss, note=panel.protocol if len(study.protocols) > 1 else ""),
            "AUC without noise": text.number_cell(panel.mean_score(loss, panel.baseline)),
            "AUC with noise": text.number_cell(panel.mean_score(loss, *first.noise)),
            f"Gain over {first.reference}": gains.get((panel, loss), Cell("")),
            "Partial AUC": text.number_cell(panel.mean_score(loss, *first.noise, column="partial_auc_fpr20")),
            "FPR at 90%": text.number_cell(panel.mean_score(loss, *first.noise, column="fpr_at_tpr90")),
        }
        # A smaller stack shares its overhead among fewer runs, so only a timed study's steps compare.
        if study.timed:
            row["Microseconds a step"] = text.number_cell(step_cost(panel, loss), places=0)
        rows.append(row | {"Failed runs": failed_cell(panel, [loss])})
    results, noise = first.panel.results, list(map(str, first.noise))
    caption = Fact("caption.variants", study=study, panel=first.panel, noise=noise)
    return Table(
        file_name(f"study-{study.name}", results), said(caption, *larger_budgets(results, study.losses)), rows
    )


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
    return Table(file_name("training", panel), said(Fact("caption.training", ranking=ranking)), rows)
