"""Runs that are asked to stop, killed, or fail, and the lock on their folder."""

import csv
import json
import os
import random
import signal
import time

import h5py
import pytest
from conftest import Result, kill_session
from restarts import SMALL, assert_same_run, contents, indexed_frames

ENDLESS = ("time.steps=1e9", "output.every=2", "checkpoint=null")


def has_rows(result, count):
    path = result.folder / "diagnostics.csv"
    return lambda: path.exists() and path.read_text().count("\n") > count


def assert_continues(pumice, stopped, reason, ranks=1):
    assert (stopped.summary["status"], stopped.summary["reason"]) == ("stopped", reason)
    assert stopped["step"][-1] == stopped.summary["steps"]
    words = (*ENDLESS, f"time.steps={stopped.summary['steps'] + 2}")
    resumed = pumice.run(SMALL, *words, "--restart", out=stopped.folder, ranks=ranks)
    assert_same_run(resumed, pumice.run(SMALL, *words, ranks=ranks))


@pytest.mark.parametrize(("name", "ranks"), [("SIGUSR1", 2), ("SIGTERM", 1), ("SIGINT", 1), ("STOP", 3)])
def test_a_request_checkpoints_and_ends_cleanly(pumice, name, ranks):
    result = Result("", pumice.folder / "out")
    deck = pumice.write("deck.yaml", SMALL)
    with pumice.started(pumice.program, "run", deck, *ENDLESS, "--out", result.folder, ranks=ranks) as process:
        process.wait_until(has_rows(result, 3))
        if name == "STOP":
            (result.folder / "STOP").touch()
        else:
            process.send_signal(getattr(signal, name))
        assert "--restart continues" in process.finish()
    assert_continues(pumice, result, "stop_file" if name == "STOP" else "signal", ranks)


def test_mpirun_can_be_made_to_wait_for_the_checkpoint(pumice):
    result = Result("", pumice.folder / "out")
    words = ("run", pumice.write("deck.yaml", SMALL), *ENDLESS, "--out", result.folder)
    with pumice.started(pumice.program, *words, ranks=2, env={"OMPI_MCA_odls_base_sigkill_timeout": "3"}) as process:
        process.wait_until(has_rows(result, 3))
        process.terminate()
        process.finish(status=None)
    assert result.summary["reason"] == "signal" and len(result.checkpoints()) == 1


def test_every_job_with_a_wall_limit_gets_further(pumice):
    for steps in (1, 2):
        stopped = pumice.run(SMALL, *ENDLESS, "time.wall_limit=1e-9", "--restart", out=pumice.folder / "out")
        assert stopped.summary["steps"] == steps
    assert_continues(pumice, stopped, "wall_limit")


def test_checkpoints_come_by_the_wall_clock(pumice):
    result = pumice.run(SMALL, "checkpoint={wall_every: 1e-9, keep: 3}", ranks=2)
    assert [h5py.File(path).attrs["step"] for path in result.checkpoints()] == [4, 5, 6]


def test_kills_at_any_moment_lose_nothing(pumice):
    words = (
        "gas.method=flip",
        "time.steps=60",
        "output.every=0.05",
        "probes.l={value: u, line: {from: [0, 0], to: [1, 1]}}",
    )
    straight = pumice.run(SMALL, *words, ranks=2)
    killed, delays = Result("", pumice.folder / "killed"), random.Random(4)
    command = (pumice.program, "run", pumice.folder / "deck.yaml", *words, "--restart", "--out", killed.folder)
    for rows in (0, 9, 18, 27):
        with pumice.started(*command, ranks=2) as process:
            process.wait_until(has_rows(killed, rows))
            time.sleep(delays.uniform(0, 0.01))
            kill_session(process.pid)
        for path in [*killed.frames("*"), *killed.checkpoints(), *indexed_frames(killed.folder)]:
            h5py.File(path).close()
    pumice.execute(*command, ranks=2)
    assert_same_run(killed, straight)


