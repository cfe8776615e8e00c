"""Trains the head direction network on simulated people: `python -m vil3drel.training.head_direction FILE`.

The held-out avatars are used only for the error that it prints.
"""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor

from vil3drel.core.files import atomic_path
from vil3drel.core.frame import Frame
from vil3drel.networks.head_direction import METADATA, HeadDirection
from vil3drel.perception.people.facing import head_crop
from vil3drel.sim.cameras import Shot
from vil3drel.sim.noise import with_sensor_noise
from vil3drel.sim.people.avatar import AVATARS, HELD_OUT, SIDES, load_avatar
from vil3drel.sim.people.posing import AHEAD, Body, Stance, facing
from vil3drel.sim.renderer import Renderer
from vil3drel.sim.tabletop import empty_tabletop

VIEWS_OF_A_POSE, POSES_IN_A_ROOM = 5, 20
BATCH = 64


def make_examples(poses: int, avatars: Sequence[str], seed: int) -> tuple[Tensor, Tensor]:
    """Crops, and the true directions along the crops' axes."""
    renderer, rng = Renderer(), np.random.default_rng(seed)
    crops, directions = [], []
    for index in range(poses):
        if index % POSES_IN_A_ROOM == 0:
            stage = replace(empty_tabletop(rng).stage, furniture=())
        head = np.array([rng.uniform(-1.0, 1.0), rng.uniform(-0.3, 1.25)])
        trunk = head * rng.uniform(0, (0.8, 0.35)) + rng.normal(0, (0.15, 0.05))
        body = Body(load_avatar(str(rng.choice(avatars))), Stance(0, 0.3, rng.uniform(-np.pi, np.pi)), trunk, head)
        for side in SIDES:
            body.set_arm(side, body.hanging_wrist(side))
        mesh, ahead = body.mesh(), body.turn("head") @ AHEAD
        centre = body.between_eyes - 0.07 * ahead + (0, 0, 0.015)
        for _ in range(VIEWS_OF_A_POSE):
            bearing = rng.normal(0, 0.6) if rng.random() < 0.85 else rng.uniform(-np.pi, np.pi)
            distance = rng.uniform(1.2, 2.2)
            away = body.upright @ facing(bearing, rng.uniform(-0.35, 0.5)) @ AHEAD
            shot = Shot.looking(centre + distance * away, centre, np.degrees(0.4 / distance))
            frame = renderer.render(stage, shot, (int(rng.integers(3, 9)) * 16,) * 2, mesh).frame
            to_optical = shot.camera_to_world[:3, :3].T
            for seen in (frame, _degraded(frame, rng)):
                crop, axes = head_crop(seen, shot.to_optical(centre + rng.normal(0, 0.009, 3)), to_optical[:, 2])
                crops.append(crop)
                directions.append(axes @ to_optical @ ahead)
    renderer.close()
    return torch.tensor(np.array(crops)), torch.tensor(np.array(directions), dtype=torch.float32)


def _degraded(frame: Frame, rng: np.random.Generator) -> Frame:
    """As real cameras give it: noisy, often smoothed across edges, and at times with the crown out of view."""
    noisy = with_sensor_noise(frame, rng)
    depth, size = noisy.depth_m, frame.camera.width
    if rng.random() < 0.6:
        backdrop = frame.depth_m[size // 2, size // 2] + rng.uniform(0.25, 1.0)
        depth = cv2.GaussianBlur(np.minimum(frame.depth_m, backdrop), (0, 0), rng.uniform(0.005, 0.04) * size)
        depth += cv2.resize(rng.normal(0, 0.008, (8, 8)), (size, size), interpolation=cv2.INTER_CUBIC)
    if rng.random() < 0.3:
        depth[: int(rng.uniform(0.25, 0.52) * size)] = 0
    return replace(noisy, depth_m=depth)


def _varied(crops: Tensor, directions: Tensor) -> tuple[Tensor, Tensor]:
    """Six avatars are few, so looks are made unreliable: other contrasts, blotches for glasses, or no colour."""
    count = len(crops)
    mirrored = torch.rand(count) < 0.5
    crops = torch.where(mirrored[:, None, None, None], crops.flip(3), crops)
    directions = directions * torch.where(mirrored[:, None], torch.tensor([-1.0, 1, 1]), 1)
    gain = torch.rand(count, 2, 1, 1).mul(1.4).add(0.3) * (torch.rand(count, 2, 1, 1) > 0.15)
    blotches = torch.nn.functional.interpolate(torch.randn(count, 2, 6, 6), crops.shape[2:], mode="bilinear")
    looks = crops[:, 2:] * gain + 0.4 * torch.rand(count, 1, 1, 1) * blotches * crops[:, :1] * (gain > 0)
    return torch.cat([crops[:, :2], looks], dim=1), directions


def fit(crops: Tensor, directions: Tensor, steps: int) -> HeadDirection:
    torch.manual_seed(0)
    network = HeadDirection()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=steps)
    for _ in range(steps):
        chosen = torch.randint(len(crops), (BATCH,))
        inputs, wanted = _varied(crops[chosen], directions[chosen])
        vectors = network(inputs)
        kappa = vectors.norm(dim=1)
        # The negative log of the von Mises-Fisher density.
        loss = (kappa - (vectors * wanted).sum(1) - kappa.log() + torch.log1p(-torch.exp(-2 * kappa))).mean()
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 5.0)
        optimiser.step()
        schedule.step()
    return network.eval()


def train(path: Path, poses: int = 1600, steps: int = 8000) -> float:
    """Writes the weights, and returns the median error on the held-out avatars, in degrees."""
    network = fit(*make_examples(poses, [name for name in AVATARS if name not in HELD_OUT], seed=0), steps)
    with atomic_path(path) as partial:
        save_file(network.state_dict(), partial, METADATA)
        partial.chmod(0o644)
    crops, directions = make_examples(max(1, poses // 20), HELD_OUT, seed=1)
    with torch.no_grad():
        return float(torch.cosine_similarity(network(crops), directions).clamp(-1, 1).acos().rad2deg().median())


if __name__ == "__main__":
    print(f"median error on held-out avatars: {train(Path(sys.argv[1])):.1f} degrees")
