"""Chooses what to say: a target, a noun, and clauses until the sentence fits what it should."""

from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from vil3drel.core.geometry import Array
from vil3drel.language.grammar import attributes, places, rankings
from vil3drel.language.grammar.phrasebook import ORDINALS, clause_kinds, plural
from vil3drel.language.grammar.setting import GENERAL_NOUNS, Clause, ClauseMaker, Setting
from vil3drel.language.grammar.wording import sentence, words_for
from vil3drel.language.relations import FAILS, HOLDS
from vil3drel.world.paint import COLOUR_WORDS

TRIES = 14
GISTS = (*clause_kinds(), *COLOUR_WORDS, *ORDINALS, "left", "right", "front", "back", "not")


class _Makers:
    def __init__(self, weights: dict[ClauseMaker, float]):
        self._makers, self._cumulative = list(weights), list(accumulate(weights.values()))

    def draw(self, setting: Setting, target: int, group: Array) -> Clause | None:
        clause = setting.rng.choices(self._makers, cum_weights=self._cumulative)[0](setting, target, group)
        return clause if clause is not None and clause.verdict[target] == HOLDS else None


_FILTERS = places.PLACES | {attributes.colour: 8, attributes.shape: 2}
_ANY = _Makers(_FILTERS | rankings.RANKINGS | {attributes.shade: 2})
_ON_TABLE = _Makers(_FILTERS | rankings.RANKINGS | {attributes.colour: 20, places.direction: 26, rankings.distance: 9})
_NARROWING = _Makers(_FILTERS)
_EXTRA = _Makers(_FILTERS | {attributes.colour: 20, attributes.aside: 14})
_FOR_ANCHOR = _Makers({attributes.colour: 12, rankings.size: 3, places.stacked: 2, places.near: 2, attributes.aside: 2})


@dataclass(frozen=True)
class Reference:
    """A sentence and the truth about it, as indices of objects.

    `targets` fit it, `named` fit its noun, and `anchors` are the other objects that it mentions. Without the objects in
    `making_true`, nothing would fit. `coloured` says that it depends on the target's colour. `gist` holds those of
    `GISTS` that it uses.
    """

    text: str
    targets: tuple[int, ...] = ()
    named: tuple[int, ...] = ()
    anchors: tuple[int, ...] = ()
    making_true: tuple[int, ...] = ()
    coloured: bool = False
    gist: tuple[str, ...] = ()


