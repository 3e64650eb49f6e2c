"""Whether ParaView can draw. It must be known beforehand, since VTK aborts the process when it finds no X server."""

from __future__ import annotations

import atexit
import ctypes
import functools
import os
import secrets
import shutil
import struct
import subprocess
import tempfile

from .failure import UsageError

REMEDY = 'start the run under `xvfb-run -a -s "-screen 0 1280x1024x24 -noreset"`, before mpirun'


def _needs_x() -> bool:
    """A ParaView with EGL or OSMesa draws without a display."""
    import vtkmodules.vtkRenderingOpenGL2 as opengl

    return hasattr(opengl, "vtkXOpenGLRenderWindow") and not hasattr(opengl, "vtkOSOpenGLRenderWindow")


@functools.cache
def _obstacle() -> str | None:
    if not _needs_x():
        return None
    name = os.environ.get("DISPLAY")
    if not name:
        return "DISPLAY is not set"
    x11 = ctypes.CDLL("libX11.so.6")
    x11.XOpenDisplay.restype = ctypes.c_void_p
    display = ctypes.c_void_p(x11.XOpenDisplay(None))  # left open: a server resets when its last client goes
    if not display:
        return f"the display {name} cannot be opened"
    attributes = (ctypes.c_int * 3)(0x8011, 1, 0)  # GLX_RENDER_TYPE, GLX_RGBA_BIT, end
    count, gl = ctypes.c_int(0), ctypes.CDLL("libGL.so.1")
    gl.glXChooseFBConfig(display, x11.XDefaultScreen(display), attributes, ctypes.byref(count))
    return None if count.value else f"the display {name} has no OpenGL"


def require(who: str) -> None:
    obstacle = _obstacle()
    if obstacle:
        raise UsageError(f"{who} needs a display, but {obstacle}; {REMEDY}")


@functools.cache
def _start_virtual() -> None:
    """Only this process has the server's cookie. The server ends when its last client does, however that happens."""
    handle, authority = tempfile.mkstemp(prefix="pumice-display-")
    atexit.register(os.unlink, authority)
    entry = (b"", b"", b"MIT-MAGIC-COOKIE-1", secrets.token_bytes(16))  # for any address and any display
    with os.fdopen(handle, "wb") as file:
        file.write(b"\xff\xff" + b"".join(struct.pack(">H", len(part)) + part for part in entry))
    options = ["-displayfd", "1", "-auth", authority, "-nolisten", "tcp", "-terminate", "-screen", "0", "640x480x24"]
    quiet = subprocess.DEVNULL
    for _ in range(3):  # a number may be taken
        name = f":{1000 + secrets.randbelow(50_000)}"  # MPI knocks at the first ten, and prints each refusal
        server = subprocess.Popen(["Xvfb", name, *options], stdin=quiet, stdout=subprocess.PIPE, stderr=quiet)
        assert server.stdout
        if server.stdout.readline():
            os.environ.update(DISPLAY=name, XAUTHORITY=authority)
            return


def provide(who: str) -> None:
    """For a lone process: starts a virtual display, even beside a real one, where a window would pop up."""
    if _needs_x() and shutil.which("Xvfb"):
        _start_virtual()
    obstacle = _obstacle()
    if obstacle:
        raise UsageError(f"{who} cannot draw: {obstacle}, and Xvfb made none; install xvfb and libgl1-mesa-dri")
