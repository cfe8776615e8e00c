"""The grounder as a robot uses it: with stale data refused, gestures remembered, and questions kept open."""

import math
import threading
from dataclasses import dataclass, replace

from vil3drel.core.answer import Answer, Status
from vil3drel.core.cues import Cues
from vil3drel.core.scene import Scene
from vil3drel.grounding import replies
from vil3drel.grounding.dialogue import Exchange, settle_by_gesture, take_turn
from vil3drel.grounding.grounder import Grounder, People, as_people
from vil3drel.pipeline.cue_buffer import CueBuffer

# A gesture with no words answers a question only when it is held this long, which no passing movement is.
SILENT_HOLD_S = 0.6
# Action clients may invent an id for every goal; beyond this many, the oldest conversation is forgotten.
MAX_CONVERSATIONS = 256


@dataclass(frozen=True)
class _Turn:
    time_s: float
    frame_id: str
    exchange: Exchange | None


class Conversations:
    """Any number of conversations, told apart by id, which share the people in view and nothing else.

    A scene older than `max_age_s` is refused, unless that is 0. All times are on one clock. Where the
    scene's stamp is on another, the caller gives its `age_s`.
    """

    def __init__(self, grounder: Grounder, max_age_s: float = 5.0, question_timeout_s: float = 20.0):
        self.grounder = grounder
        self.max_age_s = max_age_s
        self.question_timeout_s = question_timeout_s
        self.cues = CueBuffer()
        self._turns: dict[str, _Turn] = {}
        self._lock = threading.RLock()

    def cues_for(
        self, now_s: float, conversation: str = "", spoken: tuple[float, float] | None = None
    ) -> tuple[Cues, ...]:
        """What each person did while a sentence was `spoken`; for a typed one, lately and since the last answer."""
        if spoken is not None:
            return self.cues.during(*spoken)
        last = self._turns.get(conversation)
        settled = last is not None and last.time_s <= now_s and not (last.exchange and last.exchange.chosen is None)
        return self.cues.latest(now_s, last.time_s if last and settled else -math.inf)

    def hear(
        self,
        scene: Scene | None,
        sentence: str,
        now_s: float,
        conversation: str = "",
        spoken: tuple[float, float] | None = None,
        no_scene_cause: str = "",
        cues: People = None,
        age_s: float | None = None,
    ) -> Answer:
        """`cues` replace the buffered ones. An empty or overlong sentence raises `InputError`, and changes nothing."""
        with self._lock:
            stale = scene and self._staleness(scene, now_s, age_s)
            if scene is None or stale:
                answer = self.grounder.ground(scene, sentence, ())
                self._turns.pop(conversation, None)
                reason = stale or replies.NO_DATA
                return replace(answer, status=Status.NO_SCENE, target=None, reply=f"{reason} {no_scene_cause}".strip())
            people = self.cues_for(now_s, conversation, spoken) if cues is None else as_people(cues)
            last = self.open_exchange(scene, now_s, conversation)
            verdict, exchange = take_turn(self.grounder, scene, sentence, people, last)
            self._remember(conversation, _Turn(now_s, scene.frame_id, exchange))
            return verdict.answer

    def watch(
        self, scene: Scene | None, now_s: float, conversation: str = "", age_s: float | None = None
    ) -> Answer | None:
        """Call it when cues arrive. It returns an answer if a new gesture alone has settled an open question."""
        with self._lock:
            if scene is None or self._staleness(scene, now_s, age_s):
                return None
            last = self._open(scene, now_s, conversation)
            if last is None or last.exchange is None or last.exchange.chosen is not None:
                return None
            people = self.cues.begun_after(last.time_s, SILENT_HOLD_S)
            settled = settle_by_gesture(self.grounder, scene, people, last.exchange) if people else None
            if settled is None:
                return None
            self._remember(conversation, _Turn(now_s, scene.frame_id, settled[1]))
            return settled[0].answer

    def open_exchange(self, scene: Scene, now_s: float, conversation: str = "") -> Exchange | None:
        """What the next sentence may follow up."""
        last = self._open(scene, now_s, conversation)
        return last.exchange if last else None

    def forget(self) -> None:
        """For when object ids lose their meaning, as when the map is cleared."""
        with self._lock:
            self._turns.clear()
            self.cues.clear()

    def _staleness(self, scene: Scene, now_s: float, age_s: float | None) -> str:
        age_s = now_s - scene.stamp if age_s is None else age_s
        return replies.stale(age_s) if 0 < self.max_age_s < age_s else ""

    def _open(self, scene: Scene, now_s: float, conversation: str) -> _Turn | None:
        last = self._turns.get(conversation)
        fresh = last and 0 <= now_s - last.time_s <= self.question_timeout_s and last.frame_id == scene.frame_id
        return last if fresh else None

    def _remember(self, conversation: str, turn: _Turn) -> None:
        self._turns.pop(conversation, None)
        self._turns[conversation] = turn
        if len(self._turns) > MAX_CONVERSATIONS:
            del self._turns[next(iter(self._turns))]
