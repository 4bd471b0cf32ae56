import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
import torchvision
from image_fixtures import radiographs, write_archive
from torchvision.transforms.v2 import functional

from rollbench.base.errors import UserError
from rollbench.base.stamped import read_arrays, write_arrays
from rollbench.bench.jobs.digest import modules_used
from rollbench.bench.jobs.job import Job
from rollbench.bench.sources.collection import DataSettings, Places
from rollbench.bench.sources.collections.chestxray14 import ChestXray14
from rollbench.bench.sources.embedding import images as embed
from rollbench.bench.sources.embedding.backbones import BACKBONES
from rollbench.bench.sources.embedding.images import load_embedder
from rollbench.bench.sources.fetching import download
from rollbench.bench.sources.fetching.inputs import local
from rollbench.bench.sources.jobs import plan_download, plan_embedding, plan_preparation
from rollbench.embedding.pixels import grey

PNGS = {name: content for name, (_, _, content) in radiographs(patients=15).items()}


def random_images(channels, size):
    generator = torch.Generator().manual_seed(0)
    return torch.randint(256, (3, channels, size, size), dtype=torch.uint8, generator=generator)


def as_if_trained(network):
    """Fresh batch norms do nothing, and would hide a mistake in folding them."""
    generator = torch.Generator().manual_seed(0)
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            for tensor in (module.weight.data, module.running_var):
                tensor.uniform_(0.5, 1.5, generator=generator)
            for tensor in (module.bias.data, module.running_mean):
                tensor.normal_(0, 0.1, generator=generator)
    return network.eval().requires_grad_(False)


def assert_close(features, expected):
    torch.testing.assert_close(features, expected, rtol=1e-3, atol=1e-4 * expected.abs().max().item())


@pytest.fixture(scope="module")
def embedder():
    return load_embedder("resnet18-untrained", None, 32)


@pytest.fixture
def part(tmp_path, monkeypatch):
    monkeypatch.setattr(embed, "SHARD_IMAGES", 8)
    monkeypatch.setattr(embed, "_LARGEST_BATCH", 3)
    write_archive(tmp_path / "images.tar.gz", {"README": b"", **PNGS})
    return tmp_path / "images.tar.gz"


def embedded(embedder, part, output, threads=1):
    embed.embed_part(embedder, ChestXray14().pictures(local(part)), part, output, threads)
    return read_arrays(output)[0]


@pytest.mark.parametrize("architecture", ["resnet18", "resnet50", "densenet121"])
def test_features_equal_those_of_torchvisions_plain_network(architecture, tmp_path):
    network, path = as_if_trained(torchvision.models.get_model(architecture)), tmp_path / "weights"
    if architecture == "densenet121":
        old_names = {
            re.sub(r"(layer\d+\.[a-z]+)(\d)", r"\1.\2", k): v for k, v in network.state_dict().items()
        }
        torch.save(old_names, path, _use_new_zipfile_serialization=False)
    else:
        safetensors.torch.save_file(network.state_dict(), path)
    network.fc = network.classifier = torch.nn.Identity()
    images, preset = random_images(3, 32), torchvision.models.ResNet18_Weights.DEFAULT.transforms()
    expected = network(functional.normalize(functional.resize(images / 255, [48]), preset.mean, preset.std))
    embedder = load_embedder(architecture, path, 48)
    assert_close(embedder(images), expected)
    assert torch.equal(embedder(images[:, :1]), embedder(images[:, :1].repeat(1, 3, 1, 1)))


def test_a_whole_pickled_network_gives_its_weights(tmp_path):
    network = torchvision.models.densenet121()
    network.features.conv0 = torch.nn.Conv2d(1, 64, 7, 2, 3, bias=False)
    torch.save(as_if_trained(network), tmp_path / "weights", _use_new_zipfile_serialization=False)
    network.classifier, images = torch.nn.Identity(), random_images(1, 32)
    expected = network(images / 255 * 2048 - 1024)
    assert_close(load_embedder("xrv-pc", tmp_path / "weights", 32)(images), expected)


class OldParameter:
    """Pickled as early versions of torch pickled a Parameter."""

    def __init__(self, tensor):
        self.tensor = tensor

    def __reduce__(self):
        return torch.nn.Parameter, (self.tensor,)


def marked_parameter(tensor):
    parameter = torch.nn.Parameter(tensor)
    parameter.mark = "an attribute of its own"
    return parameter


@pytest.mark.parametrize("wrap", [OldParameter, torch.nn.Parameter, marked_parameter])
def test_tensors_wrapped_as_parameters_are_read(wrap, tmp_path):
    tensors = as_if_trained(torchvision.models.resnet18()).state_dict()
    wrapped = {name: wrap(tensor) for name, tensor in tensors.items() if tensor.is_floating_point()}
    torch.save(wrapped, tmp_path / "wrapped", _use_new_zipfile_serialization=False)
    torch.save(tensors, tmp_path / "plain")
    features = [
        load_embedder("resnet18", tmp_path / name, 32)(random_images(3, 32)) for name in ("wrapped", "plain")
    ]
    assert torch.equal(*features)


@pytest.mark.on_request
def test_features_equal_those_of_torchxrayvision(tmp_path):
    xrv = pytest.importorskip("torchxrayvision")
    network, images = as_if_trained(xrv.models.DenseNet()), random_images(1, 224)
    torch.save(network, tmp_path / "weights", _use_new_zipfile_serialization=False)
    expected = network.features2(torch.from_numpy(xrv.utils.normalize(images.numpy(), 255)))
    assert_close(load_embedder("xrv-pc", tmp_path / "weights", 224)(images), expected)


