"""A peer whose scene is stated and ray-cast in Unity's own conventions, with none of the product's conversions.

Run it as a simulator: marker_peer.py [FAULT] --mlagents-port N.
"""

import json
import os
import sys
import time
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from vil3drel.bridge import peer, wire
from vil3drel.bridge.snapshot import Snapshot
from vil3drel.core.frame import Camera, Frame

WIDTH, HEIGHT, FOCAL = 240, 160, 200.0
RADIUS = 0.06
# Red is on the left of the exo camera, which looks along z.
BALLS = {"red": (-0.3, 0.8, 1.0), "blue": (0.25, 0.9, 1.1)}
# Positions, and Unity's Euler angles.
CAMERAS = {"ego": ((0.1, 1.5, 2.0), (30, 185, 6)), "exo": ((0, 1.2, 0), (20, 0, 0)), "top": ((0, 2.1, 1), (90, 25, 0))}


def unity_rotation(x, y, z):
    return Rotation.from_euler("zxy", (z, x, y), degrees=True)


def render(position, angles):
    rows, columns = np.mgrid[:HEIGHT, :WIDTH] + 0.5
    local = np.stack([(columns - WIDTH / 2) / FOCAL, (HEIGHT / 2 - rows) / FOCAL, np.ones_like(rows)], axis=-1)
    rays = local @ unity_rotation(*angles).as_matrix().T
    color, depth = np.zeros((HEIGHT, WIDTH, 3), np.uint8), np.zeros((HEIGHT, WIDTH), np.float32)
    for channel, centre in zip((0, 2), BALLS.values(), strict=True):
        offset = np.subtract(centre, position)
        a, b = (rays**2).sum(-1), rays @ offset
        discriminant = b**2 - a * (offset @ offset - RADIUS**2)
        hit = discriminant > 0
        depth[hit], color[hit, channel] = (b[hit] - np.sqrt(discriminant[hit])) / a[hit], 255
    return Frame(depth, color, Camera(FOCAL, FOCAL, WIDTH / 2 - 0.5, HEIGHT / 2 - 0.5, WIDTH, HEIGHT), np.eye(4))


def ball_centre(frame, channel):
    """In the frame's world, by fitting a sphere to the pixels of one colour."""
    points = frame.camera.unproject(frame.depth_m)[frame.color[..., channel] > 128]
    points = points @ frame.camera_to_world[:3, :3].T + frame.camera_to_world[:3, 3]
    return np.linalg.lstsq(np.c_[2 * points, np.ones(len(points))], (points**2).sum(1), rcond=None)[0][:3]


def in_unity_axes(snapshot, encode=wire.encode_state):
    state = json.loads(encode(snapshot))
    for view, (position, angles) in CAMERAS.items():
        state["cameras"].get(view, {}).update(position=position, rotation=unity_rotation(*angles).as_quat().tolist())
    state["joints"] = {"head": CAMERAS["ego"][0]}
    box = {"size": [2 * RADIUS] * 3, "rotation": [0, 0, 0, 1]}
    state["objects"] = [{"id": i, "label": name, "center": at, **box} for i, (name, at) in enumerate(BALLS.items())]
    return json.dumps(state).encode()


class Markers:
    def __init__(self, fault=""):
        self.fault, self.steps = fault, 0
        frames = {view: render(*place) for view, place in CAMERAS.items() if (fault, view) != ("no-top", "top")}
        self.now = Snapshot(0, 0, 0, frames, phase="hold", target=0)

    def reset(self, seed, setting):
        self.steps = 0
        self.now = replace(self.now, episode=self.now.episode + 1, seed=seed, setting=setting, sentence="")
        return self.step("")

    def step(self, reply):
        self.steps += 1
        if self.steps == 3 and self.fault == "die":
            os._exit(9)
        if self.steps == 3 and self.fault == "hang":
            time.sleep(600)
        sentence = f"you said {reply}" if reply else "the red ball" if self.steps == 2 else self.now.sentence
        self.now = replace(self.now, time_s=self.now.time_s + 1 / 15, sentence=sentence)
        return self.now


if __name__ == "__main__":
    mode = sys.argv[1]
    wire.encode_state = in_unity_axes
    peer.play(Markers(mode), int(sys.argv[-1]), channels_first="chw" in mode, png="floats" not in mode)
