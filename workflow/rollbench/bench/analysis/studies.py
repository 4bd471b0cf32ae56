"""The two kinds of study: ingredients, which change the protocol, and variants, which change the loss."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rollbench.bench.analysis.panel import Panel
from rollbench.bench.analysis.results import Results
from rollbench.bench.conditions.condition import Condition, Conditions
from rollbench.bench.planning.plan import PlannedStudy
from rollbench.stats.paired import Estimate, Finding, judge_family

#: The studies that lead from the thesis's protocol to ours.
LADDERS = ("ladder", "ladder-brief")


@dataclass(frozen=True)
class Ingredient:
    """A protocol that extends a main one, set against that one for one loss."""

    loss: str
    #: The same data sets, with the ingredient and without it.
    panel: Panel
    plain: Panel
    conditions: Conditions
    #: All the data sets, of which the study may have had only some.
    whole: Panel

    def over(self, panel: Panel, loss: str, *conditions: Condition) -> np.ndarray:
        under, metric = conditions or self.conditions, panel.results.metric
        return self.panel.values(self.loss, *under, column=metric) - panel.values(loss, *under, column=metric)

    def effect(self, condition: Condition) -> Estimate:
        return self.panel.estimate(self.over(self.plain, self.loss, condition))

    @property
    def gain(self) -> Estimate:
        """Over the comparator without the ingredient."""
        return self.panel.estimate(self.over(self.plain, self.panel.results.comparator))

    @property
    def lead(self) -> Estimate:
        """Over the comparator with the same ingredient: what is left of the loss's own gain."""
        return self.panel.estimate(self.over(self.panel, self.panel.results.comparator))


def base_protocol(results: Results, name: str) -> str | None:
    """The main protocol, or its plain form, that a study's protocol extends, directly or not."""
    bases = {*results.main_protocols, *map(results.plan.plain_protocol, results.main_protocols)}
    protocol = results.protocols.get(name)
    while protocol and protocol.name not in bases:
        protocol = results.protocols.get(protocol.extends or "")
    return protocol.name if protocol and protocol.name != name else None


def ingredients(whole: Panel) -> list[tuple[Ingredient, Finding]]:
    """Each ingredient that was tried on a panel, with what it adds to each loss."""
    results, found = whole.results, []
    studied: dict[str, list[str]] = defaultdict(list)
    for study in (study for study in results.plan.studies if study.name not in LADDERS):
        for name in study.protocols:
            studied[name] += study.losses
    for name, losses in studied.items():
        if base_protocol(results, name) == whole.protocol and (panel := results.panel(name, whole.datasets)):
            conditions = tuple(c for c in whole.headline if c in panel.conditions) or panel.headline
            plain = whole.only(panel.datasets)
            found += [
                Ingredient(loss, panel, plain, conditions, whole)
                for loss in panel.losses
                if loss in plain.losses and loss in losses
            ]
    effects = judge_family([item.panel.sample(item.over(item.plain, item.loss)) for item in found])
    return list(zip(found, effects, strict=True))


#: These have sections of their own.
_OTHER_STUDIES = (*LADDERS, "gradients", "one-recipe")


@dataclass(frozen=True)
class Variant:
    """A loss, set against the first of its study."""

    panel: Panel
    loss: str
    reference: str
    noise: Conditions
    #: Test AUC minus the reference's, on the labels as they come and under that noise.
    without_noise: Estimate
    with_noise: Estimate


def _variants(results: Results, study: PlannedStudy) -> Iterator[Variant]:
    reference, *others = study.losses
    for panel in filter(None, (results.panel(protocol, study.datasets) for protocol in study.protocols)):
        paired = panel.paired(study.losses, (panel.baseline, *panel.headline))
        for loss in (loss for loss in others if loss in panel.losses):
            noise = tuple(c for c in panel.headline if (loss, c) in panel.cells) or (results.stated,)
            differences = (
                paired.estimate(paired.values(loss, *under) - paired.values(reference, *under))
                for under in ((panel.baseline,), noise)
            )
            yield Variant(paired, loss, reference, noise, *differences)


def variant_studies(results: Results) -> list[tuple[PlannedStudy, list[Variant]]]:
    studies = [
        study
        for study in results.plan.studies
        if study.name not in _OTHER_STUDIES
        and not any(base_protocol(results, protocol) for protocol in study.protocols)
        and not any(results.datasets[name].thins for name in study.datasets)
    ]
    return [(study, found) for study in studies if (found := list(_variants(results, study)))]
