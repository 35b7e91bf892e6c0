from collections.abc import Iterator

import gpt_inputs
import numpy as np
import torch
from token_filter_mistakes import FILTERING

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(probs: torch.Tensor, k: int) -> torch.Tensor:
    best = torch.topk(probs, min(k, probs.shape[-1]))
    return torch.zeros_like(probs).scatter(-1, best.indices, torch.nn.functional.normalize(best.values, p=1, dim=-1))


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int, k: int) -> Case:
        return Case(gpt_inputs.distributions(draw, *shape), k).with_exact_zeros()

    outer, batch = draw.sizes(2)
    yield Group.random(case(4, k=2), case(7, k=3), case(9, k=draw.integer(5, 7)))
    yield Group.random(
        case(4, 4, k=2),
        case(batch, 7, k=4),
        case(3, 3, 3, k=2),
        case(outer, batch, 6, k=2),
        title=Text("Batch axes", "バッチの軸"),
    )
    with_zeros = draw.rng.permutation(np.append(gpt_inputs.distributions(draw, 3), [0, 0, 0]))
    yield Group(
        Text("`k` = 1, `k` ≥ `V`, and rows with zeros", "`k` = 1、`k` ≥ `V`、0 を含む行"),
        case(5, k=1),
        case(5, k=5),
        case(5, k=7),
        Case(with_zeros, 4).with_exact_zeros(),
        weight=2,
    )


KEEP = "ranks < k"

exercise = Exercise(
    cases,
    oracle,
    hints=[
        Text(
            "First find, for each row, which tokens stay. Then set the rest to 0 and rescale.",
            "まず各行で残すトークンを決めます。次に残りを 0 にして、正規化し直します。",
        ),
        Text(
            "A token stays when it is at least as probable as the `k`-th largest entry of its row. `np.sort` sorts from small to large.",
            "その行で `k` 番目に大きい値以上のトークンが残ります。`np.sort` は小さい順に並べます。",
        ),
        Text(
            "Limit `k` to `V`, pick each row's threshold from the sorted row, and keep it as a `(..., 1)` column so that it can be compared with `probs`.",
            "`k` を `V` 以下に抑え、並べ替えた行からしきい値を取り出します。`(..., 1)` の形にしておけば `probs` と比較できます。",
        ),
    ],
    mistakes=[
        *FILTERING,
        Mistake(
            "one-too-few",
            [
                {KEEP: "ranks < k - 1"},
                {KEEP: "ranks < min(k, probs.shape[-1]) - 1"},
                {KEEP: "(ranks < k - 1) | (k >= probs.shape[-1])"},
            ],
            near=[r"[<>]", r"\bk\b"],
            en=(
                "only `k` − 1 tokens are kept",
                "The `k`-th most probable token is itself one of the top `k`. With `k` = 1 nothing is left at all.",
                "Keep the token that lies exactly on the threshold too.",
            ),
            ja=(
                "残るトークンが `k` − 1 個になっています",
                "`k` 番目に確率の高いトークン自身も上位 `k` 個に入ります。`k` = 1 では何も残らなくなります。",
                "ちょうどしきい値に等しいトークンも残してください。",
            ),
        ),
        Mistake(
            "one-too-many",
            {KEEP: "ranks <= k"},
            near=[r"\[.*\bk\b.*\]", r"[<>]"],
            en=(
                "`k` + 1 tokens are kept",
                "Indices start at 0, so in descending order index `k` is already the first token to drop.",
                "The last token to keep has index `k` − 1.",
            ),
            ja=(
                "残るトークンが `k` + 1 個になっています",
                "添字は 0 から始まるので、大きい順に並べたときの添字 `k` は、もう捨てる側の最初のトークンです。",
                "残す最後のトークンの添字は `k` − 1 です。",
            ),
        ),
        Mistake(
            "order-taken-for-rank",
            [{KEEP: "order < k"}, {KEEP: "order[..., ::-1] >= probs.shape[-1] - k"}],
            near=r"argsort",
            en=(
                "the result of `argsort` is read as each token's rank",
                "`argsort` says which token comes at each rank, not which rank each token has. The right number of tokens is kept, but not the right ones.",
                "Use its entries as indices into the row, or sort them once more to get ranks.",
            ),
            ja=(
                "`argsort` の結果を、各トークンの順位として使っています",
                "`argsort` が返すのは「各順位にどのトークンが来るか」で、「各トークンが何位か」ではありません。残る個数は合っていても、別のトークンが残ります。",
                "結果を行への添字として使うか、もう一度 `argsort` して順位に直してください。",
            ),
        ),
        Mistake(
            "threshold-from-small-end",
            [{KEEP: "ranks < probs.shape[-1] - k"}, {KEEP: "ranks <= probs.shape[-1] - k"}],
            near=r"sort|partition",
            en=(
                "`k` is counted from the least probable token",
                "NumPy sorts from small to large, so about `k` tokens are dropped where `k` should be kept.",
                "Count from the large end of the sorted row.",
            ),
            ja=(
                "`k` を、確率の低いほうから数えています",
                "NumPy は小さい順に並べます。そのため、`k` 個を残すはずが、約 `k` 個を捨てる動きになっています。",
                "並べ替えた行の、大きいほうの端から数えてください。",
            ),
        ),
        Mistake(
            "one-threshold-for-all-rows",
            {KEEP: "probs >= np.sort(probs, axis=None)[-min(k, probs.shape[-1])]"},
            near=[r"flatten|ravel|axis *= *None", r"sort|partition"],
            en=(
                "the top `k` are chosen from the whole array",
                "Each row is a separate prediction and needs `k` tokens of its own. Here some rows are left with none.",
                "Sort along the last axis.",
            ),
            ja=(
                "上位 `k` 個を、配列全体から選んでいます",
                "各行は別々の予測なので、行ごとに `k` 個が必要です。このままでは 1 つも残らない行ができます。",
                "最後の軸に沿って並べ替えてください。",
            ),
        ),
    ],
)
