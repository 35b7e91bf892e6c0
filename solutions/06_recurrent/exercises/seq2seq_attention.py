from collections.abc import Iterator

import numpy as np
import recurrent_cells as cells
import torch

from autograder.exercise import Case, Divisor, Draw, Exercise, Group, Mistake, Text


def oracle(decoder_state: torch.Tensor, encoder_states: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    def attend(values: torch.Tensor) -> torch.Tensor:
        query = decoder_state.unsqueeze(-2)
        return torch.nn.functional.scaled_dot_product_attention(query, encoder_states, values, scale=1.0).squeeze(-2)

    # PyTorch's operator does not return the weights, but it gives them when the values are the identity.
    *batch, length, _ = encoder_states.shape
    return attend(encoder_states), attend(torch.eye(length, dtype=torch.float64).repeat(*batch, 1, 1))


def cases(draw: Draw) -> Iterator[Group]:
    def case(length: int, d_h: int, *batch: int) -> Case:
        return Case(cells.random_state(draw, *batch, d_h), draw.normal(*batch, length, d_h))

    def shifted(*offsets: float) -> Case:
        """One more feature adds an offset to all the scores of a sequence, so the weights do not saturate."""
        decoder_state, encoder_states = case(length, d_h + 1, len(offsets)).args
        decoder_state[:, 0], encoder_states[:, :, 0] = np.array(offsets) / 10, 10.0
        return Case(decoder_state, encoder_states)

    outer, batch, length, d_h = draw.sizes(4)
    yield Group.random(case(3, 3), case(length, d_h), case(7, d_h + 6))
    yield Group.random(
        case(length, d_h, batch), case(3, 3, 3), case(length, d_h, outer, batch), title=cells.BATCHES, weight=2
    )
    yield Group(cells.ONE_STEP, case(1, d_h), case(1, d_h, batch), weight=0.5)
    yield Group(Text("Scores of ±1000", "±1000 のスコア"), shifted(1000, 1000), shifted(1000, 0, -1000))
    yield Group(
        Text("The weights sum to 1", "重みの和が 1 になる"), case(length, d_h, batch).sums_to(1, part=1), weight=0.5
    )


SCORES = "(encoder_states @ decoder_state[..., None])[..., 0]"
WEIGHTS = "softmax(scores)"
WEIGHTED = "weights[..., None] * encoder_states"
NEAR_SCORES = (r"decoder_state.*encoder_states|encoder_states.*decoder_state", r"@|dot|matmul|einsum")
NEAR_WEIGHTS = (r"softmax|exp\(", r"^\s*(w|weights?|alpha|a)\s*=", *NEAR_SCORES)
NEAR_CONTEXT = (r"^\s*(c|ctx|context\w*)\s*\+?=", r"(weight|alpha).*encoder_states", r"return")

exercise = Exercise(
    cases,
    oracle,
    returns=("context", "weights"),
    divisor=Divisor(
        lambda decoder_state, encoder_states: 1.0,
        part=1,
        before_softmax=True,
        near=(r"sqrt|\*\*|mean|/", *NEAR_SCORES),
        en=(
            "the scores are divided by {yours}",
            "This older attention uses the plain dot product. Any scale changes how sharply the weights pick out a position.",
            "Pass the dot products to the softmax as they are.",
        ),
        ja=(
            "スコアが {yours} で割られています",
            "この古い形の Attention は、内積をそのまま使います。スケーリングすると、重みが特定の位置に集中する度合いが変わります。",
            "内積をそのまま softmax に渡してください。",
        ),
    ),
    hints=[
        Text(
            "There are three steps: T scores, T weights, one vector. The first sums over the features and the last over the positions.",
            "手順は 3 つです。T 個のスコア、T 個の重み、1 本のベクトル。最初の手順では特徴量について、最後の手順では位置について和を取ります。",
        ),
        Text(
            "The decoder's state has no time axis. Give it one of length 1, and it lines up with all the encoder's states, in a batch too.",
            "デコーダの状態には時間の軸がありません。長さ 1 の軸を加えると、バッチがあってもエンコーダのすべての状態と対応します。",
        ),
        Text(
            "`a[..., None, :]` adds an axis before the last, and `a[..., None]` adds one at the end. Both sums are then an element-wise product followed by `sum` over one axis. Use your `softmax` in between.",
            "`a[..., None, :]` は最後の軸の前に、`a[..., None]` は末尾に軸を加えます。そうすれば、どちらの和も要素ごとの積と 1 つの軸の `sum` で書けます。その間で自分の `softmax` を使いましょう。",
        ),
    ],
    mistakes=[
        Mistake(
            "scaled",
            {SCORES: SCORES + " / np.sqrt(decoder_state.shape[-1])"},
            near=(r"sqrt|\*\*|attention(_scores)?\(", *NEAR_SCORES),
            en=(
                "the scores are divided by √d_h",
                "That scale came later, with the Transformer, and assignment 1's `attention` has it built in. Here it makes the weights too flat.",
                "Pass the plain dot products to the softmax.",
            ),
            ja=(
                "スコアが √d_h で割られています",
                "このスケーリングは後に Transformer で導入されたもので、課題 1 の `attention` にも組み込まれています。ここで使うと、重みが平らになりすぎます。",
                "内積をそのまま softmax に渡してください。",
            ),
        ),
        Mistake(
            "cosine",
            {
                SCORES: SCORES
                + " / np.linalg.norm(encoder_states, axis=-1) / np.linalg.norm(decoder_state, axis=-1, keepdims=True)"
            },
            near=(r"norm", *NEAR_SCORES),
            en=(
                "the scores are cosines, not dot products",
                "A cosine lies between −1 and 1, so the softmax could never single out one position.",
                "Do not divide by the vectors' lengths.",
            ),
            ja=(
                "スコアが内積ではなくコサイン類似度になっています",
                "コサインは −1 と 1 の間の値なので、softmax を取っても 1 つの位置に集中できません。",
                "ベクトルの長さでは割らないでください。",
            ),
        ),
        Mistake(
            "scores-summed-over-time",
            {SCORES: "(encoder_states * decoder_state[..., None, :]).sum(axis=-2)"},
            near=NEAR_SCORES,
            en=(
                "the scores are summed over the positions, not over the features",
                "That gives one score for each feature. Attention needs one for each position, and when T equals d_h no error shows the difference.",
                "Let the dot product run along the last axis.",
            ),
            ja=(
                "スコアの和を、特徴量ではなく位置について取っています",
                "これでは特徴量ごとのスコアになります。Attention に必要なのは位置ごとのスコアですが、T と d_h が等しいとエラーになりません。",
                "内積は最後の軸に沿って取ってください。",
            ),
        ),
        Mistake(
            "states-not-lined-up",
            {SCORES: "(encoder_states * decoder_state).sum(axis=-1)"},
            near=NEAR_SCORES,
            en=(
                "the decoder's batch axis is lined up with the encoder's time axis",
                "NumPy matches axes from the end, and the decoder's state has one axis fewer. Each position is then compared with another sentence's decoder state.",
                "Give the decoder's state a time axis of length 1.",
            ),
            ja=(
                "デコーダのバッチ軸が、エンコーダの時間の軸に対応しています",
                "NumPy は軸を後ろからそろえますが、デコーダの状態は軸が 1 つ少ないので、各位置が別の文のデコーダの状態と比べられてしまいます。",
                "デコーダの状態に、長さ 1 の時間の軸を加えてください。",
            ),
        ),
        Mistake(
            "no-softmax",
            [
                {WEIGHTS: "scores"},
                {WEIGHTS: "scores / scores.sum(axis=-1, keepdims=True)"},
                {WEIGHTS: "np.exp(scores)"},
            ],
            near=(r"/.*sum", *NEAR_WEIGHTS),
            en=(
                "the scores do not go through a softmax",
                "A weighted mean needs weights that are positive and add up to 1. Dot products can have any sign and size.",
                "Turn the scores into weights with `softmax`.",
            ),
            ja=(
                "スコアが softmax を通っていません",
                "加重平均の重みは、正で和が 1 である必要があります。内積は、符号も大きさもさまざまな値を取ります。",
                "`softmax` でスコアを重みに変えてください。",
            ),
        ),
        Mistake(
            "softmax-across-batch",
            [
                {WEIGHTS: "softmax(scores, axis=0)"},
                {WEIGHTS: "softmax(scores.ravel()).reshape(scores.shape)"},
            ],
            near=(r"softmax", r"/.*sum", *NEAR_WEIGHTS),
            en=(
                "the softmax reaches across the batch",
                "Different sentences then compete for attention. The weights of each sentence should add up to 1 by themselves.",
                "Take the softmax over the T positions only.",
            ),
            ja=(
                "softmax がバッチをまたいでいます",
                "これでは、別々の文が重みを奪い合います。重みの和は、文ごとに 1 になるはずです。",
                "softmax は T 個の位置についてだけ取ってください。",
            ),
        ),
        Mistake(
            "softmax-of-one-score",
            [
                {WEIGHTS: "np.ones_like(scores)"},
                {WEIGHTS: "np.ones_like(scores)", "return context, weights": "return context, weights[..., None]"},
            ],
            near=NEAR_WEIGHTS,
            en=(
                "every weight is 1",
                "The softmax of a single number is always 1. That happens when it runs along an axis of length 1, such as the last axis of scores shaped `(..., T, 1)`.",
                "Make the positions the last axis of the scores before the softmax.",
            ),
            ja=(
                "重みがすべて 1 になっています",
                "1 つだけの値の softmax は必ず 1 です。形状が `(..., T, 1)` のスコアの最後の軸など、長さ 1 の軸に沿って softmax を取るとこうなります。",
                "softmax の前に、位置の軸がスコアの最後の軸になるようにしてください。",
            ),
        ),
        Mistake(
            "averaged-twice",
            {"weighted.sum(": "weighted.mean("},
            near=(r"mean|/\s*(T\b|len)", *NEAR_CONTEXT),
            en=(
                "the context is T times too small",
                "The weights already add up to 1, so the weighted sum is the mean. Dividing again makes the context fade as sentences get longer.",
                "Add up the weighted states.",
            ),
            ja=(
                "文脈ベクトルが正しい値の T 分の 1 になっています",
                "重みの和はすでに 1 なので、重み付きの和がそのまま平均です。さらに割ると、文が長いほど文脈ベクトルが小さくなります。",
                "重みを掛けた状態を合計してください。",
            ),
        ),
        Mistake(
            "not-summed-over-time",
            [
                {"weighted.sum(axis=-2)": "weighted"},
                {"weighted.sum(axis=-2)": "weighted.sum(axis=-1)"},
                {"weighted.sum(axis=-2)": "weighted.sum(axis=0)"},
                {"weighted.sum(axis=-2)": "weighted.sum(axis=1)"},
            ],
            near=NEAR_CONTEXT,
            en=(
                "the weighted states are not always summed over the positions",
                "The context is one vector for each sentence, as wide as a state. Time is the axis that must disappear.",
                "Sum over the second axis from the end.",
            ),
            ja=(
                "重みを掛けた状態が、位置について合計されていない場合があります",
                "文脈ベクトルは文ごとに 1 本で、状態と同じ幅です。消えるべきなのは時間の軸です。",
                "後ろから 2 番目の軸で合計してください。",
            ),
        ),
        Mistake(
            "weights-not-used",
            [
                {WEIGHTED: "scores[..., None] * encoder_states"},
                {WEIGHTED: "encoder_states / scores.shape[-1]"},
                {WEIGHTED: "(scores == scores.max(axis=-1, keepdims=True))[..., None] * encoder_states"},
            ],
            near=NEAR_CONTEXT,
            en=(
                "the weights are right, but the context is not the mean that they describe",
                "Each of the encoder's states should contribute exactly the share that the softmax gave it.",
                "Multiply every state by its weight, and add them up.",
            ),
            ja=(
                "重みは正しいのですが、文脈ベクトルがその重みによる平均になっていません",
                "エンコーダの各状態は、softmax で決まった割合のとおりに寄与するはずです。",
                "すべての状態にそれぞれの重みを掛けて、合計してください。",
            ),
        ),
        Mistake(
            "weights-along-features",
            [{WEIGHTED: "weights[..., None, :] * encoder_states"}, {WEIGHTED: "weights * encoder_states"}],
            near=NEAR_CONTEXT,
            en=(
                "the weights multiply the features, not the positions",
                "NumPy matches axes from the end, so T weights meet the d_h columns. When the two sizes are equal that raises no error.",
                "Give the weights a last axis of length 1 before you multiply.",
            ),
            ja=(
                "重みが、位置ではなく特徴量に掛かっています",
                "NumPy は軸を後ろからそろえるので、T 個の重みが d_h 個の列に対応します。2 つの大きさが等しいとエラーになりません。",
                "掛ける前に、重みの末尾に長さ 1 の軸を加えてください。",
            ),
        ),
        Mistake(
            "batch-read-as-matrix",
            [
                {"weighted.sum(axis=-2)": "weights @ encoder_states"},
                {"weighted.sum(axis=-2)": "weights @ encoder_states", SCORES: "encoder_states @ decoder_state"},
                {SCORES: "encoder_states @ decoder_state"},
                {
                    "weighted.sum(axis=-2)": "np.dot(weights, encoder_states)",
                    SCORES: "np.dot(encoder_states, decoder_state)",
                },
            ],
            near=(
                r"encoder_states\s*(@|,|\.dot\()\s*decoder_state(?![\[.])",
                r"@\s*encoder_states|dot\(.*encoder_states",
                *NEAR_SCORES,
            ),
            en=(
                "a product reads a batch of vectors as one matrix",
                "`@` and `np.dot` treat an array as a vector only when it has a single axis. So this works for one sentence, but in a batch it combines different sentences or fails.",
                "Add an axis of length 1 to the vector before the product, and remove it afterwards.",
            ),
            ja=(
                "積の計算で、ベクトルのバッチが 1 つの行列として扱われています",
                "`@` や `np.dot` が配列をベクトルとして扱うのは、軸が 1 つのときだけです。そのため文が 1 つなら動きますが、バッチでは別々の文が混ざるか、エラーになります。",
                "積の前にベクトルに長さ 1 の軸を加え、後で取り除いてください。",
            ),
        ),
        Mistake(
            "decoder-state-averaged",
            {WEIGHTED: "weights[..., None] * decoder_state[..., None, :]"},
            near=NEAR_CONTEXT,
            en=(
                "the context is just the decoder's state",
                "That state only asks the question. With nothing from the encoder in the context, the decoder learns nothing about the source sentence.",
                "Average the encoder's states.",
            ),
            ja=(
                "文脈ベクトルがデコーダの状態そのものになっています",
                "デコーダの状態は問い合わせる側です。文脈ベクトルにエンコーダの情報が入らなければ、入力文について何も分かりません。",
                "エンコーダの状態を平均してください。",
            ),
        ),
        Mistake(
            "scores-returned",
            {"return context, weights": "return context, scores"},
            near=r"return",
            en=(
                "the raw scores are returned as the weights",
                "The context is right. But the weights are read as shares of attention, so they must add up to 1.",
                "Return the result of the softmax.",
            ),
            ja=(
                "重みとして、softmax の前のスコアを返しています",
                "文脈ベクトルは正しいのですが、重みは注目の割合として読むものなので、和が 1 である必要があります。",
                "softmax の結果を返してください。",
            ),
        ),
        Mistake(
            "helper-axis-left",
            [
                {"return context, weights": "return context[..., None, :], weights[..., None, :]"},
                {"return context, weights": "return context[..., None, :], weights"},
                {"return context, weights": "return context, weights[..., None, :]"},
                {"return context, weights": "return context, weights[..., None]"},
            ],
            near=(r"return",),
            en=(
                "an axis of length 1 is left in the result",
                "The values are right, but the extra axis would broadcast in unexpected ways in the decoder's next step.",
                "Remove the axis that you added for the product.",
            ),
            ja=(
                "結果に長さ 1 の軸が残っています",
                "値は正しいのですが、余分な軸があると、デコーダの次の計算で意図しないブロードキャストが起こります。",
                "積のために加えた軸を取り除いてください。",
            ),
        ),
        Mistake(
            "time-axis-squeezed",
            [
                {"return context, weights": "return context, weights.squeeze()"},
                {WEIGHTS: "softmax(scores.squeeze())"},
            ],
            near=(r"squeeze\(\s*\)", r"squeeze", r"return"),
            en=(
                "the time axis disappears when T is 1",
                "Without an axis, `squeeze` removes every axis of length 1, including ones that belong to the data.",
                "Name the one axis that you want to remove.",
            ),
            ja=(
                "T が 1 のときに時間の軸が消えています",
                "`squeeze` は、軸を指定しないと長さ 1 の軸をすべて取り除きます。データ本来の軸も例外ではありません。",
                "取り除きたい軸を 1 つ指定してください。",
            ),
        ),
    ],
)
