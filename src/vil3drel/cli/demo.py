"""`vil3drel demo`."""

import signal
import sys
from collections.abc import Generator
from contextlib import closing
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vil3drel.cli import input_options as shared
from vil3drel.core.errors import SetupError

if TYPE_CHECKING:
    from vil3drel.bridge.snapshot import Take

READING_S = 1.8  # the animation stops this long at each answer


def command(
    out: Annotated[Path, typer.Option(help="The folder for the picture, the animation and the log.")] = Path(
        "runs/demo"
    ),
    ros: Annotated[bool, typer.Option(help="Use the real nodes where ROS is installed, or else one process.")] = True,
    fps: Annotated[float, typer.Option(min=3, max=30, help="Frames in a simulated second; fewer is faster.")] = 8,
    device: shared.Device = "auto",
) -> None:
    """Watch an avatar speak and point, and the robot answer."""
    from vil3drel.bridge.showcases import SHOWCASES
    from vil3drel.evaluation.episodes import Tally
    from vil3drel.viz import film

    out.mkdir(parents=True, exist_ok=True)
    for number in (signal.SIGINT, signal.SIGTERM):  # a shell starts background jobs with SIGINT ignored
        signal.signal(number, signal.default_int_handler)
    print("This takes about a minute. The first run also downloads and compiles the networks.", file=sys.stderr)
    tally, sheet, reel = Tally(), [], []
    in_graph = ros and find_spec("rclpy") is not None
    with closing(_in_graph(out / "nodes.log", fps, device) if in_graph else _in_process(fps, device)) as takes:
        for number, episode in groupby(takes, lambda take: take.snapshot.episode):
            print(f"\n{SHOWCASES[(number - 1) % len(SHOWCASES)].title}", flush=True)
            stills, answer = [], None
            for take in episode:
                answer = take.answer or answer
                if take.answer:
                    _report(take, tally.add(take.snapshot, take.answer))
                if take.snapshot.frames:
                    still = film.draw_still(take.snapshot.frames["exo"], take.scene, take.people, answer)
                    stills.append((still, READING_S if take.answer else 1 / fps))
            reel.append(stills)
            sheet += [still for still, seconds in stills if seconds == READING_S][:1]
    film.save_sheet(out / "demo.png", sheet)
    film.save_animation(out / "demo.gif", reel)
    print(f"\n{tally}.\nPicture: {out / 'demo.png'}\nAnimation: {out / 'demo.gif'}")


def _report(take: "Take", verdict: str) -> None:
    assert take.answer is not None
    answer = take.answer
    print(f'  person: "{answer.sentence}"\n  robot:  "{answer.reply}"')
    where = f" {shared.box_text(answer.target.box.center, answer.target.box.size)}" if answer.target else ""
    print(f"          {answer.status}{where}; {1000 * answer.elapsed_s:.0f} ms; scored {verdict}", flush=True)


def _in_graph(log: Path, fps: float, device: str) -> Generator["Take", None, None]:
    from vil3drel.bridge.episodes import DEMO
    from vil3drel.bridge.showcases import SHOWCASES
    from vil3drel.ros.start import require_ros

    require_ros()
    from vil3drel.ros.rehearsal import play_in_graph

    print("Starting the simulator and the nodes: unity_bridge, perception, grounder, scorer.", file=sys.stderr)
    try:
        with log.open("w") as output:
            arguments = {"setting": DEMO, "simulator_args": f"--fps {fps} --exo-only", "device": device}
            yield from play_in_graph(len(SHOWCASES), output, **arguments)
    except SetupError as error:
        lines = log.read_text(errors="replace").splitlines()
        causes = [line.partition(": ")[2] for line in lines if line.startswith("vil3drel")]
        raise SetupError(f"{': '.join([str(error), *causes[:1]])} (see {log})") from error


def _in_process(fps: float, device: str) -> Generator["Take", None, None]:
    from vil3drel.bridge.builtin import BuiltInWorld
    from vil3drel.bridge.episodes import DEMO
    from vil3drel.bridge.offline import play_offline
    from vil3drel.bridge.showcases import SHOWCASES
    from vil3drel.grounding.grounder import Grounder
    from vil3drel.perception.perceiver import Perceiver

    print("Running in one process, without ROS.", file=sys.stderr)
    world, perceiver = BuiltInWorld(fps=fps, exo_only=True), Perceiver(shared.perception_config(device=device))
    yield from play_offline(world, range(len(SHOWCASES)), DEMO, perceiver, Grounder(device=device))
