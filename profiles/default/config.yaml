# Snakemake applies this profile unasked, and it overrides --profile key by key. Keep cores and resources out.
scheduler: greedy # the default one stalls on thousands of jobs
rerun-incomplete: true
# A job's code is in its params or its output's name, so a reworded rule or another environment reruns nothing.
rerun-triggers: [mtime, params, input]
