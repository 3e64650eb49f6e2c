"""Runs that earlier releases wrote, one for each format version, still open and go on."""

import sys
import tarfile
from pathlib import Path

import pytest
from conftest import SOURCE
from restarts import indexed_frames

FORMATS = Path(__file__).with_name("formats")


@pytest.mark.parametrize("version", [1])
def test_an_earlier_releases_run_goes_on(pumice, version):
    with tarfile.open(FORMATS / f"{version}.tar.xz") as archive:
        archive.extractall(pumice.folder)
    out = pumice.folder / "run"
    result = pumice.run(out / "deck.yaml", "time.end=0.4", "--restart", out=out, ranks=2)
    assert "from step 4" in result.text and result.summary["warnings"] == []
    assert list(result["step"]) == list(range(9))
    assert result["max_speed"][-1] == pytest.approx(2 * 0.4) and result["mean_u"][-1] == pytest.approx(0.4)
    assert result["smoke_mass"][-1] == pytest.approx(3) and result["bonds"][-1] == 1
    assert result["slide"][-1] == pytest.approx(6 - 0.6 * 9.81 * 0.4, rel=0.01)
    assert result["fall"][-1] == pytest.approx(-9.81 * 0.4**2 / 2)
    assert result["hang"][-1] == pytest.approx(0, abs=1e-3)
    assert indexed_frames(out) == sorted((out / "frames").iterdir())

    read = "import pumice; run = pumice.Run('run'); print(run.grid(1)['smoke'].mean(), len(run.bodies(1)['id']))"
    assert pumice.execute(sys.executable, "-c", read, env={"PYTHONPATH": str(SOURCE / "postproc")}) == "3.0 5\n"
