"""Memory and traffic of the busiest rank as ranks are added, beside the models of doc/clusters.md.

These are counts, not times, so the ranks may outnumber the cores. `make scaling` runs it, and prints Markdown.
"""

from __future__ import annotations

import argparse
import csv
import json
import math
import re
import shlex
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path

from commands import INPUTS, output_of

BENCHMARKS = INPUTS / "benchmarks"
BOND = '["0.4*i + 0.1*mod(k, 2)", "0.2*j + 0.05*mod(k, 2)", 0.2*(k + 0.5)]'  # all bricks in one island
COLUMNS = {"memory": 1, "bytes": 1024, "messages": 1, "collectives": 1, "collective_bytes": 1}  # and their units


@dataclass
class Model:
    """What a step of a gas costs besides its pressure iterations."""

    halo_bytes: float  # for each cell on a shared side
    exchanges: float
    collectives: float


@dataclass
class Scene:
    deck: str
    overrides: list[str]
    model: Model | None = None


SCENES = {
    "eulerian": Scene("plume.yaml", ["constants.n=128", "time.steps=3"], Model(138, 16, 15)),
    "flip": Scene("plume.yaml", ["constants.n=96", "time.steps=3", "gas.method=flip"], Model(366, 36, 18)),
    "walls": Scene("walls.yaml", ["constants.side=24", "time.steps=3"]),
    "block": Scene("walls.yaml", ["time.steps=3", "bodies.brick.repeat=[40, 60, 6]", f"bodies.brick.position={BOND}"]),
}


def numbers_in(report: str, pattern: str) -> list[int]:
    found = re.search(pattern, report, re.MULTILINE)
    return [int(number) for number in found[1].split(" x ")] if found else []


def predict(model: Model, report: str, iterations: float) -> dict[str, float]:
    """For a block with as many neighbours as the layout allows."""
    parts, widths = numbers_in(report, r"^# layout: (.*) ranks"), numbers_in(report, r"at most (.*) cells")
    sides = [min(count - 1, 2) for count in parts]
    padded = math.prod(width + 2 for width in widths)
    shared_cells = sum(count * padded / (width + 2) for count, width in zip(sides, widths))
    levels = math.ceil(math.log2(math.prod(parts + widths) / 4096) / 3)
    return {
        "bytes": shared_cells * (model.halo_bytes + 57 * iterations),
        "messages": sum(sides) * (model.exchanges + (10 * levels + 1) * iterations),
        "collectives": (model.collectives + 2 * iterations) * any(sides),
    }


def measure(program: str, mpiexec: list[str], scene: Scene, ranks: int) -> list[str]:
    words = [str(BENCHMARKS / scene.deck), *scene.overrides]
    report = output_of([program, "check", *words, "--ranks", str(ranks)])
    with tempfile.TemporaryDirectory() as folder:
        output_of([*mpiexec, "-n", str(ranks), program, "run", *words, "--out", folder])
        summary = json.loads((Path(folder) / "summary.json").read_text())
        steps = list(csv.DictReader((Path(folder) / "diagnostics.csv").read_text().splitlines()))[1:]
    counted = {name: max(by_rank) for name, by_rank in summary["traffic"].items()}
    counted["memory"] = max(summary["memory_mb"])
    modelled: dict[str, float] = {"memory": numbers_in(report, r"^# memory: about (\d+) MB")[0]}
    if scene.model:
        modelled |= predict(scene.model, report, statistics.mean(int(step["pressure_iterations"]) for step in steps))
    return [
        f"{counted[name] / unit:,.0f}" + (f" ({modelled[name] / unit:,.0f})" if modelled.get(name) else "")
        for name, unit in COLUMNS.items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("--mpiexec", default="mpirun", type=shlex.split)
    parser.add_argument("--ranks", nargs="+", type=int, default=[1, 2, 4, 8, 16, 32])
    parser.add_argument("--scenes", nargs="+", choices=SCENES, default=list(SCENES))
    arguments = parser.parse_args()
    print("| Scene | Ranks | Memory, MB | Sent, kB | Messages | Collectives | Their bytes |")
    print("|---" * 7 + "|")
    for name in arguments.scenes:
        for ranks in arguments.ranks:
            figures = measure(arguments.program, arguments.mpiexec, SCENES[name], ranks)
            print("|", " | ".join([name, str(ranks), *figures]), "|", flush=True)


if __name__ == "__main__":
    main()
