"""Draws the simulator's pictures in docs/images."""

from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from PIL import Image, ImageDraw

from vil3drel.sim.cameras import Shot
from vil3drel.sim.dataset.config import DatasetConfig
from vil3drel.sim.dataset.reader import read_dataset
from vil3drel.sim.dataset.report import contact_sheet
from vil3drel.sim.dataset.writer import write_dataset
from vil3drel.sim.renderer import Renderer
from vil3drel.sim.room import room
from vil3drel.sim.settings import Setting
from vil3drel.sim.skeleton import draw_skeleton
from vil3drel.sim.tabletop import tabletop
from vil3drel.sim.trial import Script, trial

IMAGES = Path(__file__).parents[1] / "docs" / "images"
TILE = (400, 270)


def gesture_strip(renderer: Renderer) -> np.ndarray:
    shown = trial(7, 3, Script(avatar="red-top", hand="right"))
    rest, prepared, struck, held, fallen = shown.timing.ends
    stance = shown.at().performance.stance
    side = Shot.looking((-2.1, -0.1, 1.5), (stance.x, stance.y - 0.36, 1.17), 22)
    tiles = []
    for t in (
        0,
        prepared - 0.01,
        (prepared + struck) / 2,
        shown.timing.still_s,
        (held + fallen) / 2 + 0.1,
        fallen + rest,
    ):
        moment = shown.at(t)
        tile = Image.fromarray(renderer.render(shown.stage, side, (200, 230), moment.mesh, antialias=True).frame.color)
        ImageDraw.Draw(tile).text((6, 4), moment.phase, "black", font_size=15)
        tiles.append(np.asarray(tile))
    return np.hstack(tiles)


def other_views(renderer: Renderer) -> np.ndarray:
    table, place, shown = tabletop(21, cluttered=True), room(5), trial(7, 3)
    clutter = renderer.render(table.stage, table.near, TILE, antialias=True)
    depth_m = renderer.render(table.stage, table.near, TILE, noise=np.random.default_rng(0)).frame.depth_m
    depth = cv2.applyColorMap(cv2.convertScaleAbs(depth_m - 0.6, alpha=130), cv2.COLORMAP_TURBO)[..., ::-1]
    ids = np.random.default_rng(1).integers(40, 256, (256, 3), np.uint8)[clutter.instances]
    shots = (Shot.looking((1.6, -1.6, 2.5), (0, 0, 0.5), 75), place.tour()[0])
    rooms = [renderer.render(place.stage, shot, TILE, antialias=True).frame.color for shot in shots]
    bones = draw_skeleton(shown.at().skeleton, Shot.looking((-1.5, -0.6, 1.3), (0, 0.8, 0.9), 55), TILE)
    return np.vstack(
        [np.hstack([clutter.frame.color, depth * (depth_m[..., None] > 0), ids]), np.hstack([*rooms, bones])]
    )


def main() -> None:
    settings, renderer = (Setting.BOTH_GAZE_GESTURE, Setting.WRONG_GAZE_GESTURE), Renderer()
    with TemporaryDirectory() as folder:
        config = DatasetConfig(2, 9, settings=settings, antialias=True)
        write_dataset(config, Path(folder), workers=1)
        recordings = list(read_dataset(Path(folder)))
        sheet = contact_sheet([(recordings[0], settings[0]), (recordings[1], settings[1])])
    Image.fromarray(np.vstack([np.asarray(sheet), gesture_strip(renderer)])).save(IMAGES / "simulator.jpg", quality=88)
    Image.fromarray(other_views(renderer)).save(IMAGES / "simulator_views.jpg", quality=88)


if __name__ == "__main__":
    main()
