from collections.abc import Iterator

import numpy as np
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.cross_entropy(logits.reshape(-1, logits.shape[-1]), targets.reshape(-1)).exp()


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int, scale: float = 1.5) -> Case:
        steps = draw.rng.integers(1, shape[-1], int(np.prod(shape[:-1])))  # neighbouring targets differ
        return Case(draw.normal(*shape, scale=scale), (steps.cumsum() % shape[-1]).reshape(shape[:-1]))

    outer, batch, length = draw.sizes(3)
    vocabulary = draw.integer(6, 8)
    yield Group.random(
        case(4, 4),
        case(length, vocabulary),
        case(3, 3, 3),
        case(batch, length, vocabulary),
        case(outer, batch, length, vocabulary),
    )
    yield Group(Text("A single prediction", "予測が 1 つだけのとき"), case(vocabulary), case(1, vocabulary), weight=0.5)
    yield Group(
        Text("Blind guessing gives the size of the vocabulary", "一様な予測では語彙の大きさになる"),
        case(length, vocabulary, scale=0),
        weight=0.5,
    )


LOSS = "cross_entropy(logits, targets)"
EXP = "np.exp(mean_loss)"
EXP_LINE = (r"exp2?\(|\*\*|pow", r"return")

exercise = Exercise(
    cases,
    oracle,
    hints=[
        Text("The previous exercise does nearly all the work.", "必要な計算のほとんどは、1 つ前の演習で済んでいます。"),
        Text(
            "Guessing blindly among V tokens has the loss ln V. Which function turns that into V?",
            "V 個のトークンから当てずっぽうに選ぶと、損失は ln V です。これを V に戻す関数は何でしょうか。",
        ),
        Text(
            "The cross-entropy is negated and averaged already. All that is left is to undo the natural logarithm.",
            "交差エントロピーは、符号の反転も平均も済んだ値です。あとは自然対数を元に戻すだけです。",
        ),
    ],
    mistakes=[
        Mistake(
            "no-exponential",
            {EXP: "mean_loss"},
            near=r"return",
            en=(
                "the cross-entropy itself is returned",
                "That is on a logarithmic scale. Perplexity turns it back into a number of equally likely choices.",
                "Raise e to the power of the loss.",
            ),
            ja=(
                "交差エントロピーをそのまま返しています",
                "交差エントロピーは対数の尺度の値です。パープレキシティは、それを「同じくらいありそうな候補の数」に戻したものです。",
                "e の「損失」乗を計算してください。",
            ),
        ),
        Mistake(
            "reciprocal",
            {"exp(mean_loss": "exp(-mean_loss"},
            near=(r"exp\(\s*-", *EXP_LINE),
            en=(
                "the result is the reciprocal of the perplexity",
                "The exponent has the wrong sign, so you get the targets' typical probability, at most 1. A perplexity is at least 1.",
                "The cross-entropy contains the minus sign already; use it as it is.",
            ),
            ja=(
                "結果がパープレキシティの逆数になっています",
                "指数の符号が逆なので、正解の平均的な確率(1 以下)が求まっています。パープレキシティは 1 以上です。",
                "交差エントロピーにはすでにマイナスが含まれているので、そのまま使ってください。",
            ),
        ),
        Mistake(
            "wrong-base",
            {"np.exp(": "{value} ** ("},
            values=(2, 10),
            near=EXP_LINE,
            en=(
                "the base of the power is {value}, not e",
                "The power has to undo the logarithm in the loss, and ours is the natural one. Blind guessing among V tokens should give exactly V.",
                "Use `np.exp`.",
            ),
            ja=(
                "べき乗の底が e ではなく {value} になっています",
                "べき乗は損失の中の対数を元に戻すためのもので、ここでの対数は自然対数です。V 個から当てずっぽうに選ぶときは、ちょうど V になるはずです。",
                "`np.exp` を使ってください。",
            ),
        ),
        Mistake(
            "mean-of-perplexities",
            [
                {EXP: "np.mean([np.exp(cross_entropy(logits[at], targets[at])) for at in np.ndindex(targets.shape)])"},
                {
                    EXP: "np.mean([np.exp(cross_entropy(logits[at], targets[at])) for at in np.ndindex(targets.shape[:-1])])"
                },
            ],
            near=(r"mean", *EXP_LINE),
            en=(
                "the exponential is taken before the average",
                "You average the perplexities of single tokens or sentences. One very unlikely token then dominates, and the result is too high.",
                "Average the loss over all tokens first, and take the exponential once.",
            ),
            ja=(
                "平均する前に exp を取っています",
                "トークンごと、または文ごとのパープレキシティを平均しています。確率がごく低いトークン 1 つに結果が引きずられ、値が大きくなりすぎます。",
                "先に全トークンで損失を平均し、exp は 1 回だけ取ってください。",
            ),
        ),
        Mistake(
            "averaged-twice",
            [{LOSS: f"{LOSS} / targets.size"}, {LOSS: f"{LOSS} / len(targets)"}],
            near=(r"/", *EXP_LINE),
            en=(
                "the loss is divided by a count once more",
                "The cross-entropy is a mean already. Dividing again makes any model look nearly perfect on a long text.",
                "Take the exponential of the cross-entropy as it is.",
            ),
            ja=(
                "損失を、もう一度個数で割っています",
                "交差エントロピーはすでに平均です。さらに割ると、長い文章ではどんなモデルもほぼ完璧に見えてしまいます。",
                "交差エントロピーの exp を、そのまま取ってください。",
            ),
        ),
        Mistake(
            "probabilities-for-logits",
            {"entropy(logits,": "entropy(np.exp(logits) / np.exp(logits).sum(axis=-1, keepdims=True),"},
            near=(r"softmax|next_token_probs", r"cross_entropy"),
            en=(
                "the loss is computed from probabilities as if they were logits",
                "`cross_entropy` takes the softmax itself. A second softmax flattens the distribution, and every model looks like a blind guesser.",
                "Pass the logits as they are.",
            ),
            ja=(
                "確率をロジットとして扱って、損失を計算しています",
                "softmax は `cross_entropy` の中で取られます。2 回取ると分布が平らになり、どんなモデルも当てずっぽうに近く見えてしまいます。",
                "ロジットをそのまま渡してください。",
            ),
        ),
    ],
)
