"""The `grounder` node: a sentence in, on `query` or as a goal, and exactly one answer out."""

import os
import time
from dataclasses import dataclass
from functools import partial
from typing import Any

from std_msgs.msg import String
from vil3drel_msgs import msg
from vil3drel_msgs.srv import Store

from vil3drel.core import limits
from vil3drel.core.answer import Answer, Status
from vil3drel.core.box import Box
from vil3drel.core.cues import Cues
from vil3drel.core.errors import InputError
from vil3drel.core.scene import Scene, SceneObject
from vil3drel.grounding.grounder import Grounder
from vil3drel.inputs.messages import stamp_s
from vil3drel.networks.runtime import MAX_THREADS
from vil3drel.pipeline.cache_repair import mending_numba
from vil3drel.pipeline.conversation import Conversations
from vil3drel.pipeline.record import Request, save_request
from vil3drel.pipeline.standoff import FloorPlan
from vil3drel.ros import convert
from vil3drel.ros.answer_outlet import AnswerOutlet
from vil3drel.ros.backlog import Backlog
from vil3drel.ros.cue_source import CueSource
from vil3drel.ros.goals import Goal, Goals, Question
from vil3drel.ros.node import StackNode
from vil3drel.ros.parameters import declare, setting
from vil3drel.ros.scene_source import SceneSource
from vil3drel.ros.storage import STORAGE_HELP, Storage
from vil3drel.ros.subscription import BURST

WAITING_GOALS = limits.Limit(32, "waiting goals")  # each is asked again about every new scene
SHOWN_CHARACTERS = 200  # of a refused sentence, which may be megabytes long
CORES_PER_THREAD = 4
SHUTTING_DOWN = "the grounder is shutting down"
NOT_YET = (Status.NOT_FOUND.value, Status.NO_SCENE.value)


@dataclass(frozen=True)
class GrounderSettings:
    model: str = setting("default", "The weights: a shipped name, or a folder")
    device: str = setting("auto", "auto, cpu, cuda or cuda:N")
    threads: int = setting(0, "For each network on a CPU. 0 chooses by the number of cores", 0, 64)
    max_age_s: float = setting(5.0, "Older sensor data gives no_scene. 0 accepts any age", 0, 1e6)
    question_timeout_s: float = setting(20.0, "How long a question back stays open", 0, 3600)
    max_queries_per_s: int = setting(int(limits.QUERY_RATE.most), "More than this are refused", 1, 10_000)
    stand_off_m: float = setting(0.6, "The stand-off pose's distance from the target", 0, 10)
    robot_radius_m: float = setting(0.3, "The room that the stand-off pose keeps from every object", 0, 5)
    ros4hri: bool = setting(False, "Read people from TF even where nothing publishes /humans/*/tracked")
    fixed_frame: str = setting("", "The frame for `detections`, where no perception node runs")
    storage: str = setting("", STORAGE_HELP)


