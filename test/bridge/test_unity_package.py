import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from vil3drel.bridge import wire
from vil3drel.bridge.snapshot import VIEWS
from vil3drel.core.errors import InputError
from vil3drel.core.geometry import transform_points

PACKAGE = Path(__file__).resolve().parents[2] / "unity_bridge"
IMAGES = dict.fromkeys(VIEWS, (np.zeros((32, 48, 3), np.uint8), np.zeros((32, 48), np.float32)))

pytestmark = pytest.mark.skipif(not shutil.which("mcs"), reason="needs Mono: apt-get install mono-mcs")


@pytest.fixture(scope="module")
def exchange(tmp_path_factory):
    program = tmp_path_factory.mktemp("mono") / "exchange.exe"
    sources = [Path(__file__).with_name("Exchange.cs"), *PACKAGE.glob("Runtime/Wire/*.cs")]
    subprocess.run(["mcs", "-warnaserror", f"-out:{program}", *sources], check=True)
    return lambda data: subprocess.run(["mono", program], input=data, capture_output=True)


@pytest.mark.parametrize("command", [wire.Reset(wire.MAX_SEED, "only_gaze"), wire.Reply('"Größe"\t\\ 杯 🙂\n<b>')])
def test_commands_and_states_cross_between_python_and_c_sharp(exchange, command):
    snapshot = wire.decode_state(exchange(wire.encode_command(command)).stdout, IMAGES)
    heard = wire.Reset(snapshot.seed, snapshot.sentence) if snapshot.finished else wire.Reply(snapshot.sentence)
    assert heard == command
    assert (snapshot.time_s, snapshot.episode, snapshot.target, snapshot.phase) == (1.5, 3, 4, str(wire.CHANNEL_ID))
    assert snapshot.joints["head"] == pytest.approx((2e-7, 0.5, 1.6))


def test_an_object_projects_where_unitys_matrix_puts_it(exchange):
    snapshot = wire.decode_state(exchange(wire.encode_command(wire.Reset(0))).stdout, IMAGES)
    frame, (mug,) = snapshot.frames["exo"], snapshot.objects
    x, y, z = -0.5, 0.25, -2  # the mug in Unity's view space, which looks down -z
    clip_x, clip_y = (x + 0.25 * z) / -z, (1.5 * y + 0.5 * z) / -z
    pixel = frame.camera.project(transform_points(np.linalg.inv(frame.camera_to_world), mug.box.center))
    assert pixel == pytest.approx(((1 + clip_x) * 24 - 0.5, (1 - clip_y) * 16 - 0.5), abs=1e-4)
    assert np.ptp(mug.box.corners(), axis=0) == pytest.approx((0.1, 0.3, 0.2), abs=1e-6)


def test_both_ends_refuse_another_version(exchange):
    assert b"speaks version 2" in exchange(b"2\treset\t0\t").stderr
    with pytest.raises(InputError, match="speaks version 2"):
        wire.decode_state(b'{"version": 2}', IMAGES)


def test_the_package_parses_and_every_asset_has_its_meta_file():
    subprocess.run(["mcs", "-langversion:7.2", "--parse", *PACKAGE.rglob("*.cs")], check=True)
    assets = {path for path in PACKAGE.glob("Runtime/**/*") if path.suffix != ".meta"}
    assert {path.with_suffix("") for path in PACKAGE.glob("Runtime/**/*.meta")} == assets
