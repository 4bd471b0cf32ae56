"""Does the 95% interval of the expected AUC hold the saved model's AUC on new rows? And does `compare` keep
up with one-hot logistic regression on many-valued codes? The data are made up, so new rows are plenty.

    python benchmarks/compare_promise.py promise --tables 60
    python benchmarks/compare_promise.py codes --tables 5
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import rollbench

NEW_ROWS = 10_000


def promise(seed: int) -> dict[str, float]:
    generator = np.random.default_rng(seed)
    rows, share = generator.choice([150, 300, 600, 1500]), generator.choice([0.06, 0.12, 0.25])
    features, labels = make_classification(
        rows + NEW_ROWS,
        10,
        n_informative=generator.integers(2, 7),
        weights=[1 - share],
        class_sep=generator.uniform(0.3, 1.5),
        flip_y=generator.choice([0, 0.05, 0.15]),
        random_state=seed,
    )
    if labels[:rows].sum() < 3:  # which `compare` refuses
        return {}
    fitted = rollbench.Classifier(positive=1).fit(features[:rows], labels[:rows])
    real = roc_auc_score(labels[rows:], fitted.predict_proba(features[rows:])[:, 1])
    expected = fitted.expected_[0]
    low, high = expected.interval
    return {
        "rows": rows,
        "holds": low <= real <= high,
        "better": real > high,
        "real less promised": real - expected.value,
    }


def codes(seed: int) -> dict[str, float]:
    """Nine codes of hundreds of values each, a few of them common, and 6% positives in 5,000 rows."""
    generator, rows = np.random.default_rng(seed), 5000
    sizes = generator.integers(100, 900, 9)
    drawn = [
        generator.choice(size, rows + NEW_ROWS, p=(p := 1 / np.arange(3, size + 3)) / p.sum())
        for size in sizes
    ]
    risk = sum(
        generator.normal(0, generator.uniform(0.2, 1), size)[own]
        for size, own in zip(sizes, drawn, strict=True)
    )
    risk = risk + generator.logistic(size=len(risk))
    labels = risk > np.quantile(risk, 0.94)
    table = pd.DataFrame({f"code_{place}": own * 7919 % 100_003 for place, own in enumerate(drawn)})
    plain = LogisticRegression(max_iter=1000)
    tuned = GridSearchCV(plain, {"C": [0.03, 0.1, 0.3, 1, 3]}, scoring="roc_auc")
    models = {
        "compare": rollbench.Classifier(),
        "one-hot": make_pipeline(OneHotEncoder(handle_unknown="ignore"), plain),
        "one-hot, tuned": make_pipeline(OneHotEncoder(handle_unknown="ignore"), tuned),
    }
    return {
        name: roc_auc_score(
            labels[rows:], model.fit(table[:rows], labels[:rows]).predict_proba(table[rows:])[:, 1]
        )
        for name, model in models.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("question", choices=["promise", "codes"])
    parser.add_argument("--tables", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0, help="of the first table")
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    measure = {"promise": promise, "codes": codes}[options.question]
    found = pd.DataFrame(filter(None, map(measure, range(options.seed, options.seed + options.tables))))
    print((found.groupby("rows").mean() if "rows" in found else found).round(3).to_string())
    print(found.drop(columns="rows", errors="ignore").mean().round(4).to_string())


if __name__ == "__main__":
    main()
