"""Colour, depth and instance ids through OpenGL with no display: on a GPU where there is one, else in software."""

import threading
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from vil3drel.core import limits
from vil3drel.core.errors import InputError, SetupError
from vil3drel.core.frame import Camera, Frame
from vil3drel.core.geometry import Array
from vil3drel.sim.cameras import Shot, Size
from vil3drel.sim.models.mesh import Mesh, Part, unit
from vil3drel.sim.noise import with_sensor_noise
from vil3drel.sim.stage import PERSON_ID, Item, Stage

# The near plane also cuts away the wearer's own nose from a head-mounted camera.
NEAR_M, FAR_M = 0.1, 30.0
SHADOW_PX, HEIGHTS_PX = 1024, 384
# How far the shade at the foot of an object spreads.
CONTACT_SHADE_M = 0.018
# Parts kept in GL's memory: a few scenes' worth.
MAX_UPLOADED = 400
_SHADERS = Path(__file__).with_name("shaders")
_DEPTH_ONLY = "uniform mat4 to_clip; in vec3 position; void main() { gl_Position = to_clip * vec4(position, 1); }"


@dataclass(frozen=True, eq=False)
class Rendering:
    """`instances` (uint8) holds an item's id at each pixel, `PERSON_ID` on the person, and 0 on walls and floor."""

    frame: Frame
    instances: Array

    def boxes(self) -> dict[int, tuple[int, int, int, int]]:
        """For each id that shows, the tight box (left, top, right, bottom) around its pixels, ends excluded."""
        from scipy.ndimage import find_objects

        found = enumerate(find_objects(self.instances), start=1)
        return {id_: (at[1].start, at[0].start, at[1].stop, at[0].stop) for id_, at in found if at}


