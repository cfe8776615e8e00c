"""Decides which of the words heard are meant for the robot: not its own, and after the wake word if there is one."""

import re
from difflib import SequenceMatcher
from math import inf

# A voice starts within about a second of the reply, and then says 150 words a minute.
VOICE_DELAY_S, WORD_S = 1.0, 0.4
# A slow or queued voice may say a reply this much later, and is then known by its words.
ECHO_MEMORY_S = 30.0
# Shares of letters in common. A loudspeaker garbles words; a wake word must be nearly right.
ECHO_LIKENESS, WAKE_LIKENESS = 0.72, 0.82
# After the wake word alone, or after a question from the robot, no wake word is needed for this long.
ATTENTION_S = 10.0


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())


def _find(phrase: str, words: list[str], likeness: float, starts: range) -> slice | None:
    """The run of words that is most like the phrase, if it is enough like it."""
    matcher = SequenceMatcher(b=_letters(phrase), autojunk=False)
    found = None
    for start in starts:
        for stop in range(start + 1, min(start + len(phrase.split()) + 2, len(words)) + 1):
            matcher.set_seq1(_letters("".join(words[start:stop])))
            if matcher.quick_ratio() > likeness and matcher.ratio() > likeness:
                likeness, found = matcher.ratio(), slice(start, stop)
    return found


class EchoFilter:
    """Removes the robot's own replies from what the microphone hears."""

    def __init__(self) -> None:
        self._unheard: list[tuple[str, float]] = []  # each sentence said and not yet heard, and when
        self._speaking = (inf, -inf)

    def robot_says(self, reply: str, now_s: float) -> None:
        self._forget(now_s)
        self._unheard += [(part, now_s) for part in re.split(r"(?<=[.?!])\s+", reply) if _letters(part)]
        since, until = self._speaking if now_s < self._speaking[1] else (now_s, now_s + VOICE_DELAY_S)
        self._speaking = (since, until + WORD_S * len(reply.split()))

    def remove(self, text: str, start_s: float, end_s: float) -> str:
        """What a person said in an utterance, which may be nothing."""
        self._forget(start_s)
        words, echoed = text.split(), False
        for sentence, said_s in list(self._unheard):
            if said_s < end_s and (echo := _find(sentence, words, ECHO_LIKENESS, range(len(words)))):
                # What came before is the rest of the reply, or a person talking over it.
                words, echoed = words[echo.stop :], True
                self._unheard.remove((sentence, said_s))
        if echoed and not self._unheard:
            self._speaking = (inf, -inf)
            return " ".join(words) if len(words) > 1 else ""  # one word more is the reply's own, misheard
        # While the robot may be talking, words that match nothing are its own, garbled or cut in two.
        overlaps = start_s < self._speaking[1] and end_s > self._speaking[0]
        return "" if echoed or overlaps else text

    def _forget(self, now_s: float) -> None:
        self._unheard = [entry for entry in self._unheard if now_s - entry[1] < ECHO_MEMORY_S]


class WakeWord:
    """With an empty phrase, everything is meant for the robot."""

    def __init__(self, phrase: str):
        self._phrase = phrase if _letters(phrase) else ""
        self._awake_until_s = -inf

    def robot_says(self, reply: str, now_s: float) -> None:
        if "?" in reply:
            self._awake_until_s = now_s + WORD_S * len(reply.split()) + ATTENTION_S

    def remove(self, text: str, start_s: float, end_s: float) -> str:
        """The request that follows the wake word, or nothing."""
        if not self._phrase or not text:
            return text
        words = text.split()
        # Only at the start, or after "hey" or "okay": "I told the robot to..." is not addressed to it.
        greeted = _letters(words[0]) in ("hey", "hi", "hello", "ok", "okay", "um", "uh", "so")
        if name := _find(self._phrase, words, WAKE_LIKENESS, range(1 + greeted)):
            request = " ".join(words[name.stop :])
            self._awake_until_s = -inf if request else end_s + ATTENTION_S
            return request
        awake, self._awake_until_s = start_s < self._awake_until_s, -inf
        return text if awake else ""
