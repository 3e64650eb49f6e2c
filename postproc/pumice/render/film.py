"""Joins pictures into an H.264 film, with FFmpeg."""

from __future__ import annotations

import contextlib
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from ..footage import Footage
from ..writing import drafting

SLOWEST, FASTEST = 5, 60  # pictures a second


def can_film() -> bool:
    if not shutil.which("ffmpeg"):
        print("warning: there will be no film without the program ffmpeg; install the package ffmpeg", file=sys.stderr)
    return bool(shutil.which("ffmpeg"))


def natural_rate(footage: Footage) -> float:
    """Real time, if that is a rate that can be watched."""
    first, second = list(footage.times.values())[:2]
    return min(max(1 / max(second - first, 1 / footage.rate), SLOWEST), FASTEST)


def write_film(pictures: Iterable[Path], rate: float, path: Path) -> None:
    """In the pixel format that every player shows, which needs even sides."""
    source = ["-f", "image2pipe", "-framerate", f"{rate:.6g}", "-c:v", "png", "-i", "-"]
    pixels = ["-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709", "-pix_fmt", "yuv420p"]
    coding = ["-colorspace", "bt709", "-crf", "17", "-preset", "fast", "-movflags", "+faststart", "-f", "mp4"]
    with drafting(path) as draft, tempfile.TemporaryFile() as log:
        command = ["ffmpeg", "-v", "error", "-xerror", "-y", *source, *pixels, *coding, f"file:{draft}"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log, bufsize=0) as encoder:
            assert encoder.stdin
            with contextlib.suppress(BrokenPipeError):  # its own message says more
                for picture in pictures:
                    encoder.stdin.write(picture.read_bytes())
        log.seek(0)
        complaint = " ".join(log.read().decode(errors="replace").split())
        if encoder.returncode or complaint:
            raise OSError(f"ffmpeg could not make {path}: {complaint or f'exit status {encoder.returncode}'}")
