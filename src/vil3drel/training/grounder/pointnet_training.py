"""Pretrains a student's PointNet++ to classify objects. It then stays fixed, so each object is encoded only once."""

import math
from pathlib import Path

import numpy as np
import torch
from rich.progress import track
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from vil3drel.core.files import atomic_path
from vil3drel.core.geometry import Array
from vil3drel.grounding.scene_arrays import SceneArrays
from vil3drel.networks.grounder.blocks import mlp
from vil3drel.networks.grounder.pointnet import FEATURE_WIDTH, PointNet
from vil3drel.training.corpus.records import Corpus
from vil3drel.training.grounder.recorded import class_numbers

BATCH, CLASSES, LEARNING_RATE = 64, 607, 1e-3


def _clouds(corpus: Corpus, scan: str) -> Tensor:
    return torch.as_tensor(SceneArrays.of_scene(corpus.scenes[scan], None, clouds=True).clouds)


def _augmented(clouds: Tensor) -> Tensor:
    """Each cloud turned about z, with its points in another order."""
    turn = torch.polar(torch.ones(len(clouds), 1), 2 * math.pi * torch.rand(len(clouds), 1)).to(clouds.device)
    xy = torch.view_as_real(torch.complex(clouds[..., 0], clouds[..., 1]) * turn)
    return torch.cat([xy, clouds[..., 2:]], -1)[:, torch.randperm(clouds.shape[1])]


def pretrain(pointnet: PointNet, corpus: Corpus, steps: int, saved: Path, device: torch.device) -> None:
    """Trains and saves the weights, or loads those that an earlier start of this run saved."""
    if saved.exists():
        pointnet.load_state_dict(load_file(saved))
        return
    numbers = class_numbers(corpus, CLASSES)
    scans = [scan for scan, scene in corpus.scenes.items() if corpus.part_of(scan) == "train" and scene.objects]
    clouds = torch.cat([_clouds(corpus, scan).half() for scan in scans])
    classes = torch.tensor([numbers.get(o.label, -1) for scan in scans for o in corpus.scenes[scan].objects])
    classifier = (
        nn.Sequential(pointnet, mlp(FEATURE_WIDTH, FEATURE_WIDTH, CLASSES, 0.3)).to(device).requires_grad_(True)
    )
    optimizer = torch.optim.AdamW(classifier.parameters(), LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    for _ in track(range(steps), "Pretraining PointNet++"):
        chosen = torch.randint(len(clouds), (BATCH,))
        logits = classifier(_augmented(clouds[chosen].to(device).float()))
        nn.functional.cross_entropy(logits, classes[chosen].to(device), ignore_index=-1).backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    with atomic_path(saved) as partial:
        save_file(pointnet.requires_grad_(False).state_dict(), partial)


@torch.no_grad()
def encode_objects(pointnet: PointNet, corpus: Corpus, device: torch.device) -> dict[str, Array]:
    pointnet.to(device).eval()
    scans = [scan for scan, scene in corpus.scenes.items() if corpus.part_of(scan) != "test" and scene.objects]
    return {scan: np.asarray(pointnet(_clouds(corpus, scan).to(device)).cpu()) for scan in scans}
