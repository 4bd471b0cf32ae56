"""How long does `roll-bench review` take on a large table, and how much memory?

The table is made up. Each step runs in a new process, with its imports, and reading the table with pandas is
the yardstick. An audit draws from two columns of scores. With --compare, the review is of a model that
`compare` fits first, and gets only 40 answers, so that no refit is timed.

    python benchmarks/review_speed.py --rows 1000000 --columns 10
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import rollbench

READING = "import pandas; pandas.read_csv('table.csv')"
AUDITING = "import rollbench; rollbench.review('table.csv', score=['a', 'b'], target='y', out='out')"
DRAWING = "import rollbench; rollbench.review('out')"
ESTIMATING = "import rollbench; rollbench.review('out', done='answers.csv')"


def write_table(path: Path, rows: int, columns: int) -> np.ndarray:
    generator = np.random.default_rng(0)
    signal = generator.normal(size=rows)
    labels = (generator.random(rows) < expit(2 * signal - 4)).astype(int)
    scores = {name: expit(2 * signal - 3 + generator.normal(size=rows)).round(6) for name in "ab"}
    others = pd.DataFrame(generator.normal(size=(rows, columns)).round(4)).add_prefix("x")
    others.assign(**scores, y=labels).to_csv(path, index_label="id")
    return labels


def cost(code: str, folder: Path) -> tuple[float, float]:
    """Processor seconds, and the peak of memory in GB."""
    process = subprocess.Popen([sys.executable, "-c", code], cwd=folder)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"This failed: {code}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--columns", type=int, default=10, help="beside an id, two scores and a label")
    parser.add_argument("--compare", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        labels = write_table(folder / "table.csv", options.rows, options.columns)
        if options.compare:
            rollbench.compare(folder / "table.csv", "y", id="id", losses=["logistic"], out=folder / "out")
        costs = {"pandas.read_csv": cost(READING, folder)}
        costs["Drawing"] = cost(DRAWING if options.compare else AUDITING, folder)
        sheet = pd.read_csv(folder / "out/review.csv")[: 40 if options.compare else None]
        sheet.assign(checked=labels[sheet["row"]]).to_csv(folder / "answers.csv", index=False)
        costs["Estimating"] = cost(ESTIMATING, folder)
    for name, (seconds, memory) in costs.items():
        times = seconds / costs["pandas.read_csv"][0]
        print(f"{name:16}{seconds:5.1f} processor seconds, {times:.1f} times pandas, {memory:.2f} GB")


if __name__ == "__main__":
    main()
