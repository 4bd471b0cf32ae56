# Snakemake applies this profile unasked, and it overrides --profile key by key. Keep cores and resources out.
scheduler: greedy # the default one stalls on thousands of jobs
rerun-incomplete: true
