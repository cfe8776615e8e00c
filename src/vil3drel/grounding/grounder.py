"""From a scene, a sentence and what people's bodies say, to an answer."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vil3drel.core.answer import Answer, Candidate, Status
from vil3drel.core.cues import Cues
from vil3drel.core.errors import InputError
from vil3drel.core.geometry import Array
from vil3drel.core.layout import Viewpoint
from vil3drel.core.scene import Scene
from vil3drel.grounding import replies
from vil3drel.grounding.decision import Decision, decide
from vil3drel.grounding.fusion import Belief, Words, fuse
from vil3drel.grounding.reader import Reader
from vil3drel.grounding.scorer import WordScorer
from vil3drel.grounding.stage import Stage
from vil3drel.grounding.vouching import as_if_named
from vil3drel.language.claims import read_colour
from vil3drel.language.descriptions import Description, describe, tell_apart
from vil3drel.language.mentions import first_noun, is_bare, mentions_a_thing, only_refers_back
from vil3drel.language.remarks import read_request
from vil3drel.language.utterance import Utterance, plain_words

CANDIDATES = 5
# Options are counted among this many of the likeliest objects.
MAX_OPTIONS = 12
# Each possible speaker costs a run of the network; those nearest the objects are kept.
MAX_SPEAKERS = 3

People = Cues | Sequence[Cues] | None


@dataclass(frozen=True, eq=False)
class Verdict:
    """An answer with what a dialogue needs to go on from it.

    `options` are the ids that it offers or names, in the reply's order, and `offered` the words used for them.
    """

    answer: Answer
    options: tuple[int, ...] = ()
    offered: tuple[Description, ...] = ()
    belief: Belief | None = None


def as_people(cues: People, scene: Scene | None = None) -> tuple[Cues, ...]:
    """With no cues given, the people who were seen with the scene."""
    if cues is None:
        return scene.people if scene else ()
    people = tuple(cues) if isinstance(cues, Sequence) else (cues,)
    if not all(isinstance(person, Cues) for person in people):
        raise InputError("cues must be a Cues, or a list with a Cues for each person")
    return people


class Grounder:
    """Answers one sentence at a time, and keeps no memory of it. `pipeline.conversation` adds the dialogue."""

    def __init__(self, model: str = "default", device: str = "auto", threads: int | None = None):
        self.scorer = WordScorer(model, device, threads)
        self._reader = Reader(self.scorer)
        self._stage = Stage(Scene())

    @property
    def device(self) -> str:
        return self.scorer.device

    def prepare(self, scene: Scene) -> None:
        """Does ahead of time the work that does not depend on the sentence. Calling it is optional."""
        stage = self._stage_of(scene)
        self.scorer.prepare(scene, stage.robot_view)
        _ = stage.names, stage.layout

    def ground(self, scene: Scene | None, sentence: str, cues: People = None) -> Answer:
        """`cues` are in the scene's frame. An empty or overlong sentence raises `InputError`."""
        return self.judge(scene, sentence, cues).answer

    def judge(
        self,
        scene: Scene | None,
        sentence: str,
        cues: People = None,
        utterance: Utterance | None = None,
        among: Sequence[int] | None = None,
    ) -> Verdict:
        """`ground` for a dialogue, which may supply its own reading of the sentence and the ids still in question."""
        start = time.perf_counter()
        utterance = utterance or read_request(sentence)
        if scene is None:
            return Verdict(Answer(sentence, Status.NO_SCENE, replies.NO_DATA))
        if not scene.objects:
            return Verdict(Answer(sentence, Status.NOT_FOUND, replies.NO_OBJECTS, scene.frame_id, stamp=scene.stamp))
        if cues is None and scene.people and not utterance.deictic:
            # Someone in a recording need not be the speaker, so they count only where the words need them.
            alone = self.judge(scene, sentence, (), utterance, among)
            if alone.answer.target:
                return alone
        stage = self._stage_of(scene)
        speakers = _speakers(scene, [stage.without_hanging_arm(person) for person in as_people(cues, scene)])
        bare = is_bare(utterance.wanted)
        shares = None if among is None else np.isin([item.id for item in scene.objects], among).astype(float)
        belief, sides_in_doubt = self._believe(stage, sentence, utterance, speakers, bare, shares)
        order = np.argsort(-belief.meant, kind="stable")[:MAX_OPTIONS].tolist()
        noun = first_noun(utterance.wanted, stage.names)
        coloured_noun = noun not in ("", "one") and bool(read_colour(utterance.wanted, noun))
        scores, decision, reply = belief.meant, decide(belief, order, coloured_noun), ""
        if only_refers_back(utterance.wanted):
            scores, decision, reply = np.zeros_like(scores), Decision(Status.NOT_FOUND), replies.NO_EARLIER_TURN
        elif not (bare or mentions_a_thing(utterance.wanted) or mentions_a_thing(utterance.wanted, stage.names)):
            scores, decision = np.zeros_like(scores), Decision(Status.NOT_FOUND)
            reply = replies.REFUSED if utterance.rejected else replies.NO_MENTION
        elif utterance.remark and among is None:  # after a question, "the red one is fine" is an answer
            scores, decision, reply = np.zeros_like(scores), Decision(Status.NOT_FOUND), replies.NO_REQUEST
        elif bare and among is None:
            decision, reply = _by_gesture_alone(stage, belief, decision, speakers)
        if utterance.several and decision.status is Status.OK:
            decision = Decision(Status.AMBIGUOUS, decision.options)

        offered = _offer(stage, decision.options, speakers, sides_in_doubt)
        reply = reply or replies.reply(decision.status, offered, len(decision.options), sides_in_doubt)
        if utterance.several and decision.status is Status.AMBIGUOUS:
            reply = f"{replies.ONE_AT_A_TIME} {reply}"
        if decision.status is Status.CONFLICT:
            order = list(dict.fromkeys([*decision.options, *order]))
        candidates = tuple(_candidate(scene, index, scores) for index in order[:CANDIDATES])
        target = candidates[0] if decision.status is Status.OK else None
        elapsed_s = time.perf_counter() - start
        answer = Answer(sentence, decision.status, reply, scene.frame_id, target, candidates, scene.stamp, elapsed_s)
        return Verdict(answer, tuple(scene.objects[index].id for index in decision.options), offered, belief)

    def _stage_of(self, scene: Scene) -> Stage:
        stage = self._stage
        if stage.scene is not scene:
            stage = self._stage = Stage(scene)
        return stage

    def _believe(
        self,
        stage: Stage,
        sentence: str,
        utterance: Utterance,
        speakers: Sequence[Cues],
        bare: bool,
        shares: Array | None,
    ) -> tuple[Belief, bool]:
        """Also says whether the speaker's and the robot's views give different objects."""
        # Punctuation helps the network. Where nothing is asked for, it still ranks the candidates.
        text = sentence if utterance.wanted in ("", plain_words(sentence)) else utterance.wanted
        beliefs, sides_in_doubt = [], False
        for speaker in speakers or (None,):
            gesture = stage.gesture(speaker) if speaker else None
            readings = self._reader.read(stage, text, utterance, speaker, gesture, bare, shares)
            sides_in_doubt |= len({int(reading.meant.argmax()) for reading in readings}) > 1
            if not gesture:
                beliefs.append(Belief.of_words(Words.mean(readings)))
                continue
            either = [(fuse(Words.mean(readings), gesture, stage.salience, utterance), 1.0)]
            noun = None if bare else first_noun(utterance.wanted, stage.names)
            for renamed, odds in as_if_named(stage, noun, gesture) if noun else ():
                # With no gesture in this reading, all but the noun must fit.
                words = Words.mean(self._reader.read(renamed, text, utterance, speaker, None, bare, shares))
                either.append((fuse(words, gesture, stage.salience, utterance), odds))
            beliefs.append(Belief.of_either(either))
        return Belief.of_anyone(beliefs), sides_in_doubt


