"""Draw each assignment's place in the Transformer: `solutions/*/overview.LANGUAGE.svg`, from `overviews.toml`."""

import html
import tomllib
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
LANGUAGES = ("en", "ja")

_ENDS = ("source", "text", "next", "loss")
_INPUT = ["tokenizer", "embedding", "position"]
_ENCODER = ["attention", "add_norm", "feed_forward", "add_norm"]
_DECODER = ["masked", "add_norm", "cross", "add_norm", "feed_forward", "add_norm"]
_PRE_NORM = ["norm", "masked", "add", "norm", "feed_forward", "add"]

_WIDTH, _BOX_WIDTH, _BOX_HEIGHT, _PITCH, _TOP = 880, 190, 26, 41, 42
_LEFT, _RIGHT, _PANEL, _PANEL_WIDTH = 46, 326, 586, 282
# The picture has its own paper, so it reads the same in any theme. What stands out is dark and bold, not only blue.
_STYLE = """
text{font:13px Helvetica,Arial,"Hiragino Sans","Yu Gothic",Meiryo,"Noto Sans CJK JP",IPAexGothic,sans-serif;
fill:#1c2430;text-anchor:middle}
rect{fill:#fff;stroke:#6b7685}path{fill:none;stroke:#55606e;stroke-width:1.3}
.paper{stroke:#c5ccd6}.frame{fill:#eef1f5;stroke:#c5ccd6}.absent{stroke-dasharray:5 4}
.own{fill:#17408b;stroke:#0b2350;stroke-width:2}.on{fill:#fff;font-weight:700}
.panel{fill:#f3f7fe;stroke:#17408b;stroke-width:2}.step{stroke:#17408b}
.title{font-size:15px;font-weight:700}.note{font-size:12px;fill:#414b58}.start{text-anchor:start}
.arrow{marker-end:url(#arrow)}.back{stroke:#a33a00;stroke-width:3;stroke-dasharray:7 4;marker-end:url(#back)}
"""
_MARKER = (
    '<marker id="{id}" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="{size}" markerHeight="{size}" '
    'markerUnits="userSpaceOnUse" orient="auto"><polygon points="0,0 8,4 0,8" fill="{colour}"/></marker>'
)