@pytest.mark.on_request
@pytest.mark.parametrize(("name", "width"), [("resnet18", 512), ("resnet50", 2048), ("densenet121", 1024)])
def test_the_hubs_weights_download_and_load(name, width, tmp_path):
    download.run(plan_download(f"backbones/{name}", Places()), Job(weights := tmp_path / name))
    assert load_embedder(name, weights, 32)(random_images(3, 32)).shape == (3, width)


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, ("ran",)


@pytest.mark.parametrize("stored", [MakesAFolder(), {"conv1.weight": torch.zeros(2)}, None])
def test_a_wrong_file_of_weights_is_named_and_runs_no_code(stored, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "weights.pt"
    torch.save(stored, path) if stored else path.write_text("<html>")
    with pytest.raises(UserError, match=r"weights\.pt (is damaged|holds no weights)"):
        load_embedder("resnet18", path, 32)
    assert not (tmp_path / "ran").exists()


def test_the_untrained_backbone_is_seeded(embedder):
    torch.rand(1)
    assert torch.equal(
        load_embedder("resnet18-untrained", None, 32)(random_images(3, 32)), embedder(random_images(3, 32))
    )


def test_threads_change_no_bit_and_no_order(embedder, part, tmp_path):
    one, three = (embedded(embedder, part, tmp_path / f"{n}.npz", threads=n) for n in (1, 3))
    assert one["names"].tolist() == three["names"].tolist() == list(PNGS)
    assert np.array_equal(one["features"], three["features"])
    last = grey(PNGS[one["names"][-1]], 32)
    assert_close(torch.from_numpy(one["features"][-1:]), embedder(functional.pil_to_tensor(last)[None]))


def test_an_interrupted_job_resumes_from_its_shards(embedder, part, tmp_path):
    whole, output, seen = embedded(embedder, part, tmp_path / "whole.npz"), tmp_path / "resumed.npz", []

    def fail_in_the_third_shard(module, inputs):
        seen.append(len(inputs[0]))
        if sum(seen) > 20:
            raise KeyboardInterrupt

    with embedder.register_forward_pre_hook(fail_in_the_third_shard):
        with pytest.raises(KeyboardInterrupt):
            embedded(embedder, part, output)
        assert not output.exists()
        seen.clear()
        resumed = embedded(embedder, part, output)
    assert sum(seen) == len(PNGS) - 16
    assert all(np.array_equal(resumed[name], whole[name]) for name in whole)
    assert not list(tmp_path.glob(".*"))


def test_only_a_few_batches_are_read_ahead():
    items = iter(range(1000))
    with ThreadPoolExecutor(2) as pool:
        assert next(embed._map_ahead(str, items, pool, ahead=3)) == "0"
    assert next(items) == 4


def test_an_archive_without_images_is_named(embedder, tmp_path):
    write_archive(tmp_path / "empty.tar.gz", {"README": b"text"})
    with pytest.raises(UserError, match=r"empty\.tar\.gz holds no PNG images"):
        embedded(embedder, tmp_path / "empty.tar.gz", tmp_path / "out.npz")


def test_an_embeddings_name_depends_on_little_code_and_has_not_changed():
    deciding = {"rollbench.embedding.embedder", "rollbench.embedding.pixels"}
    assert modules_used(deciding).keys() == {"rollbench.embedding", *deciding}
    places = Places(device="cuda", mirrors={"backbones/densenet121": ["http://127.0.0.1/weights"]})
    # Another name makes every user embed 45 GB again. If the features change too, stop taking over old ones.
    assert plan_embedding("chestxray14", "densenet121", 224, 1, places).version == "f364cc590386"


#: The names that versions 0.1.0 and 0.2.0 gave the first part.
@pytest.mark.parametrize("name", ["densenet121-224px-part01-1053dce48299", "densenet121/224/1/0bb2ef6acb38"])
def test_an_earlier_releases_embeddings_are_taken_over_without_their_archives(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    arrays = {"names": np.array(["a.png"]), "features": np.ones((1, 1024), dtype=np.float32)}
    earlier = Path(f"results/embeddings/chestxray14/{name}.npz")
    write_arrays(earlier, arrays, {})
    embedding = plan_embedding("chestxray14", "densenet121", 224, 1, Places())
    assert embedding.needs == [str(earlier)]
    embed.run(embedding, Job(Path(embedding.file)))
    np.testing.assert_equal(read_arrays(embedding.file)[0], arrays)
    assert read_arrays(embedding.file)[1]["revision"] == BACKBONES["densenet121"].revision
    data = DataSettings(collection="chestxray14", backbone="densenet121", image_size=224)
    assert sum("images_" in file for file in set(plan_preparation(data, Places()).downloads)) == 11

    Path("weights").write_text("other weights")
    other = Places(sources={"densenet121": "weights"})
    assert plan_embedding("chestxray14", "densenet121", 224, 1, other).earlier is None


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_a_gpu_agrees_with_the_cpu(embedder, part, tmp_path):
    on_cpu = embedded(embedder, part, tmp_path / "cpu.npz")["features"]
    on_gpu = embedded(
        load_embedder("resnet18-untrained", None, 32).cuda(), part, tmp_path / "gpu.npz", threads=2
    )["features"]
    assert np.abs(on_gpu - on_cpu).max() < 0.02 * np.abs(on_cpu).max()
