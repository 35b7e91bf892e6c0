from collections.abc import Iterator

from byte_pairs import EMOJI, HIRAGANA, WORKED_MERGES, Pair, character, encoded, learned, letters, word

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(pieces: list[str], merges: list[Pair]) -> list[int]:
    return encoded(pieces, merges)


def trained(draw: Draw, n_pieces: int, n_merges: int) -> Case:
    """One piece is from the training text, so some merge applies."""
    alphabet = letters(draw, 3)
    text = [word(draw, alphabet, 8)]
    pieces = [word(draw, alphabet, draw.integer(3, 6)) for _ in range(n_pieces - 1)]
    return Case(pieces + text, learned(text, n_merges))


def cases(draw: Draw) -> Iterator[Group]:
    a, b, c, d = map(str, draw.rng.permutation(letters(draw, 4)))
    ab, bc, cd, da, aa = ((ord(pair[0]), ord(pair[1])) for pair in (a + b, b + c, c + d, d + a, a + a))
    yield Group("lesson-worked-example", Case(["an", " bandana"], WORKED_MERGES))
    yield Group.random(
        Case([a + b + d + a + b], [ab]),
        Case([a + b + c, d], [ab, (256, ord(c))]),
        trained(draw, 1, 3),
        trained(draw, 3, 4),
        title="random-pieces",
        weight=4,
    )
    yield Group(
        "order-of-merges",
        Case([a + b + c], [bc, ab]),
        Case([a + b + c + a + b + a + b], [bc, ab, (257, ord(c))]),
        Case([a + b + c + b + c], [ab, bc]),
        Case([b + c + d], [da, bc, cd]),
        Case([a * 5], [aa, (256, ord(a))]),
        weight=2,
    )
    yield Group("borders", Case([c + a, b + c], [ab]), Case([a + b, c, a + b], [ab, (256, ord(c))]))
    three, four = character(draw, HIRAGANA), character(draw, EMOJI)
    yield Group("beyond-ascii", Case([f" {three}{four}"], learned([three], 2)), Case([four * 2], learned([four], 2)))
    yield Group("nothing-to-merge", Case([d + b], []), Case([], [ab]), Case(["", c], [cd]))


PIECES, MERGES, FLAT = "for piece in pieces", "enumerate(merges)", "[token for ids in sequences for token in ids]"
RECOUNT = "            present = count_pairs(sequences)"
LOOP = "    for index, pair in enumerate(merges):\n        if pair in present:\n"
ORDER = [r"max\(|min\(|sort|most_common", r"while", r"for "]


def choosing(pair: str) -> dict[str, str]:
    """While any merge fits, apply the one that `pair` picks from `fitting`."""
    head = "    for _ in range(99):\n        if fitting := [pair for pair in present if pair in merges]:\n"
    return {LOOP: f"{head}            index = merges.index(pair := {pair})\n"}


def each_piece_alone(pair: str) -> dict[str, str]:
    alone = (
        "    if len(pieces) > 1:\n        return [token for piece in pieces for token in bpe_encode([piece], merges)]\n"
    )
    return {LOOP: alone + choosing(pair)[LOOP]}


MOST_FREQUENT, LATEST = "max(fitting, key=present.get)", "max(fitting, key=merges.index)"

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake("list-for-each-piece", {FLAT: "sequences"}, near=[r"append", r"return"]),
        Mistake("pieces-joined", {PIECES: 'for piece in ["".join(pieces)]'}, near=r"join|extend|\+=|for .* for "),
        Mistake(
            "new-id-off",
            [{"256 + index": new} for new in ("257 + index", "255 + index", "index", "256")],
            near=[r"25[567]", r"merge_pair"],
        ),
        Mistake(
            "absent-merges-not-counted",
            {
                "    for index,": "    new_id = 256\n    for index,",
                "256 + index) for ids in sequences]": "new_id) for ids in sequences]\n            new_id += 1",
            },
            near=r"\+= *1",
        ),
        Mistake("stops-at-absent-merge", {RECOUNT: f"{RECOUNT}\n        else:\n            break"}, near=r"break"),
        Mistake("pairs-not-renewed", {RECOUNT: ""}, near=r"count_pairs|zip|set\("),
        Mistake(
            "merges-backwards",
            [{MERGES: "reversed(list(enumerate(merges)))"}, each_piece_alone(LATEST)],
            near=[r"reversed|::-1|max\(", r"for "],
        ),
        Mistake("leftmost-first", each_piece_alone("fitting[0]"), near=[r"in (merges|ranks?)\b", *ORDER]),
        Mistake("most-frequent-first", [each_piece_alone(MOST_FREQUENT), choosing(MOST_FREQUENT)], near=ORDER),
        Mistake(
            "one-piece-only",
            [{PIECES: f"for piece in pieces[{part}]"} for part in (":1", "-1:")],
            near=[r"^ {8,}return", r"return"],
        ),
        Mistake("nothing-merged", {"if pair in present:": "if False:"}, near=r"merge_pair"),
        Mistake("code-points", {"text_to_bytes(piece)": "[*map(ord, piece)]"}, near=r"\bord\b"),
    ],
)
