"""`python -m rollbench.reporting.published_docs` rewrites what the docs say of the published results.

It fills each block from `<!-- published: NAME -->` to `<!-- end -->`, and draws docs/answer.svg.
"""

import re
import textwrap
from pathlib import Path

import matplotlib as mpl

from rollbench.analysis.claims import CLAIMS, all_verdicts
from rollbench.analysis.ingredients import ingredients
from rollbench.analysis.ranking import Ranking
from rollbench.analysis.results import AUC, AVERAGE_PRECISION, REFERENCE, Results
from rollbench.analysis.situations import rarity_sweep
from rollbench.analysis.variants import variant_studies
from rollbench.files import write_text
from rollbench.locations import PUBLISHED, ROOT
from rollbench.reporting import (
    benchmark_figures,
    claim_tables,
    ranking_tables,
    run_tables,
    study_tables,
    text,
)
from rollbench.reporting.advice_words import units_of
from rollbench.reporting.canvas import STYLE
from rollbench.reporting.text import Cell, Table, number

PAGES = ("README.md", "docs/results.md")
_BLOCK = re.compile(r"(<!-- published: ([\w-]+) -->).*?(<!-- end -->)", re.DOTALL)
_ROLL = "roll-aoc"


def _paragraph(words: str) -> str:
    return textwrap.fill(words, 120, break_on_hyphens=False, break_long_words=False)


def _markdown_cell(cell: Cell) -> str:
    words = re.sub(r"([*|])", r"\\\1", str(cell))
    return f"**{words}**" if cell.is_best else words


def as_markdown(table: Table) -> str:
    lines = [list(table.rows[0]), ["---"] * len(table.rows[0])]
    lines += [list(map(_markdown_cell, row.values())) for row in table.rows]
    return _paragraph(table.caption) + "\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines)


def findings(ranking: Ranking) -> str:
    """The README's three sentences: the best learner, ROLL, and the best ingredient."""

    def gain(loss: str, of: Ranking = ranking) -> str:
        return text.with_interval(of.gains[loss].sample.estimate, signed=True)

    panel, best = ranking.panel, ranking.scored[0]
    clean = Ranking(panel, (panel.baseline,))
    ingredient, effect = max(
        (pair for pair in ingredients(panel) if pair[0].loss == REFERENCE),
        key=lambda pair: pair[1].sample.estimate.mean,
    )
    return _paragraph(
        f"On {units_of(ranking)} with wrong training labels, `{best}` "
        f"({text.in_passing(panel.results.learners[best].description)}) ranks first of {len(ranking.rows)} "
        f"learners: it gains {gain(best)} AUC over class-weighted cross-entropy, with the "
        f"{text.confidence(panel.results)} interval in brackets. "
        f"ROLL-AOC ranks {ranking.networks.index(_ROLL) + 1} of the {len(ranking.networks)} losses for a "
        f"neural network, and gains {gain(_ROLL)}, or {gain(_ROLL, clean)} on clean labels. "
        f"Keeping cross-entropy and adding {text.in_passing(ingredient.description)} gains "
        f"{number(effect.sample.estimate.mean, signed=True)}."
    )


def blocks(results: Results) -> dict[str, str]:
    ranking, sweep, verdicts = Ranking(results.panels[0]), rarity_sweep(results), all_verdicts(results)
    tested = [claim for claim in CLAIMS if verdicts[ranking.panel.protocol][claim.key].evidence]
    tables = {
        "ranking": ranking_tables.ranking_table(ranking),
        "auc": ranking_tables.situation_table(ranking, AUC),
        "average-precision": ranking_tables.situation_table(ranking, AVERAGE_PRECISION),
        "ingredients": study_tables.ingredient_table(ranking, ingredients(ranking.panel)),
        "claims": claim_tables.claims_table(tested, verdicts),
        "machines": run_tables.machine_table(results),
        **{study.name: study_tables.variant_table(study, found) for study, found in variant_studies(results)},
    }
    for condition in next(iter(sweep.values())).conditions if sweep else []:
        tables[f"rarity-{condition.noise}"] = ranking_tables.rarity_table(sweep, condition, AUC)
    return {"findings": findings(ranking), **{name: as_markdown(table) for name, table in tables.items()}}


def filled(page: str, found: dict[str, str]) -> str:
    return _BLOCK.sub(lambda block: f"{block[1]}\n\n{found[block[2]]}\n\n{block[3]}", page)


def draw(results: Results, folder: Path) -> None:
    with mpl.rc_context(STYLE):
        benchmark_figures.gains(Ranking(results.panels[0])).save(folder, "answer", ["svg"])


def main() -> None:
    results = Results.load(PUBLISHED.parent)
    found = blocks(results)
    for path in (ROOT / name for name in PAGES):
        write_text(path, filled(path.read_text(encoding="utf-8"), found))
    draw(results, ROOT / "docs")


if __name__ == "__main__":
    main()
