"""Texts that are copies of each other but for a link, a greeting or a few changed words."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rollbench.tables.reading.cells import MISSING, Column, among
from rollbench.tables.ties.groups import released, sizes_of
from rollbench.tables.ties.likeness import CLOSE_SHARE, LOOSE_SHARE, by_shared_cells, most_holders

#: A piece is so many bytes of UTF-8, which makes five Latin letters or about two Chinese characters.
_PIECE = 5
_BINS, _LONGEST, _BYTES_AT_ONCE = 64, 10_000, 500_000
#: Pieces are counted in a table of 2 to this power.
_COUNTED_BITS = 22


def text_copies(column: Column) -> tuple[np.ndarray, np.ndarray]:
    """The groups of near copies, and those of texts that have a good part in common."""
    plain = pc.utf8_lower(pc.utf8_normalize(pc.utf8_slice_codeunits(column.distinct, 0, _LONGEST), "NFKC"))
    is_missing = among(pc.utf8_trim_whitespace(plain), MISSING)
    # Links and the names after an @ are what differs most often between two postings of one text.
    words = pc.replace_substring_regex(plain, r"(https?://\S+|\B@\w+|[^\pL\pM\pN])+", " ")
    words = pc.utf8_trim_whitespace(words)
    texts = pc.if_else(pc.equal(words, ""), plain, words).dictionary_encode()
    signatures, text_of_row = _signatures(texts.dictionary), texts.indices.to_numpy()[column.codes]

    def sharing(least: float) -> np.ndarray:
        groups = by_shared_cells(signatures, least)[text_of_row]
        return released(groups, is_missing[column.codes] | (sizes_of(groups) > most_holders(len(groups))))

    return sharing(CLOSE_SHARE), sharing(LOOSE_SHARE)


def _signatures(texts: pa.Array) -> np.ndarray:
    """Each text's least hash in each bin, or -1. Two texts share about as many of these as of pieces."""
    chunks = int(pc.sum(pc.binary_length(texts)).as_py()) // _BYTES_AT_ONCE + 1
    # A template or a footer that many texts have makes none of them a copy.
    sample = texts[::chunks]
    owners, hashes = _pieces(sample)
    held = np.unique(owners << _COUNTED_BITS | hashes % 2**_COUNTED_BITS) % 2**_COUNTED_BITS
    is_common = np.bincount(held, minlength=2**_COUNTED_BITS) > most_holders(len(sample))

    empty = np.iinfo(np.int32).max
    least = np.full(len(texts) * _BINS, empty, dtype=np.int32)
    for first in range(min(chunks, len(texts))):
        owners, hashes = _pieces(texts[first::chunks])
        rare = ~is_common[hashes % 2**_COUNTED_BITS]
        places = (first + owners[rare] * chunks) * _BINS + hashes[rare] % _BINS
        np.minimum.at(least, places, hashes[rare].astype(np.int32))
    least[least == empty] = -1
    return least.reshape(-1, _BINS)


def _pieces(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """For every run of a few bytes, which text it is in, and a hash of 30 bits."""
    encoded = [f" {text} ".encode() for text in texts.to_pylist()]
    owners = np.repeat(np.arange(len(encoded)), [len(text) for text in encoded])
    data = np.frombuffer(b"".join(encoded), dtype=np.uint8)
    count = max(len(data) - _PIECE + 1, 0)
    hashes = np.zeros(count, dtype=np.uint64)
    for offset in range(_PIECE):
        hashes = (hashes + data[offset : offset + count]) * np.uint64(0x9E3779B97F4A7C15)
    whole = owners[:count] == owners[_PIECE - 1 :]
    return owners[:count][whole], (hashes[whole] >> 34).astype(np.int64)
