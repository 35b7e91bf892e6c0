from collections.abc import Iterator

from byte_pairs import WORKED_PIECES, Pair, some_ids, spelled, utf8

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(sequences: list[list[int]]) -> dict[Pair, int]:
    """Try every pair of the ids that occur, at every place."""
    words, ids = [*map(spelled, sequences)], sorted({token for own in sequences for token in own})
    places = [word[place:] for word in words for place in range(len(word))]
    counts = {(a, b): sum(rest.startswith(spelled((a, b))) for rest in places) for a in ids for b in ids}
    return {pair: count for pair, count in counts.items() if count}


def cases(draw: Draw) -> Iterator[Group]:
    a, b, c, d = some_ids(draw, 4)

    def sequence(length: int) -> list[int]:
        return [int(token) for token in draw.rng.choice([a, b, c], length)]

    yield Group("lesson-worked-example", Case([utf8(piece) for piece in WORKED_PIECES]))
    yield Group.random(
        Case([[a, b, a, b, c]]),
        Case([[d, *sequence(6)]]),
        Case([[c, d, a], [b, c, d]]),
        Case([sequence(length) for length in draw.sizes(3, low=3)]),
        title="random-ids",
    )
    yield Group("overlaps-and-repeats", Case([[d, d, d]]), Case([[b, c, c, c, c]]), Case([[a, d], [a, d], [d, a]]))
    yield Group("short-sequences", Case([[a], [], [b, c], [d]]), Case([[c], [a]]), Case([]))


SEQUENCES, PLACES, PAIR = "for ids in sequences:", "range(len(ids) - 1)", "(ids[i], ids[i + 1])"
ADD = "counts[pair] = counts.get(pair, 0) + 1"

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake(
            "across-pieces",
            {SEQUENCES: "for ids in [sum(sequences, [])]:"},
            near=[r"chain|extend|sum\(|concatenate|for .* for ", r"prev|last", r"\+="],
        ),
        Mistake("last-pair-missed", {PLACES: "range(len(ids) - 2)"}, near=r"range|while|zip"),
        Mistake("first-pair-missed", {PLACES: "range(1, len(ids) - 1)"}, near=r"range|while|zip"),
        Mistake("steps-of-two", {PLACES: "range(0, len(ids) - 1, 2)"}, near=[r"\b2\b", r"range|zip"]),
        Mistake("wraps-around", {PLACES: "range(-1, len(ids) - 1) if ids else ()"}, near=[r"- *1\]|%", r"range"]),
        Mistake("always-one", {ADD: "counts[pair] = 1"}, near=r"= *\+? *1|get\(|: *1"),
        Mistake(
            "first-count-off", [{"get(pair, 0)": f"get(pair, {first})"} for first in (-1, 1)], near=r"get\(|\] *= *[01]"
        ),
        Mistake(
            "order-in-pair",
            [{PAIR: "tuple(sorted(ids[i : i + 2]))"}, {PAIR: "(ids[i + 1], ids[i])"}],
            near=[r"sorted|min\(", r"zip|\+ *1\]|- *1\]"],
        ),
        Mistake(
            "repeats-counted-once",
            {SEQUENCES: "for ids in dict.fromkeys(map(tuple, sequences)):"},
            near=r"set\(|unique",
        ),
        Mistake(
            "once-in-a-sequence",
            {ADD: ADD + " - (pair in zip(ids[:i], ids[1:]))"},
            near=r"set\(|unique",
        ),
        Mistake(
            "overlaps-skipped",
            {
                ADD: ADD
                + " - (ids[i] == ids[i + 1]) * (i - max([0] + [j + 1 for j in range(i) if ids[j] != ids[i]])) % 2"
            },
            near=r"count\(|\+= *2|continue",
        ),
        Mistake(
            "counts-overwritten",
            {ADD: "counts[pair] = list(zip(ids, ids[1:])).count(pair)"},
            near=[r"update|\|=", r"count\("],
        ),
        Mistake(
            "one-sequence-only",
            [{SEQUENCES: f"for ids in sequences[{part}]:"} for part in (":1", "-1:")],
            near=[r"^ {8,}return|^ {8,}\w+ *= *(\{\}|dict|Counter|defaultdict)", r"\[0\]"],
        ),
    ],
)
