"""What the side channel carries, in Unity's axes. unity_bridge/Runtime/Wire/ is the same in C#.

To the host, each step: one JSON object. To the peer: commands, each a line of UTF-8 fields with tabs between them.
"""

import json
import uuid
from dataclasses import dataclass
from typing import Any

from vil3drel.bridge import axes
from vil3drel.bridge.snapshot import VIEWS, Snapshot
from vil3drel.core.errors import InputError
from vil3drel.core.frame import Camera, Frame
from vil3drel.core.geometry import Array, as_vector
from vil3drel.core.scene import SceneObject

CHANNEL_ID = uuid.UUID("5f0c7a52-3b1e-4d69-9a47-c2e8b16d03f4")
VERSION = 1
MAX_SEED = 2**31 - 1  # a C# int
_PLAIN = {
    "time_s": float,
    "episode": int,
    "seed": int,
    "setting": str,
    "phase": str,
    "sentence": str,
    "expected": str,
    "target": int,
    "finished": bool,
}
_INTRINSICS = ("fx", "fy", "cx", "cy")


@dataclass(frozen=True)
class Reset:
    """Comes with ML-Agents' own reset. With no setting, the scene chooses."""

    seed: int
    setting: str = ""


@dataclass(frozen=True)
class Reply:
    """What the robot said, so that an avatar can answer a question."""

    text: str


def encode_command(command: Reset | Reply) -> bytes:
    fields = ("reset", command.seed, command.setting) if isinstance(command, Reset) else ("reply", 0, command.text)
    return "\t".join(map(str, (VERSION, *fields))).encode()


def decode_command(data: bytes) -> Reset | Reply:
    version, kind, seed, text = data.decode().split("\t", 3)
    _check_version(int(version))
    return Reset(int(seed), text) if kind == "reset" else Reply(text)


def encode_state(snapshot: Snapshot) -> bytes:
    state = {"version": VERSION} | {key: kind(getattr(snapshot, key)) for key, kind in _PLAIN.items()}
    state["cameras"] = {view: _encode_camera(frame) for view, frame in snapshot.frames.items()}
    state["joints"] = {name: axes.point_to_unity(point) for name, point in snapshot.joints.items()}
    state["objects"] = [
        {"id": int(item.id), "label": item.label}
        | dict(zip(("center", "size", "rotation"), axes.box_to_unity(item.box), strict=True))
        for item in snapshot.objects
    ]
    return json.dumps(state).encode()


def decode_state(data: bytes, images: dict[str, tuple[Array, Array]]) -> Snapshot:
    """`images` holds each view's colour and depth."""
    try:
        state = json.loads(data)
        _check_version(state["version"])
        plain: dict[str, Any] = {key: kind(state[key]) for key, kind in _PLAIN.items()}
        return Snapshot(
            frames={view: _decode_frame(state["cameras"][view], *images[view]) for view in VIEWS},
            joints={name: axes.point_from_unity(as_vector(point, name)) for name, point in state["joints"].items()},
            objects=tuple(map(_decode_object, state["objects"])),
            **plain,
        )
    except KeyError as error:
        raise InputError(f"the scene's state has no {error}") from error
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"the scene's state cannot be used: {error}") from error


def _check_version(version: int) -> None:
    if version != VERSION:
        raise InputError(f"the other end speaks version {version} of the side channel, and this one {VERSION}")


def _encode_camera(frame: Frame) -> dict[str, Any]:
    assert frame.camera_to_world is not None
    position, rotation = axes.camera_to_unity(frame.camera_to_world)
    return {"position": position, "rotation": rotation} | {
        key: float(getattr(frame.camera, key)) for key in _INTRINSICS
    }


def _decode_frame(entry: dict[str, Any], color: Array, depth_m: Array) -> Frame:
    fx, fy, cx, cy = (float(entry[key]) for key in _INTRINSICS)
    camera = Camera(fx, fy, cx, cy, depth_m.shape[1], depth_m.shape[0])
    return Frame(depth_m, color, camera, axes.camera_from_unity(entry["position"], entry["rotation"]), "map")


def _decode_object(entry: dict[str, Any]) -> SceneObject:
    box = axes.box_from_unity(entry["center"], entry["size"], entry["rotation"])
    return SceneObject(int(entry["id"]), box, ((str(entry["label"]), 1.0),))
