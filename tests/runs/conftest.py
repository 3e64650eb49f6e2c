"""The `pumice` fixture, which runs whole decks and reads what they wrote.

    def test_a_ball_falls(pumice):
        result = pumice.run("time: {end: 1}\\n...", "gravity=[0, 0, -1]", ranks=2)
        assert result["height"][-1] == pytest.approx(0.5)

    def test_a_typo_is_refused(pumice):
        assert "did you mean" in pumice.run("tiem: {end: 1}", status=2).text

The program is $PUMICE (default build/pumice), and $MPIEXEC (default mpirun) starts its ranks.
"""

import contextlib
import csv
import itertools
import json
import os
import shlex
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import pytest

SOURCE = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("PUMICE", SOURCE / "build" / "pumice")).resolve()
MPIEXEC = shlex.split(os.environ.get("MPIEXEC", "mpirun"))
VIRTUAL_DISPLAY = ["xvfb-run", "-a", "-s", "-screen 0 1280x1024x24 -noreset"]

needs_paraview = pytest.mark.skipif(not (PROGRAM.parent / "insitu").is_dir(), reason="this build has no ParaView")

# Any user, more ranks than cores, and no search for a network or devices: Open MPI then starts in a tenth of the time.
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",  # from version 5
    "PRTE_MCA_hwloc_default_binding_policy": "none",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_ess_singleton_isolated": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "HWLOC_COMPONENTS": "-gl,-opencl,-pci,-linuxio",
}


def read_columns(path):
    """A CSV file of numbers, as an array for each column. An empty cell is NaN."""
    with path.open(newline="") as file:
        header, *rows = csv.reader(file)
    return {name: np.array([float(row[i] or "nan") for row in rows]) for i, name in enumerate(header)}


@dataclass
class Result:
    """What a run printed, and its output folder. `result["time"]` is a column of diagnostics.csv."""

    text: str
    folder: Path

    def __getitem__(self, column):
        return self.columns()[column]

    def columns(self, name="diagnostics.csv"):
        return read_columns(self.folder / name)

    @property
    def summary(self):
        return json.loads((self.folder / "summary.json").read_text())

    def frames(self, view):
        """The files of "grid", "particles" or "bodies", in order of time."""
        return sorted((self.folder / "frames").glob(f"{view}_[0-9]*.hdf"))

    def checkpoints(self):
        return sorted((self.folder / "checkpoints").glob("*.hdf"))

    def dataset(self, view, name, frame=-1):
        with h5py.File(self.frames(view)[frame]) as file:
            return file[name][...]

    def field(self, name, frame=-1):
        """A grid array, shaped [nz, ny, nx] or [nz, ny, nx, 3]."""
        return self.dataset("grid", f"VTKHDF/CellData/{name}", frame)

    def poses(self, frame=-1):
        """A row for each body, in id order: position (3), orientation (4), velocity (3) and spin (3)."""
        names = ("id", "position", "orientation", "velocity", "spin")
        ids, *parts = (self.dataset("bodies", f"Transforms/{name}", frame) for name in names)
        return np.hstack(parts)[np.argsort(ids)]


def kill_session(leader):
    """Kills all that a command started: mpirun gives each rank its own process group, but they share the session."""
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if os.getsid(int(process.name)) == leader:
                os.kill(int(process.name), signal.SIGKILL)


class Process(subprocess.Popen):
    def finish(self, status=0, timeout=120):
        """Waits for the end, requires the exit status unless that is None, and returns all that was printed."""
        try:
            text = self.communicate(timeout=timeout)[0]
        except subprocess.TimeoutExpired:
            kill_session(self.pid)
            pytest.fail(f"no end within {timeout} s: {shlex.join(self.args)}\n{self.communicate()[0]}")
        assert status in (None, self.returncode), f"exit {self.returncode}: {shlex.join(self.args)}\n{text}"
        return text

    def wait_until(self, holds, timeout=120):
        deadline = time.monotonic() + timeout
        while not holds():
            assert self.poll() is None, f"it ended too soon: {self.communicate()[0]}"
            assert time.monotonic() < deadline, f"still waiting after {timeout} s"
            time.sleep(0.002)


class Pumice:
    """Runs the program in a folder of its own."""

    source = SOURCE

    def __init__(self, folder, program=PROGRAM):
        self.folder = folder
        self.program = program
        self._runs = itertools.count()

    def write(self, name, text):
        """Writes a file beside the decks that are given as text."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    @contextlib.contextmanager
    def started(self, *command, ranks=1, display=False, env=None):
        """Starts any command as a Process. Whatever is left of it at the end is killed."""
        words = [str(word) for word in command]
        if ranks > 1:
            words = [*MPIEXEC, "-n", str(ranks), *words]
        if display:
            words = [*VIRTUAL_DISPLAY, *words]
        inherited = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
        with Process(
            words,
            cwd=self.folder,
            env={**OPEN_MPI, **inherited, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            start_new_session=True,
        ) as process:
            try:
                yield process
            finally:
                if process.poll() is None:
                    kill_session(process.pid)

    def execute(self, *command, status=0, timeout=120, **options):
        """Runs any command, requires its exit status, and returns all that it printed."""
        with self.started(*command, **options) as process:
            return process.finish(status, timeout)

    def call(self, *words, **options):
        """`pumice WORDS...`, with the options of `execute`."""
        return self.execute(self.program, *words, **options)

    def run(self, deck, *words, out=None, **options):
        """`pumice run` into a new folder. The deck is a Path, or YAML text, which is saved as deck.yaml."""
        path = deck if isinstance(deck, Path) else self.write("deck.yaml", deck)
        out = out or self.folder / f"out{next(self._runs)}"
        return Result(self.call("run", path, *words, "--out", out, **options), out)


@pytest.fixture(scope="session", autouse=True)
def own_temporary_folder(tmp_path_factory):
    """Open MPI's launchers race for one folder in TMPDIR, so each of pytest's workers gets its own."""
    os.environ["TMPDIR"] = str(tmp_path_factory.mktemp("tmp"))


@pytest.fixture
def pumice(tmp_path):
    return Pumice(tmp_path)


@pytest.fixture(scope="module")
def module_pumice(tmp_path_factory):
    """For a module's own fixtures, so that several tests can read one run."""
    return Pumice(tmp_path_factory.mktemp("module"))
