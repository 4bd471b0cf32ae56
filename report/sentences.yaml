# The sentences of the report, of tables/summary.txt and of the README's answer, by the kind of fact that each states.
# bench/report/facts/ finds which facts hold, so no sentence has a condition. bench/report/sentences.py has the filters.

headline:
  its_settings_only: >-
    Not on equal terms: when every loss gets the same epochs and tuning, the thesis's ROLL loss is not measurably better on wrong
    labels than the three rivals that it names. Its lead over them comes back only with the thesis's own settings.
  mostly_its_settings: >-
    At its claimed size, only with its own settings, which train ROLL differently from its rivals: when every loss gets the
    same epochs and tuning, little of ROLL's advantage on wrong labels is left.
  smaller: >-
    Not at the size that it claims: when every loss gets the same epochs and tuning, ROLL's advantage over its rivals on wrong
    labels is smaller than the thesis says.
  holds: Yes, ROLL resists wrong labels better than the rivals that the thesis names, even when all get the same epochs and tuning.
  open: These runs are too few to say whether ROLL resists wrong labels as well as the thesis claims.
  leader_of_both: >-
    Start with `{{ learner.name }}`, {{ learner.description | in_passing }}, which beat {{ rivals | counted("other method") }}
    on {{ panel | subject }} whose labels we made wrong on purpose, and was also the best on data with real mistakes.
  leader_of_both_narrowly: >-
    Start with `{{ learner.name }}`, {{ learner.description | in_passing }}, which beat {{ rivals | counted("other method") }}
    on {{ panel | subject }} whose labels we made wrong on purpose. On data with real mistakes it also came first, but not clearly.
  leader: >-
    Start with `{{ learner.name }}`, {{ learner.description | in_passing }}, which beat {{ rivals | counted("other method") }}
    on {{ panel | subject }} whose labels we made wrong on purpose.
  tie: >-
    Start with `{{ learner.name }}`, {{ learner.description | in_passing }}, which came first on {{ panel | subject }} whose
    labels we made wrong on purpose, although some of the {{ rivals | counted("other method") }} may be as good.
  no_leader: No method is shown to be ahead of another on {{ panel | subject }} whose labels we made wrong on purpose.
  labels: >-
    On those tables, correcting the labels adds {{ labels | number }} to the test score ({{ ranking | metric }}, on a scale
    up to one), while replacing the usual class-weighted cross-entropy with the best other loss adds {{ loss | number }}.
  labels_alone: >-
    On those tables, correcting the labels adds {{ labels | number }} to the test score ({{ ranking | metric }}, on a scale
    up to one), while replacing the usual class-weighted cross-entropy with another loss adds nothing.
  backbone_first: In a test on images, a better pretrained model helped even more than correct labels, and both more than any loss.
  backbone: >-
    In a test on images, a better pretrained model adds {{ backbone | number }}, and correct labels add {{ labels | number }}. The best
    other loss adds {{ loss | number }}, on the model that suits it best.
  backbone_alone: >-
    In a test on images, a better pretrained model adds {{ backbone | number }} and correct labels add {{ labels | number }}, while no
    other loss that we tried adds anything.

# The headings of a benchmark's answer.
advice:
  own_data: Train with {{ loss | described(results) }}
  learner: On data like this, train with {{ loss | described(results) }}
  loss: Of these losses, train with {{ loss | described(results) }}
  tied_learner: On data like this, {{ loss | described(results) }} is among the best
  tied_loss: Of these losses, {{ loss | described(results) }} is among the best
  wide_tie: The highest score is that of {{ loss | described(results) }}, but most others may be as good
  tie: No learner is shown to be ahead, but {{ loss | described(results) }} has the highest score
  too_few: There is too little data to choose, but {{ loss | described(results) }} has the highest score
  sample: This sample is not a random one, so it cannot say what to train with
  unequal: The thesis's own settings treat the losses differently, so they cannot say what to train with
  alone: Only {{ loss | described(results) }} has results, so there is nothing to compare
  all_failed: Every run failed, so there is nothing to rank

own:
  place: Your {{ noun }}, {{ loss }}, ranks {{ place | ordinal }} of {{ count }}
  failed: Every run of your {{ noun }}, {{ loss }}, failed
  behind: It is behind {{ rivals | listed }} by more than chance explains.
  ahead: It is ahead of {{ rivals | listed }} by more than chance explains.
  level: These runs cannot tell it apart from {{ rivals | listed("or") }}.

