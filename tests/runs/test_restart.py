"""A restarted run is the run that was never stopped."""

import random
import shutil

import h5py
import numpy as np
import pytest
from restarts import SCENE, SMALL, assert_same_run, contents, indexed_frames

VISCOUS = ("gas.kinematic_viscosity=0.01", "gas.diffusivity.temperature=0.01")
SOLVERS = {
    "maccormack": (),
    "flip": ("gas.method=flip",),
    "apic": ("gas.method=flip", "gas.flip={ratio: 0, affine: true, kernel: quadratic, per_cell: 3}", *VISCOUS),
    "reflection": ("gas.reflection=true", "gas.vorticity_confinement=1", *VISCOUS),
    "weno5": ("gas.advection=weno5", "gas.scalars.dye={initial: x, reaction: -dye*smoke}", *VISCOUS),
    "central": ("gas.advection=central", "domain.boundary.y=periodic"),
}


@pytest.mark.parametrize("solver", SOLVERS)
def test_the_same_ranks_continue_bit_for_bit(pumice, solver):
    """The unbroken run has no checkpoints, so this also shows that they alter nothing."""
    words, ranks = SOLVERS[solver], 2 if solver in ("flip", "weno5") else 1
    straight = pumice.run(SCENE, *words, "checkpoint=null", ranks=ranks)
    first = pumice.run(SCENE, *words, "time.end=0.2", ranks=ranks)
    earlier = contents(first.folder / "frames")
    resumed = pumice.run(SCENE, *words, "--restart", out=first.folder, ranks=ranks)
    assert_same_run(resumed, straight)
    assert earlier.items() <= contents(resumed.folder / "frames").items()
    assert len(resumed.checkpoints()) == 2
    assert resumed.summary["steps"] == straight.summary["steps"]


@pytest.mark.parametrize(("method", "before", "after"), [("eulerian", 1, 3), ("flip", 3, 2)])
def test_other_ranks_agree_to_the_tolerance(pumice, method, before, after):
    words = (f"gas.method={method}", "time={end: 0.3, dt: 0.02}")
    straight = pumice.run(SCENE, *words)
    first = pumice.run(SCENE, *words, "time.end=0.2", ranks=before)
    resumed = pumice.run(SCENE, *words, "--restart", out=first.folder, ranks=after)
    assert np.array_equal(resumed.poses(), straight.poses())
    assert np.array_equal(resumed["time"], straight["time"])
    for name in ("velocity", "smoke", "temperature"):
        assert resumed.field(name) == pytest.approx(straight.field(name), abs=1e-7)
    assert resumed["mean"][-1] == pytest.approx(straight["mean"][-1], abs=1e-7)
    assert indexed_frames(resumed.folder) == sorted((resumed.folder / "frames").iterdir())


def test_ranks_without_cells_take_part(pumice):
    words = ("domain.cells=[7,6]", "gas.method=flip", "pressure.tolerance=1e-12")
    straight = pumice.run(SMALL, *words)
    first = pumice.run(SMALL, *words, "time.steps=2", ranks=3)
    resumed = pumice.run(SMALL, *words, "--restart", out=first.folder, ranks=2)
    assert resumed.field("smoke") == pytest.approx(straight.field("smoke"), abs=1e-9)


def test_adaptive_steps_do_not_depend_on_where_a_run_ended(pumice):
    """3 * 0.1 is not 0.3 in binary."""
    straight = pumice.run(SMALL, "time={end: 0.5, cfl: 0.3}")
    first = pumice.run(SMALL, "time={end: 0.3, cfl: 0.3}")
    assert_same_run(pumice.run(SMALL, "time={end: 0.5, cfl: 0.3}", "--restart", out=first.folder), straight)


@pytest.fixture(scope="module")
def finished(module_pumice):
    return module_pumice.run(SMALL)


@pytest.fixture
def folder(pumice, finished):
    """A copy of a finished run, with checkpoints at steps 4 and 6."""
    return shutil.copytree(finished.folder, pumice.folder / "copy")


