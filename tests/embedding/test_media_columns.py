"""Columns of images and texts give the features that their models' own libraries give."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import timm
import torch
from own_tables import make_backbone
from PIL import Image
from text_fixtures import WORDS, make_sentence_model

from rollbench.base.errors import UserError
from rollbench.base.files import checksum, fingerprint
from rollbench.base.mixed import dense_of
from rollbench.embedding import hub, image_models
from rollbench.embedding.model_files import ModelFiles
from rollbench.embedding.placement import embedding_on
from rollbench.tables.columns import text_column
from rollbench.tables.columns.encoder import Encoder
from rollbench.tables.reading.columnar import read_frame
from rollbench.tables.reading.options import TableOptions

PIXELS = np.random.default_rng(0).integers(256, size=(3, 40, 90, 3), dtype=np.uint8)
TEXTS = ["red cat", "blue bird sings today", "dog runs " * 100 + "never"]
TINY = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}


def fit(cells, kind, embed=None, folder=Path(), trial=False):
    """The encoder, the features and the notes."""
    sheet, notes = replace(read_frame(pd.DataFrame({"x": cells})), folder=folder), []
    options = TableOptions(path="table", target="x", kinds={"x": kind}, embed=embed and str(embed))
    encoded = Encoder.fit(sheet, [0], options, notes.append, trial)
    return encoded.encoder, encoded.inputs, " ".join(notes)


def saved(folder, images):
    paths = [str(folder / f"{number}.png") for number in range(len(images))]
    for path, pixels in zip(paths, images, strict=True):
        Image.fromarray(pixels).save(path)
    return paths


def again(encoder, cells, without=()):
    """The features of the encoder once stored, as by a release that lacked some fields."""
    stored = encoder.model_dump(mode="json")
    (column,) = stored["columns"]
    for name in without:
        del column[name]
    if without and column["embedder"]:
        column["embedder"]["revision"] = fingerprint(
            [checksum(f"{column['embedder']['name']}/model.safetensors")]
        )
    return Encoder.model_validate(stored).transform(pd.DataFrame({"x": cells}))


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    return make_backbone(tmp_path_factory.mktemp("backbone"))


def by_timm(backbone, images, **changes):
    network = timm.create_model(
        backbone.replace("timm:", "local-dir:"), pretrained=True, num_classes=0
    ).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(network) | changes)
    return network(torch.stack([transform(Image.fromarray(each)) for each in images])).detach().numpy()


def test_a_new_model_sees_whole_images_and_an_earlier_one_still_crops(backbone, tmp_path):
    encoder, features, _ = fit(paths := saved(tmp_path, PIXELS), "image", backbone)
    squeezed = by_timm(backbone, PIXELS, crop_mode="squash", crop_pct=1, interpolation="bicubic")
    np.testing.assert_allclose(features, squeezed, atol=1e-5)
    np.testing.assert_array_equal(again(encoder, paths), features)
    np.testing.assert_allclose(again(encoder, paths, ["view"]), by_timm(backbone, PIXELS), atol=1e-5)


def test_an_earlier_model_refuses_what_it_would_enlarge_past_the_limit(backbone, tmp_path, monkeypatch):
    monkeypatch.setattr("rollbench.embedding.pictures.MOST_PIXELS", 10_000)
    encoder, _, _ = fit(paths := saved(tmp_path, [PIXELS[0], PIXELS[1, :1]]), "image", backbone)
    with pytest.raises(UserError, match=r"1\.png"):
        again(encoder, paths, ["view"])


def test_deep_images_share_one_range_which_the_model_keeps(backbone, tmp_path):
    greys = np.stack([PIXELS[0, ..., 0] // 3 + level for level in (0, 80, 170)])
    _, expected, _ = fit(saved(tmp_path, greys), "image", backbone)
    encoder, features, _ = fit(paths := saved(tmp_path, 29_000 + 4 * greys.astype("u2")), "image", backbone)
    np.testing.assert_array_equal(features, expected)
    np.testing.assert_allclose(again(encoder, paths[1:2]), expected[1:2], atol=1e-5)


def test_the_depth_of_a_file_does_not_show_in_a_mixed_column(backbone, tmp_path):
    grey = PIXELS[0, ..., 0] // 3 + 50
    _, features, _ = fit(saved(tmp_path, [grey, grey.astype("u2") * 257]), "image", backbone)
    np.testing.assert_allclose(features[0], features[1], atol=1e-5)


def test_pages_are_averaged_and_an_empty_cell_is_a_gap(backbone, tmp_path):
    first, *others = map(Image.fromarray, PIXELS)
    first.save(pages := str(tmp_path / "pages.tiff"), save_all=True, append_images=others)
    _, features, _ = fit([*saved(tmp_path, PIXELS), pages, None], "image", backbone)
    np.testing.assert_allclose(features[3], features[:3].mean(0), atol=1e-5)
    assert np.isnan(features[4]).all()


@pytest.mark.parametrize("trial", [False, True])
def test_all_bad_images_are_named_at_once(backbone, tmp_path, trial):
    paths = [Path(path) for path in saved(tmp_path, [PIXELS[0]] * 6)]
    paths[1].write_bytes(paths[1].read_bytes()[:200])
    paths[3].unlink()
    paths[5].write_text("<html>")
    with pytest.raises(UserError) as raised:
        fit([None, *(path.name for path in paths)], "image", backbone, tmp_path, trial)
    named = [f"row {row}: '{path.name}'" in str(raised.value) for row, path in enumerate(paths, 1)]
    assert named == [False, True] * 3


def test_a_masked_autoencoder_sees_every_patch(tmp_path):
    transformers = pytest.importorskip("transformers")
    config = transformers.ViTMAEConfig(image_size=32, patch_size=8, initializer_range=0.3, **TINY)
    processor = transformers.ViTImageProcessor(size={"height": 32, "width": 32}, resample=3)
    for part in (transformers.ViTMAEModel(config), processor):
        part.save_pretrained(tmp_path / "mae")
    squares = PIXELS[:, :32, :32]
    encoder, features, _ = fit(paths := saved(tmp_path, squares), "image", tmp_path / "mae")
    np.testing.assert_array_equal(again(encoder, paths), features)
    whole = transformers.ViTMAEModel.from_pretrained(tmp_path / "mae", mask_ratio=0.0)
    states = whole(**processor(list(squares), return_tensors="pt")).last_hidden_state
    np.testing.assert_allclose(features, states.mean(1).detach(), atol=1e-4)


def test_any_other_random_network_is_refused(backbone, monkeypatch):
    monkeypatch.setattr("rollbench.embedding.hub_embedders.TimmModel.features", lambda *_: torch.rand(1, 4))
    with pytest.raises(UserError):
        image_models.load_image_model("timm", Path(backbone.removeprefix("timm:")), None)


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    pytest.importorskip("sentence_transformers")
    return make_sentence_model(tmp_path_factory.mktemp("bert"))


def sentence_model(base, folder, pooling="mean", dense=False, **options):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Dense, Pooling, Transformer

    layers = [Transformer(str(base), max_seq_length=160), Pooling(8, pooling), *[Dense(8, 5)] * dense]
    model = SentenceTransformer(modules=layers, device="cpu", **options)
    model.save(str(folder), create_model_card=False)
    return model


@pytest.mark.parametrize(
    "options",
    [
        *({"pooling": pooling} for pooling in ("cls", "max", "lasttoken")),
        {"dense": True, "prompts": {"query": "prize today "}, "default_prompt_name": "query"},
    ],
    ids=str,
)
def test_a_sentence_model_gives_what_its_authors_meant(bert, tmp_path, options):
    expected = sentence_model(bert, tmp_path, **options).encode(TEXTS)
    encoder, features, notes = fit(TEXTS, "text", tmp_path)
    np.testing.assert_allclose(dense_of(features), expected, atol=1e-5)
    np.testing.assert_allclose(dense_of(again(encoder, TEXTS)), expected, atol=1e-5)
    assert "160 tokens" in notes and " 1 text " in notes


def test_t5_embeds_by_its_encoder(bert, tmp_path):
    from transformers import AutoTokenizer, T5Config, T5EncoderModel

    network = T5EncoderModel(T5Config(vocab_size=20, d_model=8, d_kv=4, d_ff=8, num_layers=1, num_heads=2))
    tokenizer = AutoTokenizer.from_pretrained(bert)
    for part in (network.eval(), tokenizer):
        part.save_pretrained(tmp_path)
    states = network(tokenizer(TEXTS[1], return_tensors="pt").input_ids).last_hidden_state
    np.testing.assert_allclose(
        dense_of(fit(TEXTS, "text", tmp_path)[1])[1], states[0].mean(0).detach(), atol=1e-5
    )


def test_an_earlier_model_keeps_the_mean_of_128_tokens(bert, tmp_path):
    from transformers import AutoModel, AutoTokenizer

    sentence_model(bert, tmp_path, "max", dense=True)
    encoder, _, _ = fit(TEXTS, "text", tmp_path)
    encoder = encoder.model_copy(update={"columns": [encoder.columns[0].model_copy(update={"size": 8})]})
    tokens = AutoTokenizer.from_pretrained(bert)(
        TEXTS[2], truncation=True, max_length=128, return_tensors="pt"
    )
    mean = AutoModel.from_pretrained(bert)(**tokens).last_hidden_state[0].mean(0).detach()
    features = dense_of(again(encoder, TEXTS, ["longest", "as_authors_meant"]))
    np.testing.assert_allclose(features[2], mean / mean.norm(), atol=1e-5)


def test_a_folder_whose_pooling_has_changed_is_refused(bert, tmp_path):
    sentence_model(bert, tmp_path)
    files = ModelFiles.named(str(tmp_path))
    assert files.folder() == tmp_path
    sentence_model(bert, tmp_path, "max")
    with pytest.raises(UserError):
        files.folder()


def test_the_end_of_a_long_text_counts_but_not_for_an_earlier_model(monkeypatch):
    texts = [
        f"{word} {'lorem ipsum ' * 900}{ending}" for word in WORDS[:2] for ending in ("refund", "thanks")
    ]
    encoder, features, notes = fit(texts, "text")
    refund = encoder.columns[0].words.index("refund")
    assert (features.sparse.toarray()[:, refund] > 0).tolist() == [True, False] * 2 and "Cut" not in notes
    assert not again(encoder, texts, ["longest", "as_authors_meant"]).sparse.toarray()[:, refund].any()
    monkeypatch.setattr(text_column, "LONGEST", len(texts[0]))
    assert " 2 texts " in fit(texts, "text")[2]


def test_the_cpu_is_used_if_it_is_asked_for_beside_a_card(backbone, bert, tmp_path, monkeypatch):
    columns = [(saved(tmp_path, PIXELS), "image", backbone), (TEXTS, "text", bert)]
    with embedding_on("cpu"):
        expected = [dense_of(fit(*column)[1]) for column in columns]

    def touch(*_, **__):
        raise PermissionError

    monkeypatch.delenv("SLURM_JOB_ID", raising=False)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr("rollbench.base.device.claim_slot", touch)
    for column, features in zip(columns, expected, strict=True):
        with embedding_on("cpu"):
            np.testing.assert_array_equal(dense_of(fit(*column)[1]), features)
        with pytest.raises(PermissionError):
            fit(*column)


def test_timms_names_lead_to_timms_repositories():
    for name in ("resnet18", "fastvit_mci0.apple_mclip", "vit_base_patch32_clip_quickgelu_224.openai"):
        assert hub.repository_of("timm", name) == timm.models.get_pretrained_cfg(name).hf_hub_id
    with pytest.raises(UserError):
        hub.repository_of("timm", "legacy_xception.tf_in1k")


def test_pickled_weights_are_fetched_only_for_layers_without_others(tmp_path, monkeypatch):
    layers = {"": "Transformer", "1_Pooling": "Pooling", "2_Dense": "Dense"}
    needed = [
        "modules.json",
        "spiece.model",
        "model.safetensors",
        "1_Pooling/config.json",
        "2_Dense/pytorch_model.bin",
    ]
    listing = json.dumps([{"path": path, "type": f"models.{kind}"} for path, kind in layers.items()])

    def download(repository, revision, **patterns):
        from huggingface_hub.utils import filter_repo_objects

        for name in filter_repo_objects(
            [*needed, "pytorch_model.bin", "onnx/config.json", "run.py"], **patterns
        ):
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(listing)
        return tmp_path

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    folder = hub.fetch_model("a/b", None)
    assert {path.relative_to(folder).as_posix() for path in folder.rglob("*.*")} == set(needed)


def test_a_table_with_text_is_read_without_the_heavy_packages(tmp_path):
    pd.DataFrame({"x": [f"{a} {b} today" for a in WORDS for b in WORDS], "y": [0, 0, 1] * 48}).to_csv(
        tmp_path / "t"
    )
    script = (
        "import sys; from rollbench.tables import own_table as t; "
        "print(t.read(t.TableOptions(path='t', target='y')).encoder.columns[0].form, "
        "*{'torch', 'snakemake', 'PIL', 'huggingface_hub'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.split() == ["text"], done.stderr
