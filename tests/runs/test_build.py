"""Other ways to build: installed, from the tarball, portable, in single precision and without ParaView."""

import math
import os
import re
import shutil

import numpy as np
import pytest
from conftest import PROGRAM, SOURCE, Pumice, needs_paraview
from restarts import SCENE

BUILD = PROGRAM.parent
DECK = "time: {steps: 1, dt: 0.1}\ndomain: {upper: [2, 1], cells: [8, 8]}\ngas: {initial: {smoke: y}}\n"

pytestmark = pytest.mark.skipif(not (BUILD / "Makefile").exists(), reason="the program is not in its build tree")


def make(pumice, folder, *words):
    return pumice.execute("make", "-C", folder, *words, env={"MAKEFLAGS": ""}, timeout=600)


@needs_paraview
def test_an_installed_program_finds_its_plug_in(pumice):
    prefix = pumice.folder / "prefix"
    make(pumice, BUILD, "install", f"prefix={prefix}")
    installed = Pumice(pumice.folder, prefix / "bin" / "pumice")
    insitu = f"insitu={{every: 1, script: '{prefix}/share/pumice/inputs/catalyst/contour_area.py'}}"
    assert installed.run(DECK, insitu).columns("insitu/values.csv")["area"][0] == pytest.approx(2)

    (prefix / "lib" / "pumice" / "insitu" / "catalyst.so").write_text("damaged")
    assert "plug-in does not load" in installed.run(DECK, insitu, status=2).text


def follow_the_extension_guide(tree):
    """Adds the files that doc/extending.md shows, each with its row."""
    guide = (SOURCE / "doc" / "extending.md").read_text()
    files = re.findall(r"`src/(\w+)/(\S+)\.c`:\n\n```c\n(.*?)```", guide, re.DOTALL)
    rows = re.findall(r"Add `(ROW\(\w+\))` to `(\w+)` in `(\S+)`", guide)
    for (module, name, code), (row, table, header) in zip(files, rows, strict=True):
        (tree / "src" / module / f"{name}.c").write_text(code)
        with (tree / "src" / module / "module.am").open("a") as file:
            file.write(f"lib{module}_a_SOURCES += %D%/{name}.c\n")
        text = (tree / header).read_text()
        (tree / header).write_text(text.replace(f"#define {table}(ROW)", f"#define {table}(ROW) {row}"))


def files_under(folder, pattern="*"):
    return {str(path.relative_to(folder)) for path in folder.rglob(pattern) if path.is_file()}


@pytest.mark.skipif(not (SOURCE / ".git").exists(), reason="this is not a clone")
def test_the_tarball_has_every_file(pumice):
    make(pumice, BUILD, "distdir", f"distdir={pumice.folder / 'tarball'}")
    tracked = set(pumice.execute("git", "-C", SOURCE, "ls-files", "-z").split("\0"))
    assert tracked - files_under(pumice.folder / "tarball") == {"", ".gitignore"}


@pytest.fixture(scope="module")
def builds(module_pumice):
    """The tarball with the manual's extensions: built portable and without ParaView, installed, and then removed.

    So is its twin in single precision, which borrows the objects that know no gas."""
    pumice = module_pumice
    tarball, prefix, single = (pumice.folder / name for name in ("tarball", "prefix", "single"))
    make(pumice, BUILD, "distdir", f"distdir={tarball}")
    follow_the_extension_guide(tarball)
    options = ["--without-paraview", "--enable-portable", "--disable-dependency-tracking", "CFLAGS=-O0"]
    report = Pumice(tarball).execute("./configure", f"--prefix={prefix}", *options)
    assert "no, as asked" in report
    assert "-march" not in make(pumice, tarball, f"-j{os.cpu_count()}", "V=1", "install")
    Pumice(tarball).execute("./configure", f"--prefix={single}", "--enable-single", *options)
    for path in (tarball / "src").rglob("*.o"):
        if path.relative_to(tarball / "src").parts[0] not in ("core", "geometry", "fracture", "rigid"):
            path.unlink()
    make(pumice, tarball, f"-j{os.cpu_count()}", "install-binPROGRAMS")
    shutil.rmtree(tarball)
    folders = {"double": prefix, "single": single}
    return {precision: Pumice(folder, folder / "bin" / "pumice") for precision, folder in folders.items()}


@pytest.fixture(scope="module")
def plain(builds):
    return builds["double"]


