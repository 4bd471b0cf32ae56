"""How long `roll-bench review` takes on a large table, before any refit.

The table is made up. Only 40 answers are handed in, which are too few for a refit. Each step runs in a new
process, with its imports. Reading the table with pandas is the yardstick.

    python benchmarks/review_speed.py --rows 200000 --columns 50
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import rollbench

STEPS = {
    "pandas.read_csv": "import pandas; pandas.read_csv('table.csv')",
    "Drawing 200 rows": "import rollbench; rollbench.review('.', 200)",
    "Estimating": "import rollbench; rollbench.review('.', done='review.csv')",
}


def make_results(folder: Path, rows: int, columns: int) -> np.ndarray:
    generator = np.random.default_rng(0)
    features = generator.normal(size=(rows, columns)).round(4)
    probabilities = expit(2 * features[:, 0] - 4)
    labels = (generator.random(rows) < probabilities).astype(int)
    pd.DataFrame(features).add_prefix("x").assign(y=labels).to_csv(folder / "table.csv", index=False)
    rollbench.compare(folder / "table.csv", "y", losses=["logistic"], out=folder)
    return labels


def processor_seconds(code: str, folder: Path) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, "-c", code], cwd=folder, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--columns", type=int, default=50)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, seconds = Path(scratch), []
        labels = make_results(folder, options.rows, options.columns)
        for name, code in STEPS.items():
            if (folder / "review.csv").exists():
                sheet = pd.read_csv(folder / "review.csv")[:40]
                sheet.assign(checked=labels[sheet["row"]]).to_csv(folder / "review.csv", index=False)
            seconds.append(processor_seconds(code, folder))
            print(
                f"{name:18}{seconds[-1]:5.1f} processor seconds, {seconds[-1] / seconds[0]:.1f} times pandas"
            )


if __name__ == "__main__":
    main()
