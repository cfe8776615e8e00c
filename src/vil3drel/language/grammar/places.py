"""Clauses that say where an object is, each true or false of it whatever its rivals do."""

import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.language.grammar.phrasebook import COUNTS, plural
from vil3drel.language.grammar.setting import Clause, ClauseMaker, Setting
from vil3drel.language.relations import FAILS, HOLDS, judge

# Of two mugs left of the kettle, the one this many times nearer to it is the one meant.
MUCH_NEARER = 2.2


def _related(
    setting: Setting, target: int, kind: str, relation: Array, closeness: Array | None = None
) -> Clause | None:
    weights = np.sqrt(setting.salience) * (1 if closeness is None else closeness)
    anchor = setting.pick((relation[target] == HOLDS) & setting.nameable, weights)
    if anchor is None or (mention := setting.mention(anchor, target)) is None:
        return None
    return Clause(kind, relation[:, mention.objects].max(axis=1), {"a": mention.text}, (anchor,))


def near(setting: Setting, target: int, group: Array) -> Clause | None:
    clause = _related(setting, target, "next to", setting.relations.next_to)
    if clause and "chair" in setting.labels[target] and setting.labels[clause.anchors[0]].endswith(("table", "desk")):
        clause.kind = setting.rng.choice(("at", "at", "next to"))
    return clause


def stacked(setting: Setting, target: int, group: Array) -> Clause | None:
    r = setting.relations
    options = [("on", r.on), ("on", r.on), ("holding", r.on.T), ("holding", r.on.T), ("inside", r.inside)]
    options += [("containing", r.inside.T), ("below", r.below), ("above", np.where(r.on == HOLDS, 0, r.above))]
    options = [(kind, relation) for kind, relation in options if (relation[target, setting.nameable] == HOLDS).any()]
    return _related(setting, target, *setting.rng.choice(options)) if options else None


def direction(setting: Setting, target: int, group: Array) -> Clause | None:
    r, rng = setting.relations, setting.rng
    sides = [("beside side", r.left_of, "left", "right"), ("beside side", r.right_of, "right", "left")]
    depths = [("in front of", r.in_front_of, "", ""), ("behind", r.behind, "", "")]
    kind, relation, side, opposite = rng.choice(sides + depths if setting.seen else sides * 2 + depths[:1] * 2 + depths)
    # A table is not left of what stands on it, and nobody steers by something across the room.
    usable = (r.share <= 0.3) & (r.gap < 4 * r.reach + 0.15)
    clause = _related(
        setting, target, kind, np.where(usable, relation, np.minimum(relation, 0)), 1 / (r.gap[target] + 0.1)
    )
    if clause is None:
        return None
    clause.slots |= {"s": side, "o": opposite}
    distance = r.distance[:, clause.anchors[0]]
    remote = (distance > MUCH_NEARER * distance[target]) & (clause.verdict > FAILS)
    if remote[group].any():
        clause.verdict, clause.relative = np.where(remote, FAILS, clause.verdict), True
    if side and not setting.seen and rng.random() < 0.25:
        clause.lead = setting.book.say(setting.book.forms("view facing")["lead"], clause.slots)
        clause.slots["a"] = rng.choice(("it", clause.slots["a"]))
    return clause


def between(setting: Setting, target: int, group: Array) -> Clause | None:
    r = setting.relations
    others = setting.nameable & (np.arange(len(r.places)) != target) & (r.share[target] < 0.5)
    weights = setting.salience / (r.distance[target] + 0.2)
    if (first := setting.pick(others, weights)) is None:
        return None
    beyond = np.cos(np.angle(r.offset[:, target] * np.conj(r.offset[target, first]))) > 0.7
    beyond[first] = False
    if (second := setting.pick(others & beyond, weights)) is None:
        return None
    verdict, label = r.between(first, second), setting.labels[first]
    if label == setting.labels[second] and setting.labels.count(label) == 2:
        return Clause("between two", verdict, {"as": plural(label)}, (first, second))
    a, b = setting.mention(first, target), setting.mention(second, target)
    if a is None or b is None or a.text == b.text or len(a.objects) * len(b.objects) > 4:
        return None
    verdict = np.max([r.between(i, j) for i in a.objects for j in b.objects if i != j], axis=0)
    return Clause("between", verdict, {"a": a.text, "b": b.text}, (first, second))


