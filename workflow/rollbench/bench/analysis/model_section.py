"""What the report's section on the saved model shows: its alarms, its suspects, and what to run next."""

from rollbench.base.settings import Settings
from rollbench.bench.analysis.checked_labels import Findings
from rollbench.bench.analysis.folder_record import FolderRecord


class Suspect(Settings):
    row: int
    id: str | None
    probability: float


class ModelSection(FolderRecord):
    FILE = "model-section.json"

    #: The negative and the positive label.
    labels: tuple[str, str]
    threshold: float
    #: Held-out rows, by their label and then by whether the model flags them.
    counts: tuple[tuple[int, int], tuple[int, int]]
    #: The least and the most that the true precision can be, given the rows of --trusted.
    precision_bounds: tuple[float, float] | None
    id_column: str | None
    #: The first unchecked suspects among the negative labels, and among the positive ones.
    suspects: tuple[list[Suspect], list[Suspect]]
    #: The top of suspects.csv.
    suspects_csv: str
    findings: Findings | None
    #: What each command is for, and the command.
    commands: dict[str, str]
    #: Each column's share of what all weigh in the scores, the largest first.
    columns: list[tuple[str, float]] = []

    def on_the_truth(self) -> list[str]:
        """What is known of the saved model against the true labels."""
        if self.findings and self.findings.refitted:
            return [self.findings.refitted.sentence()]
        if self.precision_bounds:
            low, high = self.precision_bounds
            return [
                "These figures go by your labels as corrected, and flatter the model if you checked its own "
                "suspects. Trusted rows are no fair sample, so they only show that the true precision is "
                f"between {low:.0%} and {high:.0%}. To measure it, run `roll-bench review`."
            ]
        return []