def test_one_command_serves_from_the_start_to_beyond_the_end(pumice, finished):
    out = pumice.folder / "new: and deep" / "out"
    assert "from time 0" in pumice.call("check", pumice.write("deck.yaml", SMALL), "--restart", "--out", out)
    assert_same_run(pumice.run(SMALL, "--restart", out=out), finished)
    before = contents(out)
    assert "finished already" in pumice.run(SMALL, "--restart", out=out).text
    assert contents(out) == before


def test_check_tries_a_restart_and_touches_nothing(pumice, folder):
    before, words = contents(folder), ("check", pumice.write("deck.yaml", SMALL), "--restart", "--out", folder)
    assert "time.steps was 6 and is now 9" in pumice.call(*words, "time.steps=9")
    assert "gas.method: " in pumice.call(*words, "gas.method=flip", status=2)
    assert contents(folder) == before


def test_files_that_the_user_has_changed_are_not_lost(pumice, folder):
    rows = (folder / "diagnostics.csv").read_text()
    (folder / "diagnostics.csv").write_text("# a note\n" + rows)
    failed = pumice.run(SMALL, "time.steps=8", "--restart", out=folder, status=1)
    assert "not a row of numbers" in failed.summary["error"]
    assert (folder / "diagnostics.csv").read_text() == "# a note\n" + rows
    (folder / "diagnostics.csv").write_text(rows)
    for frame in (0, 2):
        (folder / "frames" / f"grid_0000{frame}.hdf").unlink()
    resumed = pumice.run(SMALL, "time.steps=8", "--restart", out=folder)
    assert "2 earlier frames" in resumed.text and list(resumed["step"]) == list(range(9))
    assert indexed_frames(folder) == resumed.frames("grid")


@pytest.mark.parametrize("name", ["diagnostics.csv", "summary.json"])
def test_a_users_file_of_the_same_name_is_never_replaced(pumice, name):
    mine = pumice.write(f"out/{name}", "mine")
    for option in ("--force", "--restart"):
        assert "not written by pumice" in pumice.run(SMALL, option, out=mine.parent, status=2).text
    assert [path.read_text() for path in mine.parent.iterdir()] == ["mine"]


@pytest.mark.parametrize("seed", range(5))
def test_a_damaged_checkpoint_is_noticed_and_the_one_before_is_used(pumice, folder, finished, seed):
    path = folder / "checkpoints" / "step_000000006.hdf"
    data = bytearray(path.read_bytes())
    place = random.Random(seed).randrange(len(data))
    data[place] ^= 1
    path.write_bytes([b"", data[:place], data + b"\0", data, data][seed])
    resumed = pumice.run(SMALL, "--restart", out=folder, ranks=2 if seed == 4 else 1)
    assert "damaged" in resumed.text and "from step 4" in resumed.text
    if seed != 4:
        assert_same_run(resumed, finished)


def test_with_every_checkpoint_damaged_nothing_is_touched(pumice, folder):
    for path in (folder / "checkpoints").iterdir():
        path.write_bytes(path.read_bytes()[:-1])
    before = contents(folder)
    assert "damaged" in pumice.run(SMALL, "--restart", out=folder, status=2, ranks=2).text
    assert contents(folder) == before


def test_what_came_after_the_checkpoint_is_removed(pumice, folder):
    (folder / "checkpoints" / "step_000000006.hdf").unlink()
    (folder / "frames" / "grid_00004.hdf.part-77").write_text("half")
    with (folder / "diagnostics.csv").open("a") as file:
        file.write("7,0.3")
    resumed = pumice.run(SMALL, "time.steps=4", "--restart", out=folder)
    assert list(resumed["step"]) == [0, 1, 2, 3, 4]
    assert indexed_frames(folder) == sorted((folder / "frames").iterdir()) == resumed.frames("grid")
    assert len(resumed.frames("grid")) == 3


