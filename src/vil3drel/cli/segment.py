"""`vil3drel segment`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vil3drel.cli import input_options as shared
from vil3drel.core.errors import InputError

if TYPE_CHECKING:
    from vil3drel.pipeline.load import Loaded


def command(
    source: Annotated[str, typer.Argument(metavar="INPUT", help=shared.INPUT_HELP)],
    as_json: Annotated[bool, typer.Option("--json", help="Print an object table, which ground reads.")] = False,
    points: Annotated[bool, typer.Option("--points", help="Put each object's points in the table.")] = False,
    picture: shared.Picture = None,
    masks: Annotated[Path | None, typer.Option(help="Write the ids as a 16-bit PNG, with 0 for none.")] = None,
    device: shared.Device = "auto",
    cameras: shared.Cameras = None,
    fixed_frame: shared.FixedFrame = "",
    unit: shared.Unit = "",
    up: shared.Up = "",
    namer: shared.Namer = "",
    segmenter: shared.Segmenter = "",
    detector: shared.Detector = "",
    taught: shared.Taught = "",
) -> None:
    """List the objects in an input."""
    from vil3drel.inputs.object_table import scene_to_table
    from vil3drel.language.colours import colour_name
    from vil3drel.pipeline.load import InputOptions

    if masks and masks.suffix.lower() != ".png":
        raise InputError(f"cannot write masks to {masks}: its name must end in .png")
    config = shared.perception_config(device=device, namer=namer, segmenter=segmenter, detector=detector, taught=taught)
    loaded = shared.load_with_progress(source, config, InputOptions(cameras or (), fixed_frame, unit, up))
    scene = loaded.scene
    if masks:
        _write_masks(masks, loaded)
    if picture:
        from vil3drel.viz.picture import save_picture

        save_picture(picture, scene, loaded.reading, mask=loaded.mask)
    if as_json:
        print(json.dumps(scene_to_table(scene, with_points=points)))
        return
    print(f"{len(scene.objects)} objects in the frame {scene.frame_id!r}")
    for item in scene.objects:
        sureness = f"{item.names[0][1]:.0%}" if item.names else ""
        colour = colour_name(item.colours[0][0]) if item.colours else ""
        print(
            f"{item.id:>5}  {item.label:<20}{sureness:>5}  {colour:<8}{shared.box_text(item.box.center, item.box.size)}"
        )


def _write_masks(path: Path, loaded: "Loaded") -> None:
    from PIL import Image

    from vil3drel.core.files import atomic_path

    if loaded.mask is None or loaded.mask.ndim != 2:
        raise InputError("--masks needs a single image, and this input is a table, a map or a cloud with no image")
    with atomic_path(path) as partial:
        Image.fromarray(loaded.mask.astype("uint16")).save(partial)
