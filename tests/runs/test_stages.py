"""Bodies that are replayed from an earlier run's frames."""

import json
import shutil
import sys
import tarfile

import h5py
import numpy as np
import pytest
from conftest import SOURCE
from restarts import assert_same_run, contents

SHOT = """
time: {end: 0.12, dt: 0.01}
domain: {upper: [2, 1, 1], cells: [10, 5, 5], boundary: {all: open}}
pressure: {tolerance: 1e-10}
gas: {}
debris: {from: [wall], per_area: 100}
probes:
  moment: {body: wall, value: mass*z + lx + moved + cluster + fx, reduce: sum}
output: {every: 0.01, precision: double, views: [bodies, debris]}
bodies:
"""
BODIES = """
  ground: {shape: {plane: [0, 0, 1]}, position: [0, 0, 0.05]}
  wall:
    shape: {box: [0.3, 0.4, 0.6]}
    repeat: [1, 2, 1]
    position: [1, 0.3 + 0.4*j, 0.35]
    density: 1500 + 500*j
    fracture: {pieces: 5}
    glue: {strength: 2e4, to: [ground]}
  ball: {shape: {sphere: 0.2}, position: [0.5, 0.5, 0.5], velocity: [8, 0, 0], density: 7800}
"""
NAMES = ("ground", "wall", "ball")


def replayed(folder, names=NAMES):
    return "".join(f"  {name}: {{motion: {{cache: {folder}}}}}\n" for name in names)


def warnings(result):
    return [line for line in result.summary["warnings"] if "narrow as a cell" not in line]


@pytest.fixture(scope="module")
def live(module_pumice):
    return module_pumice.run(SHOT + BODIES, ranks=2)


@pytest.fixture(scope="module")
def staged(module_pumice, live):
    """Has nothing of the bodies but their names, and is a cache in turn."""
    return module_pumice.run(SHOT + replayed(live.folder.name), "output.geometry=once", ranks=3)


def assert_same_shot(result, live):
    for frame in range(len(live.frames("bodies"))):
        assert np.array_equal(result.poses(frame), live.poses(frame))
    assert np.array_equal(result["debris"], live["debris"]) and live["debris"][-1] > 50
    assert result["kinetic_energy"] == pytest.approx(live["kinetic_energy"], rel=1e-6)
    assert result["moment"] == pytest.approx(live["moment"], rel=1e-6)
    assert warnings(result) == []


def test_gas_debris_and_probes_see_what_they_saw_live(live, staged):
    assert_same_shot(staged, live)
    assert "bodies" not in staged.columns()


def test_transforms_alone_serve_as_a_cache_and_give_surfaces(pumice, live, staged):
    assert_same_shot(pumice.run(SHOT + replayed(staged.folder)), live)
    assert staged.frames("bodies")[-1].stat().st_size < live.frames("bodies")[-1].stat().st_size / 3
    compare = f"""
import numpy, pumice
full, lean = (pumice.Run(folder).surface() for folder in ({str(live.folder)!r}, {str(staged.folder)!r}))
assert lean.time == full.time and abs(full.points - lean.points).max() < 1e-12
assert all(numpy.array_equal(full[name], lean[name]) for name in ("id", "inner", "dynamic"))
"""
    pumice.execute(sys.executable, "-c", compare, env={"PYTHONPATH": str(SOURCE / "postproc")})


def test_the_cache_wins_over_the_deck(pumice, live):
    words = [f"bodies.{name}.motion={{cache: {live.folder}}}" for name in NAMES[1:]]
    words += ["seed=2", "bodies.ball.shape={box: [1, 1, 1]}", "gas=null", "pressure=null", "probes=null"]
    words += ["forces={pull: {type: attractor, centre: [0, 0, 5], strength: 9}}"]
    words += ["joints={pin: {type: ball, bodies: [ball], at: [0, 0, 1]}}"]
    result = pumice.run(SHOT + BODIES, *words)
    assert np.array_equal(result.poses(), live.poses())
    assert len(result.dataset("bodies", "VTKHDF/Types")) == len(live.dataset("bodies", "VTKHDF/Types"))
    idle = [line.partition(": has no effect")[0].split(": ")[-1] for line in warnings(result)]
    assert idle == ["bodies.ball.shape", "forces", "joints.pin"]