def across_room(setting: Setting, target: int, group: Array) -> Clause | None:
    r = setting.relations
    if setting.is_tabletop or not len(setting.walls):
        return None
    if setting.rng.random() < 0.4:
        gaps = r.level_gap[:, setting.walls]
        together = np.maximum(gaps[:, None], gaps).min(axis=2)
        return _related(setting, target, "same wall", judge(together < 0.2, together > 0.7))
    # Opposite things lie on either side of the middle, along one of the room's axes.
    square = np.cos(4 * (np.angle(r.offset) - setting.arrangement.layout.yaws[setting.walls[0]]))
    apart = (r.sight[:, None] * np.conj(r.sight)).real
    holds = (apart < -0.2) & (square > 0.3) & (r.gap > 0.6)
    return _related(setting, target, "opposite", judge(holds, (apart > 0.3) | (square < -0.5) | (r.gap < 0.3)))


def _first_true(setting: Setting, target: int, options: dict[str, Array]) -> Clause | None:
    true = [kind for kind, verdict in options.items() if verdict[target] == HOLDS]
    return Clause(kind := setting.rng.choice(true), options[kind]) if true else None


def in_room(setting: Setting, target: int, group: Array) -> Clause | None:
    r = setting.relations
    if "floor" not in setting.labels:
        return None
    lift = r.bottom - r.bottom[setting.labels.index("floor")]
    options = {"on floor": judge(lift < 0.17, lift > 0.35)}
    if setting.rng.random() < 0.15:
        options["off floor"] = -options["on floor"]
    if len(setting.walls):
        gap = r.level_gap[:, setting.walls].min(axis=1)
        held = (r.on[:, setting.nameable] == HOLDS).any(axis=1)
        options["against wall"] = judge(gap < 0.12, gap > 0.4)
        options["hung"] = judge((gap < 0.1) & (lift > 0.45) & ~held, (gap > 0.3) | (lift < 0.2) | held)
    return _first_true(setting, target, options)


def company(setting: Setting, target: int, group: Array) -> Clause | None:
    r = setting.relations
    if setting.labels[target].endswith(("table", "desk")) and setting.rng.random() < 0.6:
        counts = seats_around(setting)
        if counts[target] >= len(COUNTS):
            return None
        number = setting.rng.choice((COUNTS[counts[target]],) * 2 + (str(counts[target] or "no"),))
        words = f"{number} chair{'s' * int(counts[target] != 1)}"
        return Clause("seats", judge(counts == counts[target], counts != counts[target]), {"count": words})
    options = {}
    loaded = r.on[~setting.structure].max(axis=0)
    if (loaded[group] == HOLDS).any():
        options["bare"] = -loaded
    if len(group) > 2:
        options["paired"] = r.next_to[:, group].max(axis=1)
    return _first_true(setting, target, options)


def seats_around(setting: Setting) -> Array:
    return (setting.relations.level_gap[setting.called("chair") == HOLDS] < 0.35).sum(axis=0)


def half(setting: Setting, target: int, group: Array) -> Clause | None:
    """A side of the view, said of something with no rival."""
    things = np.flatnonzero(setting.called("thing") == HOLDS)
    if not setting.seen or len(group) > 1 or target not in things or len(things) < 2:
        return None
    rightward = setting.relations.rightward(things)[0]
    side = "right" if rightward[things == target][0] > np.median(rightward) else "left"
    return Clause("side half", setting.only(target), {"s": side}, relative=True)


def region(setting: Setting, target: int, group: Array) -> Clause | None:
    """A ninth of the tabletop. Rivals are told apart only by corners, as rankings cover the other parts."""
    r, things = setting.relations, setting.called("thing") == HOLDS
    if not setting.is_tabletop or not things[target] or things.sum() < 3:
        return None
    seen = (r.places - r.eye) * np.conj(r.facing)
    places = np.stack([-seen.imag, seen.real], axis=1)
    low, high = places[things].min(axis=0), places[things].max(axis=0)
    places = (2 * places - low - high) / (high - low + 0.05)
    right, back = direction = np.sign(places[target]) * (np.abs(places[target]) > 0.25)
    slots = {"s": "right" if right > 0 else "left", "d": "back" if back > 0 else "front"}
    if right and back:
        behind = (places[target] - places) @ direction
        return Clause("table corner", judge(behind == 0, behind > 0.5), slots, relative=True)
    kind = "side end" if right else "range most" if back > 0 else "range least" if back else "side middle"
    return Clause(kind, setting.only(target), slots if right else {}, relative=True) if len(group) == 1 else None


PLACES: dict[ClauseMaker, float] = {
    near: 9, stacked: 11, direction: 11, between: 3.5, across_room: 2.5, in_room: 3, company: 2, half: 1, region: 4,
}  # fmt: skip
