"""The twelve text sets: their files, their tasks, who labelled them, and whom to credit."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rollbench.bench.about import Labeller
from rollbench.bench.sources.readers.text_sets import readers
from rollbench.bench.sources.readers.text_sets.files import DOWNLOADS
from rollbench.bench.sources.readers.text_sets.labelled import Labelled


class TextSet(NamedTuple):
    title: str
    #: The start of its files' paths under `sources.texts`.
    prefix: str
    read: Callable[[readers.Paths], Labelled]
    tasks: Sequence[str]
    #: Where the real labels come from, and where the reference does.
    labelled_by: str
    reference: str
    credit: str
    english: bool = True
    labeller: Labeller = "raters"

    @property
    def downloads(self) -> list[str]:
        return [name for name in DOWNLOADS if name.startswith(f"texts/{self.prefix}")]


_RULES = "Rules by Awasthi, Ghosh, Goyal and Sarawagi 2020 (Apache 2.0)."
_ONE_RATER = ("one rater", "the majority of the other raters")


def _headlines(language: str, tasks: Sequence[str], publisher: str) -> TextSet:
    return TextSet(
        f"{language} headlines",
        f"{language.lower()}/",
        readers.read_headlines,
        tasks,
        "keyword lists",
        "native speakers",
        f"Headlines of {publisher}, labelled for Hedderich et al. 2020 (no licence is stated).",
        english=False,
        labeller="rules",
    )


def _emotions(language: str, code: str) -> TextSet:
    return TextSet(
        f"Emotions in {language}",
        f"brighter/{code}_",
        readers.read_brighter,
        readers.EMOTIONS,
        *_ONE_RATER,
        "BRIGHTER, by Muhammad et al. 2025 (for research only, and not to be redistributed).",
        english=False,
    )


SETS = {
    "trec": TextSet(
        "TREC questions",
        "trec/",
        readers.read_trec,
        tuple(readers.TREC_CLASSES.values()),
        "regular expressions",
        "the authors' own classes",
        f"Questions and classes by Li and Roth 2002. {_RULES}",
        labeller="rules",
    ),
    "sms": TextSet(
        "SMS spam",
        "sms/",
        readers.read_sms,
        ("spam",),
        "regular expressions",
        "the authors' own classes",
        f"The SMS Spam Collection of Almeida, Gomez Hidalgo and Yamakami 2011. {_RULES}",
        labeller="rules",
    ),
    "hausa": _headlines("Hausa", ("africa", "health", "nigeria", "politics", "world"), "VOA Hausa"),
    "yoruba": _headlines(
        "Yoruba", ("africa", "entertainment", "health", "nigeria", "politics", "sport", "world"), "BBC Yoruba"
    ),
    "noisyag": TextSet(
        "AG News",
        "noisyag/",
        readers.read_noisyag,
        readers.NEWS_CLASSES,
        "the majority of three raters",
        "AG News's own classes",
        "NoisyAG-News, by Huang et al. 2024 (MIT), on the AG News of Zhang, Zhao and LeCun 2015.",
    ),
    "davidson": TextSet(
        "Hateful and offensive tweets",
        "davidson/",
        readers.read_davidson,
        tuple(readers.DAVIDSON_COLUMNS),
        *_ONE_RATER,
        "Tweets rated for Davidson, Warmsley, Macy and Weber 2017 (MIT).",
    ),
    "convabuse": TextSet(
        "Abuse of chatbots",
        "convabuse/",
        readers.read_convabuse,
        tuple(readers.CONVABUSE_COLUMNS),
        *_ONE_RATER,
        "ConvAbuse, by Cercas Curry, Abercrombie and Rieser 2021 (CC BY 4.0).",
    ),
    "brighter-ukr": _emotions("Ukrainian", "ukr"),
    "brighter-swe": _emotions("Swedish", "swe"),
    "brighter-ron": _emotions("Romanian", "ron"),
    "brighter-arq": _emotions("Algerian Arabic", "arq"),
    "brighter-hin": _emotions("Hindi", "hin"),
}
