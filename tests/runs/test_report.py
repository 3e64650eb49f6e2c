"""Reports, and the analysis behind them."""

import base64
import os
import re
import shutil
import sys
import xml.etree.ElementTree
from html.parser import HTMLParser
from pathlib import Path

import h5py
import numpy as np
import pytest

POSTPROC = Path(__file__).resolve().parents[2] / "postproc"
sys.path.insert(0, str(POSTPROC))
from pumice import Run, Study, energy_spectrum, face_velocities, particle_noise  # noqa: E402
from pumice.analysis import undo_average  # noqa: E402
from pumice.report import Refusal, write_report  # noqa: E402

WAVES = """
time: {steps: 0, dt: 0.1}
domain: {upper: [2, 2], cells: [24, 24], boundary: {all: periodic}}
gas:
  density: 3
  initial: {velocity: [0.5 + 2*sin(3*pi*y), cos(11*pi*x)]}
output: {every: 1, precision: double}
"""

SHEAR = """
time: {steps: 4, dt: 0.02}
domain: {upper: [1, 1], cells: [15, 12], boundary: {x: periodic}}
gas: {method: flip, flip: {ratio: 0}, initial: {velocity: [cos(pi*y), 0.3*sin(2*pi*x)*sin(pi*y)]}}
output: {every: 1, precision: double}
"""

DRIFT = """
time: {end: 0.25, dt: 0.05}
domain: {upper: [1, 1], cells: [8, 8], boundary: {all: periodic}}
gas:
  initial: {velocity: [1, 0], smoke: 1 + sin(2*pi*x)}
  exact: {smoke: 1 + sin(2*pi*(x - t))}
probes:
  "_$\\\\bad{$ </td><script>": {value: smoke, at: [0.3, 0.5]}
  cut/é: {value: smoke, line: {from: [0, 0.5], to: [1, 0.5], points: 9}}
"""

BALLS = """
time: {end: 0.2, dt: 0.1}
bodies: {ball: {shape: {sphere: 0.5}, repeat: [3, 1, 1], position: [3*i, 0, 0]}}
output: {every: 0.1}
"""


class Page(HTMLParser):
    """A report, checked for what every report must hold to."""

    def __init__(self, folder):
        super().__init__()
        self.text, self.tags, self.links, self.images = "", set(), [], []
        self.feed((folder / "report.html").read_text())
        self.plots = {path.stem for path in folder.glob("plots/*.svg")}
        assert not self.tags & {"script", "link", "iframe"}
        assert len(self.images) == len(self.plots) and "Left out" not in self.text
        for source in self.images:
            xml.etree.ElementTree.fromstring(base64.b64decode(source.removeprefix("data:image/svg+xml;base64,")))
        assert all(link.startswith("#") or (folder / link).is_file() for link in self.links)
        assert all((folder / f"plots/{name}.pdf").read_bytes().startswith(b"%PDF") for name in self.plots)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name == "href"]
        self.images += [value for name, value in attributes if name == "src"]

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def report(capsys, recwarn):
    """In this process, so that Matplotlib starts once."""

    def write(folder):
        write_report(folder)
        assert capsys.readouterr() == ("", "") and not recwarn.list
        return Page(folder)

    return write


@pytest.mark.parametrize("cells", [1, 2, 7, 8])
def test_faces_come_back_from_their_means(cells):
    faces = np.random.default_rng(cells).normal(size=(5, cells + 1))
    smooth = np.linspace(0, 1, cells + 1) ** min(cells - 1, 3) + np.ones((5, 1))
    periodic = np.append(faces[:, :-1], faces[:, :1], axis=1) if cells % 2 else np.ones_like(faces)
    for ends, right in [
        (("slip", "open"), faces - faces[:, :1]),
        (("inflow", "noslip"), faces - faces[:, -1:]),
        (("periodic", "periodic"), periodic),
        (("inflow", "open"), smooth),
    ]:
        assert undo_average((right[:, 1:] + right[:, :-1]) / 2, ends) == pytest.approx(right, abs=1e-12)


def test_the_spectrum_of_two_waves_and_a_stream(pumice):
    spectrum = energy_spectrum(Run(pumice.run(WAVES).folder))
    right = np.zeros_like(spectrum.energy)
    right[[0, 3, 11]] = 3 / 2 * 4 * np.array([0.5**2, 2**2 / 2, 1 / 2])  # density / 2, area, mean square
    assert spectrum.energy == pytest.approx(right, abs=1e-12)
    assert spectrum.wavenumber[3] == pytest.approx(3 * np.pi) and spectrum.windowed == ""


def test_the_spectrum_is_of_the_faces_not_of_their_means(pumice):
    """Waves along the diagonals (1, 1, 0) and (5, 0, 5), which averaging would damp unequally."""
    velocity = "[sin(x + y) + sin(5*x + 5*z), -sin(x + y), -sin(5*x + 5*z)]"
    box = "domain={upper: [2*pi, 2*pi, 2*pi], cells: [12, 12, 12], boundary: {all: periodic}}"
    run = Run(pumice.run(WAVES, box, f"gas.initial.velocity={velocity}").folder)
    assert energy_spectrum(run).energy[[1, 7]] == pytest.approx(3 / 2 * (2 * np.pi) ** 3)
    x, y, z = run.grid().centres()
    assert face_velocities(run)[2][:-1] == pytest.approx(-np.sin(5 * x + 5 * (z - np.pi / 12)) + 0 * y, abs=1e-6)


