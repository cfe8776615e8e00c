"""`vil3drel evaluate aiming`."""

from pathlib import Path
from typing import Annotated

import typer


def command(poses: Annotated[Path, typer.Argument(help="pointing_mocap.csv: final poses with their targets.")]) -> None:
    """Fit the model of human aiming error, and test it on people left out of the fit."""
    from vil3drel.evaluation.aiming import evaluate_aiming

    report = evaluate_aiming(poses)
    print(f"{report.poses} poses, {report.targets} targets, {len(report.by_person)} people")
    print(f"nearest to the plain head ray: {report.plain_ray:.1%}")
    print(f"error model, each person left out in turn: {report.left_out:.1%}")
    print("  by person:", " ".join(f"{share:.0%}" for share in report.by_person))
    print(f"fit to everyone: {report.fitted}")