def test_shapes_are_rebuilt_from_single_precision_triangles(pumice, live):
    cache = shutil.copytree(live.folder, pumice.folder / "cache")
    with h5py.File(cache / "frames" / "bodies_00000.hdf", "r+") as file:
        del file["Shapes"]
        file["VTKHDF/Points"][...] = file["VTKHDF/Points"][...].astype("f4")
    volumes = "probes={wall: {body: wall, value: volume, reduce: sum}, ball: {body: ball, value: volume}}"
    result = pumice.run(SHOT + replayed(cache), volumes, ranks=3)
    assert result["wall"][0] == pytest.approx(0.3 * 0.8 * 0.6) and result["ball"][0] == pytest.approx(np.pi * 0.032 / 3)
    assert result["kinetic_energy"] == pytest.approx(live["kinetic_energy"], rel=1e-3)
    assert result["debris"][-1] == pytest.approx(live["debris"][-1], abs=2) and warnings(result) == []


def test_rebuilt_concave_pieces_crack_along_their_inner_faces(pumice):
    deck = """
time: {steps: 1, dt: 0.01}
bodies: {wall: {shape: {box: [0.3, 1, 1]}, fracture: {pieces: 4, warp: 0.04}}}
debris: {from: [wall], per_area: 1e4}
output: {every: 1}
"""
    cache = pumice.run(deck)
    with h5py.File(cache.frames("bodies")[0], "r+") as file:
        del file["Shapes"]
        mesh = file["VTKHDF"]
        a, b, c = mesh["Points"][...][mesh["Connectivity"][...].reshape(-1, 3)[mesh["CellData/inner"][...] > 0].T]
    text = pumice.call("check", "deck.yaml", f"bodies.wall.motion={{cache: {cache.folder}}}")
    area = np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 4
    assert float(text.split("# debris: about ")[1].split()[0]) == pytest.approx(1e4 * area, rel=0.01)
    assert "rebuilt from their triangles" in text


def test_an_earlier_releases_frames_are_a_cache(pumice):
    with tarfile.open(SOURCE / "tests" / "runs" / "formats" / "1.tar.xz") as archive:
        archive.extractall(pumice.folder)
    deck = (
        "time: {end: 0.2, dt: 0.05}\nprobes: {fall: {body: pair, value: z}, slide: {body: slider, value: u}}\nbodies:\n"
    )
    result = pumice.run(deck + replayed("run", ["pair", "slider"]))
    assert result["fall"] == pytest.approx(-9.81 * result["time"] ** 2 / 2)
    assert result["slide"] == pytest.approx(6 - 0.6 * 9.81 * result["time"], rel=0.01)


def test_an_earlier_releases_shapes_are_read(pumice):
    with tarfile.open(SOURCE / "tests" / "runs" / "formats" / "shapes_1.tar.xz") as archive:
        archive.extractall(pumice.folder)
    volumes = {"ball": np.pi / 6, "convex": 2, "concave": 3}
    probes = "".join(f"  {name}: {{body: {name}, value: volume, reduce: sum}}\n" for name in volumes)
    result = pumice.run(f"time: {{end: 0.1}}\nprobes:\n{probes}bodies:\n{replayed('run', volumes)}")
    assert {name: result[name][-1] for name in volumes} == pytest.approx(volumes)