class GrounderNode(StackNode):
    def __init__(self) -> None:
        super().__init__("grounder")
        self._settings = settings = declare(self, GrounderSettings())
        self._grounder = Grounder(settings.model, settings.device, settings.threads or _spare_cores())
        mending_numba(partial(_warm_up, self._grounder))
        self._talk = Conversations(self._grounder, settings.max_age_s, settings.question_timeout_s)
        self._rate = limits.QueryRate(limits.Limit(settings.max_queries_per_s, limits.QUERY_RATE.unit))
        self._utterance: msg.Utterance | None = None
        self._last: Request | None = None
        self._plan = FloorPlan(Scene())
        self._answered, self._latency_s = 0, 0.0

        self._scenes = SceneSource(self, settings.fixed_frame, self._on_scene)
        self._outlet = AnswerOutlet(self, self._scenes, settings.max_age_s)
        self._cues = CueSource(self, self._scenes, self._talk.cues, settings.ros4hri, self._on_cues)
        self._backlog = Backlog(self)
        self._goals = Goals(self, self._backlog, self._on_goal, self._on_timeout)
        # rclpy serves subscriptions in the order of their making, so an utterance is known before its query.
        self.listen(msg.Utterance, "utterance", lambda message: setattr(self, "_utterance", message))
        self.listen(String, "query", self._on_query, BURST)
        self._save_frame = self.create_client(Store, "save_frame")
        self.serve(Store, "save_request", self._save_request)
        self.get_logger().info(f"Ready, with the model {settings.model} on {self._grounder.device}.")

    def health(self) -> tuple[str, dict[str, Any]]:
        stale = self._scenes.scene is None or 0 < self._settings.max_age_s < self._scenes.age_s
        return (self._scenes.cause or "no fresh scene") if stale else "", {
            "scene age (s)": self._scenes.age_s,
            "answers": self._answered,
            "latency (ms)": 1000 * self._latency_s,
            "waiting goals": len(self._goals.open),
            "device": self._grounder.device,
        }

    def close(self) -> None:
        for goal in self._goals.active():
            self._goals.finish(goal, _refusal(goal.answer.sentence, SHUTTING_DOWN))
        self._backlog.close(SHUTTING_DOWN)
        self._goals.flush()

    def _on_query(self, message: String) -> None:
        said, self._utterance = self._utterance, None
        spoken = (stamp_s(said.start), stamp_s(said.end)) if said and said.sentence == message.data else None
        self._backlog.add(partial(self._hear, message.data, spoken), partial(self._refuse, message.data, None))

    def _on_goal(self, goal: Goal) -> None:
        self._backlog.add(partial(self._begin, goal), partial(self._refuse, goal.ticket.request.sentence, goal))

    def _refuse(self, sentence: str, goal: Goal | None, cause: str) -> None:
        self._send(_refusal(sentence, cause), goal)

    def _hear(self, sentence: str, spoken: tuple[float, float] | None) -> None:
        goal = self._listener()
        question = self._question(sentence, goal.conversation if goal else "", spoken)
        if goal:
            self._pursue(goal, question)
        else:
            self._send(self._ask(question))

    def _begin(self, goal: Goal) -> None:
        sentence = goal.ticket.request.sentence
        if len(self._goals.open) >= WAITING_GOALS.most:
            goal.deadline_s = 0.0
        if goal.ticket.cancelled or not (sentence or time.monotonic() >= goal.deadline_s):
            self._goals.hold(goal)
        else:
            self._pursue(goal, self._question(sentence, goal.conversation))

    def _pursue(self, goal: Goal, question: Question) -> None:
        goal.question, answer = question, self._ask(question)
        may_wait = answer.status in NOT_YET and not answer.refused and time.monotonic() < goal.deadline_s
        # A follow-up such as "the green one" can fail in its dialogue and yet fit something alone. That is final.
        if may_wait and not self._has_appeared(question):
            self._goals.hold(goal)
            self._goals.report(goal, answer)
        else:
            self._send(answer, goal)

    def _has_appeared(self, question: Question) -> bool:
        scene = self._scenes.scene
        if scene is None or 0 < self._settings.max_age_s < self._scenes.age_s:
            return False
        return self._grounder.ground(scene, question.sentence, question.people).status != Status.NOT_FOUND

    def _on_timeout(self, goal: Goal) -> None:
        if goal.question:
            self._send(self._ask(goal.question), goal)
        else:
            self._goals.finish(goal, goal.answer)

    def _on_scene(self, scene: Scene | None) -> None:
        if scene is None:
            self._backlog.flush()
            self._talk.forget()
            self._outlet.forget_target()
            return
        self._plan = FloorPlan(scene)
        self._cues.use_frame(scene.frame_id)
        self._grounder.prepare(scene)
        for goal in self._goals.active():
            if goal.question and self._has_appeared(goal.question):
                self._send(self._ask(goal.question), goal)

    def _on_cues(self, cues: Cues, frame_id: str) -> None:
        self._outlet.show_rays(cues, frame_id)
        goal = self._listener()
        conversation = goal.conversation if goal else ""
        if answer := self._talk.watch(self._scenes.scene, self.now_s(), conversation, age_s=self._scenes.age_s):
            self._send(self._message(answer), goal)

    def _listener(self) -> Goal | None:
        """The goal that has waited longest for something to be said."""
        return next((goal for goal in self._goals.active() if goal.question is None), None)

    def _question(self, sentence: str, conversation: str, spoken: tuple[float, float] | None = None) -> Question:
        return Question(sentence, conversation, self._talk.cues_for(self.now_s(), conversation, spoken))

    def _ask(self, question: Question) -> msg.Answer:
        """Never raises, since every query is owed an answer."""
        scenes = self._scenes
        try:
            self._rate.admit(time.monotonic())
            exchange = (
                self._talk.open_exchange(scenes.scene, self.now_s(), question.conversation) if scenes.scene else None
            )
            answer = self._talk.hear(
                scenes.scene,
                question.sentence,
                self.now_s(),
                question.conversation,
                no_scene_cause=scenes.cause,
                cues=question.people,
                age_s=scenes.age_s,
            )
            if scenes.scene:
                asked = question.sentence, scenes.scene, question.people, self._settings.model, answer
                self._last = Request(*asked, model_version=self._grounder.scorer.version, exchange=exchange)
            return self._message(answer)
        except Exception as error:
            return _refusal(question.sentence, self.report(error))

    def _message(self, answer: Answer) -> msg.Answer:
        message, settings = convert.answer_message(answer), self._settings
        if answer.target:
            place = self._plan.standoff_pose(answer.target.id, settings.stand_off_m, settings.robot_radius_m)
            message.stand_off = [convert.pose(*place)] if place else []
        return message

    def _send(self, answer: msg.Answer, goal: Goal | None = None) -> None:
        if goal:
            answer.conversation_id = goal.ticket.request.conversation_id
            self._goals.finish(goal, answer)
            self._backlog.afterwards(partial(self._outlet.publish, answer))  # the goal's client has its result first
        else:
            self._backlog.flush()
            self._outlet.publish(answer)
        self._answered, self._latency_s = self._answered + 1, answer.elapsed_s

    def _save_request(self, request: Store.Request, response: Store.Response) -> str:
        if self._last is None:
            raise InputError("nothing has been asked about a scene yet")
        name = request.name or time.strftime("%Y-%m-%d_%H-%M-%S")
        storage = Storage(self._settings.storage, self.get_namespace())
        folder = save_request(storage.path("requests", name), self._last)
        response.path = str(folder)
        if self._save_frame.service_is_ready():
            self._save_frame.call_async(Store.Request(name=folder.name))
        return f"Replay it with: vil3drel ground {response.path}"


def _spare_cores() -> int:
    """A thread that has to wait for a core holds the whole query up, so most are left to perception and the robot."""
    return min(MAX_THREADS, max(1, len(os.sched_getaffinity(0)) // CORES_PER_THREAD))


def _warm_up(grounder: Grounder) -> None:
    """The first query would otherwise pay for everything that loads on first use."""
    scene = Scene(tuple(SceneObject(i, Box((1, i, 0.5), (0.1, 0.1, 0.1)), (("mug", 1.0),)) for i in range(2)))
    grounder.ground(scene, "the mugg", Cues((0, 0, 1.6), (0.4, 0.2, 1.2)))
    grounder.ground(scene, "the mug")
    FloorPlan(scene).standoff_pose(0)


def _refusal(sentence: str, cause: str) -> msg.Answer:
    reply = f"I cannot take that: {cause}."
    return msg.Answer(sentence=sentence[:SHOWN_CHARACTERS], status=Status.NOT_FOUND.value, reply=reply, refused=True)


def create() -> StackNode:
    return GrounderNode()
