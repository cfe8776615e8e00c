"""Clouds, as messages and as files, must give the boxes of the clean frame."""

import struct

import lzf
import numpy as np
import pytest
import trimesh

from vil3drel.core.errors import InputError
from vil3drel.core.geometry import transform_points
from vil3drel.inputs.cloud_file import read_cloud
from vil3drel.inputs.cloud_formats import write_ply
from vil3drel.inputs.cloud_image import OPTICAL_TO_BODY
from vil3drel.pipeline.load import InputOptions, load_scene
from vil3drel.pipeline.rehearsal import TABLE, THINGS

Z_TO_Y_UP = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


def columns_of(frame, colour="rgb", organised=False, number="f4", turn=None):
    xyz = np.where(frame.depth_m[..., None] > 0, frame.camera.unproject(frame.depth_m), np.nan)
    columns = dict(zip("xyz", np.moveaxis(xyz if turn is None else transform_points(turn, xyz), -1, 0), strict=True))
    columns = {name: column.astype(number) for name, column in columns.items()}
    packed = (frame.color.astype(np.uint32) << np.uint32([16, 8, 0])).sum(axis=2, dtype=np.uint32)
    columns |= {
        "rgb": {"rgb": packed.view(np.float32)},
        "rgba": {"rgba": packed | np.uint32(255 << 24)},
        "separate": dict(zip("rgb", np.moveaxis(frame.color, -1, 0), strict=True)),
        None: {},
    }[colour]
    return {name: column if organised else column[frame.depth_m > 0][None] for name, column in columns.items()}


def without_row_step(cloud):
    cloud.row_step = 0
    return cloud


def shuffled(columns):
    order = np.random.default_rng(0).permutation(columns["x"].size)
    return {name: column[:, order] for name, column in columns.items()}


CLOUDS = {
    "organised, padded rows": lambda m, f: m.cloud(columns_of(f, organised=True), row_padding=8),
    "height 1, wide points": lambda m, f: m.cloud(columns_of(f), gap=4),
    "row_step 0": lambda m, f: without_row_step(m.cloud(columns_of(f, organised=True))),
    "fields reversed": lambda m, f: m.cloud(dict(reversed(columns_of(f, "rgba").items()))),
    "float64, big-endian": lambda m, f: m.cloud(columns_of(f, number="f8"), big_endian=True),
    "separate r, g, b, shuffled": lambda m, f: m.cloud(shuffled(columns_of(f, "separate"))),
}


@pytest.fixture
def bag(messages, clean, tmp_path):
    def write(cloud, pose=clean.camera_to_world):
        tf = {} if pose is None else {"/tf": messages.tf("map", cloud.header.frame_id, pose)}
        return messages.bag(tmp_path / "bag", tf | {"/camera/depth/points": cloud})

    return write


@pytest.mark.parametrize("name", CLOUDS)
def test_cloud_messages(name, messages, clean, bag, same_boxes):
    same_boxes(bag(CLOUDS[name](messages, clean)), iou=0.85)


def test_no_colour(messages, clean, bag, same_boxes):
    same_boxes(bag(messages.cloud(columns_of(clean, None))), iou=0.85, colours=None)


@pytest.mark.parametrize("posed", [True, False])
def test_body_axes(posed, messages, clean, bag, same_boxes):
    cloud = messages.cloud(columns_of(clean, turn=OPTICAL_TO_BODY), frame="camera_link")
    pose = clean.camera_to_world @ OPTICAL_TO_BODY.T
    scene = same_boxes(bag(cloud, pose if posed else None), iou=0.8, to_clean=None if posed else pose)
    assert scene.frame_id == ("map" if posed else "camera_link")


def test_a_cloud_rounded_to_millimetres_still_shows_gravity(messages, clean, bag, same_boxes):
    columns = {name: column.round(3) if name in "xyz" else column for name, column in columns_of(clean).items()}
    same_boxes(bag(messages.cloud(columns), None), iou=0.6, to_clean=clean.camera_to_world)


