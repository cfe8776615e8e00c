"""`vil3drel evaluate masks`."""

from pathlib import Path
from statistics import mean
from typing import Annotated

import typer

from vil3drel.cli import input_options as shared


def command(
    folders: Annotated[list[Path], typer.Argument(help="Frame folders that hold an instances.png, as OSD's do.")],
    device: shared.Device = "auto",
    namer: shared.Namer = "",
    segmenter: shared.Segmenter = "",
    detector: shared.Detector = "",
) -> None:
    """Score the instance masks of tabletop frames by the overlap F-measure."""
    from vil3drel.evaluation.segmentation import score_masks
    from vil3drel.perception.perceiver import Perceiver

    perceiver = Perceiver(shared.perception_config(device=device, namer=namer, segmenter=segmenter, detector=detector))
    scores = []
    for folder in folders:
        scores.append(score_masks(folder, perceiver))
        print(f"{scores[-1]:.3f}  {folder}", flush=True)
    print(f"{mean(scores):.3f}  mean of {len(scores)} frames")