def test_two_runs_cannot_write_one_folder(pumice):
    result = Result("", pumice.folder / "out")
    deck = pumice.write("deck.yaml", SMALL)
    with pumice.started(pumice.program, "run", deck, *ENDLESS, "--out", result.folder) as process:
        process.wait_until(has_rows(result, 3))
        process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, process.pid, os.WSTOPPED)
        before = contents(result.folder)
        for option in ("--force", "--restart"):
            assert f"process {process.pid}" in pumice.run(deck, option, out=result.folder, status=2).text
        assert contents(result.folder) == before
    assert pumice.run(deck, "--force", out=result.folder).summary["status"] == "finished"


def assert_failed_and_continues(pumice, failed, *causes):
    assert failed.summary["status"] == "failed"
    for cause in ("step ", *causes):
        assert cause in failed.summary["error"] and cause in failed.text
    assert failed.text.count("the run failed") == 1
    assert not list(failed.folder.rglob("*.part-*"))
    assert_same_run(pumice.run(SMALL, "--restart", out=failed.folder, ranks=2), pumice.run(SMALL, ranks=2))


@pytest.mark.parametrize(
    ("override", "cause"),
    [('gas.force=["t > 0.25 ? 1e300*y : 0", 0]', "step 6"), ("pressure.max_iterations=1", "pressure solve failed")],
)
def test_a_failure_keeps_the_last_good_checkpoint(pumice, override, cause):
    first = pumice.run(SMALL, "time.steps=4", ranks=2)
    failed = pumice.run(SMALL, override, "--restart", out=first.folder, ranks=2, status=1)
    assert_failed_and_continues(pumice, failed, cause, "checkpoint of step 4")


def test_a_full_disk_keeps_the_last_good_checkpoint(pumice):
    """A limit on the size of files stands in for the disk: frames fit under it, and checkpoints do not."""
    first = pumice.run(SMALL, "time.steps=2", ranks=2)
    good = contents(first.folder / "checkpoints")
    command = ("prlimit", "--fsize=65536", pumice.program, "run", "deck.yaml", "--restart", "--out", first.folder)
    text = pumice.execute(
        *command, ranks=2, status=1, env={"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo"}
    )
    assert contents(first.folder / "checkpoints") == good
    assert_failed_and_continues(pumice, Result(text, first.folder), "stage checkpoints", "File too large")


def read_table(path):
    with path.open(newline="") as file:
        return [{name: cell for name, cell in row.items() if "seconds" not in name} for row in csv.DictReader(file)]


@pytest.mark.parametrize(
    ("command", "table", "ranks"),
    [
        (("sweep", "gas.density=1,2,3", "--groups", "2"), "sweep.csv", 2),
        (("converge", "--dt", "0.1,0.05"), "convergence.csv", 1),
    ],
)
def test_a_study_stops_and_goes_on_within_its_members(pumice, command, table, ranks):
    deck = pumice.write("deck.yaml", SMALL)
    words = (command[0], deck, "checkpoint=null", "time={end: 0.3, dt: 0.05}", *command[1:])
    pumice.call(*words, "--out", "straight", ranks=ranks)
    assert "Stopped (wall_limit)" in pumice.call(
        *words, "time.wall_limit=1e-9", "--out", "split", "--restart", ranks=ranks
    )
    record = json.loads((pumice.folder / "split" / "study.json").read_text())
    assert (record["status"], record["reason"]) == ("stopped", "wall_limit")
    first_frames = contents(pumice.folder / "split" / record["members"][0]["run"] / "frames")
    assert not (pumice.folder / "split" / record["members"][-1]["run"]).exists()

    (pumice.folder / "split" / "STOP").touch()
    assert "Stopped (stop_file)" in pumice.call(*words, "--out", "split", "--restart", ranks=ranks)
    pumice.call(*words, "--out", "split", "--restart", ranks=ranks)
    assert read_table(pumice.folder / "split" / table) == read_table(pumice.folder / "straight" / table)
    assert first_frames and first_frames.items() <= contents(pumice.folder / "split").items()
