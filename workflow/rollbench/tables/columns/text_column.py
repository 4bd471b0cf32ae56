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
from rollbench.embedding.placement import claim_embedding_device
from rollbench.tables.columns.column_features import Feature
from rollbench.tables.reading.cells import Column

if TYPE_CHECKING:  # Dry runs on plain tables, and their models, need none of these.
    from scipy.sparse import csr_array

    from rollbench.embedding.sentences import TextEmbedder

#: Fewer different cells than this are categories, however long.
_FEWEST_TEXTS = 20
#: A word has a letter and no digit, unlike the parts of an identifier.
_WORD = re.compile(r"(?<!\S)(?=\S*[^\W\d_])[^\s\d]+(?!\S)")
#: Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese, which are written without spaces.
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_SAMPLED_CELLS = 500

#: These keep a large table's memory within bounds. Terms are collected from so many characters at most, in
#: passages of this length, and a text keeps no more of its weightiest terms than its share of so many values.
_CHARACTERS_FOR_TERMS, _PASSAGE, _MOST_VALUES = 2_000_000, 10_000, 16_000_000
#: In characters, some 500 pages. The terms of such a text take 250 MB while they are counted.
LONGEST = 1_000_000
_TEXTS_AT_ONCE = 2_000


def holds_text(column: Column, most_categories: int) -> bool:
    codes, levels = column.levels
    if len(levels) < _FEWEST_TEXTS:
        return False
    sample = [cell[:_PASSAGE] for cell in levels[:: len(levels) // _SAMPLED_CELLS + 1]]
    words = np.mean([len(_WORD.findall(cell)) + len(_UNSPACED.findall(cell)) / 2 for cell in sample])
    if len(levels) > (codes >= 0).sum() / 2:
        return bool(words >= 1.5)
    return bool(words >= 3 and len(levels) > most_categories)


def _texts(column: Column, longest: int) -> tuple[np.ndarray, list[str]]:
    """Each row's place among the different texts. The last is empty, and stands for a missing one."""
    codes, levels = column.levels
    return codes % (len(levels) + 1), [*(level[:longest] for level in levels), ""]


@lru_cache(maxsize=1)
def _sentence_model(files: ModelFiles, as_authors_meant: bool) -> "TextEmbedder":
    from rollbench.embedding.sentences import MeanOfTokens, SentenceModel

    return (SentenceModel if as_authors_meant else MeanOfTokens)(files.folder())


class Text(Feature):
    form: Literal["text"] = "text"
    words: list[str]
    ngrams: list[str]
    idf: list[float]
    most_terms: int
    embedder: ModelFiles | None = None
    #: Of the embedding.
    size: int = 0
    #: These two have their defaults in models of versions 1 and 2.
    longest: int = 10_000
    as_authors_meant: bool = False

    @classmethod
    def fit(cls, column: Column, cells: int, embedder: ModelFiles | None) -> "Text":
        """`cells` counts those of all the table's columns of text."""
        from rollbench.embedding.tfidf import Tfidf

        _, texts = _texts(column, LONGEST)
        passages = [text[at : at + _PASSAGE] for text in texts for at in range(0, len(text) or 1, _PASSAGE)]
        order = stream(0, "rows").permutation(len(passages))
        sample = order[np.cumsum([len(passages[place]) for place in order]) <= _CHARACTERS_FOR_TERMS]
        terms = Tfidf.fit([passages[place] for place in sample], width=0)
        return cls(
            name=column.name,
            words=terms.words,
            ngrams=terms.ngrams,
            idf=terms.idf.astype(float).round(3).tolist(),
            most_terms=max(_MOST_VALUES // cells, 1),
            embedder=embedder,
            size=_sentence_model(embedder, True).width if embedder else 0,
            longest=LONGEST,
            as_authors_meant=True,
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

    def cuts(self, column: Column) -> list[str]:
        """A sentence for each way in which some of the column's texts are not used whole."""
        places, texts = _texts(column, self.longest + 1)
        sentences = []
        if count := np.array([len(text) > self.longest for text in texts])[places].sum():
            sentences.append(
                f"Cut at {self.longest:,} characters: {counted(count, 'text')} of {self.name!r}."
            )
        if self.embedder:
            model = _sentence_model(self.embedder, self.as_authors_meant)
            if count := model.are_cut(texts)[places].sum():
                sentences.append(
                    f"Cut at {model.most_tokens:,} tokens for the sentence model, which reads no more: "
                    f"{counted(count, 'text')} of {self.name!r}. The words after that still count as terms."
                )
        return sentences

    def encode(self, column: Column, trial: bool = False) -> Inputs:
        """A trial leaves the embedding empty."""
        places, texts = _texts(column, self.longest)
        dense = np.full((len(texts), self.size), np.nan, dtype=np.float32)
        if self.embedder and not trial:
            model = _sentence_model(self.embedder, self.as_authors_meant)
            bar = progress_bar(desc="Embedding", total=len(texts) - 1, unit="text", delay=2)
            with claim_embedding_device() as device, bar:
                dense[:-1] = model.to(device).embed(texts[:-1], bar.update)
                model.to("cpu")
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
