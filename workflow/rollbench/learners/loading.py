"""From a method's name to its learner. Each is imported by name, so that none is part of another's code."""

import importlib
from functools import cache
from pathlib import Path

from rollbench.base.errors import require
from rollbench.learners.interface import Learner
from rollbench.learners.switches import Resources, Training

_LEARNERS, _NEURAL = "rollbench.learners", "rollbench.learners.neural"


@cache
def method_modules() -> dict[str, str]:
    """The module of each method, by its name: any that defines a class `Method`. None is imported."""
    here = Path(__file__).parent
    return {
        file.stem: f"{package}.{file.stem}"
        for package, folder in ((f"{_NEURAL}.losses", here / "neural" / "losses"), (_LEARNERS, here))
        for file in sorted(folder.glob("*.py"))
        if b"\nclass Method(" in file.read_bytes()
    }


@cache
def methods() -> dict[str, bool]:
    """Each name that `method` may take, and whether it is a network's loss."""
    return {name: module.startswith(f"{_NEURAL}.") for name, module in method_modules().items()}


def modules_of(training: Training) -> list[str]:
    """All that is imported by name to train so, with the method's own module first. Nothing is imported."""
    known = method_modules()
    require("method", training.method, known)
    modules = [known[training.method]]
    if modules[0].startswith(f"{_NEURAL}."):
        modules.append(f"{_NEURAL}.learner")
        if training.model.kind != "mlp":
            modules.append(f"{_NEURAL}.image_models")
    if training.import_path:
        modules.append(training.import_path.partition(":")[0])
    return modules


def build_learner(training: Training, resources: Resources) -> Learner:
    """Raises a `UserError` for a wrong parameter at any point of the grid, or a missing loss."""
    module = importlib.import_module(modules_of(training)[0])
    if issubclass(module.Method, Learner):
        return module.Method(training, resources)
    return importlib.import_module(f"{_NEURAL}.learner").NeuralLearner(training, resources, module.Method)
