"""ONNX Runtime, without its telemetry. Import it from here, and before any library that would import it.

Its official builds report to Microsoft unless a variable is set as they load; the call that stops them comes too late.
"""

import os

__all__ = ["onnxruntime"]

_SWITCH = "ORT_DISABLE_TELEMETRY"
_unset = _SWITCH not in os.environ
os.environ.setdefault(_SWITCH, "1")
try:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
finally:
    if _unset:
        del os.environ[_SWITCH]
