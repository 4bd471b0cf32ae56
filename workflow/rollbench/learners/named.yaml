# The learners that have a name, with their default settings. A config's `loss_settings` are merged over these.
# `method` is a module of this folder, or of its neural/losses.

roll-default:
  description: ROLL as `roll.AOCLoss()` gives it, with no schedule
  method: pooled_roc
roll-aoc:
  description: ROLL on the area over a smoothed ROC curve
  citation: The ROLL thesis; its experiments are in anerisgreat/roll_impl on GitHub
  method: fitted_roc
  params: { objective: aoc, thresholds: 99 }
roll-tpr:
  description: ROLL on the false alarms at one threshold, for 90% recall
  citation: The ROLL thesis; its experiments are in anerisgreat/roll_impl on GitHub
  method: fitted_roc
  params: { objective: fpr-at-tpr, tpr: 0.9 }
bce:
  description: Cross-entropy, with the positives weighted up
  method: bce
bce-unweighted:
  description: Plain cross-entropy, as most people train with
  method: bce
  params: { weighted: false }
bce-smoothed:
  description: Cross-entropy with label smoothing
  citation: Szegedy et al. 2016
  method: bce_smoothed
  params: { smoothing: 0.1 }
focal:
  description: Focal loss, which stresses the hard rows
  citation: Lin et al. 2017
  method: focal
  params: { gamma: 2 }
asl:
  description: Asymmetric loss, a focal loss that ignores easy negatives
  citation: Ridnik et al. 2021
  method: asl
  params: { gamma_positive: 0, gamma_negative: 4, clip: 0.05 }
gce:
  description: Generalised cross-entropy, which discounts unlikely labels
  citation: Zhang and Sabuncu 2018
  method: gce
  params: { k: 0.7 }
mae:
  description: Mean absolute error of the probabilities
  citation: Ghosh, Kumar and Sastry 2017
  method: mae
sce:
  description: Symmetric cross-entropy, a mix of cross-entropy and MAE
  citation: Wang et al. 2019
  method: sce
  params: { alpha: 0.1, beta: 9.21 }
forward:
  description: Cross-entropy corrected for flip rates that it estimates
  citation: Patrini et al. 2017
  method: forward
  params: { warm_up: 0.1, anchor: 0.03, afresh: true }
elr:
  description: Cross-entropy that is held to its own early predictions
  citation: Liu et al. 2020
  method: elr
  params: { strength: 3, momentum: 0.7 }
pairwise-sigmoid:
  description: A smooth count of the pairs that are ranked wrongly
  citation: Charoenphakdee, Lee and Sugiyama 2019
  method: pairwise_sigmoid
libauc:
  description: LibAUC's AUC-margin loss, with its own optimiser
  citation: Yuan et al. 2021; LibAUC (Yuan et al. 2023)
  method: auc_margin
  params: { margin: 1, epoch_decay: 0.002, cut_factor: 10 }
logistic:
  description: Logistic regression, with the positives weighted up
  method: logistic
  grid: &logistic { strength: [1, 30, 1000] }
forest:
  description: A shrunk random forest of 100 trees
  citation: Breiman 2001; shrinkage by Agarwal et al. 2022
  method: forest
  grid: &forest { shrinkage: [4, 25, 400] }
forest-plain:
  description: A random forest as scikit-learn ships it, untuned
  citation: Breiman 2001
  method: plain_forest
boosting:
  description: Gradient-boosted trees
  citation: Friedman 2001
  method: boosting
  grid: &boosting { leaves: [3, 6, 16] }
knn:
  description: The nearest neighbours by cosine
  method: knn
  grid: { neighbours: [15, 50, 150] }
blend:
  description: An average of trees, networks and logistic regression
  method: blend
  params:
    members: { forest: *forest, boosting: *boosting, logistic: *logistic, networks: { learning_rate: [0.01] } }
  # Trees on hundreds of dense features take most of the time, which alone decided this.
  params_on_embeddings:
    members:
      forest: { <<: *forest, trees: [25] }
      logistic: *logistic
      networks: { learning_rate: [0.01] }

# Other people's libraries. `pip install '.[outside]'` installs them.
lightgbm:
  description: LightGBM's boosted trees
  citation: Ke et al. 2017
  estimator: lightgbm:LGBMClassifier
  extra: outside
  params: { n_estimators: 300, early_stopping_round: 30, metric: auc, force_col_wise: true, verbosity: -1 }
  grid: { num_leaves: [4, 12, 31] }
catboost:
  description: CatBoost's boosted trees
  citation: Prokhorenkova et al. 2018
  estimator: catboost:CatBoostClassifier
  extra: outside
  params:
    iterations: 300
    learning_rate: 0.1
    early_stopping_rounds: 30
    eval_metric: AUC
    verbose: false
    allow_writing_files: false
  grid: { depth: [4, 6, 8] }
cleanlab:
  description: Logistic regression without the rows that cleanlab doubts
  citation: Northcutt, Jiang and Chuang 2021
  estimator: cleanlab.classification:CleanLearning
  extra: outside
  params: { clf__class_weight: balanced, clf__max_iter: 200, find_label_issues_kwargs: { n_jobs: 1 } }
  grid: { clf__C: [1, 0.033, 0.001] } # the penalties and the class weights of `logistic`
balanced-forest:
  description: A random forest whose trees each see as many negatives as positives
  citation: Chen, Liaw and Breiman 2004; imbalanced-learn (Lemaitre, Nogueira and Aridas 2017)
  estimator: imblearn.ensemble:BalancedRandomForestClassifier
  extra: outside
  grid: { min_samples_leaf: [1, 5, 25] }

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
