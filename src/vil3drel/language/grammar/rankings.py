"""Clauses that pick the target by its place in an order: superlatives, ordinals and "middle"."""

import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.language.grammar.phrasebook import COUNTS, ORDINALS, plural
from vil3drel.language.grammar.places import seats_around
from vil3drel.language.grammar.setting import Clause, ClauseMaker, Setting
from vil3drel.language.relations import HOLDS


def _place(values: Array, own: int, margin: float) -> tuple[int, int] | None:
    """How many rivals are below and above, if every reading (a row of `values`) agrees by the margin."""
    differences = np.delete(np.atleast_2d(values - values[..., own, None]), own, axis=1)
    below, above = (int((sign * differences > margin).all(axis=0).sum()) for sign in (-1, 1))
    return (below, above) if below + above == differences.shape[1] > 0 else None


def _position(setting: Setting, place: tuple[int, int] | None) -> tuple[str, str] | None:
    """The kind of position, and its ordinal."""
    if place is None:
        return None
    below, above = place
    if not below or not above:
        return "most" if below else "least", ""
    if below == above and setting.rng.random() < 0.7:
        return "middle", ""
    from_low = below + setting.rng.uniform(-1.6, 1.6) < above
    count = below if from_low else above
    if count >= len(ORDINALS):
        return None
    word = ORDINALS[count] if setting.rng.random() < 0.85 else f"{count + 1}{ORDINALS[count][-2:]}"
    return "nth least" if from_low else "nth most", word


def _ranked(setting: Setting, target: int, group: Array, axis: str, values: Array, margin: float) -> Clause | None:
    position = _position(setting, _place(values, group.tolist().index(target), margin))
    if position is None or not setting.book.has(kind := f"{axis} {position[0]}"):
        return None
    place = "table" if setting.is_tabletop else "room"
    return Clause(kind, setting.only(target), {"nth": position[1], "place": place}, relative=True)


def _margin(setting: Setting, group: Array) -> float:
    """The smallest difference of position that people notice, in metres."""
    return float(np.clip(0.25 * setting.relations.length[group].min(), 0.025, 0.15))


def size(setting: Setting, target: int, group: Array) -> Clause | None:
    sizes = np.log(setting.sizes[group] + 0.01)
    axis = setting.rng.choice(("volume", "volume", "volume", "volume", "height", "height", "length"))
    # A picture's thickness is noise, so both the volume and the largest face must agree.
    bulk = np.stack([sizes.sum(axis=1), sizes.sum(axis=1) - sizes.min(axis=1)])
    values = {"volume": bulk, "height": sizes[:, 2], "length": sizes[:, :2].max(axis=1)}[axis]
    return _ranked(setting, target, group, axis, values, 0.2 if axis == "volume" else 0.15)


def level(setting: Setting, target: int, group: Array) -> Clause | None:
    r = setting.relations
    return _ranked(
        setting, target, group, "level", np.stack([r.bottom[group], r.top[group]]), 1.3 * _margin(setting, group)
    )


def depth(setting: Setting, target: int, group: Array) -> Clause | None:
    if not setting.seen:
        return None
    r = setting.relations
    ahead = ((r.places[group] - r.eye) * np.conj(r.facing)).real
    return _ranked(setting, target, group, "range", np.stack([r.range[group], ahead]), _margin(setting, group))


def distance(setting: Setting, target: int, group: Array) -> Clause | None:
    r, eligible = setting.relations, setting.nameable.copy()
    eligible[group] = False
    nearby = 1 / (r.gap[target] + 0.3) if setting.rng.random() < 0.5 else 1
    anchor = setting.pick(eligible & (r.on[target] < HOLDS), setting.salience * nearby)
    if anchor is None or (mention := setting.mention(anchor, target)) is None or len(mention.objects) > 3:
        return None
    margin = _margin(setting, group)
    # Gaps tie at zero, so a little of the distance between centres is added to them.
    centres, gaps = (matrix[group][:, mention.objects].min(axis=1) for matrix in (r.distance, r.gap))
    clause = _ranked(setting, target, group, "distance", np.stack([centres, gaps + 0.6 * centres]), margin)
    if clause is None or ("nth" in clause.kind and setting.rng.random() < 0.6):
        return None
    several = len(mention.objects) > 1 and setting.rng.random() < 0.6
    clause.slots["a"] = f"the {plural(mention.noun)}" if several else mention.text
    clause.anchors = tuple(mention.objects)
    return clause


