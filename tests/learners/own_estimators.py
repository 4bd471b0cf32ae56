"""Classifiers as a user might bring them."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.tree import ExtraTreeClassifier


class Raising(LogisticRegression):
    def fit(self, features, labels):
        raise MemoryError("no room\nfor <this>")


class Blank(LogisticRegression):
    def predict_proba(self, features):
        return np.full((len(features), 2), np.nan)


class LabelsOnly:
    def fit(self, features, labels):
        return self

    def predict(self, features):
        return np.zeros(len(features))


class Witness:
    """It keeps what it was given."""

    def __init__(self, random_state=None, n_jobs=None, share=None):
        self.given = {"seed": random_state, "threads": n_jobs, "share": share}

    def fit(self, features, labels, eval_set):
        self.features, self.labels, self.eval_set = features, labels, eval_set

    def decision_function(self, features):
        return features.sum(1)


def pipeline():
    return make_pipeline(ExtraTreeClassifier(max_depth=3))


def linear():
    return make_pipeline(LogisticRegression())
