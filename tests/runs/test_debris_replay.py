"""Debris from an earlier run's frames, against mechanics and against that run."""

import shutil

import h5py
import numpy as np
import pytest
from restarts import assert_same_run, contents
from test_debris import FALLING, PLATES, chips

DUST = [
    "domain={lower: [-2, -1, -4], upper: [2, 1, 1.4], cells: [8, 4, 9], boundary: {all: open}}",
    "gas={}",
    "sources.dust={from: debris, younger_than: 9, during: [0.65, 9], add: {smoke: 1}}",
]


def replay_of(cache):
    return f"time: {{end: 1, dt: 0.05}}\ndebris: {{cache: {cache}}}\noutput: {{every: 0.25, precision: double}}\n"


@pytest.fixture(scope="module")
def falling(module_pumice):
    """Born at t = 0.05, between the cache's frames. It has copies, and the reference has the replay's frames."""
    words = [FALLING, "time.dt=0.05", "debris.life=[0.4, 1.5]", "debris.spin=40"]
    cache = module_pumice.run(PLATES, *words, "output.every=0.2", "debris.copies={count: 3}", ranks=2)
    return cache, module_pumice.run(PLATES, *words, *DUST, "output.every=0.25", "output.views=null")


def test_free_fall_births_deaths_and_dust_are_those_of_the_live_run(pumice, falling):
    cache, live = falling
    staged = pumice.run(replay_of(cache.folder), *DUST, "domain.cells=[13, 7, 20]", ranks=3)
    assert np.array_equal(staged["debris"], live["debris"]) and live["debris"][-1] < 0.6 * live["debris"][1]
    assert staged["smoke_mass"] == pytest.approx(live["smoke_mass"], rel=1e-9) and live["smoke_mass"][-1] > 0
    for frame in (1, 2, 3, 4):
        one, other = chips(staged, frame), chips(live, frame)
        lasts = other["life"] + 0.05 > np.ceil(frame * 0.25 / 0.2 - 1e-9) * 0.2  # until the cache's next frame
        assert np.array_equal(one["id"], other["id"]) and lasts.sum() > 100
        for name in ("position", "velocity", "orientation", "radius", "age", "life", "area"):
            assert one[name][lasts] == pytest.approx(other[name][lasts], abs=1e-12), name
        assert np.abs(one["position"] - other["position"]).max() <= 10 * 0.15**2 / 2 + 1e-12
    assert not staged.summary["warnings"]


def test_bounces_between_frames_stay_above_the_floor(pumice):
    floor = "bodies.floor={shape: {plane: [0, 0, 1]}}"
    cache = pumice.run(PLATES, FALLING, floor, "debris.restitution=0.7", "output.precision=single")
    staged = pumice.run(replay_of(cache.folder), "time.dt=0.03", "output.every=0.03", "debris.copies={count: 2}")
    assert staged["debris"][-1] == cache["debris"][-1] == len(chips(staged)["id"]) / 2
    for frame in range(15, 30):
        at = chips(staged, frame)
        assert np.all((at["position"][:, 2] > 0.999 * at["radius"])[at["area"] > 0])


def test_a_replay_restarts(pumice, falling):
    deck, words = replay_of(falling[0].folder), [*DUST, "time.dt=null", "time.dt_max=0.07", "checkpoint={}"]
    half = pumice.run(deck, *words, "time.end=0.75", ranks=2)
    assert_same_run(pumice.run(deck, *words, "--restart", out=half.folder, ranks=2), pumice.run(deck, *words, ranks=2))


def test_a_cache_that_cannot_serve_is_refused_and_left_alone(pumice, falling):
    folder = shutil.copytree(falling[0].folder, pumice.folder / "cache")
    deck, before = replay_of(folder), contents(folder)
    assert "ends at t = 1 s" in pumice.run(deck, "time.end=1.5", status=2).text
    assert "would replace this cache" in pumice.run(deck, "--force", out=folder, status=2).text
    assert contents(folder) == before
    with h5py.File(folder / "frames/debris_00002.hdf", "r+") as file:
        file["VTKHDF/Points"][0] = np.nan
    assert "debris_00002.hdf" in pumice.run(deck, ranks=2, status=1).text
    (folder / "frames/debris_00002.hdf").unlink()
    assert "debris_00002.hdf is missing" in pumice.run(deck, status=2).text


def test_replayed_bodies_shed_and_raise_dust_as_live_ones(pumice):
    sources = "sources={a: {from: cracks, add: {smoke: 1}}, b: {from: impacts, add: {temperature: 1}}}"
    ball = "bodies.ball={shape: {sphere: 0.2}, position: [0.53, 0, 2], velocity: [-1, 0, 0], density: 1e5}"
    box = "domain={lower: [-2, -1, 1], upper: [2, 1, 3], cells: [12, 6, 6], boundary: {all: open}}"
    words = [ball, box, "gas={}", sources, "time.end=0.5", "output.views=null"]
    live = pumice.run(PLATES, *words)
    cached = [f"bodies.{name}={{motion: {{cache: {live.folder}}}}}" for name in ("plates", "ball")]
    for more in ([], [f"debris={{cache: {live.folder}, from: [plates]}}"]):
        staged = pumice.run(PLATES, *words, *cached, *more, ranks=2)
        assert np.array_equal(chips(staged)["id"], chips(live)["id"])
        assert chips(staged)["position"] == pytest.approx(chips(live)["position"], abs=1e-9)
        assert staged["dust_raised"] == pytest.approx(live["dust_raised"], rel=1e-6)
    assert live.field("smoke").any() and live.field("temperature").any()
