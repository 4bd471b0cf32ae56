"""What an audit of more than two classes has found: its review.json, and the same in words."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from rollbench.base.randomness import stream
from rollbench.base.wording import aligned
from rollbench.model.audit.classed import Classed
from rollbench.model.audit.findings import BaseVerdict
from rollbench.model.review.estimating.class_findings import ClassMeasures, rows_of_classes
from rollbench.model.review.estimating.findings import Interval
from rollbench.model.review.estimating.tallies import Tallies
from rollbench.model.review.sampling import design
from rollbench.model.review.sampling.strata import Strata

CLASS_MEASURES = {"macro_f1": "Macro F1", "accuracy": "Accuracy"}


class ClassVerdict(BaseVerdict):
    true_rows: dict[str, Interval]
    models: dict[str, ClassMeasures]
    #: Under "a - b", for each pair.
    differences: dict[str, ClassMeasures]

    @classmethod
    def of(
        cls, classed: Classed, strata: Strata, checked: np.ndarray, names: Sequence[str]
    ) -> "ClassVerdict":
        """`names` are those of the classes, with any that the checks have added."""
        tallies = Tallies(classed.claims, checked, design.weights(strata, checked), stream(0, "review"))
        draws = {name: tallies.measures(model) for model, name in enumerate(classed.names)}
        return cls(
            rows=len(checked),
            checked=int((checked >= 0).sum()),
            wrong_labels=Interval.of(tallies.wrong_labels()) if (classed.labels >= 0).any() else None,
            true_rows=rows_of_classes(tallies.true, names),
            models={name: ClassMeasures.of(own, names) for name, own in draws.items()},
            differences={
                f"{first} - {second}": ClassMeasures.of(draws[first].less(draws[second]), names)
                for first, second in combinations(draws, 2)
            },
        )

    def on_the_pairs(self) -> list[str]:
        return self._compared(self.models, [each.macro_f1 for each in self.differences.values()], "macro F1")

    def columns(self) -> dict[str, list[str]]:
        """The measures of each model, and then of each difference."""
        return {
            name: [getattr(own, measure).as_score(sign, 3) for measure in CLASS_MEASURES]
            for sign, named in (("", self.models), ("+", self.differences))
            for name, own in named.items()
        }

    def as_text(self) -> str:
        paragraphs = [
            self.heading(),
            aligned(
                [["", *CLASS_MEASURES.values()], *([name, *cells] for name, cells in self.columns().items())]
            ),
            "\n".join(filter(None, [self.on_the_rows(), *self.on_the_pairs()])),
            *(
                f"The classes of {name!r}:\n\n{own.class_table(self.true_rows)}"
                for name, own in self.models.items()
            ),
        ]
        return "\n\n".join(filter(None, paragraphs))
