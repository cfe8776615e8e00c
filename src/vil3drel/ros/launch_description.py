"""A plan as a `ros2 launch` description."""

from typing import Any

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from vil3drel.ros.plan import RESPAWN_DELAY_S, STOP_WAIT_S, NodePlan, plan, read_launch
from vil3drel.ros.start import BAD_SETTINGS


def describe(name: str) -> LaunchDescription:
    """The launch description of config/launch/NAME.yaml."""
    arguments = read_launch(name)["arguments"]

    def nodes(context: Any) -> list[Node]:
        return [_action(node) for node in plan(name, **{key: context.launch_configurations[key] for key in arguments})]

    declarations = [
        DeclareLaunchArgument(key, default_value=str(entry.get("default", "")), description=entry["description"])
        for key, entry in arguments.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=nodes)])


def _action(node: NodePlan) -> Node:
    def stop_on_bad_settings(event: Any, _: Any) -> Shutdown | None:
        return Shutdown(reason=f"the {node.name} node could not start") if event.returncode == BAD_SETTINGS else None

    return Node(
        package=node.package,
        executable=node.executable,
        name=node.name,
        namespace=node.namespace,
        parameters=[node.parameters],
        remappings=list(node.remappings.items()),
        arguments=node.arguments,
        output="screen",
        respawn=node.package == "vil3drel",
        respawn_delay=RESPAWN_DELAY_S,
        sigterm_timeout=str(STOP_WAIT_S),
        on_exit=stop_on_bad_settings,
    )
