"""Readings in, a scene out: the object map as bags, sequences and the perception node all keep it.

Every reading gets depth geometry only. A view with something new in it becomes a keyframe for the networks.
"""

import logging
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from vil3drel.core.cues import Cues
from vil3drel.core.errors import InputError
from vil3drel.core.frame import Cloud, Frame
from vil3drel.core.scene import Scene, SceneObject
from vil3drel.inputs.json_file import write_json
from vil3drel.inputs.transforms import NoTransform, TransformTree
from vil3drel.perception.crops import central_object
from vil3drel.perception.mapping import keyframes
from vil3drel.perception.mapping.following import Followed
from vil3drel.perception.mapping.object_map import ObjectMap
from vil3drel.perception.mapping.storage import map_document, read_map
from vil3drel.perception.mapping.testimony import Testimony
from vil3drel.perception.mapping.votes import NameVotes
from vil3drel.perception.perceiver import Perceiver
from vil3drel.pipeline.bodies import Bodies
from vil3drel.pipeline.jumps import JumpWatcher
from vil3drel.pipeline.overlay import with_detections
from vil3drel.pipeline.readings import optical_gravity, prepare_reading, sensor_pose
from vil3drel.pipeline.world import Keyframe, World

log = logging.getLogger(__name__)

# A camera with no pose is used only when the one in use has been silent this long.
HANDOVER_S = 2.0
RETRY_S = 1.0
# The view that an object is taught from outweighs any later one, whose weight is the root of its pixels.
TAUGHT_WEIGHT = 1e4


@dataclass(frozen=True)
class StreamConfig:
    """`body` maps TF frames of the robot's own parts to the radius around each that is kept out of the map."""

    body: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if bad := [name for name, radius_m in self.body.items() if not 0 < radius_m < 5]:
            raise InputError(f"the body radius of {bad[0]} must be between 0 and 5 metres, not {self.body[bad[0]]}")


@dataclass(frozen=True, eq=False)
class Located:
    """`in_view` says whether a camera's newest frame shows the object, and `support` is what it rests on."""

    item: SceneObject
    points: np.ndarray
    support: SceneObject | None
    in_view: bool