gain:
  score: With {{ ranking | labels }}, {{ loss }} reaches a test {{ ranking | metric }} of {{ score | number }}.
  more: That is {{ size | number }} more than {{ ranking.comparator }} reaches.
  less: That is {{ size | number }} less than {{ ranking.comparator }} reaches.
  is_comparator: The other learners' gains are measured from it.
  wins: It is ahead of {{ ranking.comparator }} on {{ wins }} of {{ count | units(ranking.panel) }}.
  comparator: The learner to beat is {{ ranking.comparator | described(ranking.panel.results) }}.
  net: >-
    With {{ clean | labels }}, the gain of {{ loss }} over {{ clean.comparator }} is {{ gain | signed }}. With wrong labels its
    gain differs from that by {{ net | with_interval(true) }}. That difference is its net gain, which alone says how well it resists noise.

chance:
  shown: >-
    The difference is more than chance explains ({{ results | confidence }} interval {{ estimate.low | signed }} to {{ estimate.high | signed }}).
  unshown: The difference could be chance ({{ results | confidence }} interval {{ estimate.low | signed }} to {{ estimate.high | signed }}).
  uncorrected: >-
    The difference could be chance, given how many learners were compared (its own {{ results | confidence }} interval is
    {{ estimate.low | signed }} to {{ estimate.high | signed }}).
  skewed: >-
    The difference goes the same way too often for chance, but its mean may be zero ({{ results | confidence }} interval
    {{ estimate.low | signed }} to {{ estimate.high | signed }}).
  untested: There is too little data to test that difference.

ties:
  none: On this data, it is ahead of every other learner by more than chance explains.
  some: It may not be the best, since these runs cannot tell it apart from {{ ties | listed("or") }}.
  all: These runs cannot tell it apart from any other learner.
  ahead_with_a_gap: >-
    Where both have results, {{ loss }} is ahead of it by more than chance explains. But {{ loss }} has no result on some of the data.
  too_few: It takes more than {{ ranking.units | units(ranking.panel) }} to find the best of {{ ranking.scored | length }} learners.

entrants:
  both: >-
    There were {{ losses | length | counted("loss") }} for a neural network ({{ losses | join(", ") }}) and
    {{ models | length | counted("other model") }} ({{ models | join(", ") }}).
  losses: There were {{ losses | length }} losses for a neural network ({{ losses | join(", ") }}), and no other kind of model.
  models: There were {{ models | length }} models ({{ models | join(", ") }}), and no loss for a neural network.

grounds:
  data: They ran on {{ panel | benchmark }}, under the settings that we call the “{{ panel.protocol }}” protocol.
  keel: KEEL is the public collection from which the thesis took its tables.
  cifar: CIFAR-10N has small photographs of ten classes, with labels from crowd workers beside the correct ones.
  radiographs: ChestX-ray14 has chest radiographs, some of which three radiologists have also read.
  injected: Their training labels were made wrong on purpose in {{ count }} ways, which we call injected noise.
  labels: "They trained with {{ condition }}: {{ condition | meaning }}."
  sizes: Their training sets had {{ fewest | whole }} to {{ most | whole }} rows, and on larger or other data the order may differ.

best:
  single: The best single model is {{ loss | described(ranking.panel.results) }}, at {{ score | number }}.
  single_ties: Among single models, these runs cannot tell it apart from {{ ties | listed("or") }}.
  single_clear: It is ahead of every other single model by more than chance explains.
  time: One run of it takes {{ own | seconds }}, and one of {{ leader }} takes {{ whole | seconds }}.
  loss: The best loss is {{ loss | described(ranking.panel.results) }}, at {{ score | number }}.
  steadier: The gain of {{ losses | listed }} is smaller but steadier, and is more than chance explains.
  least_harmed: >-
    Of the losses, {{ loss }} suffers least from the wrong labels, which cost it {{ net | with_interval }} less than they cost
    {{ ranking.comparator }}. Its gain without them is {{ clean | signed }}. It was picked on these same runs, which flatters it.
  recipes: Every loss, {{ ranking.comparator }} included, was offered weight decay or a decaying learning rate, and took what suited it.
  by_experts: On {{ panel | subject }}, {{ loss }} has the highest AUC, at {{ score | number }}.

