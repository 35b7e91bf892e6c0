from collections.abc import Iterator

import numpy as np
import torch
import word_vectors

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(
    center_ids: torch.Tensor, context_ids: torch.Tensor, w_in: torch.Tensor, w_out: torch.Tensor
) -> torch.Tensor:
    scores = word_vectors.look_up(center_ids.flatten(), w_in) @ w_out
    return torch.nn.functional.cross_entropy(scores, context_ids.flatten().long())


def cases(draw: Draw) -> Iterator[Group]:
    def case(vocab_size: int, d: int, *shape: int) -> Case:
        centers = word_vectors.token_ids(draw, vocab_size, *shape)
        contexts = (centers + draw.rng.integers(1, vocab_size, shape)) % vocab_size
        # The pairs (last, 0) and (0, 1) keep the set of pairs from being its own mirror image.
        contexts[centers == 0] = 1
        contexts[centers == vocab_size - 1] = 0
        return Case(centers, contexts, draw.normal(vocab_size, d), draw.weights(d, vocab_size))

    outer, batch = draw.sizes(2)
    pairs, vocab_size, d = draw.sizes(3, low=5)
    yield Group.random(case(3, 3, 3), case(vocab_size, d, pairs), case(vocab_size, d, pairs + 4))
    yield Group.random(
        case(vocab_size, d, batch, pairs),
        case(3, 3, 3, 3),
        case(vocab_size, d, outer, batch, pairs),
        title=Text("Batch axes", "バッチ軸"),
        weight=2,
    )
    w_in, w_out = draw.normal(vocab_size, d), draw.weights(d, vocab_size)
    first, second, third = draw.rng.permutation(vocab_size)[:3]
    yield Group(
        Text("A single pair, and repeated pairs", "ペアが 1 つだけの場合と、同じペアの繰り返し"),
        Case(np.array([first]), np.array([second]), w_in, w_out),
        Case(np.array([first, first, first, third]), np.array([second, second, third, third]), w_in, w_out),
    )


SCORES = "centers @ w_out"
PICK = "np.take_along_axis(probs, context_ids[..., None], axis=-1)[..., 0]"
LOSSES = "-np.log(observed)"
MEAN = "float(losses.mean())"
NEAR_MEAN = (r"mean|average", r"return.*/", r"sum", r"return")
NEAR_PICK = (r"context_ids.*\]|take_along|one_hot\(context", r"context")
NEAR_SCORES = (r"@|dot|matmul|einsum", r"w_out")

