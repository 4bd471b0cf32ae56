"""Every file that the workflow can download: its mirrors, its checksum, and the key that takes a copy."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rollbench.errors import UserError, suggest
from rollbench.sources.backbone_files import BACKBONES
from rollbench.experiment.steps import Step

_FOLDER = "results/downloads/"


@dataclass(frozen=True)
class Download:
    #: The key of `sources` that takes a local copy.
    source: str
    urls: tuple[str, ...]
    megabytes: float
    #: Any one of these is accepted; none means that the publisher gives no checksum.
    checksums: tuple[str, ...] = ()
    algorithm: str = "sha256"


_NIH_KEYS_AND_MD5S = [
    ("vfk49d74nhbxq3nqjg0900w5nvkorp5c", "fe8ed0a6961412fddcbb3603c11b3698"),
    ("i28rlmbvmfjbl8p2n3ril0pptcmcu9d1", "ab07a2d7cbe6f65ddd97b4ed7bde10bf"),
    ("f1t00wrtdk94satdfb9olcolqx20z2jp", "2301d03bde4c246388bad3876965d574"),
    ("0aowwzs5lhjrceb3qp67ahp0rd1l1etg", "9f1b7f5aae01b13f4bc8e2c44a4b8ef6"),
    ("v5e3goj22zr6h8tzualxfsqlqaygfbsn", "1861f3cd0ef7734df8104f2b0309023b"),
    ("asi7ikud9jwnkrnkj99jnpfkjdes7l6l", "456b53a8b351afd92a35bc41444c58c8"),
    ("jn1b4mw4n6lnh74ovmcjb8y48h8xj07n", "1075121ea20a137b87f290d6a4a5965e"),
    ("tvpxmn7qyrgl0w8wfh9kqfjskv6nmm1j", "b61f34cec3aa69f295fbb593cbd9d443"),
    ("upyy3ml7qdumlgk2rfcvlb9k6gvqq2pj", "442a3caa61ae9b64e61c561294d1e183"),
    ("l6nilvfa9cg3s28tqv1qc1olm3gnz54p", "09ec81c4c31e32858ad8cf965c494b74"),
    ("hhq8fkdgvcari67vfhs7ppg2w6ni4jze", "499aefc67207a5a97692424cf5dbeed5"),
    ("ioqwiy20ihqwyr8pf4c24eazhh281pbu", "dc9fda1757c2de0032b63347a7d2895c"),
]
_NIH_TABLES = "https://huggingface.co/datasets/alkzar90/NIH-Chest-X-ray-dataset/resolve/main/data"

NIH_ARCHIVES = {
    f"chestxray14/images_{number:03}.tar.gz": Download(
        "chestxray14", (f"https://nihcc.box.com/shared/static/{key}.gz",), 45_000 / 12, (md5,), "md5"
    )
    for number, (key, md5) in enumerate(_NIH_KEYS_AND_MD5S, 1)
}

DOWNLOADS = {
    "cifar10/cifar-10-binary.tar.gz": Download(
        "cifar10",
        (
            "https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz",
            "https://cave.cs.toronto.edu/kriz/cifar-10-binary.tar.gz",
        ),
        170,
        ("c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",),
    ),
    "cifar10n/CIFAR-10_human.pt": Download(
        "cifar10n",
        (
            "https://raw.githubusercontent.com/UCSC-REAL/cifar-10-100n/"
            "49df7d8a69e355470c77c1c2f2424916325a394b/data/CIFAR-10_human.pt",
        ),
        2.4,
        ("873e69c39cb9b5e97fb6bae2d60bb59b38a5cbc31d2b868f7903dcb2b9dd2310",),
    ),
    **NIH_ARCHIVES,
    "chestxray14/Data_Entry_2017_v2020.csv": Download(
        "chestxray14_labels",
        (
            f"{_NIH_TABLES}/Data_Entry_2017_v2020.csv",
            "https://nihcc.app.box.com/index.php?rm=box_download_shared_file"
            "&vanity_name=ChestXray-NIHCC&file_id=f_219760887468",
        ),
        9,
        (  # The same rows, headed "Patient Sex" or "Patient Gender".
            "c69a6daca3549af707ca9cacbdf9f9a7b6a9188e8c61157df653520bb72d8eb1",
            "dc1d2df67fdc1c5a7601d48699cda2b13dc2c4841488b4183dcf04884dbaca11",
        ),
    ),
    "chestxray14/test_list.txt": Download(
        "chestxray14_test_list",
        (f"{_NIH_TABLES}/test_list.txt",),
        0.4,
        ("38ca5ef7f756092946f57c1a59faca882ed589a1ab1f72590b45dc06c6d5e1cc",),
    ),
    **{
        f"backbones/{name}": Download(name, (net.url,), net.megabytes, (net.sha256,) if net.sha256 else ())
        for name, net in BACKBONES.items()
        if net.url
    },
}


def _describe(name: str) -> Download:
    if name.startswith("keel/") and name.endswith(".zip"):
        file = name.removeprefix("keel/")
        folders = ["dataset/data/imbalanced"] + [
            f"keel-dataset/datasets/imbalanced/imb_IR{ratio}" for ratio in ("lowerThan9", "higherThan9p1")
        ]
        return Download("keel", tuple(f"https://sci2s.ugr.es/keel/{f}/{file}" for f in folders), 0.02)
    if name not in DOWNLOADS:
        raise UserError(f"There is no download called {name!r}. {suggest(name, DOWNLOADS)}")
    return DOWNLOADS[name]


def check_mirrors(config: Mapping[str, Any]) -> None:
    """Refuse a misspelt name under `mirrors`, which would otherwise be ignored."""
    for name in config.get("mirrors") or {}:
        _describe(name)


def fetch_step(name: str, config: Mapping[str, Any]) -> Step:
    """Neither the URLs nor the downloader's code decide the result, so changing them fetches nothing."""
    download = _describe(name)
    urls = (config.get("mirrors") or {}).get(name) or download.urls
    return Step(
        "rollbench.sources.download",
        {"algorithm": download.algorithm, "checksums": list(download.checksums)},
        _FOLDER + name,
        paths={"urls": list(urls), "source": download.source},
    )


def partial_of(output: Path) -> Path:
    """Where an unfinished download waits. Snakemake deletes a failed job's output, but not this."""
    return output.with_name(f".{output.name}.part")


def announce(outputs: Iterable[str]) -> str | None:
    """How much of these planned downloads is still to come, or None if nothing is."""
    megabytes, count, sources = 0.0, 0, set()
    for output in set(outputs):
        name = output.removeprefix(_FOLDER)
        if Path(output).exists() or not (name in DOWNLOADS or name.startswith("keel/")):
            continue
        download, partial = _describe(name), partial_of(Path(output))
        megabytes += max(0, download.megabytes - (partial.stat().st_size / 1e6 if partial.exists() else 0))
        count += 1
        sources.add(f"`sources.{download.source}`")
    if not count:
        return None
    size = f"{megabytes / 1000:.1f} GB" if megabytes >= 1000 else f"{max(1, round(megabytes))} MB"
    return (
        f"About {size} in {count} file{'s' * (count > 1)} will be downloaded to {_FOLDER}. "
        f"To use copies that you already have, set {', '.join(sorted(sources))}."
    )
