"""Tiny made-up copies of the image benchmarks, in the real formats, for `sources` to point at.

With the backbone resnet18-untrained and an image_size of 32, they need no network. The positives (automobile,
Effusion) are brighter on one side, so any working pipeline separates them.
"""

import io
import pickle
import tarfile
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image

from rollbench.bench.jobs.job import Job
from rollbench.bench.prepared import Prepared
from rollbench.bench.sources import prepare
from rollbench.bench.sources.fetching import download
from rollbench.bench.sources.jobs import plan_download, plan_embedding, plan_preparation, plan_text_embedding

BATCHES = [*(f"data_batch_{number}" for number in range(1, 6)), "test_batch"]
WRONG_SHARES = {
    "clean_label": 0,
    "aggre_label": 0.1,
    "random_label1": 0.2,
    "random_label2": 0.2,
    "random_label3": 0.2,
    "worse_label": 0.4,
}


def make_sources(folder, batch_rows=50, patients=60):
    """Write both benchmarks into `folder`, and return the config's `sources`."""
    return make_cifar10n(Path(folder), batch_rows) | make_chestxray14(Path(folder), patients)


def cifar_arrays(batch_rows=50):
    random = np.random.default_rng(0)
    classes = np.concatenate([random.permutation(batch_rows) % 10 for _ in BATCHES])
    images = random.integers(0, 96, (len(classes), 3, 32, 32), dtype=np.uint8)
    images[classes == 1, :, :, :16] += 150
    return images, classes


def cifar_batches(images, classes, python=False):
    """The six files' contents by name, in the binary form or in the Python one."""
    pixels = np.split(images.reshape(len(images), -1), len(BATCHES))
    batches = zip(BATCHES, pixels, np.split(classes.astype(np.uint8), len(BATCHES)), strict=True)
    if python:
        return {name: pickle.dumps({b"data": x, b"labels": y.tolist()}, 2) for name, x, y in batches}
    return {f"{name}.bin": np.column_stack([y, x]).tobytes() for name, x, y in batches}


def make_cifar10n(folder, batch_rows=50):
    images, classes = cifar_arrays(batch_rows)
    write_files(folder / "cifar-10-batches-bin", cifar_batches(images, classes))
    random, clean = np.random.default_rng(1), classes[:-batch_rows]
    labels = {
        key: np.where(
            random.random(len(clean)) < share, (clean + random.integers(1, 10, len(clean))) % 10, clean
        )
        for key, share in WRONG_SHARES.items()
    }
    write_archive(folder / "CIFAR-10_human.pt", {"archive/data.pkl": pickle.dumps(labels, 2)})
    return {"cifar10": str(folder / "cifar-10-batches-bin"), "cifar10n": str(folder / "CIFAR-10_human.pt")}


def radiographs(patients=60):
    """Two images a patient, as {name: (patient, has an effusion, PNG)}."""
    random, images = np.random.default_rng(2), {}
    for patient in range(1, patients + 1):
        for visit in range(2):
            effusion = (patient + visit) % 3 == 0
            pixels = random.integers(0, 96, (48, 48), dtype=np.uint8)
            pixels[24:] += 150 * effusion
            images[f"{patient:08}_{visit:03}.png"] = (patient, effusion, png(Image.fromarray(pixels)))
    return images


def make_chestxray14(folder, patients=60):
    """Every fourth patient is in the test list, and the radiologists overrule NLP on every eighth."""
    root, images = folder / "chestxray14", radiographs(patients)
    table, expert, test_list = ["Image Index,Finding Labels,Patient ID"], ["Image ID,Effusion"], []
    for name, (patient, effusion, _) in images.items():
        table.append(f"{name},{'Edema|Effusion' if effusion else 'No Finding'},{patient}")
        if patient % 4 == 0:
            test_list.append(name)
            expert.append(f"{name},{'YES' if effusion != (patient % 8 == 0) else 'NO'}")
    texts = {"Data_Entry_2017_v2020.csv": table, "test_list.txt": test_list, "expert/test_labels.csv": expert}
    write_files(root, {name: "\n".join([*lines, ""]).encode() for name, lines in texts.items()})
    names = list(images)
    for number, half in enumerate((names[:patients], names[patients:]), 1):
        write_archive(root / f"images_{number:03}.tar.gz", {f"images/{n}": images[n][2] for n in half})
    return {"chestxray14": str(root)}


def png(image):
    content = io.BytesIO()
    image.save(content, "PNG")
    return content.getvalue()


def write_files(folder, contents):
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def write_archive(path, contents):
    """A tar or tar.gz if the name says so, and otherwise a zip."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if ".tar" not in path.suffixes:
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in contents.items():
                archive.writestr(zipfile.ZipInfo(name), content)
        return
    with tarfile.open(path, "w:gz" if path.suffix == ".gz" else "w") as archive:
        for name, content in contents.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


def embed_parts(plan, places, threads=1):
    for part, output in enumerate(map(Path, plan.embeddings), 1):
        if not output.exists() and not plan.parts:
            from rollbench.bench.sources.embedding import texts as embed_texts

            texts = plan_text_embedding(plan.data.collection, plan.data.name, plan.data.backbone, places)
            embed_texts.run(as_sent(texts), Job(output))
        elif not output.exists():
            from rollbench.bench.sources.embedding import images as embed

            embedding = plan_embedding(
                plan.data.collection, plan.data.backbone, plan.data.image_size, part, places
            )
            embed.run(as_sent(embedding), Job(output, threads))


def build(data, places, task=""):
    """Prepare a source in this process, with the jobs that the rules would run, and load it or one task."""
    plan = plan_preparation(data, places)
    for name in plan.downloads:
        download.run(plan_download(name.removeprefix("results/downloads/"), places), Job(Path(name)))
    embed_parts(plan, places)
    output = Path(f"results/prepared/{plan.version}.npz")
    prepare.run(as_sent(plan), Job(output))
    return Prepared.load(output, task)


def as_sent(settings):
    return type(settings).model_validate_json(settings.model_dump_json())
