"""The built-in simulator as a world that can be stepped."""

import math
from dataclasses import replace

import numpy as np

from vil3drel.bridge.episodes import episode
from vil3drel.bridge.snapshot import VIEWS, Snapshot
from vil3drel.core.answer import Status
from vil3drel.core.geometry import as_vector
from vil3drel.sim.cameras import Size
from vil3drel.sim.renderer import Renderer

# The avatar answers a question after this long, and an episode goes on this long after the last sentence.
TURN_S = 0.8


class BuiltInWorld:
    """With `noise`, the cameras err as a RealSense does. With `exo_only`, the other views stay still."""

    def __init__(self, size: Size = (640, 480), fps: float = 15.0, noise: bool = False, exo_only: bool = False):
        self._size, self._period_s, self._noisy = size, 1 / fps, noise
        self._filmed = ("exo",) if exo_only else VIEWS
        self._renderer = Renderer()
        self._now = Snapshot(0.0, 0, 0, {})

    def reset(self, seed: int, setting: str = "") -> Snapshot:
        self._episode = new = episode(seed, setting)
        self._noise = np.random.default_rng(seed) if self._noisy else None
        self._frame, self._said_s, self._asked_s = 0, math.inf, math.inf
        self._now = Snapshot(self._now.time_s, self._now.episode + 1, seed, {}, new.setting.key)
        self._now = replace(self._now, target=new.trial.target.id, objects=new.trial.scene().objects)
        return self.step()

    def step(self, reply: str = "") -> Snapshot:
        t, script, now = self._frame * self._period_s, self._episode, self._now
        trial, self._frame = script.trial, self._frame + 1
        if not now.sentence and t + self._period_s > trial.timing.still_s:
            now, self._said_s = replace(now, sentence=script.sentence, expected=script.expected.value), t
        elif "?" in reply and script.follow_up and now.sentence == script.sentence:
            self._asked_s = min(self._asked_s, t)
        if t >= self._asked_s + TURN_S:
            now = replace(now, sentence=script.follow_up, expected=Status.OK.value)
            self._said_s, self._asked_s = t, math.inf

        moment = trial.at(t, script.setting)
        person = moment.mesh if script.person_shown else None
        frames = now.frames | {
            view: self._renderer.render(trial.stage, trial.shot(view, moment), self._size, person, self._noise).frame
            for view in (self._filmed if now.frames else VIEWS)
        }
        self._now = replace(
            now,
            time_s=now.time_s + self._period_s,
            frames=frames,
            phase=moment.phase,
            joints={name: as_vector(place) for name, place in moment.skeleton.items() if script.person_shown},
            finished=t >= max(trial.timing.duration_s, self._said_s + TURN_S) and self._asked_s == math.inf,
        )
        return self._now