decide:
  whole: Run it on the whole data set.
  splits: Run it again on more splits, with `--config seeds=10`.
  rows: Label more rows, above all positive ones. More seeds help little, as they reuse the rows.
  seeds: Run more seeds, by raising `seeds` under `benchmarks` in the config.
  data: Add more data sets, or try the learners on your own data with `roll-bench compare FILE --target COLUMN`.

caution:
  quoted: "{{ words }}"
  of_some: "{{ names | listed }}: {{ words }}"
  own_labels: The test labels are your own, wrong ones included, so each score measures agreement with them.
  own_labels_and_noise: >-
    The test labels are your own, wrong ones included, so each score measures agreement with them. Injected noise reaches
    only the training and validation labels.
  trusted: The models are chosen and scored on the checked labels in the column “{{ column }}”.
  corrected: The checked labels in the column “{{ column }}” replace those of their rows.
  time: Training rows are earlier than test rows, by the column “{{ column }}”.
  sample: This is a sample of the data set, and not a random one. Its figures cannot be set beside those of the whole.
  left_out: "{{ name }} is left out. {{ reason }}"
  short_training: >-
    The network trained for {{ training.epochs }} epochs on {{ training.images | whole }} images. On {{ thesis.TRAINING_IMAGES | whole }}
    images, the thesis trains ROLL for {{ thesis.ROLL_EPOCHS | map("whole") | join(" to ") }} epochs and the other losses for
    {{ thesis.OTHER_EPOCHS | map("whole") | join(" to ") }}. Counted in images seen, ours is {{ "{:.0%}".format(training.share_of_roll) }} and
    {{ "{:.0%}".format(training.share_of_others) }} of its shortest trainings, so a longer one may rank the losses otherwise.
  noisy_test: Under this protocol the test labels are as wrong as the training labels, so AUC falls with noise even for a perfect model.
  blend: "{{ loss }} has the training and tuning of all its members, which favours it."
  more_settings: "{{ loss }} was tuned over {{ settings }} settings and the others over {{ usual }}, which favours it."
  fewer_settings: '{{ loss }} tried {{ settings | counted("setting") }} and the others {{ usual }}. Give it a `grid`.'
  plain_recipe: >-
    One data set cannot choose how to regularise, so {{ losses | listed }} trained without it, while each published loss had
    what suits it best. Add more data sets for a fair comparison.
  older_settings: The published runs of {{ losses | listed }} had other settings than today's config gives them.
  skipped: "These did not run, since their packages were not installed: {{ losses | listed }}."
  all_published: All these runs come from the published results, and were not run again.
  some_published: Of the {{ total | whole }} runs, {{ runs | whole }} come from the published results. They are of {{ losses | listed }}.
  all_other_code: All these runs were trained by other code than this version's.
  some_other_code: >-
    Of the {{ total | whole }} runs, {{ runs | whole }} were trained by other code than this version's. They are of {{ losses | listed }}.
  uneven_seeds: >-
    Some learners or labels ran with more seeds than others. The ranking uses the {{ seeds | counted("seed") }} that all its
    learners have, and every difference uses the seeds that both its sides have.
  failed: >-
    Of the {{ runs | counted("run") }} that are ranked, {{ failed }} failed. No difference includes a failed run, and a learner's
    own score allows for how hard the others found the splits that it lacks.
  reason: "This is why {{ loss }} failed: {{ reason }}."
  gap: "These rank lower because they have no result on a whole data set: {{ losses | listed }}."

