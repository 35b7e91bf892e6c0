"""Mistakes shared by `gpt_layer` and `gpt_step`, whose references spell the edited steps alike."""

from itertools import combinations

from autograder.exercise import Mistake

NORM1 = 'layer_norm(x, norm1["gamma"], norm1["beta"], eps=1e-5)'
NORM2 = 'layer_norm(h, norm2["gamma"], norm2["beta"], eps=1e-5)'


def default_eps(*norms: str) -> Mistake:
    """Any of the calls `norms` left at `layer_norm`'s default."""
    return Mistake(
        "default-eps",
        [
            {call: call.replace(", eps=1e-5", "") for call in calls}
            for count in range(len(norms), 0, -1)
            for calls in combinations(norms, count)
        ],
        near=[r"1e-0?6", r"^(?!.*(eps|1e-0?5)).*layer_norm\(.*\)", r"norm"],
        en=(
            "a norm uses `eps` = 1e-6, the default of `layer_norm`, where GPT-2 uses 1e-5",
            "The difference shows only where a token's numbers hardly vary. Trained weights are right only with the constants they were trained with.",
            "Pass GPT-2's `eps` to every norm.",
        ),
        ja=(
            "正規化の `eps` が、GPT-2 の 1e-5 ではなく `layer_norm` の既定値 1e-6 になっています",
            "違いが出るのは、トークンの成分のばらつきがごく小さいときだけです。しかし学習済みの重みは、学習時と同じ定数で使ってはじめて正しく働きます。",
            "すべての正規化に GPT-2 の `eps` を渡してください。",
        ),
    )


OTHER_EPS = Mistake(
    "other-eps",
    [{"eps=1e-5": f"eps={eps}"} for eps in ("10e-5", "1e-8", "1e5")],
    near=[r"\de-?\d|0\.000", r"eps"],
    en=(
        "`eps` is not GPT-2's 1e-5",
        "It is added to the variance before the root, so another value changes how strongly a token is scaled.",
        "Check the number: `1e-5` is 0.00001, and `10e-5` is ten times that.",
    ),
    ja=(
        "`eps` が GPT-2 の 1e-5 になっていません",
        "`eps` は平方根を取る前の分散に足されるので、値が違うとトークンを拡大・縮小する度合いが変わります。",
        "数値を確かめてください。`1e-5` は 0.00001 で、`10e-5` はその 10 倍です。",
    ),
)

