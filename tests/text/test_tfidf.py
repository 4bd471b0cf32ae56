"""TF-IDF features, and learners on a block of them."""

import json

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from rollbench.embedding.tfidf import Tfidf

WORDS = ["red", "green", "blue", "cat", "dog", "bird", "runs", "sleeps", "sings", "today", "never"]
TEXTS = [" ".join(row) for row in np.random.default_rng(0).choice(WORDS, (40, 6))]


def test_with_every_component_the_distances_are_scikit_learns():
    halves = [
        TfidfVectorizer(min_df=2, sublinear_tf=True, **own).fit_transform(TEXTS).toarray()
        for own in ({"ngram_range": (1, 2)}, {"ngram_range": (1, 4), "analyzer": "char_wb"})
    ]
    theirs = np.hstack(halves) - np.hstack(halves).mean(0)
    fitted = Tfidf.fit(TEXTS)
    ours = fitted.transform(TEXTS) * fitted.moments[-1]
    np.testing.assert_allclose(ours @ ours.T, theirs @ theirs.T, atol=2e-3)


def test_the_block_is_scaled_as_a_whole():
    variances = Tfidf.fit(TEXTS, 20).transform(TEXTS).var(0)
    assert variances.mean() == pytest.approx(1, abs=1e-3)
    assert variances.max() > 3 * variances.min()


def test_marks_stay_in_their_words():
    assert set(Tfidf.fit(["किताब ọ̀rọ̀", "ọ̀rọ̀, किताब"]).words) == {"किताब", "ọ̀rọ̀"}


def test_the_state_is_json_and_plain_arrays():
    fitted = Tfidf.fit(TEXTS, 5)
    words, ngrams = json.loads(json.dumps([fitted.words, fitted.ngrams]))
    again = Tfidf(words, ngrams, fitted.idf, fitted.components, fitted.moments)
    new = ["a red unknown", "", "猫"]
    np.testing.assert_array_equal(again.transform(new), fitted.transform(new))


@pytest.mark.parametrize("texts", [["", ""], ["one"], ["!!", "!?"], ["same", "same"]])
def test_poor_texts_give_finite_features(texts):
    fitted = Tfidf.fit(texts)
    features = fitted.transform([*texts, "other"])
    assert features.shape == (len(texts) + 1, fitted.width)
    assert np.isfinite(features).all()
