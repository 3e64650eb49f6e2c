"""Catalyst scripts: what they are given, what they record, and how they fail. None of them has a display."""

import json
import math

import numpy as np
import pytest
from conftest import SOURCE, needs_paraview
from studies import run_together

pytestmark = needs_paraview

CONTOUR_AREA = SOURCE / "inputs" / "catalyst" / "contour_area.py"

BALL_OF_SMOKE = """
time: {steps: 1, dt: 0.1}
domain: {upper: [1, 1, 1], cells: [41, 37, 43]}
gas:
  initial: {smoke: "1 - sqrt((x - 0.5)^2 + (y - 0.48)^2 + (z - 0.51)^2)"}
"""

STIRRED = """
time: {steps: 4, dt: 0.02}
domain: {lower: [-1, 0, 0], upper: [1, 1, 1], cells: [19, 11, 13], boundary: {y: periodic}}
gas:
  method: flip
  initial: {smoke: "z < 0.5 + 0.1*x", temperature: y, velocity: [sin(3*z), 1, 0]}
bodies:
  cube: {shape: {box: [0.2, 0.2, 0.2]}, repeat: [3, 1, 1], position: [0.6*i - 0.6, 0.5, 0.6], spin: [1, 2, 3]}
  beam: {shape: {box: [0.1, 0.1, 0.1]}, repeat: [3, 1, 1], position: [0.1*i, 0.5, 0.2], glue: {strength: 1e6}}
joints:
  thread: {type: ball, bodies: [beam], at: [0.1, 0.5, 0.3]}
output: {every: 0.04, precision: double}
"""

SAVE_CHANNELS = """
import numpy as np
import pumice_insitu
from paraview import catalyst, simple
from vtkmodules.util.numpy_support import vtk_to_numpy

options = catalyst.Options()
producers = {}

def arrays(attributes):
    every = (attributes.GetArray(i) for i in range(attributes.GetNumberOfArrays()))
    return {array.GetName(): vtk_to_numpy(array) for array in every}

def catalyst_execute(info):
    for name in pumice_insitu.channels() if info.time > 0 else ["grid"]:  # the others are asked for late
        producers[name] = producers.get(name) or simple.TrivialProducer(registrationName=name)

def catalyst_finalize():
    for name, producer in producers.items():
        data = producer.GetClientSideObject().GetOutputDataObject(0)
        if name == "grid":
            saved = dict(arrays(data.GetCellData()), extent=data.GetExtent(), bounds=data.GetBounds())
        else:
            saved = dict(arrays(data.GetPointData()), position=vtk_to_numpy(data.GetPoints().GetData()))
            saved.update(arrays(data.GetCellData()), corners=vtk_to_numpy(data.GetCells().GetConnectivityArray()))
        np.savez(f"{name}_{pumice_insitu.communicator().rank}", **saved)
"""


HEAD = "import pumice_insitu\nfrom paraview import catalyst, simple\n"
SHEET = "time: {steps: 2, dt: 0.5}\ndomain: {upper: [1, 1], cells: [12, 12]}\ngas: {}\n"
RAMP = "time: {steps: 1, dt: 1}\ngas: {initial: {smoke: y}}"
SPHERE = {"every": 0.1, "script": str(CONTOUR_AREA), "parameters": {"level": "1 - 0.35"}}
LINE = {"every": 1, "script": str(CONTOUR_AREA), "parameters": {"level": 0.93}}

TALK = """
from pumice_insitu import parameter, record
rank = pumice_insitu.communicator().rank
log = open(f"log{rank}.txt", "w")  # never closed
log.write(parameter("label", ""))

def catalyst_execute(info):
    if rank == 0:
        print("called at", info.time)
    record("given", parameter("size", 0.0) * parameter("count", 0) + parameter("on", False) + parameter("absent", 0.5))
    record("ranks", 1, reduce="sum")
    if info.time > 0:
        record('late, "odd"', rank + info.time, reduce="max")
"""
GIVEN = {"size": "1/4", "count": 8, "on": True, "label": 'a "b" \\ é', "unread": 1}

# What the message must say, and the statement that causes it.
MISTAKES = {
    "ZeroDivisionError": "1 / (1 - info.time)",
    "SystemExit: enough": "if info.time == 1 and rank == 1: raise SystemExit('enough')",
    'reduce="sum"': "pumice_insitu.record('part', rank)",
    "no channel 'particles'": "simple.TrivialProducer(registrationName='particles')",
    "xvfb-run": "if info.time == 1: simple.CreateRenderView()",
}


def run_script(pumice, body, *words, **options):
    pumice.write("script.py", HEAD + body)
    return pumice.run(SHEET + "insitu: {every: 0.5, script: script.py}", *words, **options)


