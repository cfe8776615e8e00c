import importlib.util
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def markers():
    spec = importlib.util.spec_from_file_location("marker_peer", Path(__file__).with_name("marker_peer.py"))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
