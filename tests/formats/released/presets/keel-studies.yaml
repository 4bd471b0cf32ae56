# Both protocols and every study, on KEEL alone:
#   snakemake --cores 2 --configfile workflow/presets/keel-studies.yaml
protocols: [controlled, thesis]
studies:
  - ladder
  - gradients
  - schedule
  - thresholds
  - soft-threshold
  - adaptive-bandwidth
  - partial-auc
  - densities
  - libauc-tuning
