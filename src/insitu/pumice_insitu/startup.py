"""Loads paraview.simple without its slowest part."""

from __future__ import annotations

import importlib
from typing import Any


def load_simple() -> Any:
    """At its start and at each reset, it searches all proxies for each function's help text, which nobody reads."""
    namespace = getattr(importlib.import_module("paraview.servermanager"), "ProxyNamespace", None)
    if namespace is not None:
        namespace.getDocumentation = lambda _self, _name: ""
    return importlib.import_module("paraview.simple")