exercise = Exercise(
    cases,
    oracle,
    hints=[
        Text(
            "Follow one pair first: an id, its vector, V scores, V probabilities, one probability, one loss.",
            "まず 1 つのペアを追ってみましょう。ID、そのベクトル、V 個のスコア、V 個の確率、1 つの確率、1 つの損失、の順です。",
        ),
        Text(
            "`embedding_lookup` and `softmax` take you to probabilities of shape `(..., N, V)`. From each row you need only the entry of that pair's context word.",
            "`embedding_lookup` と `softmax` で、形状 `(..., N, V)` の確率まで求められます。各行から必要なのは、そのペアの文脈語の要素だけです。",
        ),
        Text(
            "Multiplying the probabilities by the context words' one-hot vectors and summing over the vocabulary picks those entries. Then take the logarithm, the mean of everything, and the minus sign.",
            "確率に文脈語の one-hot ベクトルを掛け、語彙の軸で合計すると、その要素を取り出せます。あとは対数を取り、全体を平均し、符号を反転します。",
        ),
    ],
    mistakes=[
        Mistake(
            "sum-for-mean",
            {MEAN: "float(losses.sum())"},
            near=(r"return.*sum|log.*sum|sum.*log", r"\+=|-=", r"return"),
            en=(
                "the pairs' losses are added up, not averaged",
                "The loss then grows with the amount of text, and losses on two texts cannot be compared.",
                "Divide by the number of pairs.",
            ),
            ja=(
                "ペアごとの損失を、平均せずに合計しています",
                "これでは文章が長いほど損失が大きくなり、別の文章の損失と比べられません。",
                "ペアの数で割ってください。",
            ),
        ),
        Mistake(
            "not-all-pairs-counted",
            [{MEAN: "float(losses.sum() / len(center_ids))"}, {MEAN: "float(losses.sum() / center_ids.shape[-1])"}],
            near=(r"len\(|shape\[", *NEAR_MEAN),
            en=(
                "the total is divided by the length of one axis, not by the number of all pairs",
                "Without batch axes the two are the same. With them the loss comes out several times too large.",
                "Count the pairs over all axes.",
            ),
            ja=(
                "合計を、ペアの総数ではなく 1 つの軸の長さで割っています",
                "バッチ軸がなければ両者は同じですが、バッチ軸があると損失が何倍にもなります。",
                "すべての軸にわたってペアを数えてください。",
            ),
        ),
        Mistake(
            "not-one-number",
            [{MEAN: "losses"}, {MEAN: "losses.mean(axis=-1)"}, {MEAN: "losses.mean(axis=0)"}],
            near=NEAR_MEAN,
            en=(
                "the result is an array of losses, not their overall mean",
                "Training needs a single number to make smaller.",
                "Average over all axes, batch axes included.",
            ),
            ja=(
                "結果が、全体の平均ではなく損失の配列になっています",
                "学習では、小さくしていく対象として 1 つの数が必要です。",
                "バッチ軸も含め、すべての軸で平均してください。",
            ),
        ),
        Mistake(
            "mean-over-vocabulary",
            {MEAN: "float(losses.mean() / w_out.shape[-1])"},
            near=NEAR_MEAN,
            en=(
                "the loss is V times too small",
                "A mean over a table with a column for each word also counts the V − 1 entries of each row that are not the context word's.",
                "Reduce each pair to one number first, then average over the pairs.",
            ),
            ja=(
                "損失が正しい値の V 分の 1 になっています",
                "単語ごとに列がある表の全体を平均すると、各行にある文脈語以外の V − 1 個の要素まで数に入ります。",
                "先にペアごとに 1 つの値にしてから、ペアについて平均してください。",
            ),
        ),
        Mistake(
            "no-minus",
            {"-np.log": "np.log"},
            near=(r"log\(", r"return"),
            en=(
                "the loss has the wrong sign",
                "The logarithm of a probability is negative. Making this number smaller would teach the model to avoid the right words.",
                "Negate the logarithm.",
            ),
            ja=(
                "損失の符号が逆です",
                "確率の対数は負の値です。この値を小さくすると、モデルは正しい単語を避けるように学習してしまいます。",
                "対数の符号を反転してください。",
            ),
        ),
        Mistake(
            "log-base",
            {"log(observed)": "log(observed) / np.log({value})"},
            values=(2, 10),
            near=r"log(2|10)?\(",
            en=(
                "the logarithm has base {value}",
                "That changes the unit of the loss, so it is off by a constant factor.",
                "Use the natural logarithm.",
            ),
            ja=(
                "対数の底が {value} になっています",
                "損失の単位が変わるため、値が定数倍だけずれます。",
                "自然対数を使ってください。",
            ),
        ),
        Mistake(
            "no-log",
            [{LOSSES: "-observed"}, {LOSSES: "observed"}],
            near=NEAR_MEAN,
            en=(
                "the probabilities are averaged without a logarithm",
                "Probabilities of 0.01 and 0.000001 then count almost the same, though the second prediction is far worse.",
                "Average the negative logarithms.",
            ),
            ja=(
                "対数を取らずに確率を平均しています",
                "これでは確率 0.01 と 0.000001 がほぼ同じ扱いになりますが、後者のほうがはるかに悪い予測です。",
                "負の対数を平均してください。",
            ),
        ),
        Mistake(
            "log-of-mean",
            {"(observed)": "(observed.mean())"},
            near=(r"log\(", *NEAR_MEAN),
            en=(
                "the mean is taken before the logarithm",
                "One well-predicted pair can then hide many bad ones.",
                "Take each pair's logarithm first.",
            ),
            ja=(
                "対数より先に平均を取っています",
                "これでは、よく当たったペアが 1 つあるだけで、外れた多くのペアが隠れてしまいます。",
                "先にペアごとの対数を取ってください。",
            ),
        ),
        Mistake(
            "roles-swapped",
            {"embedding_lookup(center_ids": "embedding_lookup(context_ids", "probs, context_ids": "probs, center_ids"},
            near=(r"w_in.*context|context.*w_in", r"w_in"),
            en=(
                "the context word predicts the center word",
                "Skip-gram goes the other way. The two tables differ, so P(o | c) is not P(c | o).",
                "Look up the center word in `w_in`, and read off the context word's probability.",
            ),
            ja=(
                "文脈語から中心語を予測しています",
                "skip-gram は逆向きです。2 つの表は別物なので、P(o | c) と P(c | o) は一致しません。",
                "`w_in` からは中心語を引き、文脈語の確率を読み取ってください。",
            ),
        ),
        Mistake(
            "all-combinations",
            {PICK: "probs[..., context_ids]"},
            near=NEAR_PICK,
            en=(
                "every center word is paired with every context word",
                "An index that takes all rows together with a list of columns gives a whole table. Only the entries where row and column belong to the same pair are wanted.",
                "Pick one entry from each row, for example with `np.take_along_axis` or a one-hot vector.",
            ),
            ja=(
                "すべての中心語が、すべての文脈語と組み合わされています",
                "「すべての行」と「列のリスト」を組み合わせて指定すると、表がまるごと得られます。必要なのは、行と列が同じペアに属する要素だけです。",
                "`np.take_along_axis` や one-hot ベクトルを使い、各行から 1 つずつ取り出してください。",
            ),
        ),
        Mistake(
            "other-entries-picked",
            [
                {PICK: "probs"},
                {PICK: "probs[np.arange(len(probs)), context_ids]"},
                {PICK: "probs[context_ids]"},
                {PICK: "probs.max(axis=-1)"},
            ],
            near=(*NEAR_PICK, r"log\(", r"return"),
            en=(
                "the loss is not always taken from the probability of each pair's own context word",
                "Of a pair's V probabilities only one counts: that of the word which really stood there. It is found along the last axis, however many axes come before.",
                "Use `context_ids` to pick one entry of the last axis for each pair.",
            ),
            ja=(
                "損失を、各ペア自身の文脈語の確率から求めていない場合があります",
                "1 つのペアの V 個の確率のうち、使うのは実際にそこにあった単語の確率だけです。前に軸がいくつあっても、それは最後の軸に沿って選びます。",
                "`context_ids` を使って、ペアごとに最後の軸から要素を 1 つ取り出してください。",
            ),
        ),
        Mistake(
            "log-of-zero",
            {PICK: "probs * (context_ids[..., None] == np.arange(probs.shape[-1]))"},
            near=(r"log\(", *NEAR_PICK),
            en=(
                "the logarithm is taken of zeros, so the loss is infinite",
                "A product with a one-hot vector leaves V − 1 zeros in each row, and ln 0 is −∞.",
                "Reduce each row to its one probability before the logarithm.",
            ),
            ja=(
                "0 の対数を取っているため、損失が無限大になっています",
                "one-hot ベクトルを掛けると各行に V − 1 個の 0 が残り、ln 0 は −∞ です。",
                "対数を取る前に、各行を 1 つの確率にまとめてください。",
            ),
        ),
        Mistake(
            "softmax-not-over-vocabulary",
            [
                {"softmax(scores)": "softmax(scores, axis=0)"},
                {"softmax(scores)": "softmax(scores, axis=-2)"},
                {"softmax(scores)": "softmax(scores.ravel()).reshape(scores.shape)"},
                {PICK: f"softmax({PICK.replace('probs', 'scores')})"},
            ],
            near=(r"softmax", r"sum.*exp|exp.*sum|/.*sum"),
            en=(
                "the softmax makes different pairs compete with each other",
                "Each pair is a prediction of its own: the V words compete to be its context word, and their probabilities add up to 1.",
                "Take the softmax over the vocabulary alone, before picking the context word.",
            ),
            ja=(
                "softmax で、別々のペアどうしが競い合っています",
                "ペアはそれぞれ独立した予測です。文脈語の候補として競うのは V 個の単語で、その確率の和が 1 になります。",
                "文脈語を取り出す前に、語彙の軸だけで softmax を取ってください。",
            ),
        ),
        Mistake(
            "not-normalised",
            [{"softmax(scores)": "np.exp(scores)"}, {"softmax(scores)": "1 / (1 + np.exp(-scores))"}],
            near=(r"exp\(|sigmoid", *NEAR_SCORES),
            en=(
                "the context word's score is not compared with the other words' scores",
                "The model could then lower the loss by making every score large. Negative sampling prevents that with random words; the full softmax does it with its denominator.",
                "Turn the V scores into probabilities with a softmax.",
            ),
            ja=(
                "文脈語のスコアが、ほかの単語のスコアと比べられていません",
                "これでは、すべてのスコアを大きくするだけで損失が下がります。負例サンプリングはランダムな単語で、通常の softmax は分母で、それを防いでいます。",
                "V 個のスコアを softmax で確率に変えてください。",
            ),
        ),
        Mistake(
            "one-table-for-both",
            {SCORES: "centers @ w_in.T"},
            near=NEAR_SCORES,
            en=(
                "the scores come from `w_in` alone",
                "Each word has two vectors, one as a center word and one as a context word. With a single table a word tends to predict itself.",
                "Multiply the center word's vector by `w_out`.",
            ),
            ja=(
                "スコアを `w_in` だけから計算しています",
                "各単語には、中心語としてのベクトルと文脈語としてのベクトルがあります。表が 1 つだと、単語は自分自身を予測しがちになります。",
                "中心語のベクトルには `w_out` を掛けてください。",
            ),
        ),
        Mistake(
            "scaled",
            {SCORES: "centers @ w_out / np.sqrt(w_out.shape[0])"},
            near=(r"sqrt|\*\*", *NEAR_SCORES),
            en=(
                "the scores are divided by √d",
                "That scale belongs to the Transformer's attention. Here it makes every prediction flatter than the model intends.",
                "Leave the scores unscaled.",
            ),
            ja=(
                "スコアを √d で割っています",
                "このスケーリングは Transformer の Attention のものです。ここで使うと、予測がモデルの意図より平らになります。",
                "スコアはスケーリングせずに使ってください。",
            ),
        ),
    ],
)
