"""The time and memory of `roll-bench compare` and of `Classifier.fit`, on made-up data. Run it twice, as the
first run fills caches. Processor time is summed over all jobs, and the memory is that of the largest process.

    python benchmarks/compare_speed.py [CASE ...] [--beside OTHER_CHECKOUT]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification

COMPARE = ["from rollbench.cli import main; main()", "compare", "table.csv", "--target=y", "--cores=2"]
FIT = [
    "import time, pandas, rollbench; rows = pandas.read_csv('table.csv'); labels = rows.pop('y'); "
    "model, started = rollbench.Classifier(), time.process_time(); model.fit(rows, labels); "
    "print(f'The fit alone: {time.process_time() - started:.1f} s of processor time')"
]


def numbers(rows: int, columns: int) -> pd.DataFrame:
    features, labels = make_classification(rows, columns, n_informative=8, weights=[0.9], random_state=0)
    return pd.DataFrame(features.round(4)).add_prefix("x").assign(y=labels)


def texts(rows: int, words: int) -> pd.DataFrame:
    generator = np.random.default_rng(0)
    letters = list("abcdefghijklmnopqrstuvwxyz")
    vocabulary = np.array(["".join(generator.choice(letters, 3 + word % 5)) for word in range(20_000)])
    drawn = generator.zipf(1.2, (rows, words)) % len(vocabulary)
    leaning = generator.normal(size=len(vocabulary))[drawn].sum(1) + generator.normal(0, 3, rows)
    return pd.DataFrame({"text": map(" ".join, vocabulary[drawn]), "y": leaning > np.quantile(leaning, 0.9)})


def shops(rows: int, values: int) -> pd.DataFrame:
    return numbers(rows, 10).assign(shop=[f"s{row % values}" for row in range(rows)])


CASES = {
    "500x20": (partial(numbers, 500, 20), COMPARE),
    "fit-5000x50": (partial(numbers, 5000, 50), FIT),
    "5000-texts": (partial(texts, 5000, 20), COMPARE),
    "50000-texts": (partial(texts, 50_000, 30), COMPARE),
    "50000-shops": (partial(shops, 100_000, 50_000), COMPARE),
    "200000x50": (partial(numbers, 200_000, 50), COMPARE),
}


def measure(tree: Path, arguments: list[str], folder: str) -> np.ndarray:
    """Seconds on the clock and of processor time, and gigabytes."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tree), str(tree / "workflow")])}
    out = [] if arguments is FIT else [f"--out={tempfile.mkdtemp(dir=folder)}"]
    started, shown = time.monotonic(), None if arguments is FIT else subprocess.DEVNULL
    command = [sys.executable, "-c", *arguments, *out]
    process = subprocess.Popen(command, cwd=folder, stdout=shown, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"It failed in {tree}.")
    return np.array([time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--beside", type=Path, help="a checkout of another version, to give ratios")
    options = parser.parse_args()
    trees = [Path(__file__).resolve().parents[1], *([options.beside.resolve()] if options.beside else [])]
    for name in options.cases or CASES:
        make, arguments = CASES[name]
        with tempfile.TemporaryDirectory() as folder:
            make().to_csv(f"{folder}/table.csv", index=False)
            ours, *others = (measure(tree, arguments, folder) for tree in trees)
        print("{}: {:.1f} s, {:.1f} s of processor time, {:.2f} GB".format(name, *ours), flush=True)
        for theirs in others:
            print("  of the other's: {:.2f}, {:.2f} and {:.2f}".format(*ours / theirs), flush=True)


if __name__ == "__main__":
    main()
