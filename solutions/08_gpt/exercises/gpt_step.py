from collections.abc import Iterator

import gpt_inputs
import torch
import torch_gpt
from gpt_layer_mistakes import NORM1, NORM2, OTHER_EPS, PRE_NORM_LAYER, default_eps
from gpt_model_mistakes import EMBEDDING_AND_LOGITS, FINAL_NORM

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(
    token_ids: torch.Tensor, params: torch_gpt.Params, n_heads: int, caches: list[torch_gpt.Cache] | None = None
) -> tuple[torch.Tensor, list[torch_gpt.Cache]]:
    x = torch_gpt.embed(token_ids, params, start=caches[0][0].shape[-2] if caches else 0)
    grown = []
    for index, layer in enumerate(params["layers"]):
        normed = torch_gpt.norm(x, layer["norm1"])
        attended, cache = torch_gpt.cached_attention(normed, layer["attn"], n_heads, caches[index] if caches else None)
        x = torch_gpt.add_feed_forward(x + attended, layer)
        grown.append(cache)
    return torch_gpt.logits(x, params), grown


def cases(draw: Draw) -> Iterator[Group]:
    def case(
        *batch: int,
        past: int,
        new: int,
        vocabulary: int = 7,
        max_len: int = 11,
        n_heads: int = 2,
        d_head: int = 3,
        n_layers: int = 2,
        scale: float = gpt_inputs.ORDINARY,
    ) -> Case:
        params = gpt_inputs.model(draw, vocabulary, max_len, n_heads * d_head, n_layers, scale)
        caches = [gpt_inputs.cache(draw, *batch, n_heads, past, d_head) for _ in range(n_layers)]
        ids = gpt_inputs.token_ids(draw, vocabulary, *batch, new)
        return Case(ids, params, n_heads, caches=caches) if past else Case(ids, params, n_heads)

    yield Group.random(
        case(past=3, new=1, vocabulary=4, d_head=2),
        case(past=draw.integer(4, 6), new=1, n_layers=3),
        case(4, past=5, new=1, n_heads=3, d_head=2),
        title="one-new-token-after",
    )
    yield Group.random(
        case(past=4, new=3, max_len=7),
        case(2, past=2, new=2, vocabulary=4, d_head=2),
        case(2, 3, past=5, new=4),
        title=gpt_inputs.SEVERAL_TITLE,
    )
    yield Group(gpt_inputs.NO_CACHE_TITLE, case(past=0, new=4), case(2, past=0, new=3), weight=2)
    yield Group(gpt_inputs.EPS_TITLE, case(past=4, new=2, scale=gpt_inputs.TINY))
    long = case(past=gpt_inputs.LONG_CACHE, new=1, max_len=gpt_inputs.LONG_CACHE + 2, d_head=2, n_layers=1)
    yield Group(gpt_inputs.STEP_MEMORY_TITLE, long.within_memory(gpt_inputs.STEP_MEMORY), weight=3)


PAST = "caches[0][0].shape[-2]"
NEAR_PAST = [r"caches\[.*shape|len\(caches", r"position_embedding"]

exercise = Exercise(
    cases,
    oracle,
    returns=("logits", "caches"),
    mistakes=[
        default_eps(NORM1, NORM2, FINAL_NORM),
        Mistake("positions-restart", {PAST: "0"}, near=[r"position_embedding", r"arange"]),
        Mistake(
            "past-off-by-one", [{PAST: PAST + " - 1"}, {PAST: PAST + " + 1"}], near=[r"[-+] *1\b(?!\])", *NEAR_PAST]
        ),
        Mistake(
            "past-from-wrong-axis",
            [
                {PAST: length}
                for length in (
                    "len(caches)",
                    "len(caches[0])",
                    "caches[0][0].shape[0]",
                    "caches[0][0].shape[1]",
                    "caches[0][0].shape[2]",
                    "caches[0][0].shape[-1]",
                    "caches[0][0].shape[-3]",
                )
            ],
            near=NEAR_PAST,
        ),
        Mistake(
            "one-position-for-all", {"start + np.arange(token_ids.shape[-1])": "start"}, near=r"position_embedding"
        ),
        Mistake("cache-not-passed", {"n_heads, cache)": "n_heads)"}, near=r"attention\("),
        Mistake(
            "another-layers-cache",
            [
                {"n_heads, cache)": "n_heads, caches[0])"},
                {"n_heads, cache)": "n_heads, caches[-1])"},
                {"n_heads, cache)": "n_heads, grown[-1] if grown else cache)"},
            ],
            near=[r"caches\[(0|-1)\](?!\[)", r"attention\("],
        ),
        Mistake(
            "old-caches-returned",
            [{"grown.append(new_cache)": "grown.append(cache or new_cache)"}],
            near=[r"append", r"return"],
        ),
        *EMBEDDING_AND_LOGITS,
        *PRE_NORM_LAYER,
        OTHER_EPS,
    ],
)