@pytest.fixture(scope="module")
def runs(module_pumice):
    """On three ranks. Those that fail come first, and must leave ParaView fit for the others."""

    def scripted(name, body, every=0.5, **more):
        return {"insitu": {"every": every, "script": module_pumice.write(f"{name}.py", HEAD + body).name, **more}}

    frame = "rank = pumice_insitu.communicator().rank\ndef catalyst_execute(info):\n    {}\n"
    decks = {f"mistake{i}": (SHEET, scripted(f"m{i}", frame.format(text))) for i, text in enumerate(MISTAKES.values())}
    decks["sphere"] = (BALL_OF_SMOKE, {"insitu": SPHERE})
    decks["line"] = (RAMP, {"domain": {"upper": [3, 2], "cells": [30, 20]}, "insitu": LINE})
    decks["short_line"] = (RAMP, {"domain": {"upper": [3, 2], "cells": [5, 4]}, "insitu": LINE})
    decks["watched"] = (STIRRED, scripted("save", SAVE_CHANNELS, every=0.02))
    decks["talk"] = (SHEET, scripted("talk", TALK, parameters=GIVEN))
    return run_together(module_pumice, decks, ranks=3, status=1, timeout=300)


@pytest.fixture
def watched(runs):
    return runs["watched"]


def test_a_contour_has_the_area_of_its_sphere_on_any_ranks(runs, pumice):
    """Averaging to corners moves the surface inward by h^2/(4r), and flat facets lose less than that again."""
    one = pumice.run(BALL_OF_SMOKE, f"insitu={json.dumps(SPHERE)}").columns("insitu/values.csv")
    assert one["step"].tolist() == [0, 1] and one["time"].tolist() == [0, 0.1]
    assert one["area"] == pytest.approx(4 * math.pi * 0.35**2, rel=(1 / 37 / 0.35) ** 2)
    assert runs["sphere"].columns("insitu/values.csv")["area"] == pytest.approx(one["area"], rel=1e-10)


def test_a_contour_in_2d_has_no_seams_even_with_an_idle_rank(runs):
    """A straight contour is exact. The first lies on one rank alone, and the second grid is too small for three."""
    for name in ("line", "short_line"):
        assert runs[name].columns("insitu/values.csv")["area"] == pytest.approx([3, 3], rel=1e-6)


def saved(result, channel):
    return [np.load(result.folder / "insitu" / f"{channel}_{rank}.npz") for rank in range(3)]


def test_the_grid_channel_is_the_frame_with_one_layer_of_ghosts(watched):
    owners = np.zeros((13, 11, 19), int)
    for part in saved(watched, "grid"):
        x0, x1, y0, y1, z0, z1 = part["extent"]
        box = np.s_[z0:z1, y0:y1, x0:x1]
        assert part["bounds"] == pytest.approx([2 * x0 / 19 - 1, 2 * x1 / 19 - 1, y0 / 11, y1 / 11, z0 / 13, z1 / 13])
        for name in ("velocity", "pressure", "smoke", "temperature", "solid"):
            assert np.array_equal(part[name].ravel(), watched.field(name)[box].ravel()), name
        assert part["vtkGhostType"].any()
        owners[box] += (part["vtkGhostType"] == 0).reshape(owners[box].shape)
    assert (owners == 1).all()


def test_the_particle_and_body_channels_are_the_frames(watched):
    def joined(channel, name):
        return np.concatenate([part[name] for part in saved(watched, channel)])

    order, frame_order = (
        np.argsort(joined("particles", "id")),
        np.argsort(watched.dataset("particles", "VTKHDF/PointData/id")),
    )
    for name in ("id", "velocity", "smoke", "temperature"):
        assert np.array_equal(
            joined("particles", name)[order], watched.dataset("particles", f"VTKHDF/PointData/{name}")[frame_order]
        )
    assert np.array_equal(
        joined("particles", "position")[order], watched.dataset("particles", "VTKHDF/Points")[frame_order]
    )

    corners = np.concatenate([part["position"][part["corners"]].reshape(-1, 3, 3) for part in saved(watched, "bodies")])
    assert np.linalg.det(corners).sum() / 6 == pytest.approx(3 * 0.2**3 + 3 * 0.1**3, rel=1e-5)  # the volume inside
    for body, pose in zip(np.unique(joined("bodies", "id")), watched.poses()):
        assert np.unique(corners[joined("bodies", "id") == body].reshape(-1, 3), axis=0).mean(axis=0) == pytest.approx(
            pose[:3], abs=1e-6
        )


