"""What the report calls the data, the labels and the learners, the same in every output."""

from rollbench.base.wording import counted, listed
from rollbench.bench.about import About
from rollbench.bench.analysis.panel import Panel
from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.real_noise import ALL, Sources
from rollbench.bench.analysis.results import Results
from rollbench.bench.analysis.situations import BANDS, Situation
from rollbench.bench.conditions.condition import Condition
from rollbench.bench.report.text import SCORES, in_passing, percent
from rollbench.bench.thesis.literature import has_its_tables
from rollbench.learners.switches import Switches

KINDS = {"table": "tables", "text": "text", "image": "images", ALL: "all sources"}
_SOURCES = {"table": "table", "text": "text set", "image": "image set", ALL: "source"}
_BANDS = dict(zip(BANDS, ("under 5% positives", "5 to 15% positives", "over 15% positives"), strict=True))
_BACKBONES = {
    "resnet18": "ResNet-18",
    "resnet50": "ResNet-50",
    "densenet121": "DenseNet-121",
    "timm:vit_small_patch14_dinov2.lvd142m": "DINOv2-small",
}
_MEANINGS = {
    "symmetric": "{rate} of all labels are flipped at random",
    "asymmetric": "{rate} of the positives are labelled negative",
    "false-positive": "{rate} of the negatives are labelled positive",
    "swap": "{rate} of the positives, and as many negatives, trade labels at random",
    "region": "{rate} of the positives, and as many negatives, get the wrong label, and the mistakes cluster",
    "clean": "these are the data set's own labels, with no noise added",
    "nlp": "a program read them from the radiology reports",
    "heuristic": "a keyword search for defects gave them, and made real mistakes",
    "given": "rules or raters gave them, and made real mistakes",
    "real": "people, rules or programs gave them, and made real mistakes",
    "matched": "they have as many flips of each class as the real labels have, but at random",
    "aggregate": "each is the majority of three people's labels, real mistakes included",
    "worst": "three people labelled each image, and if any of them was wrong, a wrong label is taken",
}


def meaning(condition: Condition) -> str:
    words = _MEANINGS.get(condition.noise, "one person gave each label, and made real mistakes")
    return words.format(rate=percent(condition.rate))


def _marked(panel: Panel, name: str) -> str:
    return f"{name} (non-random sample)" if panel.is_sample else name


def dataset(panel: Panel) -> str:
    """A lone data set, by the name that a config gives it."""
    return _marked(panel, panel.datasets[0])


def subject(panel: Panel) -> str:
    source, about, count = panel.collections[0], panel.abouts[0], len(panel.datasets)
    if isinstance(panel, Sources):
        name = counted(len(panel.families), _SOURCES[panel.kind])
    elif panel.tasks_of:
        name = f"{counted(count, source.task_noun)} of {about.source or source.title}"
    elif panel.is_pooled:
        is_one_benchmark = all(collection.thesis_benchmark for collection in panel.collections)
        name = f"{count} {source.title} tables" if is_one_benchmark else f"{count} tables"
    else:
        name = about.title if source.task_noun and about.title else panel.datasets[0]
    return _marked(panel, name)


def backbone(about: About) -> str:
    name = about.backbone.partition("@")[0]
    return _BACKBONES.get(name, name)


def network(switches: Switches) -> str:
    model = switches.model
    layers = f"a network with hidden layers of {listed(list(map(str, model.hidden)))} units"
    if set(model.hidden) == {"input"}:
        layers = f"a network with {counted(len(model.hidden), 'hidden layer')} as wide as its input"
    words = {"mlp": layers if model.hidden else "a linear model", "small": "a small convolutional network"}
    return words.get(model.kind, model.kind)


def benchmark(panel: Panel) -> str:
    """The subject and, for images, which may stand in a report more than once, what looks at them."""
    if has_its_tables(panel):
        return f"the thesis's {len(panel.datasets)} tables (KEEL)"
    if isinstance(panel, Sources) or not panel.collections[0].task_noun:
        return subject(panel)
    if panel.abouts[0].backbone:
        return f"{subject(panel)}, on {backbone(panel.abouts[0])} features"
    return f"{subject(panel)}, with {network(panel.switches)}"


def setting(panel: Panel) -> str:
    return f"{subject(panel) if panel.is_pooled else benchmark(panel)}, {panel.protocol} protocol"


def part_of(panel: Panel, whole: Panel) -> str:
    """What to add to a name whose figure comes from only some of a panel's data sets."""
    return "" if panel.datasets == whole.datasets else f" on {subject(panel)}"


def labels_in(panel: Panel, *conditions: Condition) -> str:
    if len(conditions) > 1:
        return "injected noise"
    return "your labels as they are" if panel.is_own and conditions[0].is_baseline else str(conditions[0])


def labels(ranking: Ranking) -> str:
    return labels_in(ranking.panel, *ranking.conditions)


def labels_column(panel: Panel, condition: Condition) -> str:
    return labels_in(panel, condition) + part_of(panel.having(condition), panel)


def situation(found: Situation) -> str:
    ranking = found.ranking
    return _BANDS[found.band] if found.band else labels(ranking) + part_of(ranking.panel, found.whole)


def metric(ranking: Ranking) -> str:
    return SCORES[ranking.metric]


def described(loss: str, results: Results) -> str:
    description = results.learners[loss].description
    return f"{loss} ({in_passing(description)})" if description else loss


def units(count: int, panel: Panel) -> str:
    """So many of what a panel's tests count."""
    if isinstance(panel, Sources):
        return counted(count, _SOURCES[panel.kind])
    if not panel.is_pooled:
        return counted(count, "seed")
    return counted(count, "table" if len(panel.families) == len(panel.datasets) else "independent table")


def seeds(panel: Panel) -> str:
    """Some labels may have run with fewer seeds than others."""
    counts = {len(panel.seeds_of(panel.main_losses, [one])) for one in panel.conditions} - {0, panel.seeds}
    return f"{min(counts)} to {panel.seeds} seeds" if counts else counted(panel.seeds, "seed")
