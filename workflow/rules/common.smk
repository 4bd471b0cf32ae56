from rollbench.experiment.planner import Planner
from rollbench.experiment.targets import GRADIENTS, REPORT_FOLDER

planner = Planner(config, workflow)
ENVIRONMENT = str(ROOT / "envs/roll-bench.yaml")

# Every rule runs this line. `decided_by` holds the job's settings and a digest of its code.
JOB = "{params.command:q} {params.decided_by:q} --log {log:q} --threads {threads}"


wildcard_constraints:
    protocol="[^/]+",
    dataset="[^/]+",
    loss="[^/]+",
    folder=REPORT_FOLDER,


onstart:
    planner.announce_downloads()
