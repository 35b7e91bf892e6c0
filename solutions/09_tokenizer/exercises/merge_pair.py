from collections.abc import Iterator

from byte_pairs import Pair, ids_of, some_ids, spelled, utf8

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(ids: list[int], pair: Pair, new_id: int) -> list[int]:
    return ids_of(spelled(ids).replace(spelled(pair), chr(new_id)))


def cases(draw: Draw) -> Iterator[Group]:
    a, b, c, d = some_ids(draw, 4)

    def case(*ids: int, pair: Pair = (a, b)) -> Case:
        return Case(list(ids), pair, draw.integer(300, 999))

    def filler() -> list[int]:
        return [int(token) for token in draw.rng.choice([a, b, c, d], 3)]

    yield Group("lesson-worked-example", Case(utf8("banana"), (97, 110), 256))
    yield Group.random(
        case(c, a, b, d),
        case(a, b, c, a, b),
        case(a, c, b, a, a, b, b),
        case(*filler(), a, b, a, b, *filler()),
        title="random-ids",
    )
    twice = (c, c)
    yield Group(
        "overlapping-pair", case(c, c, c, pair=twice), case(c, c, c, c, pair=twice), case(d, *[c] * 5, a, pair=twice)
    )
    # 1 followed by 23 is not 12 followed by 3, nor is 112 followed by 34.
    yield Group("little-to-merge", case(b, a), case(a, b), case(a), case(), case(1, 23, 112, 34, pair=(12, 3)))


LOOP, TEST = "while i < len(ids):", "tuple(ids[i : i + 2]) == pair"
MERGE, RETURN = "merged.append(new_id)", "return merged"

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake(
            "right-id-stays",
            [
                {"i += 2": "i += 1"},
                {"i += 2": "i += 1", LOOP: "while i < len(ids) - 1:", RETURN: "return merged + ids[-1:]"},
            ],
            near=[r"for .* in (range|enumerate)", r"\+= *1"],
        ),
        Mistake("last-id-lost", {LOOP: "while i < len(ids) - 1:"}, near=[r"(while|for) .*- *1", r"while|for "]),
        Mistake(
            "last-id-repeated",
            {LOOP: "while i < len(ids) - 1:", RETURN: "return merged + ids[-1:]"},
            near=r"\[-1:?\]",
        ),
        Mistake("last-pair-missed", {TEST: f"i + 2 < len(ids) and {TEST}"}, near=[r"if .*len\(", r"len\("]),
        Mistake("first-only", {TEST: f"new_id not in merged and {TEST}"}, near=r"break|^ {8,}return|index"),
        Mistake("nothing-merged", {TEST: "ids[i : i + 2] == pair"}, near=[r"==.*pair|pair.*==| is pair", r"=="]),
        Mistake(
            "from-the-right",
            {"    i = 0": "    i, ids, pair = 0, ids[::-1], pair[::-1]", RETURN: "return merged[::-1]"},
            near=r"reversed|, *-1\)|::-1|-= *[12]",
        ),
        Mistake(
            "id-merged-twice",
            {"i += 2": "i += 1 if tuple(ids[i + 1 : i + 3]) == pair else 2"},
            near=r"==.*pair|pair.*==|==",
        ),
        Mistake("either-order", {TEST: "sorted(ids[i : i + 2]) == sorted(pair)"}, near=r"set\(|sorted|in pair"),
        Mistake(
            "half-the-pair-tested",
            [
                {TEST: f"i + 1 < len(ids) and ({test})"}
                for test in ("ids[i] == pair[0]", "ids[i] == pair[0] or ids[i + 1] == pair[1]")
            ],
            near=r"==",
        ),
        Mistake("even-places-only", {TEST: f"i % 2 == 0 and {TEST}"}, near=[r"range\(.*, *2\)", r"\+= *2"]),
        Mistake("new-id-twice", {MERGE: "merged += [new_id, new_id]"}, near=r"new_id"),
    ],
)
