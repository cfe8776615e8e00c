"""A request as a folder, from which `vil3drel ground` gives the same answer again.

`request.json` is an object table with one more key. The frame is stored only where one is handed in.
"""

import shutil
import uuid
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from vil3drel.core.answer import Answer, Status
from vil3drel.core.cues import Cues
from vil3drel.core.errors import InputError
from vil3drel.core.frame import Cloud, Frame
from vil3drel.core.geometry import transform_points
from vil3drel.core.scene import Scene
from vil3drel.grounding.dialogue import Exchange
from vil3drel.inputs.json_file import blaming, check_version, fields, read_json, write_json
from vil3drel.inputs.object_table import people_from_rows, scene_from_table, scene_to_table
from vil3drel.language.descriptions import Description
from vil3drel.language.utterance import Perspective, Utterance

VERSION = 1
FILE = "request.json"


@dataclass(frozen=True, eq=False)
class Request:
    """`model` is what `Grounder` was given, and `model_version` tells its weights from any others of that name.

    `exchange` is what the conversation had left open, without which "the left one" means nothing.
    """

    sentence: str
    scene: Scene
    cues: tuple[Cues, ...] = ()
    model: str = "default"
    answer: Answer | dict[str, Any] | None = None
    reading: Frame | Cloud | None = None
    model_version: str = ""
    exchange: Exchange | None = None


def save_request(folder: Path, request: Request) -> Path:
    """The folder appears whole or not at all. One that exists is left alone, and the new one gets a number."""
    answer = request.answer.to_dict() if isinstance(request.answer, Answer) else request.answer
    details: dict[str, Any] = {
        "version": VERSION,
        "sentence": request.sentence,
        "cues": [vars(cues) for cues in request.cues],
    }
    details |= {"model": request.model, "model_version": request.model_version, "answer": answer}
    if request.exchange:
        details["exchange"] = asdict(request.exchange)
        details["exchange"]["request"]["perspective"] = request.exchange.request.perspective.value
    partial = folder.with_name(f".partial-{uuid.uuid4().hex[:8]}")
    try:
        write_json(partial / FILE, {"request": details, **scene_to_table(request.scene, with_points=True)})
        if request.reading is not None:
            save_reading(partial, request.reading)
        target, number = folder, 1
        while target.exists():
            number += 1
            target = folder.with_name(f"{folder.name}-{number}")
        return partial.rename(target)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def save_reading(folder: Path, reading: Frame | Cloud) -> None:
    """Adds what the camera saw to a saved request, as an input in its own right: `frame/` or `cloud.ply`."""
    if isinstance(reading, Frame):
        from vil3drel.inputs.frame_folder import write_frame

        write_frame(folder / "frame", reading, exact=True)
    else:
        from vil3drel.inputs.cloud_formats import write_ply

        pose = reading.sensor_to_world
        write_ply(
            folder / "cloud.ply",
            reading.points if pose is None else transform_points(pose, reading.points),
            reading.colors,
        )


def request_file(path: Path) -> Path | None:
    file = path if path.name == FILE else path / FILE
    return file if file.is_file() else None


def read_request(file: Path) -> Request:
    with blaming(file):
        document = fields(read_json(file), "a saved request", ("request",))
        details = fields(document["request"], "request", ("sentence",))
        check_version(details, VERSION)
        scene, cues = scene_from_table(document), people_from_rows(details.get("cues", []))
        answer = fields(details["answer"], "answer") if "answer" in details else None
        exchange = _exchange(details["exchange"]) if "exchange" in details else None
    reading = None
    if (file.parent / "frame" / "camera.json").is_file():
        from vil3drel.inputs.frame_folder import read_frame

        reading = read_frame(file.parent / "frame")
    model, version = str(details.get("model", "default")), str(details.get("model_version", ""))
    return Request(str(details["sentence"]), scene, cues, model, answer, reading, version, exchange)


def _exchange(stored: Any) -> Exchange:
    try:
        said = stored["request"]
        request = Utterance(
            **said | {"rejected": tuple(said["rejected"]), "perspective": Perspective(said["perspective"])}
        )
        offered = tuple(Description(**each) for each in stored["offered"])
        restored = {"request": request, "status": Status(stored["status"]), "options": tuple(stored["options"])}
        return Exchange(**stored | restored | {"offered": offered})
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"its exchange is damaged: {error!r:.200}") from error
