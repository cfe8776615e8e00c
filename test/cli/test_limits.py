"""Inputs past each stated limit, given to the real command under a cap on memory and CPU time."""

import io
import json
import os
import resource
import struct
import subprocess
import sys
import wave
import zlib

import numpy as np
import pytest

MEMORY_BYTES, CPU_S = 2**30, 30
MUG = {"label": "mug", "center": [0, 1, 0.8], "size": [0.1, 0.1, 0.1]}


def png_header(side):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    head = chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 16, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + head + chunk(b"IDAT" + zlib.compress(bytes(side)))


def npy_header(side):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": (side, side)})
    return file.getvalue()


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("too_large")
    for name, data in (("png", png_header(50_000)), ("npy", npy_header(20_000))):
        (folder / name).mkdir()
        (folder / name / f"depth.{name}").write_bytes(data)
        (folder / name / "camera.json").write_text('{"fx": 525, "fy": 525, "cx": 320, "cy": 240}')
    os.truncate(folder / "npy/depth.npy", 128 + 8 * 20_000**2)
    properties = "".join(f"property float {axis}\n" for axis in "xyz")
    (folder / "cloud.ply").write_text(f"ply\nformat ascii 1.0\nelement vertex {10**9}\n{properties}end_header\n")
    (folder / "cloud.pcd").write_text(f"FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nPOINTS {10**9}\nDATA binary\n")
    (folder / "one.json").write_text(json.dumps({"objects": [MUG]}))
    (folder / "many.json").write_text(json.dumps({"objects": [MUG] * 200_000}))
    with (folder / "huge.json").open("wb") as file:
        file.truncate(4 * 10**9)
    with wave.open(str(folder / "long.wav"), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(2 * 8000 * 600))
    return folder


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_S, CPU_S))


@pytest.mark.parametrize(
    ("arguments", "limit"),
    [
        (("one.json", "mug " * 25_000), "1,000"),
        (("png", "the mug"), "16,000,000"),
        (("npy", "the mug"), "16,000,000"),
        (("cloud.ply", "the mug"), "20,000,000"),
        (("cloud.pcd", "the mug"), "20,000,000"),
        (("many.json", "the mug"), "20,000"),
        (("huge.json", "the mug"), "128,000,000"),
        (("one.json", "--audio", "long.wav"), "60"),
    ],
    ids=["sentence", "png", "npy", "ply", "pcd", "objects", "bytes", "audio"],
)
def test_the_refusal_names_the_limit(inputs, arguments, limit):
    command = [sys.executable, "-m", "vil3drel", "ground", *arguments, "--device", "cpu"]
    few_threads = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # each one's stack counts
    done = subprocess.run(command, cwd=inputs, env=few_threads, preexec_fn=capped, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, ""), done.stderr[-2000:]
    assert done.stderr.rstrip().endswith(f"the limit is {limit}") and len(done.stderr) < 300
