"""Frame folders and object tables, as programs write them and as people type them."""

import json
import shutil
import struct
import zlib
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from vil3drel.core import limits
from vil3drel.core.cues import Cues
from vil3drel.core.errors import InputError
from vil3drel.core.frame import Camera
from vil3drel.inputs.cloud_file import read_cloud
from vil3drel.inputs.cloud_message import decode_cloud
from vil3drel.inputs.frame_folder import frame_folders, read_frame, write_frame
from vil3drel.inputs.messages import decode_colour
from vil3drel.inputs.object_table import read_table, write_table
from vil3drel.pipeline.load import load_scene
from vil3drel.pipeline.rehearsal import TABLE, THINGS, view_of_blocks

ROW = {"id": 3, "label": "night stand", "center": [1, 2, 0.3], "size": [0.5, 0.4, 0.6], "mean_rgb": [90, 60, 30]}


@pytest.fixture
def folder(made, tmp_path):
    write_frame(tmp_path / "frame", made)
    return tmp_path / "frame"


def edit(folder, **changes):
    path = folder / "camera.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def table(tmp_path, *rows):
    (tmp_path / "table.json").write_text(json.dumps({"objects": rows}))
    return read_table(tmp_path / "table.json")


def test_an_exact_frame_comes_back_unchanged(made, folder):
    assert np.abs(read_frame(folder).depth_m - made.depth_m).max() < 0.00051
    write_frame(folder, replace(made, stamp=1.7e9 + 0.25), exact=True)
    frame = read_frame(folder)
    assert np.array_equal(frame.depth_m, made.depth_m) and np.array_equal(frame.color, made.color)
    assert np.array_equal(frame.camera_to_world, made.camera_to_world)
    assert (frame.camera, frame.frame_id, frame.stamp) == (made.camera, "map", 1.7e9 + 0.25)


def test_other_spellings_of_a_frame_folder(folder):
    clean = read_frame(folder)
    Image.fromarray(np.where(clean.depth_m > 0, clean.depth_m, np.nan)).save(folder / "Depth.TIFF")
    (folder / "depth.png").unlink()
    (folder / "color.jpg").rename(folder / "RGB.JPEG")
    settings = {key.upper(): value for key, value in json.loads((folder / "camera.json").read_text()).items()}
    settings |= {"FX": str(settings["FX"]), "WIDTH": 320.0, "HEIGHT": None}
    (folder / "camera.json").write_bytes(json.dumps(settings, indent=1).replace("\n", "\r\n").encode("utf-8-sig"))
    frame = read_frame(folder)
    assert frame.camera == clean.camera and np.array_equal(frame.depth_m, clean.depth_m)


def test_a_depth_unit_is_honoured(folder):
    clean = read_frame(folder)
    edit(folder, depth_unit_m=0.0002)
    assert np.allclose(read_frame(folder).depth_m, clean.depth_m / 5)


@pytest.mark.parametrize("clean", ["made"], indirect=True)
def test_a_folder_with_unaligned_depth(made, folder, same_boxes):
    lens = Camera(210, 212, 141, 108, 280, 220)
    seen = view_of_blocks(TABLE + THINGS, (0.15, -0.9, 1.3), camera=lens)
    np.save(folder / "depth.npy", seen.depth_m)
    with pytest.raises(InputError, match="colour is 320x240 but depth is 280x220"):
        read_frame(folder)
    move = np.linalg.inv(made.camera_to_world) @ seen.camera_to_world
    edit(folder, depth_camera=vars(lens) | {"depth_to_color": move.tolist()})
    same_boxes(folder, iou=0.75)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"fx": None}, "camera.json: the camera has no fx"),
        ({"fx": 0}, "not calibrated"),
        ({"fy": "525,5"}, "fy must be a finite number"),
        ({"fx": 1.9, "fy": 1.9}, "must be in pixels"),
        ({"width": 640}, "intrinsics are for 640x240"),
        ({"camera_to_world": np.diag([1, 1, -1, 1]).tolist()}, "scales or mirrors"),
        ({"camera_to_world": [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [1, 2, 3, 1]]}, "transposed"),
        ({"depth_unit": 0.0002}, "'depth_unit', which should be 'depth_unit_m'"),
        ({"depth_scale": 5000}, "give depth_unit_m"),
        ({"version": 2}, "format version 2"),
    ],
)
def test_a_broken_camera_file(changes, cause, folder):
    edit(folder, **changes)
    with pytest.raises(InputError, match=cause):
        read_frame(folder)


