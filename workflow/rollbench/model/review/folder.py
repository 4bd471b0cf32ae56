"""The results of a comparison, and their review so far."""

from pathlib import Path

import pandas as pd

from rollbench.base.errors import UserError
from rollbench.base.files import write_text
from rollbench.base.randomness import stream
from rollbench.base.safe_csv import write_csv
from rollbench.base.terminal import tell
from rollbench.base.wording import counted
from rollbench.bench.analysis.checked_labels import Findings
from rollbench.bench.prepared import Prepared
from rollbench.model import held_out, results_folder, saved
from rollbench.model.commands import command
from rollbench.model.origin import Origin, kinds_of
from rollbench.model.review import checking_page, design, ledger
from rollbench.model.review.ledger import PAGE, SHEET, Ledger
from rollbench.model.review.sheet import Drawn
from rollbench.model.review.strata import Strata, first_guess
from rollbench.model.review.truth import Truth, outlook
from rollbench.tables.reading.options import FileOptions


class ReviewedFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.origin = path, Origin.read(path)
        self.rows = held_out.read(path / results_folder.WORKFLOW)
        self.table = Prepared.load(path / self.origin.prepared_file, with_features=False)
        self.names = self.table.about.label_names
        self.ledger = Ledger.open(path, self.rows, self.names)

    def draw(self, count: int, seed: int) -> pd.DataFrame:
        record = self.ledger or Ledger.begin(self.path, self.rows, self.names)
        strata, checked = record.strata, record.checked
        if ((checked >= 0) | (self.rows.trusted >= 0)).all():
            raise UserError(f"Every row in {self.path} has been checked.")
        keep_last_sheet = self._last_sheet_has_answers(record)
        chances = first_guess(strata.rows)
        if (checked >= 0).any():
            chances = Truth(strata, checked, design.weights(strata, checked), stream(0, "review")).expected()
        picked = design.pick(strata, chances, checked, count, stream(seed, "review"))

        drawn = Drawn.of(self.path, self.origin, self.rows, picked, kinds_of(self.table))
        hand_in = command("review", self.path.absolute(), "--done", SHEET)
        page = checking_page.render(drawn, self.names, ledger.table_identity(self.rows, self.names), hand_in)
        record.record_draw(drawn.cells, drawn.classes)
        if keep_last_sheet:  # for any notes in it
            (self.path / SHEET).rename(ledger.first_free(self.path / ledger.FOLDER, "sheet-{}.csv"))
        write_csv(self.path / SHEET, [drawn.as_sheet()])
        write_text(self.path / PAGE, page)
        return drawn.as_sheet()

    def _last_sheet_has_answers(self, record: Ledger) -> bool:
        """Refuses if it has any that are not handed in."""
        if not (last := self.path / SHEET).exists():
            return False
        try:
            sheet = record.read(last, FileOptions())
            checked = record.with_answers(sheet)
        except UserError as error:
            raise UserError(f"{error} A new draw would replace that file, so mend it or move it.") from None
        if new := int((checked != record.checked).sum()):
            raise UserError(
                f"{last} holds {counted(new, 'checked label')} that a new draw would replace. Hand it in "
                f"first: {command('review', self.path, '--done', last)}"
            )
        return bool(sheet.column(sheet.find_one("checked")).levels[1])

    def take_in(self, done: Path | pd.DataFrame, options: FileOptions) -> None:
        if not self.ledger:
            raise UserError(f"No rows have been drawn in {self.path}. Is the file from another folder?")
        sheet = self.ledger.read(done, options)
        checked = self.ledger.with_answers(sheet)
        codes, _ = sheet.column(sheet.find_one("checked")).levels
        if (codes < 0).all():
            negative, positive = self.names
            raise UserError(
                f"{sheet.origin} has no answer in its column 'checked'. Write {positive!r} or {negative!r} "
                "there, or name the file that the page downloaded."
            )
        if (codes < 0).any():
            tell(
                f"Left empty: {counted((codes < 0).sum(), 'row')}. The estimates take it that these are no "
                "different from the rows that you checked."
            )
        self.ledger.record_checks(checked)

    def estimate(self) -> Findings:
        assert self.ledger
        drawn_by, checked, generator = self.ledger.strata, self.ledger.checked, stream(0, "review")
        strata = Strata.cut(self.rows)
        findings = Truth(strata, checked, design.weights(drawn_by, checked), generator).findings()
        findings = findings.model_copy(update={"next_round": outlook(drawn_by, strata, checked, generator)})
        findings.write(self.path)
        return findings

    def refit(self, findings: Findings) -> tuple[Findings, saved.Model]:
        # Imported only now, so that drawing and estimating wait for neither scikit-learn nor torch.
        from rollbench.model.review.refitting import refit_and_store

        assert self.ledger
        return refit_and_store(self.path, self.rows, self.ledger, findings)