def _speakers(scene: Scene, people: list[Cues]) -> Sequence[Cues]:
    """Whoever points is taken to be speaking. If nobody does, anyone may be."""
    speakers = [person for person in people if person.fingertip is not None] or people
    if len(speakers) > MAX_SPEAKERS:
        centers = np.array([item.box.center for item in scene.objects])
        speakers.sort(key=lambda person: float(np.linalg.norm(centers - person.head, axis=1).min()))
    return speakers[:MAX_SPEAKERS]


def _by_gesture_alone(
    stage: Stage, belief: Belief, decision: Decision, speakers: Sequence[Cues]
) -> tuple[Decision, str]:
    """For "that one": the decision, and the reply if it is not the usual one."""
    pointing = any(speaker.fingertip is not None for speaker in speakers)
    if belief.shown is None or (decision.status is Status.NOT_FOUND and not pointing):
        return Decision(Status.AMBIGUOUS), replies.WHICH
    if decision.status is Status.NOT_FOUND:
        return Decision(Status.NOT_FOUND), replies.NOTHING_SHOWN
    if decision.status is Status.OK and stage.is_surface(decision.options[0]):
        return Decision(Status.AMBIGUOUS, decision.options), ""
    return decision, ""


def _offer(
    stage: Stage, options: Sequence[int], speakers: Sequence[Cues], sides_in_doubt: bool
) -> tuple[Description, ...]:
    objects = stage.scene.objects
    if len(options) <= 1:
        return tuple(describe(objects[index]) for index in options)
    if len(options) > replies.MAX_OFFERED:
        return ()
    known = len(speakers) == 1
    viewpoint = Viewpoint(speakers[0].head) if known else stage.robot_view
    levelled = viewpoint and viewpoint.levelled(stage.scene.gravity)
    return tuple(tell_apart(objects, stage.layout, options, levelled, known, sides_in_doubt or len(speakers) > 1))


def _candidate(scene: Scene, index: int, scores: Array) -> Candidate:
    item = scene.objects[index]
    return Candidate(item.id, item.label, float(scores[index]), item.box, item.last_seen)
