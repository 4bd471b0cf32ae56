"""ChestX-ray14's tables of labels, in every release that users have."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from rollbench.base.errors import UserError

FINDINGS = (
    *("Atelectasis", "Cardiomegaly", "Consolidation", "Edema", "Effusion", "Emphysema", "Fibrosis"),
    *("Hernia", "Infiltration", "Mass", "Nodule", "Pleural_Thickening", "Pneumonia", "Pneumothorax"),
)


class Entry(NamedTuple):
    patient: int
    findings: frozenset[str]


def _plain(name: str) -> str:
    """The releases differ in spaces, underscores and case."""
    return name.strip().replace("_", " ").casefold()


def _rows(path: Path, columns: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
    """The number of each line, and its cells in these columns."""
    with path.open(newline="", encoding="utf-8-sig", errors="replace") as file:
        reader = csv.reader(file)
        try:
            header = [_plain(name) for name in next(reader, [])]
            if missing := [name for name in columns if _plain(name) not in header]:
                raise UserError(f"{path} has no column {missing[0]!r}. Is it the right table?")
            positions = [header.index(_plain(name)) for name in columns]
            for row in filter(any, reader):
                cells = [row[position].strip() if position < len(row) else "" for position in positions]
                if "" in cells:
                    raise UserError(f"{path}, line {reader.line_num}: {columns[cells.index('')]} is empty.")
                yield reader.line_num, cells
        except csv.Error as error:
            raise UserError(f"{path}, line {reader.line_num}: this is no CSV table ({error}).") from None


def read_entries(path: Path) -> dict[str, Entry]:
    """Each image's patient, and the findings that NLP took from its report."""
    entries = {}
    for line, (image, findings, patient) in _rows(path, ["Image Index", "Finding Labels", "Patient ID"]):
        if not patient.isdecimal():
            raise UserError(f"{path}, line {line}: the Patient ID {patient!r} is not a number.")
        entries[image] = Entry(
            int(patient), frozenset(n.strip().replace(" ", "_") for n in findings.split("|"))
        )
    return entries


def read_test_list(path: Path) -> set[str]:
    names = path.read_text(encoding="utf-8-sig", errors="replace").split()
    if not names or not all(name.endswith(".png") for name in names):
        raise UserError(f"{path} is not ChestX-ray14's test list, which has one PNG file's name a line.")
    return set(names)


def read_expert_labels(path: Path) -> dict[str, dict[str, int]]:
    """By finding, then by image. A finding that the table lacks is left out."""
    with path.open(newline="", encoding="utf-8-sig", errors="replace") as file:
        header = _plain(file.readline())
    findings = [finding for finding in FINDINGS if _plain(finding) in map(_unquoted, header.split(","))]
    if not findings:
        raise UserError(f"{path} has no column for any finding, such as 'Effusion'. Is it the right table?")
    labels: dict[str, dict[str, int]] = {finding: {} for finding in findings}
    for line, (image, *answers) in _rows(path, ["Image ID", *findings]):
        for finding, answer in zip(findings, answers, strict=True):
            if answer.upper() not in ("YES", "NO"):
                raise UserError(f"{path}, line {line}: {finding} is {answer!r}, and should be YES or NO.")
            labels[finding][image] = int(answer.upper() == "YES")
    return labels


def _unquoted(name: str) -> str:
    return name.strip().strip('"').strip()
