"""scikit-learn's random forest as it ships: the control for what shrinkage adds to `forest`."""

from sklearn.ensemble import RandomForestClassifier

from rollbench.base.settings import Count, Settings
from rollbench.learners.classical import Classical, Rows
from rollbench.learners.forest import shrunk
from rollbench.learners.trees import Trees


class Method(Classical):
    class Params(Settings):
        trees: Count = 100

    def train(self, params: Params, train: Rows, validation: Rows, seed: int) -> Trees:
        forest = RandomForestClassifier(params.trees, n_jobs=self.training.threads, random_state=seed)
        return shrunk(forest.fit(train.features, train.labels, train.weights), shrinkage=0)
