# Every finding on frozen DenseNet-121 embeddings, and Effusion once more with the thesis's larger head.
#   snakemake --cores 2 --configfile workflow/presets/chestxray14.yaml
datasets: [chestxray14-findings, chestxray14]
