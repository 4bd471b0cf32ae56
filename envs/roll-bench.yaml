# What the jobs need under --sdm conda. roll-bench's own code reaches them from where Snakemake runs it.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - charset-normalizer>=3.3
      - filelock>=3.13
      - huggingface-hub>=0.25
      - jinja2>=3.1
      - jsonschema>=4.20
      - libauc>=2.0.1,<2.1
      - matplotlib>=3.9
      - numba>=0.61
      - numpy>=2.0
      - openpyxl>=3.1
      - pandas>=2.2
      - pillow>=11
      - pyarrow>=17
      - pyyaml>=6
      - requests>=2.32
      - safetensors>=0.4
      - scikit-learn>=1.5
      - scikit-posthocs>=0.11
      - scipy>=1.15
      - seaborn>=0.13
      - torch>=2.9,<3
      - torchvision>=0.24
      - tqdm>=4.66
