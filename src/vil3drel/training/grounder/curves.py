"""A picture of a run's loss and held-out accuracy, over all its starts."""

import csv
from pathlib import Path

from matplotlib.figure import Figure


def draw_curves(run: Path) -> None:
    series: dict[str, dict[int, float]] = {}
    for path in sorted(run.glob("logs/*/metrics.csv"), key=lambda path: path.stat().st_mtime):
        with path.open(encoding="utf-8") as file:
            for row in csv.DictReader(file):
                for name, value in row.items():
                    if value and name not in ("step", "epoch"):
                        series.setdefault(name, {})[int(row["step"])] = float(value)
    figure = Figure(figsize=(10, 4), layout="constrained")
    loss, accuracy = figure.subplots(1, 2)
    for name, points in series.items():
        axes = loss if name == "loss" else accuracy
        axes.plot(*zip(*sorted(points.items()), strict=True), "-" if name == "loss" else "o-", label=name)
        axes.legend()
    loss.set(xlabel="step", title="Training loss")
    accuracy.set(xlabel="step", title="Held-out accuracy")
    figure.savefig(run / "curves.png")
