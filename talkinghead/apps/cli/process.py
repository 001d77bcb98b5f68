"""Settings for a process that is the command's own. The library makes none of them."""

import atexit
import gc
import os


def single_threaded_libraries() -> None:
    """Each would start a thread for every core as it loads, to spin beside ours. Call it before NumPy is imported."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(name, "1")


def tune_process() -> None:
    single_threaded_libraries()
    # Python's last search for garbage takes most of a second, to free memory that the system is about to take back.
    atexit.register(gc.freeze)
