import subprocess
import sys

import numpy as np
import pytest

from rollbench.base.errors import UserError
from rollbench.bench.about import About
from rollbench.bench.conditions.drawing import Split
from rollbench.bench.conditions.splits import split_rows
from rollbench.bench.prepared import Prepared
from rollbench.bench.sources.collection import DataSettings, Files, Places
from rollbench.bench.sources.collections.keel import packaged_folder
from rollbench.bench.sources.fetching.inputs import local
from rollbench.bench.sources.jobs import plan_preparation
from rollbench.bench.sources.prepare import prepare
from rollbench.bench.sources.registry import check_places, collections, loaders
from rollbench.learners.data import TRAIN

# Rows, positives, features and the start of the checksum. The published results are tied to that checksum.
PACKAGED = {
    "abalone19": (4_174, 32, 10, "76646e2da237"),
    "yeast4": (1_484, 51, 8, "f77fda20175f"),
    "ecoli3": (336, 35, 7, "fff562470d61"),
    "car-good": (1_728, 69, 21, "83b1d598c072"),
    "flare-F": (1_066, 43, 42, "57e7d94acbb3"),
    "page-blocks0": (5_472, 559, 10, "fc4b45d3d502"),
    "pima": (768, 268, 8, "76560843bddc"),
    "saheart": (462, 160, 10, "5409f4bfc93a"),
    "vehicle1": (846, 217, 18, "411f9d66b974"),
    "haberman": (306, 81, 3, "8f129275b112"),
    "kr-vs-k-three": (28_056, 81, 40, "dbfde5f6a311"),
    "contraceptive": (1_473, 333, 9, "b2d23305c335"),
    "splice-ei": (3_190, 767, 287, "269660856fa5"),
    "pc1": (1_109, 77, 21, "e8b7037521f1"),
    "kc1": (2_109, 326, 21, "1a51ee464a10"),
    "cm1": (498, 49, 21, "59b7e6de0ba2"),
    "ada": (4_147, 1029, 48, "525d1f35d320"),
    "hiva": (3_845, 135, 1617, "5b025cf215fb"),
    "satimage": (6_435, 626, 36, "11835ec5229c"),
    "german": (1_000, 300, 61, "11c0f8cfa332"),
    "fars-possible": (57_643, 8674, 198, "dab00a3059b6"),
    "stroke": (4_981, 248, 19, "074e4d3cca33"),
    "wine-white-low": (4_898, 183, 11, "c83a9d6f510b"),
    "us-crime": (1_994, 150, 122, "398a74243bbc"),
    "skillcraft-bronze": (3_340, 167, 18, "538cb932c1b2"),
}
DOWNLOADED = {
    "mammography": (11_183, 260, 6, "d3b8f1440f25"),
    "wilt": (4_819, 257, 5, "ed80c2228c49"),
    "bank-campaign": (41_188, 4640, 62, "8d0e719be811"),
    "celeba-bald": (202_599, 4547, 39, "dd3364311519"),
    "aloi": (49_534, 1508, 27, "073c15f1171d"),
    "internet-ads": (1_966, 368, 1555, "803bbe39d14d"),
    "cardiotocography": (2_114, 466, 21, "8725dbfc56cd"),
    "steel-fault": (1_941, 673, 27, "a68d9dc1c7e1"),
    "letter-outlier": (1_600, 100, 32, "a743ae7a36f2"),
    "activemq-5.8.0": (3_420, 206, 65, "5ea528c1d047"),
    "camel-2.11.0": (8_846, 192, 65, "5d40e1334953"),
    "derby-10.5.1.1": (2_705, 383, 65, "a6993985c6f6"),
    "groovy-1_6_BETA_2": (884, 76, 65, "4dee23c6949a"),
    "hbase-0.95.2": (1_834, 483, 65, "8f5ed1f1055b"),
    "hive-0.12.0": (2_662, 213, 65, "675555ba978d"),
    "jruby-1.7.0.preview1": (1_614, 87, 65, "6087967c3938"),
    "lucene-3.1": (2_806, 107, 65, "9cc7b57cc5a7"),
    "wicket-1.5.3": (2_578, 105, 65, "d08f963a8469"),
}
CUTS = {
    "kr-vs-k-three",
    "contraceptive",
    "splice-ei",
    "satimage",
    "fars-possible",
    "wine-white-low",
    "us-crime",
    "skillcraft-bronze",
}


def load(name, places=None):
    places = places or Places()
    return prepare(plan_preparation(DataSettings(collection=loaders(places)[name].name, name=name), places))


def summary(data):
    return len(data.labels), data.labels.sum(), data.features.shape[1], data.checksum()[:12]


@pytest.fixture
def copies(reference_material):
    return Places(
        sources={name: str(reference_material / "data/tables" / name) for name in ("adbench", "jira")}
    )


@pytest.mark.parametrize("name", PACKAGED)
def test_a_packaged_table_has_its_rows_and_its_credit(name):
    data = load(name)
    assert summary(data) == PACKAGED[name]
    assert data.about.credit
    notes = " ".join(data.about.notes)
    assert ("This cut" in notes) == (name in CUTS)
    assert ("imbalanced-learn" in notes) == (name in ("satimage", "us-crime", "wine-white-low"))


@pytest.mark.parametrize("name", DOWNLOADED)
def test_a_downloaded_table_has_its_rows(copies, name):
    assert summary(load(name, copies)) == DOWNLOADED[name]


