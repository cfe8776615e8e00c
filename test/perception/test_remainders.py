"""What the masks leave out, on ray-cast tables."""

import numpy as np

from vil3drel.perception.levelled import level_frame
from vil3drel.perception.remainders import with_remainders

BOX = ("box", (-0.3, 0, 0.85), (0.1, 0.1, 0.2), (200, 30, 30))


def completed(frame, painted):
    return with_remainders(level_frame(frame, 8), painted.astype(np.uint16), 2)


def test_a_small_thing_and_a_flat_one_are_found_and_a_shadow_is_not(cast):
    egg = ("cylinder", (0.2, 0.2, 0.765), (0.03, 0.03, 0.03), (170, 130, 90))
    pen = ("box", (0, -0.1, 0.751), (0.14, 0.012, 0.002), (30, 40, 160))
    shadow = ("box", (-0.2, 0, 0.7501), (0.1, 0.1, 0.0002), (85, 65, 45))
    frame, ids = cast([BOX, egg, pen, shadow])
    painted, doubtful = completed(frame, ids == 2)
    box, egg, pen, shadow = (np.bincount(painted[ids == id_]).argmax() for id_ in range(2, 6))
    assert (box, shadow, {egg, pen}) == (1, 0, {2, 3})
    assert (doubtful[egg - 2], doubtful[pen - 2]) == (False, True)


def test_a_mask_that_stops_short_takes_the_rest_of_a_handle(cast):
    head, handle = (
        ("box", (x, 0, 0.76), size, (20, 20, 20)) for x, size in ((0, (0.06, 0.06, 0.02)), (0.13, (0.2, 0.015, 0.02)))
    )
    frame, ids = cast([head, handle])
    painted, doubtful = completed(frame, ids == 2)
    assert np.mean(painted[ids == 3] == 1) > 0.9 and not doubtful


def test_depth_that_is_out_of_register_adds_nothing(cast):
    frame, ids = cast([BOX])
    frame.color[:, 7:] = frame.color[:, :-7].copy()
    assert completed(frame, np.roll(ids, 7, axis=1) == 2)[1] == []