method:
  none: There is no interval and no test on {{ ranking.units | units(ranking.panel) }}.
  data_sets: >-
    Brackets hold {{ ranking.panel.results | confidence }} bootstrap intervals over {{ ranking.units | units(ranking.panel) }}, each a mean
    of {{ ranking.panel.seeds | counted("seed") }}. They are widened {{ widening | number(places=2) }} times, because those are few.
    Differences get Wilcoxon's test with Holm's correction for the number of comparisons, which the intervals lack.
  seeds: >-
    Brackets hold {{ ranking.panel.results | confidence }} bootstrap intervals over {{ ranking.units | counted("seed") }}. They are widened
    {{ widening | number(places=1) }} times, because the seeds are few and their splits overlap. Differences get Nadeau and
    Bengio's t-test with Holm's correction for the number of comparisons, which the intervals lack.
  family: The {{ size }} {{ name }} sets share rows, and count once.
  tasks: Each seed is a mean over {{ panel | subject }}, which share their rows.
  test_rows: Where the seeds share their test rows, the intervals do not cover the luck of those rows.
  star: A star marks the leader, and each learner that is not shown to be behind it.
  star_needs: With so many learners, it takes {{ needed }} data sets or more to show that one is behind.
  dagger: A dagger marks a difference that is more than chance explains.
  time: Times are processor seconds for one run, with its tuning.
  gpu: Those marked GPU are in part a GPU's seconds, and cannot be set beside the others.
  bold: The best of each column is in bold.
  unregularised: >-
    These runs have no regularisation unless it is named, which we call the “{{ ranking.plain.panel.protocol }}” protocol. So their
    gains are over a weaker {{ ranking.comparator }} than above.

verdict:
  on_claim: The thesis claims that {{ claim.text }}, and our verdict is “{{ verdict.word }}”.
  supported: “Supported” means that every comparison is as claimed, by more than chance explains.
  contradicted: “Contradicted” means that a comparison is on the wrong side of the claim's threshold, by more than chance explains.
  smaller than claimed: “Smaller than claimed” means that a difference is shown to be below the thesis's figure for it.
  no difference that matters: “No difference that matters” means that the lead over the closest rival is shown to be too small to matter.
  inconclusive: “Inconclusive” means that these runs give no firm verdict.
  cannot be judged: “Cannot be judged” means that the data is a sample that is not random.

evidence:
  weakest: For {{ compared }}, the {{ measure }} is {{ estimate | with_interval(true) }}, and the claim needs it to be {{ expected }}.
  smaller: It is shown to be under the thesis's {{ contrast.claimed | number }}.
  slight: It is shown to be within {{ contrast.margin }} of zero.
  uncorrected: That looks like the opposite, but it does not pass the test, which allows for the number of comparisons.
  unsized: The thesis gives no figure for that rival.
  held: The claim is shown to hold in {{ held }} of its {{ count }} comparisons.
  never: No run diverged, which leaves room for a rate of up to {{ bound | percent }}.
  of_a_study: This rests on a study without regularisation, under the “{{ protocol.name }}” protocol.
  failed: Some runs failed.
  sample: Some of the data is a sample that is not random.

needs:
  units: With more data like this, a firm verdict would take about {{ needed | units(panel) }}, where there are {{ count }}.
  runs: Ruling out a rate of {{ threshold | percent }} would take {{ needed | whole }} runs of each loss.
  other_data: No number of seeds would decide it, since they reuse the same rows. It would take a larger data set.
  an_interval: An interval would take at least {{ 2 | units(panel) }} with runs that did not fail.
  the_whole: It would take the whole data set, and this is a sample that is not random.

ladder:
  ends: >-
    We go from the “{{ first.panel.protocol }}” protocol to “{{ last.panel.protocol }}” in steps, like the rungs of a ladder. The advantage of
    roll-aoc is how much less AUC it loses to {{ noise }} than {{ rivals | listed }} do on average. It is
    {{ first.change_advantage | with_interval(true) }} at the start, and {{ last.change_advantage | with_interval(true) }} at the end.
    Every rung is measured on the same {{ first.panel.seeds | counted("seed") }}, so the ends can differ from figures that rest on more.
  largest: >-
    The rung that moves this most, by {{ shift | with_interval(true) }}, is {{ protocol.name }} ({{ protocol.description | in_passing }}).
  shown: The move is more than chance explains on {{ rungs | listed }}.
  unshown: On no single rung is the move more than chance explains.
  failed: Too many runs failed for the ladder to show anything.

