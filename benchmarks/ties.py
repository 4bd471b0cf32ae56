"""Does holding tied rows out together make `compare` honest, and what does it cost?

    python benchmarks/ties.py honest                 the first interval on random labels, for each kind of tie
    python benchmarks/ties.py alarms TABLES TEXTS    what is found in the benchmark's own data
    python benchmarks/ties.py cost TABLES TEXTS      the AUC on unseen rows, with and without the search
    python benchmarks/ties.py growth                 the time of the search as texts grow in number

TABLES is a folder with adbench/ and jira/, and TEXTS is what `sources.texts` takes.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from io import StringIO
from itertools import chain
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
import pandas as pd
import ties_sets
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

import rollbench
from rollbench.model.fitting.choices import Choices
from rollbench.model.fitting.fit import fit
from rollbench.model.folder.study import Study
from rollbench.model.predicting.saved import Model
from rollbench.tables import own_table
from rollbench.tables.table import Table
from rollbench.tables.ties.search import Ties

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import tied_tables


@contextmanager
def searches() -> Iterator[list[tuple[Ties, float]]]:
    """What each search for ties finds, and its processor time."""
    made, search = [], own_table.find_ties

    def timed(*arguments: object) -> Ties:
        started = time.process_time()
        ties = search(*arguments)
        made.append((ties, time.process_time() - started))
        return ties

    with mock.patch.object(own_table, "find_ties", timed):
        yield made


def without_search() -> object:
    def nothing(sheet: object, unused: object, encoded: object, labels: np.ndarray, *given: object) -> Ties:
        return Ties(np.arange(len(labels)), False, [], None, [])

    return mock.patch.object(own_table, "find_ties", nothing)


class Compared(NamedTuple):
    model: Model
    #: The first figure, and the processor time.
    promise: float
    seconds: float


def compared(frame: pd.DataFrame) -> Compared:
    started = time.process_time()
    with tempfile.TemporaryDirectory() as folder, redirect_stderr(StringIO()):
        found = rollbench.compare(frame, "y", positive=1, out=Path(folder) / "out", cores=1)
        seconds = time.process_time() - started
        return Compared(found.model, Study.read(found.folder).card.expectations[0].value, seconds)


def findings(table: Table) -> str:
    about = table.about
    found = [f"id: {column or 'rows alike'}" for column in about.tied_by]
    found += [] if table.order is None else [f"order: {about.ordered_by or 'of the rows'}"]
    return ", ".join([*found, *(f"leak: {column}" for column in about.leaks)])


def honest(arguments: argparse.Namespace) -> None:
    choices = Choices(losses=arguments.losses) if arguments.losses else Choices()
    for make in tied_tables.TIED:
        firsts = []
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.seeds):
            frame = make(np.random.default_rng(seed))
            table = tied_tables.as_table(frame, group="user" if "user" in frame else None)
            firsts.append(fit(table, choices).card.expectations[0])
        held = sum(low <= 0.5 <= high for low, high in (first.interval for first in firsts))
        values = " ".join(f"{first.value:.2f}" for first in firsts)
        print(f"{make.__name__:28} holds 0.5 in {held} of {len(firsts)}: {values}", flush=True)


def cases(arguments: argparse.Namespace) -> Iterator[ties_sets.Case]:
    found = chain(ties_sets.tables(arguments.tables), ties_sets.texts(arguments.texts))
    return (case for case in found if not arguments.only or case.name in arguments.only)


def alarms(arguments: argparse.Namespace) -> None:
    for case in cases(arguments):
        table = tied_tables.as_table(case.table.assign(y=case.given))
        copies = table.about.copies / len(case.given)
        print(
            f"{case.name:24} {len(case.given):7,} rows, {copies:5.1%} copies  {findings(table)}", flush=True
        )
        if findings(table):
            for each in fit(table, Choices(losses=arguments.losses or ["forest"])).card.expectations:
                print(f"    AUC {each.value:.3f} on {each.on}", *each.without)


def cost(arguments: argparse.Namespace) -> None:
    """The rows keep their order. Where nothing is found, the two fits are the same, and only one is made."""
    results = {}
    for case in cases(arguments):
        places = np.arange(len(case.given))
        count = min(int(0.7 * len(places)), arguments.rows)
        seen, unseen = map(
            np.sort, train_test_split(places, train_size=count, stratify=case.given, random_state=0)
        )
        unseen, frame = unseen[case.truth[unseen] >= 0], case.table.iloc[seen].assign(y=case.given[seen])
        table = tied_tables.as_table(frame)
        results[case.name] = row = {"copies": table.about.copies, "found": findings(table), "gain": 0.0}
        if table.about.copies or findings(table):
            with searches() as made:
                searched = compared(frame)
            with without_search():
                plain = compared(frame)
            scores = (each.model.predict(case.table.iloc[unseen])["score"] for each in (searched, plain))
            auc, before = (roc_auc_score(case.truth[unseen], each) for each in scores)
            row |= {"gain": auc - before, "auc": auc, "promise moved": searched.promise - plain.promise}
            row |= {"seconds": searched.seconds, "search": made[0][1] / searched.seconds}
        print(case.name, row, file=sys.stderr, flush=True)
    summary = pd.DataFrame.from_dict(results, orient="index")
    print(summary.round(3).to_string())
    print(f"Mean gain in AUC: {summary.gain.mean():+.4f}, with a standard error of {summary.gain.sem():.4f}")
    print(f"Time spent searching: {summary.search.median():.0%}, and {summary.search.max():.0%} at most")


def growth(arguments: argparse.Namespace) -> None:
    """Words follow Zipf's law, some of them tell the label, and a tenth of the texts are near copies."""
    generator = np.random.default_rng(0)
    words = np.array(["".join(each) for each in generator.choice(list("bcdfgklmnprstvaeiou"), (30_000, 6))])
    chances = 1 / np.arange(1, len(words) + 1)
    for count in arguments.counts:
        drawn = generator.choice(len(words), (count, 16), p=chances / chances.sum())
        drawn[: count // 10, 1:] = drawn[-(count // 10) :, 1:]
        labels = (drawn % 200 == 99).any(axis=1) ^ (generator.random(count) < 0.03)
        frame = pd.DataFrame({"text": [" ".join(row) for row in words[drawn]], "y": 1 * labels})
        with searches() as made:
            seconds = compared(frame).seconds
        ((ties, searching),) = made
        found = (ties.copies[: count // 10] == ties.copies[-(count // 10) :]).mean()
        print(
            f"{count:,} texts: {searching:.1f} s of {seconds:.0f} s; {found:.1%} of the copies found",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    parsers = {run: commands.add_parser(run.__name__) for run in (honest, alarms, cost, growth)}
    for run, own in parsers.items():
        own.set_defaults(run=run)
    for run in (alarms, cost):
        parsers[run].add_argument("tables", type=Path)
        parsers[run].add_argument("texts", type=Path)
        parsers[run].add_argument("--only", nargs="+", help="the names of some sets")
    for run in (honest, alarms):
        parsers[run].add_argument("--losses", nargs="+", help="the learners")
    parsers[honest].add_argument("--seeds", type=int, default=3)
    parsers[honest].add_argument("--first-seed", type=int, default=100, help="the tests use those from 0")
    parsers[cost].add_argument("--rows", type=int, default=2000, help="the most that train")
    parsers[growth].add_argument("--counts", type=int, nargs="+", default=[20_000, 200_000])
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
