"""A forest and boosting in which a leaf has a value for each class, so that all classes share the trees."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeRegressor

from rollbench.base.randomness import stream
from rollbench.learners import boosting, forest
from rollbench.learners.trees import Trees, tree_nodes
from rollbench.model.fitting.joint.task import Task
from rollbench.model.predicting.joint_scorers import JointTrees

#: Leaves grow on a large table, so that no tree holds more values than this and a saved model stays small.
_MOST_VALUES = 40_000
#: No class is less likely than this part of its share, so one sure tree cannot rule it out.
_FLOOR = 0.05
#: Boosting shapes a tree on so many rows and columns of gradients at most. All of them set its values.
_ROWS_A_TREE, _SKETCHED = 2000, 6
#: In a leaf of a rare class, Newton's step would overshoot by far.
_LONGEST_STEP = 5


def _numbered(tree: Any) -> Trees:
    """From scikit-learn's tree to one that gives the number of a row's leaf."""
    is_leaf = tree.children_left < 0
    nodes = tree_nodes(
        is_leaf,
        tree.threshold,
        feature=tree.feature,
        left=tree.children_left,
        right=tree.children_right,
        value=is_leaf.cumsum() - 1,
        missing_left=tree.missing_go_to_left,
    )
    return Trees.of([nodes])


def _shrunk(tree: Any, shrinkage: float) -> np.ndarray:
    """Each leaf's shares of the classes, by hierarchical shrinkage as in `learners.forest`."""
    shares, level = tree.value[:, 0], np.zeros(1, dtype=np.intp)
    shrunk = shares.copy()
    while len(splits := level[tree.children_left[level] >= 0]):
        level = np.concatenate([tree.children_left[splits], tree.children_right[splits]])
        parents = np.tile(splits, 2)
        damping = 1 + shrinkage / tree.n_node_samples[parents, None]
        shrunk[level] = shrunk[parents] + (shares[level] - shares[parents]) / damping
    return np.asarray(shrunk[tree.children_left < 0].clip(0))


def forests(settings: Sequence[forest.Method.Params], task: Task) -> Iterator[JointTrees]:
    grown: dict[forest.Method.Params, RandomForestClassifier] = {}
    floor = _FLOOR * task.shares
    for params in settings:
        if (shape := params.model_copy(update={"shrinkage": 0})) not in grown:
            rows = min(len(task.train.labels), params.rows_per_tree)
            grown[shape] = RandomForestClassifier(
                params.trees,
                min_samples_leaf=max(params.leaf_size, rows * task.class_count // _MOST_VALUES),
                max_samples=rows,
                random_state=task.seed,
            ).fit(task.train.features, task.train.labels, task.train.weights)
        trees = [estimator.tree_ for estimator in grown[shape].estimators_]
        spread = np.eye(task.class_count)[grown[shape].classes_]
        values = ((_shrunk(tree, params.shrinkage) @ spread + floor) / len(trees) for tree in trees)
        yield JointTrees(tuple(map(_numbered, trees)), tuple(own.astype(np.float32) for own in values), True)


def boosted(settings: Sequence[boosting.Method.Params], task: Task) -> Iterator[JointTrees]:
    return (_boost(params, task) for params in settings)


def _boost(params: boosting.Method.Params, task: Task) -> JointTrees:
    """Trees are shaped on a random sketch of the gradients, after Iosipoi and Vakhrushev (2022)."""
    generator, features = stream(task.seed, "rows"), np.ascontiguousarray(task.train.features)
    rows, counts = len(features), task.counts.astype(np.float32)
    targets = np.eye(task.class_count, dtype=np.float32)[task.train.labels]
    start = np.log(task.shares).astype(np.float32)
    scores, checked = np.tile(start, (rows, 1)), np.tile(start, (len(task.validation.labels), 1))
    sampled = min(rows, _ROWS_A_TREE)
    grower = DecisionTreeRegressor(
        max_leaf_nodes=params.leaves,
        min_samples_leaf=min(params.leaf_size, max(sampled // (4 * task.class_count), 1)),
        max_features=params.feature_share,
        random_state=np.random.RandomState(task.seed),
    )
    trees, values, losses = list[Trees](), [], {}
    while len(trees) < params.rounds:
        chances = softmax(scores, axis=1)
        errors, sample = targets - chances, generator.choice(rows, sampled, replace=False)
        sketch = np.linalg.qr(generator.normal(size=(task.class_count, _SKETCHED)))[0]
        tree = _numbered(grower.fit(features[sample], errors[sample] @ sketch, counts[sample]).tree_)
        leaves = tree.score(features).astype(np.intp)
        in_leaf = sparse.csc_array((counts, leaves, np.arange(rows + 1)))
        newton = in_leaf @ errors / (in_leaf @ (chances * (1 - chances)) + params.ridge + 1e-6)
        step = params.step * newton.clip(-_LONGEST_STEP, _LONGEST_STEP)
        scores += step[leaves]
        checked += step[tree.score(task.validation.features).astype(np.intp)]
        values.append(step if trees else step + start)
        trees.append(tree)
        if len(trees) % params.validate_every == 0 or len(trees) == params.rounds:
            losses[len(trees)] = task.loss(checked)
    best = min(losses, key=losses.__getitem__)
    return JointTrees(tuple(trees[:best]), tuple(values[:best]))
