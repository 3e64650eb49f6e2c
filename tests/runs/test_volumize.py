"""`pumice volumize`: fine volumes from stored particles."""

import importlib.util
import json
import os
import shutil
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import SOURCE

sys.path[:0] = [str(SOURCE / "postproc"), str(SOURCE / "src/insitu")]
from pumice import Run  # noqa: E402
from pumice.export import export, vdb  # noqa: E402
from pumice.footage import Footage  # noqa: E402
from pumice.writing import Refusal  # noqa: E402

has_vdb = any(map(importlib.util.find_spec, ["openvdb", "pyopenvdb"])) or os.environ.get("CI") == "true"

# Uniform smoke is stirred round a ball, so that its particles crowd and thin out.
STIRRED = """
time: {steps: 4, dt: 0.06}
domain: {lower: [-1, 2, 3], upper: [0.4, 3, 4.2], cells: [14, 11, 12], boundary: {x: periodic}}
gas:
  method: flip
  ambient_temperature: 300
  scalars: {dye: {ambient: 2, initial: 5 + sin(9*y)}}
  initial: {smoke: 0.7, temperature: 350, velocity: [1 + sin(6*z), sin(5*z), cos(4*y)]}
bodies: {ball: {shape: {sphere: 0.3}, position: [-0.28, 2.5, 3.6], motion: static}}
output: {every: 1}
"""

# A Gaussian puff drifts along x. Only it has particles, and the grid follows it.
PUFF = """
time: {end: 0.2, dt: 0.05}
domain: {lower: [-1, 0, 2], upper: [3, 2, 4], cells: [64, 32, 32], follow: {margin: 4}, boundary: {all: open}}
gas:
  method: flip
  flip: {seeding: sources, ratio: 1}
  ambient_temperature: 300
  initial: {smoke: exp(-(x^2 + (y - 0.8)^2 + (z - 3.1)^2)/0.1^2), velocity: [1, 0, 0]}
output: {every: 0.2}
"""

# A disc stands in a square of smoke, far from the domain's corner.
ISLAND = """
time: {steps: 1, dt: 0.1}
domain: {upper: [4, 4], cells: [64, 64], follow: {margin: 2}, boundary: {all: open}}
gas: {method: flip, initial: {smoke: abs(x - 3) < 0.5 && abs(y - 2) < 0.5}}
bodies: {disc: {shape: {sphere: 0.25}, position: [3.1, 2], motion: static}}
output: {every: 1}
"""

# Each cell holds one whole wave.
RIPPLES = """
time: {steps: 1, dt: 0.1}
domain: {upper: [1, 1], cells: [8, 8], boundary: {all: periodic}}
gas: {method: flip, flip: {per_cell: 100}, initial: {smoke: 1 + sin(2*pi*8*x)}}
output: {every: 1}
"""


def dense(volume, name, cells, background=np.nan):
    whole = None
    for (x, y, z), tile in volume.tiles(name):
        if whole is None:
            shape = [1] * (3 - len(cells)) + [count * volume.refine for count in reversed(cells)]
            whole = np.full((*shape, *tile.shape[3:]), background, float)
        whole[z : z + tile.shape[0], y : y + tile.shape[1], x : x + tile.shape[2]] = tile
    return whole


def centres(volume, shape):
    indices = np.indices(shape[:3])[::-1]
    return [lower + spacing * (index + 0.5) for lower, spacing, index in zip(volume.lower, volume.spacing, indices)]


def volumize(pumice, folder, *words, **options):
    pumice.call("volumize", folder, *words, **options)
    return Run(folder).volume()


@pytest.fixture(scope="module")
def stirred(module_pumice):
    folder = module_pumice.run(STIRRED).folder
    volumize(module_pumice, folder, "refine=10", "--frames", "-1")
    return Run(folder)


@pytest.fixture(scope="module")
def puff(module_pumice):
    folder = module_pumice.run(PUFF).folder
    volumize(module_pumice, folder, "refine=3", ranks=2)
    return Run(folder)


@pytest.fixture(scope="module")
def ripples(module_pumice):
    return module_pumice.run(RIPPLES).folder


def test_uniform_smoke_stays_uniform_up_to_walls_and_bodies(stirred):
    volume, solid = stirred.volume(), np.kron(stirred.grid()["solid"], np.ones((10, 10, 10)))
    smoke, temperature = (dense(volume, name, [14, 11, 12]) for name in ("smoke", "temperature"))
    assert set(volume) == {"smoke", "temperature", "dye", "velocity"} and volume.time == stirred.grid().time
    assert abs(smoke[solid == 0] - 0.7).max() < 1e-5 and abs(temperature[solid == 0] - 350).max() < 1e-3
    assert set(smoke[solid == 1]) == {0} and set(temperature[solid == 1]) == {300}
    assert set(dense(volume, "dye", [14, 11, 12])[solid == 1]) == {2}
    assert smoke.sum() * volume.voxel_volume == pytest.approx(stirred.diagnostics["smoke_mass"][-1], rel=1e-5)
    x, y, z = centres(volume, smoke.shape)
    height = np.sqrt((x + 0.28) ** 2 + (y - 2.5) ** 2 + (z - 3.6) ** 2) - 0.3
    assert smoke[height > 0.025].min() > 0.35 > smoke[height < -0.025].max()  # a quarter of a cell


