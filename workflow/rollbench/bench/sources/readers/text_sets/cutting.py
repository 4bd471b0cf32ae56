"""Which texts of a set are used, and their parts. No label has a say, so all its tasks share them."""

import hashlib
from collections.abc import Sequence

import numpy as np

from rollbench.base.randomness import stream
from rollbench.bench.sources.readers.text_sets.labelled import Labelled

#: A larger set is cut down to this many, since a CPU embeds some tens of texts a second.
MOST_TEXTS = 5000
#: TF-IDF is fitted once for each cut. Their test parts share no text.
CUTS = 3
#: Where the training part ends, and where the validation part does.
_ENDS = (0.5, 0.7)


def checksums(texts: Sequence[str]) -> np.ndarray:
    """These stand for the texts wherever something is stored."""
    return np.array([hashlib.sha256(text.encode()).hexdigest()[:16] for text in texts])


def rows_used(texts: Sequence[str]) -> np.ndarray:
    return np.sort(checksums(texts).argsort()[:MOST_TEXTS])


def groups_of(labelled: Labelled) -> np.ndarray:
    """Texts belong together if they share a conversation, or differ only in case and spacing."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    plain = [" ".join(text.casefold().split()) for text in labelled.texts]
    rows, firsts = np.arange(len(plain)), []
    for keys in (plain, labelled.conversations or plain):
        _, first, key_of_row = np.unique(keys, return_index=True, return_inverse=True)
        firsts.append(first[key_of_row])
    links = coo_array((np.ones(2 * len(rows)), (np.tile(rows, 2), np.concatenate(firsts))), (len(rows),) * 2)
    return connected_components(links, directed=False)[1].astype(np.int64)


def cuts_of(groups: np.ndarray) -> np.ndarray:
    """Int8 (cuts, rows): 0 for training, 1 for validation and 2 for testing."""
    _, group_of_row, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = stream(0, "split").permutation(len(sizes))
    places = np.empty(len(sizes))
    places[order] = (sizes[order].cumsum() - sizes[order] / 2) / sizes.sum()
    turned = (places[group_of_row] + np.arange(CUTS)[:, None] / CUTS) % 1
    return np.searchsorted(_ENDS, turned).astype(np.int8)
