"""The gradient study: how hard a ROLL loss pulls on each score, with one threshold and with 99."""

import numpy as np
import pyarrow as pa
import torch

import roll
from rollbench.base.stamped import write_table
from rollbench.bench.jobs.job import Job
from rollbench.bench.planning.plan import ReportJob


def run(settings: ReportJob, job: Job) -> None:
    # Evenly spaced quantiles of two unit Gaussians, 1.5 apart: a typical batch, with nothing random in it.
    quantiles = [torch.special.ndtri((torch.arange(n, dtype=torch.float64) + 0.5) / n) for n in (400, 100)]
    scores = torch.cat([quantiles[0], quantiles[1] + 1.5]).requires_grad_()
    labels = torch.cat([torch.zeros_like(quantiles[0]), torch.ones_like(quantiles[1])])
    tables = []
    for name, thresholds, loss in (
        ("roll-tpr", 1, roll.FPRAtTPRLoss(0.9, roll.KDE())),
        ("roll-aoc", 99, roll.AOCLoss(roll.KDE())),
    ):
        (gradient,) = torch.autograd.grad(loss(scores, labels), scores)
        columns = {
            "loss": [name] * len(scores),
            "thresholds": [thresholds] * len(scores),
            "label": labels.numpy().astype(np.int8),
            "score": scores.detach().numpy(),
            "gradient": gradient.numpy(),
        }
        tables.append(pa.table(columns))
    write_table(job.output, pa.concat_tables(tables), {"code_digest": settings.code})