real:
  cost: >-
    Over {{ count | counted("source") }}, real wrong labels cost {{ ranking.comparator }} {{ cost | with_interval }} of test {{ ranking | metric }}.
  won_back: >-
    The best learner, {{ loss }}, gains {{ clean | with_interval(true) }} even on the reference labels. Beyond that it gains
    {{ net | with_interval(true) }}, which is {{ "{:.0%}".format(share) }} of the cost.
  none_won_back: >-
    The best learner, {{ loss }}, gains {{ clean | with_interval(true) }} even on the reference labels. Beyond that it gains
    {{ net | with_interval(true) }}, so it is not shown to win back any of the cost.
  random_flips: >-
    If as many labels are flipped at random instead, the score of {{ ranking.comparator }} falls by {{ cost | with_interval }}.
    The learners' order under those flips has a rank correlation of {{ matched | with_interval }} with their order under
    the real labels, while their order with no wrong labels at all has one of {{ clean | with_interval }}.
    Under random flips, the other learners' mean gain over {{ ranking.comparator }} differs by
    {{ flattery | with_interval(true) }} from the real one.
  elsewhere: >-
    These {{ ranking.panel | subject }} also stand among the {{ whole | subject }}, with the same labels. There they ran under the
    “{{ whole.protocol }}” protocol, which has another budget than “{{ ranking.panel.protocol }}”. So {{ ranking.comparator }} scores
    {{ there | number }} there and {{ here | number }} here, and the gains over it differ.
  absent: "{{ source }} was not at hand, and so did not run. {{ remedy }}"
  sample: Of {{ source }} there is only a sample that is not random, so it is listed among the sources but enters no ranking.
  only_a_sample: Of {{ source }} there is only a sample that is not random.
  no_reference: "{{ source }} has reference labels for test rows only, so its cost of noise is unknown."

origin:
  all: Every run was trained by the code of commit `{{ commit }}`, with the command `{{ command }}`.
  some: The runs of {{ parts | listed }} were trained by the code of commit `{{ commit }}`, with the command `{{ command }}`.
  unrecorded: >-
    The runs of {{ parts | listed }} were trained by earlier code, which recorded its version but not its commit. The command
    that stands below asks for the same learners on the same data, but may not be the one that was typed.

rerun:
  nothing: No run can be set beside a published one.
  same: All {{ runs | counted("run") }} give the published test AUC, to the five decimals that are published.
  near: >-
    Over {{ runs | counted("run") }}, each learner's mean test AUC is within {{ mean | number(places=4) }} of the published one
    ({{ loss }} is furthest), and each single run is within {{ largest | number(places=4) }}.
  other_data: The data, the backbone or the splits are not the published ones, so expect a difference.
  rounding: >-
    The data and the splits are the published ones. Another processor, or another mix of runs in one job, rounds differently, and
    training magnifies that in single runs. Other settings or other code would show here too.
  unpaired: '{{ runs | counted("run") }} failed here or there, but not in both.'

