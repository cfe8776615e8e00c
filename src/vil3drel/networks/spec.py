"""How to name a network without importing PyTorch."""

import hashlib
import json
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import torch


@dataclass(frozen=True)
class Traceable:
    """A module with example inputs, in the order of its `forward`.

    `dynamic_axes` maps an input's name to {axis: name of the axis}. Examples must be longer than 1 on those axes.
    With `half`, it runs in half precision on CUDA.
    """

    module: "torch.nn.Module"
    inputs: dict[str, "torch.Tensor"]
    dynamic_axes: dict[str, dict[int, str]]
    half: bool = True


@dataclass(frozen=True)
class NetworkSpec:
    """`builder` is "module:function" below `vil3drel.networks`. Given `arguments`, it returns a `Traceable`.

    `fingerprint` stands for whatever else the result depends on, such as the contents of a weights file.
    With `int8`, the CPU form has 8-bit matrix weights: everywhere, or in the submodule that it names.
    """

    builder: str
    arguments: dict[str, Any] = field(default_factory=dict)
    fingerprint: str = ""
    int8: bool | str = False

    def build(self) -> Traceable:
        module, function = self.builder.split(":")
        traceable: Traceable = getattr(import_module(f"vil3drel.networks.{module}"), function)(**self.arguments)
        traceable.module.eval().requires_grad_(False)
        return traceable

    def cache_name(self) -> str:
        """Changes with the builder's source, so that a compiled form never outlives its definition."""
        top = self.builder.split(":")[0].split(".")[0]
        here = Path(__file__).parent
        digest = hashlib.sha256(json.dumps(vars(self), sort_keys=True).encode())
        for source in sorted([*here.glob(f"{top}.py"), *here.glob(f"{top}/*.py")]):
            digest.update(source.read_bytes())
        return f"{top}-{digest.hexdigest()[:20]}.onnx"
