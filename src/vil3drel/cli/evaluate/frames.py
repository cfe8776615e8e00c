"""`vil3drel evaluate frames`."""

from pathlib import Path
from typing import Annotated

import typer

from vil3drel.cli import input_options as shared


def command(
    folder: Annotated[Path, typer.Argument(help="A folder with sentences.jsonl and the frames that it names.")],
    pictures: Annotated[Path | None, typer.Option(help="A folder for a picture of each frame's answers.")] = None,
    model: Annotated[str, typer.Option(help="Grounder weights.")] = "default",
    device: shared.Device = "auto",
    namer: shared.Namer = "",
    segmenter: shared.Segmenter = "",
    detector: shared.Detector = "",
) -> None:
    """Score sentences about real frames, and say which stage lost each wrong answer."""
    from vil3drel.evaluation.frames import read_cases, run_cases, summary
    from vil3drel.grounding.grounder import Grounder
    from vil3drel.perception.perceiver import Perceiver
    from vil3drel.pipeline.load import load_scene
    from vil3drel.viz.picture import save_picture

    cases = read_cases(folder / "sentences.jsonl")
    perceiver = Perceiver(shared.perception_config(device=device, namer=namer, segmenter=segmenter, detector=detector))
    grounder, outcomes = Grounder(model, device), []
    for frame, scene, own in run_cases(folder, cases, lambda frame: load_scene(frame, perceiver), grounder.ground):
        outcomes += own
        for outcome in own:
            if outcome.lost_at:
                case, got = outcome.case, "a wrong box" if outcome.wrong_box else outcome.answer.status
                print(f"{outcome.lost_at:<8}{case.frame}: {case.sentence!r}: {got}, not {case.expect}", flush=True)
        if pictures:
            name = "_".join(Path(own[0].case.frame).parts)
            save_picture(pictures / f"{name}.png", scene, frame, [outcome.answer for outcome in own])
    for measure, (count, total) in summary(outcomes).items():
        print(f"{measure:<42}{count:>4} of {total:<4}{count / max(total, 1):>6.0%}")
