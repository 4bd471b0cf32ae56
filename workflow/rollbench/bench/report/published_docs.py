"""`python -m rollbench.bench.report.published_docs` rebuilds all that is shown of the published results.

It writes results/published/report.html, the README's answer and docs/answer.svg.
"""

import re
import tempfile
import textwrap
from collections.abc import Sequence
from pathlib import Path

import matplotlib as mpl

from rollbench.base.files import write_text
from rollbench.base.locations import PUBLISHED, ROOT
from rollbench.bench.analysis.results import Results
from rollbench.bench.report import figure_files
from rollbench.bench.report.facts.headline import answers
from rollbench.bench.report.figures import study_figures
from rollbench.bench.report.figures.canvas import STYLE
from rollbench.bench.report.page import render
from rollbench.bench.report.sentences import said
from rollbench.bench.thesis.effect import effects

_BLOCK = re.compile(r"(<!-- published: answer -->).*?(<!-- end -->)", re.DOTALL)


def with_answer(readme: str, parts: Sequence[Results]) -> str:
    wrapper = textwrap.TextWrapper(120, "- ", "  ", break_on_hyphens=False)
    block = "\n".join(
        wrapper.fill(f"**{question}** {said(*facts)}") for question, facts in answers(parts).items()
    )
    return _BLOCK.sub(lambda at: f"{at[1]}\n\n{block}\n\n{at[2]}", readme)


def draw(parts: Sequence[Results], folder: Path, *formats: str) -> None:
    with mpl.rc_context(STYLE):
        if found := effects(parts):
            study_figures.thesis_effect(found).save(folder, "answer", formats)


def write_report(parts: Sequence[Results], page: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        figure_files.draw_all(parts, Path(scratch, "figures"), brief=True)
        write_text(page, render(parts, Path(scratch), brief=True))


def main(published: Path = PUBLISHED, root: Path = ROOT) -> None:
    parts, page = Results.parts(published.parent), published.with_name("report.html")
    write_report(parts, page)
    readme = root / "README.md"
    write_text(readme, with_answer(readme.read_text(encoding="utf-8"), parts))
    draw(parts, root / "docs", "svg")


if __name__ == "__main__":
    main()
