"""ParaView reads the frames of any rank count as time series, serially and in parallel, and finds the right values."""

import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import SOURCE
from studies import run_together

pytestmark = pytest.mark.skipif(not shutil.which("pvbatch"), reason="ParaView's pvbatch is not installed")

TIMES = [0, 0.25, 0.5]

# The gas stays at rest and is heated evenly.
BOX = """
time: {end: 0.5, dt: 0.125}
domain: {lower: [-1, 2, 3], upper: [2.25, 4.75, 7.5], cells: [13, 11, 18]}
gas: {initial: {smoke: x + 10*y + 100*z}}
sources: {heater: {shape: {box: [50, 50, 50]}, add: {temperature: 2}}}
output: {every: 0.25}
"""

# The gas streams evenly along x.
SHEET = """
time: {end: 0.5, dt: 0.125}
domain: {lower: [-1, 2], upper: [3, 5], cells: [16, 24], boundary: {x: periodic}}
gas: {method: flip, flip: {per_cell: 4}, initial: {velocity: [0.5, 0], smoke: y}}
output: {every: 0.25, precision: double}
"""

# A block fills the domain at first, so the first frame has no particles.
PISTON = """
time: {end: 0.5, dt: 0.125}
domain: {upper: [1, 1, 1], cells: [12, 12, 18], boundary: {all: open}}
gas: {method: flip}
bodies: {block: {shape: {box: [2, 2, 2]}, motion: prescribed, position: [0.5, 0.5, 0.8 + 2*t]}}
output: {every: 0.25}
"""

BRICKS = """
time: {end: 0.5, dt: 0.125}
gravity: [0, 0, 0]
bodies: {brick: {shape: {box: [1, 2, 3]}, repeat: [5, 1, 1], position: [10*i, 0, 0], velocity: [0, 0, 4]}}
output: {every: 0.25}
"""

# A square is smoked evenly, and later another, far from it.
GROWING = """
time: {end: 0.5, dt: 0.125}
domain: {upper: [8, 4], cells: [32, 16], follow: {margin: 2}}
gas: {}
sources:
  near: {shape: {box: [0.5, 0.5]}, position: [1, 1], add: {smoke: 1}}
  far: {shape: {box: [0.5, 0.5]}, position: [7, 3], add: {smoke: 2}, during: [0.3, 1]}
output: {every: 0.25}
"""

THINNED = BOX.replace("every: 0.25", "every: 0.25, stride: 3, fields: [smoke], compression: 1")
PACKED = SHEET.replace("every: 0.25", "every: 0.25, compression: 1, views: [particles]")

INDEXES = [
    (THINNED, "grid.xmf"),
    (PACKED, "particles.hdf.series"),
    (BOX, "grid.xmf"),
    (SHEET, "grid.xmf"),
    (GROWING, "grid.xmf"),
    (SHEET, "particles.hdf.series"),
    (PISTON, "particles.hdf.series"),
    (BRICKS, "bodies.hdf.series"),
]


