"""Mesh files as people save them are read rightly, and damaged ones are refused by name."""

import pytest
from mesh_files import (
    binary_ply,
    binary_stl,
    channel,
    cube,
    needs_assimp,
    obj,
    open_box,
    prism,
    save,
    text_ply,
    text_stl,
)

pytestmark = needs_assimp

CUBE = cube()
MARK = "\ufeff"
FLAT = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
ONE_BODY = "time: {steps: 1, dt: 0.01}\nbodies:\n  a: {shape: {mesh: %s}}\nprobes: {v: {body: a, value: volume}}\n"

# All are the unit cube.
SOUND = {
    "windows.OBJ": (MARK + obj(CUBE)).replace("\n", "\r\n"),
    "old_mac.obj": obj(CUBE).replace("\n", "\r").rstrip(),
    "dressed.obj": "mtllib gone.mtl\nusemtl red\nvt 0 0\n" + obj(CUBE).replace("f 1 ", "o a\n\tf\t1/1/7 \\\n "),
    "strays.obj": obj(CUBE) + "v 9 9 9 1 0 0 # red\nv 8 8 8\nl 9 10\np 9\nf 9 10\nf 9 9 10 # no area\n",
    "blanks.obj": "# from C:\\models\\\n" + obj(CUBE).replace("\nf", "\n \t\n  f") + "  \n",
    "inside_out.obj": obj((CUBE[0], [face[::-1] for face in CUBE[1]])),
    "faces_first.obj": "\n".join(sorted(obj(CUBE).splitlines(), key=lambda line: line[0])),
    "capitals.STL": (MARK + text_stl(CUBE, "-1.#QNAN nan(ind) inf").upper()).replace("\n", "\r\n"),
    "two_solids.stl": text_stl((CUBE[0], CUBE[1][:3])) + text_stl((CUBE[0], CUBE[1][3:])),
    "padded.stl": binary_stl(CUBE) + b"\0\0",
    "windows.PLY": (MARK + text_ply(CUBE)).replace("\n", "\r\n").rstrip(),
    "little.ply": binary_ply(CUBE),
    "big.ply": binary_ply(CUBE, ">"),
}

DAMAGED = {
    "empty.obj": ("", "is empty"),
    "points.obj": ("v 0 0 0\nv 1 0 0\nl 1 2\n", "has no faces"),
    "nan.obj": (obj(CUBE).replace("v 1 0 0", "v 1 nan 0"), "line 2"),
    "commas.obj": (obj(CUBE).replace("v 1 0 0", "v 1,5 0 0"), "line 2"),
    "beyond.obj": (obj(CUBE) + "f 1 2 99\n", "does not exist"),
    "wide.obj": (obj(CUBE).encode("utf-16"), "is not plain text"),
    "flat.obj": (FLAT, "encloses no volume"),
    "far.obj": (obj(([(x + 5e6, y, z) for x, y, z in CUBE[0]], CUBE[1])), "too far from its origin"),
    "short.stl": (binary_stl(CUBE)[:-50], "cut short"),
    "short_text.stl": (text_stl(CUBE).rsplit("facet normal", 1)[0], "cut short"),
    "nan.stl": (binary_stl(([(float("nan"), 0, 0), *CUBE[0][1:]], CUBE[1])), "nan"),
    "short.ply": (binary_ply(CUBE)[:-3], "cut short"),
    "short_text.ply": (text_ply(CUBE)[:-10], "cut short"),
    "beyond.ply": (text_ply((CUBE[0], [(0, 1, 99)])), "does not exist"),
    "cube.fbx": (obj(CUBE), ".obj, .stl or .ply"),
}


def test_sound_files_give_their_volume(pumice):
    deck = "time: {steps: 1, dt: 0.01}\nbodies:\n"
    for i, (name, content) in enumerate(SOUND.items()):
        save(pumice, name, content)
        deck += f"  b{i}: {{shape: {{mesh: {name}}}, position: [{2 * i}, 0, 0]}}\n"
    deck += "probes:\n" + "".join(f"  v{i}: {{body: b{i}, value: volume}}\n" for i in range(len(SOUND)))
    result = pumice.run(deck)
    assert {name: result[f"v{i}"][0] for i, name in enumerate(SOUND)} == pytest.approx(dict.fromkeys(SOUND, 1), 1e-14)
    assert not result.summary["warnings"]


