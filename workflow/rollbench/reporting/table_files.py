"""The tables job: degradation as parquet, CSV and LaTeX, and the summary in plain text."""

import csv
import io
import math
import re
from itertools import groupby
from typing import Any

import pyarrow as pa

from rollbench.analysis.degradation import degradation_rows
from rollbench.analysis.results import Condition, Results
from rollbench.experiment.plan import ReportJob
from rollbench.files import write_text
from rollbench.job import Job
from rollbench.reporting.summary import confidence, plain_summary
from rollbench.reporting.text import MISSING, number
from rollbench.storage import write_table

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"},
}


def _csv_cell(value: Any) -> Any:
    if isinstance(value, str):
        # A spreadsheet would run such a cell as a formula.
        return f"'{value}" if value.startswith(_FORMULA_STARTS) else value
    return "" if math.isnan(value) else value


def as_csv(rows: list[dict[str, Any]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(
        [rows[0], *(map(_csv_cell, row.values()) for row in rows)]
    )
    return buffer.getvalue()


def _escaped(words: object) -> str:
    return re.sub(r"\s+", " ", "".join(_LATEX.get(character, character) for character in str(words)))


def _latex_estimate(row: dict[str, Any], name: str, signed: bool) -> str:
    mean, low, high = (number(row[name + suffix], signed) for suffix in ("", "_low", "_high"))
    return mean if mean == MISSING else f"${mean}$" if low == MISSING else rf"${mean}\ [{low}, {high}]$"


def _latex_row(row: dict[str, Any]) -> str:
    condition = Condition(row["noise"], row["noise_rate"])
    change = "" if condition.is_baseline else _latex_estimate(row, "change", signed=True)
    cells = (_escaped(row["loss"]), _escaped(condition), _latex_estimate(row, "auc", signed=False), change)
    return " & ".join([*cells, f"{row['failed']}/{row['runs']}"]) + r" \\"


def as_latex(rows: list[dict[str, Any]], level: str) -> str:
    lines = [r"% One table for each protocol and data set. Needs \usepackage{booktabs,longtable}."]
    for (protocol, dataset, sample), group in groupby(
        rows, lambda r: (r["protocol"], r["dataset"], r["is_sample"])
    ):
        caption = f"{dataset}{' (sample)' * sample}, {protocol} protocol: "
        caption += f"test AUC and its change, with {level} intervals."
        lines += [r"\begin{longtable}{llllr}", rf"\caption{{{_escaped(caption)}}} \\", r"\toprule"]
        lines += [
            r"Loss & Labels & AUC & Change & Failed \\",
            r"\midrule",
            r"\endhead",
            *map(_latex_row, group),
        ]
        lines += [r"\bottomrule", r"\end{longtable}", ""]
    return "\n".join(lines)


def run(settings: ReportJob, job: Job) -> None:
    results = Results.load(settings.folder)
    rows = degradation_rows(results)
    write_text(job.output.with_suffix(".csv"), as_csv(rows))
    write_text(job.output.with_suffix(".tex"), as_latex(rows, confidence(results)))
    write_text(job.output.with_name("summary.txt"), plain_summary(results))
    write_table(job.output, pa.Table.from_pylist(rows), {"code_digest": settings.code})