def write_pcd(path, columns, storage):
    records = np.rec.fromarrays([column.ravel() for column in columns.values()], names=list(columns))
    height, width = columns["x"].shape
    sizes, kinds = zip(*((str(c.itemsize), c.dtype.kind.upper()) for c in columns.values()), strict=True)
    header = f"# comment\nVERSION 0.7\nFIELDS {' '.join(columns)}\nSIZE {' '.join(sizes)}\nTYPE {' '.join(kinds)}\n"
    header += f"WIDTH {width}\nHEIGHT {height}\nPOINTS {width * height}\nDATA {storage}\n"
    if storage == "ascii":
        header = "\ufeff" + header.replace("\n", "\r\n")
        body = "".join(f"{x:.7g} {y:.7g}  {z:.7g} {rgb} \r\n" for x, y, z, rgb in records.tolist()).encode()
    elif storage == "binary":
        body = records.tobytes()
    else:
        plain = b"".join(column.tobytes() for column in columns.values())
        packed = lzf.compress(plain, 2 * len(plain))
        body = struct.pack("<II", len(packed), len(plain)) + packed
    path.write_bytes(header.encode() + body)
    return path


@pytest.mark.parametrize("storage", ["ascii", "binary", "binary_compressed"])
def test_pcd_files(storage, clean, same_boxes, tmp_path):
    columns = columns_of(clean, "rgba", organised=storage == "binary_compressed")
    same_boxes(write_pcd(tmp_path / "view.PCD", columns, storage), iou=0.8, to_clean=clean.camera_to_world)


@pytest.fixture(scope="module")
def mesh():
    blocks = [
        trimesh.creation.box(np.minimum(box.size, 2.5)).apply_translation(box.center) for box, _ in TABLE + THINGS
    ]
    for block, (_, rgb) in zip(blocks, TABLE + THINGS, strict=True):
        block.visual.vertex_colors = (*rgb, 255)
    return trimesh.util.concatenate(blocks)


@pytest.mark.parametrize("clean", ["made"], indirect=True)
@pytest.mark.parametrize("encoding", ["ascii", "binary"])
def test_a_mesh_with_y_up_in_millimetres(encoding, mesh, same_boxes, tmp_path):
    mesh.copy().apply_transform(Z_TO_Y_UP).apply_scale(1000).export(tmp_path / "model.ply", encoding=encoding)
    same_boxes(tmp_path / "model.ply", iou=0.5, to_clean=Z_TO_Y_UP.T)


def test_an_unknown_unit_or_axis_asks_for_its_option(mesh, tmp_path):
    points = trimesh.sample.sample_surface(mesh, 20_000, seed=0)[0]
    write_ply(path := tmp_path / "scan.ply", points * 100)
    with pytest.raises(InputError, match="give --unit"):
        read_cloud(path)
    assert np.allclose(read_cloud(path, unit="cm").points, points)
    write_ply(path, np.random.default_rng(0).normal(0, 1.5, (20_000, 3)))
    with pytest.raises(InputError, match="give --up"):
        read_cloud(path)
    assert read_cloud(path, up="-x").gravity == (1, 0, 0)


@pytest.mark.parametrize("storage", ["ascii", "binary", "binary_compressed"])
def test_a_file_that_is_cut_short_is_refused(storage, made, tmp_path):
    path = write_pcd(tmp_path / "view.pcd", {k: v[:, :500] for k, v in columns_of(made, "rgba").items()}, storage)
    path.write_bytes(path.read_bytes()[:-900])
    with pytest.raises(InputError, match=r"view\.pcd: (the file is cut short|not a valid PCD)"):
        read_cloud(path)


def test_real_rooms_show_their_up_axis(data_dir, tmp_path):
    for room in sorted((data_dir / "rooms").glob("*.npz")):
        points = np.load(room)["xyz_mm"].astype(float)
        for turn in (np.eye(4), Z_TO_Y_UP):
            write_ply(tmp_path / "room.ply", transform_points(turn, points))
            assert read_cloud(tmp_path / "room.ply").gravity == tuple(-turn[:3, 2])


@pytest.mark.parametrize("name", ["bun0.pcd", "cloud.ply", "lamppost.pcd", "milk_color.pcd", "office1.pcd"])
def test_published_files_load(name, data_dir, perceiver):
    assert load_scene(data_dir / "formats" / name, perceiver, InputOptions()).objects
