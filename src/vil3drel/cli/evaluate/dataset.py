"""`vil3drel evaluate dataset`."""

from pathlib import Path
from statistics import mean, median
from typing import Annotated

import typer

FAULTS_SHOWN = 20


def command(folder: Annotated[Path, typer.Argument(help="A dataset from `vil3drel simulate`.")]) -> None:
    """Check a simulated dataset against CAESAR's constraints, and measure its biases. Exits with 1 on a fault."""
    from vil3drel.evaluation.dataset_audit import audit_dataset

    audit = audit_dataset(folder)
    print(
        f"{audit.scenes} scenes, {len(audit.categories)} categories, {audit.sentences} sentences, {audit.masks} masks"
    )
    print(f"{len(audit.faults)} faults", *audit.faults[:FAULTS_SHOWN], sep="\n  ")
    if audit.misses_deg:
        print(f"median miss of the head ray: {median(audit.misses_deg):.2f} degrees, of {len(audit.misses_deg)}")
    for view, sides in audit.left_says_left.items():
        print(f'said "left" and in the left half of the {view} view: {mean(sides):.1%} of {len(sides)}')
    for task, accuracy in audit.text_only.items():
        print(f"text-only classifier, {task}: {accuracy:.1%}")
    raise typer.Exit(1 if audit.faults else 0)
