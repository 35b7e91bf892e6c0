"""Inputs and oracles for the tokenizer's exercises.

The oracles take another road than the lesson: a list of ids is a string here, with one character for each id.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from string import ascii_lowercase

from autograder.exercise import Draw

Pair = tuple[int, int]

WORKED_PIECES = ["banana", " band"]
WORKED_MERGES = [(97, 110), (98, 256), (32, 257)]
# Code points of characters that take two, three and four bytes.
ACCENTED, HIRAGANA, EMOJI = (0xE0, 0xF6), (0x3042, 0x307F), (0x1F400, 0x1F43C)


def spelled(ids: Iterable[int]) -> str:
    return "".join(map(chr, ids))


def ids_of(spelling: str) -> list[int]:
    return [*map(ord, spelling)]


def utf8(text: str) -> list[int]:
    """By the bit patterns of RFC 3629."""
    ids = []
    for point in map(ord, text):
        following = sum(point >= first for first in (0x80, 0x800, 0x10000))
        ids.append((0, 0xC0, 0xE0, 0xF0)[following] | point >> 6 * following)
        ids += [0x80 | point >> 6 * place & 0x3F for place in reversed(range(following))]
    return ids


def training(pieces: Sequence[str], n_merges: int) -> list[list[Pair]]:
    """For each merge, all the most frequent pairs. The first is the one that is merged."""
    words, rounds = [spelled(utf8(piece)) for piece in pieces], list[list[Pair]]()
    while len(rounds) < n_merges and (counts := Counter(a + b for word in words for a, b in pairwise(word))):
        tied = sorted(pair for pair, count in counts.items() if count == max(counts.values()))
        words = [word.replace(tied[0], chr(256 + len(rounds))) for word in words]
        rounds.append([(ord(pair[0]), ord(pair[1])) for pair in tied])
    return rounds


def learned(pieces: Sequence[str], n_merges: int) -> list[Pair]:
    return [tied[0] for tied in training(pieces, n_merges)]


def encoded(pieces: Sequence[str], merges: Sequence[Pair]) -> list[int]:
    """One place at a time: the earliest merge that fits, at its leftmost place."""
    ranks, ids = {pair: rank for rank, pair in enumerate(merges)}, []
    for own in map(utf8, pieces):
        while places := [(ranks[pair], place) for place, pair in enumerate(pairwise(own)) if pair in ranks]:
            rank, place = min(places)
            own[place : place + 2] = [256 + rank]
        ids += own
    return ids


def expanded(ids: Sequence[int], merges: Sequence[Pair]) -> bytes:
    """Undo the merges, the last one first."""
    spelling = spelled(ids)
    for token, pair in reversed(list(enumerate(merges, 256))):
        spelling = spelling.replace(chr(token), spelled(pair))
    return spelling.encode("latin-1")


def letters(draw: Draw, count: int) -> list[str]:
    """All different, in alphabetical order."""
    return sorted(map(str, draw.rng.choice(list(ascii_lowercase), count, replace=False)))


def character(draw: Draw, kind: tuple[int, int]) -> str:
    return chr(draw.integer(*kind))


def word(draw: Draw, alphabet: Sequence[str], length: int) -> str:
    return "".join(draw.rng.choice(list(alphabet), length))


def some_ids(draw: Draw, count: int) -> list[int]:
    """All different, and merged tokens among them."""
    ids = [*ids_of("".join(letters(draw, count - 1))), draw.integer(256, 299)]
    return [int(token) for token in draw.rng.permutation(ids)]
