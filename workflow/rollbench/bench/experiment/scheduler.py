"""The one place that reaches into Snakemake. A test fails when Snakemake no longer needs or allows it."""

from typing import Any


def stop_idle_rounds(workflow: Any) -> None:
    """Lift the default limit of 100 jobs a second for a local run, which no option does.

    Under any limit, every job that has ended leaves a timer that goes through all waiting jobs once a second.
    On `wide`, that took 18 minutes of processor time.
    """
    limit = workflow.scheduling_settings.max_jobs_per_timespan
    if workflow.local_exec and limit and limit.max_jobs >= 100 * limit.timespan:
        workflow.scheduler.job_rate_limiter = None
