"""The speed of each solver on one core, and how near each stage of a gas comes to the limit that memory sets.

`make bench` runs it, and prints Markdown. doc/performance.md explains the counts of bytes.
"""

from __future__ import annotations

import argparse
import csv
import json
import statistics
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from commands import INPUTS, output_of

TOLERANCE = "pressure.tolerance=1e-4"


@dataclass
class Traffic:
    """What a stage must move in a step. A word is one value of a field, whose size depends on the build."""

    words: float = 0  # for each cell
    bytes: float = 0
    bytes_an_iteration: float = 0  # of the pressure solve
    particle_words: float = 0
    particle_bytes: float = 0


# A value that is read counts once. One that is written counts twice, since the cache first reads its line.
PRESSURE = Traffic(words=17, bytes=72, bytes_an_iteration=76)
PLUME = {"pressure": PRESSURE, "buoyancy": Traffic(words=3), "diagnostics": Traffic(words=5)}
EULERIAN = {**PLUME, "advection": Traffic(words=15)}
# A particle has an id of 8 bytes, a cell of 4, and 7 words: its place, its velocity and its smoke.
FLIP = {
    **PLUME,
    "advection": Traffic(words=15, bytes=4, particle_words=6, particle_bytes=4),
    "resampling": Traffic(bytes=20, particle_words=14, particle_bytes=24),
    "to_grid": Traffic(words=32, bytes=4, particle_words=7, particle_bytes=4),
    "to_particles": Traffic(words=16, bytes=4, particle_words=11, particle_bytes=4),
}
# Three sweeps of the velocity, each with its last change, and 10 words for the stages' pressures.
TAYLOR_GREEN = {"advection": Traffic(words=3 * (5 + 5 + 4) + 10), "diagnostics": Traffic(words=3)}


@dataclass
class Scene:
    deck: str
    overrides: list[str]
    side: int = 0  # of a cubic grid
    stages: dict[str, Traffic] = field(default_factory=dict)


SCENES = {
    "eulerian": Scene("benchmarks/plume.yaml", ["time.steps=20", TOLERANCE], 128, EULERIAN),
    "flip": Scene("benchmarks/plume.yaml", ["time.steps=40", "gas.method=flip", TOLERANCE], 64, FLIP),
    "taylor_green": Scene("verification/taylor_green_1600.yaml", ["time.steps=8"], 128, TAYLOR_GREEN),
    "liquid": Scene("benchmarks/dam.yaml", [TOLERANCE], 64),
    "walls": Scene("benchmarks/walls.yaml", []),
    "heap": Scene("benchmarks/heap.yaml", []),
}


@dataclass
class Timing:
    seconds: float  # a step
    stages: dict[str, float]
    counts: dict[str, float]  # of cells, particles and bodies
    iterations: float
    word: int


def time_once(program: str, scene: Scene, overrides: list[str]) -> Timing:
    words = [*scene.overrides, *([f"constants.n={scene.side}"] if scene.side else []), *overrides]
    with tempfile.TemporaryDirectory() as folder:
        output_of([program, "run", str(INPUTS / scene.deck), *words, "--out", folder])
        summary = json.loads((Path(folder) / "summary.json").read_text())
        rows = list(csv.DictReader((Path(folder) / "diagnostics.csv").read_text().splitlines()))[1:]

    def mean(column: str) -> float:
        return statistics.mean(float(row.get(column, 0)) for row in rows)

    steps, seconds = summary["steps"], summary["seconds"]
    return Timing(
        seconds["stepping"] / steps,
        {name: total / steps for name, total in seconds["stages"].items()},
        {"cells": scene.side**3, "particles": mean("particles"), "bodies": 0 if scene.side else mean("bodies")},
        mean("pressure_iterations"),
        4 if summary["build"]["precision"] == "single" else 8,
    )


def bytes_moved(traffic: Traffic, timing: Timing) -> float:
    a_cell = traffic.words * timing.word + traffic.bytes + traffic.bytes_an_iteration * timing.iterations
    a_particle = traffic.particle_words * timing.word + traffic.particle_bytes
    return a_cell * timing.counts["cells"] + a_particle * timing.counts["particles"]


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


def print_stages(name: str, timing: Timing, bandwidth: float) -> None:
    for stage in sorted(SCENES[name].stages, key=lambda stage: -timing.stages[stage]):
        moved, seconds = bytes_moved(SCENES[name].stages[stage], timing), timing.stages[stage]
        a_cell, share = moved / timing.counts["cells"], moved / seconds / bandwidth
        print_row(name, stage, f"{1e3 * seconds:.1f}", f"{a_cell:,.0f}", f"{share:.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("bandwidth", help="the program that measures it")
    parser.add_argument("--scenes", nargs="+", choices=SCENES, default=list(SCENES))
    parser.add_argument("--tries", type=int, default=3, help="of which the fastest counts")
    parser.add_argument("--side", type=int, help="cells along each side of every grid")
    parser.add_argument("--steps", type=int, help="of every scene")
    arguments = parser.parse_args()
    overrides = [f"time.steps={arguments.steps}"] if arguments.steps else []
    bandwidth = float(output_of([arguments.bandwidth]))
    print(f"One core moves {bandwidth / 1e9:.1f} GB/s to and from memory.")

    timings = {}
    print_header("Scene", "ms a step", "Cell-steps a second", "Particle-steps a second", "Body-steps a second")
    for name in arguments.scenes:
        scene = SCENES[name]
        scene.side = scene.side and (arguments.side or scene.side)
        tries = [time_once(arguments.program, scene, overrides) for _ in range(arguments.tries)]
        timing = timings[name] = min(tries, key=lambda tried: tried.seconds)
        rates = [f"{count / timing.seconds / 1e6:.3g} million" if count else "" for count in timing.counts.values()]
        print_row(name, f"{1e3 * timing.seconds:.1f}", *rates)

    print_header("Scene", "Stage", "ms a step", "Bytes a cell", "Share of the limit")
    for name, timing in timings.items():
        print_stages(name, timing, bandwidth)


if __name__ == "__main__":
    main()