def test_catalyst_changes_no_bit_of_the_run(watched, pumice):
    alone = pumice.run(STIRRED, ranks=3)
    assert alone["max_speed"][-1] > 0.5
    assert (alone.folder / "diagnostics.csv").read_text() == (watched.folder / "diagnostics.csv").read_text()
    for name in ("velocity", "pressure", "smoke", "temperature"):
        assert np.array_equal(alone.field(name), watched.field(name))


def test_bonds_and_joints_are_channels_of_lines(watched):
    """A beam of three cubes of 1 kg hangs by its middle. Each end bends its bond with 3 rho g L^2 / h."""
    bonds, joints = (
        {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        for parts in (saved(watched, "bonds"), saved(watched, "joints"))
    )
    assert sorted(zip(bonds["id_a"], bonds["id_b"])) == [(3, 4), (4, 5)] and len(bonds["corners"]) == 4
    assert np.linalg.norm(bonds["position"][1::2] - bonds["position"][::2], axis=1) == pytest.approx([0.1, 0.1])
    assert bonds["tension"] == pytest.approx([3 * 1000 * 9.81 * 0.1] * 2, rel=1e-3)
    assert joints["force"] == pytest.approx(np.array([[0, 0, 3 * 9.81]]), abs=1e-3)
    assert joints["position"] == pytest.approx(np.array([[0.1, 0.5, 0.3]] * 2))


def test_parameters_go_in_and_numbers_come_out(runs):
    result = runs["talk"]
    values = result.columns("insitu/values.csv")
    assert values["given"].tolist() == [3.5] * 3 and values["ranks"].tolist() == [3] * 3
    np.testing.assert_equal(values['late, "odd"'], [np.nan, 2.5, 3])
    assert (result.folder / "insitu" / "log1.txt").read_text() == GIVEN["label"]
    assert result.text.count("called at") == 3
    assert result.text.count("never read parameters.unread") == 1


@pytest.mark.parametrize(("number", "words"), list(enumerate(MISTAKES)))
def test_an_error_ends_every_rank_and_is_told_once(runs, number, words):
    result = runs[f"mistake{number}"]
    assert result.text.count(words) == 1
    assert result.summary["status"] == "failed" and words in result.summary["error"]


def test_an_error_does_not_leave_other_ranks_waiting(pumice):
    script = """
def catalyst_execute(info):
    comm = pumice_insitu.communicator()
    assert comm.rank == 0, "only " + "some ranks"
    comm.Barrier()
"""
    result = run_script(pumice, script, ranks=3, status=1)
    assert result.text.count("only some ranks") == 1 and 'script.py", line 6' in result.text
    assert result.summary["reason"] == "error" and "step 0 (t = 0), stage insitu" in result.summary["error"]


def test_a_script_that_is_mended_goes_on_where_it_failed(pumice):
    script = """
def catalyst_execute(info):
    assert info.time != pumice_insitu.parameter("bad", 0.0)
    memory = pumice_insitu.memory()
    memory["sum"] = memory.get("sum", 0) + info.time
    pumice_insitu.record("sum", memory["sum"])
    pumice_insitu.record(f"call {pumice_insitu.call_number()}", 1)
"""
    words = ("time.steps=3", "checkpoint={}", "--restart")
    failed = run_script(pumice, script, *words, "insitu.parameters.bad=1", status=1)
    assert "stage insitu" in failed.text and "checkpoint of step 2" in failed.text
    with (failed.folder / "insitu" / "values.csv").open("a") as file:
        file.write("2,1,99,1,1\n")
    resumed = run_script(pumice, script, *words, "insitu.parameters.bad=-1", out=failed.folder, ranks=2)
    values = resumed.columns("insitu/values.csv")
    assert values["step"].tolist() == [0, 1, 2, 3] and values["sum"].tolist() == [0, 0.5, 1.5, 3]
    np.testing.assert_equal(values["call 3"], [np.nan, np.nan, np.nan, 1])


def test_a_window_made_with_vtk_alone_gets_the_remedy_too(pumice):
    script = "import vtkmodules.vtkRenderingOpenGL2 as opengl\nopengl.vtkXOpenGLRenderWindow().Initialize()"
    assert run_script(pumice, script, ranks=2, status=1).text.count("xvfb-run") == 1


@pytest.mark.parametrize(
    ("script", "words", "message"),
    [
        ("def broken(:", [], 'script.py", line 3'),
        ("view = simple.CreateView('RenderView')", [], "xvfb-run"),
        ("", ["insitu.script=null"], "xvfb-run"),
        ("", ["insitu={every: 1, parameters: {zom: 2}}"], "no parameters.zom"),
    ],
)
def test_what_cannot_work_is_refused_before_the_run(pumice, script, words, message):
    result = run_script(pumice, script, *words, ranks=2, status=2)
    assert result.text.count(message) == 1
    assert not result.folder.exists()
