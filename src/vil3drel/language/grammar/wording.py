"""Puts a noun and its clauses into words."""

import re
from dataclasses import dataclass, field

from vil3drel.language.grammar.phrasebook import COUNTS, Phrasebook, plural
from vil3drel.language.grammar.setting import GENERAL_NOUNS, Clause

_FORM_WEIGHTS = {"adj": 5.0, "is": 4.0, "has": 1.0, "split": 1.0}


@dataclass
class Words:
    """A description's pieces. A predicate is (form, text), where the form is "is", "has" or "not"."""

    noun: str
    adjectives: list[str] = field(default_factory=list)
    predicates: list[tuple[str, str]] = field(default_factory=list)

    def add(self, book: Phrasebook, clause: Clause) -> None:
        rng, forms = book.rng, book.forms(clause.kind)
        options = [form for form in _FORM_WEIGHTS if form in forms and not (clause.negated and form == "split")]
        weights = [_FORM_WEIGHTS[form] * (4 if (clause.kind, form) == ("colour", "adj") else 1) for form in options]
        weights = [
            w * (5 if (clause.kind, form) == ("holding", "has") else 1)
            for w, form in zip(weights, options, strict=True)
        ]
        form = rng.choices(options, weights)[0]
        slots = {"n": self.noun, "ns": plural(self.noun)} | clause.slots
        text = book.say(forms[form], slots)
        if clause.negated:
            other = rng.choice(("one", "one", self.noun))
            rival = {"adj": f"the {text} {other}", "is": f"the {other} {text}", "has": f"the {other} with {text}"}[form]
            plain = {"adj": ("is", f"not {text}"), "is": ("is", f"not {text}"), "has": ("lacks", text)}[form]
            self.predicates.append(("not", rival) if rng.random() < 0.5 or text.startswith(("no", "the")) else plain)
        elif form == "adj":
            self.adjectives.insert(0 if clause.kind != "colour" else len(self.adjectives), text)
        elif form == "split":  # "the second mug from the left", "the closest mug to the door"
            self.adjectives.insert(0, book.say(forms.get("split_adj", ["$nth"]), slots))
            self.predicates.insert(0, ("bound", text))
        else:
            self.predicates.append((form, text))

    def phrase(self, book: Phrasebook, article: str, predicates: int | None = None, noun: str = "") -> str:
        """The noun phrase, with only its first few `predicates` if that is given."""
        rng, text = book.rng, " ".join([article, *self.adjectives, noun or self.noun])
        for index, (form, predicate) in enumerate(self.predicates[:predicates]):
            link = {
                "bound": " ",
                "is": f" {book.part('that')}" if " " in predicate else " that is ",
                "has": rng.choice((" with ", " with ", " with ", " that has ", " which has ")),
                "lacks": rng.choice((" without ", " that does not have ", " that doesn't have ")),
                "not": rng.choice((", not ", " not ", ", but not ", " rather than ", " (not ")),
            }[form]
            joint = rng.choice(("", "", ",", " and")) if index and form != "not" else ""
            text += joint + link + predicate + ")" * link.count("(")
        return text.strip()

    def follow_ups(self, book: Phrasebook, start: int) -> str:
        """The remaining predicates, as sentences of their own."""
        text = ""
        for form, predicate in self.predicates[start:]:
            if form == "not":
                said = book.rng.choice(("not ", "it is not ", "do not choose ", "don't pick ", "ignore ")) + predicate
            elif form == "lacks":
                said = book.rng.choice(("it does not have ", "it doesn't have ", "there is not ")) + predicate
            else:
                said = book.sentence(f"more_{form}", n=self.noun, p=predicate)
            text += book.rng.choice((". ", ". ", ". ", ". ", ", ", " and ", " ")) + said
        return text

    @property
    def bound(self) -> int:
        """How many predicates must stay in the noun phrase."""
        return sum(form == "bound" for form, _ in self.predicates)


def words_for(book: Phrasebook, noun: str, clauses: list[Clause]) -> Words:
    words = Words(noun)
    for clause in clauses:
        words.add(book, clause)
    return words


