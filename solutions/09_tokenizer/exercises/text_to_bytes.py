from collections.abc import Iterator

from byte_pairs import ACCENTED, EMOJI, HIRAGANA, character, letters, utf8

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(text: str) -> list[int]:
    return utf8(text)


def cases(draw: Draw) -> Iterator[Group]:
    a, b, c, d = letters(draw, 4)
    two, three, four = (character(draw, kind) for kind in (ACCENTED, HIRAGANA, EMOJI))
    yield Group.random(Case(c + a + d + a), Case(b + two), Case(three + d), Case(four + a + two), title="random-texts")
    yield Group(
        "kept-as-it-is",
        Case(f" {a.upper()}{b}  {c}\n"),
        Case(f"\t{d} {b.upper()}! "),
        Case("e\N{COMBINING ACUTE ACCENT}\N{FULLWIDTH DIGIT ONE}" + three),
        Case(""),
    )


BYTES = 'text.encode("utf-8")'

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake("code-points", {BYTES: "map(ord, text)"}, near=r"\bord\b"),
        Mistake("list-for-each-character", {BYTES: "list(c.encode()) for c in text"}, near=[r"append", r"encode"]),
        Mistake("first-byte-only", {BYTES: "c.encode()[0] for c in text"}, near=r"\[0\]"),
        Mistake(
            "other-encoding",
            [{'"utf-8"': f'"{name}"'} for name in ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-8-sig")],
            near=r"utf",
        ),
        Mistake(
            "ascii-only",
            [{'"utf-8"': f'"ascii", "{errors}"'} for errors in ("ignore", "replace")],
            near=[r"ascii", r"encode"],
        ),
        Mistake(
            "blanks-dropped",
            [{"text.": f"{text}."} for text in ("text.strip()", 'text.replace(" ", "")', '"".join(text.split())')],
            near=r"strip|split|replace",
        ),
        Mistake("lower-case", {"text.": "text.lower()."}, near=r"lower"),
    ],
)
