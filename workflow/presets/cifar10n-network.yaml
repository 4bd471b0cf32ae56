# The thesis's small network, end to end on the images.
#   snakemake --cores 2 --configfile workflow/presets/cifar10n-network.yaml
datasets: [cifar10n-small]
losses: [roll-aoc, bce, gce, mae, libauc]
protocols: [controlled-brief]
benchmarks:
  cifar10n: { seeds: 2, label_sets: [worst] }