def sentence(book: Phrasebook, noun: str, clauses: list[Clause], rivals: int, to_robot: bool, other: str) -> str:
    """`rivals` counts the objects that the first relative clause chose among; `other` is some other object."""
    rng = book.rng
    lead = next((clause.lead for clause in clauses if clause.lead), "")
    frame = "order" if rng.random() < (0.65 if to_robot else 0.06) else "plain"
    ranking = next((i for i, clause in enumerate(clauses) if clause.relative), None)
    anchored = next((c for c in clauses if "a" in c.slots and not (c.lead or c.negated or "b" in c.slots)), None)
    roll = rng.random()
    if roll < 0.16 and ranking is not None and 1 < rivals < len(COUNTS) and noun != "one":
        text = _among(book, noun, clauses[:ranking], clauses[ranking:], rivals, frame)
    elif roll > 0.95 and anchored:
        opening = book.sentence("first_anchor", a=anchored.slots["a"])
        anchored.slots["a"] = "it"
        text = f"{opening} {_describe(book, words_for(book, noun, clauses), 'plain', to_robot, '')}"
    else:
        text = _describe(book, words_for(book, noun, clauses), frame, to_robot, other)
    if lead:
        text = f"{lead}{rng.choice((', ', ', ', ' ', '. '))}{text}" if rng.random() < 0.82 else f"{text} {lead}"
    if to_robot and rng.random() < 0.16:
        text = f"{book.part(rng.choice(('filler', 'filler', 'reason')))} {text}"
    if rng.random() < 0.25:
        text = text.replace(" is not ", " isn't ")
    return re.sub(r"\ba (?=[aeiou])", "an ", " ".join(text.split()))


def _among(book: Phrasebook, noun: str, narrowing: list[Clause], choosing: list[Clause], count: int, frame: str) -> str:
    """Of the two chairs by the window, the left one."""
    rng = book.rng
    slots = {"k": COUNTS[count] if rng.random() < 0.8 else str(count)}
    slots["g"] = words_for(book, noun, narrowing).phrase(book, "", noun=plural(noun))
    choice = words_for(book, noun, choosing)
    if len(choice.adjectives) == 1 and not choice.predicates and rng.random() < 0.6:
        return book.sentence(frame, x=book.sentence("partitive", adj=choice.adjectives[0], **slots))
    chosen = choice.phrase(book, "the", noun=rng.choice(("one", "one", noun)))
    return f"{book.sentence('among', **slots)} {book.sentence(frame, x=chosen)}"


def _describe(book: Phrasebook, words: Words, frame: str, to_robot: bool, other: str) -> str:
    rng, noun, roll = book.rng, words.noun, book.rng.random()
    first_is = words.predicates[0][1] if words.predicates and words.predicates[0][0] == "is" else ""
    if " " in first_is and noun in GENERAL_NOUNS and not words.adjectives and roll < 0.35:
        return book.sentence("what", p=first_is) + words.follow_ups(book, 1)
    if first_is and to_robot and roll < 0.07 and noun != "one":
        named = " ".join([*words.adjectives, noun])
        return book.sentence("which", n=named, ns=plural(named), p=first_is) + words.follow_ups(book, 1)
    if first_is and frame == "plain" and roll < 0.16:
        return book.sentence("subject", y=words.phrase(book, "the", 0), p=first_is) + words.follow_ups(book, 1)
    if frame == "plain" and roll > (0.9 if to_robot else 0.8) and noun != "one":
        opening = words.phrase(book, rng.choice(("a", "a", "the")), words.bound)
        return book.sentence("introduce", y=opening) + words.follow_ups(book, words.bound)
    kept = rng.randint(words.bound, len(words.predicates)) if rng.random() < 0.25 else len(words.predicates)
    article = rng.choices(
        ("the", "", "that", "a", "my", "this"), (74, 9, 8, 3, 3, 3) if to_robot else (86, 12, 1, 1, 0, 0)
    )[0]
    phrase = words.phrase(book, article, kept)
    if frame == "order" and other and rng.random() < 0.15:
        return book.sentence("move", x=phrase, a=other) + words.follow_ups(book, kept)
    return book.sentence(frame, x=phrase) + words.follow_ups(book, kept)
