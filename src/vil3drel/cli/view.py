"""`vil3drel view`."""

import signal
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from vil3drel.cli import input_options as shared
from vil3drel.core.errors import InputError

if TYPE_CHECKING:
    from vil3drel.core.scene import Scene
    from vil3drel.grounding.grounder import Grounder


def command(
    source: Annotated[str, typer.Argument(metavar="INPUT", help=shared.INPUT_HELP)] = "",
    live: Annotated[bool, typer.Option("--live", help="Show the running ROS graph, in place of an INPUT.")] = False,
    namespace: Annotated[str, typer.Option(help="The running nodes' namespace, with --live.")] = "vil3drel",
    port: Annotated[int, typer.Option(min=0, max=65535, help="On 127.0.0.1. 0 takes a free one.")] = 0,
    model: Annotated[str, typer.Option(help="The grounder's weights: default, scannet or a path.")] = "default",
    device: shared.Device = "auto",
    cameras: shared.Cameras = None,
    fixed_frame: shared.FixedFrame = "",
    unit: shared.Unit = "",
    up: shared.Up = "",
    namer: shared.Namer = "",
    segmenter: shared.Segmenter = "",
    detector: shared.Detector = "",
    taught: shared.Taught = "",
) -> None:
    """Look at a scene in the browser, and type sentences about it."""
    from vil3drel.grounding.grounder import Grounder
    from vil3drel.pipeline.conversation import Conversations
    from vil3drel.pipeline.load import InputOptions
    from vil3drel.viz.browser import Browser
    from vil3drel.viz.display import Display

    if live == bool(source):
        raise InputError("give either an INPUT or --live")
    display, grounder = Display(), Grounder(model, device)
    for number in (signal.SIGINT, signal.SIGTERM):  # a shell starts background jobs with SIGINT ignored
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        ask: Callable[[str], None]
        idle: Callable[[], None]
        if live:
            from vil3drel.ros.start import require_ros

            require_ros()
            from vil3drel.ros.client import connect
            from vil3drel.ros.live_view import LiveView

            client = stack.enter_context(connect("/" + namespace.strip("/")))
            graph = LiveView(client, display, partial(_attention, grounder))
            ask, idle = graph.ask, graph.spin
        else:
            networks = {"namer": namer, "segmenter": segmenter, "detector": detector, "taught": taught}
            config = shared.perception_config(device=device, **networks)
            loaded = shared.load_with_progress(source, config, InputOptions(cameras or (), fixed_frame, unit, up))
            scene, talk = loaded.scene, Conversations(grounder, max_age_s=0)
            display.show_scene(scene)
            if loaded.reading:
                display.show_reading(loaded.reading)

            def ask(sentence: str) -> None:
                answer = talk.hear(scene, sentence, time.monotonic(), cues=scene.people)
                display.show_answer(answer, _attention(grounder, scene, sentence))

            idle = partial(time.sleep, 1.0)
        print(f"Open {stack.enter_context(Browser(display, ask, port)).url}  (Ctrl-C stops)", flush=True)
        while True:
            idle()


def _attention(grounder: "Grounder", scene: "Scene", sentence: str) -> dict[int, float]:
    from vil3drel.grounding.stage import Stage
    from vil3drel.language.mentions import is_bare
    from vil3drel.language.utterance import read_utterance

    words = read_utterance(sentence).wanted if sentence else ""
    if not (words and scene.objects) or is_bare(words):
        return {}
    attended = grounder.scorer.score(scene, words, Stage(scene).robot_view).attended
    return {item.id: float(weight) for item, weight in zip(scene.objects, attended, strict=True)}
