"""List the labelled answers that score less today than the first release gave them.

python benchmarks/released.py
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click
from labelled import ANSWERS, Answer, assess_each, read_answers

RECORD = Path(__file__).parent.parent / "tests/released/answers.txt"
"""A line for each answer: its set, its id, its score and its findings' ids."""
OVERFLOWS = ("long_tail", "attention-s04")


def recorded_answers() -> list[Answer]:
    rows = [line.split() for line in RECORD.read_text(encoding="utf-8").splitlines()]
    sets = {name: {a["id"]: a for a in read_answers(ANSWERS / f"{name}.toml")} for name in {row[0] for row in rows}}
    return [sets[name][id] | {"set": name, "score": float(score), "findings": ids} for name, id, score, *ids in rows]


def fallen(answers: Sequence[Answer]) -> Iterator[str]:
    """The first release graded neither that the keys are taken in blocks, nor an overflow inside `attention`."""
    for answer, result, _ in assess_each(answers):
        is_corrected = answer["exercise"] == "blockwise_attention" and answer["verdict"] == "wrong"
        is_corrected |= (answer["set"], answer["id"]) == OVERFLOWS
        if result.score < answer["score"] and not is_corrected:
            yield f"{answer['set']} {answer['id']}: {answer['score']} became {result.score}"


@click.command(help=__doc__)
def main() -> None:
    answers = recorded_answers()
    found = list(fallen(answers))
    click.echo("\n".join([*found, f"{len(found)} of {len(answers)} answers score less."]))
    raise SystemExit(bool(found))


if __name__ == "__main__":
    main()
