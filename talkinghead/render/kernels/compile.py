"""Compiles the loops over pixels with Numba. The first run on a machine does that, and later runs load the result.

Each mix of argument types is compiled anew, and a slice of an array is a type of its own: pass whole contiguous arrays
with the bounds to work in. Indices are not checked, and a float constant makes a float32 sum a float64 one.
"""

import hashlib
import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any, TypeVar

import numba
import numba.extending
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

# All of LLVM's liberties with floats, but for assuming that none is NaN or infinite.
_LIBERTIES = {"nsz", "arcp", "contract", "afn", "reassoc"}
_SETTINGS: dict[str, Any] = {"error_model": "numpy", "fastmath": _LIBERTIES, "no_cfunc_wrapper": True}


class _Cache(FunctionCache):
    """What `cache=True` would use. It rests on Numba's internals, which is why the version is held."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba would first load all that its compiler knows, which takes longer than importing it.
        rtsys.initialize(target_context)
        with suppress(OSError, EOFError, pickle.UnpicklingError):  # a damaged file is compiled anew
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # a full disk
            try:
                super().save_overload(sig, data)
            except (EOFError, pickle.UnpicklingError):
                self.flush()
                super().save_overload(sig, data)


def kernel(function: Function) -> Function:
    """A compiled function to call from Python. Other threads run meanwhile."""
    # Numba notices edits to the kernel's own file alone. It names the cache after the function, so the name says more.
    digest = hashlib.sha256(b"".join(_ingredients(function))).hexdigest()
    function.__qualname__ += f"_{digest[:12]}"
    compiled: Any = numba.njit(nogil=True, **_SETTINGS)(function)
    with suppress(RuntimeError):  # neither the package's folder nor the user's cache can be written: each run compiles
        compiled._cache = _Cache(function)
    return compiled


def inline(function: Function) -> Function:
    """A helper that is compiled into the kernels that call it."""
    settings: dict[str, Any] = {"forceinline": True, "no_cpython_wrapper": True, **_SETTINGS}
    compiled: Any = numba.njit(**settings)(function)
    return compiled


def intrinsic(function: Callable[..., Any]) -> Callable[..., Any]:
    """A helper that is written in LLVM's own terms. Kernels call it without its first parameter."""
    return numba.extending.intrinsic(function)


def _ingredients(function: Any) -> Iterator[bytes]:
    """The code of a function, and the helpers and constants that it names, all of which are compiled into it."""
    codes = [function.__code__]
    for code in codes:
        codes += [value for value in code.co_consts if isinstance(value, CodeType)]
        plain = [value for value in code.co_consts if not isinstance(value, CodeType | frozenset)]
        yield code.co_code + repr((plain, code.co_names)).encode()
        for name in code.co_names:
            value = function.__globals__.get(name)
            helper = getattr(value, "py_func", None) or getattr(value, "_defn", None)
            if isinstance(helper, FunctionType):
                yield from _ingredients(helper)
            elif isinstance(value, int | float | tuple | np.generic | np.ndarray):
                yield pickle.dumps(value)
