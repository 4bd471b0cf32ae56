"""What ties rows together is found, and what does not is left alone."""

import numpy as np
import pandas as pd
import pytest
import tied_tables
from PIL import Image
from scipy import sparse
from sklearn import datasets
from sklearn.metrics import roc_auc_score
from tied_tables import as_table

from rollbench.tables.columns import image_column
from rollbench.tables.reading.columnar import read_frame
from rollbench.tables.ties import trial
from rollbench.tables.ties.groups import renumbered, surplus
from rollbench.tables.ties.likeness import by_embedding
from rollbench.tables.ties.split import Split, dealt
from rollbench.tables.ties.texts import text_copies


def share_seen(split, table, column="truth"):
    """Of the rows, how many are tested by a fit that has seen a row with their value."""
    folds, values = split.folds(table.y.to_numpy(), 5, 0), table[column].to_numpy()
    tests = [folds == fold for fold in np.unique(folds)]
    return sum(np.isin(values[test], values[split.apart_from(test)]).sum() for test in tests) / len(table)


def found(table):
    about = table.about
    return {"ids": about.tied_by, "is_ordered": table.order is not None, "leaks": about.leaks}


NOTHING = {"ids": [], "is_ordered": False, "leaks": []}


@pytest.fixture
def generator():
    return np.random.default_rng(0)


@pytest.fixture
def plain(generator):
    table = pd.DataFrame(generator.normal(size=(1000, 4)).round(2)).add_prefix("x")
    return table.assign(y=1 * (table.x0 + generator.normal(size=1000) > 1.5))


@pytest.mark.parametrize(
    "name",
    ["texts_with_links", "texts_with_a_changed_word", "texts_beside_likes", "embeddings", "annotators"],
)
def test_copies_are_held_out_together_whatever_the_future(generator, name):
    table = getattr(tied_tables, name)(generator)
    ties = as_table(table)
    assert share_seen(ties.certain, table) < 0.04
    assert table.groupby(ties.certain.groups).truth.nunique().max() == 1
    assert found(ties) == NOTHING


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("jittered_rows", None),
        ("rows_with_a_changed_cell", None),
        ("patients_without_id", None),
        ("patients", "patient"),
        ("numbered_customers", "customer"),
    ],
)
def test_ids_are_held_out_for_the_cautious_future_alone(generator, name, column):
    table = getattr(tied_tables, name)(generator)
    ties = as_table(table)
    assert found(ties) == NOTHING | {"ids": [column]}
    assert share_seen(ties.cautious, table) < 0.02 < 0.9 < share_seen(ties.certain, table)


@pytest.mark.parametrize("options", [{"id": "patient"}, {"ignore": ["patient"]}])
def test_an_id_that_is_no_feature_ties_rows_too(generator, options):
    assert as_table(tied_tables.patients(generator), **options).about.tied_by == ["patient"]


@pytest.mark.parametrize(("name", "is_feature"), [("annotator", False), ("Rater ID", False), ("who", True)])
def test_a_row_for_each_annotator_is_a_copy_under_any_name(generator, name, is_feature):
    ties = as_table(tied_tables.annotators(generator).rename(columns={"annotator": name}))
    assert ties.about.copies == 400
    assert (name in [column.name for column in ties.encoder.columns]) == is_feature


def test_a_given_group_leaves_nothing_to_find(generator):
    assert found(as_table(tied_tables.patients(generator), group="patient")) == NOTHING


@pytest.mark.parametrize("times", [1, 6])
def test_copies_and_the_groups_that_they_cross_are_both_held_out(generator, times):
    table = pd.concat([tied_tables.texts(generator)] * times, ignore_index=True)
    table["user"] = generator.integers(45, size=len(table))
    split = as_table(table, group="user").cautious
    assert share_seen(split, table) == share_seen(split, table, "user") == 0
    folds = split.folds(table.y.to_numpy(), 5, 0)
    assert min(split.apart_from(folds == fold).mean() for fold in np.unique(folds)) > 0.3


@pytest.mark.parametrize(("name", "column"), [("dated_bursts", "date"), ("drifting_sensor", None)])
def test_an_order_in_time_is_found(generator, name, column):
    ties = as_table(getattr(tied_tables, name)(generator))
    assert (found(ties), ties.about.ordered_by) == (NOTHING | {"is_ordered": True}, column)


def test_what_new_rows_will_have_too_is_no_tie(generator, plain):
    regions = generator.integers(15, size=1000)
    risks = plain.x0 + generator.normal(size=15)[regions] * 0.7 + generator.normal(size=1000)
    table = plain.assign(
        y=1 * (risks > 1.5),
        region=[f"r{number}" for number in regions],
        shop_id=generator.integers(200, size=1000),
        date=pd.date_range("2024-01-01", periods=1000).strftime("%Y-%m-%d"),
        born=generator.integers(1940, 2005, size=1000),
    )
    for ordered in (table, table.sort_values("y"), table.sort_values("x0")):
        ties = as_table(ordered)
        assert (found(ties), ties.about.copies) == (NOTHING, 0)


