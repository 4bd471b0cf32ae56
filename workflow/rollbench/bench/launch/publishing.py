"""What the target `published` wants: which parts it trains, and the job that joins them."""

import json
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from rollbench.base.errors import UserError
from rollbench.base.files import checksum, fingerprint
from rollbench.base.terminal import tell
from rollbench.bench.experiment.config import load_config, unique
from rollbench.bench.launch.durations import of_the_parts
from rollbench.bench.launch.notices import NOTE, PAGE, of_skipped
from rollbench.bench.launch.reports import Reports
from rollbench.bench.planning.plan import Publication
from rollbench.bench.planning.targets import PARTS, Target
from rollbench.bench.runs.bundle import last_edition

#: In the working folder. Only in a checkout are these the published results that `versus` reads.
OUTPUT = Path("results/published")
#: A receipt has the checksum of each file that was written there.
RECEIPTS = "results/checks/published"


class Publishing:
    def __init__(self, reports: Reports) -> None:
        self.reports, self.settings = reports, reports.grid.config.published

    @cached_property
    def folders(self) -> dict[str, str]:
        """Of the parts that are made again. A part that cannot be whole must not replace the stored one."""
        found = {}
        for name in self.settings.only or self.settings.parts:
            folder = f"{PARTS}/{name}"
            if not (lacking := _lacking(self.reports.target(folder))):
                found[name] = folder
            elif self.settings.only:
                raise UserError(f"The part {name} cannot be made whole. {lacking}")
            elif self.reports.speak:
                tell(f"{NOTE}The part {name} stays as it is stored, since it cannot be made whole. {lacking}")
        if not found:
            raise UserError("There is no part to train. Name one in `published.parts`.")
        return found

    def finished_files(self) -> list[str]:
        files = [
            f"{folder}/{name}.parquet" for folder in self.folders.values() for name in ("metrics", "curves")
        ]
        return files + [file for folder in self.folders.values() for file in self.reports.gradients(folder)]

    def publication(self) -> Publication:
        reports = self.reports
        deciding = [reports.aggregate_job(folder).model_dump() for folder in self.folders.values()]
        showing = reports.report_job(str(OUTPUT), "rollbench.bench.report.publication").code
        # Snakemake puts first whatever key the user's own config states.
        order = unique(load_config().published.parts, self.settings.parts)
        return Publication(folders=self.folders, order=order, version=fingerprint([deciding, showing, order]))

    @cached_property
    def _receipt(self) -> str:
        prefix = f"{RECEIPTS}/{self.publication().version}"
        page = (OUTPUT / "report.html").absolute()
        self.reports.pages.append(page)
        if self.reports.speak:
            waiting = {name: self.reports.waiting(folder) for name, folder in self.folders.items()}
            for line in of_the_parts(self.reports.grid, waiting):
                tell(NOTE + line)
            tell(f"{PAGE}{page}")
        last = last_edition(prefix)
        return f"{prefix}-{last + (not _still_holds(Path(f'{prefix}-{last}.json')))}.json"

    def receipt(self) -> str:
        """A new edition if results/published has changed since the last, as it may by `git checkout`."""
        return self._receipt


def _lacking(target: Target) -> str:
    words = [f"It lacks {source}. {remedy}" for source, remedy in target.absent.items()]
    return " ".join([*words, *([of_skipped(target.catalogue, target.skipped)] if target.skipped else [])])


def _still_holds(receipt: Path) -> bool:
    with suppress(FileNotFoundError, json.JSONDecodeError):
        return all(checksum(file) == stated for file, stated in json.loads(receipt.read_bytes()).items())
    return False
