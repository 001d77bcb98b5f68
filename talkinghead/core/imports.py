"""Makes slow imports quicker, and leaves the interpreter as an ordinary import would."""

import gc
import importlib
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from types import ModuleType


@contextmanager
def uncollected() -> Iterator[None]:
    """A large import makes no garbage to speak of, yet a quarter of its time goes to searching for some.

    It is for what a process does once: each use puts off the search among old objects.
    """
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # this files what is new as old, so that it is not searched twice on its way
            gc.freeze()
            gc.unfreeze()
        gc.enable()


def import_without(package: str, parts: Mapping[str, str]) -> ModuleType:
    """Imports a package, but not yet the `parts` that it would import and never use.

    Each is named by the attribute that holds it, and gives its module. It loads on first use, or when it is imported.
    """
    if package in sys.modules:
        return importlib.import_module(package)
    blanks = {name: ModuleType(name) for name in {*parts, *parts.values()}}
    sys.modules.update(blanks)
    try:
        with uncollected():
            module = importlib.import_module(package)
    finally:
        for name in blanks:
            del sys.modules[name]
    for owner in {attribute.rpartition(".")[0] for attribute in parts}:
        _defer(sys.modules[owner], parts)
    for attribute, name in parts.items():
        if attribute != name:  # the attribute hides a package, whose later import would take its place
            importlib.import_module(attribute)
        owner, _, short = attribute.rpartition(".")
        vars(sys.modules[owner]).pop(short, None)
    return module


def _defer(owner: ModuleType, parts: Mapping[str, str]) -> None:
    def load(name: str) -> ModuleType:
        if (part := parts.get(f"{owner.__name__}.{name}")) is None:
            raise AttributeError(f"module {owner.__name__!r} has no attribute {name!r}")
        return importlib.import_module(part)

    vars(owner)["__getattr__"] = load