def test_broken_images(made, folder):
    (folder / "color.jpg").write_bytes((folder / "color.jpg").read_bytes()[:2000])
    with pytest.raises(InputError, match=r"color\.jpg: the image is damaged"):
        read_frame(folder)
    Image.fromarray(made.color).save(folder / "depth.png")
    with pytest.raises(InputError, match=r"depth\.png: depth is an 8-bit"):
        read_frame(folder)


def test_a_sequence_is_in_numeric_order(folder, tmp_path):
    for name in ("frame10", "frame2", ".trash"):
        shutil.copytree(folder, tmp_path / "run" / name)
    (tmp_path / "run" / "notes").mkdir()
    assert [path.name for path in frame_folders(tmp_path / "run")] == ["frame2", "frame10"]


def test_a_table_holds_a_whole_scene(made, perceiver, tmp_path):
    scene = load_scene(replace(made, camera_to_world=None, stamp=12.5), perceiver)
    scene = replace(scene, people=(Cues((0, 0, 1.6), (0.5, 0, 1.4), None, 12.5, "a"),))
    write_table(tmp_path / "table.json", scene, with_points=True)
    again = load_scene(tmp_path / "table.json")
    assert again == scene and np.array_equal(again.objects[0].points, scene.objects[0].points)


def test_other_spellings_of_a_table(tmp_path):
    typed = {key.title(): value for key, value in ROW.items()} | {"Label": " Night_Stand", "Id": "3", "note": "mine"}
    (tmp_path / "typed.json").write_bytes(json.dumps([typed], indent=1).replace("\n", "\r\n").encode("utf-8-sig"))
    scene = read_table(tmp_path / "typed.json")
    assert scene == table(tmp_path, ROW) and scene.objects[0].names == (("night stand", 1.0),)
    assert table(tmp_path, ROW | {"label": "cafe\u0301 table"}).objects[0].label == "caf\u00e9 table"


def test_a_correction_by_hand_wins(tmp_path):
    detail = {"names": [{"name": "box", "probability": 0.6}], "colours": [{"rgb": [1, 2, 3], "share": 0.9}]}
    (item,) = table(tmp_path, ROW | detail).objects
    assert item.names == (("night stand", 1.0),) and item.colours == (((90, 60, 30), 1.0),)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"size": None}, r"objects\[1\]: the object has no size"),
        ({"label": None}, "has no label"),
        ({"center": [0, "n/a", 1]}, "center must be 3 finite numbers"),
        ({"mean_rgb": [0.3, 0.2, 0.1]}, "0 to 255"),
        ({"orientaton": [0, 0, 1, 0]}, "'orientaton', which should be 'orientation'"),
        ({"id": "mug-1"}, "id must be"),
        ({"id": 3}, "two objects have the id 3"),
    ],
)
def test_a_broken_table(changes, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        table(tmp_path, ROW, ROW | {"id": 4} | changes)


def test_a_table_in_millimetres_is_refused(tmp_path):
    with pytest.raises(InputError, match="must be in metres"):
        table(tmp_path, ROW | {"size": [500, 400, 600]})


def test_limits_refuse_before_any_large_allocation(messages, made, folder, tmp_path):
    header = b"IHDR" + struct.pack(">IIBBBBB", 9_000, 9_000, 16, 0, 0, 0, 0)
    stored = (folder / "depth.png").read_bytes()
    (folder / "depth.png").write_bytes(stored[:12] + header + struct.pack(">I", zlib.crc32(header)) + stored[33:])
    (tmp_path / "huge.ply").write_text(
        "ply\nformat ascii 1.0\nelement vertex 9000000000\nproperty float x\nend_header\n"
    )
    cloud = replace(messages.cloud({axis: np.ones((1, 2), "f4") for axis in "xyz"}), width=2**31)
    for read in (
        lambda: read_frame(folder),
        lambda: read_cloud(tmp_path / "huge.ply"),
        lambda: decode_cloud(cloud),
        lambda: decode_colour(replace(messages.image(made.color, "rgb8"), height=2**20)),
        lambda: table(tmp_path, *[{}] * (limits.OBJECTS.most + 1)),
    ):
        with pytest.raises(InputError, match="and the limit is"):
            read()


def test_the_query_rate_recovers_after_a_flood():
    rate = limits.QueryRate(limits.Limit(3, "queries a second"))
    for now_s in (0, 0.1, 0.2):
        rate.admit(now_s)
    with pytest.raises(InputError, match="limit is 3 a second"):
        rate.admit(0.9)
    rate.admit(1.0)