def test_a_body_is_cut_out_of_a_grid_that_follows(pumice):
    folder = pumice.run(ISLAND).folder
    volume = volumize(pumice, folder, "refine=16", ranks=2)
    smoke = dense(volume, "smoke", [64, 64], 0)
    x, y = centres(volume, smoke.shape)
    distance = np.hypot(x - 3.1, y - 2)
    assert Run(folder).grid().lower.min() > 1
    assert smoke[distance < 0.235].max() < 0.5 < smoke[(distance > 0.265) & (distance < 0.35)].min()
    assert smoke.sum() * volume.voxel_volume == pytest.approx(1 - np.pi * 0.25**2, rel=0.01)


def test_any_rank_count_gives_the_same_bits(stirred, pumice):
    """One rank writes these tiles in two batches."""
    copy = shutil.copytree(stirred.folder, pumice.folder / "copy", ignore=shutil.ignore_patterns("volumes"))
    one, three = stirred.volume(), volumize(pumice, copy, "refine=10", "--frames", "1", ranks=3)
    assert np.array_equal(one.first, three.first) and np.array_equal(one.sizes, three.sizes)
    assert all(np.array_equal(one[name], three[name]) for name in one)


def test_a_puff_keeps_its_smoke_and_its_place_and_empty_space_is_left_out(puff):
    for frame, time in enumerate([0, 0.2]):
        volume = puff.volume(frame)
        smoke = dense(volume, "smoke", [64, 32, 32], 0)
        assert smoke.sum() * volume.voxel_volume == pytest.approx(np.pi**1.5 * 0.1**3, rel=0.01)
        centre = [np.average(along, weights=smoke) for along in centres(volume, smoke.shape)]
        assert centre == pytest.approx([time, 0.8, 3.1], abs=1e-3)
        assert volume["smoke"].size < 0.04 * smoke.size
        assert abs(volume["velocity"][volume["smoke"] > 0] - [1, 0, 0]).max() < 1e-4


def test_a_wave_within_each_cell_shows_as_the_kernel_passes_it(ripples, pumice):
    volume = volumize(pumice, ripples, "refine=10", "--frames", "0", "--force")
    smoke = dense(volume, "smoke", [8, 8])
    t = np.linspace(-1, 1, 2001)
    passed = np.average(np.cos(2 * np.pi * 0.15 * t), weights=(1 - t**2) ** 4)  # it reaches 1.5 tenths of a wave
    wave = np.sin(2 * np.pi * 8 * centres(volume, smoke.shape)[0])
    assert 2 * (smoke * wave).mean() == pytest.approx(passed, abs=0.01)
    assert (
        abs(smoke - 1 - passed * wave).max() < 2 * np.pi * 0.02 + 1 - passed
    )  # particles are 0.02 waves off a lattice


def replace_particles(path, points, **arrays):
    with h5py.File(path, "r+") as file:
        for name, values in {"Points": points, **{f"PointData/{name}": a for name, a in arrays.items()}}.items():
            del file[f"VTKHDF/{name}"]
            file[f"VTKHDF/{name}"] = values


@pytest.mark.parametrize(("seed", "refine", "radius", "ranks"), [(1, 7, 4, 3), (2, 6, 0.5, 1), (3, 1, 1.5, 2)])
def test_random_particles_give_their_weighted_mean(ripples, pumice, seed, refine, radius, ranks):
    """Gaps take their cell's mean, and cells without particles the background."""
    random = np.random.default_rng(seed)
    copy = shutil.copytree(ripples, pumice.folder / "copy", ignore=shutil.ignore_patterns("volumes"))
    deck = copy / "deck.yaml"
    deck.write_text(deck.read_text().replace("[8, 8]", "[48, 20]").replace("per_cell: 100", "per_cell: 4"))
    cells, values = np.array([48, 20]), random.normal(size=3000)
    at = random.random((3000, 2)) * cells
    replace_particles(copy / "frames/particles_00001.hdf", np.pad(at / cells, [(0, 0), (0, 1)]), smoke=values)
    words = f"refine={refine}", f"radius={radius}", "fields=[smoke]", "threshold=0", "compression=1", "--frames=1"
    volume = volumize(pumice, copy, *words, ranks=ranks)

    def weights(axis):
        apart = (np.arange(cells[axis] * refine)[:, None] + 0.5) / refine - at[:, axis]
        root = 1 - ((apart - cells[axis] * np.round(apart / cells[axis])) / max(radius / 2, 1 / refine)) ** 2
        return np.where(root > 0.01, root**4, 0)

    def by_cell(voxels):
        return np.kron(voxels.reshape(20, refine, 48, refine).sum(axis=(1, 3)), np.ones((refine, refine)))

    sums, total = (weights(1) * values) @ weights(0).T, weights(1) @ weights(0).T
    means = np.where(total > 0, sums, by_cell(sums)) / np.where(total > 0, total, by_cell(total) + 1e-300)
    is_peopled = np.histogram2d(*at.T[::-1], bins=cells[::-1], range=[(0, 20), (0, 48)])[0] > 0
    expected = means * np.kron(is_peopled, np.ones((refine, refine)))
    assert list(volume) == ["smoke"] and abs(dense(volume, "smoke", cells, 0)[0] - expected).max() < 1e-3


