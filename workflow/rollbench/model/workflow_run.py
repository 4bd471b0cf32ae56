"""Run the workflow in a comparison's folder."""

import errno
import os
from pathlib import Path

from rollbench.base.errors import UserError
from rollbench.bench.experiment.progress import run_workflow
from rollbench.model.results_folder import CONFIG, LOG

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def train_and_report(folder: Path, cores: int | None) -> None:
    arguments = ["--directory", str(folder), "--configfile", str(folder / CONFIG)]
    try:
        # The folder is ours already, and Snakemake's own lock would outlive a killed run.
        run_workflow([*arguments, "--cores", str(cores or "all"), "--nolock"], folder / LOG)
    except UserError as error:
        # Any job may meet a full disk, and so may Snakemake. Only their words come back.
        said = (folder / LOG).read_text(encoding="utf-8")
        for number in _NO_ROOM:
            if os.strerror(number) in said:
                raise OSError(number, os.strerror(number)) from None
        raise UserError(str(error).replace("See results/", f"See {folder}/results/")) from None
