"""Measure what an encoder trained on one language carries over to another.

The names here are the Python API. Each is imported when it is first used, since some load torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lexgraft.api.commands import graft, run_study
    from lexgraft.api.model import Model, States, load
    from lexgraft.api.study import Study, open_study
    from lexgraft.errors import UserError

__all__ = ["Model", "States", "Study", "UserError", "graft", "load", "open_study", "run_study"]

_MODULES = {
    "Model": "api.model",
    "States": "api.model",
    "Study": "api.study",
    "UserError": "errors",
    "graft": "api.commands",
    "load": "api.model",
    "open_study": "api.study",
    "run_study": "api.commands",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'lexgraft' has no attribute {name!r}")
    return getattr(import_module("lexgraft." + _MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
