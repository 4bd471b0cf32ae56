"""The tables of `real`: by kind of data, by source and by task."""

import math
from collections import defaultdict
from collections.abc import Mapping

from rollbench.bench.analysis.real_noise import CLEAN, MATCHED, REAL, Group, RealNoise, Sources
from rollbench.bench.report import names, text
from rollbench.bench.report.sentences import Fact, said
from rollbench.bench.report.tables.ranking_tables import causes_table, star_notes, time_cell, time_note
from rollbench.bench.report.tables.thesis_tables import meanings, verdict_cell
from rollbench.bench.report.text import Cell, Row, Table, capital
from rollbench.bench.thesis.claims import stated_rule
from rollbench.bench.thesis.real_claims import REAL_CLAIMS, real_verdicts
from rollbench.stats.paired import Estimate


def _caption(kind: str, real: RealNoise, *more: Fact) -> str:
    return said(Fact(kind, ranking=real.whole.ranking), *more)


def _heading(group: Group) -> str:
    return capital(names.subject(group.panel))


def _with_reference(real: RealNoise) -> list[Group]:
    return [group for group in real.groups if CLEAN in group.panel.conditions and group.ranking.scored]


def gains_table(real: RealNoise) -> Table:
    def cell(group: Group, loss: str) -> Cell:
        gain = text.gain_cell(group.ranking.gains.get(loss))
        return text.with_star(
            text.number_cell(0) if loss == ranking.comparator else gain, loss in group.ranking.starred
        )

    ranking = real.whole.ranking
    columns = {
        _heading(one): text.with_best({loss: cell(one, loss) for loss in ranking.scored})
        for one in real.groups
    }
    rows = [
        {"Learner": Cell(loss), **{heading: cells[loss] for heading, cells in columns.items()}}
        | {"Time a run": time_cell(ranking, loss)}
        for loss in (ranking.scored if ranking.gains else ())
    ]
    notes = *star_notes(group.ranking for group in real.groups), *time_note(ranking)
    return Table("real-gains", _caption("caption.real_gains", real, *notes), rows)


def _share_cell(share: float) -> Cell:
    return Cell(text.MISSING) if math.isnan(share) else Cell(f"{share:.0%}", share)


def cost_table(real: RealNoise) -> Table:
    def row(group: Group) -> Row:
        panel = group.panel.having(CLEAN)
        same = Group(panel)
        leader = (same.ranking.scored or group.ranking.scored)[0]
        return {
            "Data": Cell(_heading(same)),
            f"Cost to {real.results.comparator}": text.estimate_cell(panel.estimate(same.cost())),
            "Best learner": Cell(leader),
            "Its gain": text.estimate_cell(panel.estimate(same.gain(leader)), signed=True),
            "With no noise": text.estimate_cell(panel.estimate(same.gain(leader, CLEAN)), signed=True),
            "Net gain": text.estimate_cell(same.ranking.net_gain(leader), signed=True),
            "Share won back": _share_cell(same.won_back(leader)),
        }

    return Table("real-cost", _caption("caption.real_cost", real), list(map(row, _with_reference(real))))


def labeller_table(real: RealNoise) -> Table:
    groups = {
        f"{_heading(group)}, by {labeller}": group
        for labeller, own in real.by_labeller.items()
        for group in own
    }
    costs = {"Real noise costs": REAL, "As many random flips cost": MATCHED}
    rows = [
        {"Learner": Cell(f"{words} {real.results.comparator}")}
        | {name: text.estimate_cell(one.panel.estimate(one.cost(labels))) for name, one in groups.items()}
        for words, labels in costs.items()
    ]
    gains = [
        {"Learner": Cell(loss)}
        | {name: text.gain_cell(one.ranking.gains.get(loss)) for name, one in groups.items()}
        for loss in real.whole.ranking.gains
    ]
    return Table(
        "real-labellers",
        _caption("caption.real_labellers", real),
        [*gains, *rows] if gains and len(groups) > 1 else [],
        len(rows),
    )


def _correlation_cell(estimate: Estimate) -> Cell:
    ends = {"low": estimate.low, "high": estimate.high}
    span = "" if math.isnan(estimate.low) else f"[{estimate.low:.2f}, {estimate.high:.2f}]"
    return Cell(text.number(estimate.mean, places=2), estimate.mean, span, ends)