def test_a_window_spreads_a_wave_over_three_shells(pumice):
    """sin^2 has the Fourier coefficients -1/4, 1/2 and -1/4."""
    run = Run(pumice.run(WAVES, "domain.boundary={x: periodic}", "gas.initial.velocity=[sin(6*pi*y), 0]").folder)
    spectrum = energy_spectrum(run)
    assert spectrum.energy[5:8] == pytest.approx(3 / 2 * 4 / 2 * np.array([1, 4, 1]) / 6)
    assert spectrum.windowed == "y"


@pytest.mark.parametrize(
    "words",
    [
        [],
        ["gas.flip={ratio: 0, kernel: quadratic, affine: true}"],
        ["domain={upper: [1, 1, 1], cells: [7, 6, 5]}", "gas.initial.velocity=[y, z, x]"],
    ],
)
def test_pic_has_no_noise_but_what_is_added(pumice, words):
    result = pumice.run(SHEAR, *words, ranks=2)
    assert particle_noise(Run(result.folder)) < 1e-12
    with h5py.File(result.frames("particles")[-1], "r+") as file:
        velocity = file["VTKHDF/PointData/velocity"]
        velocity[:, :2] += np.random.default_rng(1).choice([-1, 1], (len(velocity), 2)) * [0.03, 0.04]
    assert particle_noise(Run(result.folder)) == pytest.approx(0.05)


def test_a_convergence_study_without_frames(pumice):
    out = pumice.folder / "a $(study); 'here'"
    pumice.call("converge", pumice.write("drift.yaml", DRIFT), "--cells", "8,16,32", "--out", out)
    study = Study(out)
    assert (study.kind, study.refines, list(study.table["cells"])) == ("converge", "space", [8, 16, 32])
    assert study.table["error_smoke"][2] == study.members[2].run.diagnostics["error_smoke"][-1]
    line = study.members[2].run.line("cut/é")
    assert line["value"] == pytest.approx(1 - np.cos(2 * np.pi * line["x"]), abs=0.03)
    assert re.fullmatch(r"Wrote .*\n", pumice.call("report", out)), "it should print one line and no warning"
    page = Page(out)
    assert {"error_smoke", "difference_smoke", "cost_error_smoke", "line_cut___", "stages"} <= page.plots
    assert "_$\\bad{$ </td><script>" in page.text and "write frames" in page.text
    assert f"observed: {study.table['order_error_smoke'][2]:.2f}" in (out / "plots/error_smoke.svg").read_text()


def test_a_sweep_with_a_member_that_fails(pumice, report):
    out = pumice.folder / "sweep"
    cases = pumice.write("cases.yaml", "pic: {}\n<i>: {gas.flip.ratio: 1}\nbad: {gas.force: [0, sqrt(0.05 - t)]}\n")
    pumice.call("sweep", pumice.write("shear.yaml", SHEAR), "--cases", cases, "--out", out, status=1)
    assert [member.status for member in Study(out).members] == ["finished", "finished", "failed"]
    page = report(out)
    assert {"particle_noise", "spectra", "slice_vorticity", "kinetic_energy", "enstrophy"} <= page.plots
    assert "sqrt(0.05 - t) is not a number" in page.text and "Hann window" in page.text and "i" not in page.tags


def test_a_run_of_bodies_and_the_care_of_its_folder(pumice, report):
    out = pumice.run(BALLS).folder
    assert report(out).plots == {"rigid_energy", "bodies", "stages"}
    mine = out / "plots/mine.svg"
    shutil.copy(out / "plots/bodies.svg", mine)
    (out / "summary.json").unlink()
    (out / "frames/bodies_00002.hdf").write_text("cut short")
    text = pumice.execute(sys.executable, "-B", "-m", "pumice", "report", out, env={"PYTHONPATH": str(POSTPROC)})
    assert "left out of the report: the bodies" in text and "was killed" in (out / "report.html").read_text()
    assert {path.stem for path in out.glob("plots/*.svg")} == {"rigid_energy", "mine"}
    pumice.run(BALLS, "--force", out=out)
    assert list((out / "plots").iterdir()) == [mine] and not (out / "report.html").exists()
    (out / "report.html").write_text("my notes")
    with pytest.raises(Refusal, match="was not written by pumice"):
        write_report(out)
    pumice.run(BALLS, "--force", out=out)
    assert (out / "report.html").read_text() == "my notes"


def test_other_folders_are_refused(pumice):
    assert "takes one folder" in pumice.call("report", status=2)
    pumice.write("broken/study.json", "[")
    for name, fault in (("absent", "is not a folder"), ("broken", "does not describe a study")):
        with pytest.raises(Refusal, match=fault):
            write_report(pumice.folder / name)
    assert pumice.call("report", ".", status=2, ranks=2).count("holds no diagnostics.csv") == 1
    assert [path.name for path in pumice.folder.rglob("*")] == ["broken", "study.json"]


def test_what_is_missing_is_named(pumice):
    pumice.write("hiding/matplotlib.py", "raise ImportError")
    hidden = {"PUMICE_PYTHON": sys.executable, "PYTHONPATH": str(pumice.folder / "hiding")}
    text = pumice.call("report", ".", status=2, env=hidden)
    assert "lacks Matplotlib\n" in text and "python3-matplotlib" in text
    assert "does not run" in pumice.call("report", ".", status=2, env={"PUMICE_PYTHON": os.devnull})


def test_make_install_lists_the_whole_package():
    listed = set(re.findall(r"%D%/(pumice/\S+\.py)\b", (POSTPROC / "module.am").read_text()))
    assert listed == {str(path.relative_to(POSTPROC)) for path in POSTPROC.glob("pumice/**/*.py")}