def surroundings(setting: Setting, target: int, group: Array) -> Clause | None:
    r, axis = (
        setting.relations,
        setting.rng.choice(("corner", "corner", "corner", "centre", "company", "company", "load")),
    )
    if axis == "company":
        nearest = np.sort(r.distance[group][:, group], axis=1)[:, 1:2].ravel()
        return _ranked(setting, target, group, axis, -np.log(nearest + 0.05), 0.4) if len(group) > 2 else None
    if axis == "load":
        if setting.labels[target].endswith("table") and setting.rng.random() < 0.5:
            return _ranked(setting, target, group, "seats", seats_around(setting)[group], 0.5)
        return _ranked(setting, target, group, axis, (r.on[~setting.structure] == HOLDS).sum(axis=0)[group], 1.5)
    things = setting.arrangement.layout[setting.called("thing") == HOLDS if setting.is_tabletop else slice(None)]
    if axis == "centre":
        values = np.abs(r.places[group] - complex(*things.middle()[:2]))
        limit = 0.4 * np.abs(things.centers[:, :2] - things.middle()[:2]).max()
    elif len(setting.walls) > 1 and not setting.is_tabletop:
        yaws = setting.arrangement.layout.yaws[setting.walls] + np.pi / 2 * np.less(*setting.sizes[setting.walls, :2].T)
        parallel, gaps = np.abs(np.cos(yaws - yaws[0])) > 0.7, r.level_gap[group][:, setting.walls]
        values, limit = np.hypot(*(np.where(side, gaps, 9).min(axis=1) for side in (parallel, ~parallel))), 0.7
    else:
        return None
    close_enough = values[group == target][0] < limit
    return _ranked(setting, target, group, axis, values, 2 * _margin(setting, group)) if close_enough else None


def _view(setting: Setting, target: int, group: Array) -> tuple[Array, str, dict[str, str], tuple[int, ...]] | None:
    """Rightward positions from some stated or implied viewpoint, with the kind of lead, its slots and its anchor."""
    r, rng = setting.relations, setting.rng
    places, middle = r.places[group], r.places[group].mean()
    if rng.random() < (0.9 if setting.seen else 0.55):
        in_view = np.abs(np.angle((places - r.eye) * np.conj(middle - r.eye))).max() < 1.35
        kind = rng.choice(("view own",) + ("",) * 9) if setting.seen else rng.choice(("view group", "view group", ""))
        return (r.rightward(group), kind, {}, ()) if in_view else None
    eligible = setting.nameable & (setting.sizes.max(axis=1) > 0.4) & (not setting.is_tabletop)
    eligible[group] = False
    anchor = setting.pick(eligible, setting.salience / (np.abs(r.places - middle) + 1))
    if anchor is None or (mention := setting.mention(anchor, target)) is None or len(mention.objects) > 3:
        return None
    label, spot = setting.labels[anchor], r.places[mention.objects].mean()
    if np.abs(r.places[mention.objects] - spot).max() > 1.5 or abs(spot - r.eye) < 0.4:
        return None
    # People face a thing from the middle of the room, square on, or from beside what they are talking about.
    outward = (spot - r.eye) / abs(spot - r.eye)
    axes = np.exp(1j * setting.arrangement.layout.yaws[anchor]) * np.array([1, 1j, -1, -1j])
    widths = setting.sizes[anchor, [1, 0, 1, 0]] ** (-1 if "bed" in label else 1)
    headings = [outward, axes[((axes * np.conj(outward)).real * widths).argmax()]]
    kind, sign = "view facing", 1
    if label == "door" and rng.random() < 0.6:
        kind, sign = rng.choice(("view entering", "view from")), -1
    elif label.endswith("bed") and rng.random() < 0.5:
        kind, sign = rng.choice((("view foot", 1), ("view seated", -1)))
    elif rng.random() < 0.18:
        kind, sign = "view seated" if label in ("couch", "toilet", "armchair") else "view from", -1
    values = np.stack([-(places * np.conj(sign * heading)).imag for heading in headings])
    return values, kind, {"a": f"the {plural(mention.noun)}" if len(mention.objects) > 1 else mention.text}, (anchor,)


def side(setting: Setting, target: int, group: Array) -> Clause | None:
    if len(group) < 2 or (view := _view(setting, target, group)) is None:
        return None
    values, lead, slots, anchors = view
    position = _position(setting, _place(values, group.tolist().index(target), _margin(setting, group)))
    if position is None:
        return None
    kind = "side middle" if position[0] == "middle" else "side nth" if position[1] else "side end"
    if kind != "side middle":
        slots |= {"s": "left" if position[0].endswith("least") else "right", "nth": position[1]}
    clause = Clause(kind, setting.only(target), slots, anchors, relative=True)
    if lead and (kind != "side middle" or anchors or setting.rng.random() < 0.3):
        count = COUNTS[len(group)] if len(group) < len(COUNTS) else "many"
        nouns = {"k": count, "ns": plural(setting.labels[target] if setting.rng.random() < 0.4 else setting.noun)}
        clause.lead = setting.book.say(setting.book.forms(lead)["lead"], slots | nouns)
    return clause


RANKINGS: dict[ClauseMaker, float] = {size: 8, level: 5, depth: 8, distance: 18, surroundings: 8, side: 26}
