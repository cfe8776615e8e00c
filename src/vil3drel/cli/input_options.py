"""The options of the commands that read an INPUT, and its loading with a progress bar."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from vil3drel.perception.config import PerceptionConfig
    from vil3drel.pipeline.load import InputOptions, Loaded

INPUT_HELP = "A frame folder, a folder of them, a PLY or PCD file, a ROS 2 bag or an object table (JSON)."
_INPUT, _PERCEPTION = "Input", "Perception"

Picture = Annotated[Path | None, typer.Option(help="Draw the boxes into this image file.")]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")]
Cameras = Annotated[
    list[str] | None, typer.Option("--camera", help="Part of a bag's topic; may be repeated.", rich_help_panel=_INPUT)
]
FixedFrame = Annotated[
    str, typer.Option(help="A bag's fixed frame, if not map, odom or world.", rich_help_panel=_INPUT)
]
Unit = Annotated[str, typer.Option(help="A cloud file's unit: m, cm or mm.", rich_help_panel=_INPUT)]
Up = Annotated[str, typer.Option(help="A cloud file's upward axis, such as z, y or -y.", rich_help_panel=_INPUT)]
Namer = Annotated[str, typer.Option(help="A SigLIP or CLIP model, or none.", rich_help_panel=_PERCEPTION)]
Segmenter = Annotated[str, typer.Option(help="A SAM 2 model, or none.", rich_help_panel=_PERCEPTION)]
Detector = Annotated[str, typer.Option(help="A DETR-like or OWL-like model.", rich_help_panel=_PERCEPTION)]
Taught = Annotated[str, typer.Option(help="A file of taught objects.", rich_help_panel=_PERCEPTION)]


def perception_config(**given: str) -> "PerceptionConfig":
    """An option that is left empty keeps its default."""
    from vil3drel.perception.config import PerceptionConfig

    return PerceptionConfig(**{name: value for name, value in given.items() if value})  # type: ignore[arg-type]


def load_with_progress(source: str, config: "PerceptionConfig", options: "InputOptions") -> "Loaded":
    from vil3drel.pipeline.load import load_input

    with ExitStack() as stack:
        bars: list[Any] = []

        def show(done: float) -> None:
            from rich.console import Console
            from rich.progress import Progress

            if not bars:
                bars.append(stack.enter_context(Progress(console=Console(stderr=True), transient=True)))
                bars[0].add_task("Mapping", total=1)
            bars[0].update(bars[0].task_ids[0], completed=done)

        return load_input(source, config, options, show if sys.stderr.isatty() else None)


def box_text(center: tuple[float, ...], size: tuple[float, ...]) -> str:
    return f"at ({', '.join(f'{v:.3f}' for v in center)}), {' x '.join(f'{v:.2f}' for v in size)} m"
