"""The inputs and settings of the jobs from aggregation on, by the folder of their report."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from rollbench.base.files import checksum, fingerprint
from rollbench.base.locations import PUBLISHED, ROOT
from rollbench.base.terminal import tell
from rollbench.bench.experiment.config import unique
from rollbench.bench.jobs.digest import code_digest
from rollbench.bench.launch.durations import against_the_published
from rollbench.bench.launch.forecast import forecast
from rollbench.bench.launch.notices import NOTE, PAGE, check_changed_learners, notices, of_skipped
from rollbench.bench.planning.describing import plan_of
from rollbench.bench.planning.grid import Grid
from rollbench.bench.planning.plan import AggregateJob, Aggregation, ReportJob
from rollbench.bench.planning.reproduction import older_sentence
from rollbench.bench.planning.targets import Target
from rollbench.bench.runs.bundle import MANIFEST, Bundle, last_edition
from rollbench.bench.runs.orders import TrainingJob

#: Among Snakemake's own records, so that the plans are lost when those are.
PLANS = Path(".snakemake/plans")


class Reports:
    """Nothing here writes a file. Only the Snakemake that the user started should `speak`.

    `will_run` says whether jobs will follow, which Snakemake knows only after it has read the rules.
    """

    def __init__(self, grid: Grid, speak: bool = True, will_run: Callable[[], bool] = lambda: False) -> None:
        self.grid, self.speak, self._will_run = grid, speak, will_run
        #: The pages that this call of Snakemake is about, and the training jobs that they still lack.
        self.pages: list[Path] = []
        self.to_train: list[TrainingJob] = []

    @cache  # noqa: B019  (this lives as long as its process)
    def target(self, folder: str) -> Target:
        return Target(self.grid, folder, ask_hosts=self._will_run())

    def waiting(self, folder: str) -> list[TrainingJob]:
        """The training jobs that are still to run."""
        grid, packets = self.grid, self.target(folder).packets
        return [grid.training_job(*one) for one in packets if not grid.bundle(one).file(MANIFEST).exists()]

    @cache  # noqa: B019
    def bundles(self, folder: str) -> list[Bundle]:
        target, to_train = self.target(folder), self.waiting(folder)
        self.to_train += to_train
        if self.speak:
            check_changed_learners(to_train)
            lines = list(notices(self.grid.catalogue, to_train))
            if target.skipped:
                lines.append(of_skipped(self.grid.catalogue, target.skipped))
            lines += [f"This leaves out {source}. {remedy}" for source, remedy in target.absent.items()]
            if target.older_settings:
                lines.append(older_sentence(target.older_settings))
            if target.entry.forecast:
                lines += forecast(self.grid, to_train)
            if target.scope == "versus":
                lines += against_the_published(self.grid, to_train)
            for line in lines:
                tell(NOTE + line)
        return list(map(self.grid.bundle, target.packets))

    def run_files(self, folder: str) -> list[str]:
        return [file for bundle in self.bundles(folder) for file in bundle.files]

    def prepared_files(self, folder: str) -> list[str]:
        return unique(self.grid.training_job(*packet).prepared for packet in self.target(folder).packets)

    def published_file(self, folder: str) -> list[str]:
        return [str(PUBLISHED)] if self.target(folder).part else []

    def trainer_check(self, folder: str) -> list[str]:
        target = self.target(folder)
        return [self.grid.trainer_check_file(target.protocols[0])] if target.scope == "versus" else []

    @cache  # noqa: B019
    def aggregation(self, folder: str) -> Aggregation:
        target = self.target(folder)
        return Aggregation(
            plan=plan_of(target),
            bundles=[bundle.stem for bundle in self.bundles(folder)],
            part=target.part.name if target.part else None,
            published=checksum(PUBLISHED) if target.part else None,
            trainer_check=next(iter(self.trainer_check(folder)), None),
        )

    @cache  # noqa: B019
    def plan_file(self, folder: str) -> str:
        """A new edition while any runs are missing, which Snakemake would not remake for finished metrics."""
        prefix = (PLANS / folder / fingerprint(self.aggregation(folder).model_dump(mode="json"))).as_posix()
        is_missing = not all(bundle.file(MANIFEST).exists() for bundle in self.bundles(folder))
        return f"{prefix}-{max(1, last_edition(prefix) + is_missing)}.json"

    def aggregate_job(self, folder: str) -> AggregateJob:
        return AggregateJob(
            plan=self.plan_file(folder), code=code_digest("rollbench.bench.metrics.aggregate")
        )

    def gradients(self, folder: str) -> list[str]:
        return self.target(folder).gradients

    @cache  # noqa: B019
    def templates(self, folder: str) -> list[str]:
        """The page's own inputs. Snakemake asks for them even where it then finds nothing to do."""
        self.pages.append(Path(folder, "report.html").absolute())
        if self.speak:
            tell(f"{PAGE}{self.pages[-1]}")
        return _templates()

    def report_job(self, folder: str, module: str) -> ReportJob:
        return ReportJob(
            folder=folder, code=fingerprint([code_digest(module), [*map(checksum, _templates())]])
        )


def _templates() -> list[str]:
    return [str(file) for file in sorted((ROOT / "report").rglob("*")) if file.is_file()]
