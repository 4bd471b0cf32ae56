"""Nine tables of ADBench (Han et al. 2022). Its anomalies are the positives."""

from typing import ClassVar

import numpy as np

from rollbench.base.errors import require
from rollbench.bench.about import About
from rollbench.bench.prepared import Prepared
from rollbench.bench.sources.collection import Collection, DataSettings, Download, Files, Places
from rollbench.bench.sources.fetching.inputs import Input

CREDIT = "ADBench (Han et al. 2022; BSD-2-Clause)."
_URL = (
    "https://raw.githubusercontent.com/Minqi824/ADBench/3dac8221081e190f157d78e93bfa8867f90d0965/"
    "adbench/datasets/Classical"
)
_FILES = {
    "mammography": "23_mammography.npz",
    "wilt": "44_Wilt.npz",
    "bank-campaign": "5_campaign.npz",
    "celeba-bald": "8_celeba.npz",
    "aloi": "1_ALOI.npz",
    "internet-ads": "17_InternetAds.npz",
    "cardiotocography": "7_Cardiotocography.npz",
    "steel-fault": "12_fault.npz",
    "letter-outlier": "20_letter.npz",
}
#: ADBench does not name them, so they are matched by the tables' names.
_OWNERS = {
    "mammography": "Woods et al. 1993",
    "wilt": "the UCI Machine Learning Repository",
    "bank-campaign": "Moro, Cortez and Rita 2014",
    "celeba-bald": "Liu et al. 2015, for non-commercial research only",
    "aloi": "Geusebroek, Burghouts and Smeulders 2005",
    "internet-ads": "Kushmerick 1999",
    "cardiotocography": "Ayres-de-Campos et al. 2000",
    "steel-fault": "the Semeion Research Center",
    "letter-outlier": "Frey and Slate 1991",
}
_MEGABYTES_AND_SHA256 = {
    "23_mammography.npz": (0.2, "a0308ac9712d78321073b1c2dc98dc37665c0f35c1cc33019416fe8f8d7de7ea"),
    "44_Wilt.npz": (0.1, "c70b72aa611ec87b20efb400943ef3ce4f8bf7aa58fcef825fbd28cc5cee3cc9"),
    "5_campaign.npz": (0.7, "74dd4d0072d6c6f1aabab63bc102f9633454f32bb936fa9bcfbd38f9f2386bcd"),
    "8_celeba.npz": (1.7, "1cadfdea14cd8d240eca715a70c09c88af8621d086a7478c63f602d97adef0b5"),
    "1_ALOI.npz": (2.9, "792d0b5bd1147bfc9574a1974f157b39fbd4cbed8ecd04cf983fd554498ed477"),
    "17_InternetAds.npz": (0.1, "bdd8ad5cf5bf2cb96cba53dde30d522d0f6a279083a8e2bc7efbac5981b04385"),
    "7_Cardiotocography.npz": (0.1, "5ae84910430f05923e11b6f537243263977c9136949dabd891e3570aeec51e29"),
    "12_fault.npz": (0.2, "ec27301f9a4cf7c5d8b22c360cf37ddb043b7fb062465723dfd8b34e2771e5dd"),
    "20_letter.npz": (0.1, "f986d3da80cf1fa2aea83a5ebe73b7d4800e0d4c01fdd1ae074b58d20f10d039"),
}


class ADBench(Collection):
    name = "adbench"
    title = "ADBench"
    members = tuple(_FILES)
    downloads: ClassVar = {
        f"adbench/{file}": Download(
            source="adbench", urls=[f"{_URL}/{file}"], megabytes=size, checksums=[sha256]
        )
        for file, (size, sha256) in _MEGABYTES_AND_SHA256.items()
    }

    def inputs(self, data: DataSettings, places: Places) -> dict[str, Input]:
        require("table of ADBench", data.name, _FILES)
        return {"table": self.pinned(f"adbench/{_FILES[data.name]}", places)}

    def load(self, data: DataSettings, files: Files) -> Prepared:
        with np.load(files["table"].path) as arrays:
            features = np.ascontiguousarray(arrays["X"], dtype=np.float32)
            about = About(credit=f"{data.name} is from {_OWNERS[data.name]}, through {CREDIT}")
            return Prepared(features, arrays["y"].astype(np.int8), about=about)
