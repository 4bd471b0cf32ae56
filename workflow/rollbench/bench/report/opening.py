"""The answer with which the summary of `compare` begins: the model, how good it is, and what to run next."""

from rollbench.base.wording import counted, quoted
from rollbench.bench.analysis.model_card import ModelCard
from rollbench.bench.analysis.model_section import ModelSection

_METRICS = {"auc": "AUC", "average_precision": "Average precision"}
_LEADING_COLUMNS, _LEAST_SHARE = 3, 0.02


def answer(card: ModelCard, section: ModelSection) -> str:
    estimate, ((_, false_alarms), (missed, found)) = card.estimate, section.counts
    interval = " (95% interval {:.2f} to {:.2f})".format(*estimate.interval) if estimate.interval else ""
    leading = [name for name, share in section.columns[:_LEADING_COLUMNS] if share >= _LEAST_SHARE]
    lines = {
        "Model": f"{card.learner}, fitted on all {counted(card.rows, 'row')}",
        "Expect": f"{_METRICS[estimate.metric]} {estimate.value:.2f}{interval} on new rows, "
        "against labels like yours",
        "Alarms": f"{found + false_alarms:,} on your rows when held out, of which {false_alarms:,} false, "
        f"from a probability of {card.threshold:.2g}",
        "Misses": f"{missed:,} of the {missed + found:,} rows labelled {card.positive!r}, rightly or not",
        "Columns": f"{quoted(leading)} weigh most" if len(leading) > 1 else "",
        "Labels": f"{card.doubtful:,} very unlikely (under 10%); suspects.csv has each class's in turn",
        "Next": section.commands["Score new rows"],
        "Or": section.commands["Draw rows to check"],
    }
    return "\n".join(f"{label + ':':9}{words}" for label, words in lines.items() if words)
