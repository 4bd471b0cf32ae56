"""The labels that a run trained on, and what to call them."""

from typing import NamedTuple

_BASELINES = ("clean", "nlp")
_INJECTED = {
    "symmetric": "{rate} of all labels are flipped at random",
    "asymmetric": "{rate} of the positives are labelled negative",
    "false-positive": "{rate} of the negatives are labelled positive",
    "swap": "{rate} of the positives, and as many negatives, trade labels at random",
    "region": "{rate} of the positives, and as many negatives, get the wrong label, and the mistakes cluster",
}
_AS_GIVEN = {
    "clean": "the data set's own labels, with no noise added",
    "nlp": "labels that a program read from the radiology reports",
    "heuristic": "real mistakes, made by a keyword search for defects",
    "aggregate": "real mistakes: the majority of three people's labels",
    "worst": "real mistakes: a wrong label wherever any of three people gave one",
}


class Condition(NamedTuple):
    noise: str
    #: Of injected noise. A label set has 0 here, so that it is one condition on every data set.
    rate: float = 0

    @classmethod
    def of(cls, noise: str, rate: float) -> "Condition":
        return cls(noise, rate if noise in _INJECTED else 0)

    @property
    def is_baseline(self) -> bool:
        return self.noise in _BASELINES

    @property
    def is_injected(self) -> bool:
        return self.noise in _INJECTED

    @property
    def meaning(self) -> str:
        if self.is_injected:
            return _INJECTED[self.noise].format(rate=f"{100 * self.rate:g}%")
        return _AS_GIVEN.get(self.noise, "real mistakes: one person's labels")

    @property
    def reading_order(self) -> tuple[int, float, str]:
        """The baseline, then injected noise, then real noise."""
        kinds = [*_BASELINES, *_INJECTED]
        return kinds.index(self.noise) if self.noise in kinds else len(kinds), self.rate, self.noise

    def __str__(self) -> str:
        if self.is_injected:
            return f"{100 * self.rate:g}% {self.noise} noise"
        return "NLP labels" if self.noise == "nlp" else f"{self.noise} labels"


#: Conditions whose results are averaged, with equal weights.
Conditions = tuple[Condition, ...]
