import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest

from vil3drel.core.geometry import transform_points
from vil3drel.language.colours import colour_name
from vil3drel.sim.cameras import Shot
from vil3drel.sim.renderer import Renderer
from vil3drel.sim.stage import PERSON_ID
from vil3drel.sim.tabletop import tabletop


def first_hit(origin, ray, triangles):
    """Moller and Trumbore's test: how many lengths of `ray` it is to the nearest triangle."""
    a, first, second = triangles[:, 0], triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]
    p, q = np.cross(ray, second), np.cross(origin - a, first)
    with np.errstate(divide="ignore", invalid="ignore"):
        u, v, t = np.array([((origin - a) * p).sum(1), q @ ray, (second * q).sum(1)]) / (first * p).sum(1)
        return t[(u >= 0) & (v >= 0) & (u + v <= 1) & (t > 0)].min(initial=np.inf)


def test_depth_and_ids_agree_with_ray_casting(renderer):
    table = tabletop(1, objects=("mug", "box", "apple", "bottle"))
    out = renderer.render(table.stage, table.near, (320, 240))
    rays = out.frame.camera.unproject(np.ones((240, 320))) @ table.near.camera_to_world[:3, :3].T
    items, rng = [*table.stage.objects, table.table], np.random.default_rng(0)
    triangles = {
        i.id: np.vstack([transform_points(i.to_world, p.vertices[:, :3])[p.faces] for p in i.mesh.parts]) for i in items
    }
    errors = []
    for item in items:
        for row, column in rng.choice(np.argwhere(out.instances == item.id), 12):
            hits = {id_: first_hit(table.near.position, rays[row, column], t) for id_, t in triangles.items()}
            assert min(hits, key=hits.get) == item.id
            errors.append(abs(hits[item.id] - out.frame.depth_m[row, column]))
    assert np.percentile(errors, 95) < 2e-4


def test_2d_boxes_are_those_of_the_projected_vertices(renderer):
    table = tabletop(2, objects=("kettle",))
    item, out = table.stage[2], renderer.render(table.stage, table.top, (480, 320))
    pixels = out.frame.camera.project(table.top.to_optical(transform_points(item.to_world, item.mesh.positions)))
    assert out.boxes()[2] == pytest.approx(np.concatenate([pixels.min(0), pixels.max(0)]) + 0.5, abs=1.01)


def test_objects_look_the_colour_that_they_are_said_to_be(renderer):
    agree = []
    for seed in range(5):
        table = tabletop(seed, objects=("mug", "bowl", "ball", "apple", "banana"))
        out = renderer.render(table.stage, table.near, (320, 240))
        agree += [
            colour_name(np.median(out.frame.color[out.instances == i.id], 0)) == i.colour for i in table.stage.objects
        ]
    assert np.mean(agree) >= 0.8


def test_a_person_shows_casts_a_shadow_and_leaves_no_trace(renderer, trials):
    shown = trials[0]
    empty, filled, again = (
        shown.render(renderer, "top", shown.at(None, setting), (240, 160))
        for setting in ("onlyObjects", "onlyGesture", "onlyObjects")
    )
    assert PERSON_ID in filled.boxes() and PERSON_ID not in empty.boxes()
    darkened = empty.frame.color.mean(2) - filled.frame.color.mean(2)
    assert (darkened[filled.instances != PERSON_ID] > 8).sum() > 100
    assert np.array_equal(empty.frame.color, again.frame.color)


def test_noise_grows_with_distance_as_a_stereo_cameras_does(renderer):
    stage = replace(tabletop(0).stage, objects=(), furniture=())
    for height_m, expected_m in ((1.0, 0.0025), (2.0, 0.01)):
        shot = Shot.looking((0, 0, height_m), (0, 0, 0), 40, up=(0, 1, 0))
        depth = renderer.render(stage, shot, noise=np.random.default_rng(0)).frame.depth_m
        assert depth[depth > 0].std() == pytest.approx(expected_m, rel=0.2)
        assert depth[depth > 0].mean() == pytest.approx(height_m, abs=0.001)


def test_noise_leaves_a_stereo_shadow_left_of_an_object(renderer):
    table = tabletop(0, objects=("cereal box",))
    centre = np.array(table.stage[2].box.center)
    out = renderer.render(table.stage, Shot.looking(centre - (0, 0.7, 0), centre), noise=np.random.default_rng(0))
    left, _, right, _ = out.boxes()[2]
    missing = out.frame.depth_m[200:240] == 0
    assert missing[:, left - 12 : left - 4].mean() > 0.8 > 0.1 > missing[:, right + 4 : right + 12].mean()


def test_two_renderers_and_other_threads_draw_the_same(renderer):
    table, other = tabletop(0, objects=("mug",)), Renderer()
    expected = renderer.render(table.stage, table.exo, (96, 64)).frame.color
    with ThreadPoolExecutor(2) as pool:
        drawn = list(pool.map(lambda r: r.render(table.stage, table.exo, (96, 64)), [other, renderer] * 2))
    other.close()
    drawn.append(renderer.render(table.stage, table.exo, (96, 64)))
    assert all(np.array_equal(out.frame.color, expected) for out in drawn)


@pytest.mark.skipif(not find_spec("triton"), reason="PyTorch's Triton is not installed")
def test_training_libraries_can_load_after_a_renderer(renderer):
    code = "from vil3drel.sim.renderer import Renderer; Renderer(); import triton"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
