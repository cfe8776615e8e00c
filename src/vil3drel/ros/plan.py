"""Which nodes to start, and how, for `ros2 launch` and `vil3drel up` alike. It needs no ROS.

A file in config/launch/ has `arguments` (each a `description` and maybe a `default`), `nodes` and maybe `include`.
A node starts `if` that argument is true, and takes the arguments listed in `parameters`, under the same names.
"""

import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from vil3drel.core.errors import InputError
from vil3drel.core.files import shipped
from vil3drel.inputs.topics import CameraTopics
from vil3drel.ros.isolation import isolate
from vil3drel.ros.parameter_file import read_parameters

RESPAWN_DELAY_S = 1.0
STOP_WAIT_S = 30.0  # time for a node to finish naming the frame that it is on
# The launch argument that names each of a camera's topics, and the relative name that the node subscribes to.
CAMERA_TOPICS = {
    "color": "color/image_raw",
    "depth": "depth/image_raw",
    "color_info": "color/camera_info",
    "depth_info": "depth/camera_info",
    "points": "points",
}


@dataclass(frozen=True)
class NodePlan:
    name: str
    package: str
    executable: str
    namespace: str
    parameters: dict[str, Any] = field(default_factory=dict)
    remappings: dict[str, str] = field(default_factory=dict)
    arguments: list[str] = field(default_factory=list)


def read_config(name: str) -> Any:
    return yaml.safe_load((shipped("config") / name).read_text(encoding="utf-8-sig"))


def read_launch(name: str) -> dict[str, Any]:
    """A launch description, merged with the one that it includes."""
    own = read_config(f"launch/{name}.yaml")
    base = read_launch(own["include"]) if "include" in own else {}
    return {part: {**base.get(part, {}), **own.get(part, {})} for part in ("arguments", "nodes")}


def parse_arguments(words: list[str]) -> dict[str, str]:
    """`name:=value` words, as `ros2 launch` takes them."""
    for word in words:
        if ":=" not in word:
            raise InputError(f"{word!r} is not of the form name:=value")
    return dict(word.split(":=", 1) for word in words)


def plan(name: str = "grounding", **given: str) -> list[NodePlan]:
    """An argument that is empty leaves its parameter to the parameter files.

    Where the launch has a `join_graph` argument and it is false, this process and its children are isolated.
    """
    launch = read_launch(name)
    if unknown := sorted(given.keys() - launch["arguments"].keys()):
        raise InputError(f"unknown argument {unknown[0]!r}; choose from {', '.join(launch['arguments'])}")
    values = {key: given.get(key, str(entry.get("default", ""))) for key, entry in launch["arguments"].items()}
    namespace = _ros_name("/" + values["namespace"].strip("/"))
    paths = [Path(path).expanduser() for path in (shipped("config") / "nodes.yaml", values["params_file"]) if path]
    files = [read_parameters(path, namespace, list(launch["nodes"])) for path in paths]
    if "join_graph" in values and not _flag(values, "join_graph"):
        print(f"Confined to this machine. To look in: export {isolate()}", file=sys.stderr)
    shared = {"use_sim_time": _flag(values, "use_sim_time")} if values["use_sim_time"] else {}

    plans = []
    for node, entry in launch["nodes"].items():
        if "if" in entry and not _flag(values, entry["if"]):
            continue
        parameters = {key: value for file in files for key, value in file.get(node, {}).items()}
        parameters |= shared | {key: typed(values[key]) for key in entry.get("parameters", []) if values[key]}
        remappings = dict(entry.get("remappings", {}))
        if entry.get("cameras"):
            cameras, topics = _cameras(values)
            remappings |= {own: _ros_name(topic) for own, topic in topics.items()}
            parameters |= {"extra_cameras": cameras} if cameras else {}
        plans.append(NodePlan(node, "vil3drel", f"{node}_node", namespace, parameters, remappings))
    if _flag(values, "rviz"):
        plans.append(_rviz(name, values, namespace, shared))
    return plans


def preset_topics(camera: str) -> dict[str, str]:
    """The topics of `PRESET` or `PRESET:PREFIX`, by role."""
    presets = read_config("cameras.yaml")
    preset, _, prefix = camera.strip().partition(":")
    if (entry := presets.get(preset.lower().removesuffix("-d"))) is None:
        raise InputError(f"unknown camera {preset!r}; choose from {', '.join(presets)}, or name the topics")
    prefix = "/" + (prefix or entry["prefix"]).strip("/")
    return {role: f"{prefix}/{entry[role]}" for role in CAMERA_TOPICS if role in entry}


def camera_arguments(camera: CameraTopics) -> str:
    """The shortest launch arguments that select `camera`."""
    for name, entry in read_config("cameras.yaml").items():
        prefix = camera.depth.removesuffix("/" + entry["depth"])
        preset = name if prefix == entry["prefix"] else f"{name}:{prefix}"
        if dict(camera.roles()) == preset_topics(preset):
            return f"camera:={preset}"
    words = [f"{role}:={topic}" for role, topic in camera.roles()]
    return " ".join(words + (["use_color:=false"] if camera.depth and not camera.color else []))


def _cameras(values: dict[str, str]) -> tuple[list[str], dict[str, str]]:
    """The names of the cameras after the first, and the remappings of them all."""
    first, *others = [preset_topics(camera) for camera in values["camera"].split(",") if camera.strip()] or [{}]
    first = ({} if values["points"] else first) | {role: values[role] for role in CAMERA_TOPICS if values[role]}
    remappings = {CAMERA_TOPICS[role]: topic for role, topic in first.items()}
    names = [f"camera{number}" for number in range(2, len(others) + 2)]
    for camera, topics in zip(names, others, strict=True):
        remappings |= {f"{camera}/{CAMERA_TOPICS[role]}": topic for role, topic in topics.items()}
    return names, remappings


def _rviz(name: str, values: dict[str, str], namespace: str, parameters: dict[str, Any]) -> NodePlan:
    arguments = ["-d", str(shipped("config") / f"{name}.rviz")]
    arguments += ["-f", values["fixed_frame"]] if values["fixed_frame"] else []
    return NodePlan("rviz2", "rviz2", "rviz2", namespace, parameters=parameters, arguments=arguments)


def _ros_name(name: str) -> str:
    if not re.fullmatch(r"/|(~?/)?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", name, re.ASCII):
        raise InputError(f"{name!r} is no ROS name; between slashes, use a letter and then letters, digits and _")
    return name


def _flag(values: dict[str, str], key: str) -> bool:
    if values[key].lower() not in ("true", "false", "1", "0"):
        raise InputError(f"{key} must be true or false, not {values[key]!r}")
    return values[key].lower() in ("true", "1")


def typed(text: str) -> Any:
    """The truth value or number that `text` spells, or else the text."""
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    for kind in (int, float) if text[-1:].isdigit() else ():
        try:
            return kind(text)
        except ValueError:
            continue
    return text
