# Both image benchmarks on frozen ResNet-18 embeddings, sized for a laptop:
#   snakemake --cores 2 --configfile workflow/presets/cpu.yaml
# Their entries in config.yaml give each a head of two layers of 32, and 20 epochs.
datasets: [cifar10n-embedded, chestxray14-resnet18]
protocols: [controlled]
