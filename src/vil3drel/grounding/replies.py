"""What the robot says back."""

from collections.abc import Sequence

from vil3drel.core.answer import Status
from vil3drel.language.descriptions import Description, either

# A listener cannot keep more choices than this in mind.
MAX_OFFERED = 4

NO_DATA = "I have no sensor data yet."
NO_OBJECTS = "I don't see any objects."
REFUSED = "All right, I won't."
NO_MENTION = "I didn't hear an object in that."
NO_REQUEST = "I didn't hear a request in that."
NO_EARLIER_TURN = "I don't know which one you mean. Tell me what it is."
WHICH = "Which one do you mean? Point at it, or tell me what it is."
ONE_AT_A_TIME = "I can do one at a time."
NOTHING_SHOWN = "I don't see what you are pointing at."
NO_OTHER = "I don't see another one."
GONE = "I don't see it any more."


def stale(age_s: float) -> str:
    return f"My last sensor data is {age_s:.1f} s old."


def naming(description: Description) -> str:
    return _sentence(description.phrase(), ".")


def reply(status: Status, offered: Sequence[Description], count: int, sides_in_doubt: bool = False) -> str:
    """`offered` describes the options, and is empty when there are too many; `count` is how many there are."""
    if status is Status.OK:
        return naming(offered[0])
    if status is Status.CONFLICT:
        said, shown = (description.phrase() for description in offered)
        return f"Your words fit {said}, but your gesture shows {shown}. Which do you mean?"
    if status is Status.NOT_FOUND:
        return "I don't see anything like that." + (f" Do you mean {offered[0].phrase()}?" if offered else "")
    if not offered:
        return f"At least {count} objects fit. {WHICH}"
    if len(offered) == 1:
        return f"Do you mean {offered[0].phrase()}?"
    return f"Your side or mine: {either(offered)}?" if sides_in_doubt else _sentence(either(offered), "?")


def _sentence(words: str, mark: str) -> str:
    return words[0].upper() + words[1:] + mark
