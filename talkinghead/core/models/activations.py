"""Smooth functions for kernels. Unlike the library's, loops over them become vectors."""

from typing import Any

from numpy import float32

from talkinghead.core.compile import inline

PLAIN, SILU, GELU = range(3)
# The normal distribution's log odds over x, fitted as a polynomial in x squared. GELU is then off by 0.000003 at most.
LOG_ODDS = tuple(map(float32, (2.238308e-6, -6.116438e-5, -2.497121e-4, 0.07293757, 1.595656)))


@inline
def exp(x: Any) -> Any:
    """Within a thousandth, from -16 to 16."""
    t = min(max(float32(x), float32(-16)), float32(16)) * float32(1 / 32)
    tail = float32(1 / 2) + t * (float32(1 / 6) + t * (float32(1 / 24) + t * float32(1 / 120)))
    power = float32(1) + t * (float32(1) + t * tail)
    for _ in range(5):
        power *= power
    return power


@inline
def sigmoid(x: Any) -> Any:
    return float32(1) / (float32(1) + exp(-x))


@inline
def tanh(x: Any) -> Any:
    return float32(2) * sigmoid(x + x) - float32(1)


@inline
def softplus(x: Any) -> Any:
    s = float32(1) / (float32(1) + float32(2) * exp(abs(x)))  # log(1 + e^-|x|) is 2 artanh(s)
    series = float32(2) + s * s * (float32(2 / 3) + s * s * (float32(2 / 5) + s * s * float32(2 / 7)))
    return max(float32(x), float32(0)) + s * series


@inline
def activate(values: Any, activation: int) -> None:
    if activation == SILU:
        for i in range(len(values)):
            values[i] *= sigmoid(values[i])
    elif activation == GELU:
        for i in range(len(values)):
            x, slope = values[i], float32(0)
            for factor in LOG_ODDS:
                slope = slope * min(x * x, float32(36)) + factor
            values[i] = x * sigmoid(x * slope)
