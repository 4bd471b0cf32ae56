"""What the Snakefile asks: for an output, the step that makes it."""

import atexit
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import chdir, contextmanager, suppress
from itertools import product
from pathlib import Path, PurePosixPath
from typing import Any

from rollbench.errors import UserError
from rollbench.files import canonical_json
from rollbench.experiment.catalogue import Catalogue, require
from rollbench.experiment.config import checked
from rollbench.sources.download_list import announce
from rollbench.experiment.interpreter import job_python
from rollbench.experiment.jobs import training_steps
from rollbench.experiment.steps import Step
from rollbench.experiment.targets import GRADIENTS, REPORT_FOLDER, gradients_step, report_step

_NAMED_AFTER_CONTENT = ("downloads", "embeddings", "prepared", "splits")


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Snakemake would add a traceback to any other exception."""
    try:
        yield
    except UserError as error:
        sys.exit(f"Error: {error}")


class Planner:
    def __init__(self, config: Mapping[str, Any], workflow: Any) -> None:
        with _plain_errors():
            self.catalogue = Catalogue(checked(config))
        self.workflow = workflow
        self._steps: dict[str, Step] = {}
        methods = {method.name for method in workflow.deployment_settings.deployment_method}
        self.python = job_python(under_conda="CONDA" in methods)
        atexit.register(self._say_last_words, Path.cwd())

    def job(self, pattern: str) -> "RuleJob":
        return RuleJob(pattern, self.step, self.python)

    def step(self, output: str) -> Step:
        if output not in self._steps:
            with _plain_errors():
                for step in self._candidates(output):
                    self._register(step)
                    if output in self._steps:
                        break
                else:
                    raise UserError(f"No job of this config makes {output}.")
        return self._steps[output]

    def _register(self, step: Step) -> None:
        if step.output not in self._steps:
            self._steps[step.output] = step
            for need in step.needs:
                self._register(need)

    def _candidates(self, output: str) -> Iterator[Step]:
        """Steps that may lead to `output`. A cluster's job asks for its own alone, with no target planned."""
        catalogue, path = self.catalogue, PurePosixPath(output)
        if output == GRADIENTS:
            yield gradients_step()
        elif path.parts[1] == "runs":
            protocol, dataset, loss = path.parts[2:5]
            require("protocol", protocol, catalogue.protocols)
            require("data set", dataset, catalogue.datasets)
            require("loss", loss, catalogue.losses)
            yield from training_steps(catalogue, protocol, dataset, loss)
        elif path.parts[1] in _NAMED_AFTER_CONTENT:
            named = [name for name in (path.parts[2], path.stem) if name in catalogue.datasets]
            datasets = [*named, *catalogue.config["dataset_settings"], *catalogue.config["datasets"]]
            for dataset, protocol, loss in product(datasets, catalogue.protocols, catalogue.losses):
                with suppress(UserError):
                    yield from training_steps(catalogue, protocol, dataset, loss)
        elif folder := re.match(f"({REPORT_FOLDER})/", output):
            yield report_step(catalogue, folder[1])

    def announce_downloads(self) -> None:
        jobs = self.workflow.dag.needrun_jobs(exclude_finished=False)
        outputs = [str(file) for job in jobs for file in job.output]
        if sentence := announce([output for output in outputs if output.startswith("results/downloads/")]):
            print(sentence, file=sys.stderr)

    def _say_last_words(self, folder: Path) -> None:
        """Called at exit, since `onsuccess` is skipped when there is nothing to do, and is not last."""
        workflow = self.workflow
        if workflow.dag is None or workflow.execution_settings is None or workflow.remote_exec:
            return
        with chdir(folder):
            if workflow.dryrun:
                self.announce_downloads()
            elif not any(workflow.dag.needrun_jobs()):
                outputs = [folder / file for job in workflow.dag.jobs for file in job.output]
                for report in sorted(
                    file for file in outputs if file.name == "report.html" and file.exists()
                ):
                    print(report)


class RuleJob:
    """The input and params functions of a rule whose main output follows `pattern`."""

    def __init__(self, pattern: str, find: Callable[[str], Step], python: list[str]) -> None:
        self.output, self._python = pattern, python
        self._step = lambda wildcards: find(pattern.format(**wildcards))

    def needs(self, wildcards: Any) -> list[str]:
        return [need.output for need in self._step(wildcards).needs]

    def threads(self, wildcards: Any) -> int:
        return int(self._step(wildcards).settings["training"]["threads"])

    def decided_by(self, wildcards: Any) -> list[str]:
        """The arguments whose change reruns the job."""
        step = self._step(wildcards)
        return [step.module, "--settings", canonical_json(step.settings), f"--code={step.code}"]

    def command(self, wildcards: Any, output: Any) -> list[str]:
        """Snakemake does not watch a param that takes `output`, so moving a source reruns nothing."""
        step = self._step(wildcards)
        places = ["--paths", canonical_json(step.paths), "--output", step.output]
        return [*self._python, "-P", "-m", "rollbench.job", *places]
