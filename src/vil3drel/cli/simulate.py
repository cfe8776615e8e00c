"""`vil3drel simulate`."""

import re
from pathlib import Path
from typing import Annotated

from typer import Option

from vil3drel.core.errors import InputError


def command(
    out: Annotated[Path, Option(help="The dataset's folder. Run again to go on, or to add scenes.")],
    scenes: Annotated[int | None, Option(help="How many; 100 by default.")] = None,
    seed: Annotated[int | None, Option(help="Scene k depends only on this and k; 0 by default.")] = None,
    config: Annotated[
        str, Option("--config", "--preset", help="default, caesar-l, caesar-xl, words, or a YAML file. Flags win.")
    ] = "default",
    size: Annotated[str | None, Option(help="Of the images, such as 720x480.")] = None,
    views: Annotated[str | None, Option(help="Some of ego,exo,top; or none, for annotations alone.")] = None,
    settings: Annotated[str | None, Option(help="Some of the seven, such as onlyObjects,bothGazeGesture.")] = None,
    video: Annotated[bool | None, Option(help="Also film each gesture.")] = None,
    skeleton: Annotated[bool | None, Option(help="Also draw the skeleton in each view.")] = None,
    depth: Annotated[bool | None, Option(help="Depth and instance masks; on by default.")] = None,
    clouds: Annotated[bool | None, Option(help="A point cloud beside each still.")] = None,
    noise: Annotated[bool | None, Option(help="Sensor noise like a RealSense's.")] = None,
    cluttered: Annotated[bool | None, Option(help="Crowded tables, with touching and stacked objects.")] = None,
    meshes: Annotated[Path | None, Option(help="A folder of your own meshes, named by category.")] = None,
    categories: Annotated[str | None, Option(help="Only these, such as mug,bowl,apple.")] = None,
    workers: Annotated[int | None, Option(min=1, help="Processes; one a core by default.")] = None,
    ray: Annotated[str | None, Option(help="The address of a Ray cluster to use, or auto.")] = None,
    report: Annotated[bool, Option(help="Write counts, plots and a contact sheet into OUT/report.")] = True,
) -> None:
    """Make a CAESAR dataset: people who name, look at and point at objects, with RGB-D views and the truth."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from vil3drel.sim.dataset.config import read_config
    from vil3drel.sim.dataset.report import write_report
    from vil3drel.sim.dataset.writer import write_dataset

    flags = {"scenes": scenes, "seed": seed, "views": views, "settings": settings, "video": video, "depth": depth}
    flags |= {"skeleton": skeleton, "clouds": clouds, "noise": noise, "cluttered": cluttered, "categories": categories}
    given = {name: value for name, value in (flags | {"meshes": meshes}).items() if value is not None}
    if size is not None:
        if not (sides := re.fullmatch(r"\s*(\d+)\s*[x\u00d7]\s*(\d+)\s*", size.lower())):
            raise InputError(f"--size is a width and a height, such as 720x480, not {size!r}")
        given |= {"width": sides[1], "height": sides[2]}
    chosen = read_config(config).changed(**given)

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("Scenes", total=chosen.scenes)

        def show(done: int) -> None:
            progress.update(task, completed=done)
            if not console.is_terminal and done and done % max(chosen.scenes // 20, 10) == 0:
                console.print(f"{done} of {chosen.scenes} scenes", highlight=False)

        made = write_dataset(chosen, out, workers, ray, show, lambda: report and write_report(out))
    print(f"Made {made} scenes; {out} has all {chosen.scenes}." + f" The report is in {out / 'report'}." * report)
