"""Made-up files in the forms of the text sets, and a tiny sentence model."""

import csv
import hashlib

import numpy as np

from rollbench.bench.sources.collections.texts import Texts
from rollbench.bench.sources.readers.text_sets.readers import CONVABUSE_COLUMNS

WORDS = ["red", "green", "blue", "cat", "dog", "bird", "runs", "sleeps", "sings", "today", "never", "prize"]


def sentences(count):
    rows = np.random.default_rng(0).choice(WORDS[:-1], (count, 5))
    return [f"{' '.join(row)} {number}" for number, row in enumerate(rows)]


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def make_sms(folder, count=400):
    """A fifth is spam, which says `prize`. The rule for spam misses much of it, and catches some others."""
    rows = [
        {"v1": "ham", "v2": text} if number % 5 else {"v1": "spam", "v2": f"prize {text}"}
        for number, text in enumerate(sentences(count))
    ]
    for name, own in (("train", rows[20:]), ("valid", rows[:10]), ("test", rows[10:30])):
        write_rows(folder / f"sms/{name}.csv", own)
    (folder / "sms/rule.txt").write_text("spam\tprize|^red\tan example\nham\tcat\tan example\n")


def make_convabuse(folder, count=120):
    """Three texts make a conversation, and each has three raters."""
    columns = sorted({column for own in CONVABUSE_COLUMNS.values() for column in own})
    ticks = np.random.default_rng(0).random((count, 3, len(columns))) < 0.3
    texts = [*sentences(count - 1), sentences(1)[0].upper()]
    rows = [
        {"annotator_id": rater, "conv_id": number // 3, "prev_agent": "", "prev_user": "", "agent": ""}
        | {"user": text, **dict(zip(columns, ticks[number, rater].astype(int), strict=True))}
        for number, text in enumerate(texts)
        for rater in range(3)
    ]
    write_rows(folder / "convabuse/ConvAbuseEMNLPfull.csv", rows)


def accept(folder, monkeypatch):
    """Let these files pass for the published ones."""
    for path in (path for path in folder.rglob("*") if path.is_file()):
        name = f"texts/{path.relative_to(folder).as_posix()}"
        checksums = [hashlib.sha256(path.read_bytes()).hexdigest()]
        monkeypatch.setitem(
            Texts.downloads, name, Texts.downloads[name].model_copy(update={"checksums": checksums})
        )


def make_sentence_model(folder):
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
    BertModel(BertConfig(vocab_size=len(vocabulary), **sizes)).save_pretrained(folder)
    BertTokenizer({word: place for place, word in enumerate(vocabulary)}).save_pretrained(folder)
    return folder
