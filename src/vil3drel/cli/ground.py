"""`vil3drel ground`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vil3drel.cli import input_options as shared
from vil3drel.core.errors import InputError

if TYPE_CHECKING:
    from vil3drel.core.answer import Answer
    from vil3drel.core.cues import Cues
    from vil3drel.core.scene import Scene
    from vil3drel.pipeline.record import Request

Point = tuple[float, float, float] | None
_GESTURE = "Gesture, in the scene's frame"


def command(
    source: Annotated[str, typer.Argument(metavar="INPUT", help=f"{shared.INPUT_HELP} Or a saved request.")],
    sentences: Annotated[list[str] | None, typer.Argument(metavar="SENTENCE...", help="Each in quotes.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print each answer as one line of JSON.")] = False,
    picture: shared.Picture = None,
    audio: Annotated[Path | None, typer.Option(help="Also take sentences from this recording.")] = None,
    model: Annotated[str, typer.Option(help="The grounder's weights: default, scannet or a path.")] = "",
    device: shared.Device = "auto",
    head: Annotated[Point, typer.Option(help="The speaker's head.", rich_help_panel=_GESTURE)] = None,
    fingertip: Annotated[Point, typer.Option(help="The pointing fingertip.", rich_help_panel=_GESTURE)] = None,
    gaze: Annotated[Point, typer.Option(help="The direction of gaze.", rich_help_panel=_GESTURE)] = None,
    cameras: shared.Cameras = None,
    fixed_frame: shared.FixedFrame = "",
    unit: shared.Unit = "",
    up: shared.Up = "",
    namer: shared.Namer = "",
    segmenter: shared.Segmenter = "",
    detector: shared.Detector = "",
    taught: shared.Taught = "",
) -> None:
    """Find the object that each sentence means."""
    from vil3drel.grounding.dialogue import take_turn
    from vil3drel.grounding.grounder import Grounder, as_people
    from vil3drel.language.utterance import read_utterance
    from vil3drel.pipeline.load import InputOptions, Loaded
    from vil3drel.pipeline.record import read_request, request_file

    file = request_file(Path(source).expanduser())
    request = read_request(file) if file else None
    replaying = request if not (sentences or audio) else None
    sentences = [replaying.sentence] if replaying else sentences or []
    if audio:
        from vil3drel.speech.audio import read_audio

        next(read_audio(audio))  # a bad recording is refused before perception runs
    elif not sentences:
        raise InputError('no sentence was given; for example: vil3drel ground INPUT "the red mug"')
    for sentence in sentences:
        read_utterance(sentence)  # a bad sentence is refused before perception runs
    cues = _cues(head, fingertip, gaze) or (request.cues if request else None)

    if request:
        loaded = Loaded(request.scene, request.reading)
    else:
        networks = {"namer": namer, "segmenter": segmenter, "detector": detector, "taught": taught}
        config = shared.perception_config(device=device, **networks)
        loaded = shared.load_with_progress(source, config, InputOptions(cameras or (), fixed_frame, unit, up))
    sentences = [*sentences, *_heard(audio, device, loaded.scene)]
    grounder = Grounder(model or (request.model if request else "default"), device)
    if replaying and replaying.exchange:
        answers = [take_turn(grounder, loaded.scene, sentences[0], as_people(cues), replaying.exchange)[0].answer]
    else:
        answers = [grounder.ground(loaded.scene, sentence, cues) for sentence in sentences]
    for answer in answers:
        print(json.dumps(answer.to_dict()) if as_json else _text(answer))
    if replaying:
        _compare(replaying, answers[0], grounder.scorer.version)
    if picture:
        from vil3drel.viz.picture import save_picture

        save_picture(picture, loaded.scene, loaded.reading, answers)


def _heard(audio: Path | None, device: str, scene: "Scene") -> list[str]:
    if audio is None:
        return []
    from vil3drel.speech.listener import transcribe_file

    if not (sentences := transcribe_file(audio, device, scene=scene)):
        raise InputError(f"no speech in {audio}")
    return sentences


def _cues(head: Point, fingertip: Point, gaze: Point) -> "Cues | None":
    from vil3drel.core.cues import Cues

    if head is None and (fingertip or gaze):
        raise InputError("--fingertip and --gaze need --head, where their rays start")
    return head and Cues(head, fingertip, gaze)


def _text(answer: "Answer") -> str:
    lines = [f'"{answer.sentence}"', f"  {answer.status}: {answer.reply}"]
    if target := answer.target:
        where = shared.box_text(target.box.center, target.box.size)
        lines.append(f"  {target.label} {target.id} ({target.score:.0%}) {where}, in the frame {answer.frame_id!r}")
    return "\n".join(lines)


def _compare(request: "Request", answer: "Answer", model_version: str) -> None:
    if request.model_version not in ("", model_version):
        print(f"Saved with the weights {request.model_version}; these are {model_version}.", file=sys.stderr)
    saved, now = request.answer, answer.to_dict()
    if isinstance(saved, dict) and any(saved.get(key) != now[key] for key in ("status", "reply")):
        print(f"The saved answer was {saved.get('status')}: {saved.get('reply')}", file=sys.stderr)