# Two bricks that rise together, and part from t = 0.1. The cart is thrown about from t = 0.2.
RIDE = """
time: {end: 0.3, dt: 0.02}
output: {every: 0.02, geometry: once}
bodies:
  brick:
    shape: {box: [0.2, 0.2, 0.2]}
    repeat: [2, 1, 1]
    position: ["0.2*i + (2*i - 1)*max(t - 0.1, 0)^2", 0, t^2]
    motion: prescribed
  cart: {shape: {box: [0.2, 0.2, 0.2]}, position: [0, 5, "20*max(t - 0.2, 0)^2"], motion: prescribed}
  ram: {shape: {box: [0.2, 1, 1]}, position: [2*t, 10, 0], motion: prescribed}
  lift: {shape: {plane: [0, 0, 1]}, position: [0, 0, -10 + t], motion: prescribed}
"""
RIDERS = """
  plaster:
    shape: {box: [0.08, 0.04, 0.1]}
    repeat: [4, 2, 1]
    position: [-0.03 + 0.08*i, 0.12 + 0.04*j, 0]
    glue: {strength: 1e6, to: [brick]}
  weak: {shape: {box: [0.05, 0.1, 0.1]}, position: [-0.05, 5, -0.15], glue: {strength: 0.9*pull, to: [cart]}}
  strong: {shape: {box: [0.05, 0.1, 0.1]}, position: [0.05, 5, -0.15], glue: {strength: 1.1*pull, to: [cart]}}
  puck: {shape: {sphere: 0.1}, position: [0.4, 10, 0], restitution: 1, friction: 0}
  crate: {shape: {box: [0.2, 0.2, 0.2]}, position: [0, 20, -9.9], velocity: [0, 0, 1]}
constants: {pull: 1000*0.1*(9.81 + 40)}
time: {end: 0.3, dt: 0.015}
output: {every: 0.15, views: [bodies]}
checkpoint: {}
"""


@pytest.fixture(scope="module")
def ride(module_pumice):
    return module_pumice.run(RIDE)


def riders(cache):
    return "bodies:\n" + replayed(cache, ["brick", "cart", "ram", "lift"]) + RIDERS


@pytest.fixture(scope="module")
def ridden(module_pumice, ride):
    return module_pumice.run(riders(ride.folder))


def test_glued_pieces_stay_with_their_bricks_as_those_part(ridden):
    plaster = slice(5, 13)
    shift = ridden.poses()[plaster, :3] - ridden.poses(0)[plaster, :3]
    assert shift == pytest.approx(np.array([[side * 0.2**2, 0, 0.3**2] for side in (-1, -1, 1, 1) * 2]), abs=1e-9)
    # 10 between the pieces, 5 to the bricks and 2 to the cart; then three along the joint go.
    assert ridden["bonds"][0] == 17 and set(ridden["bonds"][ridden["time"] < 0.1]) == {17}
    assert ridden["bonds"][13] == 14 and warnings(ridden) == []


def test_glue_breaks_when_a_cached_body_pulls_too_hard(ridden):
    weak, strong = ridden.poses()[13:15, 9]
    assert strong == pytest.approx(40 * 0.1) and weak < 0


def test_cached_bodies_push_live_ones(ridden):
    puck, crate = ridden.poses()[15:]
    assert puck[7] == pytest.approx(2 * 2, rel=1e-3)
    assert crate[2] == pytest.approx(-9.9 + 0.3, abs=1e-3)


def test_a_restart_on_other_ranks_has_the_same_bits(pumice, ride, ridden):
    cache = shutil.copytree(ride.folder, pumice.folder / "cache")
    out = pumice.run(riders("cache"), "time.end=0.15", ranks=2).folder
    with h5py.File(cache / "frames" / "bodies_00008.hdf", "r+") as file:
        file["Transforms/position"][...] += 0.01
    assert "it has changed" in pumice.run(out / "deck.yaml", "time.end=0.3", "--restart", out=out, status=2).text
    shutil.copy(ride.frames("bodies")[8], cache / "frames")
    assert_same_run(pumice.run(out / "deck.yaml", "time.end=0.3", "--restart", out=out, ranks=3), ridden)


RAM = "time: {end: 0.3}\nprobes: {x: {body: ram, value: x}, u: {body: ram, value: u}}\nbodies:\n" + replayed(
    "cache", ["ram"]
)


