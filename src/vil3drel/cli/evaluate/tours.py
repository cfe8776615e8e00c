"""`vil3drel evaluate tours`."""

from pathlib import Path
from typing import Annotated

import typer

from vil3drel.cli import input_options as shared


def command(
    rooms: Annotated[int, typer.Option(min=1, help="How many rooms to tour.")] = 5,
    seed: Annotated[int, typer.Option(min=0, help="The first room's seed.")] = 100,
    pictures: Annotated[Path | None, typer.Option(help="A folder for a picture of each map.")] = None,
    device: shared.Device = "auto",
    namer: shared.Namer = "",
    segmenter: shared.Segmenter = "",
) -> None:
    """Score the object map on simulated tours with noisy poses, in which things are added, moved and removed."""
    from vil3drel.evaluation.map_tours import run_tour, totals
    from vil3drel.perception.perceiver import Perceiver
    from vil3drel.sim.renderer import Renderer
    from vil3drel.viz.picture import save_picture

    perceiver = Perceiver(shared.perception_config(device=device, namer=namer, segmenter=segmenter))
    renderer, results = Renderer(), []
    for number in range(seed, seed + rooms):
        results.append(run_tour(number, perceiver, renderer))
        print(
            f"room {number}:", "  ".join(f"{right}/{count}" for right, count in results[-1].counts.values()), flush=True
        )
        if pictures:
            save_picture(pictures / f"room_{number}.png", results[-1].scene)
    for name, (right, count) in totals(results).items():
        print(f"{name:<36}{right:>4} of {count:<4}{right / max(count, 1):>6.0%}")