@pytest.mark.parametrize(
    ("override", "key"),
    [
        ("domain.cells=[16,16]", "domain.cells"),
        ("domain.upper=[1,2]", "domain.upper"),
        ("gas.method=flip", "gas.method"),
        ("gas.initial.smoke=x", "gas.initial.smoke"),
        ("gas.scalars.dye={}", "gas.scalars"),
        ("bodies.rock={shape: {sphere: 0.1}, motion: static}", "bodies"),
        ("seed=2", "seed"),
        ("gas.density=2", "time"),  # no step is left to take with it
        ("time.steps=5", "time.steps"),
        ("time.end=0.2", "time.end"),
    ],
)
def test_a_change_that_cannot_work_is_refused_by_name(pumice, folder, override, key):
    before = contents(folder)
    assert f" {key}: " in pumice.run(SMALL, override, "--restart", out=folder, status=2).text
    assert contents(folder) == before


def test_a_change_behind_a_constant_is_seen_and_one_of_spelling_is_not(pumice):
    deck = SMALL + "constants: {r: 0.04, n: 16}\n"
    first = pumice.run(deck, "gas.initial.smoke=x < r")
    again = ("gas.initial.smoke=x<r", "--restart")
    assert "gas.initial.smoke: " in pumice.run(deck, "constants.r=0.5", *again, out=first.folder, status=2).text
    pumice.run(deck, "domain.cells=[n, 1.2e1]", *again, out=first.folder)
    assert "was" not in pumice.run(first.folder / "deck.yaml", "--restart", out=first.folder).text


@pytest.mark.parametrize("method", ["eulerian", "flip"])
def test_physical_settings_may_change(pumice, method):
    """Still gas in a periodic box: one source fills it with smoke; then that goes, and a force and a heater come."""
    deck = "time: {steps: 4, dt: 0.25}\ndomain: {upper: [1, 1], cells: [8, 8], boundary: {all: periodic}}\n"
    deck += f"gas: {{method: {method}, ambient_temperature: 10}}\ncheckpoint: {{}}\n"
    first = pumice.run(deck, "sources.a={shape: {box: [9, 9]}, add: {smoke: 3}}")
    changes = ("time.steps=8", "gas.force=[2, 0]", "gas.ambient_temperature=0", "gas.density=4")
    heat = ("sources.b={shape: {box: [9, 9]}, add: {temperature: 5}}", "probes.T={value: temperature, reduce: mean}")
    resumed = pumice.run(deck, *changes, *heat, "--restart", out=first.folder)
    assert resumed["smoke_mass"][4:] == pytest.approx(3)
    assert resumed["kinetic_energy"][-1] == pytest.approx(4 * 2**2 / 2)
    assert resumed["T"] == pytest.approx([np.nan] * 5 + [11.25, 12.5, 13.75, 15], nan_ok=True)
    assert "gas.density was 1.2 and is now 4" in (first.folder / "deck.yaml").read_text()


def test_output_and_probes_may_change(pumice):
    probes = "probes={a: {value: t, at: [0.5, 0.5]}, b: {value: t, at: [0.5, 0.5], average: {}}}"
    out = pumice.run(SMALL, probes, "time.steps=3").folder
    pumice.run(SMALL, "output=null", "time.steps=6", "--restart", out=out)
    resumed = pumice.run(SMALL, probes, "output.every=0.25", "time.steps=11", "--restart", out=out)
    times = [h5py.File(path).attrs["time"] for path in resumed.frames("grid")]
    assert times == pytest.approx([0, 0.1, 0.15, 0.5, 0.55])
    assert indexed_frames(out) == resumed.frames("grid")
    assert np.isnan(resumed["a"][4:7]).all() and resumed["a"][7:] == pytest.approx(resumed["time"][7:])
    assert "average starts at t = 0.35" in resumed.text and resumed["b"][-1] == pytest.approx(0.45)


