"""What the tests of restarts and of stopping share."""

import json
import re

import h5py
import numpy as np

# Open and inflow faces that change, a source, a body that moves and bodies that collide, and every kind of probe.
SCENE = """
time: {end: 0.3, dt_max: 0.02}
domain:
  upper: [2, 1, 1]
  cells: [18, 9, 10]
  boundary: {all: slip, xlo: {type: inflow, velocity: [1 + t, 0, 0], smoke: z}, xhi: open}
pressure: {tolerance: 1e-11}
gas:
  buoyancy: {thermal_expansion: 0.1}
  initial: {smoke: "z < 0.4"}
sources:
  vent: {shape: {sphere: 0.2}, position: [0.5, 0.5, 0.3], set: {temperature: 5}}
bodies:
  block: {shape: {box: [0.25, 0.25, 0.25]}, repeat: [1, 1, 3], position: [1.3, 0.5, 0.125 + 0.25*k]}
  ball: {shape: {sphere: 0.15}, position: [0.8, 0.55, 0.5], velocity: [3, 0, 0]}
probes:
  mean: {value: u, at: [1, 0.2, 0.7], average: {from: 0.03}}
  push: {body: block, value: fx, reduce: sum}
  profile: {value: u, line: {from: [0, 0.2, 0.7], to: [2, 0.2, 0.7], points: 3}, average: {}}
output: {every: 0.1, precision: double}
checkpoint: {every: 0.07}
"""

SMALL = """
time: {steps: 6, dt: 0.05}
domain: {upper: [1, 1], cells: [16, 12], boundary: {all: slip, yhi: open}}
gas: {buoyancy: {smoke_weight: -1}, initial: {smoke: "(x - 0.4)^2 + (y - 0.3)^2 < 0.04"}}
output: {every: 0.1, precision: double}
checkpoint: {every: 0.1}
"""


def contents(folder):
    """Every file's bytes and time, to show that a folder was left alone."""
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


def datasets(path):
    found = {}
    with h5py.File(path) as file:
        file.visititems(lambda name, item: found.update({name: item[...]} if isinstance(item, h5py.Dataset) else {}))
        return found | {"time": file.attrs["time"]}


def indexed_frames(folder):
    """The frames that the indexes list, a repeated one twice."""
    names = [entry["name"] for path in folder.glob("*.series") for entry in json.loads(path.read_text())["files"]]
    for path in folder.glob("*.xmf"):
        names += [re.search(r"frames/\w+\.hdf", grid)[0] for grid in path.read_text().split("<Time ")[1:]]
    return sorted(folder / name for name in names)


def assert_same_run(resumed, straight):
    """Bit for bit, in every file but the deck, the summary and the checkpoints."""

    def results(folder):
        files = {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}
        return {path for path in files if path.parts[0] not in ("deck.yaml", "summary.json", "checkpoints")}

    assert results(resumed.folder) == results(straight.folder)
    for name in sorted(results(straight.folder)):
        if name.suffix != ".hdf":
            assert (resumed.folder / name).read_text() == (straight.folder / name).read_text(), name
        elif name.name.startswith("bodies"):  # their order may differ
            frame = [path.name for path in straight.frames("bodies")].index(name.name)
            assert np.array_equal(resumed.poses(frame), straight.poses(frame)), name
        else:
            np.testing.assert_equal(datasets(resumed.folder / name), datasets(straight.folder / name), str(name))
