"""A column of text: its words and pieces of words as sparse features and, if asked for, an embedding."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

import numpy as np

from rollbench.base.mixed import Inputs, Mixed
from rollbench.base.randomness import stream
from rollbench.base.terminal import progress_bar
from rollbench.base.wording import counted
from rollbench.embedding.model_files import ModelFiles
from rollbench.tables.columns.column_features import Feature
from rollbench.tables.reading.cells import Column

if TYPE_CHECKING:  # Dry runs on plain tables, and their models, need none of these.
    from scipy.sparse import csr_array

    from rollbench.embedding.sentences import SentenceModel

#: Fewer different cells than this are categories, however long.
_FEWEST_TEXTS = 20
#: A word has a letter and no digit, unlike the parts of an identifier.
_WORD = re.compile(r"(?<!\S)(?=\S*[^\W\d_])[^\s\d]+(?!\S)")
#: Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese, which are written without spaces.
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_SAMPLED_CELLS = 500

#: These keep a large table's memory within bounds. Terms are collected from so many characters at most, and
#: each text keeps no more of its weightiest terms than its share of so many values.
_LONGEST, _CHARACTERS_FOR_TERMS, _MOST_VALUES = 10_000, 2_000_000, 16_000_000
_TEXTS_AT_ONCE = 2_000


def holds_text(column: Column, most_categories: int) -> bool:
    codes, levels = column.levels
    if len(levels) < _FEWEST_TEXTS:
        return False
    sample = [cell[:_LONGEST] for cell in levels[:: len(levels) // _SAMPLED_CELLS + 1]]
    words = np.mean([len(_WORD.findall(cell)) + len(_UNSPACED.findall(cell)) / 2 for cell in sample])
    if len(levels) > (codes >= 0).sum() / 2:
        return bool(words >= 1.5)
    return bool(words >= 3 and len(levels) > most_categories)


def _texts(column: Column) -> tuple[np.ndarray, list[str]]:
    """Each row's place among the different texts. The last is empty, and stands for a missing one."""
    codes, levels = column.levels
    return codes % (len(levels) + 1), [*(level[:_LONGEST] for level in levels), ""]


@lru_cache(maxsize=1)
def _sentence_model(files: ModelFiles) -> "SentenceModel":
    import torch

    from rollbench.embedding.sentences import SentenceModel

    return SentenceModel(files.folder(), "cuda" if torch.cuda.is_available() else "cpu")


class Text(Feature):
    form: Literal["text"] = "text"
    words: list[str]
    ngrams: list[str]
    idf: list[float]
    most_terms: int
    embedder: ModelFiles | None = None
    #: Of the embedding.
    size: int = 0

    @classmethod
    def fit(cls, column: Column, cells: int, embedder: ModelFiles | None) -> "Text":
        """`cells` counts those of all the table's columns of text."""
        from rollbench.embedding.tfidf import Tfidf

        _, texts = _texts(column)
        order = stream(0, "rows").permutation(len(texts))
        sample = order[np.cumsum([len(texts[place]) for place in order]) <= _CHARACTERS_FOR_TERMS]
        terms = Tfidf.fit([texts[place] for place in sample], width=0)
        return cls(
            name=column.name,
            words=terms.words,
            ngrams=terms.ngrams,
            idf=terms.idf.astype(float).round(3).tolist(),
            most_terms=max(_MOST_VALUES // cells, 1),
            embedder=embedder,
            size=_sentence_model(embedder).width if embedder else 0,
        )

    @property
    def names(self) -> list[str]:
        return [f"{self.name}[{index}]" for index in range(self.size)]

    @property
    def sparse_width(self) -> int:
        return len(self.idf)

    def describe(self) -> str:
        embedded = f", and embedded by {self.embedder.name}" if self.embedder else ""
        return f"text, by {counted(self.sparse_width, 'term')} (words and their pieces){embedded}"

    def encode(self, column: Column, trial: bool = False) -> Inputs:
        """A trial leaves the embedding empty."""
        places, texts = _texts(column)
        dense = np.full((len(texts), self.size), np.nan, dtype=np.float32)
        if self.embedder and not trial:
            with progress_bar(desc="Embedding", total=len(texts) - 1, unit="text", delay=2) as bar:
                dense[:-1] = _sentence_model(self.embedder).embed(texts[:-1], bar.update)
        return Mixed(dense, self._terms(texts))[places]

    def _terms(self, texts: list[str]) -> "csr_array":
        from scipy import sparse

        from rollbench.embedding.tfidf import weigh_terms

        idf, pieces = np.array(self.idf, dtype=np.float32), []
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            piece = weigh_terms(texts[start : start + _TEXTS_AT_ONCE], self.words, self.ngrams, idf)
            for row in np.flatnonzero(np.diff(piece.indptr) > self.most_terms):
                weights = piece.data[piece.indptr[row] : piece.indptr[row + 1]]
                weights[np.argsort(weights, kind="stable")[: -self.most_terms]] = 0
            piece.eliminate_zeros()
            pieces.append(piece.copy())
        return sparse.vstack(pieces, format="csr")
