"""How much more processor time do ten classes take than two, on the same made-up rows?

    python benchmarks/many_classes_speed.py [--rows 5000] [--classes 10]

The two classes are the first of the many against the rest. Imports and compiling are not counted.
"""

import argparse
import tempfile
import time

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification

import rollbench

WORDS, WORDS_A_TEXT, WRONG = 3000, 20, 0.2


def tables(rows: int, class_count: int) -> tuple[dict[str, pd.DataFrame], np.ndarray]:
    generator = np.random.default_rng(0)
    features, classes = make_classification(rows, 30, n_informative=12, n_classes=class_count, random_state=0)
    numbers = pd.DataFrame(features).add_prefix("x")
    vocabulary = np.array(
        ["".join(letters) for letters in generator.choice([*"aeioubdklmnprst"], (WORDS, 6))]
    )
    common = generator.zipf(1.3, (rows, WORDS_A_TEXT)) % WORDS
    telling = (common * class_count + classes[:, None]) % WORDS
    words = vocabulary[np.where(generator.random(common.shape) < 0.15, telling, common)]
    texts = pd.DataFrame({"text": [" ".join(own) for own in words]})
    labels = np.where(generator.random(rows) < WRONG, generator.permutation(classes), classes)
    return {"numbers": numbers, "text": texts, "both": numbers.iloc[:, :10].join(texts)}, labels


def seconds(table: pd.DataFrame, labels: np.ndarray) -> float:
    with tempfile.TemporaryDirectory() as folder:
        started = time.process_time()
        rollbench.compare(table.assign(label=labels), "label", out=folder, cores=1)
        return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=5000)
    parser.add_argument("--classes", type=int, default=10)
    asked = parser.parse_args()
    kinds, labels = tables(asked.rows, asked.classes)
    seconds(kinds["both"][:200], labels[:200] % 3 == 0)
    for kind, table in kinds.items():
        two, many = seconds(table, labels == 0), seconds(table, labels)
        print(
            f"{kind}: {two:.1f} s for two classes, {many:.1f} s for {asked.classes}: {many / two:.2f} times"
        )


if __name__ == "__main__":
    main()
