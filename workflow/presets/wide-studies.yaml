# The wide benchmark with all its studies, as in the published results:
#   snakemake --cores 2 wide --configfile workflow/presets/wide-studies.yaml
studies: [recipes, one-recipe, ingredients, wide-schedule, rarity]