def test_bodies_may_be_held_after_the_end(pumice, ride):
    shutil.copytree(ride.folder, pumice.folder / "cache")
    out = pumice.run(RAM, "checkpoint={}").folder
    result = pumice.run(RAM, "time.end=5", "bodies.ram.motion.after=hold", "--restart", out=out)
    assert result["x"] == pytest.approx(2 * np.minimum(result["time"], 0.3)) and result["u"][-1] == 0
    assert result["dt"][1] < 0.05 and len(result["dt"]) < 150


def test_a_fast_spin_in_2d_is_exact_between_sparse_frames(pumice):
    deck = """
time: {end: 1, dt: 0.0625}
domain: {upper: [1, 1], cells: [4, 4]}
bodies:
  fan: {shape: {box: [0.4, 0.1]}, position: [0.5, 0.5], rotation: 2000*t + 500*t^2, motion: prescribed}
output: {every: 0.5}
"""
    cache = pumice.run(deck).folder
    result = pumice.run(deck, f"bodies.fan.motion={{cache: {cache}}}", "output.every=0.3125")
    half_angle = np.radians(2000 * 0.3125 + 500 * 0.3125**2) / 2
    assert abs(result.poses(1)[0, 3:7] @ [np.sin(half_angle), 0, 0, -np.cos(half_angle)]) < 1e-7
    assert warnings(result) == []


def lose_a_frame(cache):
    (cache / "frames" / "bodies_00003.hdf").unlink()


def stop(cache):
    (cache / "summary.json").write_text(json.dumps({"status": "stopped"}))


def damage_the_shapes(cache):
    with h5py.File(cache / "frames" / "bodies_00000.hdf", "r+") as file:
        file["Shapes/bytes"][...] ^= 4


def cut_a_frame(cache):
    (cache / "frames" / "bodies_00009.hdf").write_bytes(b"not a frame")


HOLD = ["time.end=1", "bodies.ram.motion.after=hold"]


@pytest.mark.parametrize(
    ("harm", "words", "status", "message"),
    [
        (None, ["time.end=0.31"], 2, "ends at t = 0.3 s"),
        (None, ["time={steps: 1000}"], 1, "ends at t = 0.3 s"),
        (None, ["bodies.other.motion={cache: cache}"], 2, "no body named `other`"),
        (None, ["bodies.ram.motion.cache=nowhere"], 2, "relative to the deck"),
        (lose_a_frame, HOLD, 2, "bodies_00003.hdf is missing"),
        (stop, HOLD, 2, "has not finished"),
        (damage_the_shapes, [], 2, "/Shapes are damaged"),
        (cut_a_frame, [], 1, "bodies_00009.hdf"),
    ],
)
def test_a_cache_that_cannot_serve_is_refused(pumice, ride, harm, words, status, message):
    cache = shutil.copytree(ride.folder, pumice.folder / "cache")
    if harm:
        harm(cache)
    result = pumice.run(RAM, *words, status=status, ranks=2 if harm is damage_the_shapes else 1)
    assert result.text.count(message) == 1 and ".motion.cache: " in result.text
    assert result.folder.exists() == (status == 1)


def test_studies_and_checks_replay_too_and_nothing_replaces_the_cache(pumice, ride):
    cache = shutil.copytree(ride.folder, pumice.folder / "cache")
    deck, before = pumice.write("deck.yaml", RAM + replayed("cache", ["brick"])), contents(cache)
    assert "# bodies: 3\n" in pumice.call("check", deck)
    for command in (["run", deck], ["sweep", deck, "time.end=0.1,0.2"]):
        assert "would replace this cache" in pumice.call(*command, "--out", cache, "--force", status=2)
    shutil.copytree(cache, pumice.folder / "other" / "cache")
    pumice.call("sweep", deck, "time.end=0.1,0.2", "bodies.ram.motion.cache=cache,other/cache", "--out", "swept")
    assert np.genfromtxt(pumice.folder / "swept" / "sweep.csv", delimiter=",", names=True)["x"] == pytest.approx(
        [0.2, 0.2, 0.4, 0.4]
    )
    assert contents(cache) == before
