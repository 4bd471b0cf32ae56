"""Studies of variants, in which each loss is set against the study's first."""

from collections.abc import Iterator
from dataclasses import dataclass

from rollbench.bench.analysis.ingredients import base_protocol
from rollbench.bench.analysis.results import Panel, Results
from rollbench.bench.conditions.condition import Conditions
from rollbench.bench.experiment.plan import PlannedStudy
from rollbench.stats.paired import Estimate

#: These have sections of their own.
_OTHER_STUDIES = ("thesis", "ladder", "gradients", "one-recipe")


@dataclass(frozen=True)
class Variant:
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
        for loss in (loss for loss in others if loss in panel.losses):
            noise = tuple(c for c in panel.headline if (loss, c) in panel.cells) or (results.stated,)
            differences = (
                panel.estimate(panel.values(loss, *under) - panel.values(reference, *under))
                for under in ((panel.baseline,), noise)
            )
            yield Variant(panel, loss, reference, noise, *differences)


def variant_studies(results: Results) -> list[tuple[PlannedStudy, list[Variant]]]:
    studies = [
        study
        for study in results.plan.studies
        if study.name not in _OTHER_STUDIES
        and not any(base_protocol(results, protocol) for protocol in study.protocols)
        and not any(results.datasets[name].thins for name in study.datasets)
    ]
    return [(study, found) for study in studies if (found := list(_variants(results, study)))]
