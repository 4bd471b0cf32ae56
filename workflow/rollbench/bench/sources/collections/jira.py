"""Defective files in nine software releases (Yatish et al. 2019), with real wrong labels."""

import csv
from typing import ClassVar

import numpy as np

from rollbench.base.errors import require
from rollbench.bench.about import About
from rollbench.bench.prepared import Prepared
from rollbench.bench.sources.collection import Collection, DataSettings, Download, Files, Places
from rollbench.bench.sources.fetching.inputs import Input
from rollbench.bench.sources.readers.text_columns import columns_of, encode
from rollbench.bench.sources.readers.wrong_labels import flip_rates

CREDIT = "The JIRA defect data sets of Yatish et al. 2019, from Rnalytica (GPL 2 or later)."
_NOTE = (
    "The clean labels come from the projects' own records of which releases a defect affected: better, but "
    "no ground truth. The label set `heuristic` comes from keywords in commit messages."
)
_URL = (
    "https://raw.githubusercontent.com/awsm-research/Rnalytica/1931ca6537b00234b80e3d96f6c76c97524841f2/"
    "inst/extdata/jira"
)
_MEGABYTES_AND_SHA256 = {
    "activemq-5.8.0": (1.0, "6d29f33c0988a3b09ea298430cf34d8cfe7836481428426545985d23437c82f9"),
    "camel-2.11.0": (2.6, "0d983da8aea3e4ad0f1177d0b8c2baa3946b4b03812d66d38383302426394f50"),
    "derby-10.5.1.1": (0.8, "a19ca4f066cfdd8476eff66cb13d586f69e8a4d55493a731aeb261be81bbcf29"),
    "groovy-1_6_BETA_2": (0.2, "5dba3c478b9205ba4ea624adfddd63f98f4a87fe614a8bbd5f43b05d714596e3"),
    "hbase-0.95.2": (0.6, "ea797b18f7aa8b1ee02cbbecbf1133a2a8fdaceb77999a33b24a59ea437b8073"),
    "hive-0.12.0": (0.8, "b3467c56bde31de1b1f5d081811d2df59f3628cc0f6b3b0780e95dfc0a08c98b"),
    "jruby-1.7.0.preview1": (0.4, "91a657f7be94000301052850611ff7dd05198f9b6093959baef5724fd873e0c5"),
    "lucene-3.1": (0.8, "e5fc08c730eafa02186357405e710084b4bfa93fd4c44fb82b11a4bb60fec092"),
    "wicket-1.5.3": (0.7, "e45d81066ccbfed0618a352e685a8d64c7097c5c25f4bedebc196eacf2b8a795"),
}


class Jira(Collection):
    name = "jira"
    title = "JIRA defects"
    members = tuple(_MEGABYTES_AND_SHA256)
    label_sets = default_label_sets = ("heuristic",)
    real_labels = "heuristic"
    downloads: ClassVar = {
        f"jira/{name}.csv": Download(
            source="jira", urls=[f"{_URL}/{name}.csv"], megabytes=size, checksums=[sha256]
        )
        for name, (size, sha256) in _MEGABYTES_AND_SHA256.items()
    }

    def inputs(self, data: DataSettings, places: Places) -> dict[str, Input]:
        require("release of the JIRA collection", data.name, self.members)
        return {"table": self.pinned(f"jira/{data.name}.csv", places)}

    def load(self, data: DataSettings, files: Files) -> Prepared:
        header, *rows = csv.reader(files["table"].path.read_text("utf-8").splitlines())
        columns = columns_of(header, rows)
        labels, heuristic = ((columns.pop(name) == "TRUE").astype(np.int8) for name in ("RealBug", "HeuBug"))
        for name in ("File", "RealBugCount", "HeuBugCount"):
            del columns[name]
        features, names = encode(columns, levels={})
        rates = {"heuristic": flip_rates(labels, heuristic)}
        about = About(
            credit=CREDIT,
            feature_names=names,
            notes=[_NOTE],
            flip_rates=rates,
            labelled_by="keywords in commit messages",
            labeller="keywords",
            reference="the project's own records",
        )
        return Prepared(features, labels, {"heuristic": heuristic}, about=about)
