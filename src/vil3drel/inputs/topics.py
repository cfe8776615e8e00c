"""Finds the cameras among the topics of a bag or of a live graph, by the names that drivers give them."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher

IMAGE_TYPES = ("Image", "CompressedImage")
TRANSPORTS = ("compressed", "compressedDepth")
_DEPTH = re.compile(r"depth|/stereo/image", re.IGNORECASE)
_ALIGNED = re.compile(r"aligned_depth_to_color|depth_registered|depth_to_rgb|depth_to_color")
_COLOUR = re.compile(r"colou?r|rgb", re.IGNORECASE)
_NEITHER = re.compile(r"confidence|disparity|rgb_to_depth|color_to_depth|to_infra|mask|segmentation|debug")
_SECOND_BEST = re.compile(r"infra|/ir\d?/|gr[ae]y|mono|right|fisheye|preview|stereo")
# The part of a name that tells one stream of a camera from another.
_STREAM = re.compile(r"depth|colou?r|rgb|stereo|image|point|cloud|left|right", re.IGNORECASE)


@dataclass(frozen=True)
class CameraTopics:
    """Either images with their infos, or `points`. What the camera lacks is ""."""

    color: str = ""
    depth: str = ""
    color_info: str = ""
    depth_info: str = ""
    points: str = ""

    @property
    def name(self) -> str:
        return self.depth or self.points

    @property
    def rectified(self) -> bool:
        return is_rectified(self.color or self.depth)

    def roles(self) -> list[tuple[str, str]]:
        """(role, topic) for `CameraFeed.add`."""
        return [(role, topic) for role, topic in vars(self).items() if topic]


def is_rectified(topic: str) -> bool:
    return bool(re.search(r"(^|[/_])rect([/_]|$)", topic))


def find_cameras(topics: dict[str, str]) -> list[CameraTopics]:
    """One entry a camera, from {topic: type}. Aligned depth is preferred to raw depth, and images to a cloud."""
    kinds = {topic: kind.rpartition("/")[2] for topic, kind in sorted(topics.items())}
    images = [topic for topic, kind in kinds.items() if kind in IMAGE_TYPES and not _NEITHER.search(topic)]
    infos = [topic for topic, kind in kinds.items() if kind == "CameraInfo"]
    depths = [topic for topic in images if _DEPTH.search(_stream(topic))]
    colours = [topic for topic in images if topic not in depths and not topic.endswith("compressedDepth")]

    cameras: dict[str, CameraTopics] = {}
    for depth in sorted(depths, key=lambda t: (not _ALIGNED.search(t), t.endswith("/compressed"), len(t))):
        own = [topic for topic in colours if _device(topic) == _device(depth)]
        lone = len({_device(topic) for topic in depths}) == 1
        colour = min(own or (colours if lone else []), key=_colour_rank, default="")
        camera = CameraTopics(colour, depth, _info(colour, infos), _info(depth, infos))
        if camera.color_info or camera.depth_info:
            cameras.setdefault(_device(depth), camera)
    for topic, kind in kinds.items():
        if kind == "PointCloud2":
            device = _device(topic)
            if device not in cameras or not cameras[device].depth:
                cameras[topic] = CameraTopics(points=topic)
    return list(cameras.values())


def _parts(topic: str) -> list[str]:
    parts = topic.strip("/").split("/")
    return parts[:-1] if parts[-1] in TRANSPORTS else parts


def _device(topic: str) -> str:
    """`/head/camera` of `/head/camera/color/image_raw`. A device may itself be called `depth_camera`."""
    parts = _parts(topic)[:-1]
    if parts and parts[-1] in ("rect", "raw"):
        parts.pop()
    while parts and _STREAM.search(parts[-1]) and not re.search(r"cam|realsense|zed|oak|kinect", parts[-1]):
        parts.pop()
    return "/".join(parts)


def _stream(topic: str) -> str:
    return "/" + "/".join(_parts(topic)).removeprefix(_device(topic)).lstrip("/")


def _colour_rank(topic: str) -> tuple[bool, bool, bool, int]:
    stream = _stream(topic)
    return bool(_SECOND_BEST.search(stream)), not _COLOUR.search(stream), not is_rectified(topic), len(topic)


def _info(image: str, infos: list[str]) -> str:
    """The info beside the image, or failing that the nearest one of its device."""
    if not image:
        return ""
    wants_depth = bool(_DEPTH.search(_stream(image)))
    folder = _parts(image)[:-1]
    beside = [info for info in infos if _parts(info)[:-1] == folder]
    near = [i for i in infos if _device(i) == _device(image) and bool(_DEPTH.search(_stream(i))) == wants_depth]
    fallback = [] if wants_depth else near
    return max(
        beside or fallback, key=lambda info: (info in near, SequenceMatcher(None, info, image).ratio()), default=""
    )
