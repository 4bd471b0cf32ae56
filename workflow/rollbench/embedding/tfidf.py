"""Text as features with no download: TF-IDF of words and of character n-grams, cut down by SVD."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

WIDTH = 256
_MOST_WORDS, _MOST_NGRAMS = 10_000, 20_000


@cache
def _in_word(character: str) -> str:
    r"""`\w` would cut a word at every vowel sign of Hindi and every tone mark of Yoruba."""
    return character if unicodedata.category(character)[0] in "LMN" else " "


def _words(text: str) -> list[str]:
    return "".join(map(_in_word, text)).split()


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _counters(
    words: Sequence[str] | None = None, ngrams: Sequence[str] | None = None
) -> tuple[CountVectorizer, CountVectorizer]:
    """Of words and pairs of words, and of characters, which also serve scripts without spaces."""
    shared = {"preprocessor": _plain, "dtype": np.float32}
    return (
        CountVectorizer(tokenizer=_words, token_pattern=None, ngram_range=(1, 2), vocabulary=words, **shared),
        CountVectorizer(analyzer="char_wb", ngram_range=(1, 4), vocabulary=ngrams, **shared),
    )


def _commonest(
    counter: CountVectorizer, texts: Sequence[str], most: int
) -> tuple[list[str], sparse.csr_array]:
    """The terms that the most texts share, and their counts. One text's own terms are left out."""
    if not any(map(counter.build_analyzer(), texts)):
        return [], sparse.csr_array((len(texts), 0), dtype=np.float32)
    counts = sparse.csr_array(counter.fit_transform(texts))
    holders = (counts > 0).sum(axis=0)
    kept = np.argsort(-holders, kind="stable")[:most]
    kept = np.sort(kept[holders[kept] > 1])
    return counter.get_feature_names_out()[kept].tolist(), counts[:, kept]


def _weighted(counts: Sequence[sparse.csr_array], idf: np.ndarray) -> sparse.csr_array:
    """Words and characters weigh the same, however many more n-grams a text has."""
    halves, start = [], 0
    for half in counts:
        half = half.copy()
        half.data = (1 + np.log(half.data)) * idf[start + half.indices]
        start += half.shape[1]
        halves.append(normalize(half) if half.nnz else half)
    return sparse.csr_array(sparse.hstack(halves))


def weigh_terms(
    texts: Sequence[str], words: Sequence[str], ngrams: Sequence[str], idf: np.ndarray
) -> sparse.csr_array:
    """The sparse features (texts, terms), before any SVD."""
    counters = [counter for counter in _counters(words, ngrams) if counter.vocabulary]
    return _weighted([sparse.csr_array(counter.transform(texts)) for counter in counters], idf)


@dataclass(frozen=True, eq=False)
class Tfidf:
    """Its fields are its whole state: two lists for JSON, and three plain arrays."""

    words: list[str]
    ngrams: list[str]
    #: For each word, then each n-gram.
    idf: np.ndarray
    #: Float16 (terms, width), which halves a saved model.
    components: np.ndarray
    #: The mean of each column and, last, the one spread by which all are divided.
    moments: np.ndarray

    @property
    def width(self) -> int:
        """Less than was asked for where there were fewer texts or terms, and 0 if no two texts share one."""
        return self.components.shape[1]

    @classmethod
    def fit(cls, texts: Sequence[str], width: int = WIDTH) -> "Tfidf":
        of_words, of_ngrams = _counters()
        words, word_counts = _commonest(of_words, texts, _MOST_WORDS)
        ngrams, ngram_counts = _commonest(of_ngrams, texts, _MOST_NGRAMS)
        holders = np.concatenate([(counts > 0).sum(axis=0) for counts in (word_counts, ngram_counts)])
        idf = (1 + np.log((1 + len(texts)) / (1 + holders))).astype(np.float32)
        weighted = _weighted([word_counts, ngram_counts], idf)
        if not (width := min(width, *weighted.shape)):
            return cls(words, ngrams, idf, np.zeros((len(idf), 0), np.float16), np.ones(1, np.float32))
        components = randomized_svd(weighted, width, n_iter=2, random_state=0)[2].T.astype(np.float16)
        reduced = weighted @ components.astype(np.float32)
        # One spread for the block: standardising each column would blow up the last ones, which are noise.
        spread = np.sqrt(reduced.var(axis=0, dtype=np.float64).mean())
        moments = np.append(reduced.mean(axis=0), spread if spread > 1e-6 else 1).astype(np.float32)
        return cls(words, ngrams, idf, components, moments)

    def transform(self, texts: Sequence[str]) -> np.ndarray:
        """Float32 (texts, width). On the fitted texts the columns are centred, with a mean variance of 1."""
        if not (self.width and len(texts)):
            return np.zeros((len(texts), self.width), dtype=np.float32)
        reduced = weigh_terms(texts, self.words, self.ngrams, self.idf) @ self.components.astype(np.float32)
        return ((reduced - self.moments[:-1]) / self.moments[-1]).astype(np.float32)