@pytest.mark.parametrize(
    ("name", "file", "options", "target", "dropped"),
    [
        ("german", "classification/german/german.data.txt", {"sep": " ", "header": None}, 20, []),
        ("us-crime", "regression/communities/communities.data", {"header": None}, 127, [0, 1, 2, 3, 4]),
        ("stroke", "regression/stroke/full_data.csv", {}, "stroke", []),
    ],
)
def test_features_equal_those_of_pandas(name, file, options, target, dropped):
    import pandas as pd

    frame = pd.read_csv(packaged_folder() / file, na_values="?", **options).drop(columns=[target, *dropped])
    columns = [pd.get_dummies(cells) if cells.dtype.kind not in "if" else cells for _, cells in frame.items()]
    np.testing.assert_allclose(load(name).features, pd.concat(columns, axis=1).to_numpy(float), rtol=1e-6)


def test_the_heuristic_misses_and_marks_as_published(copies):
    rates = [load(name, copies).about.flip_rates["heuristic"] for name in collections()["jira"].members]
    missed, marked = ([round(100 * rate[among]) for rate in rates] for among in ("positives", "negatives"))
    assert (min(missed), max(missed), min(marked), max(marked)) == (38, 93, 1, 10)


def test_a_jira_table_keeps_its_labels_out_of_the_features(tmp_path):
    lines = [
        "File,Lines,HeuBug,HeuBugCount,RealBug,RealBugCount",
        '"a,b",7,TRUE,1,FALSE,0',
        "c,9,FALSE,0,TRUE,2",
    ]
    (tmp_path / "a.csv").write_text("\n".join(lines))
    data = collections()["jira"].load(
        DataSettings(collection="jira"), Files({"table": local(tmp_path / "a.csv")})
    )
    assert (data.features.tolist(), data.labels.tolist()) == ([[7], [9]], [0, 1])
    assert data.label_sets["heuristic"].tolist() == [1, 0]


@pytest.mark.parametrize("name", ["fars-possible", "bank-campaign", "celeba-bald", "aloi"])
def test_the_largest_tables_reach_every_share_of_the_sweep(name):
    rows, positives, *_ = (PACKAGED | DOWNLOADED)[name]
    data = Prepared(np.empty(0), (np.arange(rows) < positives).astype(np.int8))
    for share in (0.1, 0.003):
        parts = split_rows(data, Split(max_rows=12_000), 0, share)
        assert data.labels[parts == TRAIN].mean() == pytest.approx(share, rel=0.04)


def test_the_wide_tables_are_43_families_and_keels_twelve_are_nine():
    loader = loaders(Places())
    wide = [
        name for collection in ("packaged", "adbench", "jira") for name in collections()[collection].members
    ]
    assert wide == [*PACKAGED, *DOWNLOADED]
    assert len({loader[name].family(name) for name in wide}) == 43
    assert len({loader[name].family(name) for name in collections()["keel"].members}) == 9
    for pair in [
        ("yeast3", "yeast4"),
        ("kr-vs-k-three", "kr-vs-k-zero_vs_eight"),
        ("new-thyroid1", "new_thyroid2"),
    ]:
        assert len({loader[name].family(name) for name in pair}) == 1


def test_each_name_has_one_loader():
    names = [name for collection in collections().values() for name in collection.datasets(Places())]
    assert len(names) == len(set(names))


def test_a_copy_must_be_there_and_be_the_published_file(tmp_path):
    data, places = DataSettings(collection="adbench", name="wilt"), Places(sources={"adbench": str(tmp_path)})
    with pytest.raises(UserError, match=r"`sources.adbench`.*44_Wilt\.npz"):
        plan_preparation(data, places)
    (tmp_path / "44_Wilt.npz").write_text("<html>")
    with pytest.raises(UserError, match=r"44_Wilt\.npz.*sha256"):
        plan_preparation(data, places)


def test_a_version_follows_only_from_what_the_collection_uses(copies):
    data = DataSettings(collection="adbench", name="wilt")
    same = data.model_copy(update={"features": "discretised", "backbone": "resnet18"})
    assert plan_preparation(data, Places()).version == plan_preparation(same, copies).version


def test_misspelt_places_are_refused():
    check_places(
        Places(sources={"jira": "a", "resnet18": "b", "keel": None}, mirrors={"keel/any.zip": ["c"]})
    )
    with pytest.raises(UserError, match="'adbench'"):
        check_places(Places(sources={"adbenc": "a"}))
    with pytest.raises(UserError, match=r"'jira/lucene-3\.1\.csv'"):
        check_places(Places(mirrors={"jira/lucene.csv": ["a"]}))


def test_a_checksum_is_of_the_arrays_alone(tmp_path):
    features, labels = np.ones((2, 1), dtype=np.float32), np.array([0, 1], dtype=np.int8)
    Prepared(features, labels, file_rows=np.array([0, 5]), about=About(title="a")).save(tmp_path / "a.npz")
    assert Prepared.load(tmp_path / "a.npz").about.checksum == Prepared(features, labels).checksum()
    assert Prepared(features, labels, times=np.zeros(2)).checksum() != Prepared(features, labels).checksum()


def test_planning_imports_nothing_heavy():
    code = (
        "import sys; from rollbench.bench.sources import jobs; jobs.collections(); "
        "print(*{'pandas', 'pyarrow', 'torch', 'requests', 'PIL', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
