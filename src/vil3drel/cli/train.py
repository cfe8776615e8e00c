from pathlib import Path
from typing import Annotated

import typer


def command(
    recipe: Annotated[str, typer.Argument(help="default, scannet, finetune, paper, paper-student, or a YAML file.")],
    out: Annotated[Path, typer.Option(help="The run's folder. A run that was stopped goes on from there.")],
    data: Annotated[
        Path | None, typer.Option(help="Scenes and sentences: a benchmark, a simulated dataset, or yours.")
    ] = None,
    changes: Annotated[
        list[str] | None, typer.Option("--set", help="SETTING=VALUE, such as network.fusion=none.")
    ] = None,
    device: Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")] = "auto",
    devices: Annotated[int, typer.Option(min=1, help="GPUs, or CPU processes, on each machine.")] = 1,
    nodes: Annotated[int, typer.Option(min=1, help="Machines; see Lightning's guide to clusters.")] = 1,
    workers: Annotated[int | None, typer.Option(min=0, help="Processes that make batches, for each device.")] = None,
    progress: Annotated[bool, typer.Option(help="Show a progress bar.")] = True,
) -> None:
    """Train a grounder, or fine-tune one on your own scenes and sentences."""
    from vil3drel.training.grounder.recipe import read_recipe

    settings = read_recipe(recipe, changes)

    from vil3drel.training.grounder.run import train

    weights = train(settings, out, data, device, devices, nodes, workers, progress)
    print(f"Trained {weights}. Use it with --model {out}")
