"""The regression behind perception's small fitted models."""

from collections.abc import Iterable

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from vil3drel.core.geometry import Array

Example = tuple[dict[str, float], bool]


def fit(data: Iterable[Example], prior: float = 1.0) -> dict[str, float]:
    """Log odds for each clue. `prior` is the precision of each standardised weight."""
    rows, labels = zip(*data, strict=True)
    values, signs = np.array([list(row.values()) for row in rows], float), 2 * np.array(labels) - 1
    precisions = prior * values.var(0)

    def loss(weights: Array) -> tuple[float, Array]:
        margins = signs * (values @ weights)
        slope = precisions * weights - (signs * expit(-margins)) @ values
        return precisions @ weights**2 / 2 - log_expit(margins).sum(), slope

    return dict(zip(rows[0], minimize(loss, np.zeros(len(precisions)), jac=True).x.round(2).tolist(), strict=True))