class Speaker:
    def __init__(self, setting: Setting):
        self.setting, self.rng = setting, setting.rng
        self._nested = False
        setting.single_out = self._single_out
        twins = np.array([setting.labels.count(label) for label in setting.labels])
        self._with_twin = (twins > 1) / twins**0.6
        self._interest = np.where(setting.is_tabletop & (setting.sizes.max(axis=1) > 0.6), 0.15, 1.0)

    def chatter(self) -> Reference:
        return Reference(self.setting.book.sentence("chatter"))

    def pointing(self) -> Reference:
        """Words that need a gesture: they fit anything."""
        book, everything = self.setting.book, tuple(np.flatnonzero(~self.setting.structure).tolist())
        text = book.sentence(self.rng.choice(("order", "plain")), x=book.sentence("pointed"))
        return Reference(text, everything, everything)

    def refer(self, several: bool = False) -> Reference | None:
        """A sentence that fits one object or, with `several`, more than one. None where this try found no words."""
        setting, rng = self.setting, self.rng
        rivalled = several or rng.random() < (0.4 if setting.seen else 0.8)
        target = setting.pick(setting.nameable, self._interest * (self._with_twin + 0.02 if rivalled else 1))
        if target is None:
            return None
        general = rng.random() < (0.13 if setting.seen else 0.015)
        setting.noun = noun = rng.choice(GENERAL_NOUNS) if general else setting.draw_noun(target)
        verdict = setting.called(noun)
        if verdict[target] == FAILS:
            return None
        # Speakers often overlook a doubtful rival.
        group = np.flatnonzero(verdict >= (verdict[target] if rng.random() < 0.6 else 0))
        named = tuple(np.flatnonzero(verdict > FAILS).tolist())
        chosen = self._vague(target, group, general) if several else self._exact(target, group, general)
        if chosen is None:
            return None
        clauses, targets, rivals = chosen
        if several and rng.random() < 0.05:
            text = setting.book.sentence(
                "all", g=words_for(setting.book, noun, clauses).phrase(setting.book, "", noun=plural(noun))
            )
        else:
            other = setting.pick(setting.nameable & (verdict == FAILS), setting.salience)
            text = sentence(
                setting.book,
                noun,
                clauses,
                rivals,
                setting.seen,
                "" if other is None else f"the {setting.labels[other]}",
            )
        plain = [clause.verdict for clause in clauses if not clause.relative]
        return Reference(
            text,
            targets=tuple(targets),
            named=named,
            anchors=tuple(anchor for clause in clauses for anchor in clause.anchors),
            making_true=tuple(np.flatnonzero(np.min([verdict, *plain], axis=0) > FAILS)),
            coloured=any(clause.kind == "colour" and not clause.negated for clause in clauses),
            gist=tuple(word for clause in clauses for word in clause.gist if word in GISTS),
        )

    def _vague(self, target: int, group: Array, general: bool) -> tuple[list[Clause], Array, int] | None:
        clauses = []
        for _ in range(4 if general or self.rng.random() < 0.45 else 0):
            clause = _EXTRA.draw(self.setting, target, group)
            if clause and not clause.relative and (clause.verdict[group] == HOLDS).sum() > 1:
                clauses, group = [clause], group[clause.verdict[group] == HOLDS]
                break
        return (clauses, group, 0) if len(group) > 1 else None

    def _exact(self, target: int, group: Array, general: bool) -> tuple[list[Clause], Array, int] | None:
        setting, rng = self.setting, self.rng
        clauses: list[Clause] = []
        among, narrow_first = group, len(group) > 2 and rng.random() < 0.3
        for attempt in range(TRIES):
            if len(group) == 1:
                break
            makers = (
                _NARROWING
                if narrow_first and not clauses and attempt < 4
                else _ON_TABLE
                if setting.is_tabletop
                else _ANY
            )
            clause = self._denial(target, group) if rng.random() < 0.06 else makers.draw(setting, target, group)
            if clause is None or len(clauses) == 3 or not self._goes_with(clause, clauses):
                continue
            left = group[clause.verdict[group] > (0 if rng.random() < 0.25 else FAILS)]
            if len(left) < len(group):
                clauses.append(clause)
                among, group = group, left
        if len(group) > 1:
            return None
        # People say more than they need to.
        extras = rng.choices((0, 1, 2), (74, 21, 5) if clauses else (45, 40, 15) if setting.seen else (15, 45, 40))[0]
        wanted = len(clauses) + max(extras, general and not clauses)
        for _ in range(3 * extras):
            if len(clauses) < wanted:
                roll = rng.random()
                clause = (
                    self._denial(target, among)
                    if roll < 0.1
                    else (_ANY if roll < 0.35 else _EXTRA).draw(setting, target, among)
                )
                if clause and self._goes_with(clause, clauses):
                    clauses.append(clause)
        return clauses, group, len(among)

    @staticmethod
    def _goes_with(clause: Clause, clauses: list[Clause]) -> bool:
        return all(clause.kind != other.kind and not (clause.lead and other.lead) for other in clauses)

    def _denial(self, target: int, group: Array) -> Clause | None:
        """Not what is true of a rival."""
        rivals = group[group != target].tolist()
        clause = _ANY.draw(self.setting, self.rng.choice(rivals), group) if rivals else None
        if clause is None or clause.lead or clause.verdict[target] != FAILS or target in clause.anchors:
            return None
        return replace(clause, verdict=-clause.verdict, negated=True)

    def _single_out(self, index: int, noun: str, group: Array) -> str | None:
        if self._nested:
            return None
        self._nested, text = True, None
        for _ in range(2):
            clause = _FOR_ANCHOR.draw(self.setting, index, group)
            if clause and (clause.verdict[group] > FAILS).sum() == 1:
                text = words_for(self.setting.book, noun, [clause]).phrase(self.setting.book, "the")
                break
        self._nested = False
        return text
