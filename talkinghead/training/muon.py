"""Muon (Jordan et al., 2024): a layer's step is its momentum made orthogonal, which needs far fewer examples."""

from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.95
STEP_SIZE = 0.2  # the root mean square of a step over the rate, which is about AdamW's


def _orthogonal(matrix: Tensor) -> Tensor:
    """Nearly so, by Newton and Schulz's iteration."""
    wide = matrix.shape[0] <= matrix.shape[1]
    x = (matrix if wide else matrix.T) / (matrix.norm() + 1e-9)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x if wide else x.T


class Muon(torch.optim.AdamW):
    """PyTorch's own takes no convolutions, and works in bfloat16, which most CPUs are slow at. Biases get AdamW."""

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is not None and weight.ndim > 1 and len(weight) > 1:
                    state = self.state[weight]
                    if not state:
                        state.update(step=torch.zeros(()), momentum=torch.zeros_like(weight))
                    ahead = weight.grad.lerp(state["momentum"].lerp_(weight.grad, 1 - MOMENTUM), MOMENTUM).flatten(1)
                    rate = group["lr"] * STEP_SIZE * max(ahead.shape) ** 0.5
                    weight.mul_(1 - group["lr"] * group["weight_decay"])
                    weight.sub_(_orthogonal(ahead).reshape(weight.shape), alpha=rate)
                    weight.grad = None
        return super().step(closure)
