# The whole experiment. docs/configuration.md describes every key.
# A file given with --configfile is merged over this one: lists are replaced, and mappings are merged.

# ---- What `all`, the default target, runs ----

datasets:
  [glass0, glass1, glass2, glass6, haberman, iris0, new-thyroid1, pima, vehicle2, vowel0, wisconsin, yeast3]
losses: [roll-aoc, roll-tpr, bce, focal, asl, gce, mae, pairwise-sigmoid, libauc]
protocols: [controlled]
studies: []
seeds: 10
device: auto # or cpu, cuda, cuda:N. It shows in the results, so changing it trains again

# Rates of injected noise, by kind. The labels as they come always run too.
noise:
  symmetric: [0.05, 0.1, 0.2]
  asymmetric: [0.2]
  false-positive: []

# Your own data, as {name: {path, target}}. Every table joins `datasets`.
tables: {}

# ---- The other targets ----

quick:
  datasets: [glass2, haberman, new-thyroid1]

# Added to the lists above. `everything` also runs every study.
everything:
  datasets: [cifar10n, chestxray14]
  protocols: [controlled, thesis]

# ---- Where things are. Moving them reruns nothing ----

sources: {} # local copies: keel, keel_ds, cifar10, cifar10n, chestxray14, ...
mirrors: {} # other URLs for a download
loss_path: [] # folders that hold your own losses, besides the working folder
checkpoint_seconds: 120

# ---- What the names mean ----

# Overrides of `seeds` and `noise`. A benchmark's `noise` replaces the whole mapping.
benchmarks:
  cifar10n: { seeds: 3, noise: {}, label_sets: [aggregate, random1, worst] }
  chestxray14: { seeds: 5, noise: {} }

# KEEL sets need no entry. Another class, finding or model is another name.
dataset_settings:
  cifar10n:
    benchmark: cifar10n
    positive: automobile
    model: { kind: small, channels: [32, 64, 64], hidden: [128] }
    threads: 2
  cifar10n-resnet18:
    extends: cifar10n
    model: { kind: resnet18 }
  cifar10n-embedded:
    benchmark: cifar10n
    positive: automobile
    backbone: resnet18
    image_size: 64
    model: { kind: mlp, hidden: [32, 32] }
    protocols:
      controlled: { epochs: 20 }
  chestxray14:
    benchmark: chestxray14
    finding: Effusion
    backbone: densenet121
    image_size: 224
    model: { kind: mlp, hidden: [512, 128], input_dropout: 0, dropout: 0.3 }
    protocols:
      thesis: { backbone: xrv-nih } # trained on these very labels
  chestxray14-resnet18:
    benchmark: chestxray14
    finding: Effusion
    backbone: resnet18
    image_size: 128
    model: { kind: mlp, hidden: [32, 32] }
    protocols:
      controlled: { epochs: 20 }

# `method` is a module of workflow/rollbench/methods. Your own loss has `import: module:name` instead.
loss_settings:
  roll-aoc: { method: fitted_roc, params: { objective: aoc, thresholds: 99 } }
  roll-tpr: { method: fitted_roc, params: { objective: fpr-at-tpr, tpr: 0.9 } }
  bce: { method: bce }
  focal: { method: focal, params: { gamma: 2 } }
  asl: { method: asl, params: { gamma_positive: 0, gamma_negative: 4, clip: 0.05 } }
  gce: { method: gce, params: { k: 0.7 } }
  mae: { method: mae }
  pairwise-sigmoid: { method: pairwise_sigmoid }
  libauc: { method: auc_margin, params: { margin: 1, epoch_decay: 0.002, cut_factor: 10 } }

  roll-aoc-gaussian: { extends: roll-aoc, params: { density: gaussian } }
  roll-aoc-beta: { extends: roll-aoc, params: { density: beta } }
  roll-aoc-adaptive: { extends: roll-aoc, params: { adaptive: true } }
  roll-aoc-silverman: { extends: roll-aoc, params: { bandwidth: silverman } }
  roll-aoc-unscheduled: { extends: roll-aoc, params: { start_multiplier: 1 } }
  roll-aoc-10: { extends: roll-aoc, params: { thresholds: 10 } }
  roll-aoc-25: { extends: roll-aoc, params: { thresholds: 25 } }
  roll-aoc-growing: { extends: roll-aoc, params: { start_thresholds: 25 } }
  roll-aoc-partial: { extends: roll-aoc, params: { fpr_range: [0, 0.2] } }
  roll-tpr-gaussian: { extends: roll-tpr, params: { density: gaussian } }
  roll-tpr-beta: { extends: roll-tpr, params: { density: beta } }
  roll-tpr-soft: { extends: roll-tpr, params: { spread: 0.1 } }
  roll-tpr-annealed: { extends: roll-tpr, params: { start_spread: 0.3, spread: 0.01 } }
  roll-fpr: { method: fitted_roc, params: { objective: tpr-at-fpr, fpr: 0.1 } }
  roll-fpr-gaussian: { extends: roll-fpr, params: { density: gaussian } }
  roll-fpr-beta: { extends: roll-fpr, params: { density: beta } }
  libauc-sgd: { extends: libauc, params: { mode: sgd }, grid: { learning_rate: [0.03, 0.1, 0.3] } }
  libauc-sgd-faster: { extends: libauc-sgd, grid: { learning_rate: [0.1, 0.3, 0.9] } } # unstable from 1