@pytest.mark.parametrize("load", [datasets.load_breast_cancer, datasets.load_wine, datasets.load_iris])
def test_a_good_measurement_is_no_leak(load):
    table, classes = load(return_X_y=True, as_frame=True)
    assert found(as_table(table.assign(y=1 * (classes == 0)))) == NOTHING


LEAKS = {
    "amount": lambda truth, generator: truth * generator.integers(5, 99, len(truth)),
    "blurred": lambda truth, generator: truth + generator.normal(0, 0.1, len(truth)),
    "gaps": lambda truth, generator: np.where(truth, np.nan, generator.normal(size=len(truth))),
    "status": lambda truth, generator: np.array(list("abcdef"))[generator.integers(3, size=1000) * 2 + truth],
    "note": lambda truth, generator: np.where(truth, tied_tables.sentences(generator, len(truth)), ""),
}


@pytest.mark.parametrize("wrong", [0, 0.08])
@pytest.mark.parametrize("name", LEAKS)
def test_a_leak_is_named_though_some_labels_are_wrong(generator, plain, name, wrong):
    leak = LEAKS[name](plain.y.to_numpy(), generator)
    table = plain.assign(leak=leak, y=plain.y ^ (generator.random(1000) < wrong))
    assert found(as_table(table)) == NOTHING | {"leaks": ["leak"]}


def test_a_leak_hides_no_id(generator):
    table = tied_tables.patients(generator)
    assert found(as_table(table.assign(leak=table.y))) == NOTHING | {"ids": ["patient"], "leaks": ["leak"]}


def copies_among(texts):
    return text_copies(read_frame(pd.DataFrame({"text": texts})).column(0))[0]


def test_a_shared_footer_or_an_empty_cell_makes_no_copy(generator):
    footer = tied_tables.sentences(generator, 1, 60)[0]
    texts = [f"{text} {footer}" for text in tied_tables.sentences(generator, 300, 6)]
    assert surplus(copies_among([*texts, "", "", "n/a", "n/a"])) == 0


def test_copies_are_found_in_a_script_without_spaces(generator):
    texts = ["".join(map(chr, row)) for row in generator.integers(0x4E00, 0x5A00, (100, 30))]
    groups = copies_among(texts + [f"{text[:-2]}。谢谢" for text in texts])
    assert np.array_equal(groups[:100], groups[100:])
    assert surplus(groups) == 100


def test_rewritten_texts_are_held_out_for_the_cautious_future(generator):
    table = tied_tables.texts(generator)
    table["text"] = table.text + " " + tied_tables.sentences(generator, len(table), 8)
    ties = as_table(table)
    assert found(ties) == NOTHING | {"ids": [None]}
    assert share_seen(ties.cautious, table) < 0.1


def test_an_image_of_another_size_and_exposure_has_the_same_sketch(generator):
    coarse = [Image.fromarray(each) for each in generator.normal(size=(60, 6, 6)).astype(np.float32)]
    sizes = [(64, 1), (90, 3)]
    frames = [
        light * np.asarray(image.resize((side, side)))[None] for side, light in sizes for image in coarse
    ]
    groups = by_embedding(np.array([image_column._sketch(frame) for frame in frames]))
    assert np.array_equal(groups, np.tile(np.arange(60), 2))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_near_vectors_are_found_among_thousands(generator, form):
    vectors = generator.normal(size=(2000, 300)).astype(np.float32)
    groups = by_embedding(form(np.vstack([vectors, vectors[:500] + generator.normal(0, 0.05, (500, 300))])))
    assert (groups[:500] == groups[2000:]).mean() > 0.98
    assert surplus(groups[:2000]) == 0


@pytest.mark.parametrize("seed", range(5))
def test_folds_keep_groups_whole_and_each_has_both_classes(seed):
    generator = np.random.default_rng(seed)
    groups = renumbered(generator.geometric(0.1, 400))
    labels = 1 * (generator.random(400) < 0.3)
    table = pd.DataFrame({"fold": dealt(groups, labels, 5, seed), "y": labels})
    assert table.groupby(groups).fold.nunique().max() == 1
    assert table.groupby("fold").y.nunique().tolist() == [2] * 5


def test_a_group_with_most_of_a_class_is_not_held_out():
    labels, rows = np.repeat([1, 0], [10, 90]), np.arange(100)
    split = Split(rows).with_tie(np.where(rows < 6, 0, rows // 2), labels)
    assert (surplus(split.groups[:6]), surplus(split.groups[6:])) == (0, 47)


def test_the_trial_measures_the_auc_of_scikit_learn(generator):
    scores, labels = generator.integers(9, size=200), generator.integers(2, size=200)
    shares = trial._placements(scores, labels)
    for label in (0, 1):
        assert shares[labels == label].mean() == pytest.approx(roc_auc_score(labels, scores))
