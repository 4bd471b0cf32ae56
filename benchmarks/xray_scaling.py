"""How time and memory grow with the number of radiographs, and what more findings cost.

    python benchmarks/xray_scaling.py [--images 3269] [--times 10]

The images are made up. They go through the real workflow, from archives to metrics, with one loss and one
seed. The backbone is an untrained ResNet-18 at 32 px, so that all else weighs as much as it can.
"""

import argparse
import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from rollbench.base.locations import ROOT
from rollbench.bench.sources.readers.xray_labels import FINDINGS

_ARCHIVES, _PIXELS = 2, 128


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    embeddings: int
    stored_megabytes: float


def write_source(folder: Path, count: int) -> None:
    random, names = np.random.default_rng(0), [f"{number:08}_000.png" for number in range(count)]
    folder.mkdir()
    pngs = []
    for _ in range(64):
        Image.fromarray(random.integers(0, 256, (_PIXELS, _PIXELS), dtype=np.uint8)).save(
            png := io.BytesIO(), "PNG"
        )
        pngs.append(png.getvalue())
    for part in range(_ARCHIVES):
        with tarfile.open(folder / f"images_{part + 1:03}.tar", "w") as archive:
            for number, name in enumerate(names[part::_ARCHIVES]):
                member, content = tarfile.TarInfo(f"images/{name}"), pngs[number % len(pngs)]
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    rows = ["Image Index,Finding Labels,Patient ID"]
    for patient, name in enumerate(names):
        found = [finding for finding in FINDINGS if random.random() < 0.1]
        rows.append(f"{name},{'|'.join(found) or 'No Finding'},{patient}")
    (folder / "Data_Entry_2017_v2020.csv").write_text("\n".join(rows))
    (folder / "test_list.txt").write_text("\n".join(names[::4]))


def cost(source: Path, dataset: str) -> Cost:
    small = {"backbone": "resnet18-untrained", "image_size": 32}
    config = {
        "datasets": [dataset],
        "losses": ["bce"],
        "device": "cpu",
        "sources": {"chestxray14": str(source)},
        "benchmarks": {"chestxray14": {"seeds": 1}},
        "dataset_settings": {"chestxray14-findings": small | {"protocols": {"controlled": {"epochs": 2}}}},
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "config.json").write_text(json.dumps(config))
        command = [sys.executable, "-m", "snakemake", "results/metrics.parquet", "--cores", "1", "--quiet"]
        command += ["--snakefile", str(ROOT / "Snakefile"), "--configfile", "config.json"]
        _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder).pid, 0)
        if status:
            sys.exit("The workflow failed.")
        embeddings = list(Path(folder, "results/embeddings").rglob("*.npz"))
        stored = sum(file.stat().st_size for file in Path(folder, "results/prepared").rglob("*.npz"))
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, len(embeddings), stored / 1e6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--images", type=int, default=3269, help="by default, as many as the sample has")
    parser.add_argument("--times", type=int, default=10)
    options = parser.parse_args()
    few, many = options.images, options.images * options.times
    with tempfile.TemporaryDirectory() as scratch:
        for count in (few, many):
            write_source(Path(scratch, str(count)), count)
        first = None
        for count, dataset in (
            (few, "chestxray14-effusion"),
            (many, "chestxray14-effusion"),
            (many, "chestxray14-findings"),
        ):
            found = cost(Path(scratch, str(count)), dataset)
            first = first or found
            print(
                f"{count:,} images, {dataset}: {found.seconds:.0f} s of processor time "
                f"({found.seconds / first.seconds:.1f}x), {found.megabytes:.0f} MB in the largest process "
                f"({found.megabytes / first.megabytes:.2f}x), {found.embeddings} embedding jobs for "
                f"{_ARCHIVES} archives, {found.stored_megabytes:.0f} MB prepared",
                flush=True,
            )


if __name__ == "__main__":
    main()
