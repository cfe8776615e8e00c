"""A configuration dataclass as ROS parameters, so that `ros2 param describe` is its reference."""

from dataclasses import Field, field, fields, is_dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from vil3drel.core.errors import InputError
from vil3drel.ros.parameter_file import refuse_near_miss
from vil3drel.ros.plan import typed

Config = TypeVar("Config")


def setting(default: Any, description: str, low: float | None = None, high: float | None = None) -> Any:
    """A dataclass field, with what `ros2 param describe` shows."""
    return field(default=default, metadata={"help": description, "range": (low, high)})


def declare(node: Node, defaults: Config, prefix: str = "") -> Config:
    """`defaults`, with the values that the user gave. A field's metadata may hold "help" and "range"."""
    values = {}
    for entry in fields(defaults):  # type: ignore[arg-type]
        default, name = getattr(defaults, entry.name), prefix + entry.name
        if is_dataclass(default):
            values[entry.name] = declare(node, default, f"{name}.")
        elif isinstance(default, bool | int | float | str | tuple | Path):
            values[entry.name] = _declare_one(node, name, default, entry)
    return replace(defaults, **values)  # type: ignore[type-var]


def refuse_misspellings(node: Node) -> None:
    declared = list(node.get_parameters_by_prefix(""))
    for name in node._parameter_overrides.keys() - declared:  # rclpy has no public list of them
        refuse_near_miss(name, declared, "parameter")
        node.get_logger().info(f"The parameter {name} is not this node's, and is ignored.")


def _declare_one(node: Node, name: str, default: Any, entry: Field[Any]) -> Any:
    low, high = entry.metadata.get("range", (None, None))
    # With rclpy's own typing, `max_age_s:=5` would stop the node for not being written 5.0.
    descriptor = ParameterDescriptor(
        description=entry.metadata.get("help", ""),
        additional_constraints="" if low is None else f"from {low} to {high}",
        read_only=True,
        dynamic_typing=True,
    )
    plain = str(default) if isinstance(default, Path) else (list(default) or None) if default == () else default
    value = node.declare_parameter(name, plain, descriptor).value
    value = default if value is None else _like(default, value, name)
    if low is not None and not low <= value <= high:
        raise InputError(f"the parameter {name} must be from {low} to {high}, not {value}")
    return value


def _like(default: Any, value: Any, name: str) -> Any:
    if isinstance(default, tuple):
        # A parameter file cannot hold an empty list, so "" and [""] stand for one.
        return tuple(item for item in ([value] if isinstance(value, str | int | float) else value) if item != "")
    if isinstance(default, Path) and isinstance(value, str):
        return Path(value).expanduser()
    if isinstance(value, str) and not isinstance(default, str):
        value = typed(value)  # a number in quotes
    if type(value) is type(default) or (type(value) is int and type(default) in (float, str)):
        return type(default)(value)
    raise InputError(f"the parameter {name} must be like {default!r}, not {value!r}")
