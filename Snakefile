# Which loss should I train with when positives are rare and labels are wrong? See README.md.

import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.20")

ROOT = Path(workflow.basedir)
sys.path[:0] = [str(ROOT), str(ROOT / "workflow")]


configfile: ROOT / "config.yaml"


include: "workflow/rules/common.smk"
include: "workflow/rules/fetch.smk"
include: "workflow/rules/prepare.smk"
include: "workflow/rules/split.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/aggregate.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/publish.smk"


# One data set alone is the target results/slices/<dataset>/report.html.
rule all:
    """What the config selects."""
    default_target: True
    input:
        "results/report.html",


rule versus:
    """Your own learners, set against a part of the published results."""
    input:
        "results/versus/report.html",


rule published:
    """Train the parts of the published results, and rewrite results/published and what the docs show of it."""
    input:
        by_wildcards(publishing.receipt),


for target, entry in catalogue.config.targets.items():

    rule:
        name:
            target
        input:
            f"results/{target}/report.html",

    workflow.get_rule(target).docstring = entry.description  # which --list shows
