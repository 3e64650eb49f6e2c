"""Other ways to build: installed, from the tarball, and without ParaView."""

import math
import os
import re
import shutil

import pytest
from conftest import PROGRAM, SOURCE, Pumice, needs_paraview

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
def plain(module_pumice):
    """The tarball with the manual's extensions: built portable and without ParaView, installed, and then removed."""
    pumice = module_pumice
    tarball, prefix = pumice.folder / "tarball", pumice.folder / "prefix"
    make(pumice, BUILD, "distdir", f"distdir={tarball}")
    follow_the_extension_guide(tarball)
    options = ["--without-paraview", "--enable-portable", "--disable-dependency-tracking", "CFLAGS=-O0"]
    report = Pumice(tarball).execute("./configure", f"--prefix={prefix}", *options)
    assert "no, as asked" in report
    assert "-march" not in make(pumice, tarball, f"-j{os.cpu_count()}", "V=1", "install")
    shutil.rmtree(tarball)
    return Pumice(pumice.folder, prefix / "bin" / "pumice")


def test_an_installed_program_runs_the_showcase_and_reports(plain):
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
