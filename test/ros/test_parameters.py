from dataclasses import fields
from difflib import get_close_matches
from pathlib import Path

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from vil3drel.perception.config import PerceptionConfig
from vil3drel.ros.grounder_node import GrounderSettings
from vil3drel.ros.parameter_file import ALIKE
from vil3drel.ros.perception_node import PerceptionSettings

NAMES = {entry.name for kind in (GrounderSettings, PerceptionSettings, PerceptionConfig) for entry in fields(kind)}


def test_no_parameter_passes_for_a_misspelling_of_another():
    """A file's `/**` section gives each node the parameters of them all."""
    assert not [name for name in NAMES if get_close_matches(name, NAMES - {name}, 1, ALIKE)]


def test_the_manual_has_every_parameter():
    manual = (Path(__file__).parents[2] / "docs" / "ros.md").read_text()
    assert not [name for name in NAMES if f"`{name}`" not in manual]
