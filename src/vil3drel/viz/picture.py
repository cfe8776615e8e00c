"""A picture of what was seen and answered: labelled boxes over the image, or over a view of the cloud or table."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from vil3drel.core.answer import Answer, Status
from vil3drel.core.box import EDGES, Box
from vil3drel.core.errors import InputError
from vil3drel.core.files import atomic_path
from vil3drel.core.frame import Camera, Cloud, Frame
from vil3drel.core.geometry import Array
from vil3drel.core.scene import Scene
from vil3drel.viz.backdrop import backdrop

Colour = tuple[int, int, int]
TARGET: Colour = (40, 255, 90)
CANDIDATE: Colour = (255, 190, 30)
MUTED: Colour = (205, 210, 220)
INK: Colour = (20, 22, 28)
# Boxes of these would cover the whole picture.
UNBOXED = ("floor", "wall", "ceiling")
# Edges are cut where they come this close to the camera's plane.
NEAR_M = 0.05
# A question marks the candidates with at least this share of the best one's score.
RIVAL_SHARE = 0.3
LINE_PX = 24
MAX_CAPTION = 300


def save_picture(
    path: Path,
    scene: Scene,
    reading: Frame | Cloud | None = None,
    answers: Sequence[Answer] = (),
    mask: Array | None = None,
) -> None:
    path = Path(path)
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg", ".webp"):
        raise InputError(f"cannot write a picture to {path}: its name must end in .png, .jpg or .webp")
    picture = Image.fromarray(draw_picture(scene, reading, answers, mask))
    with atomic_path(path) as partial:
        picture.save(partial)


def draw_picture(
    scene: Scene,
    reading: Frame | Cloud | None = None,
    answers: Sequence[Answer] = (),
    mask: Array | None = None,
    width_px: int = 1100,
) -> Array:
    """RGB. Targets are green, and the objects that a question is about are amber. `mask` tints a frame's instances."""
    image, camera, scene_to_camera = backdrop(scene, reading, width_px)
    palette = {item.id: _colour_of(item.id) for item in scene.objects if item.label not in UNBOXED}
    if mask is not None and mask.ndim == 2:
        mask = cv2.resize(mask, (camera.width, camera.height), interpolation=cv2.INTER_NEAREST)
        for id_, colour in palette.items():
            image[mask == id_] = image[mask == id_] * 0.65 + np.multiply(colour, 0.35)
    marks = _marks(answers)
    labels = []
    for item in sorted(scene.objects, key=lambda item: item.id in marks):
        if item.id in marks or item.id in palette:
            colour, numbers = marks.get(item.id, (MUTED if answers else palette.get(item.id, MUTED), ""))
            corner = _draw_box(image, camera, item.box.transformed(scene_to_camera), colour, 3 if numbers else 1)
            if corner is not None:
                labels.append((corner, f"{numbers if len(answers) > 1 else ''}{item.label}", colour))
    return _write(image, labels, answers)


def _colour_of(id_: int) -> Colour:
    """Hues a golden angle apart, so that neighbouring ids differ."""
    hsv = np.array([[[id_ * 68.75 % 180, 150, 255]]], np.uint8)
    return tuple(cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)[0, 0].tolist())


def _marks(answers: Sequence[Answer]) -> dict[int, tuple[Colour, str]]:
    """For each object that an answer picks out, its colour and the numbers of those answers."""
    marks: dict[int, tuple[Colour, str]] = {}
    for number, answer in enumerate(answers, 1):
        chosen = [answer.target] if answer.target else []
        if answer.status is Status.CONFLICT:
            chosen = list(answer.candidates[:2])  # what was said, and what was pointed at
        elif answer.status is Status.AMBIGUOUS:
            chosen = [c for c in answer.candidates if c.score >= RIVAL_SHARE * answer.candidates[0].score]
        for candidate in chosen:
            colour, numbers = marks.get(candidate.id, (CANDIDATE, ""))
            marks[candidate.id] = (TARGET if answer.target else colour, f"{numbers}{number}. ")
    return marks


def _draw_box(image: Array, camera: Camera, box: Box, colour: Colour, thickness: int) -> Array | None:
    """Draws a box that is in the optical frame, and returns where its label goes if any of it shows."""
    corners, drawn = box.corners(), []
    for edge in EDGES:
        near, far = sorted(corners[list(edge)], key=lambda corner: corner[2])
        if far[2] <= NEAR_M:
            continue
        if near[2] < NEAR_M:
            near = near + (far - near) * (NEAR_M - near[2]) / (far[2] - near[2])
        ends = camera.project([near, far]).clip(-1e6, 1e6).round().astype(int).tolist()
        visible, start, end = cv2.clipLine((0, 0, camera.width, camera.height), *ends)
        if visible:
            cv2.line(image, start, end, colour, thickness, cv2.LINE_AA)
            drawn += [start, end]
    return np.min(drawn, axis=0) if drawn else None


def _write(image: Array, labels: list[tuple[Array, str, Colour]], answers: Sequence[Answer]) -> Array:
    height, width = image.shape[:2]
    small, large = ImageFont.load_default(14), ImageFont.load_default(18)
    lines = []
    for number, answer in enumerate(answers, 1):
        lead = f"{number}. " if len(answers) > 1 else ""
        lines += [(line, MUTED) for line in _wrap(f'{lead}"{answer.sentence}"', large, width - 20)]
        colour = TARGET if answer.target else CANDIDATE
        lines += [(line, colour) for line in _wrap(f"{answer.status}: {answer.reply}", large, width - 20)]
    picture = Image.new("RGB", (width, height + LINE_PX * len(lines) + (12 if lines else 0)), INK)
    picture.paste(Image.fromarray(image))
    pen = ImageDraw.Draw(picture)
    for corner, text, colour in labels:
        length = small.getlength(text)
        x, y = min(corner[0], width - length - 6), max(corner[1] - 16, 0)
        pen.rectangle((x, y, x + length + 5, y + 16), colour)
        pen.text((x + 3, y), text, INK, small)
    for row, (line, colour) in enumerate(lines):
        pen.text((10, height + 6 + LINE_PX * row), line, colour, large)
    return np.array(picture)


def _wrap(text: str, font: ImageFont.FreeTypeFont | ImageFont.ImageFont, width_px: int) -> list[str]:
    lines = [""]
    for word in text[:MAX_CAPTION].split():
        if lines[-1] and font.getlength(lines[-1] + word) > width_px:
            lines.append("")
        lines[-1] += word + " "
    return lines
