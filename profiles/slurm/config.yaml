# snakemake --profile profiles/slurm. It needs the `slurm` extra; see docs/clusters.md.
executor: slurm
jobs: 100
latency-wait: 60
keep-going: true

# Each new attempt asks for more memory and time, and keeps the runs and the checkpoint of the last.
retries: 2

# Add your slurm_account and slurm_partition here. Run times are in minutes.
default-resources:
  mem_mb: 2000 * attempt
  runtime: 20 * attempt

set-resources:
  embed_images:
    mem_mb: 6000 * attempt
    runtime: 60 * attempt
    gpu: 1
  embed_texts:
    mem_mb: 4000 * attempt
    runtime: 60 * attempt
    gpu: 1
  prepare_dataset:
    mem_mb: 4000 * attempt
    runtime: 20 * attempt
  split_and_inject_noise:
    mem_mb: 1000 * attempt
    runtime: 5 * attempt
  # A job may hold every learner. Heads on embeddings get a GPU, and the benchmark's tables need none.
  train_stack:
    mem_mb: int(3000 + 6 * input.size_mb) * attempt
    runtime: int(60 + input.size_mb / 2) * attempt
    gpu: int(input.size_mb > 100)
  train_network:
    mem_mb: 6000 * attempt
    runtime: 120 * attempt
    gpu: 1
  check_trainer:
    mem_mb: 3000 * attempt
    runtime: 10 * attempt
  aggregate_metrics:
    mem_mb: 4000 * attempt
    runtime: 20 * attempt
  profile_gradients:
    mem_mb: 2000 * attempt
    runtime: 5 * attempt
  write_tables:
    mem_mb: 2000 * attempt
    runtime: 10 * attempt
  draw_figures:
    mem_mb: 4000 * attempt
    runtime: 20 * attempt
  publish_parts:
    mem_mb: 4000 * attempt
    runtime: 20 * attempt
  render_report:
    mem_mb: 4000 * attempt
    runtime: 10 * attempt
