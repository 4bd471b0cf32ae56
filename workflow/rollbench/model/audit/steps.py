"""An audit in a folder: the first draw from a table of scores, and every later round."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from rollbench.base.errors import UserError
from rollbench.base.files import write_text
from rollbench.base.release import VERSION
from rollbench.base.terminal import tell
from rollbench.base.wording import counted, quoted
from rollbench.model.audit import reading
from rollbench.model.audit.class_verdict import CLASS_MEASURES, ClassVerdict
from rollbench.model.audit.classed import Classed
from rollbench.model.audit.findings import MEASURES, Verdict
from rollbench.model.audit.measuring import refuse_as_precision, verdict
from rollbench.model.audit.reading import AuditOptions
from rollbench.model.audit.stored import Audited
from rollbench.model.folder import access, names
from rollbench.model.folder.switch import Switch, switching
from rollbench.model.report.commands import command
from rollbench.model.review.checking.drawing import draw
from rollbench.model.review.estimating.truth import NEXT_ROUND
from rollbench.model.review.ledger import Ledger
from rollbench.model.review.rounds import Review, Round, hand_in
from rollbench.pages import templates_in
from rollbench.tables.reading.columnar import as_pandas, read_frame
from rollbench.tables.reading.limits import check_size

FOLDER = "roll-bench-audit"
_WANTED = 0.9


def begin(table: Any, options: AuditOptions, folder: Path, asked: Round, wanted: float | None) -> Review:
    if asked.done is not None or wanted is not None:
        raise UserError(
            f"--done and --precision come after the draw: {command('review', folder, '--done')} FILE"
        )
    _refuse_a_used_folder(folder)
    notes, count = list[str](), asked.rows or NEXT_ROUND
    if (frame := as_pandas(table)) is not None:
        check_size("The DataFrame", *frame.shape)
        sheet, mode = read_frame(frame), access.ANYONE
    elif isinstance(table, str | os.PathLike):
        sheet = reading.read_cells(path := Path(table).expanduser(), options, notes.append)
        mode = access.widest_mode(path, folder)
    else:
        raise UserError(f"An audit takes a file's path or a DataFrame, not {type(table).__name__}.")
    audited = reading.audited(sheet, options, mode, notes.append)
    if (size := len(sheet.places)) < count:
        raise UserError(
            f"{sheet.origin} has {counted(size, 'row')}, too few for {count:,} checks. Lower --rows."
        )
    tell("\n".join([*notes, *_as_read(audited)]))
    with switching(folder) as switch:
        _refuse_a_used_folder(folder)  # Another command may have filled it meanwhile.
        ledger, drawn = draw(switch, audited.subject, None, count, asked.seed)
        audited.write(switch)
        ledger.write(switch, audited.about.label_names)
        switch.commit(mode)
    return Review("").with_draw(drawn, folder, audited.about.label_names)


def _refuse_a_used_folder(folder: Path) -> None:
    if Audited.is_in(folder):
        raise UserError(
            f"{folder} holds an audit already. Draw more of its rows with {command('review', folder)}, or "
            "name another folder with --out."
        )
    ours = (*names.OF_A_REVIEW, names.REPORT, names.MODEL, names.STUDY)
    if in_the_way := [name for name in ours if (folder / name).exists()]:
        raise UserError(f"{folder} already holds {in_the_way[0]!r}. Name another folder with --out.")


def _as_read(audited: Audited) -> list[str]:
    scored, shown, labels = audited.scored, audited.cells.names, audited.about.label_names
    if isinstance(scored, Classed):
        lines = [f"Read as predicted classes: {quoted(scored.names)}. For scores, give --threshold."]
        answers = f"one of {len(labels)} classes"
    else:
        lines = [
            f"{name!r} flags {flagged.sum():,} of {len(flagged):,} rows, from {threshold:g} on."
            for name, flagged, threshold in zip(scored.names, scored.flagged, scored.thresholds, strict=True)
        ]
        answers = f"{labels[1]!r} or {labels[0]!r}"
    sees = (
        f"{quoted(shown, limit=12)}. Hide any that give a score away with --ignore" if shown else "no column"
    )
    return [*lines, f"The checker answers {answers}, and sees {sees}."]


def go_on(folder: Path, asked: Round, wanted: float | None) -> Review:
    found, estimates = Review(""), asked.done is not None or wanted is not None
    with switching(folder) as switch:
        audited = Audited.read(folder)
        refuse_as_precision(wanted, len(audited.about.label_names))
        if not (ledger := Ledger.read(folder, audited.subject)):
            raise UserError(f"{folder / names.CHECKS} is not whole.")
        if asked.done is not None:
            given = hand_in(folder, audited.subject, ledger, asked)
            ledger, found = given.ledger, Review(given.opening, new_answers=given.new)
        if estimates:
            found = _conclude(switch, audited, ledger, found, wanted or _WANTED)
        if asked.rows is not None or not estimates:
            ledger, drawn = draw(switch, audited.subject, ledger, asked.rows or NEXT_ROUND, asked.seed)
            found = found.with_draw(drawn, folder, ledger.names(audited.about.label_names))
        ledger.write(switch, audited.about.label_names)
        switch.commit(audited.about.mode)
    return found


def _conclude(switch: Switch, audited: Audited, ledger: Ledger, found: Review, wanted: float) -> Review:
    folder = switch.folder.absolute()
    if (ledger.checked < 0).all():
        raise UserError(f"No row in {folder} has been checked. Hand in the answers with --done.")
    commands = {"Narrow the intervals": command("review", folder, "--rows", NEXT_ROUND)}
    findings: Verdict | ClassVerdict
    if isinstance(audited.scored, Classed):
        classes = ledger.names(audited.about.label_names)
        findings = ClassVerdict.of(audited.scored, ledger.strata, ledger.checked, classes)
        text, template, measures = findings.as_text(), "audit_of_classes.html", CLASS_MEASURES
    else:
        findings = verdict(audited.scored, ledger.strata, ledger.checked, wanted)
        text, template, measures = findings.as_text(wanted), "audit.html", MEASURES
        commands["Ask for another precision"] = command("review", folder, "--precision", 0.85)
    write_text(switch.path(names.FINDINGS), findings.model_dump_json(indent=2) + "\n")
    page = templates_in(Path(__file__).parent).get_template(template)
    write_text(
        switch.path(names.REPORT),
        page.render(
            about=audited.about, findings=findings, measures=measures, commands=commands, version=VERSION
        ),
    )
    paragraphs = [found.summary, text, str(folder / names.REPORT)]
    return replace(found, summary="\n\n".join(paragraphs).lstrip(), findings=findings)