class Renderer:
    """Keep one and reuse it. Any thread may call it."""

    def __init__(self) -> None:
        # Mesa makes its LLVM's symbols global. PyTorch's Triton has another LLVM, and crashes if it is loaded later.
        with suppress(ImportError):
            import_module("triton")
        try:
            import moderngl

            libraries: dict[str, Any] = {"backend": "egl", "libgl": "libGL.so.1", "libegl": "libEGL.so.1"}
            self._gl: Any = moderngl.create_context(330, standalone=True, **libraries)
        except Exception as error:  # glcontext raises bare Exceptions
            raise SetupError(
                f"the simulator cannot start OpenGL ({error}): run `pip install 'vil3drel[sim]'` and "
                "`sudo apt install libegl1 libegl-mesa0 libgl1 libgl1-mesa-dri`"
            ) from error
        self._lock = threading.Lock()
        self._uploaded: OrderedDict[Part, tuple[Any, ...]] = OrderedDict()
        self._targets: dict[Size, Any] = {}
        self._stage: Stage | None = None
        self._still_shadow = b""
        self._person: Item | None = None
        with self._gl as gl:
            gl.enable(gl.DEPTH_TEST)
            vertex, fragment = ((_SHADERS / f"surface.{kind}").read_text("utf-8") for kind in ("vert", "frag"))
            self._programs = {
                channels: gl.program(
                    f"#version 330\n{vertex}", f"#version 330\n#define CHANNELS {channels}\n{fragment}"
                )
                for channels in (0, 3, 4)
            }
            self._depth_only = gl.program(f"#version 330\n{_DEPTH_ONLY}", "#version 330\nvoid main() {}")
            self._shadow, self._overhead = (
                gl.framebuffer(depth_attachment=gl.depth_texture((side, side))) for side in (SHADOW_PX, HEIGHTS_PX)
            )
            self._heights = gl.texture((HEIGHTS_PX, HEIGHTS_PX), 1, dtype="f4")
            self._heights.repeat_x = self._heights.repeat_y = False

    def render(
        self,
        stage: Stage,
        shot: Shot,
        size: Size = (640, 480),
        person: Mesh | None = None,
        noise: np.random.Generator | None = None,
        stamp: float = 0.0,
        antialias: bool = False,
    ) -> Rendering:
        """`size` is (width, height). With a generator for `noise`, it is what a RealSense would make of the view."""
        if min(size) < 1:
            raise InputError(f"an image cannot be {size[0]}x{size[1]}")
        limits.PIXELS.check(size[0] * size[1] * (4 if antialias else 1), "the image")
        with self._lock, self._gl:
            self._light(stage, person)
            pixels, depth_m = self._draw(stage, shot, size)
            if antialias:
                colour = cv2.resize(
                    self._draw(stage, shot, (2 * size[0], 2 * size[1]))[0], size, None, 0, 0, cv2.INTER_AREA
                )
            else:  # as soft as a lens, which hides most of the jagged edges
                colour = cv2.GaussianBlur(pixels, (3, 3), 0.55)
            while len(self._uploaded) > MAX_UPLOADED:
                self._forget([next(iter(self._uploaded))])
        colour = cv2.cvtColor(colour, cv2.COLOR_RGBA2RGB)
        frame = Frame(depth_m, colour, shot.camera(size), shot.camera_to_world, "world", stamp)
        return Rendering(with_sensor_noise(frame, noise) if noise else frame, cv2.extractChannel(pixels, 3))

    def close(self) -> None:
        self._gl.release()

    def _light(self, stage: Stage, person: Mesh | None) -> None:
        """Shadows are redrawn only for what changed: the stage, or just the person."""
        key, fills = stage.lights[0], [*stage.lights[1:], *[replace(stage.lights[0], intensity=0)] * 2][:2]
        toward_key = unit(np.subtract(key.position, stage.focus))
        to_shadow = _orthographic(stage, toward_key)
        new_stage = stage is not self._stage
        if new_stage:
            self._shadow.clear()
            self._draw_depth(self._shadow, to_shadow, stage.items)
            self._still_shadow = self._shadow.depth_attachment.read()
            self._map_heights(stage)
            scale = 0.5 / stage.reach_m
            for program in self._programs.values():
                program["world_to_shadow"].write(_columns(to_shadow))
                program["world_to_heights"] = (scale, scale, 0.5 - stage.focus[0] * scale, 0.5 - stage.focus[1] * scale)
                program["ambient"] = tuple(stage.ambient * np.sqrt(key.rgb))
                program["toward_key"], program["key"] = tuple(toward_key), tuple(key.intensity * key.rgb)
                program["fill_positions"] = [light.position for light in fills]
                program["fills"] = [tuple(light.intensity * light.rgb) for light in fills]
                program["shadow_texel_m"] = 2 * stage.reach_m / SHADOW_PX
                program["shadow"], program["heights"] = 1, 2
        if new_stage or person is not (self._person and self._person.mesh):
            self._forget(self._person.mesh.parts if self._person else ())
            self._stage, self._person = stage, Item(PERSON_ID, "person", person) if person else None
            self._shadow.depth_attachment.write(self._still_shadow)
            self._draw_depth(self._shadow, to_shadow, [self._person] if self._person else [])

    def _map_heights(self, stage: Stage) -> None:
        self._overhead.clear()
        self._draw_depth(self._overhead, _orthographic(stage, np.array([0, 0, 1.0])), stage.items)
        heights = np.maximum(stage.focus[2] + (0.5 - _read_depth(self._overhead)) * FAR_M / 2, 0, dtype=np.float32)
        self._heights.write(cv2.GaussianBlur(heights, (0, 0), CONTACT_SHADE_M / (2 * stage.reach_m) * HEIGHTS_PX))

    def _draw_depth(self, target: Any, world_to_clip: Array, items: Iterable[Item]) -> None:
        target.use()
        for item in _within(world_to_clip, items):
            self._depth_only["to_clip"].write(_columns(world_to_clip @ item.to_world))
            for part in item.mesh.parts:
                self._upload(part)[1].render()

    def _draw(self, stage: Stage, shot: Shot, size: Size) -> tuple[Array, Array]:
        if size not in self._targets:
            self._targets[size] = self._gl.framebuffer(self._gl.renderbuffer(size), self._gl.depth_renderbuffer(size))
        target = self._targets[size]
        target.use()
        target.clear()
        self._shadow.depth_attachment.use(1)
        self._heights.use(2)
        world_to_clip = _perspective(shot.camera(size)) @ np.linalg.inv(shot.camera_to_world)
        for program in self._programs.values():
            program["world_to_clip"].write(_columns(world_to_clip))
            program["eye"] = tuple(shot.position)
        # Roughly front to back, so that hidden pixels are never shaded.
        items = [*stage.objects, *([self._person] if self._person else []), *stage.furniture, Item(0, "", stage.shell)]
        for item in _within(world_to_clip, items):
            for part in item.mesh.parts:
                shaded, _, _, _, texture = self._upload(part)
                shaded.program["to_world"].write(_columns(item.to_world))
                shaded.program["normal_to_world"].write(_columns(item.to_world[:3, :3] / np.square(item.scale)))
                shaded.program["paint"] = tuple(channel / 255 for channel in item.paint or (255, 255, 255))
                shaded.program["id"] = item.id / 255
                if texture:
                    texture.use(0)
                shaded.render()
        pixels = np.frombuffer(target.read(components=4), np.uint8).reshape(size[1], size[0], 4)
        buffer = _read_depth(target)
        return pixels, np.where(buffer < 1, NEAR_M * FAR_M / (FAR_M - buffer * (FAR_M - NEAR_M)), np.float32(0))

    def _upload(self, part: Part) -> tuple[Any, ...]:
        if part not in self._uploaded:
            gl, texture, channels = self._gl, None, 0
            if part.texture is not None:
                height, width, channels = part.texture.shape
                texture = gl.texture((width, height), channels, np.ascontiguousarray(part.texture))
                texture.build_mipmaps()
                texture.filter = (gl.LINEAR_MIPMAP_NEAREST, gl.LINEAR)
            vertices, faces = (
                gl.buffer(np.ascontiguousarray(part.vertices)),
                gl.buffer(np.ascontiguousarray(part.faces)),
            )
            layout = ("3f 3f 2f 3f 2f", "position", "normal", "uv", "rgb", "paint_and_gloss")
            shaded = gl.vertex_array(self._programs[channels], [(vertices, *layout)], faces, skip_errors=True)
            plain = gl.vertex_array(self._depth_only, [(vertices, "3f 40x", "position")], faces)
            self._uploaded[part] = (shaded, plain, vertices, faces, texture)
        self._uploaded.move_to_end(part)
        return self._uploaded[part]

    def _forget(self, parts: Iterable[Part]) -> None:
        for part in parts:
            for resource in filter(None, self._uploaded.pop(part, ())):
                resource.release()