@pytest.mark.skipif(not has_vdb, reason="no OpenVDB")
def test_openvdb_reads_every_voxel_in_its_place(puff):
    target = export(puff.folder, "vdb", views="volume", threshold=0)
    grids, metadata = vdb.library().readAll(str(target / "volume_00001.vdb"))
    grids, volume = {grid.name: grid for grid in grids}, puff.volume()
    expected = dense(volume, "smoke", [64, 32, 32], 0).T
    found = np.zeros(expected.shape, np.float32)
    grids["density"].copyToArray(found)
    assert np.array_equal(found, expected) and grids["density"].activeVoxelCount() == np.count_nonzero(expected)
    assert grids["density"].transform.indexToWorld((1, 0, 2)) == pytest.approx([-1 + 1.5 / 48, 0.5 / 48, 2 + 2.5 / 48])
    middle = grids["velocity"].transform.worldToIndexCellCentered((0.2, 0.8, 3.1))
    assert grids["velocity"].getConstAccessor().getValue(middle) == pytest.approx([1, 0, 0], abs=1e-4)
    assert grids["temperature"].background == 300 and metadata["time"] == pytest.approx(0.2)
    with pytest.raises(Refusal, match="both grid and volume"):
        export(puff.folder, "vdb", views="grid,volume")


@pytest.mark.skipif(not shutil.which("pvpython"), reason="ParaView is not installed")
def test_paraview_finds_the_puff(puff, pumice):
    script, saved = Path(__file__).with_name("read_volume_with_paraview.py"), pumice.folder / "seen.json"
    pumice.execute("pvpython", script, saved, puff.folder / "volumes/volume.hdf.series")
    expected = [[time, np.pi**1.5 * 0.1**3, time, 0.8, 3.1] for time in (0, 0.2)]
    seen = np.array(json.loads(saved.read_text()))
    assert seen[:, 1] == pytest.approx(np.array(expected)[:, 1], rel=0.01) and abs(seen - expected).max() < 2e-3


@pytest.mark.parametrize(("most", "refine"), [(2**25, 3), (10_000, 1)])
def test_render_takes_the_box_round_the_tiles(puff, monkeypatch, most, refine):
    gas = pytest.importorskip("pumice.render.gas")
    monkeypatch.setattr(gas, "MOST_VOXELS", most)
    drawn = gas.read_gas(Footage(puff.folder, views="volume", usable=["volume"]), 1, "smoke")
    assert drawn.spacing == pytest.approx([1 / 16 / refine] * 3)
    assert drawn.values.sum() * drawn.spacing.prod() == pytest.approx(np.pi**1.5 * 0.1**3, rel=0.01)
    centre = np.average(drawn.centres(np.arange(drawn.values.size)), axis=0, weights=drawn.values.ravel())
    assert centre == pytest.approx([0.2, 0.8, 3.1], abs=1e-3)


def test_earlier_volumes_go_only_by_force_and_never_for_bad_input(ripples, pumice):
    copy = shutil.copytree(ripples, pumice.folder / "copy", ignore=shutil.ignore_patterns("volumes"))

    def contents():
        return {path.name: path.read_bytes() for path in (copy / "volumes").iterdir()}

    assert "is below the threshold" in pumice.call("volumize", copy, "threshold=0.9")
    pumice.write("copy/volumes/notes.txt", "mine")
    before = contents()
    with h5py.File(copy / "frames/particles_00001.hdf", "r+") as file:
        file.attrs["stride"] = 2
    for words, complaint, ranks in [
        (["--frames", "0"], "already holds volumes; give --force", 1),
        (["--force", "refin=2"], "did you mean refine", 1),
        (["--force", "fields=[soot]"], "no field soot; use smoke, temperature or velocity", 1),
        (["--force", "--frames", "2:"], "picks nothing", 1),
        (["--force"], "output.stride has thinned it", 2),
    ]:
        assert pumice.call("volumize", copy, *words, status=2, ranks=ranks).count(complaint) == 1
    assert contents() == before
    pumice.call("volumize", copy, "--force", "--frames", "0")
    assert set(contents()) == {"notes.txt", "volume.hdf.series", "volume_00000.hdf"}
    pumice.run(RIPPLES, "gas.method=eulerian", "--force", out=copy)
    assert set(contents()) == {"notes.txt"}
    assert "gas.method=flip" in pumice.call("volumize", copy, status=2)
