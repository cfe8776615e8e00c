"""A map with the frame that it lives in, and the keyframes that wait to be named for it."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np

from vil3drel.core.geometry import DOWN, Array, levelling_rotation
from vil3drel.core.scene import Scene
from vil3drel.inputs.moving import moved_scene
from vil3drel.perception.mapping.following import Followed, follow
from vil3drel.perception.mapping.object_map import ObjectMap
from vil3drel.perception.mapping.view import View
from vil3drel.perception.observation import Observation
from vil3drel.pipeline.bodies import Cleared
from vil3drel.pipeline.stillness import StillWatcher

# A stamp this far behind the last is a new clock. Two cameras differ by less.
JUMP_BACK_S = 1.0
# Something new is watched for this many frames, for the view that shows most of it.
PATIENCE_FRAMES = 10
# A view with this much that is new is named even when the camera has already left it, and at once on a live robot.
WORTH_A_KEYFRAME = 1.0
MAX_WAITING = 2
LARGE_SHARE = 0.05


@dataclass(eq=False)
class Keyframe:
    """`to_origin` leads from the observation's scene to the world's frame before any of its moves.

    `places` holds the centre and inner radius of each new thing that it shows whole.
    """

    observation: Observation
    source: str
    cleared: Cleared
    to_origin: Array
    novelty: float
    places: Array
    age: int = 0
    left_behind: bool = False
    at_rest: bool = False


@dataclass(eq=False)
class World:
    """Without a pose it is `newest_only`: its frame is the camera's own, levelled, and it moves with the camera."""

    objects: ObjectMap
    max_range_m: float
    newest_only: bool = False
    header: Scene = field(default_factory=Scene)
    ready: bool = False
    waiting: list[Keyframe] = field(default_factory=list)
    moves: Array = field(default_factory=lambda: np.eye(4))
    to_output: Array | None = None
    watchers: dict[str, StillWatcher] = field(default_factory=lambda: defaultdict(StillWatcher))

    def follow(self, observation: Observation, source: str, turn: Array | None, cleared: Cleared) -> Followed:
        scene, to_map = observation.scene, self._to_map(observation)
        if self.newest_only:
            self.to_output = to_map.T if turn is None else turn @ to_map.T
        stamp = scene.stamp
        if stamp < self.header.stamp - JUMP_BACK_S:
            self._set_clock_back(stamp)
        elif not self.newest_only:
            stamp = max(stamp, self.header.stamp)
        header = replace(scene, objects=(), stamp=stamp, gravity=scene.gravity if self.newest_only else DOWN)
        self.header = header if turn is None else moved_scene(header, turn)
        followed = follow(self.objects, View(observation, to_map, self.max_range_m), self.newest_only)
        if self.newest_only:
            self.objects.coverage.clear()
            self.moves = followed.moved_by @ self.moves
        self._note(followed, source, cleared, np.linalg.inv(self.moves) @ to_map)
        return followed

    def jump(self, matrix: Array, since: float = -np.inf) -> None:
        """The frame has leapt, and takes along the objects that were seen `since`."""
        self.objects.move(matrix, [entry for entry in self.objects.entries if entry.last_seen >= since])
        self.objects.coverage.clear()
        self.moves = matrix @ self.moves

    def view_of(self, keyframe: Keyframe, observation: Observation) -> View:
        return View(observation, self.moves @ keyframe.to_origin, self.max_range_m)

    def look_again(self, observation: Observation) -> Followed:
        """Holds the newest frame against what a keyframe has just added."""
        return follow(self.objects, self.view_now(observation), self.newest_only)

    def view_now(self, observation: Observation) -> View:
        return View(observation, self._to_map(observation), self.max_range_m)

    @property
    def has_work(self) -> bool:
        return any(self._is_due(keyframe, eager=True) for keyframe in self.waiting)

    def next_keyframe(self, eager: bool) -> Keyframe | None:
        keyframe = next((keyframe for keyframe in self.waiting if self._is_due(keyframe, eager)), None)
        if keyframe:
            self.waiting.remove(keyframe)
        return keyframe

    def scene(self) -> Scene:
        objects = self.objects.objects()
        if self.to_output is not None:
            objects = moved_scene(Scene(objects), self.to_output).objects
        return replace(self.header, objects=objects)

    def _to_map(self, observation: Observation) -> Array:
        to_map = np.eye(4)
        if self.newest_only:
            to_map[:3, :3] = levelling_rotation(observation.scene.gravity)
        return to_map

    def _is_due(self, keyframe: Keyframe, eager: bool) -> bool:
        worth_it = keyframe.novelty >= WORTH_A_KEYFRAME
        patience = (0 if eager else PATIENCE_FRAMES) if worth_it else 3 * PATIENCE_FRAMES
        return keyframe.left_behind or keyframe.at_rest or not self.ready or keyframe.age >= patience

    def _note(self, followed: Followed, source: str, cleared: Cleared, to_origin: Array) -> None:
        """Keeps the view that shows most that is new, and one that the camera has left for good."""
        view, age = followed.view, 0
        watcher = self.watchers[source]
        at_rest = watcher.wants_a_look(view.reading)
        if at_rest:
            watcher.examined(view.reading)
        best = next((k for k in self.waiting if k.source == source and not k.left_behind), None)
        if self._cannot_wait(followed, source) and not at_rest:
            keyframe = Keyframe(view.observation, source, cleared, to_origin, followed.novelty, np.empty((0, 4)))
            self.waiting = [k for k in self.waiting if k is not best or len(k.places)]
            self.waiting.append(replace(keyframe, left_behind=True))
            return
        if best is not None:
            best.age += 1
            in_view = view.may_see(best.places[:, :3], -best.places[:, 3])
            if not in_view.all() and not self.newest_only:
                best.left_behind = True
            elif not at_rest and (best.at_rest or (0 < followed.novelty < best.novelty and not self.newest_only)):
                return
            else:
                self.waiting.remove(best)
                age = best.age
        if followed.novel or at_rest or not self.ready:
            whole = [entry.box for entry in followed.novel if not entry.cut_off]
            places = np.array([(*box.center, min(box.size) / 2) for box in whole]).reshape(-1, 4)
            self.waiting.append(
                Keyframe(view.observation, source, cleared, to_origin, followed.novelty, places, age, at_rest=at_rest)
            )
        behind = [keyframe for keyframe in self.waiting if keyframe.left_behind]
        if len(behind) > MAX_WAITING:
            self.waiting.remove(min(behind, key=lambda keyframe: keyframe.novelty))

    def _cannot_wait(self, followed: Followed, source: str) -> bool:
        """Something large and new fits the image for once, as a chair does that the camera sweeps past."""
        large = LARGE_SHARE * followed.view.observation.mask.size
        whole = any(not (piece.cut_off or piece.surface) and piece.pixels > large for piece in followed.novel)
        due = any(keyframe.left_behind and keyframe.source == source for keyframe in self.waiting)
        return whole and self.ready and not (due or self.newest_only)

    def _set_clock_back(self, stamp: float) -> None:
        """Each object keeps its age."""
        for entry in self.objects.entries:
            entry.first_seen += stamp - self.header.stamp
            entry.last_seen += stamp - self.header.stamp