# What stands above each table.
caption:
  scores: "{{ ranking.panel | setting }}: test {{ ranking | metric }} with {{ ranking | labels }}."
  won: A data set is won where the learner is ahead of {{ ranking.comparator }} with these labels.
  degradation: >-
    {{ ranking.panel | setting }}: test {{ ranking | metric }} by the labels trained on. The change is from
    {{ ranking.panel | labels_in(ranking.panel.baseline) }} to {{ ranking | labels }}, with its {{ ranking.panel.results | confidence }}
    interval. A learner can lose little because it starts low.
  other_labels: The other labels have their change in round brackets.
  causes: >-
    {{ ranking.panel | setting }}: gains in test {{ ranking | metric }} over {{ ranking.comparator }}, with {{ ranking | labels }} and
    without noise. The net gain is the first less the second, on the data that has both. It says how much better a learner bears
    wrong labels, though one that starts low has less to lose. The gain in {{ other | metric }} is with noise.
  guide: "{{ ranking.panel | setting }}: the learner with the highest test {{ ranking | metric }} in each situation."
  gains: >-
    {{ title }}: gain in test {{ ranking | metric }} over {{ ranking.comparator }}, paired by data set and seed. The CSV also has the intervals.
  data_sets: Each figure is a mean of {{ ranking.panel.seeds | counted("seed") }}, and the best of each row is in bold.
  families: In the last row, each family of data sets has one weight.
  labels: >-
    {{ ranking.panel | setting }}: test {{ ranking | metric }} by the labels trained on. After the ± stands a data set's standard
    deviation over {{ ranking.panel | seeds }}, averaged where there are several.
  metrics: >-
    {{ ranking.panel | setting }}: mean test metrics with {{ ranking | labels }}. TPR is the share of positives found when that share of the
    negatives is flagged, and FPR is the share of negatives flagged when 90% of the positives are found. The partial AUC covers FPRs
    up to 10%, on McClish's scale, where 0.5 is guessing and 1 is perfect. A run's seconds include its tuning.
  levers: >-
    {{ ranking.panel | setting }}: what each change adds to the test {{ ranking | metric }} of a network trained with
    {{ ranking.comparator }} on {{ ranking | labels }}, with a {{ ranking.panel.results | confidence }} interval.
  backbones: >-
    What each change adds to the test {{ ranking | metric }} of {{ ranking.comparator }} with {{ ranking | labels }}, starting from each
    backbone. Brackets hold {{ ranking.panel.results | confidence }} intervals over {{ seeds | counted("seed") }}.
  recipe_effects: >-
    {{ ranking.panel | subject }}: test {{ ranking | metric }} with {{ ranking | labels }}. Gains are over {{ ranking.comparator }}, first
    with the plain recipe for every loss (the “{{ ranking.plain.panel.protocol }}” protocol), and then with each loss's own.
  ingredients: >-
    {{ ranking.panel | setting }}: what each change adds to the same loss's test {{ ranking | metric }}, with {{ noise | listed }} unless a
    heading names other labels. The last column is what remains of a loss's lead when {{ ranking.comparator }} gets the change too.
  variants: >-
    The study {{ study.name }}, on {{ panel | setting }}, with {{ noise | listed }} and {{ panel.seeds | counted("seed") }}. The partial AUC
    covers false-positive rates (FPR) up to 20%, on McClish's scale, where 0.5 is guessing.
  training: >-
    {{ ranking.panel | setting }}: the course of training with {{ ranking | labels }}. The training FPR is against the training labels,
    wrong ones included. Runs that train together share their time.
  claims: Verdicts on {{ subjects | listed }}, each with the comparison that is least kind to the claim.
  literature: >-
    Published figures beside ours. Those on tables are the thesis's, and our mean changes here count each of its twelve tables
    once, as it does. SD is the standard deviation over seeds.
  ladder: >-
    An advantage is roll-aoc minus the mean of the other losses, both in test AUC with {{ noise }} and in the change from clean
    labels. A rung's effect can depend on the rungs before it.
  real_gains: >-
    Gain in test {{ ranking | metric }} over {{ ranking.comparator | described(ranking.panel.results) }}, when training on the real wrong labels.
  real_cost: >-
    The cost is the test {{ ranking | metric }} that is lost by training on the real labels in place of the reference. The net gain is
    the best learner's gain less its gain with no noise. The share won back is the net gain over the cost, where the cost is
    shown to be above zero. The best learner is picked on these same runs, which flatters it a little.
  real_labellers: >-
    Each learner's gain in test {{ ranking | metric }} over {{ ranking.comparator }} with the real labels, by what made them, and below that
    what the noise costs. Rules read the very text that the model reads, raters are people, and keywords were sought in records
    that the model does not see.
  real_flips: >-
    Training on matched labels, which have as many flips of each class as the real ones, but at random. Gains are the other
    learners' mean gain over {{ ranking.comparator }}. The correlation is Spearman's, between two orders of the learners within a
    source, where 1 is the same order and 0 is no relation.
  real_sources: >-
    For each source, how wrong its labels are, the test {{ ranking | metric }} of {{ ranking.comparator }} by the labels that it trained on,
    and the learner that did best on the real ones.
  real_tasks: Test {{ ranking | metric }} of each task with the real labels. The best of each row is in bold.
  real_left_out: The tasks that their counts left out, before anything was trained.
  real_claims: The thesis's claims under real noise, among the losses that ran here.
  wrong_labels: "{{ panel | subject }}: the measured share of labels that are wrong."
  changed_labels: "{{ panel | subject }}: the measured share of labels that the noise changed."
  failures: The runs that failed.
  learners: Each learner, and the digest of the code that trained it.
  recipes: >-
    The recipe that each loss took, named after the protocol whose optimiser it has. On each data set, that is the one which did
    best on the other families of data.
  budgets: The model that the losses train, and its budget. The config has any exceptions.
  data: Each data set, and the checksum of its prepared form.
  machines: Where the runs were trained.
  parts: The parts of the published results. Minutes are those of one core, or of the GPU, summed over the runs.
  agreement: Mean test AUC over all labels and seeds, here and as published.
