import os
import signal
from pathlib import Path

import pytest

from vil3drel.ros.isolation import isolate

isolate()
signal.signal(signal.SIGINT, signal.default_int_handler)  # if it stayed ignored, children would inherit that
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"  # otherwise rclpy sends a number of the wrong type as garbage


@pytest.fixture(scope="session")
def data_dir():
    """Real public data, which is no part of the repository."""
    folder = Path(os.environ.get("VIL3DREL_DATA") or Path(__file__).resolve().parents[2] / "shared" / "data")
    if not folder.is_dir():
        pytest.skip("no real data here; VIL3DREL_DATA names its folder")
    return folder