def test_results_without_a_checkpoint_are_replaced_only_if_unfinished(pumice):
    first = pumice.run(SMALL, "checkpoint=null")
    before, again = contents(first.folder), ("checkpoint=null", "--restart")
    assert "finished already" in pumice.run(SMALL, *again, "time.wall_limit=99", out=first.folder).text
    assert "no checkpoint" in pumice.run(SMALL, *again, "time.steps=9", out=first.folder, status=2).text
    assert contents(first.folder) == before
    (first.folder / "summary.json").unlink()
    assert "another deck" in pumice.run(SMALL, *again, "domain.cells=[8,8]", out=first.folder, status=2).text
    assert "gas.density was" in pumice.run(SMALL, *again, "gas.density=2", out=first.folder, status=2).text
    assert list(pumice.run(SMALL, *again, "time.steps=7", out=first.folder)["step"]) == list(range(8))
    (first.folder / "deck.yaml").unlink()
    assert "another deck" in pumice.run(SMALL, *again, out=first.folder, status=2).text


def test_force_removes_checkpoints_and_leaves_the_users_files(pumice, folder):
    mine = [folder / "checkpoints" / "step_000000004.hdf.kept", folder / "checkpoints" / "notes.txt"]
    for path in mine:
        path.write_text("mine")
    pumice.run(SMALL, "checkpoint=null", "--force", out=folder)
    assert sorted((folder / "checkpoints").iterdir()) == sorted(mine)
    assert "one of the two" in pumice.run(SMALL, "--force", "--restart", out=folder, status=2).text


VORTICES = """
time: {steps: 0, dt: 0.1}
domain: {upper: [2*pi, 2*pi, 1], cells: [16, 16, 4], boundary: {all: periodic}}
define: {U: sin(x)*cos(y), V: -cos(x)*sin(y), S: 2 + sin(x)}
gas:
  initial: {velocity: [U, V, 0], smoke: S}
  scalars: {dye: {initial: x < 3}}
  exact: {velocity: [U, V, 0], smoke: S}
output: {every: 1, precision: double}
checkpoint: {}
"""


@pytest.fixture(scope="module")
def coarse(module_pumice):
    return module_pumice.run(VORTICES).folder


@pytest.mark.parametrize(("method", "ranks"), [("eulerian", 3), ("flip", 1)])
def test_a_finer_run_starts_from_a_coarser_ones_gas(pumice, coarse, method, ranks):
    """A cubic through four points h apart misses a unit sine by at most h^4 / 24; one that is clipped at a peak, by
    1 - cos(h / 2), and that only beside the peak."""
    start = (f"gas.initial={{from: '{coarse}'}}", "gas.scalars.dye={}", f"gas.method={method}")
    fine = pumice.run(VORTICES, *start, "domain.cells=[40,36,5]", ranks=ranks)
    h = 2 * np.pi / 16
    assert fine["error_velocity"][0] < 2 * h**4 / 24
    assert fine["error_smoke"][0] < (1 - np.cos(h / 2)) / 3
    assert fine["time"][0] == 0 and fine["smoke_mass"][0] == pytest.approx(8 * np.pi**2, rel=1e-3)
    assert (fine.field("dye").min(), fine.field("dye").max()) == (0, 1)
    if method == "flip":
        assert fine.dataset("particles", "VTKHDF/PointData/smoke").min() > 0.99


def test_a_restart_does_not_need_the_coarser_run(pumice, coarse):
    source = shutil.copytree(coarse, pumice.folder / "coarse")
    fine = pumice.run(VORTICES, "gas.initial.from=coarse")
    shutil.rmtree(source)
    assert "cannot read" in pumice.run(VORTICES, "gas.initial.from=coarse", status=2).text
    resumed = pumice.run(VORTICES, "gas.initial.from=coarse", "time.steps=1", "--restart", out=fine.folder)
    assert resumed["smoke_mass"] == pytest.approx(8 * np.pi**2, rel=1e-3)


def test_a_start_that_cannot_work_is_refused(pumice, coarse):
    def refusal(source, *words, **options):
        return pumice.run(VORTICES, f"gas.initial.from={source}", *words, status=2, **options).text

    assert "keep the domain within" in refusal(coarse, "domain.upper=[7, 2*pi, 1]")
    assert "gas.initial.from: " in refusal(pumice.folder)
    assert "not a checkpoint" in refusal(next((coarse / "frames").iterdir()))
    assert "would replace" in refusal(coarse, "--force", out=coarse)
