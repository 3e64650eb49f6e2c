"""What the benchmarks share."""

from __future__ import annotations

import shlex
import subprocess
from pathlib import Path

INPUTS = Path(__file__).resolve().parents[2] / "inputs"


def output_of(command: list[str]) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{shlex.join(command)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout
