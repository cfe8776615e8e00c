"""A bag's cameras as a sequence of readings, through the same feed as live topics."""

import logging
import math
from collections.abc import Iterator, Sequence

from vil3drel.core.errors import InputError
from vil3drel.core.frame import Cloud, Frame
from vil3drel.inputs.bag import Bag
from vil3drel.inputs.camera_feed import CameraFeed
from vil3drel.inputs.image_pair import Unregistered
from vil3drel.inputs.topics import CameraTopics, find_cameras
from vil3drel.inputs.transforms import TransformTree

log = logging.getLogger(__name__)

# The rate at which the map follows a live camera. Frames in between show nothing new.
MIN_INTERVAL_S = 0.095


def choose_cameras(bag: Bag, wanted: Sequence[str] = ()) -> list[CameraTopics]:
    """Each of `wanted` is a cloud topic, or any part of a camera's topics that tells it from the others."""
    cameras = find_cameras(bag.topics)
    if not cameras:
        topics = ", ".join(bag.topics) or "no messages"
        raise InputError(f"{bag.path} has no cloud, and no depth images with a camera info. It has: {topics:.600}")
    listing = ", ".join(camera.name for camera in cameras)
    if not wanted and len(cameras) > 1:
        raise InputError(f"{bag.path} has several cameras; choose one or more with --camera: {listing}")
    chosen = []
    for name in wanted:
        matches = [camera for camera in cameras if any(name in topic for _, topic in camera.roles())]
        if bag.topics.get(name, "").endswith("PointCloud2"):
            matches = [CameraTopics(points=name)]
        if len(matches) != 1:
            raise InputError(f"{name!r} names {len(matches) or 'none'} of the cameras in {bag.path}. It has: {listing}")
        chosen += matches
    return list(dict.fromkeys(chosen)) or cameras


def bag_readings(
    bag: Bag, cameras: list[CameraTopics], tree: TransformTree, fixed_frame: str = ""
) -> Iterator[tuple[str, Frame | Cloud, float]]:
    """(camera's name, reading, share of the bag done). A bad message is skipped, unless there is no good one."""
    feeds = {each: CameraFeed(tree, fixed_frame, each.rectified, colour=bool(each.color)) for each in cameras}
    transforms = [topic for topic, kind in bag.topics.items() if kind.endswith("/TFMessage")]
    static = [topic for topic in transforms if topic.endswith("tf_static")]
    topics = {*transforms, *(topic for camera in cameras for _, topic in camera.roles())}
    total = sum(bag.counts[topic] for topic in topics)
    taken_s = dict.fromkeys(cameras, -math.inf)
    problem, bad, good = "", 0, 0

    def skip(error: InputError) -> None:
        nonlocal problem, bad
        problem = str(error)
        bad += bool(good) or not isinstance(error, Unregistered)  # a recording may start before its calibration

    def take(time_s: float, done: float) -> Iterator[tuple[str, Frame | Cloud, float]]:
        nonlocal good
        for camera, feed in feeds.items():
            try:
                due = time_s == math.inf or time_s - taken_s[camera] >= MIN_INTERVAL_S
                if due and (reading := feed.take(time_s)):
                    taken_s[camera], good = time_s, good + 1
                    yield camera.name, reading, done
            except InputError as error:
                skip(error)

    for done, (topic, time_s, message) in enumerate(bag.messages(topics), 1):
        if topic in transforms:
            try:
                tree.add_message(message, topic in static)
            except InputError as error:
                skip(error)
        for camera, feed in feeds.items():
            for role in (role for role, name in camera.roles() if name == topic):
                feed.add(role, message, time_s)
        yield from take(time_s, done / total)
    yield from take(math.inf, 1.0)

    if not good:
        raise InputError(f"{bag.path}: {problem or next(iter(feeds.values())).waiting_for or 'it holds no frame'}")
    if bad:
        log.warning("%s: skipped %d messages. The last: %s", bag.path, bad, problem)
