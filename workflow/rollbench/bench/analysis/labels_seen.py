"""What each condition means, for a reader who is new here."""

from rollbench.bench.conditions.condition import Condition

_MEANINGS = {
    "symmetric": "{rate} of all labels are flipped at random",
    "asymmetric": "{rate} of the positives are labelled negative",
    "false-positive": "{rate} of the negatives are labelled positive",
    "swap": "{rate} of the positives, and as many negatives, trade labels at random",
    "region": "{rate} of the positives, and as many negatives, get the wrong label, and the mistakes cluster",
    "clean": "the data set's own labels, with no noise added",
    "nlp": "what a program read from the radiology reports",
    "heuristic": "real mistakes, made by a keyword search for defects",
    "given": "real mistakes, made by rules or by raters",
    "matched": "as many flips of each class as the real labels have, but at random",
    "aggregate": "real mistakes: the majority of three people's labels",
    "worst": "real mistakes: a wrong label wherever any of three people gave one",
}


def meaning_of(condition: Condition) -> str:
    words = _MEANINGS.get(condition.noise, "real mistakes: one person's labels")
    return words.format(rate=f"{100 * condition.rate:g}%")
