"""What the first release made of the labelled answers still holds. `benchmarks/released.py` checks all of them."""

import random

from released import differences, recorded_answers

ANSWERS = recorded_answers()


def test_a_seeded_sample_gets_the_released_results():
    assert list(differences(random.Random(0).sample(ANSWERS, 60))) == []


def test_a_difference_is_noticed():
    answer = next(answer for answer in ANSWERS if answer["verdict"] == "wrong")
    assert len(list(differences([answer | {"score": answer["score"] + 100}]))) == 1
