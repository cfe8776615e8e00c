"""Runs a network on a GPU, in half precision where it allows, and from recorded CUDA graphs where asked."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from vil3drel.core.geometry import Array
from vil3drel.networks.spec import NetworkSpec

MAX_GRAPHS = 64  # each holds its own buffers


@contextmanager
def _memory_errors() -> Iterator[None]:
    """CUDA, cuBLAS and PyTorch each report a full card in their own way."""
    try:
        yield
    except RuntimeError as error:
        if "out of memory" in str(error) or "ALLOC_FAILED" in str(error):
            raise MemoryError(str(error)) from error
        raise


class CudaNetwork:
    def __init__(self, spec: NetworkSpec, device: str, graphs: bool):
        traceable = spec.build()
        self._device, self._names = torch.device(device), list(traceable.inputs)
        self._dtype = torch.float16 if traceable.half else torch.float32
        self._graphs: dict[tuple[torch.Size, ...], tuple[torch.cuda.CUDAGraph, list[Tensor], list[Tensor]]] | None
        self._graphs = {} if graphs else None
        self._lock = threading.Lock()
        with _memory_errors():
            self._module = traceable.module.to(self._device, self._dtype)

    def __call__(self, arrays: dict[str, Array]) -> list[Array]:
        inputs = [
            torch.from_numpy(arrays[name] if arrays[name].flags.writeable else arrays[name].copy())
            for name in self._names
        ]
        with self._lock, _memory_errors(), torch.inference_mode(), torch.cuda.device(self._device):
            if self._graphs is None:
                return [output.cpu().numpy() for output in self._forward([x.to(self._device) for x in inputs])]
            shapes = tuple(x.shape for x in inputs)
            if shapes not in self._graphs:
                if len(self._graphs) == MAX_GRAPHS:
                    del self._graphs[next(iter(self._graphs))]
                self._graphs[shapes] = self._record(inputs)
            graph, buffers, outputs = self._graphs[shapes]
            for buffer, x in zip(buffers, inputs, strict=True):
                buffer.copy_(x, non_blocking=True)
            graph.replay()
            return [output.cpu().numpy() for output in outputs]

    def _forward(self, inputs: list[Tensor]) -> list[Tensor]:
        outputs = self._module(*(x.to(self._dtype) if x.is_floating_point() else x for x in inputs))
        return [
            x.float() if x.is_floating_point() else x for x in ([outputs] if isinstance(outputs, Tensor) else outputs)
        ]

    def _record(self, inputs: list[Tensor]) -> tuple[torch.cuda.CUDAGraph, list[Tensor], list[Tensor]]:
        buffers = [x.to(self._device) for x in inputs]
        self._forward(buffers)  # libraries allocate on first use, which a recording cannot hold
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, capture_error_mode="thread_local"):
            outputs = self._forward(buffers)
        return graph, buffers, outputs
