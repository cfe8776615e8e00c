"""One step of a simulation, in ROS's axes."""

from dataclasses import dataclass, field

from vil3drel.core.answer import Answer
from vil3drel.core.cues import Cues
from vil3drel.core.frame import Frame
from vil3drel.core.geometry import Vector
from vil3drel.core.scene import Scene, SceneObject

VIEWS = ("ego", "exo", "top")
NO_OBJECT = -1
# The clock skips this much between episodes, so that no gesture, scene or open question outlives its own.
EPISODE_GAP_S = 60.0


@dataclass(frozen=True, eq=False)
class Snapshot:
    """`sentence` is the last thing that the avatar has said in this episode; it is said when it changes.

    `expected` is the status that answers it rightly, and `target` the object that its words mean.
    `time_s` runs on from one episode to the next. Each frame has its `camera_to_world`.
    """

    time_s: float
    episode: int
    seed: int
    frames: dict[str, Frame]
    setting: str = ""
    phase: str = ""
    sentence: str = ""
    expected: str = "ok"
    target: int = NO_OBJECT
    finished: bool = False
    joints: dict[str, Vector] = field(default_factory=dict)
    objects: tuple[SceneObject, ...] = ()


@dataclass(frozen=True, eq=False)
class Take:
    """A snapshot, and what the stack made of it. `answer` is set on the one in which a sentence was answered."""

    snapshot: Snapshot
    scene: Scene
    people: tuple[Cues, ...] = ()
    answer: Answer | None = None