class Overview:
    def __init__(self, plan: dict[str, Any], words: dict[str, Any], language: str) -> None:
        self.plan, self.words, self.language = plan, words | plan.get("labels", {}), language
        self.parts: list[str] = []

    def svg(self) -> str:
        is_decoder_only = self.plan.get("is_decoder_only")
        end = ["output", "loss" if self.plan.get("has_loss") else "next"]
        if is_decoder_only:
            self.no_encoder()
            bottom = self.column("decoder", _RIGHT, "text", _PRE_NORM, ["norm", *end])
        else:
            memory = self.column("encoder", _LEFT, "source", _ENCODER, [])
            bottom = self.column("decoder", _RIGHT, "text", _DECODER, end)
            self.memory(memory)
        if not self.plan.get("is_backward"):
            self.loop(bottom)
        self.legend(bottom)
        self.close_up(bottom)
        height = bottom + 14
        return "\n".join(
            [
                f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}" '
                f'viewBox="0 0 {_WIDTH} {height}" xml:lang="{self.language}" role="img">',
                f"<title>{self.say(self.plan['title'])}</title><style>{_STYLE}</style>",
                _MARKER.format(id="arrow", size=7, colour="#55606e"),
                _MARKER.format(id="back", size=12, colour="#a33a00"),
                f'<rect class="paper" x="0.5" y="0.5" width="{_WIDTH - 1}" height="{height - 1}" rx="8"/>',
                *self.parts,
                "</svg>\n",
            ]
        )

    def column(self, name: str, x: int, start: str, layer: list[str], end: list[str]) -> int:
        """Returns where its last block ends."""
        blocks, middle = [start, *_INPUT, *layer, *end], x + _BOX_WIDTH // 2
        first = 1 + len(_INPUT)
        tops = [
            _TOP + row * _PITCH + 12 * (row >= first) + 6 * (row >= first + len(layer)) for row in range(len(blocks))
        ]
        self.text(middle, 27, self.words[name], "title")
        frame_height = len(layer) * _PITCH + 9
        self.rect(x - 34, tops[first] - 17, _BOX_WIDTH + 46, frame_height, "frame")
        self.upright(x - 20, tops[first] + 22, self.words["layers"])
        for row, (block, top) in enumerate(zip(blocks, tops, strict=True)):
            if row:
                self.path(f"M{middle} {tops[row - 1] + _BOX_HEIGHT}V{top}")
            if block in ("add", "add_norm"):  # the residual connection starts above what it goes round
                fork = tops[row - (2 if block == "add" else 1)] - 11
                self.path(f"M{middle} {fork}H{x - 12}V{top + _BOX_HEIGHT // 2}H{x}")
            self.block(name, block, x, top)
        if self.plan.get("is_backward"):
            self.path(f"M{x + _BOX_WIDTH + 23} {tops[-1] + _BOX_HEIGHT}V{tops[2]}", "back")
        return tops[-1] + _BOX_HEIGHT

    def block(self, column: str, block: str, x: int, y: int) -> None:
        is_own = not {block, f"{column}.{block}"}.isdisjoint(self.plan.get("own", []))
        self.rect(x, y, _BOX_WIDTH, _BOX_HEIGHT, "own" if is_own else "", radius=13 if block in _ENDS else 4)
        if shape := self.plan.get("shapes", {}).get(block):
            self.text(x + 6, y + 18, self.words[block], "note start")
            self.rect(x + _BOX_WIDTH - 52, y + 2, 60, _BOX_HEIGHT - 4, "own")
            self.text(x + _BOX_WIDTH - 22, y + 18, shape.format(length="S" if column == "encoder" else "T"), "on")
        else:
            self.text(x + _BOX_WIDTH // 2, y + 18, self.words[block], "on" if is_own else "")

    def memory(self, y: int) -> None:
        cross = _TOP + 12 + (1 + len(_INPUT) + _DECODER.index("cross")) * _PITCH + _BOX_HEIGHT // 2
        middle = _LEFT + _BOX_WIDTH // 2
        self.path(f"M{middle} {y}v26H{_RIGHT - 48}V{cross}H{_RIGHT}")
        self.text(middle + 68, y + 42, self.words["memory"], "note")

    def no_encoder(self) -> None:
        self.rect(_LEFT - 20, 201, _BOX_WIDTH + 20, 170, "absent")
        for row, line in enumerate(self.words["no_encoder"][LANGUAGES.index(self.language)].split("\n")):
            self.text(_LEFT - 10 + _BOX_WIDTH // 2, 270 + 20 * row, line, "note")

    def loop(self, bottom: int) -> None:
        edge, half = _RIGHT + _BOX_WIDTH, _BOX_HEIGHT // 2
        self.path(f"M{edge} {bottom - half}h28V{_TOP + half}H{edge}")
        self.upright(edge + 45, (bottom + _TOP) // 2, self.words["again"])

    def legend(self, bottom: int) -> None:
        for y, style, words in (
            (bottom - 42, "own", self.plan.get("key", self.words["this"])),
            (bottom - 16, "", self.words["rest"]),
        ):
            self.rect(20, y, 28, 16, style)
            self.text(58, y + 13, words, "start")
        if self.plan.get("is_backward"):
            self.path(f"M20 {bottom - 60}h28", "back")
            self.text(58, bottom - 55, self.words["backward"], "start")

    def close_up(self, bottom: int) -> None:
        steps, middle = self.plan["steps"], _PANEL + _PANEL_WIDTH // 2
        self.rect(_PANEL, 12, _PANEL_WIDTH, bottom - 11, "panel", radius=8)
        self.text(middle, 40, self.plan["title"], "title")
        pitch = (bottom - 80) // len(steps)
        for row, step in enumerate(steps):
            top = 48 + row * pitch + (pitch - 40) // 2
            self.step(step, top)
            if "note" in step:
                self.text(middle, top + 47, step["note"], "note")
            if row + 1 < len(steps):
                self.path(f"M{middle} {top + (55 if 'note' in step else 36)}V{top + pitch - 5}")
        if "foot" in self.plan:
            self.text(middle, bottom - 10, self.plan["foot"], "note")

    def step(self, step: dict[str, Any], y: int) -> None:
        boxes, gap = step["boxes"], 18 if step.get("linked") else 6
        room = _PANEL_WIDTH - 20 - gap * (len(boxes) - 1)
        lengths = [len(self.say(words)) + 4 for words in boxes]
        x = _PANEL + 10
        for index, (words, length) in enumerate(zip(boxes, lengths, strict=True)):
            width = room * length // sum(lengths)
            if index and step.get("linked"):
                self.path(f"M{x - gap} {y + 15}H{x}")
            self.rect(x, y, width, 30, "step")
            self.text(x + width // 2, y + 20, words)
            x += width + gap

    def say(self, words: str | list[str]) -> str:
        return html.escape(words if isinstance(words, str) else words[LANGUAGES.index(self.language)], quote=False)

    def rect(self, x: int, y: int, width: int, height: int, style: str, radius: int = 4) -> None:
        self.parts.append(f'<rect{_class(style)} x="{x}" y="{y}" width="{width}" height="{height}" rx="{radius}"/>')

    def text(self, x: int, y: int, words: str | list[str], style: str = "") -> None:
        self.parts.append(f'<text{_class(style)} x="{x}" y="{y}">{self.say(words)}</text>')

    def upright(self, x: int, y: int, words: list[str]) -> None:
        self.parts.append(f'<text class="note" transform="translate({x} {y}) rotate(-90)">{self.say(words)}</text>')

    def path(self, outline: str, style: str = "arrow") -> None:
        self.parts.append(f'<path{_class(style)} d="{outline}"/>')


def _class(style: str) -> str:
    return f' class="{style}"' if style else ""


def overviews() -> dict[Path, str]:
    plans = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {
        ROOT / "solutions" / name / f"overview.{language}.svg": Overview(plan, plans["words"], language).svg()
        for name, plan in plans["assignments"].items()
        for language in LANGUAGES
    }


if __name__ == "__main__":
    for path, drawing in overviews().items():
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(drawing.encode())
