"""The collection `texts`. No assertion here may show a text of the real sets."""

import csv
import json
import tarfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from image_fixtures import build
from text_fixtures import accept, make_convabuse, make_sentence_model, make_sms, sentences, write_rows

from rollbench.base.errors import UserError
from rollbench.base.files import fingerprint
from rollbench.base.stamped import read_arrays
from rollbench.bench.conditions.condition import Condition
from rollbench.bench.conditions.drawing import Drawing
from rollbench.bench.conditions.runs import draw_runs
from rollbench.bench.sources.collection import DataSettings, Files, Places
from rollbench.bench.sources.collections.texts import Texts
from rollbench.bench.sources.embedding import texts as embed_texts
from rollbench.bench.sources.embedding.backbones import from_folder
from rollbench.bench.sources.jobs import plan_text_embedding
from rollbench.bench.sources.readers.text_sets import cutting, readers
from rollbench.bench.sources.readers.text_sets.labelled import NONE, by_rater, draw_raters
from rollbench.bench.sources.readers.text_sets.sets import SETS
from rollbench.embedding.sentences import BenchmarkModel
from rollbench.embedding.tfidf import Tfidf
from rollbench.learners.data import TEST, TRAIN, UNUSED, VALIDATION


@pytest.fixture
def copies(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_sms(folder := tmp_path / "copies")
    make_convabuse(folder)
    accept(folder, monkeypatch)
    return Places(sources={"texts": str(folder)}, device="cpu")


@pytest.fixture(scope="module")
def model_folder(tmp_path_factory):
    return make_sentence_model(tmp_path_factory.mktemp("model"))


@pytest.fixture(scope="module")
def real_copies(reference_material, tmp_path_factory):
    with tarfile.open(reference_material / "data/text/files.tar.xz") as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("texts"), filter="data")
    return Places(sources={"texts": str(folder)})


def files_of(name, places):
    return Files(Texts().inputs(DataSettings(collection="texts", name=name), places))


@pytest.mark.parametrize("name", SETS)
def test_each_reader_gives_the_known_counts(real_copies, reference_material, name):
    labelled = SETS[name].read(files_of(name, real_copies).paths)
    tasks, different_texts = labelled.tasks, len(set(labelled.texts))
    del labelled
    with (reference_material / "data/text/rates.csv").open() as file:
        known = {row["task"]: row for row in csv.DictReader(file) if row["set"].replace("_", "-") == name}
    assert set(known) == set(SETS[name].tasks)
    for task, row in known.items():
        given, reference = tasks[task]
        assert len(given) == different_texts == int(row["rows"])
        has_one = reference != NONE
        shares = {
            "positive_share": reference[has_one] == 1,
            "positives_missed": given[reference == 1] == 0,
            "labelled_positives_false": reference[has_one & (given == 1)] == 0,
        }
        is_drawn = SETS[name].labelled_by == "one rater"
        assert has_one.sum() == pytest.approx(int(row["rows_with_reference"]), rel=0.03 * is_drawn)
        for column, rows in shares.items():
            # Another draw of the raters differs by chance: by up to three standard errors of a difference.
            share = (rows.mean() + float(row[column])) / 2
            chance = 3 * np.sqrt(2 * share * (1 - share) / len(rows))
            assert rows.mean() == pytest.approx(float(row[column]), abs=0.002 + chance * is_drawn)


def test_the_drawn_rater_is_never_part_of_the_reference():
    votes = np.random.default_rng(1).integers(-1, 2, (2000, 5)).astype(np.int8)
    votes[:, 0] = votes[:, 0] > 0
    drawn, rows = draw_raters(votes != NONE), np.arange(len(votes))
    given, reference = by_rater(votes, drawn)
    assert np.array_equal(given, votes[rows, drawn]) and set(drawn) == set(range(5))
    for own, rater, found in zip(votes.tolist(), drawn, reference, strict=True):
        others = [vote for place, vote in enumerate(own) if place != rater and vote != NONE]
        is_decided = len(others) >= 2 and 2 * sum(others) != len(others)
        assert found == (2 * sum(others) > len(others) if is_decided else NONE)
    votes[rows, drawn] ^= 1
    assert np.array_equal(by_rater(votes, drawn).reference, reference)


