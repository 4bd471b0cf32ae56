"""All that a results folder says at one moment, and how the next state is written."""

from dataclasses import dataclass
from pathlib import Path

from rollbench.base.errors import UserError
from rollbench.model.fitting.held_out import HeldOut
from rollbench.model.folder import migration, names
from rollbench.model.folder.study import Study, read_scores, write_scores
from rollbench.model.folder.switch import Switch, current
from rollbench.model.predicting.saved import Model, files_of_model
from rollbench.model.review.estimating.class_findings import AnyFindings, ClassFindings
from rollbench.model.review.estimating.findings import Findings
from rollbench.model.review.ledger import Ledger


@dataclass(frozen=True)
class State:
    study: Study
    #: Of the model that is saved.
    held_out: HeldOut
    #: There is one from the first draw on, and there are findings once checks have been handed in.
    ledger: Ledger | None = None
    findings: AnyFindings | None = None

    @staticmethod
    def is_in(folder: Path) -> bool:
        return current(folder, names.STUDY).exists() or migration.has_study(folder)

    @classmethod
    def read(cls, folder: Path) -> "State":
        if Study.is_in(folder):
            study, held_out = Study.read(folder), read_scores(folder)
        elif migration.has_study(folder):
            study, held_out = migration.read(folder)
        elif (folder / names.AUDIT).exists():
            raise UserError(f"{folder} holds an audit of another model's scores.")
        else:
            raise UserError(f"{folder / names.STUDY} is not whole.")
        ledger = Ledger.read(folder, study.subject)
        kind = Findings if study.table.class_count == 2 else ClassFindings
        return cls(study, held_out, ledger, kind.read(folder) if ledger else None)

    def bring_up_to_date(self, switch: Switch) -> None:
        """For a folder that an earlier version wrote."""
        if not Study.is_in(switch.folder):
            migration.retire(switch)
            self.study.write(switch)
            write_scores(switch, self.held_out)


def replace_model(switch: Switch, model: Model, old_one_to: str = names.PREVIOUS_MODEL) -> None:
    if old := files_of_model(switch.folder / names.MODEL):
        for name in files_of_model(switch.folder / names.PREVIOUS_MODEL):
            switch.remove(f"{names.PREVIOUS_MODEL}/{name}")
        for name in old:
            switch.move(f"{names.MODEL}/{name}", f"{old_one_to}/{name}")
    model.save(switch.path(names.MODEL))
