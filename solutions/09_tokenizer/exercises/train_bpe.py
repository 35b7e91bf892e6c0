from collections.abc import Iterator

from byte_pairs import ACCENTED, HIRAGANA, WORKED_PIECES, Pair, character, learned, letters, training, word

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(pieces: list[str], n_merges: int) -> list[Pair]:
    return learned(pieces, n_merges)


def without_ties(draw: Draw, n_merges: int) -> Case:
    """A later merge builds on an earlier one. An answer whose only fault is its rule for ties passes."""
    while True:
        alphabet = letters(draw, 3)
        pieces = [word(draw, alphabet, draw.integer(3, 6)) for _ in range(3)]
        pieces.append(pieces[0])
        rounds = training(pieces, n_merges)
        if all(len(tied) == 1 for tied in rounds) and any(256 in tied[0] for tied in rounds):
            return Case(pieces, n_merges)


def cases(draw: Draw) -> Iterator[Group]:
    a, b, c, d, e = letters(draw, 5)
    yield Group("lesson-worked-example", Case(WORKED_PIECES, 3))
    yield Group.random(
        Case([c + b + a, c + b], 2), without_ties(draw, 2), without_ties(draw, 3), title="random-pieces", weight=4
    )
    yield Group(
        "ties",
        Case([b + a, a + e, c + a], 1),
        Case([a + d, a + c, a + e], 2),
        # The merged token has the largest id, although its text comes first in the alphabet.
        Case([a + b + c, a + b, e + d], 3),
        weight=2,
    )
    yield Group(
        "repeats-and-borders",
        Case([d + e, a + b + c, d + e, d + e, a + b], 2),
        Case([a, b, a, b, a, b, c + d, c + d], 1),
        Case([e * 5, a + b, a + b, a + b], 2),
    )
    two, three = character(draw, ACCENTED), character(draw, HIRAGANA)
    yield Group("beyond-ascii", Case([two + a, two], 2), Case([three * 2, f" {three}"], 3))
    yield Group("when-to-stop", Case([b + d], 3), Case([a + c, a + c], 0), Case([a, "", e], 2), Case([], 1))


BEST, KEY = "min(counts, key=lambda pair: (-counts[pair], pair))", "(-counts[pair], pair)"
PIECES, NEW_ID, ROUNDS = "for piece in pieces", "256 + index", "range(n_merges)"
MERGE = "sequences = [merge_pair(ids, best, 256 + index) for ids in sequences]"
CHOICE = [r"most_common|max\(|min\(|sort", r"[<>]"]
TEXT_OF = "(lambda f: f(f))(lambda f: lambda t: bytes([t]) if t < 256 else b''.join(map(f(f), merges[t - 256])))"

exercise = Exercise(
    cases,
    oracle,
    mistakes=[
        Mistake(
            "tie-by-position",
            [{BEST: "max(counts, key=counts.get)"}, {BEST: "max(reversed(counts), key=counts.get)"}],
            near=CHOICE,
        ),
        Mistake("tie-to-largest", {BEST: "max(counts, key=lambda pair: (counts[pair], pair))"}, near=CHOICE),
        Mistake("same-new-id", {NEW_ID: "256"}, near=r"256"),
        Mistake("new-id-off-by-one", [{NEW_ID: "257 + index"}, {NEW_ID: "255 + index"}], near=[r"25[567]", r"\+= *1"]),
        Mistake(
            "stops-at-count-one", {"if not counts:": "if max(counts.values(), default=0) < 2:"}, near=r"[<>=]=? *[12]\b"
        ),
        Mistake(
            "repeats-counted-once",
            {PIECES: "for piece in dict.fromkeys(pieces)"},
            near=r"set\(|Counter\(pieces|\{.* for ",
        ),
        Mistake("pieces-joined", {PIECES: 'for piece in ["".join(pieces)]'}, near=r"join|extend|\+=|for .* for "),
        Mistake(
            "counted-once",
            {
                MERGE: "pass",
                BEST: "min(set(counts) - set(merges), key=lambda pair: (-counts[pair], pair))",
                "if not counts:": "if len(counts) == index:",
            },
            near=r"count_pairs|Counter",
        ),
        Mistake("merge-not-kept", {MERGE: "pass"}, near=[r"merge_pair", r"count_pairs"]),
        Mistake("least-frequent", {KEY: "(counts[pair], pair)"}, near=CHOICE),
        Mistake("counts-ignored", [{BEST: "min(counts)"}, {BEST: "max(counts)"}], near=CHOICE),
        Mistake(
            "tie-by-part-of-pair",
            [{KEY: f"(-counts[pair], {part})"} for part in ("pair[0]", "pair[1]", "pair[::-1]", "sum(pair)")],
            near=CHOICE,
        ),
        Mistake("tie-by-text", {KEY: f"(-counts[pair], [*map({TEXT_OF}, pair)])"}, near=CHOICE),
        Mistake(
            "new-id-from-data", {NEW_ID: "max(max(own, default=0) for own in sequences) + 1"}, near=r"max\(.*\+ *1"
        ),
        Mistake(
            "number-of-merges",
            [{ROUNDS: "range(n_merges - 1)"}, {ROUNDS: "range(n_merges + 1)"}],
            near=r"n_merges",
        ),
        Mistake("code-points", {"text_to_bytes(piece)": "[*map(ord, piece)]"}, near=r"\bord\b"),
        Mistake(
            "ids-in-result",
            [
                {"merges.append(best)": f"merges.append({item})"}
                for item in ("256 + index", "(best, 256 + index)", "(*best, 256 + index)")
            ],
            near=r"append",
        ),
    ],
)
