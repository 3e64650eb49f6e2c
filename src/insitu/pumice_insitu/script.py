"""What can be learnt of a script without running it."""

from __future__ import annotations

import ast
import functools
import importlib.util
import traceback
from collections.abc import Iterator
from importlib.machinery import PathFinder
from pathlib import Path

from .failure import UsageError

DRAWING = {"Show", "Render", "SaveScreenshot", "GetActiveViewOrCreate", "CreateRenderView", "CreateView"}


class Script:
    def __init__(self, path: Path) -> None:
        self.path = path
        if path.suffix != ".py":
            raise UsageError(f"the script {path} must be a Python file whose name ends in .py")
        try:
            self._tree = ast.parse(path.read_bytes(), str(path))
        except (SyntaxError, ValueError) as error:
            where = "".join(traceback.format_exception_only(type(error), error)).rstrip()
            raise UsageError(f"the script {path} is not valid Python\n{where}") from None
        self.functions = {node.name: node for node in self._tree.body if isinstance(node, ast.FunctionDef)}
        if "DoCoProcessing" in self.functions:
            raise UsageError(f"{path} is a legacy Catalyst script; export it again from ParaView 5.9 or later")

    def require_imports(self) -> None:
        """Refuses a package that the top level imports, and that is neither installed nor beside the script."""
        names = [alias.name for node in self._tree.body if isinstance(node, ast.Import) for alias in node.names]
        names += [node.module or "" for node in self._tree.body if isinstance(node, ast.ImportFrom) and not node.level]
        for name in (dotted.partition(".")[0] for dotted in names):
            if not importlib.util.find_spec(name) and not PathFinder.find_spec(name, [str(self.path.parent)]):
                raise UsageError(f"the script {self.path} imports {name}, which is not installed; check its spelling")

    @property
    def surely_draws(self) -> bool:
        """Only calls that no condition guards count. The driver catches the others when they happen."""
        body = list(self._tree.body)
        for name in ("catalyst_initialize", "catalyst_execute", "catalyst_finalize"):
            body += self.functions[name].body if name in self.functions else []
        return any(name in DRAWING for name in _unconditional_calls(body))

    @functools.cached_property
    def bypasses_producers(self) -> bool:
        """Whether it takes channels from `info.dataDescription`, where we cannot see which."""
        return any(isinstance(node, ast.Attribute) and node.attr == "dataDescription" for node in ast.walk(self._tree))


def _unconditional_calls(body: list[ast.stmt]) -> Iterator[str]:
    for statement in body:
        if isinstance(statement, (ast.Assign, ast.Expr)) and isinstance(statement.value, ast.Call):
            if "SpreadSheetView" not in ast.dump(statement):
                yield ast.unparse(statement.value.func).rpartition(".")[2]
        elif isinstance(statement, ast.If) and any(isinstance(node, ast.Return) for node in ast.walk(statement)):
            return