# Switches on the one trainer. docs/protocols.md gives the reasons.
protocol_settings:
  controlled:
    description: Raw features, fresh splits, equal budgets and tuning, and the epoch chosen by validation AUC.
    features: raw
    standardise: training
    split: { shares: [0.5, 0.2, 0.3], shuffle: true, official_test: use, keep_groups: true }
    test_labels: clean
    class_weight: noisy
    model: { kind: mlp, hidden: [32, 32], input_dropout: 0.1, dropout: 0 }
    dropout_when_scoring: false
    batch: { size: 1024, drop_remainder: false, per_epoch: null }
    optimiser: { name: adam, weight_decay: 1.0e-5, halve_every: null }
    tune: true
    grid: { learning_rate: [0.001, 0.003, 0.01] }
    epochs: 300
    patience: 100
    first_epoch: 1
    validate_every: 5
    record_every: 5
    choose_by: auc
    threads: 1
    methods:
      fitted_roc:
        params:
          density: kde
          bandwidth: isj
          bandwidth_scale: 1
          start_multiplier: 32
          schedule_share: 0.333
          schedule_every: 1
      auc_margin:
        grid: { learning_rate: [0.003, 0.01, 0.03] }
        params: { version: v1, mode: adam, cuts: [0.5, 0.75] }
    benchmarks:
      cifar10n: &images
        split: { shares: [0.8, 0.2, 0] }
        batch: { size: 256 }
        epochs: 30
        patience: null
        validate_every: 1
        record_every: 1
      chestxray14: *images

  controlled-short:
    description: As controlled, but with 2,000 steps however many rows there are.
    extends: controlled
    batch: { per_epoch: 40 }
    epochs: 50
    patience: null
    validate_every: 2

  thesis:
    description: The thesis's own choices, as its public code makes them.
    features: discretised
    standardise: all
    split: { shares: [0.33, 0.33, 0.34], shuffle: false, official_test: drop, keep_groups: true }
    test_labels: label-set
    class_weight: clean
    model: { kind: mlp, hidden: [input, input, input], input_dropout: 0.1, dropout: 0 }
    dropout_when_scoring: true
    batch: { size: 256, drop_remainder: true, per_epoch: null }
    optimiser: { name: adam, weight_decay: 1.0e-5, halve_every: null }
    tune: false
    grid: { learning_rate: [0.001] }
    epochs: 5000
    patience: 500
    first_epoch: 50
    validate_every: 1
    record_every: 10
    choose_by: loss
    threads: 1
    methods:
      fitted_roc:
        optimiser: { name: rmsprop, halve_every: 50 }
        epochs: 1500
        patience: 100
        params:
          density: kde
          bandwidth: isj
          bandwidth_scale: 0.67
          start_multiplier: 32
          schedule_epochs: 100
          schedule_every: 20
      auc_margin:
        grid: { learning_rate: [0.1] }
        params: { version: v2, mode: adam, cuts: [] }
    benchmarks:
      cifar10n:
        optimiser: { halve_every: 50 }
      chestxray14:
        split: { shuffle: true, official_test: ignore, keep_groups: false }
        optimiser: { halve_every: 50 }
        methods:
          auc_margin: { grid: { learning_rate: [0.0001] } }

  # The ladder from `thesis` to `controlled`: each rung changes one thing more.
  ladder-features:
    description: Raw features, standardised from the training part.
    extends: thesis
    features: raw
    standardise: training
  ladder-splits:
    description: A fresh stratified 50/20/30 split for each seed.
    extends: ladder-features
    split: { shares: [0.5, 0.2, 0.3], shuffle: true }
  ladder-dropout:
    description: Dropout is off when scoring.
    extends: ladder-splits
    dropout_when_scoring: false
  ladder-epoch:
    description: Validation AUC chooses the epoch.
    extends: ladder-dropout
    choose_by: auc
  ladder-model:
    description: Two hidden layers of 32.
    extends: ladder-epoch
    model: { hidden: [32, 32] }
  ladder-optimiser:
    description: The optimisers, batches, budget, class weight and bandwidth of controlled, at one learning rate.
    extends: controlled
    tune: false
    grid: { learning_rate: [0.003] }
    methods:
      auc_margin: { grid: { learning_rate: [0.01] } }

# A study runs its losses under its protocols (by default `controlled`), on the selected KEEL sets.
study_settings:
  ladder:
    description: Which of the choices between the two protocols move the result?
    losses: [roll-aoc, bce, gce, mae, libauc]
    protocols:
      - thesis
      - ladder-features
      - ladder-splits
      - ladder-dropout
      - ladder-epoch
      - ladder-model
      - ladder-optimiser
      - controlled
  gradients:
    description: Which scores does the gradient reach, with one threshold and with 99?
    losses: [roll-aoc, roll-tpr]
    gradient_profile: true
  schedule:
    description: Is the bandwidth schedule needed, and is ISJ?
    losses: [roll-aoc, roll-aoc-unscheduled, roll-aoc-silverman]
  thresholds:
    description: What do fewer thresholds save, and what do they lose?
    losses: [roll-aoc, roll-aoc-10, roll-aoc-25, roll-aoc-growing]
    timed: true
  soft-threshold:
    description: Does a soft or an annealed threshold mend the single one?
    losses: [roll-tpr, roll-tpr-soft, roll-tpr-annealed]
  adaptive-bandwidth:
    description: Do Abramson's bandwidths help?
    losses: [roll-aoc, roll-aoc-adaptive]
  partial-auc:
    description: Does training on false-positive rates up to 0.2 help there?
    losses: [roll-aoc, roll-aoc-partial]
  densities:
    description: How do Gaussian and Beta fits compare with the KDE?
    losses: [roll-aoc, roll-aoc-gaussian, roll-aoc-beta]
  libauc-tuning:
    description: How much does LibAUC's result depend on PESG's mode and rates?
    losses: [libauc, libauc-sgd, libauc-sgd-faster]

# docs/statistics.md says how these are used.
analysis:
  alpha: 0.05
  resamples: 2000
  noise_rate: 0.2
  margin: 0.01
  tracking_gap: 0.05
