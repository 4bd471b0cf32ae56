"""The published files of the twelve text sets, each pinned to a commit and a checksum."""

from rollbench.bench.sources.fetching.inputs import Download

_GITHUB = "https://raw.githubusercontent.com"
_RULES = "awasthiabhijeet/Learning-From-Rules/217c2d3b0cdaec1b22bc498c4cd17c5262b3fd13/data"
_AFRICAN = "uds-lsv/transfer-distant-transformer-african/a46ec8e90334c0fb8ee16a690af1aabf927be902/data"
_BRIGHTER = "emotion-analysis-project/SemEval2025-Task11/513a7e8bef7ef6370ac416ced97efba338c47c97"
#: By a file's path under `sources.texts`: its folder on GitHub, its megabytes and its sha256.
_FILES = {
    "trec/train.txt": (
        f"{_RULES}/TREC",
        0.28,
        "9b4ebba4e0f508008d41a51d297426071af446794f499ac7e7c3c2b78abbcc3c",
    ),
    "trec/valid.txt": (
        f"{_RULES}/TREC",
        0.03,
        "1f84072b274289150fc75ec91ff87a7b65fe279b5c580a068d88d077d061f76f",
    ),
    "trec/test.txt": (
        f"{_RULES}/TREC",
        0.02,
        "033f22c028c2bbba9ca682f68ffe204dc1aa6e1cf35dd6207f2d4ca67f0d0e8e",
    ),
    "trec/rule.txt": (
        f"{_RULES}/TREC",
        0.01,
        "cfca36ebaaef9f0badb734f963c73c5c3d9f4c7be8d97016b427d1c5f52fb853",
    ),
    "sms/train.csv": (
        f"{_RULES}/SMS",
        0.39,
        "ea4a8e46199dfeb199d6d55f6c0b6e209905a55c5b8b86308f9097763ed431ac",
    ),
    "sms/valid.csv": (
        f"{_RULES}/SMS",
        0.04,
        "afbde3e1d58f01de389aa5a5f14c215832465aac62f77a79832eb1b7cec5272b",
    ),
    "sms/test.csv": (
        f"{_RULES}/SMS",
        0.04,
        "86df6eddd6bb1d60be73f8f077b6e798470013ad02096328c53508ee8d40981e",
    ),
    "sms/rule.txt": (
        f"{_RULES}/SMS",
        0.01,
        "2dad40fd3caf91e69968ef702e437b31b969f6c2eb52b63849cd4fc65291e17c",
    ),
    "hausa/train_clean.tsv": (
        f"{_AFRICAN}/hausa_newsclass",
        0.14,
        "662bf8849d34f4163032afede21c2f2d103a956a6d6d6925b7a8b2577f8e5c62",
    ),
    "hausa/train_clean_noisy_labels.tsv": (
        f"{_AFRICAN}/hausa_newsclass",
        0.15,
        "6b9cedf948bc6ea1612f0a11ae52db128892152b9d2cd882fd4e4a25b2d9cb25",
    ),
    "yoruba/train_clean.tsv": (
        f"{_AFRICAN}/yoruba_newsclass",
        0.19,
        "6ea72acbd8bd7712e2ce566642ed67410e92166209c86c984f8fc6700e3a2aee",
    ),
    "yoruba/train_clean_noisy_labels.tsv": (
        f"{_AFRICAN}/yoruba_newsclass",
        0.19,
        "da82ce5b09203bbc7d2019feabb24caab1c2dc3d7e57d6e95e73088681ddeb6b",
    ),
    "noisyag/samples10000valMed.csv": (
        "hhf-hd/NoisyAG-News/94f5e5b24d49a64c0128caf90247869f991bd7c0/dataset",
        2.5,
        "b8d073074344b16bcf53357ba236bc832abe125fe4ce9dea4e5a72371f6265f7",
    ),
    "davidson/labeled_data.csv": (
        "t-davidson/hate-speech-and-offensive-language/cb50f7e9eb855a99abc51423bf40df0e26d6fe30/data",
        2.55,
        "fcb8bc7c68120ae4af04a5b9acd58585513ede11e1548ebf36a5c2040b6f6281",
    ),
    "convabuse/ConvAbuseEMNLPfull.csv": (
        "amandacurry/convabuse/c0a9469f48956e868276c605d499010ea3c7c0d0/1_full",
        2.54,
        "c054ed30375651cd234930eada705fee6fcad79f86bdca45c1e557284b6b1af4",
    ),
    "brighter/ukr_individuals.csv": (
        f"{_BRIGHTER}/individual_labels/ukr",
        3.7,
        "58415694a9043e0e64fa52ab0bb9c0c6d1b272b6b88e03930f0b1f2b63f78e7a",
    ),
    "brighter/swe_individuals.csv": (
        f"{_BRIGHTER}/individual_labels/swe",
        3.37,
        "8a5cbbc270d03834c2b2b9732ecc15ebac6d874577bb5432840b99de743b090b",
    ),
    "brighter/ron_individuals.csv": (
        f"{_BRIGHTER}/individual_labels/ron",
        1.91,
        "aa7a51470736d3f0d1ad1d36be0b01c87d2feb26ef3334d1c7333071b5464f74",
    ),
    "brighter/arq_individuals.csv": (
        f"{_BRIGHTER}/individual_labels/arq",
        1.92,
        "399b3c727f043f9d885586f919d70877daa81920b41c717dc6c40e89554568d1",
    ),
    "brighter/hin_train_dev.csv": (
        f"{_BRIGHTER}/individual_labels/hin",
        3.75,
        "63190b6893104e1b4cb8d043bf540d6bc1d4ca1f4db76734414b52aecf3bb25d",
    ),
}
DOWNLOADS = {
    f"texts/{path}": Download(
        source="texts",
        urls=[f"{_GITHUB}/{folder}/{path.partition('/')[2]}"],
        megabytes=megabytes,
        checksums=[sha256],
    )
    for path, (folder, megabytes, sha256) in _FILES.items()
}
