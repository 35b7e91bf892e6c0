"""Compare today's scores and finding ids with those that the first release gave the labelled answers.

python benchmarks/released.py
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click
from labelled import ANSWERS, Answer, assess_each, read_answers

RECORD = Path(__file__).parent.parent / "tests/released/answers.txt"
"""A line for each answer: its set, its id, its score and its findings' ids."""


def recorded_answers() -> list[Answer]:
    rows = [line.split() for line in RECORD.read_text(encoding="utf-8").splitlines()]
    sets = {name: {a["id"]: a for a in read_answers(ANSWERS / f"{name}.toml")} for name in {row[0] for row in rows}}
    return [sets[name][id] | {"set": name, "score": float(score), "findings": ids} for name, id, score, *ids in rows]


def differences(answers: Sequence[Answer]) -> Iterator[str]:
    for answer, result, _ in assess_each(answers):
        then, now = (answer["score"], answer["findings"]), (result.score, [item.id for item in result.findings])
        if then != now:
            yield f"{answer['set']} {answer['id']}: {then} became {now}"


@click.command(help=__doc__)
def main() -> None:
    answers = recorded_answers()
    found = list(differences(answers))
    click.echo("\n".join([*found, f"{len(found)} of {len(answers)} answers differ."]))
    raise SystemExit(bool(found))


if __name__ == "__main__":
    main()
