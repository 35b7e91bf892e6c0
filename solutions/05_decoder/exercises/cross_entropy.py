from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.cross_entropy(logits.reshape(-1, logits.shape[-1]), targets.reshape(-1))


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int, offsets: Any = 0.0) -> Case:
        logits = draw.normal(*shape, scale=1.5) + offsets
        # Neighbouring targets differ, and the first is its row's least likely token, never the prediction.
        first = logits.reshape(-1, shape[-1])[0].argmin()
        steps = draw.rng.integers(1, shape[-1], int(np.prod(shape[:-1])))
        return Case(logits, ((first + steps.cumsum() - steps[0]) % shape[-1]).reshape(shape[:-1]))

    outer, batch, length = draw.sizes(3)
    vocabulary = draw.integer(6, 8)
    yield Group.random(
        case(4, 4),  # square: a missing keepdims raises nothing
        case(length, vocabulary),
        case(3, 3, 3),
        case(batch, length, vocabulary),
        case(outer, batch, length, vocabulary),
    )
    yield Group(Text("A single prediction", "予測が 1 つだけのとき"), case(vocabulary), case(1, vocabulary), weight=0.5)
    extremes = np.array([1000.0, 0.0, -1000.0])
    yield Group(
        Text("Logits of ±1000", "±1000 のロジット"),
        case(3, 4, offsets=1000.0),
        case(3, 4, offsets=extremes[:, None]),
        case(4, 3, offsets=extremes),
        case(2, 2, 3, offsets=-extremes),
        weight=2,
    )


LOG_SUM = "np.log(np.exp(shifted).sum(axis=-1, keepdims=True))"
LOG_PROBS = f"shifted - {LOG_SUM}"
PROBS = "np.exp(shifted) / np.exp(shifted).sum(axis=-1, keepdims=True)"
MAX = "logits.max(axis=-1, keepdims=True)"
LOG_LINE = (r"log(2|10)?\(", r"return")
MEAN_LINE = (r"mean|average", r"return.*(sum|/)", r"return")
PICK_LINE = (r"take_along_axis|\[.*targets|eye\(", r"targets")

