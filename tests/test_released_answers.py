"""What the first release made of the labelled answers still holds. `benchmarks/released.py` checks all of them."""

import random

from notebooks import ROOT
from released import fallen, recorded_answers

from autograder.build.bundles import load_bundle
from autograder.course.folder import Course
from autograder.engine.words import kit_texts

ANSWERS = recorded_answers()


def test_a_seeded_sample_scores_no_less():
    assert list(fallen(random.Random(0).sample(ANSWERS, 60))) == []


def test_a_fall_is_noticed():
    answer = next(answer for answer in ANSWERS if answer["verdict"] == "wrong")
    assert len(list(fallen([answer | {"score": answer["score"] + 100}]))) == 1


def test_every_finding_id_of_the_release_still_exists():
    course, known = Course(ROOT), set(kit_texts("en"))
    for name in course.lessons:
        known |= set(load_bundle(course, name, hidden=False).texts["en"])
    for id in {id for answer in ANSWERS for id in answer["findings"]}:
        assert {f"mistake.{id}.title", f"{id.partition('.')[2]}.title"} & known, id