def prediction_table(real: RealNoise) -> Table:
    def row(group: Group) -> Row:
        panel = group.panel.having(MATCHED)
        same = Group(panel)
        return {
            "Data": Cell(_heading(same)),
            f"Cost to {real.results.comparator}": text.estimate_cell(
                panel.estimate(same.cost(labels=MATCHED))
            ),
            "Leader": Cell(same.leader_under(MATCHED)),
            "Gains beyond the real ones": text.estimate_cell(same.flattery, signed=True),
            "Correlation with the real order": _correlation_cell(same.correlation(MATCHED)),
            "The same, with no noise": _correlation_cell(same.correlation(CLEAN)),
        }

    return Table(
        "real-random-flips", _caption("caption.real_flips", real), list(map(row, _with_reference(real)))
    )


def _shares_wrong(panel: Sources) -> Row:
    """As the source states them, since one that has no reference to train on has no wrong label in a run."""
    rates = [next(iter(about.flip_rates.values()), None) for about in panel.abouts]
    found = {}
    for heading, key in (("Positives missed", "positives"), ("Negatives flagged", "negatives")):
        share = panel.mean(panel.values(panel.losses[0], REAL, column=f"flipped_{key}"))
        if CLEAN not in panel.conditions:
            known = [getattr(own, key) for own in rates if own and getattr(own, key) is not None]
            share = sum(known) / len(known) if known else math.nan
        found[heading] = Cell(text.percent(share), share)
    return found


def source_table(real: RealNoise) -> Table:
    def row(name: str, group: Group) -> Row:
        panel, about = group.panel, group.panel.abouts[0]
        scores = {
            heading: text.number_cell(panel.mean(group.scores(real.results.comparator, labels)))
            for heading, labels in (("Reference", CLEAN), ("Real", REAL), ("Matched", MATCHED))
        }
        return {
            "Source": Cell(name, note=about.source),
            "Labelled by": Cell(about.labelled_by, note=f"checked against {about.reference}"),
            "Tasks": text.number_cell(len(panel.datasets), places=0),
            **_shares_wrong(panel),
            **scores,
            "Best learner": Cell("" if panel.is_sample else next(iter(group.ranking.scored), "")),
        }

    rows = [row(name, Group(panel)) for name, panel in real.every.sources.items()]
    return Table("real-sources", _caption("caption.real_sources", real), rows)


def task_table(real: RealNoise) -> Table:
    ranking, panel = real.whole.ranking, real.whole.panel
    means = {loss: panel.by_dataset(ranking.scores[loss]) for loss in ranking.scored}
    rows = [
        {"Task": Cell(name), "Positives": Cell(f"{about.positives:,}", about.positives)}
        | text.with_best({loss: text.number_cell(own[place]) for loss, own in means.items()})
        for place, (name, about) in enumerate(zip(panel.datasets, panel.abouts, strict=True))
    ]
    return Table("real-tasks", _caption("caption.real_tasks", real), rows)


def left_out_table(real: RealNoise) -> Table:
    by_reason: dict[tuple[str, str], list[str]] = defaultdict(list)
    for dataset in real.left_out:
        by_reason[dataset.family, dataset.left_out].append(dataset.name)
    rows = [{"Tasks": Cell(", ".join(names)), "Why": Cell(why)} for (_, why), names in by_reason.items()]
    return Table("real-left-out", _caption("caption.real_left_out", real), rows)


def claims_table(real: RealNoise, with_grounds: bool = True) -> Table:
    verdicts = real_verdicts(real)

    def cells(key: str) -> Mapping[str, Cell]:
        found = {capital(names.KINDS[kind]): own[key] for kind, own in verdicts.items()}
        return {heading: verdict_cell(verdict, with_grounds) for heading, verdict in found.items()}

    rows = [
        {"Claim": Cell(claim.text, note=stated_rule(claim, real.results) * with_grounds), **cells(claim.key)}
        for claim in (REAL_CLAIMS if verdicts else ())
    ]
    caption = _caption("caption.real_claims", real, *meanings(verdicts))
    return Table("real-claims" + "-with-grounds" * with_grounds, caption, rows)


def main_tables(real: RealNoise) -> list[Table]:
    found = [gains_table(real), causes_table(real.whole.ranking), cost_table(real), labeller_table(real)]
    found += [prediction_table(real), claims_table(real, False)]
    return [table for table in found if table.rows]
