"""Pictures of simulated episodes, as a sheet and as an animation."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from vil3drel.core.answer import Answer
from vil3drel.core.cues import Cues
from vil3drel.core.files import atomic_path
from vil3drel.core.frame import Frame
from vil3drel.core.geometry import Array, transform_points
from vil3drel.core.scene import Scene, SceneObject
from vil3drel.viz.picture import INK, draw_picture

WIDTH_PX, CAPTION_PX = 640, 84
RAY_COLOUR, RAY_LENGTH_M = (255, 115, 25), 0.35
MAX_SHOWN_SIZE_M = 0.6  # the boxes of furniture would hide those of the things on the table
MIN_SHOWN_NAME = 0.5  # a doubtful name is usually a fragment's


def draw_still(frame: Frame, scene: Scene, people: Sequence[Cues], answer: Answer | None) -> Array:
    """Always of one size: the view with its boxes and pointing rays, over the sentence and the reply."""
    assert frame.color is not None and frame.camera_to_world is not None
    color = frame.color.copy()
    for head, fingertip in ((np.array(cues.head), cues.fingertip) for cues in people if cues.fingertip):
        ahead = (fingertip - head) * RAY_LENGTH_M / np.linalg.norm(fingertip - head)
        ends = transform_points(np.linalg.inv(frame.camera_to_world), [fingertip, fingertip + ahead])
        if ends[:, 2].min() > 0:
            start, end = frame.camera.project(ends).round().astype(int).tolist()
            cv2.line(color, start, end, RAY_COLOUR, 2, cv2.LINE_AA)
    leading = [candidate.id for candidate in answer.candidates[: 1 if answer.target else 2]] if answer else []
    shown = (item for item in scene.objects if _worth_a_label(item) or item.id in leading)
    small = replace(scene, objects=tuple(shown))
    picture = draw_picture(small, replace(frame, color=color), [answer] if answer else [], width_px=WIDTH_PX)
    still = np.full((WIDTH_PX * frame.camera.height // frame.camera.width + CAPTION_PX, WIDTH_PX, 3), INK, np.uint8)
    still[: len(picture)] = picture[: len(still)]
    return still


def _worth_a_label(item: SceneObject) -> bool:
    return max(item.box.size) < MAX_SHOWN_SIZE_M and any(share >= MIN_SHOWN_NAME for _, share in item.names)


def save_sheet(path: Path, stills: Sequence[Array], columns: int = 2) -> None:
    cells = [*stills, *[np.full_like(stills[0], INK)] * (-len(stills) % columns)]
    sheet = np.vstack([np.hstack(cells[start : start + columns]) for start in range(0, len(cells), columns)])
    with atomic_path(path) as partial:
        Image.fromarray(sheet).save(partial)


def save_animation(path: Path, episodes: Sequence[Sequence[tuple[Array, float]]]) -> None:
    """A GIF of (still, seconds). One palette an episode keeps its background unchanged, and so the file small."""
    images, durations_ms = [], []
    for stills in episodes:
        sample = np.vstack([still for still, _ in stills[:: -max(len(stills) // 4, 1)]])
        palette = Image.fromarray(sample).quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=2)
        images += [Image.fromarray(still).quantize(palette=palette, dither=Image.Dither.NONE) for still, _ in stills]
        durations_ms += [round(1000 * seconds) for _, seconds in stills]
    with atomic_path(path) as partial:
        images[0].save(partial, save_all=True, append_images=images[1:], duration=durations_ms, loop=0, optimize=True)
