"""`vil3drel evaluate rooms`."""

from pathlib import Path
from typing import Annotated

import typer

from vil3drel.core.errors import InputError


def command(
    folder: Annotated[Path, typer.Argument(help="Labelled scans: .npz files with xyz_mm, rgb, object_id and names.")],
    pictures: Annotated[Path | None, typer.Option(help="A folder for a picture of each room.")] = None,
) -> None:
    """Count the objects of whole rooms that are found from the cloud alone, at an IoU of 0.25."""
    from vil3drel.evaluation.segmentation import read_room, score_room
    from vil3drel.perception.perceiver import Perceiver
    from vil3drel.viz.picture import save_picture

    perceiver, scores = Perceiver(), []
    for path in sorted(folder.glob("*.npz")):
        cloud, truth = read_room(path)
        scene = perceiver.perceive(cloud).scene
        scores.append(score_room(scene, truth))
        print(f"{path.stem}: {scores[-1].found} of {scores[-1].objects}, with {scores[-1].proposed} boxes", flush=True)
        if pictures:
            save_picture(pictures / f"{path.stem}.png", scene, cloud)
    if not scores:
        raise InputError(f"{folder} has no .npz files")
    found = sum(score.found for score in scores)
    for measure, count, total in (
        ("objects found", found, sum(score.objects for score in scores)),
        ("boxes that are an object", found, sum(score.proposed for score in scores)),
        ("found and named in the top 5", sum(score.named for score in scores), found),
    ):
        print(f"{measure:<30}{count:>4} of {total:<4}{count / max(total, 1):>6.0%}")
