"""python3 -m pumice.verification. The exit status is 1 if a run fails or a figure misses its tolerance."""

from __future__ import annotations

import argparse
import shlex
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import matplotlib.style

from ..report.style import SETTINGS
from . import benchmarks, exact, flames, liquids
from .page import Section, write_page
from .runner import RunFailed, Runner

CASES = [
    exact.taylor_green,
    exact.poiseuille,
    exact.rotating_scalar,
    flames.premixed_flames,
    benchmarks.cavity,
    benchmarks.heated_cavity,
    benchmarks.cylinder,
    benchmarks.cylinder_shedding,
    benchmarks.transition,
    benchmarks.settling_sphere,
    liquids.standing_wave,
    liquids.oscillating_drop,
    liquids.collapsing_column,
    liquids.dam_and_box,
]


def verify(runner: Runner, cases: Sequence[Callable[[Runner], Section]], manual: Path) -> int:
    """A miss is marked on the page. A run that fails leaves the page as it was."""
    with matplotlib.style.context(["default", SETTINGS]):
        try:
            sections = [case(runner) for case in cases]
            page = write_page(manual, sections)
        except (RunFailed, OSError) as error:
            print(f"verification did not finish: {error}", file=sys.stderr)
            return 1
    rows = [(section.title, row) for section in sections for row in section.rows]
    misses = [f"{title}: {' | '.join(row.cells())}" for title, row in rows if not row.holds]
    print(f"Wrote {page}: {len(rows) - len(misses)} of {len(rows)} figures are within tolerance.", *misses, sep="\n")
    return 1 if misses else 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m pumice.verification", description="Redraws doc/verification.md.")
    parser.add_argument("--program", type=Path, required=True, help="the pumice to verify")
    parser.add_argument("--source", type=Path, required=True, help="the folder that holds inputs/ and doc/")
    parser.add_argument("--out", type=Path, required=True, help="where the runs are kept")
    parser.add_argument("--ranks", type=int, default=1)
    parser.add_argument("--mpiexec", default="mpirun", help="the command that starts more than one rank")
    given = parser.parse_args()
    if given.ranks < 1:
        parser.error("--ranks must be at least 1")
    launcher = [*shlex.split(given.mpiexec), "-n", str(given.ranks)] if given.ranks > 1 else []
    runner = Runner(given.program.resolve(), given.source / "inputs" / "verification", given.out, launcher)
    try:
        return verify(runner, CASES, given.source / "doc")
    except KeyboardInterrupt:
        print("interrupted; the same command goes on from the runs that finished", file=sys.stderr)
        return 130


if __name__ == "__main__":
    sys.exit(main())
