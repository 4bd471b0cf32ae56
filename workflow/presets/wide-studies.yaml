# The wide benchmark with its larger studies:
#   snakemake --cores 2 wide --configfile workflow/presets/wide-studies.yaml
studies: [recipes, one-recipe, ingredients, wide-schedule, rarity]
