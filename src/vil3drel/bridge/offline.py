"""Plays episodes to the stack in one process, with no gRPC and no ROS."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from vil3drel.bridge.builtin import BuiltInWorld
from vil3drel.bridge.snapshot import Take
from vil3drel.core.scene import Scene
from vil3drel.grounding.grounder import Grounder
from vil3drel.perception.perceiver import Perceiver
from vil3drel.pipeline.conversation import Conversations
from vil3drel.pipeline.stream import SceneStream


def play_offline(
    world: BuiltInWorld, seeds: Iterable[int], setting: str, perceiver: Perceiver, grounder: Grounder
) -> Iterator[Take]:
    """The stack gets the exo view and the sentence, as in the graph."""
    for seed in seeds:
        stream, talk = SceneStream(perceiver, background=False), Conversations(grounder)
        now, said = world.reset(seed, setting), ""
        while True:
            stream.feed(replace(now.frames["exo"], stamp=now.time_s))
            for cues in stream.people:
                talk.cues.add(cues)
            answer = talk.hear(stream.scene(), now.sentence, now.time_s) if now.sentence != said else None
            yield Take(now, stream.scene() or Scene(), stream.people, answer)
            if now.finished:
                break
            said, now = now.sentence, world.step(answer.reply if answer else "")
