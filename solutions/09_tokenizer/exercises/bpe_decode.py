from collections.abc import Iterator

from byte_pairs import (
    ACCENTED,
    EMOJI,
    HIRAGANA,
    WORKED_MERGES,
    Pair,
    character,
    encoded,
    expanded,
    learned,
    letters,
    utf8,
    word,
)

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(ids: list[int], merges: list[Pair]) -> str:
    return str(expanded(ids, merges), "utf-8", "replace")


def spelling(text: str, n_merges: int) -> Case:
    merges = learned([text], n_merges)
    return Case(encoded([text], merges), merges)


def cases(draw: Draw) -> Iterator[Group]:
    a, b, c = alphabet = letters(draw, 3)
    two, three, four = (character(draw, kind) for kind in (ACCENTED, HIRAGANA, EMOJI))
    yield Group("lesson-worked-example", Case([256, 258, 100, 256, 97], WORKED_MERGES), Case([256, 171], [(231, 140)]))
    yield Group.random(
        spelling(c + a + b, 1),
        spelling(word(draw, alphabet, 10), 3),
        spelling(f" {b.upper()}{two}{two} {a}\n", 1),
        title="random-ids",
    )
    yield Group("split-characters", spelling(two, 0), spelling(three, 1), spelling(four + three + four, 2), weight=2)
    first, second, third = utf8(three)
    yield Group(
        "broken-utf-8",
        Case([ord(a), 256], [(first, second)]),
        Case([third, ord(b)], []),
        Case([256, third, 255, 256, ord(c)], [(first, second)]),
        weight=2,
    )
    yield Group("no-ids", Case([], [(ord(a), ord(c))]), weight=0.5)


DECODE = 'b"".join(parts).decode("utf-8", errors="replace")'

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake(
            "token-by-token",
            {DECODE: '"".join(part.decode("utf-8", errors="replace") for part in parts)'},
            near=r"decode\(",
        ),
        Mistake("broken-bytes-dropped", {'"replace"': '"ignore"'}, near=r"ignore|except|decode\("),
        Mistake(
            "other-replacement",
            [{'"replace"': f'"{errors}"'} for errors in ("backslashreplace", "surrogateescape")],
            near=r"errors|decode\(",
        ),
        Mistake("byte-as-character", {'"utf-8"': '"latin-1"'}, near=r"chr|latin|8859"),
        Mistake("ascii-only", {'"utf-8"': '"ascii"'}, near=r"ascii|decode\("),
        Mistake("spaces-between-tokens", {'b"".join': 'b" ".join'}, near=r"join|[\"'] [\"']"),
        Mistake("printed-form", {DECODE: 'str(b"".join(parts))'}, near=r"\bstr\(|repr|f[\"']"),
        Mistake("blanks-dropped", {DECODE: f"{DECODE}.strip()"}, near=r"strip"),
    ],
)
