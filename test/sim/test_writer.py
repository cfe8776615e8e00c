import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
import trimesh
from PIL import Image

from vil3drel.core.errors import InputError
from vil3drel.inputs.frame_folder import frame_folders, read_frame
from vil3drel.sim.dataset.config import DatasetConfig
from vil3drel.sim.dataset.writer import write_dataset

SMALL = DatasetConfig(10, 3, width=96, height=64, views=("ego", "exo"), settings=("wrongGesture",), noise=True)
FLAGS = "--scenes 10 --seed 3 --size 96x64 --views ego,exo --settings wrongGesture --noise --no-report"
COMMAND = [sys.executable, "-m", "vil3drel", "simulate", *FLAGS.split()]


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def unshared(*options):
    """A command prefix for namespaces of our own."""
    prefix = ["unshare", "--map-root-user", *options]
    if not shutil.which("unshare") or subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("this system allows no user namespaces")
    return prefix


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture(scope="module")
def whole(renderer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    write_dataset(SMALL, folder, workers=1)
    return contents(folder)


def test_a_killed_run_goes_on_to_the_same_files_with_any_number_of_workers(whole, tmp_path):
    with subprocess.Popen([*COMMAND, "--out", tmp_path, "--workers", "2"]) as run:
        wait_for(lambda: (tmp_path / "scene_0000000").exists() or run.poll() is not None)
        run.send_signal(signal.SIGSTOP)
        children = [
            pid for task in Path(f"/proc/{run.pid}/task").iterdir() for pid in (task / "children").read_text().split()
        ]
        try:
            with pytest.raises(InputError, match="another run is writing"):
                write_dataset(SMALL, tmp_path)
        finally:
            run.kill()
    assert len(children) >= 2
    wait_for(lambda: not any(map(alive, children)))
    (tmp_path / ".partial-scene_0000009/wrongGesture").mkdir(parents=True, exist_ok=True)
    assert 0 < write_dataset(SMALL, tmp_path, workers=3) < 10
    assert contents(tmp_path) == whole


def test_a_dataset_can_be_extended_but_not_mixed_with_another(whole, tmp_path):
    assert write_dataset(SMALL.changed(scenes=2), tmp_path, workers=1) == 2
    before = contents(tmp_path)
    with pytest.raises(InputError, match="holds another dataset: its seed is 3, not 4"):
        write_dataset(SMALL.changed(seed=4), tmp_path)
    assert contents(tmp_path) == before
    assert write_dataset(SMALL.changed(scenes=3), tmp_path, workers=1) == 1
    assert contents(tmp_path).items() <= whole.items()
    assert "Creative Commons Attribution" in (tmp_path / "CREDITS.txt").read_text(encoding="utf-8")


def test_a_folder_with_other_files_is_left_alone(furniture, tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    run = subprocess.run([*COMMAND, "--out", tmp_path], capture_output=True, text=True)
    assert run.returncode == 2 and "holds other files, such as thesis.tex" in run.stderr
    assert contents(tmp_path) == {"thesis.tex": b"mine"}


def test_a_full_disk_is_named_and_loses_nothing(whole, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    script = (
        'mount -t tmpfs -o size=300k none "$0" && { "$@" --out "$0" --workers 1; s=$?; cp -a "$0" "$0.kept"; exit $s; }'
    )
    run = subprocess.run([*unshared("--mount"), "sh", "-c", script, disk, *COMMAND], capture_output=True, text=True)
    assert run.returncode == 2 and "the disk is full" in run.stderr and len(run.stderr.splitlines()) == 1
    kept = tmp_path / "disk.kept"
    assert contents(kept).items() <= whole.items()
    assert 0 < write_dataset(SMALL, kept, workers=1) < 10
    assert contents(kept) == whole


CLUSTER = """
import fcntl, socket, struct, subprocess, sys
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))  # SIOCSIFFLAGS: bring loopback up
import ray
cluster = ray.init("local", num_cpus=2, include_dashboard=False, object_store_memory=100_000_000, _temp_dir=sys.argv[1])
status = subprocess.run([*sys.argv[2:], "--ray", cluster.address_info["address"]]).returncode
ray.shutdown()
sys.exit(status)
"""


def test_a_ray_cluster_makes_the_same_files(whole, tmp_path):
    pytest.importorskip("ray")
    # Ray tries a public address to learn its own, so it runs where there is only loopback.
    prefix = unshared("--net", "--pid", "--fork", "--kill-child", "--mount-proc")
    with TemporaryDirectory() as sockets:  # their paths must be short
        command = [*prefix, sys.executable, "-c", CLUSTER, sockets, *COMMAND, "--out", tmp_path]
        subprocess.run(command, check=True, timeout=400, env=os.environ | {"RAY_USAGE_STATS_ENABLED": "0"})
    assert contents(tmp_path) == whole


def test_video_has_frames_boxes_and_poses_that_move_with_the_head(renderer, tmp_path):
    config = SMALL.changed(
        scenes=1, views="ego", settings="bothGazeGesture", video=True, video_depth=True, skeleton=True
    )
    write_dataset(config.changed(clouds=True), tmp_path, workers=1)
    setting = tmp_path / "scene_0000000/bothGazeGesture"
    motion = json.loads((setting / "motion.json").read_text())["frames"]
    frames = frame_folders(setting / "ego_view/video")
    tracks = json.loads((setting / "ego_view/video/bounding_boxes.json").read_text())
    assert len(frames) == len(motion) == len(list((setting / "ego_view/video_skeletal").iterdir())) > 45
    assert np.diff([frame["time_s"] for frame in motion]) == pytest.approx(1 / 15, abs=1e-4)
    held = tracks["keyframes_start"]
    assert (motion[held - 1]["phase"], motion[held]["phase"]) == ("stroke", "hold")
    assert np.allclose(read_frame(frames[held]).camera_to_world, motion[held]["ego_camera_to_world"], atol=1e-4)
    assert not np.allclose(motion[0]["ego_camera_to_world"], motion[held]["ego_camera_to_world"], atol=0.1)
    mask = np.asarray(Image.open(frames[held] / "instances.png"))
    for track in tracks["list_bounding_boxes"]:
        start, end = track["bounding_boxes"][2 * held : 2 * held + 2]
        y, x = np.nonzero(mask == track["object_id"])
        expected = (x.min(), y.max() + 1, x.max() + 1, y.min()) if len(x) else (-1,) * 4
        assert (start["x"], start["y"], end["x"], end["y"]) == expected
    still = setting / "ego_view/canonical_frame"
    cloud = trimesh.load(still / "cloud.ply")
    assert len(cloud.vertices) == (read_frame(still).depth_m > 0).sum()
    assert np.percentile(cloud.vertices[:, 2], 5) == pytest.approx(0, abs=0.03)