PRE_NORM_LAYER = [
    Mistake(
        "post-norm",
        {
            f"normed = {NORM1}": "normed = x",
            f"normed_h = {NORM2}": "normed_h = h",
            "x + attended": NORM1.replace("(x,", "(x + attended,"),
            "h + fed": NORM2.replace("(h,", "(h + fed,"),
        },
        near=[r"norm\w*\([^,]*\+", r"layer_norm"],
        en=(
            "the norms come after the residual sums, as in the encoder (post-norm)",
            "GPT-2 normalises only what goes into a sublayer. The residual path itself runs through the layer untouched.",
            "Normalise each sublayer's input, and add its result to the unnormalised value.",
        ),
        ja=(
            "エンコーダと同じく、残差を足した後に正規化しています(Post-LN)",
            "GPT-2 が正規化するのは、サブレイヤーへの入力だけです。残差の経路そのものは、手を加えられずに層を通り抜けます。",
            "各サブレイヤーの入力を正規化し、その結果を正規化前の値に足してください。",
        ),
    ),
    Mistake(
        "residual-from-normed",
        [
            {"x + attended": "normed + attended", "h + fed": "normed_h + fed"},
            {"x + attended": "normed + attended"},
            {"h + fed": "normed_h + fed"},
        ],
        near=[r"^\s*(\w+) *= *\w*norm\w*\(\1\b", r"(norm|ln)\w* *\+", r"\+"],
        en=(
            "a sublayer's result is added to the normalised input, not to the original one",
            "The norm then lies on the residual path, and wipes out the mean and size that earlier layers built up there.",
            "Keep the value from before the norm under its own name, and add to that.",
        ),
        ja=(
            "サブレイヤーの結果が、元の入力ではなく正規化後の入力に足されています",
            "これでは正規化が残差の経路に入り、前の層が積み上げた平均や大きさが消えてしまいます。",
            "正規化前の値を別の名前で残しておき、そちらに足してください。",
        ),
    ),
    Mistake(
        "norm-on-sublayer-output",
        {
            f"normed = {NORM1}": "normed = x",
            f"normed_h = {NORM2}": "normed_h = h",
            "x + attended": "x + " + NORM1.replace("(x,", "(attended,"),
            "h + fed": "h + " + NORM2.replace("(h,", "(fed,"),
        },
        near=r"layer_norm",
        en=(
            "the norms are applied to what the sublayers return, not to what they receive",
            "Attention and the feed-forward network were trained on normalised inputs, and here they get raw ones.",
            "Normalise first, then run the sublayer.",
        ),
        ja=(
            "サブレイヤーの入力ではなく、出力を正規化しています",
            "Attention もフィードフォワードも正規化された入力で学習されていますが、ここでは正規化前の値を受け取っています。",
            "先に正規化し、それからサブレイヤーに通してください。",
        ),
    ),
    Mistake(
        "second-residual-from-input",
        {"h + fed": "x + fed"},
        near=[r"\+.*(feed_forward|ff)", r"feed_forward", r"return"],
        en=(
            "the second residual starts from the layer's input",
            "What attention found is then dropped from the residual path, and survives only through the feed-forward network.",
            "Add the feed-forward result to the sum that the attention step produced.",
        ),
        ja=(
            "2 つ目の残差が、層の入力から取られています",
            "これでは Attention の結果が残差の経路から抜け落ち、フィードフォワードを通った分しか残りません。",
            "フィードフォワードの結果は、Attention の段で得た和に足してください。",
        ),
    ),
    Mistake(
        "feed-forward-skips-attention",
        [{"layer_norm(h,": "layer_norm(x,"}, {"layer_norm(h,": "layer_norm(attended,"}],
        near=[r"layer_norm.*(norm2|n2)", r"norm2", r"feed_forward"],
        en=(
            "the second norm does not get the sum of the input and the attention's output",
            "The feed-forward network should see each token together with what it gathered from the others. Here it sees only one of the two.",
            "Normalise the result of the first residual sum.",
        ),
        ja=(
            "2 つ目の正規化に、入力と Attention の出力の和が渡されていません",
            "フィードフォワードは、各トークン自身と、ほかのトークンから集めた情報の両方を見る必要があります。ここでは片方しか見ていません。",
            "1 つ目の残差の和を正規化してください。",
        ),
    ),
    Mistake(
        "residual-missing",
        [{"x + attended": "attended", "h + fed": "fed"}, {"x + attended": "attended"}, {"h + fed": "fed"}],
        near=[r"^[^+]*feed_forward[^+]*$", r"attention\("],
        en=(
            "a residual connection is missing",
            "A sublayer computes a correction to the token's vector. Without the sum, the correction replaces the vector.",
            "Add each sublayer's result to the value that went into its norm.",
        ),
        ja=(
            "残差接続が抜けています",
            "サブレイヤーが計算するのは、トークンのベクトルへの修正分です。足し合わせないと、修正分がベクトルそのものと置き換わってしまいます。",
            "各サブレイヤーの結果を、正規化に入れる前の値に足してください。",
        ),
    ),
    Mistake(
        "norm-missing",
        [
            {NORM1: "x", NORM2: "h"},
            {NORM1: "x"},
            {NORM2: "h"},
        ],
        near=[r"attention\( *x\b", r"feed_forward", r"attention\("],
        en=(
            "a sublayer gets its input without the norm",
            "The residual path grows from layer to layer. Each sublayer relies on its norm to bring that back to a familiar size.",
            "Hand the output of `norm1` to attention, and that of `norm2` to the feed-forward network.",
        ),
        ja=(
            "正規化されていない入力がサブレイヤーに渡されています",
            "残差の経路の値は層ごとに大きくなります。各サブレイヤーは、正規化がそれを一定の大きさに戻すことを前提にしています。",
            "`norm1` の出力を Attention に、`norm2` の出力をフィードフォワードに渡してください。",
        ),
    ),
    Mistake(
        "norm-parameters-mixed-up",
        [
            {'norm2["gamma"], norm2["beta"]': 'norm1["gamma"], norm1["beta"]'},
            {'norm1["gamma"], norm1["beta"]': 'norm2["gamma"], norm2["beta"]'},
            {'norm2["beta"]': 'norm1["beta"]'},
            {"norm1, norm2 = ": "norm2, norm1 = "},
        ],
        near=[r"layer_norm\((?!x\b).*norm1", r"norm[12]"],
        en=(
            "a norm uses the other norm's parameters",
            "The two norms have the same shapes, so nothing is raised, but each learned its own `gamma` and `beta`.",
            "Use `norm1` before attention and `norm2` before the feed-forward network.",
        ),
        ja=(
            "正規化に、もう一方の正規化のパラメータが使われています",
            "2 つは形状が同じなのでエラーにはなりませんが、`gamma` と `beta` はそれぞれ別に学習されています。",
            "Attention の前には `norm1`、フィードフォワードの前には `norm2` を使ってください。",
        ),
    ),
    Mistake(
        "relu-feed-forward",
        {"gpt_feed_forward(": '(lambda h, ffn: np.maximum(h @ ffn["w1"] + ffn["b1"], 0) @ ffn["w2"] + ffn["b2"])('},
        near=[r"(?<!gpt_)feed_forward", r"maximum|relu"],
        en=(
            "the feed-forward network uses ReLU",
            "Assignment 4's `feed_forward` takes the same parameters, so nothing is raised, but GPT-2 was trained with GELU.",
            "Call `gpt_feed_forward`.",
        ),
        ja=(
            "フィードフォワードの活性化関数が ReLU になっています",
            "課題 4 の `feed_forward` は同じパラメータを受け取るのでエラーにはなりませんが、GPT-2 は GELU で学習されています。",
            "`gpt_feed_forward` を呼んでください。",
        ),
    ),
]
