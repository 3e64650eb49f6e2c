"""Drives ParaView's vtkCPProcessor for insitu.c, which calls check, prepare, start, run and finish.

Each takes a JSON object and returns warnings, one a line; `run` adds the script's memory after an equals sign. An
exception's text is the message for the user.
"""

from __future__ import annotations

import atexit
import contextlib
import ctypes
import importlib
import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pumice_insitu

from . import display, failure
from .failure import UsageError
from .script import Script
from .settings import read_settings
from .startup import load_simple
from .values import Table, combine

if TYPE_CHECKING:
    from .datasets import Channel

PICTURE = Path(__file__).with_name("picture.py")
# A script exported from the GUI names a channel after the file that was open.
CHANNELS = "grid|particles|bodies|bonds|joints|debris|liquid_particles|surface|whitewater"
CHANNEL_NAME = re.compile(rf"({CHANNELS}|input)(\.xmf|\.hdf\.series|_\d*(\.hdf)?\*)?")
# ParaView gives a new producer its data twice, and complains of that. Default options serve well.
HARMLESS = re.compile("New time step is not after last time step|missing Catalyst 'options'")

sessions: dict[int, Session] = {}


def read_script(fields: dict[str, Any]) -> Script:
    """Refuses a script that is not Python, or parameters that the built-in picture does not know."""
    script = Script(Path(fields["script"] or PICTURE))
    if script.path == PICTURE:
        with replaced(pumice_insitu, "active", pumice_insitu.Context(None, [], fields["parameters"], {})):
            read_settings()
    return script


def check(request: str) -> str:
    """What `prepare` would refuse, without ParaView. The run may be on a host with a display, so that warns."""
    script = read_script(json.loads(request))
    script.require_imports()
    if (script.path == PICTURE or script.surely_draws) and not os.environ.get("DISPLAY"):
        try:
            display.require("the run")
        except UsageError as error:
            return str(error)
    return ""


def prepare(request: str) -> str:
    """All that a rank can find wrong by itself. ParaView takes seconds to load, so it comes last."""
    fields = json.loads(request)
    script = read_script(fields)
    if script.path == PICTURE:
        if not fields["channels"]:
            raise UsageError("the built-in picture has nothing to show; add gas or bodies")
        display.require("the built-in picture")
    elif script.surely_draws:
        display.require(f"the script {script.path}")
    sys.setdlopenflags(os.RTLD_LAZY)  # few of its symbols are ever used
    for module in ("paraview.catalyst.bridge", "mpi4py", "vtkmodules.vtkParallelMPI4Py"):
        try:
            importlib.import_module(module)
        except ImportError as error:
            raise UsageError(f"{sys.executable} cannot load {module} ({error}); install it again") from None
    return ""


def start(request: str) -> str:
    fields = json.loads(request)
    sessions[fields["handle"]] = Session(fields)
    return ""


def run(request: str) -> str:
    fields = json.loads(request)
    return sessions[fields["handle"]].run(fields["call"], fields["step"], fields["time"])


def finish(request: str) -> str:
    return sessions.pop(json.loads(request)["handle"]).finish()


def start_paraview(comm: Any) -> Any:
    """Collective. Returns the coprocessor, without pipelines. ParaView starts once a process."""
    from paraview.catalyst import bridge
    from vtkmodules.vtkCommonCore import vtkLogger
    from vtkmodules.vtkParallelMPI import vtkMPIController
    from vtkmodules.vtkParallelMPI4Py import vtkMPI4PyCommunicator

    if bridge.coprocessor is not None:
        load_simple().ResetSession()
        return bridge.coprocessor
    controller = vtkMPIController()
    controller.SetCommunicator(vtkMPI4PyCommunicator.ConvertToVTK(comm.Dup()))
    controller.Register(None)  # the global controller is not counted as a reference
    vtkMPIController.SetGlobalController(controller)
    bridge.initialize()
    load_simple()
    vtkLogger.SetStderrVerbosity(vtkLogger.VERBOSITY_OFF)

    @atexit.register
    def stop() -> None:
        sessions.clear()
        bridge.coprocessor.Finalize()

    return bridge.coprocessor


@contextlib.contextmanager
def replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


