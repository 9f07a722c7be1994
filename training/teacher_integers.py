"""Makes the tuned teacher's dense layers compute in 8-bit integers, which is half as fast again.

The student is short of scored texts above all, so the teacher's speed decides how good it gets.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from teacher import Teacher

INTEGER_MAX = 127
TINY = 1e-6


def quantised(rows: Tensor) -> tuple[Tensor, Tensor]:
    """The rows as integers, and the unit of each."""
    units = rows.abs().amax(-1, keepdim=True).clamp(TINY) / INTEGER_MAX
    return (rows * units.reciprocal()).round().to(torch.int8), units


class IntegerLinear(nn.Module):
    """A few of a transformer's channels are far larger than the others, and rounding would lose the
    others beside them. So half of each channel's size moves into its weights, as in SmoothQuant.
    """

    def __init__(self, layer: nn.Linear, largest_inputs: Tensor) -> None:
        super().__init__()
        weights = layer.weight.detach()
        self.shrinking = (weights.abs().amax(0) / largest_inputs.clamp(TINY)).sqrt()
        self.weights, units = quantised(weights / self.shrinking)
        self.units, self.bias = units.T, layer.bias.detach()

    def forward(self, inputs: Tensor) -> Tensor:
        rows, units = quantised(inputs.flatten(0, -2) * self.shrinking)
        sums = torch._int_mm(rows, self.weights.T)  # noqa: SLF001 (it has no public name)
        return (sums * units * self.units + self.bias).unflatten(0, inputs.shape[:-1])


def quantise(teacher: Teacher, sample: Sequence[str]) -> None:
    """Changes the teacher for good. It reads `sample` to find how large each channel gets."""
    layers = teacher.encoder.encoder.layer
    dense = {name: each for name, each in layers.named_modules() if isinstance(each, nn.Linear)}
    largest: dict[nn.Module, Tensor] = {
        each: torch.zeros(each.in_features) for each in dense.values()
    }

    def note(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        largest[layer] = largest[layer].maximum(inputs[0].abs().amax((0, 1)))

    for each in dense.values():
        each.register_forward_pre_hook(note)
    teacher.score(sample)
    for name, each in dense.items():
        layers.set_submodule(name, IntegerLinear(each, largest[each]))
    for layer in layers:
        layer.compile(dynamic=True)
