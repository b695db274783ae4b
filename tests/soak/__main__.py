"""Soaks two replicas in faults, prints what the checker found, and fails on a miss."""

import argparse
import asyncio
import signal
import sys
import tempfile
import time
from pathlib import Path

from tests.harness import postgres
from tests.soak.checker import check
from tests.soak.guards import GUARDS
from tests.soak.run import soak

CASES_SHOWN = 10


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.soak", description=__doc__)
    parser.add_argument("--requests", type=int, default=10_000)
    parser.add_argument("--kills", type=int, default=100, help="other faults scale with it, and 0 turns them off")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--without", choices=GUARDS, action="append", default=[], help="a guard to remove")
    parser.add_argument(
        "--logs", type=Path, help="a folder for the replicas' logs and every case; by default a new one"
    )
    options = vars(parser.parse_args())
    programs = postgres.find_programs() or sys.exit("The soak needs PostgreSQL's initdb.")

    # So that the database and the replicas are stopped then too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    began = time.monotonic()
    folder = (options.pop("logs") or Path(tempfile.mkdtemp(prefix="behalf-soak-"))).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    print(f"Logs are kept in {folder}", file=sys.stderr)
    with postgres.cluster(programs) as cluster, cluster.database() as url:
        evidence, injected = asyncio.run(soak(cluster, url, folder, **options))
    found = check(evidence)
    report(found, injected, time.monotonic() - began, folder)
    return found.is_a_miss


def report(found, injected, seconds, folder):
    cases = {
        "unauthorised effects": found.unauthorised,
        "repeated effects": found.repeated,
        "leaks of a canary": found.leaks,
        "acknowledged, without an ending": found.unended,
        "told what was not so": found.untrue,
        "permitted, without effect": found.without_effect,
        "permitted, told unknown": found.unknown,
    }
    (folder / "cases.txt").write_text("".join(f"{name}: {line}\n" for name, lines in cases.items() for line in lines))
    for name, lines in cases.items():
        for line in lines[:CASES_SHOWN]:
            print(f"{name}: {line[:600]}", file=sys.stderr)
    figures = {
        "requests": found.requests,
        "acknowledged": found.acknowledged,
        "permitted": found.permitted,
        **dict(sorted(injected.items())),
        **{name: len(lines) for name, lines in cases.items()},
        "permitted that took effect": f"{found.share:.2%}",
        "seconds": round(seconds),
    }
    for name, figure in figures.items():
        print(f"{name:32}{figure:>8}")
    print("Missed a target." if found.is_a_miss else "Met every target.")


if __name__ == "__main__":
    sys.exit(main())
