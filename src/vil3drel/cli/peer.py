"""`vil3drel peer`."""

from typing import Annotated

import typer


def command(
    port: Annotated[
        int, typer.Option("--mlagents-port", min=1, max=65535, help="The client's, on this machine.")
    ] = 5004,
    width: Annotated[int, typer.Option(min=16, max=4096, help="Of each view, in pixels.")] = 640,
    height: Annotated[int, typer.Option(min=16, max=4096, help="Of each view, in pixels.")] = 480,
    fps: Annotated[float, typer.Option(min=2, max=120, help="Frames in a simulated second.")] = 15.0,
    noise: Annotated[bool, typer.Option("--noise", help="Add a RealSense's noise.")] = False,
    exo_only: Annotated[bool, typer.Option("--exo-only", help="Faster: the other two views stay still.")] = False,
) -> None:
    """Play the built-in simulator to an ML-Agents client, as Unity would."""
    from vil3drel.bridge.builtin import BuiltInWorld
    from vil3drel.bridge.peer import play

    play(BuiltInWorld((width, height), fps, noise, exo_only), port)
