"""Derives a network's ONNX form. It runs as its own process, so that the caller never holds PyTorch in memory."""

import json
import sys
from pathlib import Path

import torch

from vil3drel.core.files import atomic_path
from vil3drel.networks.spec import NetworkSpec


def export(spec: NetworkSpec, path: Path) -> None:
    traceable = spec.build()
    shapes = tuple(
        dict.fromkeys(traceable.dynamic_axes.get(name, {}), torch.export.Dim.DYNAMIC) for name in traceable.inputs
    )
    program = torch.onnx.export(
        traceable.module,
        tuple(traceable.inputs.values()),
        input_names=list(traceable.inputs),
        dynamic_shapes=shapes,
        opset_version=18,  # the newest that every supported ONNX Runtime fuses well
        dynamo=True,
        verbose=False,
    )
    assert program is not None
    with atomic_path(path) as partial:
        if spec.int8:
            from onnxruntime.quantization import quantize_dynamic

            model = program.model_proto
            del model.graph.value_info[:]  # the quantiser transposes weights and infers shapes again
            scope = "" if spec.int8 is True else f"/{spec.int8}:"
            outside = [n.name for n in model.graph.node if scope not in "".join(p.value for p in n.metadata_props)]
            quantize_dynamic(model, partial, ["MatMul"], per_channel=True, reduce_range=True, nodes_to_exclude=outside)
        else:
            program.save(partial, external_data=False)


if __name__ == "__main__":
    export(NetworkSpec(**json.loads(sys.argv[1])), Path(sys.argv[2]))