@pytest.fixture(scope="module", params=[(3, 1), (1, 2), (2, 3)], ids=lambda ranks: "written{}-read{}".format(*ranks))
def seen(request, module_pumice):
    """For each deck and index, the run's result and ParaView's frames."""
    writers, readers = request.param
    decks = {f"deck{number}": (deck, {}) for number, deck in enumerate(dict(INDEXES))}
    members = run_together(module_pumice, decks, ranks=writers, out=f"written{writers}")
    results = dict(zip(dict(INDEXES), members.values()))
    saved = module_pumice.folder / "seen.pickle"
    text = module_pumice.execute(
        "pvbatch" if readers > 1 else "pvpython",
        Path(__file__).with_name("read_with_paraview.py"),
        saved,
        *(results[deck].folder / index for deck, index in INDEXES),
        ranks=readers,
        env={"PYTHONPATH": str(SOURCE / "src/insitu"), "PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert "ERR|" not in text and "WARN|" not in text, text
    series = pickle.loads(saved.read_bytes())
    for frames in series:
        assert [frame["time"] for frame in frames] == TIMES
    return {key: (results[key[0]], frames) for key, frames in zip(INDEXES, series)}


def test_a_3d_grid_has_each_cell_once_with_its_values(seen):
    for frame in seen[BOX, "grid.xmf"][1]:
        assert frame["bounds"] == pytest.approx((-1, 2.25, 2, 4.75, 3, 7.5))
        assert frame["cell_count"] == len(np.unique(frame["points"], axis=0)) == 13 * 11 * 18
        assert frame["on_points"]["smoke"] == pytest.approx(frame["points"] @ [1, 10, 100], rel=1e-6)
        assert frame["on_points"]["temperature"] == pytest.approx(2 * frame["time"], rel=1e-6)


def test_thinned_and_compressed_frames_keep_their_values_in_place(seen):
    for frame in seen[THINNED, "grid.xmf"][1]:
        assert frame["cell_count"] == 5 * 4 * 6 and list(frame["on_points"]) == ["smoke"]
        assert frame["on_points"]["smoke"] == pytest.approx(frame["points"] @ [1, 10, 100], rel=1e-6)
    first = seen[PACKED, "particles.hdf.series"][1][0]
    assert first["cell_count"] == 4 * 16 * 24 and first["on_points"]["smoke"] == pytest.approx(first["points"][:, 1])


def test_a_2d_grid_lies_in_the_xy_plane(seen):
    frames = seen[SHEET, "grid.xmf"][1]
    for frame in frames:
        assert frame["bounds"] == pytest.approx((-1, 3, 2, 5, -0.0625, 0.0625))
        assert frame["cell_count"] == len(np.unique(frame["points"], axis=0)) == 16 * 24
        assert frame["on_points"]["velocity"] == pytest.approx(np.tile([0.5, 0, 0], (16 * 24, 1)), abs=1e-9)
    assert frames[0]["on_points"]["smoke"] == pytest.approx(frames[0]["points"][:, 1])


def test_a_grid_that_grows_is_shown_whole(seen):
    result, frames = seen[GROWING, "grid.xmf"]
    assert [frame["cell_count"] for frame in frames] == list(result["domain_cells"][::2])
    assert frames[0]["cell_count"] < frames[-1]["cell_count"]
    moment = frames[-1]["on_points"]["smoke"] @ frames[-1]["points"][:, :2]
    assert moment == pytest.approx(4 * 0.5 * np.array([1, 1]) + 4 * 0.4 * np.array([7, 3]))


def test_particles_appear_once_and_move_with_the_stream(seen):
    first, second, _ = seen[SHEET, "particles.hdf.series"][1]
    ids = [frame["on_points"]["id"] for frame in (first, second)]
    assert first["cell_count"] == len(ids[0]) == len(set(ids[0])) == len(set(first["corners"])) == 4 * 16 * 24
    _, before, after = np.intersect1d(*ids, return_indices=True)
    assert len(before) > 0.9 * len(ids[0])  # resampling may replace some
    moved = second["points"][after] - first["points"][before]
    assert moved[:, 0] % 4 == pytest.approx(0.125)
    assert moved[:, 1:] == pytest.approx(0, abs=1e-9)


def test_a_frame_without_particles_opens(seen):
    result, frames = seen[PISTON, "particles.hdf.series"]
    assert [frame["cell_count"] for frame in frames] == list(result["particles"][::2])
    assert frames[0]["cell_count"] == 0 < frames[1]["cell_count"]


def test_bodies_are_closed_outward_surfaces_in_their_places(seen):
    for frame in seen[BRICKS, "bodies.hdf.series"][1]:
        height = 4 * frame["time"]
        assert frame["bounds"] == pytest.approx((-0.5, 40.5, -1, 1, height - 1.5, height + 1.5))
        assert frame["points"].mean(axis=0) == pytest.approx([20, 0, height], abs=1e-5)
        assert frame["on_points"]["velocity"] == pytest.approx(np.tile([0, 0, 4], (len(frame["points"]), 1)))
        cones = np.linalg.det(frame["points"][frame["corners"].reshape(-1, 3)].astype(float)) / 6
        ids = frame["on_cells"]["id"]
        assert [cones[ids == body].sum() for body in np.unique(ids)] == pytest.approx([6] * 5)
