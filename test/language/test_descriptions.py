import pytest

from vil3drel.core.box import Box
from vil3drel.core.layout import Layout, Viewpoint
from vil3drel.core.scene import Scene, SceneObject
from vil3drel.language.descriptions import either, tell_apart

RED, WHITE, GREY = (200, 20, 20), (240, 240, 240), (150, 150, 150)
SOUTH = Viewpoint((0, -2, 1.5))


def thing(name, x, y=0.0, rgb=None, side=0.1, z=0.75):
    return name, Box((x, y, z + side / 2), (side,) * 3), ((rgb, 1.0),) if rgb else ()


def question(things, count=2, viewpoint=SOUTH, **options):
    scene = Scene(tuple(SceneObject(i, box, ((name, 1.0),), colours) for i, (name, box, colours) in enumerate(things)))
    return either(tell_apart(scene.objects, Layout.from_scene(scene), range(count), viewpoint, **options))


@pytest.mark.parametrize(
    ("things", "expected"),
    [
        ([thing("mug", 0), thing("bowl", 1)], "the mug or the bowl"),
        ([thing("mug", 0, rgb=RED), thing("mug", 1, rgb=WHITE)], "the red mug or the white one"),
        ([thing("mug", 1, rgb=GREY), thing("mug", 0, rgb=WHITE)], "the mug on the right or the one on the left"),
        ([thing("box", 0, side=0.3), thing("box", 1)], "the bigger box or the smaller one"),
        ([thing("mug", 0, 0), thing("mug", 0, 0.5)], "the mug nearest to me or the one farthest from me"),
        ([thing("book", 0, z=1.5), thing("book", 0)], "the book at the top or the one at the bottom"),
    ],
)
def test_two_are_told_apart(things, expected):
    assert question(things) == expected


def test_colour_and_place_combine():
    mugs = [thing("mug", -0.3, rgb=RED), thing("mug", 0.3, rgb=RED), thing("mug", 0, rgb=WHITE)]
    assert question(mugs, 3) == "the red mug on the left, the red one on the right or the white one"


def test_sides_are_the_listeners_when_they_are_seen():
    north = Viewpoint((0, 2, 1.5))
    asked = question([thing("mug", -0.3), thing("mug", 0.3)], viewpoint=north, listeners_view=True)
    assert asked == "the mug on your right or the one on your left"


def test_with_no_viewpoint_landmarks_stand_in_for_sides():
    things = [thing("mug", 0), thing("mug", 1), thing("kettle", 0.15)]
    assert question(things, viewpoint=None) == "the mug next to the kettle or the one away from the kettle"
