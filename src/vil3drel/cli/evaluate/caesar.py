"""`vil3drel evaluate caesar`."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vil3drel.cli import input_options as shared
from vil3drel.core.errors import InputError, SetupError

if TYPE_CHECKING:
    from vil3drel.evaluation.caesar import Tally

_PANEL = "The paper's baselines"
_MODELS = "bert, late-fusion, dual-encoder, clip, vilt or visualbert; several with commas."


def command(
    dataset: Annotated[Path, typer.Argument(help="From `vil3drel simulate`; for baselines, a released one too.")],
    cues: Annotated[str, typer.Option(help="Some of none,gaze,pointing,both.")] = "none,gaze,pointing,both",
    truth: Annotated[bool, typer.Option(help="Score the product on true skeletons and objects.")] = True,
    pixels: Annotated[bool, typer.Option(help="Score the product on the exo RGB-D view.")] = True,
    model: Annotated[str, typer.Option(help="The grounder's weights.")] = "default",
    device: shared.Device = "auto",
    namer: shared.Namer = "",
    segmenter: shared.Segmenter = "",
    baselines: Annotated[str, typer.Option(help=_MODELS, rich_help_panel=_PANEL)] = "",
    views: Annotated[str, typer.Option(help="Some of ego,exo,top,all.", rich_help_panel=_PANEL)] = "exo",
    fusions: Annotated[
        str, typer.Option(help="Some of sum,concat,self-attention,cross-attention.", rich_help_panel=_PANEL)
    ] = "concat",
    weights: Annotated[
        list[str] | None,
        typer.Option(help="PART=NAME, such as joint=my-clip; may be repeated.", rich_help_panel=_PANEL),
    ] = None,
    finetune: Annotated[bool, typer.Option(help="Train the encoders too.", rich_help_panel=_PANEL)] = False,
    epochs: Annotated[int, typer.Option(min=1, rich_help_panel=_PANEL)] = 4,
) -> None:
    """Do the words and the gesture mean the same object? Scored on the dataset's test split."""
    from vil3drel.evaluation.caesar import CUES, FromPixels, evaluate_product, from_truth
    from vil3drel.grounding.grounder import Grounder
    from vil3drel.networks.runtime import choose_device
    from vil3drel.perception.perceiver import Perceiver
    from vil3drel.sim.dataset.reader import read_dataset
    from vil3drel.sim.settings import VIEWS

    chosen_cues, chosen_views = _some_of(cues, CUES), _some_of(views, (*VIEWS, "all"))
    if baselines:
        from vil3drel.evaluation.caesar_baselines import Grid, evaluate_baseline
        from vil3drel.training.caesar.encoders import WEIGHTS, Encoder
        from vil3drel.training.caesar.fusion import FUSIONS

        grid = Grid(chosen_views, chosen_cues, _some_of(fusions, FUSIONS), finetune, epochs, choose_device(device))
    names = _some_of(baselines, WEIGHTS) if baselines else []
    recordings = list(read_dataset(dataset))
    train, test = ([each for each in recordings if each.split == split] for split in ("train", "test"))
    if not test:
        raise InputError(f"{dataset} has no scenes in its test split; simulate more")
    print(f"{len(test)} test scenes, {len(train)} training scenes")

    if truth or pixels:
        grounder = Grounder(model, device)
    if truth:
        _show("true skeletons and objects", evaluate_product(grounder, test, from_truth, chosen_cues), chosen_cues)
    if pixels:
        perceiver = Perceiver(shared.perception_config(device=device, namer=namer, segmenter=segmenter))
        seen = FromPixels(lambda frame: perceiver.perceive(frame).scene)
        _show("exo RGB-D pixels", evaluate_product(grounder, test, seen, chosen_cues), chosen_cues)
    for name in names:
        try:
            encoder = Encoder(name, dict(pair.partition("=")[::2] for pair in weights or ()))
        except SetupError as error:
            print(f"{name}: not measured: {error}")
            continue
        for view, cue, fusion, accuracy in evaluate_baseline(encoder, grid, train, test):
            print(f"{name:14}{view:5}{cue:10}{fusion:17}{accuracy:6.1%}", flush=True)


def _some_of(text: str, choices: Iterable[str]) -> list[str]:
    chosen = list(dict.fromkeys(part.strip().lower() for part in text.split(",")))
    if unknown := [part for part in chosen if part not in choices]:
        raise InputError(f"unknown choice {unknown[0]!r}; choose from {', '.join(choices)}")
    return chosen


def _show(source: str, tally: "Tally", cues: list[str]) -> None:
    from vil3drel.evaluation.caesar import MEASURES

    print(f"\n{'From ' + source:34}" + "".join(f"{cue:>16}" for cue in cues))
    for measure in MEASURES:
        shares = [(tally.share(cue, measure), len(tally.outcomes[cue, measure])) for cue in cues]
        cells = ("-" if share is None else f"{share:.1%} of {count}" for share, count in shares)
        print(f"{measure:34}" + "".join(f"{cell:>16}" for cell in cells), flush=True)
