"""`vil3drel evaluate tabletops`."""

from typing import Annotated

import typer

from vil3drel.cli import input_options as shared


def command(
    tables: Annotated[int, typer.Option(min=1, help="How many tables.")] = 40,
    seed: Annotated[int, typer.Option(min=0, help="The first table's seed.")] = 1000,
    cluttered: Annotated[bool, typer.Option("--cluttered", help="Things touch, lie and are stacked.")] = False,
    model: Annotated[str, typer.Option(help="Grounder weights.")] = "default",
    device: shared.Device = "auto",
    namer: shared.Namer = "",
    segmenter: shared.Segmenter = "",
    detector: shared.Detector = "",
) -> None:
    """Score sentences, boxes and names on simulated tables, seen with noise from about a metre."""
    import numpy as np

    from vil3drel.evaluation.tabletops import Tally, score_table
    from vil3drel.grounding.grounder import Grounder
    from vil3drel.perception.perceiver import Perceiver
    from vil3drel.sim.renderer import Renderer

    perceiver = Perceiver(shared.perception_config(device=device, namer=namer, segmenter=segmenter, detector=detector))
    grounder, renderer, tally = Grounder(model, device), Renderer(), Tally()
    for number in range(seed, seed + tables):
        score_table(number, cluttered, perceiver, grounder.ground, renderer, tally)
    for measure, values in (
        ("unambiguous sentences right", tally.sentences_right),
        ("wrong boxes", tally.wrong_boxes),
        ("objects found at IoU 0.25", tally.found),
        ("right name first", tally.name_first),
        ("right name in the top 5", tally.name_in_top),
    ):
        print(f"{measure:<30}{sum(values):>4} of {len(values):<4}{sum(values) / max(len(values), 1):>6.0%}")
    print(f"{'median error of the centre':<30}{100 * np.median(tally.centre_errors_m or [np.nan]):>4.1f} cm")
