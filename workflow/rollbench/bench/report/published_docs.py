"""`python -m rollbench.bench.report.published_docs` rebuilds all that is shown of the published results.

It writes results/published/report.html, fills each block of the docs from `<!-- published: NAME -->` to
`<!-- end -->`, draws docs/answer.svg and docs/gains.svg, and with Chromium takes docs/report.png.
"""

import os
import re
import shutil
import subprocess
import tempfile
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

import matplotlib as mpl

from rollbench.base.files import write_text
from rollbench.base.locations import PUBLISHED, ROOT
from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.real_noise import RealNoise
from rollbench.bench.analysis.results import Results
from rollbench.bench.report import figure_files
from rollbench.bench.report.benchmarks import Benchmark, benchmarks_of
from rollbench.bench.report.figures import benchmark_figures, study_figures
from rollbench.bench.report.figures.canvas import STYLE
from rollbench.bench.report.page import render
from rollbench.bench.report.tables import ranking_tables, real_tables, run_tables, study_tables, thesis_tables
from rollbench.bench.report.tables.degradation_table import degradation_table
from rollbench.bench.report.text import Cell, Table
from rollbench.bench.report.words import real_words
from rollbench.bench.report.words.advice_words import recommendation
from rollbench.bench.report.words.cautions import cautions
from rollbench.bench.report.words.findings import against_roll, coverage, headline, overview_table
from rollbench.bench.report.words.overview import answers
from rollbench.bench.thesis.effect import effects
from rollbench.bench.thesis.verdicts import MEANINGS

PAGES = ("README.md", "docs/results.md")
_BLOCK = re.compile(r"(<!-- published: ([\w-]+) -->).*?(<!-- end -->)", re.DOTALL)
_ABSENT = "`{}` is not among the published results."


def _paragraph(words: str, bullet: str = "") -> str:
    return textwrap.TextWrapper(120, bullet, " " * len(bullet), break_on_hyphens=False).fill(words)


def _markdown_cell(cell: Cell) -> str:
    words = re.sub(r"([*|])", r"\\\1", str(cell))
    return f"**{words}**" if cell.is_best else words


def as_markdown(table: Table) -> str:
    lines = [list(table.rows[0]), ["---"] * len(table.rows[0])]
    lines += [list(map(_markdown_cell, row.values())) for row in table.rows]
    return _paragraph(table.caption) + "\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _advice(ranking: Ranking) -> str:
    advice = recommendation(ranking)
    parts = [f"*{label}:* {words}" for label, words in advice.parts.items() if label != "To decide"]
    return _paragraph(" ".join([f"**{advice.heading}.**", *parts]))


def _of_wide(benchmark: Benchmark) -> dict[str, str]:
    ranking = benchmark.lead
    tables = {
        "ranking": ranking_tables.ranking_table(ranking),
        "causes": ranking_tables.causes_table(ranking),
        "changes": study_tables.lever_table(ranking.plain, benchmark.ingredients),
        "recipes": study_tables.recipe_effect_table(ranking),
    }
    figure = "![Each learner's gain in AUC over cross-entropy, with its interval](gains.svg)"
    return {
        "findings": f"{_paragraph(headline(ranking))}\n\n{figure}",
        "coverage": _paragraph(coverage(ranking)),
        "against-roll": "\n".join(_paragraph(sentence, "- ") for sentence in against_roll(ranking)),
        **{name: as_markdown(table) for name, table in tables.items() if table.rows},
    }


def _verdicts(benchmark: Benchmark) -> Iterator[str]:
    """The report has each claim's grounds."""
    for protocol, verdicts in benchmark.verdicts.items():
        words = [f"Under the `{protocol}` protocol, the thesis's claims are:"]
        for verdict in MEANINGS:
            if claims := [claim.text for claim in benchmark.claims if verdicts[claim.key].word == verdict]:
                words.append(f"**{verdict.capitalize()}:** {'; '.join(claims)}.")
        yield _paragraph(" ".join(words))


