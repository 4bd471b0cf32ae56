"""What the stamps of finished runs said in each released format, in today's words."""

from pathlib import Path
from typing import Any

from rollbench.base.stamped import Stamp


def job_settings(stamp: Stamp) -> dict[str, Any]:
    settings: dict[str, Any] = {"task": ""} | stamp["settings"]
    return _from_version_1(settings) if stamp["format_version"] == 1 else settings


def _from_version_1(settings: dict[str, Any]) -> dict[str, Any]:
    training = dict(settings["training"])
    training["method"] = settings["method"].rpartition(".")[2]
    training["import_path"] = training.pop("import", None)
    # It named no collection. Its prepared file's name tells, and only ChestX-ray14's labels were `nlp`.
    images = "chestxray14" if settings["conditions"][0][0] == "nlp" else "cifar10n"
    kind = Path(settings["prepared"]).name.partition("-")[0]
    collection = {"table": "table", "data": images}.get(kind, "keel")
    return settings | {"training": training, "collection": collection}
