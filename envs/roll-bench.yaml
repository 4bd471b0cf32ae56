# What the jobs need under --sdm conda. roll-bench's own code reaches them from where Snakemake runs it.
channels:
  - conda-forge
variables:
  ROLL_BENCH_PYTHON: python # so that jobs run this environment's interpreter, and not Snakemake's
dependencies:
  - python=3.11
  - pip
  - pip:
      - chardet>=7.7
      - filelock>=3.13
      - huggingface-hub>=0.25
      - jinja2>=3.1.6
      - joblib>=1.4
      - liac-arff>=2.5
      - matplotlib>=3.9
      - numba>=0.61
      - numpy>=2.0
      - pandas>=2.2.2
      - pillow>=11
      - platformdirs>=4
      - pyarrow>=17
      - pydantic>=2.11
      - python-calamine>=0.11
      - pyyaml>=6
      - requests>=2.33
      - rich>=13
      - safetensors>=0.4
      - scikit-learn>=1.6
      - scipy>=1.15
      - seaborn>=0.13.2
      - threadpoolctl>=3.1
      - timm>=1.0.20
      - torch>=2.9,<3
      - torchvision>=0.24
      - tqdm>=4.66
      - urllib3>=2.6.3
