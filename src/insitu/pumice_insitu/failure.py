"""How an error in a script reaches every rank, and is told once."""

from __future__ import annotations

import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

PATIENCE = 5.0  # seconds that a failed rank waits for the others
LONGEST_MESSAGE = 1500  # bytes; pumice keeps 2048, its own words included


class UsageError(Exception):
    """A mistake whose message gives the remedy."""


class RunError(Exception):
    """Raised on every rank at once, with the whole message for the user."""


def describe(error: BaseException) -> str:
    """The traceback from the script on, without the frames that lead to it."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if "<frozen" not in frame.filename]
    theirs = [i for i, frame in enumerate(frames) if not _is_machinery(Path(frame.filename))]
    if isinstance(error, UsageError):
        return f"{frames[theirs[-1]].filename}:{frames[theirs[-1]].lineno}: {error}" if theirs else str(error)
    stack = "".join(traceback.format_list(frames[theirs[0] :] if theirs else frames))
    last = "".join(traceback.format_exception_only(type(error), error)).rstrip()
    last = last.encode(errors="replace")[: LONGEST_MESSAGE // 2].decode(errors="ignore")
    stack = stack.encode(errors="replace")[len(last) - LONGEST_MESSAGE :].decode(errors="ignore")
    return f"the script failed\nTraceback (most recent call last):\n{stack}{last}"


def _is_machinery(path: Path) -> bool:
    return path.parent == Path(__file__).parent or path.parent.name == "importlib" or "paraview" in path.parts[-3:-1]


def agree(comm: Any, failure: str | None, last_words: Callable[[str], str]) -> None:
    """Collective, on a communicator that nothing else uses. Raises the lowest rank's failure, if any rank has one."""
    meeting = comm.Ibarrier()
    if failure is None:
        meeting.Wait()
    else:
        deadline = time.monotonic() + PATIENCE
        while not meeting.Test():
            if time.monotonic() > deadline:
                abandon(comm, failure, last_words)
            time.sleep(0.001)
    for message in comm.allgather(failure):
        if message is not None:
            raise RunError(message)


def abandon(comm: Any, failure: str, last_words: Callable[[str], str]) -> None:
    """Aborts, for when the ranks cannot meet. Of those that call this, one prints what `last_words` makes of it."""
    from mpi4py import MPI

    def hears(senders: Any) -> bool:
        # The first probe may only bring in what has arrived.
        return any(comm.Iprobe(source=sender) for _ in range(2) for sender in senders)

    if not hears([MPI.ANY_SOURCE]):
        for rank in range(comm.size):
            comm.Isend(b"", dest=rank)
        time.sleep(1)
        if not hears(range(comm.rank)):
            print(f"\nthe run failed: {last_words(f'on rank {comm.rank}, {failure}')}", file=sys.stderr, flush=True)
            comm.Abort(1)
    time.sleep(PATIENCE)
    comm.Abort(1)
