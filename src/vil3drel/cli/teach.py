"""`vil3drel teach`."""

from pathlib import Path
from typing import Annotated

import typer

from vil3drel.cli import input_options as shared
from vil3drel.core.errors import InputError


def command(
    name: Annotated[str | None, typer.Argument(help='What to call the object, such as "my pill box".')] = None,
    views: Annotated[list[Path] | None, typer.Argument(help="One to five frame folders, or a folder of them.")] = None,
    ids: Annotated[
        list[int] | None,
        typer.Option("--id", help="The object's id from `segment`, once for each view. By default, the most central."),
    ] = None,
    forget: Annotated[bool, typer.Option("--forget", help="Remove NAME instead.")] = False,
    taught: shared.Taught = "",
    device: shared.Device = "auto",
    namer: shared.Namer = "",
    segmenter: shared.Segmenter = "",
    detector: shared.Detector = "",
) -> None:
    """Learn a new object from a few views, with no training. With no arguments, list what was taught."""
    from vil3drel.inputs.frame_folder import frame_folders, is_frame_folder, read_frame
    from vil3drel.perception.crops import central_object
    from vil3drel.perception.perceiver import Perceiver
    from vil3drel.perception.taught import MAX_VIEWS, taught_name

    perceiver = Perceiver(
        shared.perception_config(taught=taught, device=device, namer=namer, segmenter=segmenter, detector=detector)
    )
    if name is None:
        for known, count in perceiver.taught.names.items():
            print(f"{known}: {count} of its views")
        print(f"{len(perceiver.taught.names)} taught, in {perceiver.taught.path}")
        return
    name = taught_name(name)
    if forget:
        perceiver.taught.forget(name)
        print(f"Forgot {name}.")
        return
    folders = []
    for view in views or []:
        inside = frame_folders(view) if view.is_dir() and not is_frame_folder(view) else []
        folders += inside or [view]
    if not 1 <= len(folders) <= MAX_VIEWS or (ids and len(ids) != len(folders)):
        raise InputError(f"give 1 to {MAX_VIEWS} frame folders, with an --id for each or for none; got {len(folders)}")
    observations = [perceiver.perceive(frame) for frame in list(map(read_frame, folders))]
    chosen = [central_object(seen, ids[k] if ids else None) for k, seen in enumerate(observations)]
    count = perceiver.teach(name, observations, [item.id for item in chosen])
    for folder, item in zip(folders, chosen, strict=True):
        print(f"{folder}: object {item.id}, seen as {item.label}, {shared.box_text(item.box.center, item.box.size)}")
    print(f"Learned {name}: {count} of its views are in {perceiver.taught.path}")
