"""Shorten several names at once, so that each keeps the part in which it differs from the others."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby, pairwise

from reportgen.rendering.words.user_text import fits, short_name

# A word is a number, a run of letters or any other single character, with the punctuation that follows it.
_WORD = re.compile(r"(?:\d+(?:\.\d+)?|[A-Z]*[a-z]+|[A-Z]+|.)[\W_]*", re.DOTALL)
_ROOM_FOR_NUMBER = 7


def distinct_names(names: Sequence[str], width: int) -> dict[str, str]:
    """Return a short form of each name. Different names get different forms, by a number if need be."""
    long = [name for name in names if not fits(name, width)]
    shown = {name: short_name(name, width) for name in names}
    if len(long) > 1:
        shown |= _without_shared_words(long, width)
    alike = defaultdict[str, list[str]](list)
    for name in long:
        alike[shown[name]].append(name)
    for group in (group for group in alike.values() if len(group) > 1):
        # Names that came out alike share more words with each other than with the rest.
        shown |= _without_shared_words(group, width)
    if len(set(shown.values())) < len(shown):
        for number, name in enumerate(long, 1):
            shown[name] = f"{short_name(shown[name], width - _ROOM_FOR_NUMBER)} ({number})"
    return shown


def _without_shared_words(names: Sequence[str], width: int) -> dict[str, str]:
    words = {name: _WORD.findall(name) for name in names}
    # A word is known by the one before it, so that the 8 of "depth_8" is not taken for that of "leaves_8".
    pairs = {name: list(pairwise(["", *each])) for name, each in words.items()}
    shared = set.intersection(*map(set, pairs.values()))
    shared_words = set.intersection(*map(set, words.values()))

    def differing(name: str) -> list[int]:
        return [
            at
            for at, (before, word) in enumerate(pairs[name])
            if word not in shared_words or ((before, word) not in shared and _is_label(before, shared_words))
        ]

    return {name: _around(words[name], differing(name), width) for name in names}


def _is_label(word: str, shared_words: set[str]) -> bool:
    return word in shared_words and not word[0].isdigit()


def _around(words: Sequence[str], needed: Sequence[int], width: int) -> str:
    """Keep the needed words and, as far as there is room, the one before each, the first and the nearest."""
    if not needed:
        return short_name("".join(words), width)
    kept = set(needed)
    nearest = sorted(range(len(words)), key=lambda at: min(abs(at - each) for each in needed))
    for at in (*(each - 1 for each in needed if each), 0, *nearest):
        if not fits(_joined(words, kept | {at}), width):
            break
        kept.add(at)
    return short_name(_joined(words, kept), width)


def _joined(words: Sequence[str], kept: set[int]) -> str:
    stretches = groupby(range(len(words)), kept.__contains__)
    return "".join(
        "".join(words[at] for at in places).rstrip("-_ /,") if is_kept else "…"
        for is_kept, places in stretches
    )
