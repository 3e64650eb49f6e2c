"""pumice converge"""

import math

import numpy as np
import pytest
import yaml
from studies import run_study

# Nothing moves, so the smoke stays as it is given, and its integral is the midpoint rule's, of order 2.
STILL = """\
constants: {n: 8}
time: {steps: 2, dt: 1/n}
domain: {upper: [1, 0.5], cells: [n, n/2]}
gas:
  initial: {smoke: x^2}
probes:
  mass: {value: smoke, reduce: integral}
"""

# A uniform gas under the force t^2. The midpoint rule in time gives u = t^3/3 - t dt^2/12.
PUSHED = """\
time: {end: 1, cfl: 0.5, dt_max: 0.5}
domain: {upper: [1, 1], cells: [6, 6], boundary: {all: periodic}}
gas:
  force: [t^2, 0]
  exact: {velocity: [t^3/3, 0]}
probes:
  speed: {value: u, reduce: mean}
"""

VORTEX = """\
time: {end: 0.25, dt: 0.125}
domain: {upper: [2*pi, 2*pi], cells: [8, 8], boundary: {all: periodic}}
pressure: {tolerance: 1e-12}
gas:
  initial: {velocity: [1 + sin(x)*cos(y), -cos(x)*sin(y)], smoke: sin(y)}
output: {every: 0.25, precision: double}
"""


def converge(pumice, deck, *words, **options):
    return run_study(pumice, "converge", deck, *words, **options)


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_richardson_finds_the_integral_from_unequal_ratios(pumice, ranks):
    study = converge(pumice, STILL, "--cells", "12,8,40,16", ranks=ranks)
    cells = np.array([8, 12, 16, 40])
    exact, error = 1 / 6, 1 / (24 * cells**2)
    assert list(study["cells"]) == list(cells) and list(study["step"]) == list(cells / 4)
    assert study["dt"] == pytest.approx(1 / cells) and study["time"] == pytest.approx(0.25)
    assert study["mass"] == pytest.approx(exact - error, rel=1e-13)
    assert study.words("order_mass")[:2] == ["", ""]
    assert study["order_mass"][2:] == pytest.approx(2, abs=1e-9)
    assert study["extrapolated_mass"][2:] == pytest.approx(exact, rel=1e-11)
    assert study["gci_mass"][2:] == pytest.approx((1.25 * error / (exact - error))[2:], rel=1e-8)
    assert not study.note("mass") and study.text.count("0.16666667") == 2
    assert study.record["kind"] == "converge" and study.record["refines"] == "space"
    assert [member["run"] for member in study.record["members"]] == [f"level_0{n}" for n in range(4)]
    finest = yaml.safe_load((study.folder / "level_03/deck.yaml").read_text())
    assert finest["domain"]["cells"] == [40, 20] and finest["constants"] == {"n": 8}
    assert study["seconds"] == pytest.approx([ranks * m.summary["seconds"]["stepping"] for m in study.members], 1e-4)


@pytest.mark.parametrize("ranks", [1, 3])
def test_refining_the_step_gives_errors_orders_and_differences(pumice, ranks):
    study = converge(pumice, PUSHED, "--dt", "0.25,0.1,0.05", ranks=ranks)
    error = np.array([0.25, 0.1, 0.05]) ** 2 / 12
    assert study["error_velocity"] == pytest.approx(error, rel=1e-9)
    assert study["order_error_velocity"][1:] == pytest.approx(2, abs=1e-8)
    assert study["difference_velocity"][1:] == pytest.approx(-np.diff(error), rel=1e-9)
    assert study["order_difference_velocity"][2] == pytest.approx(2, abs=1e-8)
    assert study["extrapolated_speed"][2] == pytest.approx(1 / 3, rel=1e-11)
    assert study.record["refines"] == "time" and study.record["notes"] == [] and "warning" not in study.text


def test_an_adaptive_step_has_its_bound_scaled(pumice):
    study = converge(pumice, PUSHED, "time.dt_max=0.05", "--cells", "6,12")
    assert study["dt"] == pytest.approx([0.05, 0.025])


def test_bodies_alone_are_refined_in_time(pumice):
    deck = "time: {steps: 2, dt: 0.1}\nbodies: {ball: {shape: {sphere: 1}}}\nprobes: {fall: {body: ball, value: w}}"
    study = converge(pumice, deck, "--dt", "0.1,0.05,0.02", ranks=2)
    assert list(study["step"]) == [2, 4, 10] and study["fall"] == pytest.approx(-9.81 * 0.2)
    assert "round-off" in study.note("fall") and study.words("order_fall") == ["", "", ""]
    assert "no grid to refine" in converge(pumice, deck, "--cells", "4,8", out="other", status=2).text


@pytest.mark.parametrize(("ranks", "shape", "cells"), [(1, "[8, 8]", "8,11,150"), (3, "[8, 8, 8]", "8,11,70")])
def test_interpolation_adds_no_error_to_a_quintic(pumice, ranks, shape, cells):
    """The finest grid spans several tiles."""
    box = f"domain={{upper: {shape.replace('8', '1')}, cells: {shape}}}"
    smoke = "gas.initial.smoke=1 + x^5*y^4 + z^5"
    study = converge(pumice, STILL, box, smoke, "time.steps=0", "--cells", cells, ranks=ranks)
    assert study["difference_smoke"][1:] == pytest.approx(0, abs=1e-13)


def test_solid_cells_are_left_out(pumice):
    """Smoke is 0 inside the disc and linear outside it, so only a point that saw the inside could differ."""
    disc = "bodies.disc={shape: {sphere: 0.15}, position: [0.5, 0.25], motion: static}"
    initial = "gas.initial={smoke: 1 + x*y, temperature: abs(x - 0.13)}"
    study = converge(pumice, STILL, disc, initial, "time.steps=0", "--cells", "16,22,44", ranks=3)
    assert study["difference_smoke"][1:] == pytest.approx(0, abs=1e-13)
    assert study["difference_temperature"][1] > 1e-5


