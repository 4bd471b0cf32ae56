$schema: https://json-schema.org/draft/2020-12/schema
title: The config of roll-bench
type: object
additionalProperties: false
properties:
  datasets: &names
    type: array
    items: &text { type: string, minLength: 1 }
    uniqueItems: true
  losses: &some_names
    <<: *names
    minItems: 1
  protocols: *some_names
  studies: *names
  seeds: &count { type: integer, minimum: 1 }
  noise: &noise
    type: object
    additionalProperties: false
    properties:
      symmetric: &rates
        type: array
        items: &share { type: number, minimum: 0, maximum: 1 }
      asymmetric: *rates
      false-positive: *rates
  tables:
    type: object
    propertyNames: &folder_name { pattern: "^[A-Za-z0-9][A-Za-z0-9_.-]*$" }
    additionalProperties:
      type: object
      additionalProperties: false
      required: [path, target]
      properties:
        path: *text
        target: *text
        positive: &optional_text { type: [string, "null"] }
        ignore: { type: array, items: *text }
        group: *optional_text
  quick:
    type: object
    additionalProperties: false
    properties: { datasets: *some_names }
  everything:
    type: object
    additionalProperties: false
    properties: { datasets: *names, protocols: *names }
  sources: { type: object, additionalProperties: *optional_text }
  mirrors: { type: object, additionalProperties: *some_names }
  loss_path: *names
  checkpoint_seconds: &non_negative { type: number, minimum: 0 }
  device: { type: string, pattern: "^(auto|cpu|cuda(:[0-9]+)?)$", description: "auto, cpu, cuda or cuda:N" }
  benchmarks:
    type: object
    additionalProperties: false
    properties:
      keel: &benchmark
        type: object
        additionalProperties: false
        properties: { seeds: *count, noise: *noise }
      chestxray14: *benchmark
      table: *benchmark
      cifar10n:
        <<: *benchmark
        properties:
          seeds: *count
          noise: *noise
          label_sets:
            <<: *names
            items: { enum: [clean, aggregate, random1, random2, random3, worst] }

  protocol_settings:
    type: object
    propertyNames: *folder_name
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        description: *text
        extends: *text
        methods: &methods
          type: object
          additionalProperties:
            type: object
            additionalProperties: false
            properties:
              params: &params { type: object, additionalProperties: {} }
              optimiser: &optimiser
                type: object
                additionalProperties: false
                properties:
                  name: { enum: [adam, rmsprop] }
                  weight_decay: *non_negative
                  halve_every: &optional_count { type: [integer, "null"], minimum: 1 }
              grid: &grid
                type: object
                properties:
                  learning_rate: { type: array, minItems: 1, items: { type: number, exclusiveMinimum: 0 } }
                additionalProperties: { type: array, minItems: 1, items: {} }
              epochs: *count
              patience: *optional_count
        <<: &switches
          features: { enum: [raw, discretised] }
          standardise: { enum: [training, all] }
          split:
            type: object
            additionalProperties: false
            properties:
              shares: { type: array, items: *share, minItems: 3, maxItems: 3 }
              shuffle: &flag { type: boolean }
              official_test: { enum: [use, drop, ignore] }
              keep_groups: *flag
          test_labels: { enum: [clean, label-set] }
          class_weight: { enum: [noisy, clean] }
          model:
            type: object
            additionalProperties: false
            properties:
              kind: { enum: [mlp, small, resnet18] }
              hidden:
                type: array
                items: { type: [integer, string], minimum: 1, pattern: "^input$", description: a width or `input` }
              channels: { type: array, items: *count, minItems: 1, maxItems: 5 }
              input_dropout: &dropout { type: number, minimum: 0, exclusiveMaximum: 1 }
              dropout: *dropout
          dropout_when_scoring: *flag
          batch:
            type: object
            additionalProperties: false
            properties:
              size: { type: integer, minimum: 2 }
              drop_remainder: *flag
              per_epoch: *optional_count
          optimiser: *optimiser
          tune: *flag
          grid: *grid
          epochs: *count
          patience: *optional_count
          first_epoch: *count
          validate_every: *count
          record_every: *count
          choose_by: { enum: [auc, loss] }
          threads: *count
        benchmarks:
          type: object
          additionalProperties: false
          properties:
            keel: &overrides
              type: object
              additionalProperties: false
              properties: { <<: *switches, methods: *methods }
            cifar10n: *overrides
            chestxray14: *overrides
            table: *overrides

  dataset_settings:
    type: object
    propertyNames: *folder_name
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        extends: *text
        benchmark: { enum: [keel, cifar10n, chestxray14] }
        keel_set: *text
        positive: *text
        finding: *text
        <<:
          - *switches
          - &embedding
            backbone: *optional_text
            image_size: { type: integer, minimum: 32 }
        protocols:
          type: object
          additionalProperties:
            type: object
            additionalProperties: false
            properties: { <<: [*switches, *embedding] }

  loss_settings:
    type: object
    propertyNames: *folder_name
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        extends: *text
        method: *text
        import: { type: string, pattern: '^\w+(\.\w+)*:\w+(\.\w+)*$', description: "of the form module:name" }
        params: *params
        grid: *grid

  study_settings:
    type: object
    propertyNames: *folder_name
    additionalProperties:
      type: object
      additionalProperties: false
      required: [losses]
      properties:
        description: *text
        losses: *some_names
        protocols: *some_names
        gradient_profile: *flag
        timed: *flag

  analysis:
    type: object
    additionalProperties: false
    properties:
      alpha: { type: number, exclusiveMinimum: 0, exclusiveMaximum: 1 }
      resamples: { type: integer, minimum: 100 }
      noise_rate: *share
      margin: *share
      tracking_gap: *share
