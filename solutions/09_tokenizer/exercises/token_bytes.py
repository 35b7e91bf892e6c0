from collections.abc import Iterator

from byte_pairs import HIRAGANA, WORKED_MERGES, Pair, character, expanded, ids_of, letters, utf8

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(token: int, merges: list[Pair]) -> bytes:
    return expanded([token], merges)


def cases(draw: Draw) -> Iterator[Group]:
    a, b, c, d, e = (int(byte) for byte in draw.rng.permutation(ids_of("".join(letters(draw, 5)))))
    merges = [(a, b), (c, d), (256, e), (e, 257), (258, 259), (260, 256)]
    yield Group("lesson-worked-example", Case(258, WORKED_MERGES))
    yield Group.random(
        Case(256, merges[:2]),
        Case(257, merges[:3]),
        Case(258, merges[:4]),
        Case(259, merges[:4]),
        Case(261, merges),
        title="random-merges",
    )
    yield Group("single-bytes", Case(a, merges[:1]), Case(0, []), Case(255, [(b, e)]))
    first, second, third = utf8(character(draw, HIRAGANA))
    parts = [(first, second), (256, third)]
    yield Group("parts-of-characters", Case(third, []), Case(256, parts), Case(257, parts))


BYTE, LOOK_UP = "bytes([token])", "merges[token - 256]"
BOTH = "token_bytes(left, merges) + token_bytes(right, merges)"

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake("zero-bytes", {BYTE: "bytes(token)"}, near=r"bytes\(\w+\)"),
        Mistake("byte-as-character", {BYTE: "chr(token).encode()"}, near=r"chr|encode"),
        Mistake("right-before-left", {"left, right =": "right, left ="}, near=r"\+|extend|append|join"),
        Mistake("byte-as-digits", {BYTE: "str(token).encode()"}, near=r"str\(|encode"),
        Mistake("wrong-merge", {LOOK_UP: "merges[token - 257]"}, near=r"25[57]"),
        Mistake(
            "one-half-only",
            [{BOTH: "token_bytes(left, merges)"}, {BOTH: "token_bytes(right, merges)"}],
            near=r"return .*token_bytes",
        ),
        Mistake("one-level-only", {BOTH: "[left, right]"}, near=r"merges\["),
    ],
)
