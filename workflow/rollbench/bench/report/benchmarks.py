"""The benchmarks of a report: the same data under each of its protocols, with all that is said of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from rollbench.bench.analysis.panel import Panel
from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.results import Results
from rollbench.bench.analysis.situations import Situation, rarity_sweep, situations
from rollbench.bench.analysis.studies import Ingredient, Variant, ingredients, variant_studies
from rollbench.bench.planning.plan import PlannedStudy
from rollbench.bench.report.sentences import Fact
from rollbench.bench.thesis.claims import MAIN_CLAIMS, all_verdicts, tested
from rollbench.bench.thesis.ladder import Ladder, climb
from rollbench.bench.thesis.verdicts import Claim, Verdict
from rollbench.stats.paired import Finding


@dataclass(frozen=True)
class Benchmark:
    #: Its place in the report, from 1.
    number: int
    #: One for each protocol. The first gives the answer.
    panels: list[Panel]
    #: Whether the studies of its results are shown with it.
    has_studies: bool

    @cached_property
    def rankings(self) -> list[Ranking]:
        return list(map(Ranking, self.panels))

    @property
    def lead(self) -> Ranking:
        return self.rankings[0]

    @property
    def results(self) -> Results:
        return self.lead.panel.results

    def singles(self, dataset: str) -> list[Panel]:
        return [panel.only([dataset]) for panel in self.panels]

    def id_of(self, section: str) -> str:
        return section if self.number == 1 else f"{section}-{self.number}"

    @cached_property
    def by_experts(self) -> list[Ranking]:
        return [ranking.by_experts for ranking in self.rankings if ranking.by_experts]

    @cached_property
    def verdicts(self) -> dict[str, dict[str, Verdict]]:
        if self.results.is_beside_published:
            return {}
        return all_verdicts(self.panels)

    def main_claim(self, ranking: Ranking) -> Fact | None:
        """The verdict, under that ranking's protocol, on the first of the thesis's claims about this data."""
        verdicts = self.verdicts.get(ranking.panel.protocol, {})
        claims = (claim for claim in MAIN_CLAIMS if claim.key in verdicts and verdicts[claim.key].evidence)
        return next((Fact("verdict.on_claim", claim=one, verdict=verdicts[one.key]) for one in claims), None)

    @property
    def claims(self) -> list[Claim]:
        return tested(self.verdicts)

    @cached_property
    def situations(self) -> list[Situation]:
        return situations(self.panels[0], self.lead.metric)

    @cached_property
    def ingredients(self) -> list[tuple[Ingredient, Finding]]:
        return ingredients(self.panels[0].plain)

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
            Benchmark(number, panels, panels is studied)
            for number, panels in enumerate(groups, len(found) + 1)
        ]
    return found
