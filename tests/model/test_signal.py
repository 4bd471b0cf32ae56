"""Text, images, many-valued categories, codes and timestamps keep their signal, and leak no label."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from own_tables import cheap_learner, make_backbone, make_photos, tickets
from PIL import Image
from sklearn.metrics import roc_auc_score
from text_fixtures import WORDS, make_sentence_model

from rollbench import Classifier, UserError, load_model
from rollbench.bench.sources.collections.user_tables import as_prepared
from rollbench.learners.data import TEST, TRAIN
from rollbench.learners.summaries import fit_summaries
from rollbench.learners.summarising import fit_runs
from rollbench.model.fitting.folds import folds
from rollbench.tables import own_table
from rollbench.tables.columns import text_column
from rollbench.tables.columns.codes import look_like_codes
from rollbench.tables.reading.options import TableOptions

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def auc_on_second_half(rows, labels, learner="logistic"):
    half = len(labels) // 2
    fitted = Classifier(learner).fit(rows[:half], labels[:half])
    return roc_auc_score(labels[half:], fitted.predict_proba(rows[half:])[:, 1])


def read(table, folder, trial=False, **options):
    table.to_csv(folder / "table.csv", index=False)
    return own_table.read(TableOptions(path=str(folder / "table.csv"), target="y", **options), trial)


@pytest.mark.parametrize(
    ("words", "telling", "space"),
    [
        (("please", "order", "late", "thanks", "parcel"), "refund", " "),
        (("कृपया", "देर", "आज", "सामान", "धन्यवाद"), "वापसी", " "),
        (("订单", "谢谢", "今天", "包裹", "迟到"), "退款", ""),
    ],
)
def test_text_is_found_and_used_in_any_script(words, telling, space):
    rows, urgent = tickets(400, words=words, telling=telling)
    rows["text"] = rows.text.str.replace(" ", space).where(rows.index % 50 > 0)
    assert auc_on_second_half(rows, urgent) > 0.85


@pytest.mark.parametrize("written", ["s{}".format, lambda shop: shop + 1, lambda shop: shop * 7919 % 10007])
def test_hundreds_of_shops_keep_their_signal_as_words_or_as_codes(written):
    generator = np.random.default_rng(0)
    shops, risks = generator.integers(150, size=6000), generator.choice([0.02, 0.6], 150, p=[0.8, 0.2])
    labels = generator.random(6000) < risks[shops]
    rows = pd.DataFrame({"shop": [written(shop) for shop in shops]})
    assert auc_on_second_half(rows, labels) > roc_auc_score(labels[3000:], risks[shops[3000:]]) - 0.03


@pytest.mark.parametrize("seed", range(5))
def test_counts_ages_and_round_amounts_are_no_codes(seed):
    generator = np.random.default_rng(seed)
    columns = [
        generator.poisson(30, 3000),
        generator.geometric(0.2, 3000),
        generator.normal(45, 12, 3000).round(),
        generator.integers(18, 80, 3000),
        generator.lognormal(3, 0.7, 3000).round() * 50,
    ]
    assert not any(look_like_codes("x", values.astype(float)) for values in columns)
    assert look_like_codes("ROLE_CODE", generator.integers(5, size=3000).astype(float))


def test_the_dry_run_names_codes_and_a_stated_kind_is_obeyed(tmp_path):
    table = pd.DataFrame({"zip": np.arange(200) % 40 + 9000, "y": np.arange(200) % 7 == 0})
    assert "40 categories" in read(table, tmp_path).explain()
    assert as_prepared(read(table, tmp_path, kinds={"zip": "number"})).sparse is None


@pytest.mark.parametrize(("part", "risky"), [("hour", range(5)), ("day_of_week", (5, 6)), ("month", (12, 1))])
def test_a_timestamps_cycles_are_features(part, risky):
    generator = np.random.default_rng(0)
    when = pd.Timestamp("2020-01-01") + pd.to_timedelta(generator.integers(1200 * 86400, size=2000), "s")
    is_risky = getattr(when, part).isin(risky)
    labels = generator.random(2000) < np.where(is_risky, 0.6, 0.02)
    best = roc_auc_score(labels[1000:], is_risky[1000:])
    assert auc_on_second_half(pd.DataFrame({"when": when}), labels) > best - 0.04


@pytest.fixture(scope="module")
def noise(tmp_path_factory):
    """Labels that have nothing to do with a text, or with a category of two rows a value."""
    generator, folder = np.random.default_rng(0), tmp_path_factory.mktemp("noise")
    texts = [
        " ".join(generator.choice([a + b for a in "abcdefghij" for b in "klmnopqrst"], 6)) for _ in range(800)
    ]
    table = pd.DataFrame({"text": texts, "card": [f"c{n // 2}" for n in range(800)]})
    return read(table.assign(y=generator.random(800) < 0.3), folder)


def test_a_training_row_is_never_scored_by_its_own_label(noise):
    run = folds(noise, 0)[0]
    summaries, scores = fit_summaries(noise.arrays, run)
    train = run.rows(TRAIN)
    assert len(summaries) == 2
    for summary, left_out in zip(summaries, scores.T, strict=True):
        assert roc_auc_score(run.labels[train], summary.score(noise.inputs[train])) > 0.85
        assert roc_auc_score(run.labels[train], left_out[train]) == pytest.approx(0.5, abs=0.1)


def test_no_test_label_counts(noise):
    run = folds(noise, 0)[0]
    others_flipped = replace(run, labels=np.where(run.parts == TEST, 1 - run.labels, run.labels))
    _, scores = fit_summaries(replace(noise.arrays, labels=1 - noise.labels), others_flipped)
    np.testing.assert_array_equal(scores, fit_summaries(noise.arrays, run)[1])


def test_runs_on_both_sides_of_enough_positives_train_together(noise, monkeypatch):
    monkeypatch.setattr("rollbench.learners.summaries._ENOUGH_FOR_EACH", 100)
    data, (many, few) = replace(noise.arrays, terms=[], categories=[(0, 5), (5, 50)]), folds(noise, 0)[:2]
    few = replace(few, labels=few.labels * (np.arange(800) % 4 == 0))
    fits = dict(fit_runs(cheap_learner("bce"), data, [many, few]))
    assert [len(fits[run].scorer.summaries) for run in (many, few)] == [3, 1]


def test_a_texts_score_is_never_turned_upside_down(noise):
    data = replace(noise.arrays, categories=[])
    runs = folds(noise, 0) + folds(noise, 1)
    for run, fitted in fit_runs(cheap_learner("logistic"), data, runs):
        of_text = fitted.scorer.summaries[0].score(data.inputs[run.rows(TEST)])
        assert np.corrcoef(of_text, fitted.test_scores)[0, 1] == pytest.approx(1)


def test_a_network_learns_the_same_alone_as_beside_other_runs(noise):
    runs = folds(noise, 0)[:2]
    together, alone = (dict(fit_runs(cheap_learner("bce"), noise.arrays, some)) for some in (runs, runs[1:]))
    np.testing.assert_allclose(together[runs[1]].test_scores, alone[runs[1]].test_scores, atol=1e-3)
    tested = noise.inputs[runs[1].rows(TEST)]
    np.testing.assert_allclose(together[runs[1]].scorer.score(tested), alone[runs[1]].test_scores, atol=1e-3)


def test_repeated_texts_stay_in_one_part(tmp_path):
    rows, urgent = tickets(200, words=[f"w{letter}" for letter in "abcdefghijklmnop"])
    table = rows[["text"]].assign(y=urgent)
    prepared = as_prepared(read(pd.concat([table, table[urgent]]), tmp_path))
    assert prepared.groups[200:].tolist() == prepared.groups[:200][urgent].tolist()
    assert prepared.about.kind == "text"


def test_a_large_tables_texts_keep_their_weightiest_terms(tmp_path, monkeypatch):
    rows, urgent = tickets(100)
    whole = as_prepared(read(rows.assign(y=urgent), tmp_path)).sparse.toarray()
    monkeypatch.setattr(text_column, "_MOST_VALUES", 1000)
    cut = as_prepared(read(rows.assign(y=urgent), tmp_path)).sparse
    assert cut.nnz == 1000
    np.testing.assert_array_equal(np.sort(cut.toarray())[:, -10:], np.sort(whole)[:, -10:])


def test_a_sentence_model_is_used_and_pinned(tmp_path):
    pytest.importorskip("transformers")
    folder = make_sentence_model(tmp_path / "sentences")
    rows, urgent = tickets(100, words=WORDS[:5], telling=WORDS[5])
    fitted = Classifier("logistic", embed=str(folder)).fit(rows, urgent)
    fitted.save(tmp_path)
    assert fitted.model_.scorer.members[0].summaries[0].dense_weights.any()
    np.testing.assert_allclose(
        load_model(tmp_path).predict(rows).probability, fitted.predict_proba(rows)[:, 1]
    )
    assert json.loads((tmp_path / "model/model.json").read_text())["encoder"]["columns"][0]["embedder"][
        "revision"
    ]

    (folder / "model.safetensors").write_bytes(b"other weights")
    text_column._sentence_model.cache_clear()
    with pytest.raises(UserError, match="weights"):
        load_model(tmp_path).predict(rows)
    with pytest.raises(UserError, match="--kind"):
        Classifier(embed=str(folder)).fit(rows[["age"]], urgent)


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    return make_backbone(tmp_path_factory.mktemp("backbone"))


@pytest.fixture
def photos(tmp_path):
    make_photos(tmp_path, 24)
    paths = sorted(path.relative_to(tmp_path).as_posix() for path in tmp_path.glob("*/*"))
    return pd.DataFrame({"photo": paths, "y": [path.startswith("red") for path in paths]})


def test_paths_start_from_the_tables_folder_and_an_empty_cell_is_a_gap(photos, backbone, tmp_path):
    photos.loc[0, "photo"] = None
    prepared = as_prepared(read(photos, tmp_path, embed=backbone))
    assert np.isnan(prepared.features).all(1).tolist() == [True] + [False] * 23
    assert (prepared.about.kind, prepared.about.blocks) == ("image", [(0, prepared.features.shape[1])])


def test_names_of_images_that_are_elsewhere_are_set_aside(photos, tmp_path):
    table = photos.assign(photo="elsewhere/" + photos.photo, x=np.arange(24) % 5)
    assert as_prepared(read(table, tmp_path)).about.feature_names == ["x"]


@pytest.mark.parametrize("trial", [False, True])
@pytest.mark.parametrize("fault", ["missing", "cut short", "no image", "too large"])
def test_a_bad_image_is_named(photos, backbone, tmp_path, monkeypatch, fault, trial):
    path = tmp_path / "grey/3.png"
    if fault == "missing":
        path.unlink()
    elif fault == "too large":
        monkeypatch.setattr("rollbench.embedding.pictures.MOST_PIXELS", 9999)
        Image.new("L", (100, 100)).save(path)
    else:
        path.write_bytes(path.read_bytes()[:200] if fault == "cut short" else b"<html>")
    with pytest.raises(UserError, match=r"line \d+: 'grey/3.png'"):
        read(photos, tmp_path, trial, embed=backbone)


@pytest.mark.on_request
def test_the_hubs_models_embed_text_and_images_together(photos, tmp_path):
    table = photos.assign(text=tickets(24)[0].text)
    images, text = read(table, tmp_path, embed="all-MiniLM-L6-v2").encoder.columns
    assert (images.size, text.size) == (384, 384)
    assert len(images.embedder.revision) == len(text.embedder.revision) == 40
