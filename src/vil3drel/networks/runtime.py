"""The one way to run a network: ONNX Runtime on a CPU, PyTorch on CUDA, NumPy arrays in and out."""

import ctypes
import json
import logging
import os
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from vil3drel.core.errors import InputError, SetupError
from vil3drel.core.geometry import Array
from vil3drel.networks.hub import cache_folder
from vil3drel.networks.spec import NetworkSpec

if TYPE_CHECKING:
    from vil3drel.networks.cuda import CudaNetwork

log = logging.getLogger(__name__)

# More threads than this slow these small networks down, and take cores from the rest of the robot.
MAX_THREADS = 4


def choose_device(device: str) -> str:
    """`auto` becomes `cuda` where PyTorch can use one, and `cpu` elsewhere."""
    kind, _, index = device.partition(":")
    if device not in ("auto", "cpu", "cuda") and not (kind == "cuda" and index.isdigit()):
        raise InputError(f"unknown device {device!r}; choose auto, cpu, cuda or cuda:N")
    if device == "cpu":
        return device
    usable = _cuda_device_count() > int(index or 0)
    if device == "auto":
        return "cuda" if usable else "cpu"
    if not usable:
        raise SetupError(f"device {device} was asked for, but PyTorch sees no such GPU; use cpu or auto")
    return device


def _cuda_device_count() -> int:
    try:
        ctypes.CDLL("libcuda.so.1")  # no driver means no GPU, and that is known without importing PyTorch
    except OSError:
        return 0
    import torch

    return torch.cuda.device_count() if torch.cuda.is_available() else 0


class Network:
    """Call it with one keyword argument an input; it returns the outputs in order.

    `device` says where it really runs. If the GPU runs out of memory, it moves to the CPU.
    With `graphs`, each input shape is recorded once as a CUDA graph: for small networks that see few shapes.
    With `lanes`, a CPU's threads share out the calls of `each`, which is quicker than sharing every call's work.
    """

    def __init__(
        self,
        spec: NetworkSpec,
        device: str = "auto",
        threads: int | None = None,
        graphs: bool = False,
        lanes: bool = False,
    ):
        self.device = choose_device(device)
        self._spec = spec
        threads = threads or min(MAX_THREADS, len(os.sched_getaffinity(0)))
        self._lanes, self._threads = (threads, 1) if lanes else (1, threads)
        self._cuda: CudaNetwork | None = None
        if self.device == "cpu":
            self._session = _open_session(spec, self._threads)
            return
        from vil3drel.networks import cuda

        try:
            self._cuda = cuda.CudaNetwork(spec, self.device, graphs)
        except MemoryError:
            self._move_to_cpu()

    def __call__(self, **inputs: Array) -> list[Array]:
        if self._cuda is not None:
            try:
                return self._cuda(inputs)
            except MemoryError:
                self._move_to_cpu()
        return self._session.run(None, inputs)

    def each(self, calls: Sequence[dict[str, Array]]) -> list[Array]:
        """Each output, joined over the calls."""
        if self._cuda is not None:
            results = [self(**inputs) for inputs in calls]
        else:
            with ThreadPoolExecutor(self._lanes) as pool:
                results = list(pool.map(lambda inputs: self(**inputs), calls))
        return [np.concatenate(parts) for parts in zip(*results, strict=True)]

    def _move_to_cpu(self) -> None:
        log.warning("%s ran out of GPU memory, and now runs on the CPU", self._spec.builder)
        self.device, self._cuda = "cpu", None
        self._session = _open_session(self._spec, self._threads)


def _open_session(spec: NetworkSpec, threads: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Workers wait busily within a call, which is fast, and sleep between calls, which leaves the cores to others.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    path = cache_folder() / "onnx" / spec.cache_name()
    if path.exists():
        try:
            return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        except Exception:
            log.warning("%s is damaged, and is compiled again", path)
    _export(spec, path)
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def _export(spec: NetworkSpec, path: Path) -> None:
    log.warning("Compiling %s for the CPU. This happens once.", spec.builder)
    command = [sys.executable, "-m", "vil3drel.networks.export", json.dumps(vars(spec)), str(path)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        log.debug(result.stderr)
        cause = (result.stderr.strip().splitlines() or [f"exit status {result.returncode}"])[-1]
        raise SetupError(f"cannot compile {spec.builder}: {cause}")