def test_a_tie_of_rules_is_negative_and_a_repeated_text_counts_once(tmp_path):
    for name, lines in {
        "train.txt": "HUM:who won ?\nHUM:who won where ?\nLOC:name a town : any",
        "valid.txt": "HUM:who won ?",
        "test.txt": "LOC:city Where is it ?",
        "rule.txt": "HUMAN\t^who\tx\nLOCATION\twhere\tx",
    }.items():
        (tmp_path / name).write_text(lines + "\n")
    labelled = readers.read_trec({path.name: path for path in tmp_path.iterdir()})
    assert labelled.texts == ["who won ?", "who won where ?", "name a town : any", "where is it ?"]
    assert np.array(labelled.tasks["human"]).tolist() == [[1, 0, 0, 0], [1, 1, 0, 0]]
    assert np.array(labelled.tasks["location"]).tolist() == [[0, 0, 0, 1], [0, 0, 1, 1]]


def test_a_block_of_emotions_that_mixes_two_texts_is_dropped(tmp_path):
    names = ["Joy", "frica", "Anger", "Sad", "Disgust", "Surprise"]
    texts = ["first"] * 6 + ["second"] * 3 + ["third"] * 3
    rows = [
        {"text": text, "emotion": name, "Annotator-0": ""}
        | {f"Annotator-{rater}": "2.0" if name == "Sad" else "0" for rater in (1, 2, 3)}
        for text, name in zip(texts, names * 2, strict=True)
    ]
    write_rows(tmp_path / "a.csv", rows)
    labelled = readers.read_brighter({"a.csv": tmp_path / "a.csv"})
    assert labelled.texts == ["first"]
    assert [task for task, labels in labelled.tasks.items() if np.all(labels)] == ["sadness"]


def test_no_text_or_conversation_lies_in_two_parts(copies):
    data = build(DataSettings(collection="texts", name="convabuse"), copies, "convabuse-abuse")
    runs = draw_runs(data, Drawing(), range(3), [Condition("given")])
    for run in runs:
        # The last text is the first in capitals, which ties their two conversations together.
        for together in [*run.parts.reshape(-1, 3), run.parts[[0, 1, 2, -3, -2, -1]]]:
            assert len(set(together) - {UNUSED}) <= 1
        assert {TRAIN, VALIDATION, TEST} < set(run.parts)
    assert (np.sum([run.parts == TEST for run in runs], axis=0) <= 1).all()
    reference = SETS["convabuse"].read(files_of("convabuse", copies).paths).tasks["abuse"].reference
    assert np.array_equal(runs[0].parts == UNUSED, reference == NONE)


def test_no_real_conversation_lies_in_two_parts(real_copies):
    labelled = SETS["convabuse"].read(files_of("convabuse", real_copies).paths)
    cuts, conversations = cutting.cuts_of(cutting.groups_of(labelled)), labelled.conversations
    plain = cutting.digests([text.lower() for text in labelled.texts])
    del labelled
    for parts in cuts:
        assert np.bincount(parts) / len(parts) == pytest.approx([0.5, 0.2, 0.3], abs=0.03)
        for keys in (conversations, plain):
            assert len(set(zip(keys, parts, strict=True))) == len(set(keys))


def test_tfidf_sees_only_a_seeds_training_rows_and_stands_beside_the_embedding(copies, model_folder):
    places = copies.model_copy(update={"sources": copies.sources | {"hf:tiny": str(model_folder)}})
    data = build(DataSettings(collection="texts", name="sms", backbone="hf:tiny"), places, "sms-spam")
    texts = Texts().texts("sms", files_of("sms", places))
    (run,) = draw_runs(data, Drawing(), [4], [Condition("clean")])
    alone = Tfidf.fit([texts[row] for row in run.rows(TRAIN)]).transform(texts)
    tfidf, embedded = (data.for_seed(4).features[:, start:stop] for start, stop in data.about.blocks)
    np.testing.assert_allclose(tfidf[:, :20], alone[:, :20], atol=0.02)
    np.testing.assert_allclose(embedded, BenchmarkModel(model_folder).embed(texts), atol=1e-5)
    assert (data.about.kind, data.about.rows, data.about.positives) == ("text", 400, 80)


def test_matched_labels_have_the_real_noises_two_rates_in_other_rows(copies):
    data = build(DataSettings(collection="texts", name="sms"), copies, "sms-spam")
    for data in (data, replace(data, cuts=None)):  # noqa: B020
        drawing = Drawing(split={"max_learning_rows": 200})
        clean, real, matched = draw_runs(
            data, drawing, [1], list(map(Condition, ["clean", "given", "matched"]))
        )
        for part, label in np.ndindex(3, 2):
            rows = (real.parts == part) & (clean.labels == label)
            flips = [(run.labels[rows] != label).sum() for run in (real, matched)]
            assert flips[0] == flips[1] and (flips[0] == 0) == (part == TEST)
        assert (real.labels != matched.labels).any() and real.noise_rate == matched.noise_rate
        assert len(real.rows(TEST)) == 120
        assert len(real.rows(TRAIN)) + len(real.rows(VALIDATION)) == pytest.approx(200, abs=4)


