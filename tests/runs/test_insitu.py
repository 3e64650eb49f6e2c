"""Catalyst scripts: what they are given, what they record, and how they fail. None of them has a display."""

import math

import numpy as np
import pytest
from conftest import SOURCE, needs_paraview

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


def run_script(pumice, body, *words, **options):
    pumice.write("script.py", "import pumice_insitu\nfrom paraview import catalyst, simple\n" + body)
    deck = "time: {steps: 2, dt: 0.5}\ndomain: {upper: [1, 1], cells: [12, 12]}\ngas: {}\n"
    return pumice.run(deck + "insitu: {every: 0.5, script: script.py}", *words, **options)


def test_a_contour_has_the_area_of_its_sphere_on_any_ranks(pumice):
    """Averaging to corners moves the surface inward by h^2/(4r), and flat facets lose less than that again."""
    insitu = f"insitu={{every: 0.1, script: '{CONTOUR_AREA}', parameters: {{level: 1 - 0.35}}}}"
    one, three = (pumice.run(BALL_OF_SMOKE, insitu, ranks=ranks).columns("insitu/values.csv") for ranks in (1, 3))
    assert one["step"].tolist() == [0, 1] and one["time"].tolist() == [0, 0.1]
    assert one["area"] == pytest.approx(4 * math.pi * 0.35**2, rel=(1 / 37 / 0.35) ** 2)
    assert three["area"] == pytest.approx(one["area"], rel=1e-10)


def test_a_contour_in_2d_has_no_seams_even_with_an_idle_rank(pumice):
    """A straight contour is exact. The first lies on one rank alone, and the second grid is too small for three."""
    for cells in ("[30, 20]", "[5, 4]"):
        deck = f"time: {{steps: 1, dt: 1}}\ndomain: {{upper: [3, 2], cells: {cells}}}\ngas: {{initial: {{smoke: y}}}}"
        result = pumice.run(
            deck, f"insitu={{every: 1, script: '{CONTOUR_AREA}', parameters: {{level: 0.93}}}}", ranks=3
        )
        assert result.columns("insitu/values.csv")["area"] == pytest.approx(3, rel=1e-6)


@pytest.fixture(scope="module")
def watched(module_pumice):
    module_pumice.write("save.py", SAVE_CHANNELS)
    return module_pumice.run(STIRRED, "insitu={every: 0.02, script: save.py}", ranks=3)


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
    assert np.linalg.det(corners).sum() / 6 == pytest.approx(3 * 0.2**3, rel=1e-5)  # the volume inside the triangles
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


def test_parameters_go_in_and_numbers_come_out(pumice):
    script = """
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
    given = """insitu.parameters={size: 1/4, count: 8, on: true, label: 'a "b" \\ é', unread: 1}"""
    result = run_script(pumice, script, given, ranks=2)
    values = result.columns("insitu/values.csv")
    assert values["given"].tolist() == [3.5] * 3 and values["ranks"].tolist() == [2] * 3
    np.testing.assert_equal(values['late, "odd"'], [np.nan, 1.5, 2])
    assert (result.folder / "insitu" / "log1.txt").read_text() == 'a "b" \\ é'
    assert result.text.count("called at") == 3
    assert result.text.count("never read parameters.unread") == 1


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("1 / (1 - info.time)", "ZeroDivisionError"),
        ("if info.time == 1 and rank == 1: raise SystemExit('enough')", "SystemExit: enough"),
        ("pumice_insitu.record('part', rank)", 'reduce="sum"'),
        ("simple.TrivialProducer(registrationName='particles')", "no channel 'particles'"),
        ("if info.time == 1: simple.CreateRenderView()", "xvfb-run"),
    ],
)
def test_an_error_ends_every_rank_and_is_told_once(pumice, statement, words):
    script = f"rank = pumice_insitu.communicator().rank\ndef catalyst_execute(info):\n    {statement}\n"
    result = run_script(pumice, script, ranks=2, status=1)
    assert result.text.count(words) == 1
    assert result.summary["status"] == "failed"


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
