"""Spray, foam, bubbles and ripples."""

import math
import sys

import numpy as np
import pytest
from conftest import SOURCE

sys.path.insert(0, str(SOURCE / "postproc"))
from pumice import Run  # noqa: E402

G, SPRAY, FOAM, BUBBLE, RIPPLE = 9.81, 0, 1, 2, 3
# A level stream, whose whole surface emits at the full rate.
STREAM = """
constants: {n: 16}
time: {end: 0.1, dt: 0.005}
domain: {upper: [1, 0.5, 1], cells: [n, n/2, n], boundary: {x: periodic}}
liquid:
  fill: z < 0.4
  initial: {velocity: [2, 0, 0]}
  whitewater:
    emission: {speed: [0, 1], aeration: [-2, -1], aeration_rate: 1e5, crest_rate: 0, scatter: 1}
    spray: {life: 1e6, drag: 0}
    foam: {life: 1e6}
    bubbles: {life: 1e6}
    splash: {speed: 100}
output: {every: 0.1, precision: double}
checkpoint: {}
"""
CALM = "liquid.whitewater.emission.aeration_rate=0"


def total(result):
    return result["spray"] + result["foam"] + result["bubbles"]


def calmed(pumice, *words, end, ranks=1):
    """Emits for 0.1 s, and then goes on without."""
    first = pumice.run(STREAM, *words, ranks=ranks)
    return pumice.run(STREAM, *words, CALM, f"time.end={end}", "--restart", out=first.folder, ranks=ranks)


def both_times(run, kind, first, second):
    """Rows of the particles that are of that kind in both frames."""
    frames = [run.whitewater(frame) for frame in (first, second)]
    ids = np.intersect1d(*(frame["id"][frame["kind"] == kind] for frame in frames))
    assert len(ids) > 20
    return [{name: frame[name][np.isin(frame["id"], ids)] for name in frame} for frame in frames]


@pytest.mark.parametrize(
    ("words", "share"),
    [([], 1), (["constants.n=32", "time.dt=0.0125"], 1), (["liquid.whitewater.emission.speed=[1, 5]"], 0.25)],
)
def test_the_rate_is_per_area_and_second(pumice, words, share):
    result = pumice.run(STREAM, "liquid.whitewater.emission.scatter=0", *words, ranks=2)
    assert total(result)[-1] == pytest.approx(1e5 * 0.5 * 0.1 * share, rel=0.05)


@pytest.mark.parametrize(("crest", "share"), [("[1, 3]", 1), ("[20, 30]", 0)])
def test_a_crest_emits_where_it_moves_outward(pumice, crest, share):
    """A ball's curvature is 8. Its cap within acos(0.6) of the way that it goes is a fifth of it."""
    ball = [
        "liquid.fill=(x - 0.5)^2 + (y - 0.5)^2 + (z - 0.5)^2 < 1/16",
        "domain={upper: [1, 1, 1], cells: [32, 32, 32]}",
    ]
    emission = f"liquid.whitewater.emission={{speed: [0, 1], aeration_rate: 0, crest_rate: 1e6, crest: {crest}}}"
    result = pumice.run(STREAM, *ball, emission, "gravity=[0, 0, 0]", "time.end=0.02")
    assert total(result)[-1] == pytest.approx(1e6 * 0.02 * math.pi / 4 / 5 * share, rel=0.12)


def test_each_kind_moves_in_its_own_way(pumice):
    run = Run(calmed(pumice, "output.every=0.05", "liquid.whitewater.bubbles.rise=0.02", end=0.15, ranks=3).folder)
    before, after = both_times(run, SPRAY, 2, 3)
    assert after["velocity"] == pytest.approx(before["velocity"] - [0, 0, 0.05 * G], abs=1e-5)
    assert after["position"][:, 2] == pytest.approx(
        before["position"][:, 2] + 0.05 * before["velocity"][:, 2] - G * 0.05**2 / 2, abs=1e-6
    )
    before, after = both_times(run, BUBBLE, 2, 3)
    assert np.median(after["velocity"], axis=0) == pytest.approx([2, 0, 0.02], abs=0.002)
    before, after = both_times(run, FOAM, 2, 3)
    assert np.median(after["velocity"][:, 0]) == pytest.approx(2, rel=0.01)
    assert abs(after["position"][:, 2] - 0.4).mean() < 0.8 * abs(before["position"][:, 2] - 0.4).mean()


def test_all_ends_as_foam_on_the_surface_and_then_dies(pumice):
    lasting = calmed(pumice, end=1)
    assert lasting["foam"][-1] == total(lasting)[-1] > 4000
    assert Run(lasting.folder).whitewater()["position"][:, 2] == pytest.approx(0.4, abs=0.15 / 16)
    mortal = calmed(
        pumice,
        *(f"liquid.whitewater.{kind}.life=0.4" for kind in ("spray", "foam", "bubbles")),
        "liquid.whitewater.emission.scatter=0",
        end=0.75,
    )
    assert np.interp([0.2, 0.45, 0.72], mortal["time"], total(mortal)) / 5000 == pytest.approx([1, 0.5, 0], abs=0.04)


def test_splashes_throw_drops_and_leave_rings_on_the_mesh(pumice):
    words = [
        "liquid.whitewater.splash={speed: 0.7, drops: 3, bounce: 0.1}",
        "liquid.whitewater.emission.aeration_rate=2000",
    ]
    words += [
        "liquid.whitewater.ripples={share: 1, wavelength: 0.1, height: 0.005, life: 100, speed: 0}",
        "liquid.surface.refine=4",
    ]
    result, plain = (
        calmed(pumice, *words, end=0.6, ranks=2),
        calmed(pumice, *words, "liquid.whitewater.splash.drops=0", end=0.6),
    )
    assert result["ripples"][-1] > 5
    assert total(result)[-1] - total(plain)[-1] == 3 * result["ripples"][-1]
    run = Run(result.folder)
    first, last = (mesh.points[mesh["normal"][:, 2] > 0.9] for mesh in (run.liquid_surface(0), run.liquid_surface()))
    rings = run.whitewater()["position"][run.whitewater()["kind"] == RIPPLE]
    assert np.ptp(first[:, 2]) < 0.001 and last[:, 2].max() > first[:, 2].max() + 0.003
    assert np.linalg.norm(rings - last[last[:, 2].argmax()], axis=1).min() < 0.04
    pumice.call("surface", result.folder, "--frames", "-1")
    assert run.liquid_surface().points[:, 2].max() == pytest.approx(last[:, 2].max(), abs=1e-5)


def test_mist_stays_above_the_surface_and_aeration_below(pumice):
    words = ["gas.initial.velocity=[2, 0, 0]", "liquid.whitewater.volumes={mist: 1e-5, aeration: 2e-5, fading: 0}"]
    probes = [f"probes.{name}_sum={{value: {name}, reduce: integral}}" for name in ("mist", "aeration")]
    result = pumice.run(STREAM, *words, *probes, ranks=2)
    assert result["mist_sum"][-1] == pytest.approx(1e-5 * 0.005 * result["spray"][:-1].sum(), rel=0.1)
    assert result["aeration_sum"][-1] == pytest.approx(2e-5 * 0.005 * result["bubbles"][:-1].sum(), rel=0.1)
    is_wet = result.field("liquid") > 0.5
    assert not result.field("mist")[is_wet].any() and not result.field("aeration")[~is_wet].any()
