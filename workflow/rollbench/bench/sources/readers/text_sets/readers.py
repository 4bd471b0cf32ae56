"""A reader for each form of file. No message here quotes a text, since two of the sets are offensive."""

import csv
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from rollbench.bench.sources.readers.text_sets.labelled import (
    NONE,
    Labelled,
    by_class,
    by_raters,
    by_rules,
    first_of_each,
)

#: A set's files, by their own names.
Paths = Mapping[str, Path]

TREC_CLASSES = {
    "DESC": "description",
    "ENTY": "entity",
    "HUM": "human",
    "ABBR": "abbreviation",
    "LOC": "location",
    "NUM": "numeric",
}
NEWS_CLASSES = ("world", "sports", "business", "scitech")
DAVIDSON_COLUMNS = {"hate": "hate_speech", "offensive": "offensive_language", "neither": "neither"}
#: A rater says yes to a task by ticking any of its columns.
CONVABUSE_COLUMNS = {
    "abuse": ("is_abuse.-1", "is_abuse.-2", "is_abuse.-3"),
    "severe": ("is_abuse.-2", "is_abuse.-3"),
    **{
        kind: (f"type.{kind}",)
        for kind in ("sex_harassment", "sexist", "intellectual", "homophobic", "racist")
    },
}
EMOTIONS = ("anger", "disgust", "fear", "joy", "sadness", "surprise")
_OTHER_SPELLINGS = {
    "sad": "sadness",
    **dict(zip(("furie", "dezgust", "frica", "bucurie", "tristete", "surpriza"), EMOTIONS, strict=True)),
}


def _records(path: Path, encoding: str = "utf-8", delimiter: str = ",") -> list[dict[str, str]]:
    with path.open(encoding=encoding, newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def _only_file(paths: Paths) -> list[dict[str, str]]:
    (path,) = paths.values()
    return _records(path)


def _lines(path: Path) -> list[str]:
    """`splitlines` would also cut at the control characters that latin-1 gives some bytes."""
    return [line for line in path.read_text("latin-1").split("\n") if line.strip()]


def _labelled_by_rules(texts: list[str], gold: list[str], rule_file: Path) -> Labelled:
    fields = (line.split("\t") for line in _lines(rule_file))
    rules = [(name.lower(), re.compile(pattern)) for name, pattern, *_ in fields]
    return by_class(texts, [by_rules(text, rules) for text in texts], gold, dict.fromkeys(gold))


def read_trec(paths: Paths) -> Labelled:
    texts, gold = [], []
    for name in ("train.txt", "valid.txt", "test.txt"):
        for line in _lines(paths[name]):
            label, _, question = line.partition(":")
            if name == "test.txt":  # Its questions follow a finer label.
                question = question.partition(" ")[2]
            texts.append(question.strip().lower())
            gold.append(TREC_CLASSES[label])
    return _labelled_by_rules(texts, gold, paths["rule.txt"])


def read_sms(paths: Paths) -> Labelled:
    rows = [
        row for name in ("train.csv", "valid.csv", "test.csv") for row in _records(paths[name], "latin-1")
    ]
    return _labelled_by_rules([row["v2"] for row in rows], [row["v1"] for row in rows], paths["rule.txt"])


def read_headlines(paths: Paths) -> Labelled:
    """Hausa or Yoruba. Only their training files have both labels."""
    clean, noisy = (
        _records(paths[name], delimiter="\t") for name in ("train_clean.tsv", "train_clean_noisy_labels.tsv")
    )
    gold, given = ([row["label"].lower() for row in rows] for rows in (clean, noisy))
    return by_class([row["news_title"] for row in clean], given, gold, dict.fromkeys(gold))


def read_noisyag(paths: Paths) -> Labelled:
    """Its column `group` gives away whether a label is right, so it is never read."""
    rows = _only_file(paths)
    given, gold = ([NEWS_CLASSES[int(row[column])] for row in rows] for column in ("label", "gt"))
    return by_class([row["text"].strip() for row in rows], given, gold, NEWS_CLASSES)


def _padded(ballots: list[list[int]]) -> np.ndarray:
    votes = np.full((len(ballots), max(map(len, ballots))), NONE, dtype=np.int8)
    for row, ballot in zip(votes, ballots, strict=True):
        row[: len(ballot)] = ballot
    return votes


def read_davidson(paths: Paths) -> Labelled:
    """It has only the number of votes for each class, which is all that drawing one of them needs."""
    rows = _only_file(paths)
    rows = [rows[row] for row in first_of_each(row["tweet"] for row in rows)]
    ballots = [
        [task for task, column in DAVIDSON_COLUMNS.items() for _ in range(int(row[column]))] for row in rows
    ]
    votes = {task: _padded([[vote == task for vote in own] for own in ballots]) for task in DAVIDSON_COLUMNS}
    return by_raters([row["tweet"] for row in rows], votes)


def read_convabuse(paths: Paths) -> Labelled:
    """A row is one rater's answer about the last of four turns of a conversation."""
    answers: dict[tuple[str, ...], dict[str, dict[str, str]]] = defaultdict(dict)
    for row in _only_file(paths):
        turns = tuple(row[turn] for turn in ("prev_agent", "prev_user", "agent", "user"))
        answers[turns].setdefault(row["annotator_id"], row)
    items = [list(by_annotator.values()) for by_annotator in answers.values()]
    items = [items[row] for row in first_of_each(item[0]["user"] for item in items)]
    votes = {
        task: _padded([[any(row[column] == "1" for column in columns) for row in item] for item in items])
        for task, columns in CONVABUSE_COLUMNS.items()
    }
    labelled = by_raters([item[0]["user"] for item in items], votes)
    return labelled._replace(conversations=[item[0]["conv_id"] for item in items])


def read_brighter(paths: Paths) -> Labelled:
    """A text has six rows in turn, one for each emotion, with a column for each rater."""
    rows = _only_file(paths)
    raters = [column for column in rows[0] if column.lower().startswith("annotator")]
    blocks = [rows[start : start + len(EMOTIONS)] for start in range(0, len(rows), len(EMOTIONS))]
    blocks = [block for block in blocks if len({row["text"] for row in block}) == 1]  # Some mix two texts.
    blocks = [blocks[row] for row in first_of_each(block[0]["text"] for block in blocks)]
    votes = {emotion: np.full((len(blocks), len(raters)), NONE, dtype=np.int8) for emotion in EMOTIONS}
    for place, block in enumerate(blocks):
        for row in block:
            emotion = _OTHER_SPELLINGS.get(row["emotion"].lower(), row["emotion"].lower())
            votes[emotion][place] = [float(row[rater]) > 0 if row[rater] else NONE for rater in raters]
    return by_raters([block[0]["text"] for block in blocks], votes)
