from collections.abc import Iterator

import gpt_inputs
import torch
import torch_gpt
from gpt_layer_mistakes import NORM1, NORM2, OTHER_EPS, PRE_NORM_LAYER, default_eps
from gpt_model_mistakes import EMBEDDING_AND_LOGITS, FINAL_NORM

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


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
        title=Text("One new token after a cache", "キャッシュの後に新しいトークンが 1 つ"),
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
    hints=[
        Text(
            "Start from `gpt_forward`, and write the body of `gpt_layer` into its loop, with `cached_attention` as the attention.",
            "`gpt_forward` を出発点にして、ループの中に `gpt_layer` の中身を書き、Attention を `cached_attention` に替えます。",
        ),
        Text(
            "The first new token's position is the number of cached tokens: the last axis but one of any cached array.",
            "最初の新しいトークンの位置は、キャッシュ済みのトークン数です。キャッシュのどの配列でも、後ろから 2 番目の軸の長さで分かります。",
        ),
        Text(
            "With no caches, make a list with one `None` per layer. Then walk through layers and caches together, and collect the grown caches in a new list.",
            "キャッシュがないときは、層の数だけ `None` を並べたリストを作ります。あとは層とキャッシュを組にして順に処理し、伸びたキャッシュを新しいリストに集めます。",
        ),
    ],
    mistakes=[
        default_eps(NORM1, NORM2, FINAL_NORM),
        Mistake(
            "positions-restart",
            {PAST: "0"},
            near=[r"position_embedding", r"arange"],
            en=(
                "the new tokens' positions start again from 0",
                "Every generated token then looks like the first word of a text, although it follows all the cached ones.",
                "Start the positions at the number of cached tokens.",
            ),
            ja=(
                "新しいトークンの位置が、また 0 から始まっています",
                "これでは、キャッシュ済みのトークンの後に続くはずのトークンが、どれも文章の最初の単語のように扱われます。",
                "位置は、キャッシュ済みのトークン数から始めてください。",
            ),
        ),
        Mistake(
            "past-off-by-one",
            [{PAST: PAST + " - 1"}, {PAST: PAST + " + 1"}],
            near=[r"[-+] *1\b(?!\])", *NEAR_PAST],
            en=(
                "after a cache, the positions are off by one",
                "Three cached tokens stand at positions 0, 1 and 2, so the next one stands at 3.",
                "The first new position is exactly the length of the cache.",
            ),
            ja=(
                "キャッシュがあるとき、位置が 1 つずれています",
                "キャッシュ済みのトークンが 3 つなら、その位置は 0、1、2 なので、次のトークンは位置 3 です。",
                "最初の新しい位置は、キャッシュの長さと同じです。",
            ),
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
            en=(
                "the number of cached tokens is read from the wrong place",
                "`caches` has one item per layer, each item is a pair, and each array is `(..., n_heads, T_past, d_head)`. Only one of those lengths counts tokens.",
                "Read it from a cached array's last axis but one.",
            ),
            ja=(
                "キャッシュ済みのトークン数を、違う場所から読み取っています",
                "`caches` の要素は層ごとに 1 つで、各要素は 2 つの配列の組、各配列は `(..., n_heads, T_past, d_head)` です。トークン数を表す長さは、このうち 1 つだけです。",
                "キャッシュの配列の、後ろから 2 番目の軸から読み取ってください。",
            ),
        ),
        Mistake(
            "one-position-for-all",
            {"start + np.arange(token_ids.shape[-1])": "start"},
            near=r"position_embedding",
            en=(
                "all new tokens get the same position",
                "That is right for one new token, but a prompt brings several at once, each at a position of its own.",
                "Take `T` consecutive rows of the position table.",
            ),
            ja=(
                "新しいトークンがすべて同じ位置になっています",
                "新しいトークンが 1 つなら正しいのですが、プロンプトでは複数が一度に渡され、それぞれ位置が違います。",
                "位置の表から、連続する `T` 行を取ってください。",
            ),
        ),
        Mistake(
            "cache-not-passed",
            {"n_heads, cache)": "n_heads)"},
            near=r"attention\(",
            en=(
                "the layers do not get their caches",
                "Each attention then starts from nothing, and the earlier tokens have no effect on the logits.",
                "Pass each layer's cache to `cached_attention`.",
            ),
            ja=(
                "各層にキャッシュが渡されていません",
                "どの Attention も空の状態から始まるので、過去のトークンがロジットにまったく影響しません。",
                "各層のキャッシュを `cached_attention` に渡してください。",
            ),
        ),
        Mistake(
            "another-layers-cache",
            [
                {"n_heads, cache)": "n_heads, caches[0])"},
                {"n_heads, cache)": "n_heads, caches[-1])"},
                {"n_heads, cache)": "n_heads, grown[-1] if grown else cache)"},
            ],
            near=[r"caches\[(0|-1)\](?!\[)", r"attention\("],
            en=(
                "a layer gets another layer's cache",
                "Each layer makes its own keys and values from its own input, and they mean nothing to any other layer.",
                "Give layer i item i of `caches`.",
            ),
            ja=(
                "ある層に、別の層のキャッシュが渡されています",
                "キーとバリューは各層が自分の入力から作るもので、ほかの層では意味を持ちません。",
                "i 番目の層には `caches` の i 番目の要素を渡してください。",
            ),
        ),
        Mistake(
            "old-caches-returned",
            [{"grown.append(new_cache)": "grown.append(cache or new_cache)"}],
            near=[r"append", r"return"],
            en=(
                "the caches are returned as they came in",
                "The new tokens' keys and values are lost, so the next step neither sees these tokens nor moves on in position.",
                "Collect the caches that `cached_attention` returns.",
            ),
            ja=(
                "キャッシュが、受け取ったときのまま返されています",
                "新しいトークンのキーとバリューが失われるので、次のステップからはこれらのトークンが見えず、位置も進みません。",
                "`cached_attention` が返すキャッシュを集めてください。",
            ),
        ),
        *EMBEDDING_AND_LOGITS,
        *PRE_NORM_LAYER,
        OTHER_EPS,
    ],
)