class Session:
    """One script in one run."""

    def __init__(self, fields: dict[str, Any]) -> None:
        import mpi4py

        mpi4py.rc.errors = "default"  # leave pumice's handlers alone
        from mpi4py import MPI

        comm = MPI.Comm.f2py(fields["communicator"])
        self.comm = comm.Dup()
        self.context = pumice_insitu.Context(
            comm.Dup(), list(fields["channels"]), fields["parameters"], fields["memory"], fields["domain"]
        )
        self.folder = Path(fields["folder"]).absolute()
        self.table = Table(self.folder / "values.csv")
        self.lend_channel = ctypes.CFUNCTYPE(ctypes.c_char_p, ctypes.c_void_p, ctypes.c_int)(fields["lend"])
        self.handle, self.channel_numbers = fields["handle"], fields["channels"]
        self.lent: dict[str, Channel] = {}
        self.producers: dict[str, Any] = {}
        self.step, self.time = 0, 0.0
        self.description: Any = None
        self.pipeline: Any = None

        with self._agreement():
            self.script = Script(Path(fields["script"] or PICTURE))
        self.processor = start_paraview(comm)

    def run(self, call: int, step: int, time: float) -> str:
        from paraview.modules.vtkPVCatalyst import vtkCPDataDescription

        self.context.call, self.step, self.time = call, step, time
        if self.pipeline is None:
            with self._agreement():
                self.folder.mkdir(parents=True, exist_ok=True)
                if self.comm.rank == 0:
                    self.table.read()
        self.description = vtkCPDataDescription()
        self.description.SetTimeData(time, step)
        for name in self.context.channels:
            self.description.AddInput(name)
        with self._call() as warnings:
            if self.pipeline is None:
                self._load_script()
            self.processor.AddPipeline(self.pipeline)
            if self.processor.RequestDataDescription(self.description):
                for name in self.context.channels if self.script.bypasses_producers else self.producers:
                    self._open(name)
                self.processor.CoProcess(self.description)
            memory = self._write_memory()
        return "\n".join([*warnings, f"={memory}"])

    def _write_memory(self) -> str:
        try:
            return json.dumps(self.context.memory, default=lambda array: array.tolist())
        except (AttributeError, TypeError, ValueError):
            raise UsageError("memory() may hold only numbers, text, lists, dictionaries and NumPy arrays") from None

    def finish(self) -> str:
        if self.pipeline is None:
            return ""
        with self._call() as warnings:
            if "catalyst_finalize" in self.script.functions:
                for name, producer in self.producers.items():
                    producer.GetClientSideObject().SetOutput(self._open(name).data, self.time)
                    producer.SMProxy.MarkModified(producer.SMProxy)
            self.pipeline.Finalize()
        asked = set().union(*self.comm.allgather(self.context.asked))
        warnings += [
            f"the script never read parameters.{name}" for name in self.context.parameters if name not in asked
        ]
        if not self.producers and not self.script.bypasses_producers:
            warnings.append(f"the script used no channel; {self._channel_advice()}")
        return "\n".join(warnings)

    def _load_script(self) -> None:
        from paraview.modules.vtkPVPythonCatalyst import vtkCPPythonScriptV2Pipeline

        if self.script.path != PICTURE:
            sys.path.append(str(self.script.path.parent))  # for the modules beside it
        os.environ["PARAVIEW_OVERRIDE_EXTRACTS_OUTPUT_DIRECTORY"] = str(self.folder)
        self.pipeline = vtkCPPythonScriptV2Pipeline()
        # ParaView imports a script by its file's name, which may be a module's that is loaded, or have a dot in it.
        from paraview.catalyst import detail, importers

        name = f"catalyst_script_{id(self)}_{len(sys.modules)}"
        with replaced(detail, "RegisterModuleFromFile", lambda path: importers.add_file(path, name)):
            if not self.pipeline.Initialize(str(self.script.path)):
                raise UsageError(f"ParaView cannot load {self.script.path}")
        sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__  # ParaView has just sent them to its log

    def _open(self, name: str) -> Channel:
        """Collective."""
        from .datasets import Channel

        if name not in self.lent:
            description = json.loads(self.lend_channel(self.handle, self.channel_numbers[name]))
            if isinstance(description, str):
                raise UsageError(description)
            channel = self.lent[name] = Channel(description)
            entry = self.description.GetInputDescriptionByName(name)
            entry.SetGrid(channel.data)
            if channel.whole_extent:
                entry.SetWholeExtent(channel.whole_extent)
        return self.lent[name]

    def _channel_advice(self) -> str:
        return f"as registrationName, give one of this run's channels: {', '.join(self.context.channels) or 'none'}"

    @contextlib.contextmanager
    def _agreement(self) -> Iterator[None]:
        """Collective. Whatever goes wrong inside, on any rank, is raised on all. ParaView hands a script's exception to
        sys.excepthook and carries on, so we listen there too."""
        errors: list[BaseException] = []
        with (
            replaced(sys, "excepthook", lambda _kind, error, trace: errors.append(error.with_traceback(trace))),
            replaced(pumice_insitu, "active", self.context),
        ):
            try:
                yield
            except Exception as error:
                errors.append(error)
        sys.stdout.flush()
        failure.agree(self.comm, failure.describe(errors[0]) if errors else None, self._last_words)

    @contextlib.contextmanager
    def _call(self) -> Iterator[list[str]]:
        """Collective. The surroundings in which the script runs. Afterwards, the list holds VTK's complaints."""
        from vtkmodules.vtkCommonCore import vtkOutputWindow, vtkStringOutputWindow

        log = vtkStringOutputWindow()
        log.AddObserver("ErrorEvent", self._forestall_abort)
        vtkOutputWindow.SetInstance(log)
        warnings: list[str] = []
        home = Path.cwd()
        try:
            with self._agreement(), self._intercepted():
                os.chdir(self.folder)
                yield warnings
        finally:
            os.chdir(home)
            self.processor.RemoveAllPipelines()
            while self.lent:
                self.lent.popitem()[1].release()
        reports = self.comm.gather((self.context.recorded, complaints(log.GetOutput()))) or []
        self.context.recorded = {}
        with self._agreement():
            values = combine([recorded for recorded, _ in reports])
            if values:
                self.table.add(self.step, self.time, values)
        warnings += dict.fromkeys(line for _, lines in reports for line in lines)

    def _last_words(self, cause: str) -> str:
        """Before an abort, writes the summary that pumice no longer can, so that a job script sees the failure."""
        error = f"step {self.step} (t = {self.time:g}), stage insitu: {cause}"
        summary = {"format_version": 1, "status": "failed", "reason": "error", "error": error}
        summary |= {"steps": self.step, "time": self.time, "ranks": self.comm.size, "warnings": []}
        if self.description is not None:  # before the first call, the folder is not yet this run's
            with contextlib.suppress(OSError):
                draft = self.folder.with_name(f"summary.json.part-{os.getpid()}")
                draft.write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")
                draft.replace(self.folder.with_name("summary.json"))
        return error

    def _forestall_abort(self, log: Any, _event: str) -> None:
        """A script that makes its own VTK window gets past our check, and VTK aborts just after this error."""
        if "bad X server connection" in log.GetOutput():
            failure.abandon(self.comm, f"the script needs a display; {display.REMEDY}", self._last_words)

    @contextlib.contextmanager
    def _intercepted(self) -> Iterator[None]:
        """Opens a channel when the script first names it, and checks for a display when it makes a view."""
        from paraview import servermanager
        from paraview.catalyst import detail

        create_producer, create_view = detail.CreateProducer, servermanager._create_view

        def is_channel(name: str | None) -> bool:
            return CHANNEL_NAME.fullmatch(name or "") is not None

        def producer(registered: str) -> Any:
            name = re.split("[._]", registered)[0]
            if name not in self.context.channels:
                raise UsageError(f"this run has no channel {name!r}; {self._channel_advice()}")
            self._open(name)
            self.producers[name] = create_producer(name)
            return self.producers[name]

        def view(kind: str, *arguments: Any, **options: Any) -> Any:
            if kind != "SpreadSheetView":
                display.require(f"a {kind}")
            return create_view(kind, *arguments, **options)

        with (
            replaced(detail, "IsInsituInput", is_channel),
            replaced(detail, "CreateProducer", producer),
            replaced(servermanager, "_create_view", view),
        ):
            yield


def complaints(log: str) -> list[str]:
    """VTK's errors and warnings, each on one line, without the places and addresses that differ between calls."""
    log = re.sub(r"(ERROR|Generic Warning|Warning): In .*, line \d+\n| \(0x[0-9a-f]+\)|Modified Time: \d+", "", log)
    entries = [" ".join(entry.split()) for entry in log.split("\n\n")]
    return [f"ParaView says: {entry}" for entry in entries if entry and not HARMLESS.search(entry)]