class SceneStream:
    """One thread calls `feed`, and any may call the rest. With `background`, the networks have their own thread."""

    def __init__(
        self,
        perceiver: Perceiver,
        config: StreamConfig | None = None,
        tree: TransformTree | None = None,
        background: bool = False,
    ):
        self.perceiver, self.config, self._tree = perceiver, config or StreamConfig(), tree
        self.on_change: Callable[[], None] = lambda: None
        self.latest: Frame | Cloud | None = None
        self.people: tuple[Cues, ...] = ()
        self.mode = "waiting for the first reading"
        self.keyframe_count = 0
        self._map = self._world = self._new_world()
        self._detected: Scene | None = None
        self._followed: dict[str, Followed] = {}
        self._bodies = Bodies(self.config.body, tree)
        self._source, self._jumps = "", JumpWatcher(tree)
        self._busy = self._closed = False
        self._lock = threading.Condition()
        self._worker = threading.Thread(target=self._work, daemon=True) if background else None
        if self._worker:
            self._worker.start()

    def feed(self, reading: Frame | Cloud, source: str = "") -> None:
        """`source` names the camera."""
        prepared = prepare_reading(reading)
        with self._lock:
            if (world := self._world_for(prepared.reading, source)) is None:
                return
        cleared = self._bodies.remove(prepared, source)
        observation = self.perceiver.segment(cleared.reading)
        self._bodies.gravity[source] = optical_gravity(observation)
        with self._lock:
            self.latest, self.people, self._source = prepared.shown, cleared.people, source
            self.mode += cleared.problem
            if world is not self._world:  # it was cleared or loaded meanwhile
                return
            if not world.newest_only and (pose := sensor_pose(cleared.reading)) is not None:
                count = len(observation.scene.objects) - len(observation.surfaces)
                if jump := self._jumps.jump(cleared.reading, pose, source, count):
                    world.jump(*jump)
            self._followed[source] = world.follow(observation, source, prepared.turn, cleared)
            self._lock.notify_all()
        while not self._worker and (keyframe := world.next_keyframe(eager=False)):
            self._name(world, keyframe)

    def feed_detections(self, scene: Scene) -> None:
        """Another detector's objects, which replace those that it gave before."""
        self._detected = scene
        if self.latest is None:
            self.mode = "using another detector's objects"

    def scene(self) -> Scene | None:
        """None until the first view is named."""
        with self._lock:
            mapped = replace(self._world.scene(), people=self.people) if self._world.ready else None
        return with_detections(mapped, self._detected)

    @property
    def objects(self) -> ObjectMap:
        """The map itself, which the networks' thread may be changing."""
        return self._map.objects

    @property
    def naming(self) -> bool:
        """Whether something new has been seen that the scene does not hold yet."""
        with self._lock:
            return self._busy or self._world.has_work

    def locate(self, id_: int) -> Located | None:
        """None when the object has gone, or never was."""
        with self._lock:
            scene, objects = self.scene(), self._world.objects
            entry = objects.find(id_)
            doubted = entry.published() if entry and entry.withheld else None  # which is not to say gone
            below = objects.find(entry.support) if entry else None
            in_view = entry is None or any(entry in followed.seen for followed in self._recent())
        by_id = {item.id: item for item in scene.objects} if scene else {}
        if (item := by_id.get(entry.id if entry else id_) or doubted) is None:
            return None
        points = np.empty((0, 3)) if item.points is None else item.points
        return Located(item, points, by_id.get(below.id) if below else None, in_view)

    def teach(self, name: str, id_: int | None = None) -> int:
        """Learns an object that is in view, or with no id the one in the middle. Returns the name's count of views."""
        with self._lock:
            entry = None if id_ is None else self._world.objects.find(id_)
            followed = next((each for each in self._recent() if id_ is None or entry in each.seen), None)
            if followed is None:
                raise InputError("no camera image has arrived" if id_ is None else f"object {id_} is not in view")
            world = self._world
        refined = self.perceiver.refine(followed.view.observation)
        with self._lock:
            owners = keyframes.owners(world.objects, world.view_now(refined))
        if entry is None:
            piece = central_object(refined, None).id
        elif not (piece := next((piece for piece, owner in owners.items() if owner is entry), 0)):
            raise InputError(f"object {id_} cannot be told from its surroundings in this view")
        views = self.perceiver.teach(name, [refined], [piece])
        named = [item for item in self.perceiver.name(refined, [piece]).scene.objects if item.id == piece]
        if named and piece in owners:
            taught = owners[piece]
            taught.votes, taught.testimony, taught.withheld = (
                NameVotes.of(named[0].names, TAUGHT_WEIGHT),
                Testimony(),
                False,
            )
        return views

    def flush(self) -> None:
        """Names all that waits, and returns when the scene holds it."""
        with self._lock:
            for keyframe in self._world.waiting:
                keyframe.left_behind = True
            self._lock.notify_all()
            if self._worker:
                self._lock.wait_for(lambda: self._closed or not (self._busy or self._world.has_work))
        while not self._worker and (due := self._world.next_keyframe(eager=True)):
            self._name(self._world, due)

    def clear(self) -> None:
        with self._lock:
            self._replace_map(self._new_world(next_id=self._next_id()))
            self._detected = None

    def save(self, path: Path) -> None:
        with self._lock:
            if not self._map.ready:
                raise InputError(f"there is no map to save ({self.mode})")
            document = map_document(self._map.objects, self._map.header)
        write_json(path, document)

    def load(self, path: Path) -> None:
        objects, header = read_map(path)
        with self._lock:
            objects.next_id = max(objects.next_id, self._next_id())
            self._replace_map(World(objects, self._map.max_range_m, header=header, ready=True))

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._lock.notify_all()
        if self._worker:
            self._worker.join()

    def _new_world(self, newest_only: bool = False, next_id: int = 1) -> World:
        return World(ObjectMap(next_id), self.perceiver.config.max_range_m, newest_only)

    def _next_id(self) -> int:
        return max(self._map.objects.next_id, self._world.objects.next_id)

    def _replace_map(self, world: World) -> None:
        self._map = self._world = world
        self._followed, self._jumps = {}, JumpWatcher(self._tree)

    def _recent(self) -> list[Followed]:
        stamp = self._world.header.stamp
        recent = [f for f in self._followed.values() if abs(f.view.reading.stamp - stamp) < HANDOVER_S]
        return sorted(recent, key=lambda followed: -followed.view.reading.stamp)

    def _world_for(self, reading: Frame | Cloud, source: str) -> World | None:
        """The map, for a reading that has a pose in it. Any other is shown by itself, unless a camera is in use."""
        world, frame_id = self._map, self._map.header.frame_id
        problem = "" if sensor_pose(reading) is not None else "the camera has no pose"
        if not problem and world.ready and reading.frame_id != frame_id and not self._rename_frame(reading):
            problem = f"the map is in {frame_id!r}, and the camera in {reading.frame_id!r}"
        if problem:
            if source != self._source and self.latest and abs(reading.stamp - self.latest.stamp) < HANDOVER_S:
                return None
            same = self._world.newest_only and self._world.header.frame_id == reading.frame_id
            world = self._world if same else self._new_world(True, self._next_id())
        if world is not self._world:
            world.objects.next_id = self._next_id()
            self._world, self._followed = world, {}
        self.mode = f"newest frame only: {problem}" if problem else f"mapping in {reading.frame_id!r}"
        return world

    def _rename_frame(self, reading: Frame | Cloud) -> bool:
        """A robot often has `odom` some time before it has `map`."""
        with suppress(NoTransform):
            if self._tree:
                self._map.jump(self._tree.lookup(reading.frame_id, self._map.header.frame_id))
                self._map.header, self._jumps = (
                    replace(self._map.header, frame_id=reading.frame_id),
                    JumpWatcher(self._tree),
                )
                return True
        return False

    def _work(self) -> None:
        while True:
            with self._lock:
                self._busy = False
                self._lock.notify_all()
                self._lock.wait_for(lambda: self._closed or self._world.has_work)
                if self._closed:
                    return
                world, self._busy = self._world, True
                keyframe = world.next_keyframe(eager=True)
            try:
                assert keyframe is not None
                self._name(world, keyframe)
            except Exception as error:  # the next keyframe may well work, and geometry goes on meanwhile
                log.error("Naming failed: %s", error)
                log.debug("Naming failed", exc_info=True)
                with self._lock:
                    self._lock.wait_for(lambda: self._closed, RETRY_S)
            self._busy = False
            self.on_change()

    def _name(self, world: World, keyframe: Keyframe) -> None:
        """The networks run with the lock free."""
        with self._lock:
            view = world.view_of(keyframe, keyframe.observation)
            plan = keyframes.plan_for(world.objects, view) if world.ready and not keyframe.at_rest else keyframes.Plan()
            if plan is None:
                return
            if plan.settled is None and not any(other.at_rest for other in world.waiting):
                world.watchers[keyframe.source].examined(view.reading)
        refined = keyframe.observation
        if plan.refine:
            refined = keyframe.cleared.refined(refined, self.perceiver, plan.settled)
        with self._lock:
            wanted = keyframes.worth_naming(world.objects, world.view_of(keyframe, refined), plan.settled)
        named = self.perceiver.name(refined, wanted)
        with self._lock:
            keyframes.absorb(world.objects, world.view_of(keyframe, named), wanted, plan.settled is None)
            keyframes.remember_clutter(world.objects, world.view_of(keyframe, keyframe.observation))
            world.ready, self.keyframe_count = True, self.keyframe_count + 1
            # What the keyframe showed may have gone since, and the newest frame knows.
            newest = self._followed.get(keyframe.source)
            if world is self._world and newest:
                self._followed[keyframe.source] = world.look_again(newest.view.observation)
