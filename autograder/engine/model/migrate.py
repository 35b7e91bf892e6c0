"""Read what earlier releases stored."""

from collections import defaultdict
from typing import Any

from autograder.engine.model.exercise import MISTAKE_PARTS


def bundle_from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """A checker of format 1 had its words inside each exercise."""
    texts: dict[str, dict[str, str]] = defaultdict(dict)

    def keep(key: str, by_language: dict[str, str]) -> str:
        for language, text in by_language.items():
            texts[language][key] = text
        return key

    for name, exercise in stored["packs"].items():
        for number, hint in enumerate(exercise.pop("hints"), 1):
            keep(f"hints.{name}.{number}", hint)
        for number, group in enumerate(exercise["groups"]):
            group["title"] = keep(f"group.{name}.{number}", group["title"])
        divisors = {f"{name}.divisor": exercise["divisor"]} if exercise["divisor"] else {}
        for id, mistake in (exercise["mistakes"] | divisors).items():
            for language, parts in mistake.pop("words").items():
                for part, text in zip(MISTAKE_PARTS, parts, strict=False):
                    texts[language][f"mistake.{id}.{part}"] = text
        for behaviour in exercise["behaviours"]:
            behaviour["fingerprints"] = behaviour.pop("sketches")
    kept = {key: stored[key] for key in ("assignment", "rules", "exercises")}
    kept["signatures"] = {name: exercise["signature"] for name, exercise in stored["packs"].items()}
    return kept | {"prerequisites": stored["earlier"], "practice": stored["packs"], "texts": dict(texts)}