def _columns(matrix: Array) -> bytes:
    return matrix.astype(np.float32).tobytes("F")


def _read_depth(target: Any) -> Array:
    return np.frombuffer(target.read(components=1, attachment=-1, dtype="f4"), np.float32).reshape(target.size[::-1])


def _perspective(camera: Camera) -> Array:
    """From the optical frame. Its y points down and GL's rows count up, so images are read back the right way up."""
    depth = (FAR_M + NEAR_M) / (FAR_M - NEAR_M), -2 * FAR_M * NEAR_M / (FAR_M - NEAR_M)
    x, y = 2 * camera.fx / camera.width, 2 * camera.fy / camera.height
    return np.array([[x, 0, 0, 0], [0, y, 0, 0], [0, 0, *depth], [0, 0, 1, 0]])


def _orthographic(stage: Stage, toward_viewer: Array) -> Array:
    """Takes in `reach_m` around the focus, and a quarter of `FAR_M` before and behind it."""
    across = unit(np.cross((0, 1, 0), toward_viewer))
    axes = np.stack(
        [across / stage.reach_m, np.cross(toward_viewer, across) / stage.reach_m, -toward_viewer * 4 / FAR_M]
    )
    return np.vstack([np.column_stack([axes, -axes @ stage.focus]), (0, 0, 0, 1)])


def _within(world_to_clip: Array, items: Iterable[Item]) -> Iterator[Item]:
    """Those whose box is not wholly beyond one side of the view."""
    for item in items:
        corners = np.stack([*np.meshgrid(*item.mesh.bounds.T), np.ones((2, 2, 2))]).reshape(4, 8)
        clip = world_to_clip @ item.to_world @ corners
        if not ((clip[:3] > clip[3]).all(1) | (clip[:3] < -clip[3]).all(1)).any():
            yield item
