"""Real pointing poses: which of the study's targets was meant, with each person left out of the fit in turn."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vil3drel.core.errors import InputError
from vil3drel.grounding.aiming import AimingModel, angular_error, fit_aiming, sight_axes

_PARTS = ("hmd", "indexFinger", "target")


@dataclass(frozen=True)
class AimingReport:
    """Shares of poses whose target was picked, and the fit to everyone."""

    poses: int
    targets: int
    plain_ray: float
    left_out: float
    by_person: tuple[float, ...]
    fitted: AimingModel


def evaluate_aiming(path: Path) -> AimingReport:
    """`path` is a CSV with `pid`, and X, Y and Z of `hmd`, `indexFinger` and `target` in Unity's axes."""
    try:
        table = np.genfromtxt(path, delimiter=",", names=True, encoding="utf-8-sig", ndmin=1)
        person = table["pid"]
        # Swapping y and z turns left-handed y-up axes into right-handed z-up ones.
        heads, tips, targets = (np.stack([table[part + axis] for axis in "XZY"], axis=1) for part in _PARTS)
    except (ValueError, IndexError) as error:
        raise InputError(f"{path} is not a table of pointing poses: {str(error).splitlines()[0]}") from error
    if len(np.unique(person)) < 2 or not np.isfinite([heads, tips, targets]).all():
        raise InputError(f"{path} needs poses of at least two people, and a number in every cell")

    choices, meant = np.unique(targets.round(2), axis=0, return_inverse=True)
    meant = meant.ravel()
    axes, rays = sight_axes(choices - heads[:, None]), (tips - heads)[:, None]
    plain = np.linalg.norm(angular_error(axes, rays), axis=-1).argmin(1) == meant
    hits = []
    for left_out in np.unique(person)[:, None] == person:
        model = fit_aiming(heads[~left_out], tips[~left_out], targets[~left_out])
        hits.append(model.likelihood(axes[left_out], rays[left_out]).argmax(1) == meant[left_out])
    by_person = tuple(float(hit.mean()) for hit in hits)
    overall = float(np.concatenate(hits).mean())
    return AimingReport(len(meant), len(choices), plain.mean(), overall, by_person, fit_aiming(heads, tips, targets))
