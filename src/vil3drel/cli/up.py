"""`vil3drel up`."""

import signal
import time
from contextlib import suppress
from typing import Annotated

import typer

CHECK_PERIOD_S = 0.25


def command(
    arguments: Annotated[list[str] | None, typer.Argument(help="name:=value, as for ros2 launch.")] = None,
    launch: Annotated[str, typer.Option(help="Which launch file's nodes: grounding or simulation.")] = "grounding",
    show_args: Annotated[bool, typer.Option("--show-args", help="List the arguments, and stop.")] = False,
) -> None:
    """Start the nodes of grounding.launch.py, where ros2 launch is missing."""
    from vil3drel.ros.plan import parse_arguments, plan, read_launch
    from vil3drel.ros.start import STOP_SIGNALS
    from vil3drel.ros.supervisor import Supervisor

    if show_args:
        for name, entry in read_launch(launch)["arguments"].items():
            print(f"{name}:={entry.get('default', '')}\n    {entry['description']}")
        return
    for number in STOP_SIGNALS:  # a shell starts a background job with SIGINT ignored
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt), Supervisor(plan(launch, **parse_arguments(arguments or []))) as nodes:
        while True:
            nodes.check()
            time.sleep(CHECK_PERIOD_S)
