"""Backbones named timm:... and hf:..., from folders and from a stand-in for the hub."""

import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pytest
import safetensors.torch
import timm
import torch
from image_fixtures import build, cifar_arrays, make_cifar10n
from PIL import Image
from projects import METRICS, Project

from rollbench.base.errors import UserError
from rollbench.bench.jobs.job import Job
from rollbench.bench.sources.collection import DataSettings, Places
from rollbench.bench.sources.fetching import hub
from rollbench.bench.sources.jobs import Fetching

FIRST = [Image.fromarray(image.transpose(1, 2, 0)) for image in cifar_arrays(10)[0][:3]]
COMMIT = "c0ffee" * 6 + "c0ff"


@pytest.fixture
def sources(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return make_cifar10n(tmp_path / "copies", batch_rows=10)


def embedded(sources, backbone, size=None):
    data = DataSettings(collection="cifar10n", backbone=backbone, image_size=size)
    return build(data, Places(sources=sources, device="cpu"), "cat")


def save_timm_model(folder, architecture, **preprocessing):
    torch.manual_seed(0)
    network = timm.create_model(architecture).eval()
    own = network.pretrained_cfg | preprocessing
    folder.mkdir(parents=True)
    (folder / "config.json").write_text(json.dumps({"architecture": architecture, "pretrained_cfg": own}))
    safetensors.torch.save_file(network.state_dict(), folder / "model.safetensors")
    network.reset_classifier(0)
    return network


@pytest.mark.parametrize("size", [None, 64])
def test_a_timm_model_gets_its_own_preprocessing_and_its_revision_is_recorded(sources, monkeypatch, size):
    own = {"mean": (0.1, 0.2, 0.3), "std": (0.9, 0.8, 0.7), "crop_pct": 0.8, "interpolation": "bicubic"}
    network = save_timm_model(snapshot := Path("cache", COMMIT), "test_resnet", input_size=(3, 48, 48), **own)
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *_, **__: snapshot)
    hub.run(Fetching(backbone="timm:test_resnet"), Job(Path("results/downloads/models/timm%3Atest_resnet")))
    data = embedded(sources, "timm:test_resnet", size)
    transform = timm.data.create_transform(size or 48, **own)
    expected = network(torch.stack([transform(image) for image in FIRST])).detach()
    np.testing.assert_allclose(data.features[:3], expected, atol=1e-5)
    assert (data.about.backbone_revision, data.about.image_size) == (COMMIT, size)


def test_a_timm_model_of_a_fixed_size_takes_another(sources):
    save_timm_model(Path("vit"), "test_vit")
    data = embedded(sources | {"timm:test_vit": "vit"}, "timm:test_vit", 32)
    assert data.features.shape == (60, 64) and data.about.backbone_revision


@pytest.mark.parametrize("size", [None, 48])
def test_a_transformers_classifier_gives_its_tokens_mean_and_never_a_random_pooler(sources, size):
    transformers = pytest.importorskip("transformers")
    widths = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    network = transformers.ViTForImageClassification(transformers.ViTConfig(image_size=32, **widths)).eval()
    processor = transformers.ViTImageProcessor(size={"height": 32, "width": 32}, image_mean=[0.1, 0.2, 0.3])
    for part in (network, processor):
        part.save_pretrained("vit")
    data = embedded(sources | {"hf:someone/vit": "vit"}, "hf:someone/vit", size)
    inputs = processor(FIRST, return_tensors="pt", size={"height": size or 32, "width": size or 32})
    expected = network.vit(**inputs, interpolate_pos_encoding=True).last_hidden_state.mean(1).detach()
    np.testing.assert_allclose(data.features[:3], expected, atol=1e-5)


def test_a_folder_that_is_no_image_model_is_named(sources):
    Path("text").mkdir()
    Path("text/config.json").write_text("{}")
    with pytest.raises(UserError, match="text does not embed images"):
        embedded(sources | {"timm:a/b": "text"}, "timm:a/b")


def test_a_name_that_timm_lacks_gets_the_nearest_one():
    with pytest.raises(UserError, match=r"resnet18\.a1_in1k"):
        hub.check_available("timm:resnet18.a1_in1kk")


class NoSuchModel(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(404)
        self.send_header("X-Error-Code", "RepoNotFound")
        self.end_headers()


@pytest.mark.parametrize(("backbone", "cause"), [("hf:no/such", "HTTP 404"), ("densenet121", "be reached")])
def test_a_missing_model_or_network_stops_the_workflow_before_any_job(sources, tmp_path, backbone, cause):
    project = Project(
        tmp_path,
        datasets=["haberman", "cifar10n-cat"],
        sources=sources,
        dataset_settings={"cifar10n-classes": {"backbone": backbone}},
    )
    with ThreadingHTTPServer(("127.0.0.1", 0), NoSuchModel) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        environment = os.environ | {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HUB_CACHE": str(tmp_path / "cache"),
            "HF_HUB_OFFLINE": str(int(backbone == "densenet121")),
        }
        done = subprocess.run(
            project.command(METRICS), cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        server.shutdown()
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert backbone in done.stderr.splitlines()[-1] and cause in done.stderr.splitlines()[-1]
    assert not (tmp_path / "results").exists()


@pytest.mark.on_request
@pytest.mark.parametrize(("backbone", "width"), [("timm:resnet18", 512), ("hf:facebook/dinov2-small", 384)])
def test_a_model_from_the_real_hub_embeds(sources, backbone, width):
    hub.check_available(backbone)
    hub.run(Fetching(backbone=backbone), Job(Path("results/downloads/models", quote(backbone, safe=""))))
    data = embedded(sources, backbone, 56)
    assert data.features.shape == (60, width) and len(data.about.backbone_revision) == 40
