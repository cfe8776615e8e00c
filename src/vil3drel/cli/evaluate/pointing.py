"""`vil3drel evaluate pointing`."""

from pathlib import Path
from typing import Annotated

import typer

from vil3drel.cli import input_options as shared


def command(
    folder: Annotated[Path, typer.Argument(help="Holds pointing.jsonl and the frames that it names.")],
    device: shared.Device = "auto",
    namer: shared.Namer = "",
    segmenter: shared.Segmenter = "",
) -> None:
    """Say "that one" to frames of a person who points, or rests."""
    from vil3drel.evaluation.pointing import AT_REST, evaluate_pointing
    from vil3drel.grounding.grounder import Grounder
    from vil3drel.perception.perceiver import Perceiver

    perceiver = Perceiver(shared.perception_config(device=device, namer=namer, segmenter=segmenter))
    pointing: list[bool] = []
    resting: list[bool] = []
    for outcome in evaluate_pointing(folder, Grounder(device=device), perceiver):
        (resting if outcome.points_at == AT_REST else pointing).append(outcome.right)
        mark, answer = "right" if outcome.right else "WRONG", outcome.answer
        print(f"{outcome.frame}  {outcome.points_at:10}{mark}  {answer.status}: {answer.reply}", flush=True)
    print(f"pointing, the object given: {sum(pointing)} of {len(pointing)}")
    print(f"at rest, no box: {sum(resting)} of {len(resting)}")
