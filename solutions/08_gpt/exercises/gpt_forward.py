from collections.abc import Iterator

import gpt_inputs
import numpy as np
import torch
import torch_gpt
from gpt_layer_mistakes import OTHER_EPS, default_eps
from gpt_model_mistakes import EMBEDDING_AND_LOGITS, FINAL_NORM

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(token_ids: torch.Tensor, params: torch_gpt.Params, n_heads: int) -> tuple[torch.Tensor, list[torch.Tensor]]:
    x = torch_gpt.embed(token_ids, params)
    all_weights = []
    for layer in params["layers"]:
        x, weights = torch_gpt.layer(x, layer, n_heads)
        all_weights.append(weights)
    return torch_gpt.logits(x, params), all_weights


def cases(draw: Draw) -> Iterator[Group]:
    def case(
        *shape: int,
        vocabulary: int = 7,
        max_len: int = 9,
        d: int = 6,
        n_heads: int = 2,
        n_layers: int = 2,
        scale: float = gpt_inputs.ORDINARY,
    ) -> Case:
        params = gpt_inputs.model(draw, vocabulary, max_len, d, n_layers, scale)
        return Case(gpt_inputs.token_ids(draw, vocabulary, *shape), params, n_heads)

    outer, batch, length = draw.sizes(3)
    yield Group.random(case(3, vocabulary=4, d=4), case(5, n_heads=3, n_layers=3), case(length, d=8))
    yield Group.random(
        case(4, 4, vocabulary=4, d=4, n_heads=4),
        case(batch, length),
        case(outer, batch, length),
        title=Text("Batch axes", "バッチの軸"),
    )
    yield Group(
        Text("One token, or `max_len` tokens", "トークンが 1 つ、または `max_len` 個"),
        case(1, n_layers=1),
        case(4, vocabulary=4, max_len=4, d=4),
    )
    yield Group(gpt_inputs.EPS_TITLE, case(3, scale=gpt_inputs.TINY))
    ids, params = gpt_inputs.token_ids(draw, 7, 4), gpt_inputs.model(draw, 7, 9, 6, 2)
    other = Case((ids + np.array([0, 0, 1, 1])) % 7, params, 2)
    yield Group(gpt_inputs.FUTURE_TITLE, Case(ids, params, 2).agrees_with(other, np.s_[:2], np.s_[:2], part=0))


LOOP = 'for layer in params["layers"]:'
CALL = "x, weights = gpt_layer(x, layer, n_heads)"

exercise = Exercise(
    cases,
    oracle,
    returns=("logits", "weights"),
    hints=[
        Text(
            "There are four steps: embed, run the layers, normalise, score against the vocabulary.",
            "手順は 4 つです。埋め込む、層に通す、正規化する、語彙の各語のスコアを出す。",
        ),
        Text(
            "Indexing a `(V, d)` table with an int array `(..., T)` gives `(..., T, d)`. The first `T` rows of the position table broadcast against that.",
            "`(V, d)` の表を整数の配列 `(..., T)` で引くと `(..., T, d)` になります。位置の表の先頭 `T` 行は、そのままブロードキャストして足せます。",
        ),
        Text(
            "There is no separate output matrix: the token embedding, transposed, takes `(..., T, d)` to `(..., T, V)`.",
            "出力専用の行列はありません。トークン埋め込みを転置して掛けると、`(..., T, d)` が `(..., T, V)` になります。",
        ),
    ],
    mistakes=[
        *EMBEDDING_AND_LOGITS,
        default_eps(FINAL_NORM),
        OTHER_EPS,
        Mistake(
            "layers-not-chained",
            {LOOP: "embedded = x\n    " + LOOP, "gpt_layer(x,": "gpt_layer(embedded,"},
            near=r"gpt_layer",
            en=(
                "every layer gets the embeddings, not the previous layer's output",
                "Only the last layer then reaches the logits, and the model is one layer deep.",
                "Feed each layer's output to the next.",
            ),
            ja=(
                "どの層にも、前の層の出力ではなく埋め込みが渡されています",
                "これではロジットに届くのは最後の層だけで、1 層のモデルと変わりません。",
                "各層の出力を次の層に渡してください。",
            ),
        ),
        Mistake(
            "layer-reused",
            [{"gpt_layer(x, layer,": f'gpt_layer(x, params["layers"][{index}],'} for index in (0, -1)],
            near=r"gpt_layer",
            en=(
                "one layer's parameters are used for all layers",
                "The layers have the same shapes, but each learned its own weights.",
                "Use each item of `layers` in turn.",
            ),
            ja=(
                "1 つの層のパラメータが、すべての層で使われています",
                "どの層も形状は同じですが、重みはそれぞれ別に学習されています。",
                "`layers` の要素を順番に使ってください。",
            ),
        ),
        Mistake(
            "extra-residual",
            {CALL: "out, weights = gpt_layer(x, layer, n_heads)\n        x = x + out"},
            near=[r"\+=|(\w+) *= *\1 *\+ *(?!.*pos)", r"gpt_layer"],
            en=(
                "a layer's output is added to its input once more",
                "`gpt_layer` already holds both residual connections, so the input is doubled at every layer.",
                "Let the layer's output replace its input.",
            ),
            ja=(
                "層の出力に、入力がもう一度足されています",
                "残差接続は 2 つとも `gpt_layer` の中にあるので、層を通るたびに入力が二重に足されます。",
                "層の出力で、入力をそのまま置き換えてください。",
            ),
        ),
        Mistake(
            "final-norm-in-loop",
            {
                f"\n    x = {FINAL_NORM}": "",
                CALL: CALL + '\n        x = layer_norm(x, **params["final_norm"], eps=1e-5)',
            },
            near=r"layer_norm",
            en=(
                "the final norm is applied after every layer",
                "Between pre-norm layers the residual path stays unnormalised. The final norm is only for the output.",
                "Move it out of the loop.",
            ),
            ja=(
                "最後の正規化が、すべての層の後で適用されています",
                "Pre-LN では、層と層の間の残差の経路は正規化しません。最後の正規化は出力のためだけのものです。",
                "ループの外に出してください。",
            ),
        ),
    ],
)
