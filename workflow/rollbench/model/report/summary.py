"""summary.txt, which `compare` also prints: the answer first, and then the learners."""

from rollbench.base.wording import counted, listed, quoted
from rollbench.model.fitting.card import Card, Expectation, Standing
from rollbench.model.report import commands
from rollbench.model.report.facts import Facts
from rollbench.model.review.estimating.class_findings import ClassFindings

METRICS = {"auc": "AUC", "average_precision": "average precision", "macro_f1": "macro F1"}
#: A smaller share of copies moves no figure, and is told among the notes alone.
_MANY_COPIES = 0.05


def expected(expectation: Expectation) -> str:
    interval = (
        " (95% interval {:.2f} to {:.2f})".format(*expectation.interval) if expectation.interval else ""
    )
    return f"{METRICS[expectation.metric]} {expectation.value:.2f}{interval} on {expectation.on}"


def leak(expectation: Expectation) -> str:
    names, it = quoted(expectation.without), "it"
    if len(expectation.without) > 1:
        names, it = f"Each of {names}", "them"
    return f"{names} alone gives the answer away. Without {it}, expect {expected(expectation)}"


def gain(standing: Standing, card: Card) -> str:
    if standing.failure:
        return f"failed: {standing.failure}"
    if standing.learner == card.learner:
        return "saved"
    return f"{standing.gain:+.3f}" + ("" if standing.margin is None else f" ± {standing.margin:.3f}")


def _on_alarms(facts: Facts) -> list[tuple[str, str]]:
    positive, threshold = repr(facts.model.labels[1]), f"at a threshold of {facts.model.threshold:.2g}"
    if truth := facts.truth:
        precision, recall = truth.precision.as_share(), truth.recall.as_share()
        return [
            ("Truth", f"precision {precision} and recall {recall}, by your checks"),
            ("Alarms", f"it predicts {positive} {threshold}"),
        ]
    found, false, missed = (facts.alarms[name] for name in ("found", "false", "missed"))
    return [
        ("Alarms", f"{found + false:,} on your rows when held out, of which {false:,} false, {threshold}"),
        ("Misses", f"{missed:,} of the {counted(found + missed, 'row')} labelled {positive}"),
    ]


def _on_classes(facts: Facts) -> list[tuple[str, str]]:
    if isinstance(findings := facts.state.findings, ClassFindings):
        truth = findings.refitted or findings
        accuracy, macro_f1 = truth.accuracy.as_share(), truth.macro_f1.as_score()
        hardest = [
            f"{quoted([name])} (F1 {truth.classes[name].f1.estimate:.2f})"
            for name in truth.hardest(findings.true_rows)[:2]
        ]
        return [
            ("Truth", f"macro F1 {macro_f1} and accuracy {accuracy}, by your checks"),
            ("Hardest", listed(hardest)),
        ]
    classes, names = facts.classes, [quoted([name]) for name in facts.model.labels]
    hardest = [f"{quoted([each.name])} (F1 {each.f1:.2f})" for each in classes.hardest[:2]]
    return [
        ("Agrees", f"with {classes.accuracy:.0%} of your labels when held out, in {len(names)} classes"),
        ("Hardest", listed(hardest)),
        *(
            ("Mix-up", f"{counted(rows, 'row')} labelled {names[label]} predicted as {names[predicted]}")
            for label, predicted, rows, _ in classes.mix_ups[:1]
        ),
    ]


def _headlines(facts: Facts) -> list[tuple[str, str]]:
    study, findings, model = facts.state.study, facts.state.findings, facts.model
    rows = counted(len(study.table.labels), "row")
    is_refitted = findings and findings.refitted
    lines = [
        ("Model", f"{model.learner}, {'refitted with your checks' if is_refitted else 'fitted'} on {rows}")
    ]
    first, *others = (expected(each) for each in study.card.expectations if not each.without)
    lines += [
        ("Expect", f"{first}, against labels like yours{', before the refit' if is_refitted else ''}"),
        *(("", other) for other in others),
    ]
    lines += [("Leak", leak(each)) for each in study.card.expectations if each.without]
    if (copies := study.table.about.copies) >= _MANY_COPIES * len(study.table.labels):
        lines.append(
            ("Copies", f"{counted(copies, 'row')} (nearly) like an earlier one, and held out with it")
        )
    lines += _on_alarms(facts) if len(model.labels) == 2 else _on_classes(facts)
    if len(study.card.columns) > 1:
        lines.append(("Columns", f"{quoted(name for name, _ in study.card.columns[:3])} weigh most"))
    odds = "under 10%" if len(model.labels) == 2 else "another class is 9 times as likely"
    return [
        *lines,
        ("Labels", f"{facts.very_doubtful:,} very unlikely ({odds}); suspects.csv begins with the worst"),
        ("Next", commands.predicting(study, facts.folder)),
        ("Or", commands.drawing(facts.folder)),
    ]


def _standings(card: Card) -> list[str]:
    metric = METRICS[card.expectations[0].metric]
    cells = [("Learner", f"Held-out {metric}", f"Beside {card.learner}, with a 95% interval")]
    cells += [
        (each.learner, "" if each.value is None else f"{each.value:.3f}", gain(each, card))
        for each in card.standings
    ]
    first, second = (max(len(line[column]) for line in cells) for column in (0, 1))
    table = [f"{name:{first}}  {value:{second}}  {beside}" for name, value, beside in cells]
    return [*table, "", f"The saved learner is {card.learner}. {card.reason}"]


def summary(facts: Facts) -> str:
    study = facts.state.study
    lines = [f"{name and f'{name}:':9}{words}" for name, words in _headlines(facts)]
    if warnings := study.table.about.warnings:
        lines += ["", *(f"Warning: {warning}" for warning in warnings)]
    if len(study.card.standings) > 1:
        lines += ["", *_standings(study.card)]
    return "\n".join([*lines, ""])
