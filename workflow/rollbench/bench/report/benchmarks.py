"""The benchmarks of a report: the same data under each of its protocols, with all that is said of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.results import EXPERT_AUC, Panel, Results
from rollbench.bench.analysis.situations import Situation, rarity_sweep, situations
from rollbench.bench.analysis.studies import Ingredient, Variant, ingredients, variant_studies
from rollbench.bench.planning.plan import PlannedStudy
from rollbench.bench.report.tables.run_tables import network_words
from rollbench.bench.thesis.claims import all_verdicts, tested
from rollbench.bench.thesis.ladder import Ladder, climb
from rollbench.bench.thesis.verdicts import Claim, Verdict
from rollbench.stats.paired import Finding


@dataclass(frozen=True)
class Benchmark:
    #: Its place in the report, from 1.
    number: int
    #: One for each protocol. The first gives the answer.
    rankings: list[Ranking]
    #: Whether the studies of its results are shown with it.
    has_studies: bool

    @property
    def lead(self) -> Ranking:
        return self.rankings[0]

    @property
    def panels(self) -> list[Panel]:
        return [ranking.panel for ranking in self.rankings]

    @property
    def results(self) -> Results:
        return self.lead.panel.results

    def singles(self, dataset: str) -> list[Panel]:
        return [panel.only([dataset]) for panel in self.panels]

    def id_of(self, section: str) -> str:
        return section if self.number == 1 else f"{section}-{self.number}"

    @property
    def data(self) -> str:
        panel, title = self.lead.panel, self.lead.panel.abouts[0].title
        is_one_task = panel.collections[0].task_noun and not panel.has_several
        return panel.marked(title) if is_one_task and title else panel.subject

    @property
    def heading(self) -> str:
        panel, backbone = self.lead.panel, self.lead.panel.abouts[0].backbone
        if not panel.collections[0].task_noun:
            return self.data
        if backbone:
            return f"{self.data}, on {backbone} embeddings"
        return f"{self.data}, with {network_words(panel.switches, backbone)}"

    @cached_property
    def by_experts(self) -> list[Ranking]:
        return [Ranking(r.panel.checked, r.conditions, EXPERT_AUC) for r in self.rankings if r.panel.checked]

    @cached_property
    def verdicts(self) -> dict[str, dict[str, Verdict]]:
        if self.results.is_beside_published:
            return {}
        return all_verdicts(list(dict.fromkeys([*self.panels, *(panel.plain for panel in self.panels)])))

    @property
    def claims(self) -> list[Claim]:
        return tested(self.verdicts)

    @cached_property
    def situations(self) -> list[Situation]:
        return situations(self.lead.panel, self.lead.metric)

    @cached_property
    def ingredients(self) -> list[tuple[Ingredient, Finding]]:
        return ingredients(self.lead.panel.plain)

    @cached_property
    def sweep(self) -> dict[float, Panel]:
        return rarity_sweep(self.results) if self.has_studies else {}

    @cached_property
    def ladder(self) -> Ladder | None:
        return climb(self.results) if self.has_studies else None

    @cached_property
    def studies(self) -> list[tuple[PlannedStudy, list[Variant]]]:
        return variant_studies(self.results) if self.has_studies else []


def benchmarks_of(parts: Sequence[Results]) -> list[Benchmark]:
    found: list[Benchmark] = []
    for results in (results for results in parts if results.panels):
        alike: dict[tuple[str, ...], list[Panel]] = {}
        for panel in results.panels:
            alike.setdefault(panel.datasets, []).append(panel)
        groups = list(alike.values())
        studied = next((panels for panels in groups if panels[0].collections[0].pooled), groups[0])
        found += [
            Benchmark(number, list(map(Ranking, panels)), panels is studied)
            for number, panels in enumerate(groups, len(found) + 1)
        ]
    return found
