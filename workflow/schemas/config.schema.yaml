# Written by `python -m rollbench.bench.experiment.schema`.
$defs:
  Analysis:
    additionalProperties: false
    properties:
      alpha: {default: 0.05, exclusiveMaximum: 1, exclusiveMinimum: 0, type: number, description: The level of every
          test. Intervals are at 1 - alpha.}
      resamples: {default: 2000, maximum: 100000, minimum: 100, type: integer, description: Of the bootstrap.}
      noise_rate: {default: 0.2, maximum: 1, minimum: 0, type: number, description: The rate of symmetric noise
          at which learners are ranked and claims are judged.}
      margin: {default: 0.01, maximum: 1, minimum: 0, type: number, description: A difference that is too small
          to matter.}
      tracking_gap: {default: 0.05, maximum: 1, minimum: 0, type: number, description: How near to 1 - AUC a loss
          must stay to count as tracking it.}
      metric: {default: auc, pattern: ^(auc|average_precision)$, type: string, description: What learners are ranked
          and advised by. The thesis's claims always use AUC.}
    type: object
  Batching:
    additionalProperties: false
    properties:
      size: {default: 1024, maximum: 1000000, minimum: 2, type: integer}
      drop_remainder: {default: false, type: boolean}
      per_epoch:
        anyOf:
        - {maximum: 1000000, minimum: 1, type: integer}
        - {type: 'null'}
        default: null
        description: A fixed number of batches, in place of one pass over the rows.
      stratified: {default: true, type: boolean, description: 'Without it, batches do not depend on the labels,
          so that all runs of a seed can share them.'}
    type: object
  ChosenRecipes:
    additionalProperties: false
    properties:
      among:
        default: []
        items: {minLength: 1, type: string}
        type: array
        description: The choices hold for a protocol that offers just these `recipes`.
      losses:
        additionalProperties: {minLength: 1, type: string}
        default: {}
        type: object
        description: By loss. A built-in loss whose settings you change is offered every recipe again.
      exceptions:
        additionalProperties:
          additionalProperties: {minLength: 1, type: string}
          type: object
        default: {}
        type: object
        description: By loss, and then by family of data.
    type: object
  CollectionLayer:
    additionalProperties: false
    description: What a protocol says to all data sets of one collection.
    properties:
      split:
        $ref: '#/$defs/Split'
        default:
          shares: [0.5, 0.2, 0.3]
          shuffle: true
          official_test: use
          keep_groups: true
          max_rows: null
          max_learning_rows: null
          fewest_positives: null
          most_positives: null
          most_tasks: null
      test_labels:
        default: clean
        enum: [clean, label-set, expert]
        type: string
        description: '`label-set` scores against the labels trained on, and `expert` only the rows that experts
          have labelled, against theirs. Injected noise never reaches any.'
      validation_labels:
        default: noisy
        enum: [noisy, clean]
        type: string
        description: '`clean` is as if someone had checked them.'
      positive_share:
        anyOf:
        - {exclusiveMaximum: 1, exclusiveMinimum: 0, type: number}
        - {type: 'null'}
        default: null
        description: The positives of the training and the validation part are thinned to this share of each.
      standardise:
        default: training
        enum: [training, all]
        type: string
        description: The rows from which the features are standardised.
      rank_features: {default: false, type: boolean, description: 'Replace each feature by its rank among those
          same rows, before it is standardised.'}
      class_weight:
        default: noisy
        enum: [noisy, clean]
        type: string
        description: From the noisy training labels, or from all the clean ones.
      model:
        $ref: '#/$defs/Network'
        default:
          kind: mlp
          hidden: [32, 32]
          channels: [32, 64, 64]
          input_dropout: 0.1
          dropout: 0.0
          averaged: 1
      dropout_when_scoring: {default: false, type: boolean, description: Leave dropout on for validation and test.}
      batch:
        $ref: '#/$defs/Batching'
        default: {size: 1024, drop_remainder: false, per_epoch: null, stratified: true}
      optimiser:
        $ref: '#/$defs/Optimising'
        default: {name: adam, weight_decay: 1.0e-05, decoupled_weight_decay: 0.0, halve_every: null, decay_to: 1.0,
          decay_share: 0.333}
      grid:
        additionalProperties:
          items: {$ref: '#/$defs/JsonValue'}
          minItems: 1
          type: array
        default: {}
        type: object
        description: Lists of `learning_rate` and of a loss's parameters. Every combination is trained.
      epochs: {default: 300, maximum: 1000000, minimum: 1, type: integer}
      patience:
        anyOf:
        - {maximum: 1000000, minimum: 1, type: integer}
        - {type: 'null'}
        default: 100
        description: How many epochs may pass after the best one. With null, nothing stops early.
      first_epoch: {default: 1, maximum: 1000000, minimum: 1, type: integer, description: The first that may be
          chosen.}
      validate_every: {default: 5, maximum: 1000000, minimum: 1, type: integer}
      record_every: {default: 5, maximum: 1000000, minimum: 1, type: integer, description: How many epochs pass
          between two rows of the history.}
      choose_by:
        default: auc
        enum: [auc, loss, suited]
        type: string
        description: Whether validation AUC or validation loss picks the epoch. `suited` is the loss for the methods
          in `epoch_by_loss`, and AUC for all others.
      threads: {default: 1, maximum: 1024, minimum: 1, type: integer, description: 'They show in the last bits,
          so they are a setting and do not follow `--cores`.'}
      features:
        default: raw
        enum: [raw, discretised]
        type: string
        description: KEEL's raw features, or the thesis's discretised ones.
      tune: {default: true, type: boolean, description: 'If false, a loss''s own grid is ignored.'}
      learner_grids:
        additionalProperties:
          additionalProperties:
            items: {$ref: '#/$defs/JsonValue'}
            minItems: 1
            type: array
          type: object
        default: {}
        type: object
        description: By built-in learner, values to tune in place of its usual ones, unless you change that learner.
      methods:
        additionalProperties: {$ref: '#/$defs/MethodLayer'}
        default: {}
        type: object
    type: object
  CollectionOverrides:
    additionalProperties: false
    properties:
      seeds:
        anyOf:
        - {maximum: 1000, minimum: 1, type: integer}
        - {type: 'null'}
        default: null
      noise:
        additionalProperties:
          items: {maximum: 1, minimum: 0, type: number}
          maxItems: 20
          type: array
        default: {}
        propertyNames:
          enum: [symmetric, asymmetric, false-positive, swap, region]
        type: object
        description: Replaces the whole of the config's `noise`.
      label_sets:
        default: []
        items: {minLength: 1, type: string}
        type: array
        description: Which of its sets of real wrong labels run.
    type: object
  DatasetEntry:
    additionalProperties: false
    properties:
      extends:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
        description: The name of another entry, of which this one changes some settings.
      split:
        $ref: '#/$defs/Split'
        default:
          shares: [0.5, 0.2, 0.3]
          shuffle: true
          official_test: use
          keep_groups: true
          max_rows: null
          max_learning_rows: null
          fewest_positives: null
          most_positives: null
          most_tasks: null
      test_labels:
        default: clean
        enum: [clean, label-set, expert]
        type: string
        description: '`label-set` scores against the labels trained on, and `expert` only the rows that experts
          have labelled, against theirs. Injected noise never reaches any.'
      validation_labels:
        default: noisy
        enum: [noisy, clean]
        type: string
        description: '`clean` is as if someone had checked them.'
      positive_share:
        anyOf:
        - {exclusiveMaximum: 1, exclusiveMinimum: 0, type: number}
        - {type: 'null'}
        default: null
        description: The positives of the training and the validation part are thinned to this share of each.
      standardise:
        default: training
        enum: [training, all]
        type: string
        description: The rows from which the features are standardised.
      rank_features: {default: false, type: boolean, description: 'Replace each feature by its rank among those
          same rows, before it is standardised.'}
      class_weight:
        default: noisy
        enum: [noisy, clean]
        type: string
        description: From the noisy training labels, or from all the clean ones.
      model:
        $ref: '#/$defs/Network'
        default:
          kind: mlp
          hidden: [32, 32]
          channels: [32, 64, 64]
          input_dropout: 0.1
          dropout: 0.0
          averaged: 1
      dropout_when_scoring: {default: false, type: boolean, description: Leave dropout on for validation and test.}
      batch:
        $ref: '#/$defs/Batching'
        default: {size: 1024, drop_remainder: false, per_epoch: null, stratified: true}
      optimiser:
        $ref: '#/$defs/Optimising'
        default: {name: adam, weight_decay: 1.0e-05, decoupled_weight_decay: 0.0, halve_every: null, decay_to: 1.0,
          decay_share: 0.333}
      grid:
        additionalProperties:
          items: {$ref: '#/$defs/JsonValue'}
          minItems: 1
          type: array
        default: {}
        type: object
        description: Lists of `learning_rate` and of a loss's parameters. Every combination is trained.
      epochs: {default: 300, maximum: 1000000, minimum: 1, type: integer}
      patience:
        anyOf:
        - {maximum: 1000000, minimum: 1, type: integer}
        - {type: 'null'}
        default: 100
        description: How many epochs may pass after the best one. With null, nothing stops early.
      first_epoch: {default: 1, maximum: 1000000, minimum: 1, type: integer, description: The first that may be
          chosen.}
      validate_every: {default: 5, maximum: 1000000, minimum: 1, type: integer}
      record_every: {default: 5, maximum: 1000000, minimum: 1, type: integer, description: How many epochs pass
          between two rows of the history.}
      choose_by:
        default: auc
        enum: [auc, loss, suited]
        type: string
        description: Whether validation AUC or validation loss picks the epoch. `suited` is the loss for the methods
          in `epoch_by_loss`, and AUC for all others.
      threads: {default: 1, maximum: 1024, minimum: 1, type: integer, description: 'They show in the last bits,
          so they are a setting and do not follow `--cores`.'}
      features:
        default: raw
        enum: [raw, discretised]
        type: string
        description: KEEL's raw features, or the thesis's discretised ones.
      tune: {default: true, type: boolean, description: 'If false, a loss''s own grid is ignored.'}
      learner_grids:
        additionalProperties:
          additionalProperties:
            items: {$ref: '#/$defs/JsonValue'}
            minItems: 1
            type: array
          type: object
        default: {}
        type: object
        description: By built-in learner, values to tune in place of its usual ones, unless you change that learner.
      backbone:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
        description: The frozen model that embeds its images or texts.
      image_size:
        anyOf:
        - {maximum: 1024, minimum: 32, type: integer}
        - {type: 'null'}
        default: null
      benchmark:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
        description: The collection that loads it, and its name there.
      keel_set:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
      positive:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
        description: The class of CIFAR-10N that is positive.
      finding:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
        description: The finding of ChestX-ray14 that is positive.
      every_task: {default: false, type: boolean, description: 'Whether it stands for every task of its source,
          as `cifar10n-classes` does. Each is then NAME-TASK.'}
      protocols:
        additionalProperties: {$ref: '#/$defs/DatasetLayer'}
        default: {}
        type: object
        description: Switches that hold under one protocol only.
    type: object
  DatasetLayer:
    additionalProperties: false
    properties:
      split:
        $ref: '#/$defs/Split'
        default:
          shares: [0.5, 0.2, 0.3]
          shuffle: true
          official_test: use
          keep_groups: true
          max_rows: null
          max_learning_rows: null
          fewest_positives: null
          most_positives: null
          most_tasks: null
      test_labels:
        default: clean
        enum: [clean, label-set, expert]
        type: string
        description: '`label-set` scores against the labels trained on, and `expert` only the rows that experts
          have labelled, against theirs. Injected noise never reaches any.'
      validation_labels:
        default: noisy
        enum: [noisy, clean]
        type: string
        description: '`clean` is as if someone had checked them.'
      positive_share:
        anyOf:
        - {exclusiveMaximum: 1, exclusiveMinimum: 0, type: number}
        - {type: 'null'}
        default: null
        description: The positives of the training and the validation part are thinned to this share of each.
      standardise:
        default: training
        enum: [training, all]
        type: string
        description: The rows from which the features are standardised.
      rank_features: {default: false, type: boolean, description: 'Replace each feature by its rank among those
          same rows, before it is standardised.'}
      class_weight:
        default: noisy
        enum: [noisy, clean]
        type: string
        description: From the noisy training labels, or from all the clean ones.
      model:
        $ref: '#/$defs/Network'
        default:
          kind: mlp
          hidden: [32, 32]
          channels: [32, 64, 64]
          input_dropout: 0.1
          dropout: 0.0
          averaged: 1
      dropout_when_scoring: {default: false, type: boolean, description: Leave dropout on for validation and test.}
      batch:
        $ref: '#/$defs/Batching'
        default: {size: 1024, drop_remainder: false, per_epoch: null, stratified: true}
      optimiser:
        $ref: '#/$defs/Optimising'
        default: {name: adam, weight_decay: 1.0e-05, decoupled_weight_decay: 0.0, halve_every: null, decay_to: 1.0,
          decay_share: 0.333}
      grid:
        additionalProperties:
          items: {$ref: '#/$defs/JsonValue'}
          minItems: 1
          type: array
        default: {}
        type: object
        description: Lists of `learning_rate` and of a loss's parameters. Every combination is trained.
      epochs: {default: 300, maximum: 1000000, minimum: 1, type: integer}
      patience:
        anyOf:
        - {maximum: 1000000, minimum: 1, type: integer}
        - {type: 'null'}
        default: 100
        description: How many epochs may pass after the best one. With null, nothing stops early.
      first_epoch: {default: 1, maximum: 1000000, minimum: 1, type: integer, description: The first that may be
          chosen.}
      validate_every: {default: 5, maximum: 1000000, minimum: 1, type: integer}
      record_every: {default: 5, maximum: 1000000, minimum: 1, type: integer, description: How many epochs pass
          between two rows of the history.}
      choose_by:
        default: auc
        enum: [auc, loss, suited]
        type: string
        description: Whether validation AUC or validation loss picks the epoch. `suited` is the loss for the methods
          in `epoch_by_loss`, and AUC for all others.
      threads: {default: 1, maximum: 1024, minimum: 1, type: integer, description: 'They show in the last bits,
          so they are a setting and do not follow `--cores`.'}
      features:
        default: raw
        enum: [raw, discretised]
        type: string
        description: KEEL's raw features, or the thesis's discretised ones.
      tune: {default: true, type: boolean, description: 'If false, a loss''s own grid is ignored.'}
      learner_grids:
        additionalProperties:
          additionalProperties:
            items: {$ref: '#/$defs/JsonValue'}
            minItems: 1
            type: array
          type: object
        default: {}
        type: object
        description: By built-in learner, values to tune in place of its usual ones, unless you change that learner.
      backbone:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
        description: The frozen model that embeds its images or texts.
      image_size:
        anyOf:
        - {maximum: 1024, minimum: 32, type: integer}
        - {type: 'null'}
        default: null
    type: object
  JsonValue: {}
  LossEntry:
    additionalProperties: false
    properties:
      extends:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
        description: The name of another entry, of which this one changes some settings.
      description: {default: '', type: string, description: A line that the report shows.}
      citation: {default: '', type: string}
      method:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
        description: One of ours. Its parameters are the schema's `params of METHOD`.
      import:
        anyOf:
        - {pattern: '^\w+(\.\w+)*:\w+(\.\w+)*$', type: string}
        - {type: 'null'}
        default: null
        description: Your own loss, as module:name.
      estimator:
        anyOf:
        - {pattern: '^\w+(\.\w+)*:\w+(\.\w+)*$', type: string}
        - {type: 'null'}
        default: null
        description: A scikit-learn classifier, as module:Class.
      extra:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
        description: The extra of roll-bench that installs the estimator's library.
      params:
        additionalProperties: {$ref: '#/$defs/JsonValue'}
        default: {}
        type: object
      params_on_embeddings:
        additionalProperties: {$ref: '#/$defs/JsonValue'}
        default: {}
        type: object
        description: These replace those of `params` on a collection of texts or images.
      grid:
        additionalProperties:
          items: {$ref: '#/$defs/JsonValue'}
          minItems: 1
          type: array
        default: {}
        type: object
        description: Values to tune on the validation part, by parameter. A loss's are crossed with the learning
          rates, unless it names `learning_rate` itself.
    type: object
  MethodLayer:
    additionalProperties: false
    description: What a protocol says to all losses of one method.
    properties:
      params:
        additionalProperties: {$ref: '#/$defs/JsonValue'}
        default: {}
        type: object
      optimiser:
        $ref: '#/$defs/Optimising'
        default: {name: adam, weight_decay: 1.0e-05, decoupled_weight_decay: 0.0, halve_every: null, decay_to: 1.0,
          decay_share: 0.333}
      grid:
        additionalProperties:
          items: {$ref: '#/$defs/JsonValue'}
          minItems: 1
          type: array
        default: {}
        type: object
      epochs: {default: 300, maximum: 1000000, minimum: 1, type: integer}
      patience:
        anyOf:
        - {maximum: 1000000, minimum: 1, type: integer}
        - {type: 'null'}
        default: null
    type: object
  Network:
    additionalProperties: false
    properties:
      kind:
        default: mlp
        enum: [mlp, small, resnet18]
        type: string
        description: An `mlp` takes features, and the others take images. `small` is the thesis's convolutional
          network.
      hidden:
        default: [32, 32]
        items:
          anyOf:
          - {maximum: 16384, minimum: 1, type: integer}
          - {const: input, type: string}
        type: array
        description: The widths of the hidden layers. `input` is as wide as the features.
      channels:
        default: [32, 64, 64]
        items: {maximum: 16384, minimum: 1, type: integer}
        maxItems: 5
        minItems: 1
        type: array
        description: Of the `small` network's convolutions.
      input_dropout: {default: 0.1, exclusiveMaximum: 1, minimum: 0, type: number}
      dropout: {default: 0, exclusiveMaximum: 1, minimum: 0, type: number}
      averaged: {default: 1, maximum: 100, minimum: 1, type: integer, description: 'How many MLPs train from different
          initial weights, to have their standardised scores averaged.'}
    type: object
  Optimising:
    additionalProperties: false
    properties:
      name:
        default: adam
        enum: [adam, rmsprop]
        type: string
        description: LibAUC keeps its PESG whatever this says.
      weight_decay: {default: 1.0e-05, minimum: 0, type: number}
      decoupled_weight_decay: {default: 0, minimum: 0, type: number, description: 'As in AdamW: each step shrinks
          the weights by this times the learning rate.'}
      halve_every:
        anyOf:
        - {maximum: 1000000, minimum: 1, type: integer}
        - {type: 'null'}
        default: null
        description: Halve the learning rate every so many epochs.
      decay_to: {default: 1, exclusiveMinimum: 0, maximum: 1, type: number, description: 'The learning rate falls
          geometrically to `decay_to` times itself, over `decay_share` of the epochs.'}
      decay_share: {default: 0.333, exclusiveMinimum: 0, maximum: 1, type: number}
    type: object
  ProtocolEntry:
    additionalProperties: false
    properties:
      extends:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
        description: The name of another entry, of which this one changes some settings.
      split:
        $ref: '#/$defs/Split'
        default:
          shares: [0.5, 0.2, 0.3]
          shuffle: true
          official_test: use
          keep_groups: true
          max_rows: null
          max_learning_rows: null
          fewest_positives: null
          most_positives: null
          most_tasks: null
      test_labels:
        default: clean
        enum: [clean, label-set, expert]
        type: string
        description: '`label-set` scores against the labels trained on, and `expert` only the rows that experts
          have labelled, against theirs. Injected noise never reaches any.'
      validation_labels:
        default: noisy
        enum: [noisy, clean]
        type: string
        description: '`clean` is as if someone had checked them.'
      positive_share:
        anyOf:
        - {exclusiveMaximum: 1, exclusiveMinimum: 0, type: number}
        - {type: 'null'}
        default: null
        description: The positives of the training and the validation part are thinned to this share of each.
      standardise:
        default: training
        enum: [training, all]
        type: string
        description: The rows from which the features are standardised.
      rank_features: {default: false, type: boolean, description: 'Replace each feature by its rank among those
          same rows, before it is standardised.'}
      class_weight:
        default: noisy
        enum: [noisy, clean]
        type: string
        description: From the noisy training labels, or from all the clean ones.
      model:
        $ref: '#/$defs/Network'
        default:
          kind: mlp
          hidden: [32, 32]
          channels: [32, 64, 64]
          input_dropout: 0.1
          dropout: 0.0
          averaged: 1
      dropout_when_scoring: {default: false, type: boolean, description: Leave dropout on for validation and test.}
      batch:
        $ref: '#/$defs/Batching'
        default: {size: 1024, drop_remainder: false, per_epoch: null, stratified: true}
      optimiser:
        $ref: '#/$defs/Optimising'
        default: {name: adam, weight_decay: 1.0e-05, decoupled_weight_decay: 0.0, halve_every: null, decay_to: 1.0,
          decay_share: 0.333}
      grid:
        additionalProperties:
          items: {$ref: '#/$defs/JsonValue'}
          minItems: 1
          type: array
        default: {}
        type: object
        description: Lists of `learning_rate` and of a loss's parameters. Every combination is trained.
      epochs: {default: 300, maximum: 1000000, minimum: 1, type: integer}
      patience:
        anyOf:
        - {maximum: 1000000, minimum: 1, type: integer}
        - {type: 'null'}
        default: 100
        description: How many epochs may pass after the best one. With null, nothing stops early.
      first_epoch: {default: 1, maximum: 1000000, minimum: 1, type: integer, description: The first that may be
          chosen.}
      validate_every: {default: 5, maximum: 1000000, minimum: 1, type: integer}
      record_every: {default: 5, maximum: 1000000, minimum: 1, type: integer, description: How many epochs pass
          between two rows of the history.}
      choose_by:
        default: auc
        enum: [auc, loss, suited]
        type: string
        description: Whether validation AUC or validation loss picks the epoch. `suited` is the loss for the methods
          in `epoch_by_loss`, and AUC for all others.
      threads: {default: 1, maximum: 1024, minimum: 1, type: integer, description: 'They show in the last bits,
          so they are a setting and do not follow `--cores`.'}
      features:
        default: raw
        enum: [raw, discretised]
        type: string
        description: KEEL's raw features, or the thesis's discretised ones.
      tune: {default: true, type: boolean, description: 'If false, a loss''s own grid is ignored.'}
      learner_grids:
        additionalProperties:
          additionalProperties:
            items: {$ref: '#/$defs/JsonValue'}
            minItems: 1
            type: array
          type: object
        default: {}
        type: object
        description: By built-in learner, values to tune in place of its usual ones, unless you change that learner.
      methods:
        additionalProperties: {$ref: '#/$defs/MethodLayer'}
        default: {}
        type: object
      description: {default: '', type: string}
      benchmarks:
        additionalProperties: {$ref: '#/$defs/CollectionLayer'}
        default: {}
        type: object
      recipes:
        default: []
        items: {minLength: 1, type: string}
        type: array
        description: Other protocols. Each loss takes the `optimiser` of the one that suits it best on other data.
    type: object
  Published:
    additionalProperties: false
    properties:
      parts:
        default: {}
        patternProperties:
          ^[A-Za-z0-9][A-Za-z0-9_.-]*$: {$ref: '#/$defs/TargetEntry'}
        propertyNames: {maxLength: 100}
        type: object
        description: Each is like an entry of `targets`. One with the name of a target states only what it adds
          to that.
      only:
        default: []
        items: {minLength: 1, type: string}
        type: array
        description: The parts to make again. The others stay as they are stored. By default, all.
    type: object
  Split:
    additionalProperties: false
    properties:
      shares:
        default: [0.5, 0.2, 0.3]
        items: {maximum: 1, minimum: 0, type: number}
        maxItems: 3
        minItems: 3
        type: array
        description: Training, validation and test. Beside an official test set, only the first two count.
      shuffle: {default: true, type: boolean, description: 'A new split for each seed, or else one in row order.'}
      official_test:
        default: use
        enum: [use, drop, ignore]
        type: string
        description: Use it as the test part, drop its rows, or ignore the list.
      keep_groups: {default: true, type: boolean, description: 'Keep a patient, or a table''s group, in one part.'}
      max_rows:
        anyOf:
        - {maximum: 1000000, minimum: 1, type: integer}
        - {type: 'null'}
        default: null
        description: A larger table is cut down to this many rows, anew for each seed.
      max_learning_rows:
        anyOf:
        - {maximum: 1000000, minimum: 1, type: integer}
        - {type: 'null'}
        default: null
        description: The same for the training and the validation part together, while the test part stays whole.
      fewest_positives:
        anyOf:
        - {maximum: 1000000, minimum: 1, type: integer}
        - {type: 'null'}
        default: null
        description: A data set with fewer positives in its test part, or in the rest, is left out, and the report
          names it.
      most_positives:
        anyOf:
        - {maximum: 1, minimum: 0, type: number}
        - {type: 'null'}
        default: null
        description: So is one in which more than this share of the rows is positive.
      most_tasks:
        anyOf:
        - {maximum: 1000000, minimum: 1, type: integer}
        - {type: 'null'}
        default: null
        description: 'Of a source''s other tasks, only so many are used: those with the rarest positives.'
    type: object
  Study:
    additionalProperties: false
    properties:
      description: {default: '', type: string}
      losses:
        items: {minLength: 1, type: string}
        minItems: 1
        type: array
      protocols:
        default: []
        items: {minLength: 1, type: string}
        type: array
        description: By default `controlled`, or those of its target.
      target:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
        description: With one of `targets`, it takes that target's data sets, seeds and noise. Otherwise a learner
          that only studies need runs on clean labels and at `analysis.noise_rate`, or else the highest symmetric
          rate.
      datasets:
        default: []
        items: {minLength: 1, type: string}
        type: array
        description: By default, the selected tables.
      gradient_profile: {default: false, type: boolean, description: Adds the figure of ROLL's gradient against
          the score.}
      timed: {default: false, type: boolean, description: 'Runs under all the noise, since step times compare only
          between stacks of one size.'}
    required: [losses]
    type: object
  TableOptions:
    additionalProperties: false
    description: 'A table to learn from: an entry of the config''s `tables`, or the options of `compare`.'
    properties:
      no_header: {default: false, description: 'The file has no names, so its columns are 1, 2, 3...', type: boolean}
      header_line:
        anyOf:
        - {maximum: 1000000, minimum: 1, type: integer}
        - {type: 'null'}
        default: null
        description: The line that holds the names, counted from 1.
      encoding:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
        description: The text's encoding, such as cp1252 or utf-16-be.
      separator:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
        description: The character between cells, or tab or space.
      sheet:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
        description: The workbook's sheet that holds the table.
      decimal:
        anyOf:
        - enum: [point, comma]
          type: string
        - {type: 'null'}
        default: null
        description: 'The decimal mark: point or comma.'
      date_order:
        anyOf:
        - enum: [day-first, month-first, year-first]
          type: string
        - {type: 'null'}
        default: null
        description: 'The order of dates: day-first, month-first or year-first.'
      path: {minLength: 1, type: string}
      target: {description: The column of labels., minLength: 1, type: string}
      positive:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
        description: One label to find, against all others. By default, the rarer of two.
      id:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
        description: A column that names the rows. The suspects and the predictions carry it.
      ignore:
        default: []
        description: Columns to leave out.
        items: {minLength: 1, type: string}
        type: array
      group:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
        description: Rows that share this column's value stay in one part of a split.
      trusted:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
        description: A column of checked labels for some rows, which replace their labels.
      time:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
        description: Train on the past and test on the future, by this column.
      kinds:
        additionalProperties:
          enum: [number, percent, category, date, time, duration, text, image, sparse]
          type: string
        default: {}
        description: What some of the columns hold, by their names.
        propertyNames: {minLength: 1}
        type: object
      embed:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
        description: 'A model of the Hugging Face hub, or its folder: a sentence model for text, such as sentence-transformers/all-MiniLM-L6-v2,
          or timm:NAME or hf:NAME for images.'
      image_size:
        anyOf:
        - {maximum: 1024, minimum: 32, type: integer}
        - {type: 'null'}
        default: null
        description: The side in pixels at which the network sees images, such as 112.
      first_year:
        anyOf:
        - {maximum: 2100, minimum: 1700, type: integer}
        - {type: 'null'}
        default: null
        description: Years of two digits lie in the century that begins here.
    required: [path, target]
    type: object
  TargetEntry:
    additionalProperties: false
    description: A benchmark. What it does not state is as at the top of the config.
    properties:
      description: {default: '', type: string}
      datasets:
        default: []
        items: {minLength: 1, type: string}
        type: array
      losses:
        default: []
        items: {minLength: 1, type: string}
        type: array
      protocols:
        default: []
        items: {minLength: 1, type: string}
        type: array
      studies:
        default: []
        items: {minLength: 1, type: string}
        type: array
        description: These run beside those of the config's `studies` that name it as their `target`.
      adds: {default: false, type: boolean, description: 'Whether its four lists are added to the config''s, in
          place of replacing them.'}
      seeds:
        anyOf:
        - {maximum: 1000, minimum: 1, type: integer}
        - {type: 'null'}
        default: null
      noise:
        additionalProperties:
          items: {maximum: 1, minimum: 0, type: number}
          maxItems: 20
          type: array
        default: {}
        propertyNames:
          enum: [symmetric, asymmetric, false-positive, swap, region]
        type: object
        description: Replaces the whole of the config's `noise`.
      label_sets:
        default: []
        items: {minLength: 1, type: string}
        type: array
        description: Which sets of real wrong labels run, in place of those under `benchmarks`.
      seeds_per_job: {default: 10, maximum: 1000, minimum: 1, type: integer, description: How many seeds train side
          by side in one job. More are quicker on small tables.}
      real_noise: {default: false, type: boolean, description: 'In place of injected noise, each data set trains
          on its reference labels, on its real wrong ones and on as many random flips. A source that is not at hand
          is left out.'}
      forecast: {default: false, type: boolean, description: 'Whether it first says what disk and how many hours
          it needs, and refuses a disk that is too small.'}
    type: object
  Versus:
    additionalProperties: false
    properties:
      datasets:
        default: []
        items: {minLength: 1, type: string}
        type: array
      against:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
        description: A part of the published results. By default, the first that has all of `datasets`.
      baseline: {default: bce, minLength: 1, type: string, description: 'The learner that gains are measured from:
          a published one, or one of your own.'}
    type: object
  params of asl:
    additionalProperties: false
    properties:
      weighted: {default: true, type: boolean, description: Weight the positives by negatives over positives.}
      gamma_positive: {default: 0, minimum: 0, type: number}
      gamma_negative: {default: 4, minimum: 0, type: number}
      clip: {default: 0.05, maximum: 1, minimum: 0, type: number}
      detach_focus: {default: false, type: boolean, description: 'Hold the focusing weight constant in the backward
          pass, as the authors'' code does.'}
    type: object
  params of auc_margin:
    additionalProperties: false
    properties:
      margin: {default: 1, type: number}
      version:
        default: v1
        enum: [v1, v2]
        type: string
      mode:
        default: adam
        enum: [sgd, adam]
        type: string
      epoch_decay: {default: 0.002, minimum: 0, type: number}
      cuts:
        default: [0.5, 0.75]
        items: {maximum: 1, minimum: 0, type: number}
        type: array
        description: The shares of the epochs after which the learning rate is divided by `cut_factor`.
      cut_factor: {default: 10, exclusiveMinimum: 0, type: number}
    type: object
  params of bce:
    additionalProperties: false
    properties:
      weighted: {default: true, type: boolean, description: Weight the positives by negatives over positives.}
    type: object
  params of bce_smoothed:
    additionalProperties: false
    properties:
      weighted: {default: true, type: boolean, description: Weight the positives by negatives over positives.}
      smoothing: {default: 0.1, maximum: 1, minimum: 0, type: number}
    type: object
  params of blend:
    additionalProperties: false
    properties:
      members:
        additionalProperties:
          additionalProperties:
            items: {$ref: '#/$defs/JsonValue'}
            minItems: 1
            type: array
          type: object
        minProperties: 1
        propertyNames:
          enum: [networks, forest, boosting, logistic]
        type: object
        description: The members, each with its grid.
      networks: {default: 3, maximum: 100, minimum: 1, type: integer}
      weight_decay: {default: 2, minimum: 0, type: number}
      tolerance: {default: 0.06, exclusiveMinimum: 0, type: number, description: 'A member whose validation AUC
          is this far below another''s weighs 1/e of it. Noisy labels on few rows cannot pick the best member, but
          they do show one that suits the table badly.'}
    required: [members]
    type: object
  params of boosting:
    additionalProperties: false
    properties:
      leaves: {default: 6, maximum: 4096, minimum: 2, type: integer}
      rounds: {default: 80, maximum: 10000, minimum: 1, type: integer}
      validate_every: {default: 5, maximum: 1000000, minimum: 1, type: integer}
      step: {default: 0.15, exclusiveMinimum: 0, type: number}
      leaf_size: {default: 20, maximum: 1000000, minimum: 1, type: integer}
      ridge: {default: 5, minimum: 0, type: number, description: 'On the leaves'' values, and the share of features
          that a split may use. Both resist wrong labels.'}
      feature_share: {default: 0.3, exclusiveMinimum: 0, maximum: 1, type: number}
      bins: {default: 64, maximum: 255, minimum: 2, type: integer}
    type: object
  params of elr:
    additionalProperties: false
    properties:
      weighted: {default: true, type: boolean, description: Weight the positives by negatives over positives.}
      strength: {default: 3, minimum: 0, type: number}
      momentum: {default: 0.7, exclusiveMaximum: 1, minimum: 0, type: number}
    type: object
  params of estimator:
    additionalProperties: true
    properties: {}
    type: object
  params of fitted_roc:
    additionalProperties: false
    properties:
      objective:
        enum: [aoc, tpr-at-fpr, fpr-at-tpr]
        type: string
        description: '`aoc` takes `thresholds` and `fpr_range`; `tpr-at-fpr` takes `fpr`, and `fpr-at-tpr` takes
          `tpr`, each with `spread`.'
      density:
        default: kde
        enum: [kde, gaussian, beta]
        type: string
      bandwidth:
        anyOf:
        - enum: [isj, silverman]
          type: string
        - {type: number}
        default: isj
        description: This and the next two are a KDE's.
      bandwidth_scale: {default: 1, type: number}
      adaptive: {default: false, type: boolean}
      thresholds:
        anyOf:
        - {maximum: 10000, minimum: 1, type: integer}
        - {type: 'null'}
        default: null
      fpr_range:
        anyOf:
        - maxItems: 2
          minItems: 2
          prefixItems:
          - {type: number}
          - {type: number}
          type: array
        - {type: 'null'}
        default: null
      fpr:
        anyOf:
        - {type: number}
        - {type: 'null'}
        default: null
      tpr:
        anyOf:
        - {type: number}
        - {type: 'null'}
        default: null
      spread:
        anyOf:
        - {type: number}
        - {type: 'null'}
        default: null
      start_multiplier: {default: 32, type: number, description: 'The schedule starts from this multiple of the
          bandwidth, and from the next two.'}
      start_thresholds:
        anyOf:
        - {maximum: 10000, minimum: 1, type: integer}
        - {type: 'null'}
        default: null
      start_spread:
        anyOf:
        - {type: number}
        - {type: 'null'}
        default: null
      schedule_share: {default: 0.333, maximum: 1, minimum: 0, type: number, description: 'The share of the epochs
          that it lasts, unless `schedule_epochs` is given. Training must outlast it.'}
      schedule_epochs:
        anyOf:
        - {maximum: 1000000, minimum: 0, type: integer}
        - {type: 'null'}
        default: null
      schedule_every: {default: 1, maximum: 1000000, minimum: 1, type: integer, description: It moves every so many
          epochs.}
      longest_schedule:
        anyOf:
        - {maximum: 1000000, minimum: 1, type: integer}
        - {type: 'null'}
        default: 200
        description: Where `schedule_share` comes to more steps than this, a network would underfit. The schedule
          then lasts the whole epochs that fit in these steps, at least one, and the bandwidth is halved.
    required: [objective]
    type: object
  params of focal:
    additionalProperties: false
    properties:
      weighted: {default: true, type: boolean, description: Weight the positives by negatives over positives.}
      gamma: {default: 2, minimum: 0, type: number}
    type: object
  params of forest:
    additionalProperties: false
    properties:
      shrinkage: {default: 25, minimum: 0, type: number, description: A split of this many distinct rows counts
          half.}
      trees: {default: 100, maximum: 1000000, minimum: 1, type: integer}
      leaf_size: {default: 1, maximum: 1000000, minimum: 1, type: integer}
      rows_per_tree: {default: 20000, maximum: 1000000, minimum: 1, type: integer}
    type: object
  params of forward:
    additionalProperties: false
    properties:
      weighted: {default: true, type: boolean, description: Weight the positives by negatives over positives.}
      warm_up: {default: 0.1, maximum: 1, minimum: 0, type: number, description: The share of the epochs after which
          the rates are estimated.}
      anchor: {default: 0.03, exclusiveMaximum: 0.5, minimum: 0, type: number, description: 'An anchor lies this
          far in from its end of the scores, as a share of its class''s rows.'}
      afresh: {default: true, type: boolean, description: 'If false, training goes on from the warm-up''s weights.'}
    type: object
  params of gce:
    additionalProperties: false
    properties:
      weighted: {default: true, type: boolean, description: Weight the positives by negatives over positives.}
      k: {default: 0.7, exclusiveMinimum: 0, type: number}
    type: object
  params of imported:
    additionalProperties: true
    properties: {}
    type: object
  params of knn:
    additionalProperties: false
    properties:
      neighbours: {default: 50, maximum: 1000000, minimum: 1, type: integer}
    type: object
  params of logistic:
    additionalProperties: false
    properties:
      strength: {default: 1, exclusiveMinimum: 0, type: number, description: 'Of the penalty: the reciprocal of
          scikit-learn''s C.'}
      balanced: {default: true, type: boolean, description: 'Whether the two classes weigh the same in all, as they
          do for `bce`.'}
    type: object
  params of mae:
    additionalProperties: false
    properties:
      weighted: {default: true, type: boolean, description: Weight the positives by negatives over positives.}
    type: object
  params of pairwise_sigmoid:
    additionalProperties: false
    properties: {}
    type: object
  params of plain_forest:
    additionalProperties: false
    properties:
      trees: {default: 100, maximum: 1000000, minimum: 1, type: integer}
    type: object
  params of pooled_roc:
    additionalProperties: false
    properties:
      base:
        anyOf:
        - {exclusiveMinimum: 0, type: number}
        - {type: 'null'}
        default: null
        description: This and `share` are the arguments of `roll.PooledKDE`, whose own defaults hold otherwise.
      share:
        anyOf:
        - {minimum: 0, type: number}
        - {type: 'null'}
        default: null
    type: object
  params of sce:
    additionalProperties: false
    properties:
      weighted: {default: true, type: boolean, description: Weight the positives by negatives over positives.}
      alpha: {default: 0.1, minimum: 0, type: number}
      beta: {default: 9.21, minimum: 0, type: number, description: '-log 1e-4, at which the reverse term clips the
          logarithm of a label of 0.'}
    type: object
additionalProperties: false
description: The config of roll-bench.
properties:
  datasets:
    default: []
    items: {minLength: 1, type: string}
    type: array
    description: Collections or their sets, any two-class KEEL set, a task such as `cifar10n-cat` or all of a source's,
      or entries of `dataset_settings`.
  losses:
    items: {minLength: 1, type: string}
    minItems: 1
    type: array
    description: The learners that run, as entries of `loss_settings`.
  protocols:
    items: {minLength: 1, type: string}
    minItems: 1
    type: array
    description: Entries of `protocol_settings`.
  studies:
    default: []
    items: {minLength: 1, type: string}
    type: array
    description: Entries of `study_settings`.
  seeds: {default: 10, maximum: 1000, minimum: 1, type: integer, description: 'How many, from seed 0.'}
  noise:
    additionalProperties:
      items: {maximum: 1, minimum: 0, type: number}
      maxItems: 20
      type: array
    default: {}
    propertyNames:
      enum: [symmetric, asymmetric, false-positive, swap, region]
    type: object
    description: Rates of injected noise, by kind. The labels as they come always run too.
  device: {default: auto, description: 'auto, cpu, cuda or cuda:N', pattern: '^(auto|cpu|cuda(:[0-9]+)?)$', type: string}
  tables:
    default: {}
    patternProperties:
      ^[A-Za-z0-9][A-Za-z0-9_.-]*$: {$ref: '#/$defs/TableOptions'}
    propertyNames: {maxLength: 100}
    type: object
    description: Your own data. Every table joins `datasets`.
  targets:
    default: {}
    patternProperties:
      ^[A-Za-z0-9][A-Za-z0-9_.-]*$: {$ref: '#/$defs/TargetEntry'}
    propertyNames: {maxLength: 100}
    type: object
    description: Each is a target of Snakemake, and writes to results/NAME. A key `NAME` at the top of a config
      is short for `targets.NAME`.
  versus:
    $ref: '#/$defs/Versus'
    default:
      datasets: []
      against: null
      baseline: bce
  published:
    $ref: '#/$defs/Published'
    default:
      parts: {}
      only: []
  sources:
    additionalProperties:
      anyOf:
      - {minLength: 1, type: string}
      - {type: 'null'}
    default: {}
    type: object
    description: Local copies, which spare a download.
  mirrors:
    additionalProperties:
      items: {minLength: 1, type: string}
      minItems: 1
      type: array
    default: {}
    type: object
    description: Other URLs for a download.
  loss_path:
    default: []
    items: {minLength: 1, type: string}
    type: array
    description: Folders that hold your own losses and estimators, besides the working folder.
  checkpoint_seconds: {default: 120, minimum: 0, type: number, description: How often a training job saves its progress.}
  jobs_per_gpu: {default: 4, maximum: 1000000, minimum: 1, type: integer, description: How many training jobs share
      a card.}
  learners_per_job:
    anyOf:
    - {maximum: 1000000, minimum: 1, type: integer}
    - {type: 'null'}
    default: null
    description: By default a job trains all learners of a data set, to save start-up time. Fewer suit many cores.
  benchmarks:
    additionalProperties: {$ref: '#/$defs/CollectionOverrides'}
    default: {}
    type: object
    description: Overrides for all data sets that one collection loads. Your own are `table`.
  dataset_settings:
    default: {}
    patternProperties:
      ^[A-Za-z0-9][A-Za-z0-9_.-]*$: {$ref: '#/$defs/DatasetEntry'}
    propertyNames: {maxLength: 100}
    type: object
    description: This and the next three give names their meaning.
  loss_settings:
    default: {}
    patternProperties:
      ^[A-Za-z0-9][A-Za-z0-9_.-]*$: {$ref: '#/$defs/LossEntry'}
    propertyNames: {maxLength: 100}
    type: object
  protocol_settings:
    patternProperties:
      ^[A-Za-z0-9][A-Za-z0-9_.-]*$: {$ref: '#/$defs/ProtocolEntry'}
    propertyNames: {maxLength: 100}
    type: object
  study_settings:
    default: {}
    patternProperties:
      ^[A-Za-z0-9][A-Za-z0-9_.-]*$: {$ref: '#/$defs/Study'}
    propertyNames: {maxLength: 100}
    type: object
  chosen_recipes:
    $ref: '#/$defs/ChosenRecipes'
    default:
      among: []
      losses: {}
      exceptions: {}
  epoch_by_loss:
    default: []
    items: {minLength: 1, type: string}
    type: array
    description: 'The methods whose epoch validation loss picks, under `choose_by: suited`.'
  analysis:
    $ref: '#/$defs/Analysis'
    default: {alpha: 0.05, resamples: 2000, noise_rate: 0.2, margin: 0.01, tracking_gap: 0.05, metric: auc}
required: [losses, protocols, protocol_settings]
type: object
