from typing import Annotated

import typer


def command(
    model: Annotated[str, typer.Option(help="A shipped model, a weights file or a training run.")] = "default",
    device: Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")] = "auto",
    count: Annotated[int, typer.Option(min=100, help="Sentences for each kind of scene.")] = 3000,
) -> None:
    """Accuracy and calibration on generated scenes, in wording that is held out of training."""
    from vil3drel.evaluation.generated import measure
    from vil3drel.grounding.scorer import WordScorer
    from vil3drel.training.grounder.recipe import GENERATED

    scorer = WordScorer(model, device)
    for kind in GENERATED:
        print(f"{kind}:", "; ".join(f"{name} {value:.3g}" for name, value in measure(scorer, kind, count).items()))
