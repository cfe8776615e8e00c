import pytest

from vil3drel.core.errors import SetupError
from vil3drel.sim.dataset.config import DatasetConfig
from vil3drel.sim.dataset.writer import write_dataset
from vil3drel.sim.models.furniture import entry
from vil3drel.sim.renderer import Renderer
from vil3drel.sim.trial import trial


@pytest.fixture(scope="session")
def furniture():
    try:
        entry("scopia:toaster")
    except SetupError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def renderer(furniture):
    try:
        return Renderer()
    except SetupError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def trials(furniture):
    return [trial(3, index) for index in range(12)]


@pytest.fixture(scope="session")
def dataset(renderer, tmp_path_factory):
    """Three small scenes in every setting and view. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("sim") / "dataset"
    write_dataset(DatasetConfig(scenes=3, seed=3, width=240, height=160, skeleton=True), folder, workers=1)
    return folder
