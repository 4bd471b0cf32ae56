# Every class on frozen ResNet-18 embeddings.
#   snakemake --cores 2 --configfile workflow/presets/cifar10n.yaml
datasets: [cifar10n-classes]