@pytest.mark.parametrize("name", DAMAGED)
def test_a_damaged_file_is_refused_by_name(pumice, name):
    content, reason = DAMAGED[name]
    save(pumice, name, content)
    text = pumice.run(ONE_BODY % name, status=2).text
    assert f"deck.yaml:3: bodies.a.shape.mesh: {pumice.folder / name} " in text
    assert reason in text.split(name)[1]


def test_a_scaled_and_mirrored_mesh_has_its_exact_mass(pumice):
    """The U is a block of 3 by 2 less a notch. Each copy is stretched by (2, 0.5, -1) times 1 + i."""
    save(pumice, "u.obj", obj(channel()))
    result = pumice.run(
        "time: {steps: 1, dt: 0.01}\n"
        "bodies:\n"
        "  u: {shape: {mesh: u.obj, scale: [2*(1+i), 0.5*(1+i), -1-i]}, repeat: [2, 1, 1], position: [0, 9*i, 0],\n"
        "      density: 1, spin: [0, 1, 0]}\n"
        "probes:\n"
        "  mass: {body: u, value: mass, reduce: sum}\n"
        "  z: {body: u, value: z, reduce: max}\n"
        "  ly: {body: u, value: ly, reduce: min}\n",
        ranks=2,
    )
    height = (6 * 1 - 1 * 1.5) / 5
    inertia = 6 * ((36 + 4) / 12 + (1 - height) ** 2) - ((4 + 1) / 12 + (1.5 - height) ** 2)
    assert [result[name][0] for name in ("mass", "z", "ly")] == pytest.approx([5 * 9, -height, inertia], 1e-13)


def test_warnings_say_when_convex_parts_fit_badly(pumice):
    """The hull of a U adds a fifth to it. The plate's slit has 1/400 of its volume, which the tolerance would allow."""
    slit = [(0, 0), (10, 0), (10, 4), (5.1, 4), (5.1, 3.5), (4.9, 3.5), (4.9, 4), (0, 4)]
    save(pumice, "u.obj", obj(channel()))
    save(pumice, "plate.obj", obj(prism(slit)))
    bodies = {
        "loose": "shape: {mesh: u.obj, parts: 1}",
        "plugged": "shape: {mesh: plate.obj, parts: 1}",
        "open": "shape: {mesh: plate.obj}",
        "whole": "shape: {mesh: u.obj}, fracture: {pieces: 1, proxy: {parts: 1}}",
        "broken": "shape: {mesh: plate.obj}, fracture: {pieces: 2}",
    }
    entries = "".join(
        f"  {name}: {{{keys}, position: [0, {2 * i}, 0]}}\n" for i, (name, keys) in enumerate(bodies.items())
    )
    warnings = pumice.run("time: {steps: 1, dt: 0.01}\nbodies:\n" + entries, ranks=2).summary["warnings"]
    told = {name: "\n".join(text for text in warnings if f"bodies.{name}." in text) for name in bodies}
    assert "20% more volume" in told["loose"]
    assert "slot 0.2 wide" in told["plugged"]
    assert "volume" not in told["plugged"]
    assert "20% too much volume" in told["whole"]
    assert told["open"] == told["broken"] == ""


def test_an_open_dynamic_mesh_is_closed_with_a_warning(pumice):
    save(pumice, "box.obj", obj(open_box()))
    result = pumice.run(ONE_BODY % "box.obj, scale: 0.1")
    assert result["v"][0] == pytest.approx(1e-3, 1e-13)
    assert "box.obj is open" in result.text
    assert "warning" not in pumice.run(ONE_BODY % "box.obj, holes: fill").text


@pytest.mark.parametrize(
    ("override", "reason"),
    [
        ("bodies.a.shape.scale=[1, 0, 1]", "leaves nothing"),
        ("bodies.a.shape.thickness=0.1", "cannot be a sheet"),
        ("domain={upper: [1, 1], cells: [4, 4]}", "a mesh needs 3D"),
    ],
)
def test_what_a_mesh_cannot_be_is_refused(pumice, override, reason):
    save(pumice, "cube.obj", obj(CUBE))
    fixed = ["bodies.a.motion=static"] if "3D" in reason else []
    assert reason in pumice.run(ONE_BODY % "cube.obj", override, *fixed, status=2).text