def test_a_sentence_is_the_mean_of_its_tokens_whatever_its_batch(model_folder):
    model, texts = BenchmarkModel(model_folder), ["red cat", "", "dog " * 500, "blue bird sings today"]
    network = pytest.importorskip("transformers").AutoModel.from_pretrained(model_folder)
    for text, ours in zip(texts, model.embed(texts), strict=True):
        tokens = model.tokenizer(text, truncation=True, max_length=128, return_tensors="pt")
        mean = network(**tokens).last_hidden_state[0].mean(0).detach().numpy()
        np.testing.assert_allclose(ours, mean / np.linalg.norm(mean), atol=1e-5)


@pytest.mark.parametrize("backbone", ["hf:sentence-transformers/all-MiniLM-L6-v2", "hf:a/b"])
def test_an_earlier_releases_embedding_is_kept_only_if_its_model_is_known_to_be_plain(copies, backbone):
    new = plan_text_embedding("texts", "sms", backbone, copies)
    files = {role: found.identity for role, found in new.inputs.items()}
    stored = Path(new.file).with_stem(fingerprint([files, new.weights.identity, "9517deb3bf13"]))
    stored.parent.mkdir(parents=True)
    stored.touch()
    expected = new.file if backbone == "hf:a/b" else str(stored)
    assert plan_text_embedding("texts", "sms", backbone, copies).file == expected


@pytest.mark.parametrize(("layer", "is_fetched_again"), [("Dense", True), ("Normalize", False)])
def test_a_model_that_an_earlier_release_fetched_without_a_layer_is_fetched_again(
    copies, layer, is_fetched_again
):
    folder = plan_text_embedding("texts", "sms", "hf:a/b", copies).weights.path
    folder.mkdir(parents=True)
    layers = [{"path": "", "type": "models.Transformer"}, {"path": f"2_{layer}", "type": f"models.{layer}"}]
    (folder / "modules.json").write_text(json.dumps(layers))
    wanted = plan_text_embedding("texts", "sms", "hf:a/b", copies).weights.path
    assert wanted.exists() != is_fetched_again and from_folder(wanted.name) == "hf:a/b"


def test_a_killed_embedding_resumes(model_folder, tmp_path, monkeypatch):
    monkeypatch.setattr(embed_texts, "SHARD_TEXTS", 10)
    model, texts, embedded = BenchmarkModel(model_folder), sentences(35), []
    whole, embed = model.embed(texts), model.embed

    def killed_once(some, on_progress):
        embedded.append(len(some))
        if len(embedded) == 3:
            raise KeyboardInterrupt
        return embed(some, on_progress)

    monkeypatch.setattr(model, "embed", killed_once)
    with pytest.raises(KeyboardInterrupt):
        embed_texts.embed_texts(model, texts, "made-up", tmp_path / "out.npz", "")
    embed_texts.embed_texts(model, texts, "made-up", tmp_path / "out.npz", "")
    assert embedded == [10, 10, 10, 10, 5]
    np.testing.assert_allclose(read_arrays(tmp_path / "out.npz")[0]["features"], whole, atol=1e-5)
    assert [path.name for path in tmp_path.iterdir()] == ["out.npz"]


def test_a_changed_copy_and_a_model_of_images_are_refused(copies):
    with pytest.raises(UserError, match="resnet18"):
        build(DataSettings(collection="texts", name="sms", backbone="resnet18"), copies)
    Path("copies/sms/rule.txt").write_text("spam\t.\tx\n")
    with pytest.raises(UserError, match=r"rule\.txt"):
        build(DataSettings(collection="texts", name="sms"), copies)


@pytest.mark.on_request
def test_minilm_puts_a_paraphrase_nearest():
    from huggingface_hub import snapshot_download

    folder = snapshot_download(
        "sentence-transformers/all-MiniLM-L6-v2", allow_patterns=["*.json", "*.safetensors"]
    )
    texts = ["A man is eating food.", "Someone is having a meal.", "The market fell on Monday."]
    first, alike, other = BenchmarkModel(Path(folder)).embed(texts)
    assert first @ alike > 0.4 > first @ other
