"""In one job, a blend's members are also the learners of the same settings."""

import pandas as pd
from in_process import run_target

from rollbench.learners import forest

BRIEF = {
    "device": "cpu",
    "datasets": ["haberman"],
    "losses": ["logistic", "forest", "boosting", "few-trees", "blend"],
    "loss_settings": {"few-trees": {"extends": "forest", "params": {"trees": 5}}},
    "seeds": 1,
    "noise": {"symmetric": [0.2], "asymmetric": []},
}


def test_a_member_trains_once_and_gets_the_runs_that_it_would_alone(tmp_path, monkeypatch):
    grown, grow = [], forest.Method.candidates
    monkeypatch.setattr(forest.Method, "candidates", lambda *given: grown.append(1) or grow(*given))
    metrics, forests = {}, {}
    for size in (1, 5):
        (tmp_path / str(size)).mkdir()
        monkeypatch.chdir(tmp_path / str(size))
        grown.clear()
        metrics[size], forests[size] = run_target(BRIEF, learners_per_job=size), len(grown)
    assert forests == {1: 6, 5: 4}
    assert (metrics[5].seconds > 0).all()
    pd.testing.assert_frame_equal(*(own.drop(columns=["seconds", "versions"]) for own in metrics.values()))
