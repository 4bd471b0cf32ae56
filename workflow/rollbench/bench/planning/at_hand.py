"""Which sources with real noise can be had on this machine, and how to get the others."""

from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from rollbench.base.wording import how_to_install
from rollbench.bench.experiment.catalogue import Catalogue
from rollbench.bench.experiment.preparations import preparation_of, prepared_file
from rollbench.bench.sources.fetching.inputs import DOWNLOAD_FOLDER
from rollbench.bench.sources.jobs import plan_download
from rollbench.bench.sources.registry import still_to_download

_WAIT_SECONDS = 5


@cache
def _answers(site: str) -> bool:
    """Any answer will do. What is wrong with a file is for its download to say."""
    import requests

    try:
        requests.head(site, timeout=_WAIT_SECONDS)
    except requests.RequestException:
        return False
    return True


def _can_be_fetched(urls: list[str]) -> bool:
    """The hub and pip have their own clients, which know of caches and mirrors."""
    sites = (urlsplit(url) for url in urls)
    return not urls or any(
        not site.scheme.startswith("http") or _answers(f"{site.scheme}://{site.netloc}") for site in sites
    )


def how_to_get(catalogue: Catalogue, protocol: str, dataset: str, ask_hosts: bool) -> str:
    """Empty where a data set is here, or can be downloaded. A host that is not asked is taken to answer."""
    if Path(prepared_file(catalogue, protocol, dataset)).exists():
        return ""
    preparation = preparation_of(catalogue, protocol, dataset)
    if by_hand := catalogue.loader(dataset).lacking_for_real(preparation.inputs):
        return by_hand
    if preparation.lacks_a_package:
        return f"Its features need one more package. {how_to_install('hf')}"
    if not ask_hosts:
        return ""
    names = [
        path.as_posix().removeprefix(DOWNLOAD_FOLDER) for path in still_to_download(preparation.downloads)
    ]
    downloads = [plan_download(name, catalogue.places) for name in names]
    keys = sorted({f"`sources.{one.source}`" for one in downloads if not _can_be_fetched(one.urls)})
    if not keys:
        return ""
    return f"Its files cannot be downloaded from here. Connect, or give local copies in {' and '.join(keys)}."
