"""A dataset's report: counts, the plots of the paper's Figure 3, and a contact sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from vil3drel.core.files import atomic_path
from vil3drel.inputs.json_file import write_json
from vil3drel.sim.dataset.layout import VERSION
from vil3drel.sim.dataset.reader import Recording, read_dataset, samples_of
from vil3drel.sim.settings import NEUTRAL, PERSPECTIVES, VIEWS, Setting

# More points than this add nothing to a scatter plot, and memory stays flat.
MAX_POINTS = 3000
SHEET_SCENES, TILE_WIDTH, CAPTION_PX = 7, 400, 24
SIDE_COLOURS = {"left": "#d62728", "right": "#1f5fd6"}


@dataclass
class _Tally:
    counts: dict[str, Counter] = field(default_factory=dict)
    spots: dict[tuple[str, str], list] = field(default_factory=dict)

    def count(self, what: str, key: object) -> None:
        self.counts.setdefault(what, Counter())[str(key)] += 1

    def add(self, recording: Recording) -> None:
        self.count("scenes", recording.split)
        self.count("targets", recording.names[recording.target])
        for sample in samples_of(recording):
            self.count("samples", sample.setting)
        boxes = {view: recording.boxes(recording.settings[0], view).get(recording.target) for view in VIEWS}
        for sentence in recording.sentences:
            self.count("templates", sentence.template)
            self.count("perspectives", sentence.perspective)
            self.count("ambiguous", sentence.ambiguous)
            if (
                sentence.template == 3
                and sentence.attribute == "size"
                and (side := re.search(r"\b(left|right)\b", sentence.text))
            ):
                for view, box in boxes.items():
                    # As in the paper, each scene speaks from one perspective, and these take turns.
                    if box and sentence.perspective == PERSPECTIVES[self.counts["scenes"].total() % 2]:
                        spots = self.spots.setdefault((view, side[0]), [])
                        spots += [((box[0] + box[2]) / 2, (box[1] + box[3]) / 2)] * (len(spots) < MAX_POINTS)


def write_report(dataset: Path, folder: Path | None = None) -> dict[str, Any]:
    """Into `dataset`/report by default. It returns the counts, and works on the released datasets too."""
    folder, tally = folder or dataset / "report", _Tally()
    first: list[Recording] = []
    for recording in read_dataset(dataset):
        tally.add(recording)
        if len(first) < SHEET_SCENES:
            first.append(recording)
    summary = {"version": VERSION} | {what: dict(sorted(counts.items())) for what, counts in tally.counts.items()}
    write_json(folder / "summary.json", summary)
    with atomic_path(folder / "figure3.png") as partial:
        _figure(tally).savefig(partial, dpi=90)
    if sheet := contact_sheet(
        [(recording, recording.settings[-(1 + k) % len(recording.settings)]) for k, recording in enumerate(first)]
    ):
        with atomic_path(folder / "contact_sheet.jpg") as partial:
            sheet.save(partial, quality=88)
    return summary


def _figure(tally: _Tally) -> Any:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 6.5), layout="constrained")
    mosaic: Any = [[view for view in VIEWS for _ in range(2)], ["perspectives"] * 3 + ["templates"] * 3]
    axes = figure.subplot_mosaic(mosaic)
    for view in VIEWS:
        for side, colour in SIDE_COLOURS.items():
            x, y = np.reshape(tally.spots.get((view, side), []), (-1, 2)).T
            axes[view].scatter(x, y, s=12, color=colour, alpha=0.45, linewidths=0, label=f'said "{side}"')
        axes[view].set(title=f"(a) The target in the {view} view", xlabel="x, pixels", ylabel="y, pixels")
        axes[view].invert_yaxis()
    axes[VIEWS[0]].legend()
    for what, title, keys in (
        ("perspectives", "(b) Perspectives", (*PERSPECTIVES, NEUTRAL)),
        ("templates", "(c) Templates", tuple("12345")),
    ):
        axes[what].bar(keys, [tally.counts.get(what, Counter())[key] for key in keys], color="#55708c")
        axes[what].set(title=title, ylabel="sentences")
    return figure


def contact_sheet(rows: Sequence[tuple[Recording, Setting]]) -> Image.Image | None:
    """A row of views for each. Green marks the object named, and red another that the person looks or points at."""
    strips = []
    for number, (recording, setting) in enumerate(rows):
        tiles = [_tile(recording, setting, view, path) for view in VIEWS if (path := recording.image(setting, view))]
        if tiles:
            sentence = recording.sentences[(5 * number + 6) % len(recording.sentences)]
            caption = Image.new("RGB", (TILE_WIDTH * len(tiles), CAPTION_PX), (28, 28, 32))
            words = f'"{sentence.text}"    {sentence.perspective}, {setting}{", ambiguous" * sentence.ambiguous}'
            ImageDraw.Draw(caption).text((6, 3), words, "white", font_size=15)
            strips += [np.asarray(caption), np.hstack(tiles)]
    alike = [strip for strip in strips if strip.shape[1] == strips[0].shape[1]]
    return Image.fromarray(np.vstack(alike)) if alike else None


def _tile(recording: Recording, setting: Setting, view: str, path: Path) -> np.ndarray:
    with Image.open(path) as image:
        scale = TILE_WIDTH / image.width
        tile = image.convert("RGB").resize((TILE_WIDTH, round(image.height * scale)), Image.Resampling.LANCZOS)
    boxes = recording.boxes(setting, view)
    for id_, colour in ((recording.indicated(setting), "#ff3030"), (recording.target, "#20e040")):
        if id_ in boxes:
            ImageDraw.Draw(tile).rectangle(
                (np.multiply(boxes[id_], scale) + np.array([-2, -2, 1, 1])).tolist(), outline=colour, width=2
            )
    return np.asarray(tile)
