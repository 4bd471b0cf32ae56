"""Studies of variants, in which each loss is set against the study's first."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from rollbench.analysis.results import Condition, Panel, Results
from rollbench.analysis.statistics import Estimate

#: These have sections of their own.
_OTHER_STUDIES = ("thesis", "ladder", "gradients")


@dataclass(frozen=True)
class Variant:
    panel: Panel
    loss: str
    reference: str
    #: Test AUC less the reference's, without noise and with it.
    differences: dict[Condition, Estimate]


def _variants(results: Results, study: Mapping[str, Any]) -> Iterator[Variant]:
    reference, *others = study.losses
    for panel in filter(
        None, (results.panel(protocol, study.datasets) for protocol in study.protocols)
    ):
        for loss in others:
            conditions = [c for c in (panel.baseline, results.stated) if (loss, c) in panel.cells]
            tables = {c: panel.values(loss, c) - panel.values(reference, c) for c in conditions}
            if tables:
                yield Variant(
                    panel, loss, reference, {c: panel.sample(t).estimate for c, t in tables.items()}
                )


def variant_studies(results: Results) -> list[tuple[Mapping[str, Any], list[Variant]]]:
    studies = [study for study in results.plan.studies if study.name not in _OTHER_STUDIES]
    return [(study, found) for study in studies if (found := list(_variants(results, study)))]
