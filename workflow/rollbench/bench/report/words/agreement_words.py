"""How far a rerun is from the published runs, in a sentence and a table."""

from rollbench.base.wording import counted
from rollbench.bench.analysis.agreement import Agreement
from rollbench.bench.report import text
from rollbench.bench.report.text import Cell, Table, number

#: The published AUCs have five decimals.
_PLACES, _ROUNDING = 4, 1e-5


def sentence(found: Agreement) -> str:
    if not found.distances:
        return "No run can be set beside a published one."
    runs = counted(sum(one.runs for one in found.distances), "run")
    largest = max(one.largest for one in found.distances)
    furthest = max(found.distances, key=lambda one: abs(one.here - one.published))
    if largest <= _ROUNDING:
        words = [f"All {runs} give the published test AUC, to the five decimals that are published."]
    else:
        words = [
            f"Over {runs}, each learner's mean test AUC is within "
            f"{number(abs(furthest.here - furthest.published), places=_PLACES)} of the published one "
            f"({furthest.loss} is furthest), and a single run within {number(largest, places=_PLACES)}."
        ]
    if not found.is_like_for_like:
        words.append(
            "The data, the backbone or the splits are not the published ones, so expect a difference."
        )
    elif largest > _ROUNDING:
        words.append(
            "The data and the splits are the published ones. Another processor rounds differently, and "
            "training magnifies that in single runs; other settings or code would show here too."
        )
    if found.unpaired:
        words.append(f"{counted(found.unpaired, 'run')} failed here or there, but not in both.")
    return " ".join(words)


def table(found: Agreement) -> Table:
    rows = [
        {
            "Learner": Cell(one.loss),
            "Here": text.number_cell(one.here, places=_PLACES),
            "Published": text.number_cell(one.published, places=_PLACES),
            "Difference": text.number_cell(one.here - one.published, signed=True, places=_PLACES),
            "Largest in one run": text.number_cell(one.largest, places=_PLACES),
        }
        for one in found.distances
    ]
    return Table("agreement", "Mean test AUC over all labels and seeds, here and as published.", rows)
