"""The manual's links, and the examples that no guide's own test runs."""

import base64
import re

import numpy as np
import pandas as pd
import pytest
import yaml
from in_process import new_grid, run_target
from sklearn.ensemble import RandomForestClassifier
from small_runs import problem, runs_of, trained, training_of

from rollbench.base.locations import PUBLISHED, ROOT
from rollbench.bench.experiment.config import load_config
from rollbench.bench.launch.reports import Reports
from rollbench.bench.planning.published import parts
from rollbench.bench.runs.keys import KEYS
from rollbench.learners.data import TEST, TRAIN

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_links_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name}" not in readme] == []


def shrunk_forest(features, labels, shrinkage=25, seed=0):
    forest = RandomForestClassifier(criterion="entropy", random_state=seed).fit(features, labels)
    for tree in (estimator.tree_ for estimator in forest.estimators_):
        shares = tree.value.copy()
        for parent, rows in enumerate(tree.n_node_samples):
            for child in {tree.children_left[parent], tree.children_right[parent]} - {-1}:
                step = (shares[child] - shares[parent]) * rows / (rows + shrinkage)
                tree.value[child] = tree.value[parent] + step
    return forest


def test_our_forest_is_scikit_learns_with_its_leaves_shrunk_towards_their_parents():
    data = problem()
    run = runs_of(data, seeds=[4])[1]
    (ours,) = trained(data, [run], training_of("forest", grid={"shrinkage": [25]}))
    forest = shrunk_forest(data.features[run.rows(TRAIN)], run.labels[run.rows(TRAIN)], seed=4)
    assert forest.predict_proba(data.features[run.rows(TEST)])[:, 1] == pytest.approx(ours.test_scores)


def test_every_column_of_the_metrics_is_explained_and_follows_from_the_scores(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    metrics = run_target(datasets=["haberman"], losses=["logistic"], seeds=1)
    page = (ROOT / "docs/outputs.md").read_text(encoding="utf-8")
    assert [column for column in metrics if f"`{column}`" not in page] == []
    exec(blocks("docs/outputs.md", "python")[0], {"print": (printed := []).append})
    assert np.allclose(printed[0], metrics.test_auc)


def test_the_example_of_new_names_selects_them():
    grid = new_grid(yaml.safe_load(blocks("docs/configuration.md", "yaml")[0]))
    jobs = [grid.training_job(*packet) for packet in Reports(grid).target("results").packets]
    trainings = {(job.dataset, order.loss): order.training for job in jobs for order in job.orders}
    mild = trainings["pima-wide", "gce-mild"]
    assert (mild.model.hidden, mild.params["k"], mild.epochs) == ([128, 128], 0.3, 600)
    assert trainings["pima", "focal-5"].params["gamma"] == 5


def test_the_config_that_the_published_report_offers_reruns_a_slice_on_a_cpu(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = PUBLISHED.with_name("report.html").read_text(encoding="utf-8")
    offered = dict(re.findall(r'download="([^"]*)\.yaml" href="data:[^,]*,([^"]*)"', page))
    configs = {name: yaml.safe_load(base64.b64decode(content)) for name, content in offered.items()}
    assert len(configs) == len(parts()) and all(load_config(one).device == "auto" for one in configs.values())
    few = {"losses": ["bce"], "protocols": ["controlled"], "studies": [], "seeds": 1}
    few["noise"] = {"asymmetric": [], **configs["keel--config"]["published"]["parts"]["keel"]["noise"]}
    metrics = run_target(configs["keel--config"], few, folder="results/slices/glass2").set_index(KEYS)
    published = pd.read_parquet(PUBLISHED).set_index(KEYS).loc[metrics.index]
    assert set(metrics.device) == {"cpu"} and metrics.split_checksum.equals(published.split_checksum)
    assert metrics.test_auc.mean() == pytest.approx(published.test_auc.mean(), abs=0.03)
