"""How real people miss what they point at: a likelihood over objects, and a sampler for simulated people.

The pointing ray runs from between the eyes through the fingertip. Its error is two angles, (to the right, up), as the
person sees them. Everything here is in a z-up frame, in metres and radians.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from vil3drel.core.geometry import Array


def sight_axes(directions: Array) -> Array:
    """For directions (..., 3), the unit vectors (..., 3, 3) whose rows are right, up and ahead."""
    ahead = directions / np.maximum(np.linalg.norm(directions, axis=-1, keepdims=True), 1e-9)
    x, y, z = ahead[..., 0], ahead[..., 1], ahead[..., 2]
    heading = np.arctan2(y, x)
    cos, sin = np.cos(heading), np.sin(heading)
    rows = np.stack([sin, -cos, np.zeros_like(x), -z * cos, -z * sin, np.hypot(x, y), x, y, z], axis=-1)
    return rows.reshape(*ahead.shape, 3)


def angular_error(axes: Array, ray: ArrayLike) -> Array:
    """How far `ray` is to the right of and above each line of sight, (..., 2). Its length is the angle between them."""
    local = (axes @ np.asarray(ray, dtype=float)[..., None])[..., 0]
    angle = np.arctan2(np.hypot(local[..., 0], local[..., 1]), local[..., 2])
    side = np.arctan2(local[..., 1], local[..., 0])
    return angle[..., None] * np.stack([np.cos(side), np.sin(side)], axis=-1)


@dataclass(frozen=True)
class AimingModel:
    """error ~ sum_k weights[k] N(bias + (0, rise * sin(elevation)), diag(spreads[k])^2).

    The components are careful, casual and wild aims. `rise` is there because people overshoot high targets.
    """

    weights: tuple[float, ...]
    spreads: tuple[tuple[float, float], ...]
    bias: tuple[float, float] = (0.0, 0.0)
    rise: float = 0.0

    def mean_error(self, axes: Array) -> Array:
        return np.asarray(self.bias) + axes[..., 2, 2:] * (0.0, self.rise)

    def component_densities(self, residual: Array, blur: ArrayLike = 0.0) -> Array:
        """(..., K), a steradian. `blur` (..., 2) is further variance: the target's extent, or the sensor's noise."""
        variance = np.square(self.spreads) + np.broadcast_to(blur, residual.shape)[..., None, :]
        distance = (residual[..., None, :] ** 2 / variance).sum(-1)
        return np.asarray(self.weights) * np.exp(-0.5 * distance) / (2 * np.pi * np.sqrt(variance.prod(-1)))

    def likelihood(self, axes: Array, ray: ArrayLike, blur: ArrayLike = 0.0) -> Array:
        """The density of `ray` for each target, whose line of sight is given by `sight_axes`."""
        return self.component_densities(angular_error(axes, ray) - self.mean_error(axes), blur).sum(-1)

    def sample(self, head: ArrayLike, target: ArrayLike, rng: np.random.Generator) -> Array:
        """The unit direction from the head along which a person who means `target` aims."""
        axes = sight_axes(np.subtract(target, head, dtype=float))
        spread = self.spreads[rng.choice(len(self.weights), p=np.divide(self.weights, sum(self.weights)))]
        error = self.mean_error(axes) + rng.normal(0.0, spread)
        angle = np.linalg.norm(error)
        return np.sinc(angle / np.pi) * error @ axes[:2] + np.cos(angle) * axes[2]


# Fitted to 1,215 poses of 9 people (Dalsgaard et al., "pointing-in-vr"); `vil3drel evaluate aiming` prints the fit.
POINTING = AimingModel(
    weights=(0.687, 0.301, 0.012),
    spreads=((0.0317, 0.028), (0.1061, 0.0897), (0.3245, 0.8418)),
    bias=(0.0486, 0.019),
    rise=0.0336,
)
# Assumed, not fitted: the head turns only roughly toward what the eyes look at, by about 5 degrees or, at times, 11.
GAZE = AimingModel(weights=(0.7, 0.3), spreads=((0.09, 0.09), (0.2, 0.2)))


def fit_aiming(heads: Array, fingertips: Array, targets: Array, steps: int = 200) -> AimingModel:
    """Maximum likelihood by expectation-maximisation, from poses (n, 3) whose targets are known."""
    axes = sight_axes(targets - heads)
    error = angular_error(axes, fingertips - heads)
    model = AimingModel((0.5, 0.4, 0.1), ((0.02, 0.02), (0.06, 0.06), (0.3, 0.3)))
    for _ in range(steps):
        residual = error - model.mean_error(axes)
        shares = model.component_densities(residual) + 1e-300
        shares /= shares.sum(1, keepdims=True)
        variance = shares.T @ residual**2 / shares.sum(0)[:, None]
        precision = shares @ (1 / variance)
        rise, up = np.polyfit(axes[:, 2, 2], error[:, 1], 1, w=np.sqrt(precision[:, 1]))
        right = np.average(error[:, 0], weights=precision[:, 0])
        spreads = tuple((across, along) for across, along in np.sqrt(variance).tolist())
        model = AimingModel(tuple(shares.mean(0).tolist()), spreads, (float(right), float(up)), float(rise))
    return model
