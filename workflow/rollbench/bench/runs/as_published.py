"""Whether a job is about to train on the very data and splits of the published runs."""

from collections.abc import Mapping

from rollbench.base.errors import UserError
from rollbench.base.stamped import read_table
from rollbench.bench.about import About
from rollbench.bench.runs.orders import TrainingJob, run_name


def check_as_published(job: TrainingJob, about: About, checksums: Mapping[str, str]) -> None:
    assert job.published
    columns = ["protocol", "dataset", "split_checksum", "noise", "noise_rate", "seed"]
    rows = zip(*read_table(job.published.file, columns)[0].to_pydict().values(), strict=True)
    splits = {
        run_name(*key): split
        for protocol, dataset, split, *key in rows
        if (protocol, dataset) == (job.protocol, job.dataset)
    }
    if about.identity != job.published.data:
        differs = "its rows or features differ"
    elif not checksums or not checksums.items() <= splits.items():
        differs = "its splits, seeds or noise differ"
    else:
        return
    raise UserError(
        f"{job.dataset} cannot be set against the published results: {differs} from theirs. "
        "Leave `sources`, `dataset_settings` and `wide` as they come, or train every learner yourself."
    )