exercise = Exercise(
    cases,
    oracle,
    hints=[
        Text(
            "There are three steps: log-probabilities of all tokens, the one entry of each row that the target names, and the negated mean of those.",
            "手順は 3 つです。全トークンの対数確率を求める、各行から正解の 1 つを取り出す、その平均の符号を反転する。",
        ),
        Text(
            "Do not take the logarithm of a softmax: a probability can round to 0. Subtract each row's maximum, and then the logarithm of the row's sum of exponentials.",
            "確率は 0 に丸められることがあるので、softmax の結果の対数は取らないでください。各行の最大値を引き、さらに、その行の exp の和の対数を引きます。",
        ),
        Text(
            "To pick the targets, flatten to `(N, V)` and `(N,)` and index with row numbers and targets together. Or use `np.take_along_axis`, which wants the targets with a last axis of length 1.",
            "正解を取り出すには、`(N, V)` と `(N,)` に変形し、行番号と正解の組で添字を指定します。`np.take_along_axis` も使えます。その場合、正解の配列の最後に長さ 1 の軸を付けます。",
        ),
    ],
    mistakes=[
        Mistake(
            "log-of-softmax",
            {LOG_PROBS: f"np.log({PROBS})"},
            near=LOG_LINE,
            en=(
                "the logarithm is taken of a probability that can round to 0",
                "A token whose logit is 1000 below the best has the probability e⁻¹⁰⁰⁰, which a float stores as 0. Your loss is then no longer finite, although the true value is just 1000.",
                "Get the log-probabilities straight from the shifted logits, with the log-sum-exp formula.",
            ),
            ja=(
                "0 に丸められることのある確率の対数を取っています",
                "ロジットが最大値より 1000 小さいトークンの確率は e⁻¹⁰⁰⁰ で、浮動小数点数では 0 になります。本当の損失は 1000 なのに、有限の値が得られません。",
                "log-sum-exp の式を使い、最大値を引いたロジットから対数確率を直接求めてください。",
            ),
        ),
        Mistake(
            "probability-floored",
            [
                {LOG_PROBS: f"np.log({floored})"}
                for floor in ("1e-7", "1e-6", "1e-8", "1e-9", "1e-10", "1e-12", "1e-15", "1e-300")
                for floored in (f"{PROBS} + {floor}", f"np.maximum({PROBS}, {floor})")
            ],
            near=(r"\de-\d|clip|eps|tiny", *LOG_LINE),
            en=(
                "a small number keeps the probability away from 0, and so caps the loss",
                "That avoids infinity, but gives a wrong value: a prediction that should cost 1000 costs only the negative logarithm of your small number.",
                "Drop the small number, and use the log-sum-exp formula, which needs none.",
            ),
            ja=(
                "確率が 0 にならないよう小さな値で補っているため、損失が頭打ちになっています",
                "無限大は避けられますが、値は正しくありません。損失が 1000 になるはずの予測でも、その小さな値の負の対数にしかなりません。",
                "小さな値は使わず、その必要がない log-sum-exp の式で計算してください。",
            ),
        ),
        Mistake(
            "no-row-maximum",
            [
                {f" - {MAX}": ""},
                {MAX: "logits.max()"},
                {f" - {MAX}": "", LOG_PROBS: f"np.log({PROBS})"},
            ],
            near=(r"max\(", r"exp\("),
            en=(
                "the rows are not shifted by their own maximum before `exp`",
                "`exp(1000)` overflows, and a row far below the shift vanishes altogether. Either way the loss is not finite.",
                "Subtract from each row its own largest logit, as in softmax.",
            ),
            ja=(
                "`exp` の前に、各行からその行の最大値を引いていません",
                "`exp(1000)` はオーバーフローし、引いた値よりずっと小さい行はすべて 0 になります。どちらの場合も、損失が有限の値になりません。",
                "softmax のときと同じように、各行からその行の最大のロジットを引いてください。",
            ),
        ),
        Mistake(
            "shift-in-one-term",
            [{"= shifted - ": "= logits - "}, {"= shifted - ": f"= shifted - {MAX} - "}],
            near=(r"log\(.*(exp|sum)", *LOG_LINE),
            en=(
                "the maximum is not taken out of both terms alike",
                "The shift cancels only if the target's logit and the log of the sum are shifted by the same amount. Each of your losses is off by its row's maximum.",
                "Use the shifted logits in both terms.",
            ),
            ja=(
                "最大値の引き方が、2 つの項でそろっていません",
                "正解のロジットと和の対数を同じだけずらして初めて、ずらした分が打ち消されます。この解答では、各損失がその行の最大値の分だけずれています。",
                "どちらの項にも、最大値を引いた後のロジットを使ってください。",
            ),
        ),
        Mistake(
            "sign",
            {"-picked": "picked"},
            near=(r"return.*(mean|sum)", *MEAN_LINE),
            en=(
                "the loss has the wrong sign",
                "Log-probabilities are never positive. A loss should be 0 for a perfect prediction and grow as the prediction gets worse.",
                "Negate the mean log-probability, exactly once.",
            ),
            ja=(
                "損失の符号が逆です",
                "対数確率は 0 以下です。損失は、完全な予測で 0 になり、予測が悪いほど大きくなる量です。",
                "対数確率の平均の符号を、1 回だけ反転してください。",
            ),
        ),
        Mistake(
            "not-the-mean",
            [
                {".mean()": ".sum()"},
                {".mean()": ".sum() / len(logits)"},
                {".mean()": ".sum() / logits.shape[-2]"},
                {".mean()": ".sum() / logits.size"},
                {".mean()": ".sum() / logits.shape[-1]"},
            ],
            near=(r"/\s*(len|\w+\.s(hape|ize))", *MEAN_LINE),
            en=(
                "the total is not divided by the number of predictions",
                "The loss is an average per token, so that it does not depend on the size of the batch. There is one prediction for each entry of `targets`, across all its axes.",
                "Take the mean of all the picked values, and of nothing else.",
            ),
            ja=(
                "合計が、予測の個数で割られていません",
                "損失は、バッチの大きさに左右されないよう、トークンあたりの平均にします。予測の個数は、すべての軸を合わせた `targets` の要素数です。",
                "取り出した値だけを対象に、その全体の平均を取ってください。",
            ),
        ),
        Mistake(
            "not-one-number",
            [
                {"float(-picked.mean())": "-picked[..., 0]"},
                {"float(-picked.mean())": "-picked.ravel()"},
                {"float(-picked.mean())": "-picked[..., 0].mean(axis=-1)"},
            ],
            near=MEAN_LINE,
            en=(
                "several losses are returned instead of their mean",
                "Training minimises one number for the whole batch.",
                "Average over all axes.",
            ),
            ja=(
                "平均ではなく、複数の損失をそのまま返しています",
                "学習で最小化するのは、バッチ全体に対する 1 つの数です。",
                "すべての軸について平均してください。",
            ),
        ),
        Mistake(
            "logarithm-base",
            [
                {"picked.mean()": "picked.mean() / np.log(2)"},
                {"picked.mean()": "picked.mean() / np.log(10)"},
                {"np.log(": "np.log2("},
                {"np.log(": "np.log10("},
            ],
            near=(r"log2|log10|log\((2|10)", *LOG_LINE),
            en=(
                "the logarithm is not the natural one",
                "The softmax is made of powers of e, and perplexity will undo the loss with `exp`. Another base fits neither.",
                "Use `np.log`.",
            ),
            ja=(
                "対数が自然対数になっていません",
                "softmax は e のべき乗でできていて、パープレキシティも損失を `exp` で戻して求めます。ほかの底では、どちらともかみ合いません。",
                "`np.log` を使ってください。",
            ),
        ),
        Mistake(
            "no-logarithm",
            [{LOG_PROBS: PROBS}, {"np.log(np.exp": "(np.exp"}],
            near=(r"softmax|exp\(", r"return"),
            en=(
                "the logarithm is missing",
                "The loss is made of log-probabilities. It is the logarithm that makes a confident wrong prediction so expensive.",
                "Subtract the logarithm of the sum of exponentials from the shifted logits.",
            ),
            ja=(
                "対数を取っていません",
                "損失は対数確率から計算します。自信を持って外した予測に大きな損失が付くのは、対数のおかげです。",
                "最大値を引いたロジットから、exp の和の対数を引いてください。",
            ),
        ),
        Mistake(
            "logits-not-normalised",
            [{LOG_PROBS: "logits"}, {LOG_PROBS: "shifted"}, {LOG_PROBS: "np.log(logits)"}],
            near=(r"log\(", *PICK_LINE),
            en=(
                "the logits are used without being normalised",
                "They are raw scores, neither probabilities nor log-probabilities. How likely the target is depends on all the other tokens' scores too.",
                "Turn each row into log-probabilities first, with the log-sum-exp formula.",
            ),
            ja=(
                "ロジットを正規化せずに使っています",
                "ロジットは生のスコアで、確率でも対数確率でもありません。正解の確率は、ほかのすべてのトークンのスコアにも左右されます。",
                "まず log-sum-exp の式で、各行を対数確率に変換してください。",
            ),
        ),
        Mistake(
            "mean-before-logarithm",
            {"picked.mean()": "np.log(np.exp(picked).mean())"},
            near=(r"log\(.*mean", *MEAN_LINE),
            en=(
                "the probabilities are averaged before the logarithm is taken",
                "One good prediction can then hide many terrible ones, and the loss comes out too low.",
                "Average the log-probabilities.",
            ),
            ja=(
                "確率を平均してから対数を取っています",
                "これでは、1 つのよい予測が多くのひどい予測を覆い隠してしまい、損失が小さく出ます。",
                "対数確率のほうを平均してください。",
            ),
        ),
        Mistake(
            "targets-of-all-rows",
            [
                {"np.take_along_axis(log_probs, columns, axis=-1)": "log_probs[..., targets]"},
                {"np.take_along_axis(log_probs, columns, axis=-1)": "log_probs[:, targets]"},
                {"np.take_along_axis(log_probs, columns, axis=-1)": "log_probs[targets]"},
            ],
            near=PICK_LINE,
            en=(
                "the rows are not paired with their own targets",
                "Indexing with the targets alone selects whole columns or rows, so every prediction is also scored against other tokens.",
                "Pick one entry from each row: index with row numbers and targets together, or use `np.take_along_axis`.",
            ),
            ja=(
                "各行が、その行の正解と対応づけられていません",
                "正解の配列だけを添字にすると列や行が丸ごと選ばれ、どの予測も正解以外のトークンでも採点されてしまいます。",
                "各行から 1 つずつ取り出してください。行番号と正解を組にして添字にするか、`np.take_along_axis` を使います。",
            ),
        ),
        Mistake(
            "targets-unused",
            [
                {"np.asarray(targets)": "logits.argmax(axis=-1)"},
                {"np.take_along_axis(log_probs, columns, axis=-1)": "log_probs"},
            ],
            near=(r"argmax", *PICK_LINE, r"return"),
            en=(
                "the loss does not depend on `targets`",
                "It should measure the probability of the token that really came next, whether or not the model favoured it.",
                "From each row, take the entry that its target names.",
            ),
            ja=(
                "損失が `targets` によらない値になっています",
                "測るべきなのは、モデルが何を有力と考えたかにかかわらず、実際に次に来たトークンの確率です。",
                "各行から、正解のトークンの値を取り出してください。",
            ),
        ),
        Mistake(
            "wrong-axis",
            [{"axis=-1, keepdims": f"axis={axis}, keepdims"} for axis in (0, 1, None)],
            near=(r"axis\s*=\s*[01]", r"sum\(", r"softmax"),
            en=(
                "the probabilities are not always normalised over the vocabulary alone",
                "Positions or sentences then compete with one another. Each position has a distribution of its own over the tokens.",
                "Take the maximum and the sum along the last axis.",
            ),
            ja=(
                "確率を正規化する軸が、語彙の軸だけになっていない場合があります",
                "位置どうしや文どうしで確率を分け合ってしまいます。分布は位置ごとに、トークンについて作ります。",
                "最大値も合計も、最後の軸に沿って取ってください。",
            ),
        ),
        Mistake(
            "without-keepdims",
            [{", keepdims=True": ""}, {MAX: "logits.max(axis=-1)"}, {"sum(axis=-1, keepdims=True)": "sum(axis=-1)"}],
            near=(r"^(?!.*(keepdims|None|expand_dims)).*\b(max|sum)\(", r"max\(|sum\("),
            en=(
                "the maximum or the sum has lost its axis (`keepdims`)",
                "NumPy then lines the rows' values up with the columns. That fails for most shapes, and silently mixes up the rows of a square table.",
                "Give both `keepdims=True`.",
            ),
            ja=(
                "最大値か合計を取るときに軸が消えています(`keepdims`)",
                "NumPy は行ごとの値を列に対応させてしまいます。多くの形状ではエラーになり、正方形の表ではエラーなしに別の行の値が使われます。",
                "どちらにも `keepdims=True` を付けてください。",
            ),
        ),
        Mistake(
            "softmax-twice",
            {"    log_probs =": f"    shifted = {PROBS}\n    log_probs ="},
            near=(r"softmax|next_token_probs", r"exp\("),
            en=(
                "the logits are normalised twice",
                "The log-sum-exp formula contains the softmax already. Fed with probabilities, which all lie between 0 and 1, it makes every prediction look like a guess.",
                "Apply the formula to the logits themselves.",
            ),
            ja=(
                "ロジットを 2 回正規化しています",
                "log-sum-exp の式には、すでに softmax が含まれています。0 から 1 の間の値である確率を入れると、どの予測も当てずっぽうに近く見えてしまいます。",
                "式はロジットそのものに適用してください。",
            ),
        ),
    ],
)
