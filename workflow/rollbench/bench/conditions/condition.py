"""The labels that a run trains on."""

from typing import Literal, NamedTuple, get_args

#: The kinds of noise that can be injected.
NoiseKind = Literal["symmetric", "asymmetric", "false-positive", "swap", "region"]
_INJECTED: tuple[str, ...] = get_args(NoiseKind)
_BASELINES = ("clean", "nlp")
#: Labels with as many flips of each class as a real label set has, but at random.
MATCHED = "matched"


class Condition(NamedTuple):
    #: A kind of noise, or the name of a label set.
    noise: str
    #: Of injected noise. A label set has 0 here, so that it is one condition on every data set.
    rate: float = 0.0

    @classmethod
    def of(cls, noise: str, rate: float) -> "Condition":
        """From a run's columns, in which a label set's rate is its measured share of wrong labels."""
        return cls(noise, rate if noise in _INJECTED else 0.0)

    @property
    def is_baseline(self) -> bool:
        return self.noise in _BASELINES

    @property
    def is_injected(self) -> bool:
        return self.noise in _INJECTED

    @property
    def reading_order(self) -> tuple[int, float, str]:
        """The baseline, then injected noise, then real noise, and its match."""
        kinds = [*_BASELINES, *_INJECTED]
        place = kinds.index(self.noise) if self.noise in kinds else len(kinds) + (self.noise == MATCHED)
        return place, self.rate, self.noise

    def __str__(self) -> str:
        if self.is_injected:
            return f"{100 * self.rate:g}% {self.noise} noise"
        return "NLP labels" if self.noise == "nlp" else f"{self.noise} labels"


#: Conditions whose results are averaged, with equal weights.
Conditions = tuple[Condition, ...]
