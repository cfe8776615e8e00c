"""A trial as data.json: the released datasets' fields, and beside them the 3D truth, in the z-up world."""

from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vil3drel.inputs.object_table import scene_to_table
from vil3drel.language.relations import HOLDS
from vil3drel.sim.cameras import Size
from vil3drel.sim.dataset.layout import (
    LOCATION_KEYS,
    SLOTS,
    STILL,
    VERSION,
    VIDEO,
    PixelBox,
    corner_points,
    view_folder,
)
from vil3drel.sim.models.mesh import unit
from vil3drel.sim.people.performance import Moment
from vil3drel.sim.settings import NEUTRAL, PERSPECTIVES, VIEWS, Setting
from vil3drel.sim.stage import Item
from vil3drel.sim.trial import Trial
from vil3drel.sim.wording import RELATIONS, size_word

Json = dict[str, Any]
Boxes = dict[tuple[Setting, str], dict[int, PixelBox]]


def rounded(values: ArrayLike) -> Any:
    """To a hundredth of a millimetre."""
    return np.round(np.asarray(values, dtype=float), 5).tolist()


def annotate(trial: Trial, name: str, split: str, stills: dict[Setting, Moment], boxes: Boxes, size: Size) -> Json:
    stage = trial.stage
    document = {
        "version": VERSION,
        "split": split,
        "background_color": _colour(np.divide(stage.wall_rgb, 255)),
        "table_name": "table",
        "num_lights": len(stage.lights),
        "lights": [
            {
                "position": dict(zip("xyz", rounded(light.position), strict=True)),
                "intensity": light.intensity,
                "color": _colour(light.rgb / light.rgb.max()),
                "light_color": light.kelvin,
            }
            for light in stage.lights
        ],
        "ambient_light": stage.ambient,
        "num_objects": len(stage.objects),
        "objects": [_object(trial, item, boxes) for item in stage.objects],
        "human_name": trial.avatar,
        "instructions": _instructions(trial),
        "sentences": [asdict(sentence) | {"ambiguous": sentence.ambiguous} for sentence in trial.sentences],
        "absent_sentences": [asdict(sentence) for sentence in trial.absent_sentences],
        "relations": {perspective: _relations(trial, perspective) for perspective in PERSPECTIVES},
        "viewpoints": {perspective: asdict(viewpoint) for perspective, viewpoint in trial.viewpoints.items()},
        "timing": asdict(trial.timing),
        "scene": scene_to_table(trial.scene()),
    }
    for setting, moment in stills.items():
        document[setting.key] = _setting(trial, name, setting, moment, boxes, size)
    return document


def person(moment: Moment) -> Json:
    cues = moment.cues
    pointing = cues.fingertip and rounded(unit(np.subtract(cues.fingertip, cues.head)))
    return {
        "time_s": rounded(moment.t),
        "phase": moment.phase,
        "hand": moment.performance.hand,
        "head": rounded(cues.head),
        "fingertip": cues.fingertip and rounded(cues.fingertip),
        "pointing_ray": pointing,
        "head_ray": cues.gaze and rounded(cues.gaze),
        "eye_ray": rounded(moment.eyes),
        "skeleton": dict(zip(moment.skeleton, rounded(list(moment.skeleton.values())), strict=True)),
    }


def _colour(rgb: ArrayLike, name: str = "N/A") -> Json:
    return dict(zip("rgb", rounded(rgb), strict=True)) | {"a": 1.0, "name": name}


def _object(trial: Trial, item: Item, boxes: Boxes) -> Json:
    row = {
        "object_id": item.id,
        "object_name": item.category,
        "object_type": "chosen" if item is trial.target else "ref" if item is trial.anchor else "other",
        "object_color": _colour(np.divide(item.colours[0][0], 255), item.colour or "N/A"),
        "object_size": size_word(item),
        "scale": item.scale[0],
        "rests_on": item.support,
    } | {key: trial.describer.location(item, perspective) for perspective, key in LOCATION_KEYS.items()}
    # The released data has one box for each fixed camera. The first setting's, with no person, stands for it.
    for (setting, view), found in reversed(boxes.items()):
        prefix = f"{setting.key}_" * (view == "ego") + f"{view}_view_object"
        row[f"{prefix}_start_point"], row[f"{prefix}_end_point"] = corner_points(found.get(item.id))
    return row


def _instructions(trial: Trial) -> Json:
    target, anchor = trial.target, trial.anchor
    found: Json = {"template_null": {"instruction_string": ("this", "that")[target.id % 2]}}
    absent = {(s.template, s.attribute, s.perspective): s.text for s in trial.absent_sentences}
    for sentence in trial.sentences:
        key, slot = SLOTS[sentence.template, sentence.attribute]
        entry = found.setdefault(key if sentence.perspective == NEUTRAL else f"{sentence.perspective}_{key}", {})
        entry |= {f"instruction_string_{slot}": sentence.text, "chosen_object_id": target.id}
        entry |= {"chosen_object_name": target.category, "instruction_perspective": sentence.perspective}
        entry["non_existence_string"] = absent[sentence.template, sentence.attribute, sentence.perspective]
        if anchor and sentence.template > 3:
            entry |= {"ref_object_id": anchor.id, "ref_object_name": anchor.category}
            entry["spatial_relation"] = trial.relations[sentence.perspective]
        for other in (1, 2):
            entry.setdefault(f"instruction_string_{other}", trial.sentences[0].text)
    return found


def _relations(trial: Trial, perspective: str) -> Json:
    """For each relation, the pairs [i, j] of ids for which "i is ... j" plainly holds."""
    ids = np.array([item.id for item in trial.stage.objects])
    return {name: ids[np.argwhere(trial.describer.verdicts(name, perspective) == HOLDS)].tolist() for name in RELATIONS}


def _setting(trial: Trial, name: str, setting: Setting, moment: Moment, boxes: Boxes, size: Size) -> Json:
    # As in the released data: with no person the name alone must do, and a wrong gesture leaves the meaning open.
    entry: Json = {"is_ambiguous": setting.wrong or (setting is Setting.ONLY_OBJECTS and trial.sentences[0].ambiguous)}
    if indicated := trial.indicated(setting):
        entry |= {"indicated_object_id": indicated.id, "person": person(moment)}
        if setting.wrong:  # the released data gives the place in the list under this name
            entry["wrong_object_id"] = trial.stage.objects.index(indicated)
    for view in VIEWS:
        shot, folder = trial.shot(view, moment), f"{name}/{view_folder(setting, view)}"
        camera = {"camera": asdict(shot.camera(size)), "camera_to_world": rounded(shot.camera_to_world)}
        if (setting, view) in boxes:
            camera |= {"image_path": f"{folder}/{STILL}/", "video_folder_path": f"{folder}/{VIDEO}/"}
            camera["boxes"] = boxes[setting, view]
        entry[f"{view}_cam"] = camera
    return entry
