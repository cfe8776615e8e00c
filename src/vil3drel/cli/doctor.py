"""`vil3drel doctor`."""

import shlex
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vil3drel.core.errors import Vil3drelError

if TYPE_CHECKING:
    from vil3drel.pipeline.checkup import Finding


def command(
    bag: Annotated[Path | None, typer.Argument(help="A ROS 2 bag. Without one, the live graph.")] = None,
    seconds: Annotated[float, typer.Option(min=0.5, max=60, help="How long to listen.")] = 3.0,
    fixed_frame: Annotated[str, typer.Option(help="The map's TF frame. By default map, odom or world.")] = "",
    models: Annotated[bool, typer.Option(help="Load the models, downloading them if need be.")] = True,
    model: Annotated[str, typer.Option(help="The grounder's weights.")] = "default",
    device: Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")] = "auto",
) -> None:
    """Check the cameras, TF and models, and print the launch command that will work, or what to fix."""
    from vil3drel.pipeline.checkup import FIX, Finding, check_bag
    from vil3drel.ros.plan import camera_arguments
    from vil3drel.ros.start import require_ros

    if bag:
        cameras, simulated_time = check_bag(bag, seconds, fixed_frame), True
    else:
        require_ros()
        from vil3drel.ros.survey import survey

        seen = survey(seconds, fixed_frame)
        cameras, simulated_time = seen.cameras, seen.simulated_time
        _show("Running nodes", seen.nodes)

    working = [check.camera for check in cameras if _show(f"Camera {check.camera.name}", check.findings())]
    if not cameras:
        where = "in the bag" if bag else "on the graph. Is the driver running, with the same ROS_DOMAIN_ID?"
        _show("Cameras", [Finding(FIX, "camera", f"no cloud, and no depth image with a camera info, is {where}")])
    if not (_show("Models", _models(model, device) if models else []) and working):
        print("Mend what is marked FIX, and run this again.")
        raise typer.Exit(1)

    given = {"fixed_frame": fixed_frame, "use_sim_time": "true" if simulated_time else ""}
    given |= {"model": model if model != "default" else "", "device": device if device != "auto" else ""}
    program = "ros2 launch vil3drel grounding.launch.py" if find_spec("launch_ros") else "vil3drel up"
    print("Start with:" if len(working) == 1 else "Start with one of:")
    for camera in working:
        print(
            " ",
            program,
            camera_arguments(camera),
            *(f"{name}:={shlex.quote(value)}" for name, value in given.items() if value),
        )
    if bag:
        print(f"and then:\n  ros2 bag play {shlex.quote(str(bag))} --clock")


def _show(title: str, findings: "list[Finding]") -> bool:
    """Prints the findings, and says whether they leave nothing to fix."""
    from vil3drel.pipeline.checkup import FIX

    if findings:
        print(title, *(f"  {each.level:4}  {each.subject:10}  {each.text}" for each in findings), "", sep="\n")
    return all(each.level != FIX for each in findings)


def _models(model: str, device: str) -> "list[Finding]":
    from vil3drel.grounding.grounder import Grounder
    from vil3drel.perception.config import PerceptionConfig
    from vil3drel.perception.perceiver import Perceiver
    from vil3drel.pipeline.checkup import FIX, OK, Finding, check_gpu

    try:
        perceiver = Perceiver(PerceptionConfig(device=device))
        perceiver.warm_up()
        devices = [("grounder", model, Grounder(model, device).device)]
        devices += [("perception", name, place) for name, place in perceiver.devices.items()]
    except Vil3drelError as error:
        return [Finding(FIX, "models", str(error))]
    findings = [Finding(OK, part, f"{name} runs on {place}") for part, name, place in devices]
    return findings + (check_gpu() if device == "auto" else [])