def test_faces_are_compared_where_they_lie(pumice):
    """Each level holds the same divergence-free field on its own faces. Averaging would differ by about 1e-2."""
    study = converge(pumice, VORTEX, "time={steps: 0, dt: 1}", "--cells", "24,32,50", ranks=2)
    assert max(study["difference_velocity"][1:]) < (2 * math.pi / 32) ** 6 / 10


def test_differences_are_root_mean_squares_on_the_coarser_grid(pumice):
    """With a ratio of 3, every coarse cell's centre is a fine one's."""
    study = converge(pumice, VORTEX, "--cells", "24,72", ranks=3)
    for name in ("smoke", "pressure"):
        coarse, fine = (member.field(name)[0] for member in study.members)
        assert study[f"difference_{name}"][1] == pytest.approx(
            np.sqrt(np.mean((coarse - fine[1::3, 1::3]) ** 2)), 1e-12
        )


def test_it_says_when_levels_are_not_asymptotic(pumice):
    probes = {
        "swings": {"value": "x > 1/3", "reduce": "mean"},  # 5/8, 11/16, 21/32
        "grows": {"value": "1/x", "reduce": "max"},  # twice the cells
        "flat": {"value": "x", "reduce": "mean"},
    }
    study = converge(pumice, STILL, f"probes={yaml.dump(probes, default_flow_style=True)}", "--cells", "8,16,32")
    for name, reason in (("swings", "oscillate"), ("grows", "diverge"), ("flat", "round-off")):
        assert "not in the asymptotic range" in study.note(name) and reason in study.note(name)
        assert study.words(f"extrapolated_{name}")[2] == study.words(f"gci_{name}")[2] == ""
    assert study["order_grows"][2] == pytest.approx(-1)


def test_it_says_when_steps_were_shortened(pumice):
    study = converge(pumice, PUSHED, "--dt", "0.3,0.1")
    assert "level_00 shortened steps" in study.text and "level_01 shortened" not in study.text


def test_levels_that_end_apart_are_not_compared(pumice):
    study = converge(pumice, PUSHED, "time={steps: 3, dt_max: 10}", "--cells", "6,12", status=1)
    assert study["time"][0] != study["time"][1] and study.words("order_error_velocity") == ["", ""]
    assert "different times" in study.text


def test_a_restart_on_other_ranks_gives_the_same_table(pumice):
    whole = converge(pumice, VORTEX, "--cells", "8,16,24,32", out="whole")
    study = converge(pumice, VORTEX, "--cells", "8,16,24", "--restart", ranks=2)
    (study.folder / "level_01/final_fields.hdf").write_text("cut short")
    before = study.files()
    study = converge(pumice, VORTEX, "--cells", "8,16,24,32", "--restart", ranks=3)
    assert [member.summary["ranks"] for member in study.members] == [2, 3, 2, 3]
    assert all(study.files()[path] == when for path, when in before.items() if "level_02" in path.parts)
    for column in ("kinetic_energy", "difference_velocity", "order_difference_smoke"):
        assert study[column] == pytest.approx(whole[column], rel=1e-7, nan_ok=True)
    assert "different study" in converge(pumice, VORTEX, "--cells", "8,16,32,64", "--restart", status=2).text
    assert converge(pumice, VORTEX, "--cells", "8,16", "--force").words("run") == ["level_00", "level_01"]
    assert not (study.folder / "level_02").exists()


def test_a_failed_level_does_not_stop_the_rest(pumice):
    """Only the middle level has a face at x = 0.25, where the force is enormous."""
    force = 'gas.force=["t > 0.6 && abs(x - 0.25) < 1e-6 ? 1e200 : 0", 0]'
    study = converge(pumice, PUSHED, force, "time={end: 1, dt: 0.5}", "--cells", "6,12,18", ranks=2, status=1)
    assert study.words("status") == ["finished", "failed", "finished"]
    assert study.words("order_error_velocity") == ["", "", ""] and "level_01 failed" in study.record["notes"][0]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "converge needs levels"),
        ("--cells 8", "give from two"),
        ("--cells 8,8", "8 is there twice"),
        ("--cells 8,16.5", '"16.5" is not allowed'),
        ("--dt 0.1,-1", '"-1" is not allowed'),
        ("--cells 8,16 --dt 0.1,0.2", "not both"),
        ("--cells 8,16 --restart --force", "give one of the two"),
        ("--cells 8,9", "deck.yaml:3: domain.cells: with 9 cells along x, the other axes cannot be scaled"),
        ("--cells 8,10", "deck.yaml:2: time.steps: the level with 10 cells would need 2.5 steps"),
        ("--dt 0.125,0.1", "time.steps: the level with dt = 0.1 would need 2.5 steps"),
        ("--cells 8,16 time.dt=null", "time.steps: adaptive steps would end each level at another time"),
        ("--cells 8,16 output.every=0.15", "since steps are shortened to land"),
        ("--dt 0.125,0.025 output.every=0.05", "output.every: it would shorten every step"),
        ("--cells 8,1000000", "domain.cells: 1 rank needs about"),
        ("--cells 8,16 probes.order_mass.value=u probes.order_mass.reduce=max", "rename the probe"),
        ("--cells 8,16 gas.densty=1", "did you mean density?"),
    ],
)
def test_bad_input_is_refused_before_anything_is_made(pumice, words, message):
    study = converge(pumice, STILL, *words.split(), status=2)
    assert study.text.count(message) == 1 and not study.folder.exists()
