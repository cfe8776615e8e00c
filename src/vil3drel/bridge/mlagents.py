"""Makes `mlagents_envs` importable. Import this before it.

Its generated protobuf modules are too old for the protobuf that ONNX needs. Each holds its own descriptor as a
literal, so equal modules are built from those, and the installed files stay as they are.
"""

import ast
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool
from google.protobuf.internal import builder

from vil3drel.core.errors import SetupError

_PACKAGE = "mlagents_envs.communicator_objects"


def _rebuild(stem: str) -> None:
    name = f"{_PACKAGE}.{stem}"
    if name in sys.modules:
        return
    package = import_module(_PACKAGE)
    source = ast.parse((Path(package.__path__[0]) / f"{stem}.py").read_bytes())
    literals = [
        node.value for node in ast.walk(source) if isinstance(node, ast.keyword) and node.arg == "serialized_pb"
    ]
    if not literals:  # new enough to import as it is
        return
    serialized = ast.literal_eval(literals[0].args[0]).encode("latin1")  # type: ignore[attr-defined]
    for dependency in descriptor_pb2.FileDescriptorProto.FromString(serialized).dependency:
        _rebuild(f"{Path(dependency).stem}_pb2")
    module = sys.modules[name] = ModuleType(name)
    descriptor = vars(module)["DESCRIPTOR"] = descriptor_pool.Default().AddSerializedFile(serialized)
    builder.BuildTopDescriptorsAndMessages(descriptor, name, vars(module))
    setattr(package, stem, module)


def _rebuild_all() -> None:
    if find_spec("mlagents_envs") is None:
        raise SetupError("the simulation bridge needs mlagents-envs; install vil3drel with its `unity` extra")
    for path in Path(import_module(_PACKAGE).__path__[0]).glob("*_pb2.py"):
        _rebuild(path.stem)


def _message(stem: str, name: str) -> Any:
    return getattr(import_module(f"{_PACKAGE}.{stem}_pb2"), name)


_rebuild_all()
Message = _message("unity_message", "UnityMessageProto")
Observation = _message("observation", "ObservationProto")

EXCHANGE = ("communicator_objects.UnityToExternalProto", "Exchange")
OK, GOODBYE = 200, 400  # the header's status
# gRPC stops at 4 MB by default, and three 720p views as floats are 44 MB.
GRPC_OPTIONS = [("grpc.max_receive_message_length", 256 << 20)]
