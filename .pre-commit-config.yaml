# The tools are those of .venv, so that a commit is held to the same versions as `make lint`.
repos:
  - repo: local
    hooks:
      - id: ruff
        name: ruff check
        entry: .venv/bin/ruff check --fix
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format
        language: system
        types: [python]
      - id: snakefmt
        name: snakefmt
        entry: .venv/bin/snakefmt
        language: system
        files: (^Snakefile|\.smk)$
      - id: mypy
        name: mypy
        entry: .venv/bin/mypy
        language: system
        files: ^(roll|workflow)/.*\.py$
        pass_filenames: false
