"""Text as features with no download: TF-IDF of words and of character n-grams, cut down by SVD.

Only fitting needs scikit-learn, which the serving install leaves out.
"""

import unicodedata
from array import array
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
from scipy import sparse

WIDTH = 256
_MOST_WORDS, _MOST_NGRAMS = 10_000, 20_000
_LONGEST_NGRAM = 4

#: From a text to its terms.
_Cutter = Callable[[str], list[str]]


@cache
def _in_word(character: str) -> str:
    r"""`\w` would cut a word at every vowel sign of Hindi and every tone mark of Yoruba."""
    return character if unicodedata.category(character)[0] in "LMN" else " "


def _words(text: str) -> list[str]:
    return "".join(map(_in_word, text)).split()


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _words_and_pairs(text: str) -> list[str]:
    words = _words(_plain(text))
    return [*words, *map(" ".join, pairwise(words))]


def _ngrams(text: str) -> list[str]:
    """Of the characters within a word and its spaces. They also serve scripts without spaces."""
    return [
        padded[start : start + length]
        for padded in map(" {} ".format, _plain(text).split())
        for length in range(1, _LONGEST_NGRAM + 1)
        for start in range(len(padded) - length + 1)
    ]


def _counts(cutter: _Cutter, texts: Sequence[str], terms: Sequence[str]) -> sparse.csr_array:
    place_of = {term: place for place, term in enumerate(terms)}
    places, counts, ends = array("i"), array("f"), array("i", [0])
    for text in texts:
        found = Counter(map(place_of.get, cutter(text)))
        del found[None]
        places.extend(found)  # type: ignore[arg-type]
        counts.extend(found.values())
        ends.append(len(places))
    return sparse.csr_array((counts, places, ends), shape=(len(texts), len(terms))).sorted_indices()


def _commonest(cutter: _Cutter, texts: Sequence[str], most: int) -> tuple[list[str], sparse.csr_array]:
    """The terms that the most texts share, and their counts. One text's own terms are left out."""
    from sklearn.feature_extraction.text import CountVectorizer

    if not any(map(cutter, texts)):
        return [], sparse.csr_array((len(texts), 0), dtype=np.float32)
    counter = CountVectorizer(analyzer=cutter, dtype=np.float32)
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
        rows = np.arange(half.shape[0]).repeat(np.diff(half.indptr))
        half.data /= np.sqrt(np.bincount(rows, weights=half.data**2))[rows]
        halves.append(half)
    return sparse.csr_array(sparse.hstack(halves))


def weigh_terms(
    texts: Sequence[str], words: Sequence[str], ngrams: Sequence[str], idf: np.ndarray
) -> sparse.csr_array:
    """The sparse features (texts, terms), before any SVD."""
    vocabularies = ((_words_and_pairs, words), (_ngrams, ngrams))
    return _weighted([_counts(cutter, texts, terms) for cutter, terms in vocabularies if terms], idf)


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
        from sklearn.utils.extmath import randomized_svd

        words, word_counts = _commonest(_words_and_pairs, texts, _MOST_WORDS)
        ngrams, ngram_counts = _commonest(_ngrams, texts, _MOST_NGRAMS)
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
