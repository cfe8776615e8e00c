from pathlib import Path
from typing import Annotated

import typer

from vil3drel.core.errors import InputError


def command(
    data: Annotated[Path, typer.Argument(help="A data folder, in any layout that `train` reads.")],
    model: Annotated[str, typer.Option(help="A shipped model, a weights file or a training run.")] = "scannet",
    device: Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")] = "auto",
    only: Annotated[list[str] | None, typer.Option(help="A source of sentences: nr3d, sr3d, scanrefer.")] = None,
    labels: Annotated[
        list[str] | None, typer.Option(help="true, predicted or detected; by default all that there are.")
    ] = None,
    held_out: Annotated[
        bool, typer.Option(help="Score the scenes held out of training, to choose settings on.")
    ] = False,
    turn: Annotated[bool, typer.Option(help="Also count the answers that change when each room is turned.")] = False,
) -> None:
    """Nr3D, Sr3D, ScanRefer or your own sentences: how often the first candidate is the target."""
    from rich.console import Console
    from rich.progress import track

    from vil3drel.evaluation.referit import outcomes, table_row
    from vil3drel.grounding.grounder import Grounder
    from vil3drel.training.corpus.reader import read_corpus

    grounder = Grounder(model, device)
    corpus = read_corpus(data, points=grounder.scorer.config.objects_from == "points")
    chosen = [u for u in corpus.select("held-out" if held_out else "test") if len(u.targets) == 1]
    sources = list(dict.fromkeys(u.source for u in chosen))
    settings = {"true": corpus.scenes, "predicted": corpus.predicted, "detected": corpus.detected}
    if not chosen:
        raise InputError(f"{data} has no {'held-out' if held_out else 'test'} sentences with one target")
    for given, known in ((only, sources), (labels, [name for name, scenes in settings.items() if scenes])):
        if unknown := set(given or ()) - set(known):
            raise InputError(f"{data} has nothing for {unknown.pop()!r}; choose from {', '.join(known)}")

    print("| sentences | labels | count | overall | easy, unique | hard, multiple | view-dep. | view-indep. | ECE |")
    print("|---" * 9 + "|")
    for source in only or sources:
        # The paper gives predicted labels for Nr3D and Sr3D, and detected boxes for ScanRefer.
        for setting in labels or ("true", "detected" if source == "scanrefer" else "predicted"):
            scenes = settings[setting]
            rows = sorted((u for u in chosen if u.source == source and u.scene_id in scenes), key=lambda u: u.scene_id)
            if not rows:
                continue
            shown = track(rows, f"{source}, {setting}", transient=True, console=Console(stderr=True))
            results = list(outcomes(grounder, corpus, shown, scenes))
            for threshold in (0.25, 0.5) if setting == "detected" else (1,):
                *accuracies, error = table_row(results, threshold).values()
                name = f"{setting}, IoU {threshold}" if setting == "detected" else setting
                print(
                    f"| {source} | {name} | {len(rows)} | {' | '.join(f'{a:.1f}' for a in accuracies)} | {error:.3f} |",
                    flush=True,
                )
            if turn:
                again = outcomes(grounder, corpus, rows, scenes, turn=True)
                changed = sum(a.chosen != b.chosen for a, b in zip(results, again, strict=True))
                print(
                    f"| {source} | {setting}: changed by turning | {changed} | {100 * changed / len(rows):.2f} |"
                    + " |" * 5
                )