def _of_thesis_benchmark(benchmark: Benchmark) -> Iterator[str]:
    yield _advice(benchmark.lead)
    yield from dict.fromkeys(_paragraph(words) for one in benchmark.rankings for words in cautions(one))
    yield as_markdown(degradation_table(benchmark.lead))
    yield from _verdicts(benchmark)
    if benchmark.ladder:
        yield _paragraph(thesis_tables.ladder_sentence(benchmark.ladder))


def _of_real_noise(real: RealNoise) -> dict[str, str]:
    opening = (
        f"**With labels that people and rules really got wrong**, {len(real.whole.ranking.rows)} learners "
        "were compared. Texts and images enter as the embeddings of a frozen pretrained model, and texts as "
        "TF-IDF too."
    )
    advice = "\n".join(_paragraph(real_words.brief_advice(group), "- ") for group in real.kinds)
    in_full = [
        *map(as_markdown, real_tables.main_tables(real)),
        _paragraph(" ".join(real_words.cautions(real))),
    ]
    return {"real-advice": f"{_paragraph(opening)}\n\n{advice}", "real": "\n\n".join(in_full)}


def blocks(parts: Sequence[Results]) -> dict[str, str]:
    """The first part is the wide benchmark. Each other benchmark's block has its part's name."""
    wide, *others = benchmarks = benchmarks_of(parts)
    found = _of_wide(wide) | {"parts": as_markdown(run_tables.parts_table(parts))}
    found["answer"] = "\n".join(
        _paragraph(f"**{question}** {words}", "- ") for question, words in answers(parts, benchmarks).items()
    )
    if wide.claims:
        found["claims"] = "\n\n".join(_verdicts(wide))
    if real := RealNoise.among(parts):
        found |= _of_real_noise(real)
    if others:
        found["overview"] = as_markdown(overview_table(benchmarks))
    for benchmark in others:
        part = benchmark.results.part
        found[f"{part}-more" if part in found else part] = "\n\n".join(_of_thesis_benchmark(benchmark))
    return found


def filled(page: str, found: dict[str, str]) -> str:
    return _BLOCK.sub(lambda at: f"{at[1]}\n\n{found.get(at[2], _ABSENT.format(at[2]))}\n\n{at[3]}", page)


def draw(parts: Sequence[Results], folder: Path, *formats: str) -> None:
    with mpl.rc_context(STYLE):
        study_figures.thesis_effect(effects(parts)).save(folder, "answer", formats)
        benchmark_figures.gains(Ranking(parts[0].panels[0])).save(folder, "gains", formats)


def write_report(parts: Sequence[Results], page: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        figure_files.draw_all(parts, Path(scratch, "figures"), ["svg"])
        write_text(page, render(parts, Path(scratch)))


def photograph(page: Path, picture: Path, browser: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        flags = ["--no-sandbox"] if os.geteuid() == 0 else []  # as root, Chromium starts no other way
        flags += ["--headless", "--hide-scrollbars", "--host-resolver-rules=MAP * ~NOTFOUND"]
        flags += [f"--user-data-dir={scratch}", "--window-size=1100,900", f"--screenshot={picture}"]
        subprocess.run([browser, *flags, page.as_uri()], check=True, capture_output=True)


def main(published: Path = PUBLISHED, root: Path = ROOT) -> None:
    parts, page = Results.parts(published.parent), published.with_name("report.html")
    write_report(parts, page)
    found = blocks(parts)
    for path in (root / name for name in PAGES):
        write_text(path, filled(path.read_text(encoding="utf-8"), found))
    draw(parts, root / "docs", "svg")
    if browser := shutil.which("chromium") or shutil.which("chromium-browser"):
        photograph(page, root / "docs/report.png", browser)
    else:
        print("Chromium is not installed, so docs/report.png stays as it is.")


if __name__ == "__main__":
    main()
