import math
from itertools import combinations

import numpy as np
import pytest
import trimesh
from scipy.spatial import Delaunay

from vil3drel.core.errors import InputError, SetupError
from vil3drel.core.geometry import transform_points
from vil3drel.sim.models.furniture import entry
from vil3drel.sim.models.library import built_in, fingerprint, tabletop_models
from vil3drel.sim.room import room
from vil3drel.sim.tabletop import confusable, tabletop
from vil3drel.world.catalogue import CATALOGUE

pytestmark = pytest.mark.usefixtures("furniture")
Y_UP, Z_UP = (0.1, 0.2, 0.05), (0.1, 0.05, 0.2)


def vertices(item):
    return transform_points(item.to_world, item.mesh.positions)


def interpenetrate(first, second):
    """Whether either has a vertex more than about a millimetre inside the other's convex hull."""
    for one, other in ((first, second), (second, first)):
        hull = trimesh.convex.convex_hull(vertices(one)).vertices
        if (Delaunay(hull - np.sign(hull - hull.mean(0)) * 0.001).find_simplex(vertices(other)[::5]) >= 0).any():
            return True
    return False


def test_the_library_has_over_80_categories_that_the_catalogue_knows_and_credits():
    models = built_in("tabletop")
    assert len(models) > 80
    assert set(models) | set(built_in("room")) <= set(CATALOGUE)
    assert "Creative Commons Attribution" in models["toaster"][0].credit


def test_an_orange_stays_orange_while_mugs_vary():
    items = [item for seed in range(6) for item in tabletop(seed, objects=("orange", "mug", "mug")).stage.objects]
    assert {item.colour for item in items if item.category == "orange"} == {"orange"}
    assert len({item.colour for item in items if item.category == "mug"}) >= 4


def test_kinds_that_share_a_name_are_kept_apart():
    assert confusable("mug", "cup") and confusable("bottle", "wine bottle") and confusable("box", "cereal box")
    assert not confusable("mug", "kettle")


def test_boxes_are_tight_around_meshes_that_rest_on_the_table():
    table = tabletop(0)
    for item in table.stage.objects:
        local = (vertices(item) - item.box.center) @ item.box.rotation
        assert np.allclose([-local.min(0), local.max(0)], np.divide(item.box.size, 2), atol=1e-5)
        assert vertices(item)[:, 2].min() == pytest.approx(vertices(table.table)[:, 2].max(), abs=1e-5)


def test_clutter_touches_and_stacks_but_never_interpenetrates():
    stacked = touching = 0
    for seed in range(4):
        stage = tabletop(seed, cluttered=True, objects=("book", "box", "can", "apple", "mug", "sponge", "jar")).stage
        for item in stage.objects:
            assert item.position[2] == pytest.approx(stage[item.support].top)
            stacked += item.support != 1
        for first, second in combinations(stage.objects, 2):
            assert not interpenetrate(first, second)
            touching += np.linalg.norm(first.footprint[:, None] - second.footprint, axis=2).min() < 0.01
    assert stacked >= 3 and touching >= 3


def test_a_tour_is_a_smooth_loop_clear_of_the_furniture():
    place = room(3)
    tour = place.tour()
    positions = np.array([shot.position for shot in tour])
    assert np.linalg.norm(positions - np.roll(positions, 1, axis=0), axis=1).max() < 0.08
    assert np.ptp(positions, axis=0).max() > 1
    for item in (item for item in place.stage.furniture if item.category != "rug"):
        assert np.linalg.norm(vertices(item)[::9, None, :2] - positions[::5, :2], axis=2).min() > 0.2


def test_things_in_a_room_are_added_moved_and_removed(renderer):
    rng, before = np.random.default_rng(0), room(3)
    after = before.removed(1).added(rng, "kettle").moved(2, rng)
    kettle = next(item for item in after.stage.objects if item.id == len(before.stage.objects) + 1)
    assert kettle.category == "kettle"
    assert math.dist(before.stage[2].position, after.stage[2].position) >= 0.4
    seen = set().union(*(renderer.render(after.stage, shot, (320, 240)).boxes() for shot in after.stops.values()))
    assert {item.id for item in after.stage.objects} <= seen and 1 not in seen
    with pytest.raises(InputError, match="furniture"):
        after.removed(after.stage.furniture[0].id)


@pytest.mark.parametrize(
    ("name", "extents"),
    [("Pill_Box.obj", Y_UP), ("pill box/a.GLB", Y_UP), ("pill box.ply", Z_UP), ("pill box.stl", Z_UP)],
)
def test_a_users_mesh_stands_upright_under_its_name(tmp_path, name, extents):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    trimesh.creation.box(extents).export(tmp_path / name, file_type=name[-3:].lower())
    item = tabletop(0, objects=["pill box"], models=tabletop_models(tmp_path)).stage[2]
    assert item.mesh.size == pytest.approx(Z_UP, abs=1e-4)


def test_a_users_mesh_keeps_its_colour_and_marks_the_dataset(tmp_path):
    prints = set()
    for folder, rgb, word in ((tmp_path / "a", (200, 20, 20), "red"), (tmp_path / "b", (20, 40, 200), "blue")):
        folder.mkdir()
        shape = trimesh.creation.icosphere(2, 0.05)
        shape.visual.vertex_colors = rgb
        shape.export(folder / "widget.glb")
        assert tabletop(0, objects=["widget"], models=tabletop_models(folder)).stage[2].colour == word
        prints.add(fingerprint(tabletop_models(folder)))
    assert len(prints) == 2


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("mug.stl", trimesh.creation.box((80, 80, 100)).export(file_type="stl"), "must be in metres"),
        ("mug.glb", b"not a mesh", "not a mesh that can be read"),
        ("mug.obj", b"v 0 0 0\n", "no triangles"),
        ("mug.fbx", b"", "holds no meshes"),
    ],
    ids=["millimetres", "corrupt", "no faces", "other format"],
)
def test_an_unusable_mesh_is_refused_with_the_cause(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=message):
        fingerprint(tabletop_models(tmp_path))


def test_missing_furniture_names_the_package(tmp_path, monkeypatch):
    monkeypatch.setenv("VIL3DREL_FURNITURE", str(tmp_path))
    with pytest.raises(SetupError, match="apt install sweethome3d-furniture"):
        entry("scopia:toaster")