@pytest.mark.parametrize(
    "words",
    [
        ("gas.vorticity_confinement=1",),
        ("gas.method=flip", "gas.flip.per_cell=2"),
        ("gas.advection=weno5", "gas.kinematic_viscosity=0.01", "gas.diffusivity.temperature=0.01"),
    ],
    ids=["maccormack", "flip", "weno5"],
)
def test_other_builds_agree_to_their_precision(pumice, builds, words):
    words = (*words, "time={steps: 3, dt: 0.02}", "checkpoint=null")
    tuned = pumice.run(SCENE, *words)
    for precision, error in (("double", 1e-6), ("single", 1e-3)):
        other = builds[precision].run(SCENE, *words, ranks=2)
        assert other.summary["build"]["precision"] == precision
        assert ("single precision" in other.text) == (precision == "single")  # since the deck asks for double frames
        for name in ("velocity", "smoke", "temperature"):
            assert other.field(name) == pytest.approx(tuned.field(name), abs=error), (precision, name)


def test_a_run_goes_on_in_the_other_precision(builds):
    """A shear wave decays as exp(-viscosity k^2 t), with k^2 that of the difference quotient."""
    deck = """
    time: {end: 0.3, dt: 0.01}
    domain: {upper: [1, 1], cells: [8, 16], boundary: {all: periodic}}
    gas: {advection: central, density: 1, kinematic_viscosity: 0.02, initial: {velocity: [sin(2*pi*y), 0]}}
    checkpoint: {every: 0.1}
    """
    folder = builds["double"].run(deck, "time.end=0.1").folder
    builds["single"].run(deck, "time.end=0.2", "--restart", out=folder)
    result = builds["double"].run(deck, "--restart", out=folder)
    decay = 0.02 * (32 * math.sin(math.pi / 16)) ** 2
    assert result["kinetic_energy"] == pytest.approx(np.exp(-2 * decay * result["time"]) / 4, rel=1e-5)


def test_the_benchmark_prints_every_rate_and_share(pumice):
    report = make(pumice, BUILD, "bench", "BENCH_FLAGS=--side 16 --steps 2 --tries 1")
    rows = {line.split(" | ")[0]: line.count("million") for line in report.splitlines() if "million" in line}
    assert rows == {"| eulerian": 1, "| flip": 2, "| taylor_green": 1, "| liquid": 2, "| walls": 1, "| heap": 1}
    assert re.search(r"^\| flip \| to_grid \| [\d.]+ \| [\d,]+ \| \d+% \|$", report, re.MULTILINE)


def test_an_installed_program_runs_an_example_and_reports(plain):
    share = plain.program.parents[1] / "share" / "pumice"
    assert files_under(share / "postproc", "*.py") == files_under(SOURCE / "postproc", "*.py")
    assert (share / "inputs" / "deck.schema.json").exists()
    result = plain.run(share / "inputs/examples/towers.yaml", "constants.n=2", "time.steps=2", "insitu=null", ranks=2)
    assert result["bodies"][-1] == 3 * 2 * 17 + 1
    plain.call("report", result.folder)
    assert "smoke_mass" in (result.folder / "report.html").read_text()


def test_a_build_without_paraview_refuses_only_insitu(plain):
    assert plain.run(DECK, ranks=2)["smoke_mass"] == pytest.approx(1)
    refused = plain.run(DECK + "insitu: {every: 1}\n", ranks=2, status=2)
    assert refused.text.count("deck.yaml:4: insitu: this pumice was built without ParaView") == 1
    assert not refused.folder.exists()


def test_the_manuals_force_and_scheme_work(plain):
    """Under quadratic drag u = 1 / (1 + 2 t), and so the smoke moves ln(1 + 2 t) / 2."""
    deck = """
    constants: {canopy: 2}
    time: {end: 1, dt: 0.01}
    domain: {upper: [1, 1], cells: [64, 4], boundary: {all: periodic}}
    gas:
      advection: quick
      initial: {velocity: [1, 0], smoke: sin(2*pi*x)}
      exact: {velocity: [1/(1 + 2*t), 0], smoke: sin(2*pi*(x - ln(1 + 2*t)/2))}
    """
    result = plain.run(deck, ranks=2)
    assert result["error_velocity"][-1] < (2 * 0.01) ** 3
    assert result["error_smoke"][-1] < (2 * math.pi / 64) ** 2 / 4


def test_configure_names_what_is_missing(pumice):
    if (SOURCE / "config.status").exists():
        pytest.skip("the source tree is configured in place")
    text = pumice.execute(SOURCE / "configure", "PETSC_DIR=/nowhere", "PETSC_ARCH=none", status=1)
    assert "Correct PETSC_DIR and PETSC_ARCH" in text
