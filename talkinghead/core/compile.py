"""Compiles the loops over pixels with Numba. The first run on a machine does that, and later runs load the result.

Each mix of argument types is compiled anew, and a slice of an array is a type of its own: pass whole contiguous arrays
with the bounds to work in. Indices are not checked, and a float constant makes a float32 sum a float64 one.
"""

import hashlib
import pickle
from collections.abc import Callable, Iterator
from functools import wraps
from types import CodeType, FunctionType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import DTypeLike

Function = TypeVar("Function", bound=Callable[..., Any])

# All of LLVM's liberties with floats, but for assuming that none is NaN or infinite.
_LIBERTIES = {"nsz", "arcp", "contract", "afn", "reassoc"}
_SETTINGS: dict[str, Any] = {"error_model": "numpy", "fastmath": _LIBERTIES, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """A compiled function to call from Python. Other threads run meanwhile."""
    # Numba notices edits to the kernel's own file alone. It names the cache after the function, so the name says more.
    digest = hashlib.sha256(b"".join(_ingredients(function))).hexdigest()
    function.__qualname__ += f"_{digest[:12]}"
    try:
        compiled = _compiled(function, nogil=True, cache=True)
    except RuntimeError:  # neither the package's folder nor the user's cache can be written: each run compiles
        return _compiled(function, nogil=True)

    @wraps(function)
    def run(*arguments: Any) -> Any:
        nonlocal compiled
        try:
            try:
                return compiled(*arguments)
            except (EOFError, pickle.UnpicklingError, AttributeError, ImportError):
                # The cache is damaged, or names a class of an older version. This empties it.
                _compiled(function, cache=True).recompile()
        except OSError:  # a full disk, or another user's files
            compiled = _compiled(function, nogil=True)
        return compiled(*arguments)

    return cast(Function, run)


def _compiled(function: Any, **settings: Any) -> Any:
    return numba.njit(**_SETTINGS, **settings)(function)


def inline(function: Function) -> Function:
    """A helper that is compiled into the kernels that call it."""
    return _compiled(function, forceinline=True, no_cpython_wrapper=True)


def shared(function: Function) -> Function:
    """A helper that is too large to compile anew for each place that calls it."""
    return _compiled(function, no_cpython_wrapper=True)


def _ingredients(function: Any) -> Iterator[bytes]:
    """The code of a function, and the helpers and constants that it names, all of which are compiled into it."""
    codes = [function.__code__]
    for code in codes:
        codes += [value for value in code.co_consts if isinstance(value, CodeType)]
        plain = [value for value in code.co_consts if not isinstance(value, CodeType | frozenset)]
        yield code.co_code + repr((plain, code.co_names)).encode()
        for name in code.co_names:
            value = function.__globals__.get(name)
            helper = getattr(value, "__wrapped__", None)
            if isinstance(helper, FunctionType):
                yield from _ingredients(helper)
            elif isinstance(value, int | float | tuple | np.generic | np.ndarray):
                yield pickle.dumps(value)


@inline
def copy_into(source: np.ndarray, target: np.ndarray) -> None:
    """To the start of `target`. Assigning to a slice is several times slower, to compile and to run."""
    for i in range(len(source)):
        target[i] = source[i]


def aligned(values: np.ndarray, kind: DTypeLike | None = None) -> np.ndarray:
    """A copy that starts on a line of the processor's cache, so that no vector of it lies across two."""
    spare = np.empty(values.size + 64, kind or values.dtype)
    copy = spare[-spare.ctypes.data % 64 // spare.itemsize :][: values.size].reshape(values.shape)
    copy[...] = values
    return copy
