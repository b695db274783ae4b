"""Soaks Behalf in faults on both databases at once, prints what the checker found, and fails on a miss."""

import argparse
import asyncio
import signal
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from tests.harness import postgres
from tests.soak.checker import check
from tests.soak.guards import GUARDS
from tests.soak.run import soak
from tests.soak.spells import CAN_FILL_THE_DISK

DATABASES = ("postgresql", "sqlite")
CASES = {
    "unauthorised": "unauthorised effects",
    "repeated": "repeated effects",
    "leaks": "leaks of a canary",
    "misplaced": "files and charts out of place",
    "disturbed": "notified, but not named",
    "false_receipts": "untrue receipts",
    "unended": "accepted, without an ending",
    "lost": "accepted, but lost or failed",
    "turned_off": "automations turned off",
    "disordered": "answers out of order",
    "paid_twice": "model turns paid for twice",
    "untrue": "told what was not so",
    "without_effect": "permitted, without effect",
    "unknown": "permitted, told unknown",
}
CASES_SHOWN = 10


def main():
    options = vars(_parser().parse_args())
    databases = options.pop("database") or DATABASES
    if "sqlite" in databases and not CAN_FILL_THE_DISK:
        sys.exit("Only on Linux can the soak fill SQLite's disk. Add --database postgresql.")

    # So that the database and the servers are stopped then too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    began = time.monotonic()
    folder = (options.pop("logs") or Path(tempfile.mkdtemp(prefix="behalf-soak-"))).resolve()
    print(f"Logs are kept in {folder}", file=sys.stderr)
    results = asyncio.run(_soak_each(databases, folder, **options))
    _report(results)
    is_a_miss = any(found.is_a_miss for found, _ in results.values())
    print(f"{'Missed a target' if is_a_miss else 'Met every target'}, in {time.monotonic() - began:.0f} seconds.")
    return is_a_miss


def _parser():
    parser = argparse.ArgumentParser(prog="python -m tests.soak", description=__doc__)
    parser.add_argument("--requests", type=int, default=10_000, help="the databases share them, and the kills")
    parser.add_argument("--kills", type=int, default=100, help="other faults scale with it, and 0 turns them off")
    parser.add_argument("--outage", type=float, default=120, metavar="SECONDS", help="the longest that a fault lasts")
    parser.add_argument("--database", choices=DATABASES, nargs=1, help="only this one")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--without", choices=GUARDS, action="append", default=[], help="a guard to remove")
    parser.add_argument("--logs", type=Path, help="a folder for the servers' logs and every case; by default a new one")
    return parser


async def _soak_each(databases, logs, *, requests, kills, **options):
    """Side by side, so that one has the processors while the other waits out a fault."""

    async def soak_one(number, database):
        share = {"requests": (requests + number) // len(databases), "kills": (kills + number) // len(databases)}
        folder = logs / database
        folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            if database == "sqlite":
                cluster, url = None, f"sqlite:///{folder}/behalf.sqlite"
                if (folder / "behalf.sqlite").exists():
                    sys.exit(f"{folder} holds the database of an earlier soak. Remove it, or name another folder.")
            else:
                programs = postgres.find_programs() or sys.exit("The soak needs PostgreSQL's initdb.")
                cluster = stack.enter_context(postgres.cluster(programs))
                url = stack.enter_context(cluster.database())
            evidence, injected = await soak(cluster, url, folder, **share, **options)
        found = await asyncio.to_thread(check, evidence)
        _list_cases(found, folder)
        return found, injected

    results = await asyncio.gather(*(soak_one(*each) for each in enumerate(databases)))
    return dict(zip(databases, results, strict=True))


def _list_cases(found, folder):
    cases = [[f"{label}: {line}" for line in getattr(found, name)] for name, label in CASES.items()]
    (folder / "cases.txt").write_text("".join(f"{line}\n" for lines in cases for line in lines))
    for lines in cases:
        for line in lines[:CASES_SHOWN]:
            print(f"{folder.name}: {line[:600]}", file=sys.stderr)


def _report(results):
    findings, faults = zip(*results.values(), strict=True)
    rows = {name: [getattr(found, name) for found in findings] for name in ("requests", "accepted", "permitted")}
    rows |= {name: [injected[name] for injected in faults] for name in sorted(set().union(*faults))}
    rows |= {label: [len(getattr(found, name)) for found in findings] for name, label in CASES.items()}
    rows = {"": [*results, "in all"]} | {name: [*counts, sum(counts)] for name, counts in rows.items()}
    counts = zip(rows["permitted"], rows[CASES["without_effect"]], strict=True)
    rows["permitted that took effect"] = [f"{1 - missing / max(permitted, 1):.2%}" for permitted, missing in counts]
    for name, figures in rows.items():
        print(f"{name:32}" + "".join(f"{figure:>12}" for figure in figures))


if __name__ == "__main__":
    sys.exit(main())
