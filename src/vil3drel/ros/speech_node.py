"""The `speech` node: sound from a microphone or the `audio` topic becomes sentences on `query`."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, Full, Queue
from typing import Any

from rclpy.serialization import deserialize_message
from std_msgs.msg import Int16MultiArray, String, UInt8MultiArray
from vil3drel_msgs import msg

from vil3drel.core import limits
from vil3drel.core.errors import InputError, SetupError
from vil3drel.core.geometry import Array
from vil3drel.core.scene import Scene
from vil3drel.ros import convert
from vil3drel.ros.node import StackNode
from vil3drel.ros.parameters import declare, setting
from vil3drel.ros.subscription import profile
from vil3drel.speech.activity import PAUSE_S
from vil3drel.speech.audio import MAX_RATE_HZ, MIN_RATE_HZ, RATE_HZ, Resampler
from vil3drel.speech.listener import Listener, Sentence
from vil3drel.speech.microphone import open_microphone
from vil3drel.speech.whisper import CONTEXT, DEFAULT_MODEL, Whisper

AUDIO_TYPES = [UInt8MultiArray, Int16MultiArray]
with suppress(ImportError):
    from audio_common_msgs.msg import AudioData

    AUDIO_TYPES.append(AudioData)

# Sound that is this late has stopped, as with push-to-talk.
STOPPED_S = 0.5
# A robot must not act on what was said this long ago.
MAX_DELAY_S = 15.0
MAX_WAITING = 2000  # pieces of sound; 20 s of the shortest that drivers send


@dataclass(frozen=True)
class SpeechConfig:
    whisper: str = setting(DEFAULT_MODEL, "A Whisper model: a Hugging Face name or a folder")
    device: str = setting("auto", "auto, cpu, cuda or cuda:N")
    microphone: str = setting("default", "default, none, or part of a device's name. Sound on `audio` replaces it")
    sample_rate_hz: int = setting(RATE_HZ, "Of `audio`", MIN_RATE_HZ, MAX_RATE_HZ)
    channels: int = setting(1, "Of `audio`, interleaved", 1, 32)
    wake_word: str = setting("", "If set, only sentences that begin with it are queries")
    pause_s: float = setting(PAUSE_S, "The silence that ends a sentence", 0.2, 3.0)
    context: str = setting(CONTEXT, "Text with the words to expect, such as unusual names")
    spoken_replies: bool = setting(True, "False where nothing reads `reply` aloud")


class SpeechNode(StackNode):
    def __init__(self) -> None:
        super().__init__("speech")
        config = self._config = declare(self, SpeechConfig())
        self._whisper = Whisper(config.whisper, config.device, config.context)
        self._listener = Listener(self._whisper, config.wake_word, config.pause_s, config.spoken_replies, self._scene)
        # Scenes come far more often than sentences, so they stay as bytes until one is needed.
        self._objects = b""
        self.create_subscription(msg.Scene, "objects", self._on_objects, profile(1), raw=True)
        self._resampler = Resampler(config.sample_rate_hz, config.channels)
        # Sound and replies share one queue, which keeps their order.
        self._events: Queue[tuple[Array | str, float, float]] = Queue(MAX_WAITING)
        self._sentences, self._sound_at = 0, 0.0
        self._utterance = self.publisher(msg.Utterance, "utterance")
        self._query = self.publisher(String, "query")
        self._audio = self.listen(AUDIO_TYPES, "audio", self._on_audio, depth=200)
        self.listen(String, "reply", lambda reply: self._enqueue(reply.data))
        self._microphone, self._no_microphone = None, ""
        if config.microphone not in ("none", ""):
            try:
                self._microphone = open_microphone(config.microphone, self.guarded(self._enqueue))
            except SetupError as error:
                self._no_microphone = self.report(error)
        self._closing = threading.Event()
        self._worker = threading.Thread(target=self._work, daemon=True)
        self._worker.start()

    def health(self) -> tuple[str, dict[str, Any]]:
        problem = ""
        if self._microphone is not None and not self._microphone.active:
            problem = "the microphone has stopped"
        elif self._microphone is None and self._audio.problem:
            problem = "; ".join(filter(None, (self._audio.problem, self._no_microphone)))
        elif self._sound_at and time.monotonic() - self._sound_at > MAX_DELAY_S:
            problem = f"only digital silence for {time.monotonic() - self._sound_at:.0f} s; is the microphone muted?"
        too_long = self._listener.detector.too_long
        return problem, {"device": self._whisper.device, "sentences": self._sentences, "dropped as too long": too_long}

    def close(self) -> None:
        self._close_microphone()
        self._closing.set()
        self._worker.join()

    def _close_microphone(self) -> None:
        if self._microphone is not None:
            self._microphone.close()
            self._microphone = None

    def _on_objects(self, serialised: bytes) -> None:
        self._objects = serialised

    def _scene(self) -> Scene:
        """A faulty scene is the grounder's to report, and must not cost the sentence."""
        with suppress(InputError):
            if self._objects:
                return convert.scene_from(deserialize_message(self._objects, msg.Scene))
        return Scene()

    def _on_audio(self, message: Any) -> None:
        self._close_microphone()
        data = message.data.tobytes()
        limits.AUDIO.check(len(data) / (2 * self._config.channels * self._config.sample_rate_hz), "an audio message")
        self._enqueue(self._resampler.convert_pcm(data))

    def _enqueue(self, event: Array | str) -> None:
        try:
            self._events.put_nowait((event, self.now_s(), time.monotonic()))
        except Full as error:
            raise InputError("sound arrives faster than it is transcribed, and some is lost") from error

    def _work(self) -> None:
        # When the newest sound arrived, in ROS time and steady time, and when the next is overdue.
        stamp_s = 0.0
        arrived = overdue = time.monotonic()
        while not self._closing.is_set():
            try:
                try:
                    event, *times = self._events.get(timeout=STOPPED_S / 2)
                except Empty:
                    event, times = None, [0.0, time.monotonic()]
                if times[1] > overdue:
                    origin_s = stamp_s - self._listener.detector.heard_s
                    gap_s, overdue = times[1] - overdue, times[1]
                    self._publish(self._listener.finish(gap_s), origin_s, arrived)
                if isinstance(event, str):
                    self._listener.robot_says(event)
                elif event is not None:
                    stamp_s, arrived = times
                    overdue = max(overdue, arrived + len(event) / RATE_HZ + STOPPED_S)
                    self._sound_at = arrived if event.any() or not self._sound_at else self._sound_at
                    sentences = self._listener.feed(event)
                    self._publish(sentences, stamp_s - self._listener.detector.heard_s, arrived)
            except Exception as error:
                self.report(error)

    def _publish(self, sentences: list[Sentence], origin_s: float, arrived: float) -> None:
        """`origin_s` is the ROS time at which the stream's own clock read zero."""
        for sentence in sentences:
            if (delay_s := time.monotonic() - arrived) > MAX_DELAY_S:
                raise InputError(f"a sentence was dropped, being {delay_s:.0f} s old by the time it was transcribed")
            start, end = (convert.time_message(max(origin_s + t, 0)) for t in (sentence.start_s, sentence.end_s))
            self._utterance.publish(msg.Utterance(sentence=sentence.text, start=start, end=end))
            self._query.publish(String(data=sentence.text))
            self._sentences += 1


def create() -> SpeechNode:
    return SpeechNode()
