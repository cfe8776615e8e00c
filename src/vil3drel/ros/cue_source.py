"""Fills the cue buffer from the `cues` topic and from ROS4HRI's TF frames, in the scene's frame and the node's time."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np
from vil3drel_msgs import msg

from vil3drel.core.cues import Cues
from vil3drel.inputs.messages import frame_name
from vil3drel.inputs.moving import moved_cues
from vil3drel.inputs.transforms import NotAtThatTime, NoTransform
from vil3drel.pipeline.cue_buffer import CueBuffer
from vil3drel.pipeline.hri import cues_from_frames, is_person_frame
from vil3drel.ros import convert
from vil3drel.ros.node import StackNode
from vil3drel.ros.scene_source import SceneSource

# No camera lags this much, so a stamp further from the clock is a bag's, or was never set.
OTHER_CLOCK_S = 5.0
HRI_TOPICS = ("/humans/faces/tracked", "/humans/bodies/tracked")
HRI_PERIOD_S = 0.2  # slower than the trackers, so that each look finds a face and its body both renewed


class CueSource:
    """`added` is called with each person's cues and their frame."""

    def __init__(
        self, node: StackNode, scenes: SceneSource, buffer: CueBuffer, ros4hri: bool, added: Callable[[Cues, str], None]
    ) -> None:
        self._node, self._scenes, self._buffer, self._added = node, scenes, buffer, added
        self._frame = ""
        self._hri_stamps: dict[str, float | None] = {}
        node.listen(msg.Cues, "cues", self._on_cues, depth=50, drain=True)
        self._hri_timer = node.every(HRI_PERIOD_S, self._read_hri_frames)
        if not ros4hri:
            self._hri_timer.cancel()
            node.every(1.0, self._look_for_hri)

    def _on_cues(self, message: msg.Cues) -> None:
        cues, source, scene = convert.cues_from(message), frame_name(message.header.frame_id), self._scenes.scene
        if scene and source and source != scene.frame_id:
            try:
                to_scene = self._scenes.tree.lookup(scene.frame_id, source, cues.stamp)
            except NotAtThatTime:
                to_scene = self._scenes.tree.lookup(scene.frame_id, source)
            cues = moved_cues(cues, to_scene)
        now_s = self._node.now_s()
        stamp = cues.stamp if abs(cues.stamp - now_s) < OTHER_CLOCK_S else now_s
        self._add(replace(cues, stamp=stamp), scene.frame_id if scene else source)

    def _add(self, cues: Cues, frame: str) -> None:
        self.use_frame(frame)
        self._buffer.add(cues)
        self._added(cues, frame)

    def use_frame(self, frame: str) -> None:
        """Forgets the cues that were given in any other frame."""
        if self._frame and frame != self._frame:
            self._buffer.clear()
        self._frame = frame

    def _look_for_hri(self) -> None:
        if self._hri_timer.is_canceled() and any(map(self._node.count_publishers, HRI_TOPICS)):
            self._hri_timer.reset()

    def _read_hri_frames(self) -> None:
        tree, scene, now_s = self._scenes.tree, self._scenes.scene, self._node.now_s()
        if scene is None:
            return
        # TF keeps a frame for ever, so a person counts only while their frames are still being sent.
        before, self._hri_stamps = self._hri_stamps, {name: tree.newest_stamp(name) for name in tree.frames()}
        poses = {}
        for name, stamp in self._hri_stamps.items():
            if is_person_frame(name) and stamp != before.get(name):
                with suppress(NoTransform):
                    poses[name] = tree.lookup(scene.frame_id, name)
        for cues in cues_from_frames(poses, now_s, up=-np.array(scene.gravity)):
            self._add(cues, scene.frame_id)
