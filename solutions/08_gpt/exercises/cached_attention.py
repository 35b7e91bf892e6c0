from collections.abc import Iterator

import gpt_inputs
import torch
import torch_gpt
from gpt_projection_mistakes import PROJECTIONS

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(
    x: torch.Tensor, params: torch_gpt.Params, n_heads: int, cache: torch_gpt.Cache | None = None
) -> tuple[torch.Tensor, torch_gpt.Cache]:
    return torch_gpt.cached_attention(x, params, n_heads, cache)


def cases(draw: Draw) -> Iterator[Group]:
    def case(*batch: int, past: int, new: int, n_heads: int = 2, d_head: int = 2) -> Case:
        d = n_heads * d_head
        cache = {"cache": gpt_inputs.cache(draw, *batch, n_heads, past, d_head)} if past else {}
        return Case(draw.normal(*batch, new, d), gpt_inputs.attention(draw, d), n_heads, **cache)

    batch, heads, past, d_head = draw.sizes(4)
    yield Group.random(
        case(past=3, new=1),
        case(past=1, new=1, n_heads=3),
        case(batch, past=past, new=1, n_heads=heads, d_head=d_head),
        title=Text("One new token after a cache", "キャッシュの後に新しいトークンが 1 つ"),
    )
    yield Group.random(
        case(past=1, new=3),
        case(2, past=2, new=2),
        case(past=past, new=3, n_heads=heads, d_head=d_head),
        case(2, 3, past=5, new=4, d_head=3),
        title=gpt_inputs.SEVERAL_TITLE,
    )
    yield Group(gpt_inputs.NO_CACHE_TITLE, case(past=0, new=3), case(batch, past=0, new=4, n_heads=3), weight=2)
    yield Group(
        gpt_inputs.STEP_MEMORY_TITLE,
        *(case(past=gpt_inputs.LONG_CACHE, new=new, n_heads=1).within_memory(gpt_inputs.STEP_MEMORY) for new in (1, 2)),
        weight=4,
    )


MASK = "np.tri(n_new, n_keys, n_keys - n_new, dtype=bool)"
ATTEND = "keys, values, mask)"
GROWN = "output, (keys, values)"
NEAR_MASK = [r"tri[lu]?\(|causal_mask|arange", r"mask"]

exercise = Exercise(
    cases,
    oracle,
    returns=("output", "cache"),
    hints=[
        Text(
            "Start from `gpt_attention`. Queries exist only for the new tokens; keys and values for old and new ones.",
            "`gpt_attention` を出発点にします。クエリは新しいトークンの分だけ、キーとバリューは過去と新規の両方の分があります。",
        ),
        Text(
            "Split the new keys and values into heads, then join them to the cache along the token axis, the last but one.",
            "新しいキーとバリューをヘッドに分けてから、トークンの軸(後ろから 2 番目)に沿ってキャッシュの後ろにつなげます。",
        ),
        Text(
            "The mask is `(T, T_past + T)`. Compare a row of key positions with a column of the new tokens' positions, or shift the diagonal of `np.tri`.",
            "マスクは `(T, T_past + T)` です。キーの位置を並べた行と、新しいトークンの位置を並べた列を比較するか、`np.tri` の対角線をずらします。",
        ),
    ],
    mistakes=[
        *PROJECTIONS,
        Mistake(
            "mask-top-left",
            {MASK: "np.tri(n_new, n_keys, dtype=bool)"},
            near=NEAR_MASK,
            en=(
                "the mask treats the new tokens as the first of the text",
                "The triangle starts in the top left corner, so a single new token sees only key 0 and not even itself. New tokens come after everything in the cache.",
                "Shift the diagonal to the right by the length of the cache.",
            ),
            ja=(
                "マスクが、新しいトークンを文章の先頭として扱っています",
                "三角形が左上から始まっているので、新しいトークンが 1 つのときはキー 0 しか見えず、自分自身も見えません。新しいトークンは、キャッシュ全体の後ろに来ます。",
                "対角線を、キャッシュの長さだけ右にずらしてください。",
            ),
        ),
        Mistake(
            "new-tokens-unmasked",
            [
                {MASK: "None"},
                {MASK: MASK + " if cache is None else None"},
                {MASK: "None if cache is None else " + MASK},
            ],
            near=[r"mask *= *None", r"past\w* *= *k(eys)?\.shape", r"attention\(", r"softmax"],
            en=(
                "new tokens can see the new tokens that follow them",
                "A single new token needs no mask, as every key lies in its past. When several arrive together, the earlier ones must not see the later ones.",
                "Mask the new tokens causally, both with and without a cache. T_past is the cache's length before it grows.",
            ),
            ja=(
                "新しいトークンから、その後ろの新しいトークンが見えています",
                "新しいトークンが 1 つなら、未来のキーがないのでマスクは不要です。しかし複数を一度に渡すときは、前のトークンに後ろのトークンを見せてはいけません。",
                "キャッシュの有無にかかわらず、新しいトークンに因果マスクをかけてください。T_past は、伸ばす前のキャッシュの長さです。",
            ),
        ),
        Mistake(
            "mask-off-by-one",
            [
                {"n_keys - n_new, dtype": "n_keys - n_new + 1, dtype"},
                {"n_keys - n_new, dtype": "n_keys - n_new - 1, dtype"},
            ],
            near=NEAR_MASK,
            en=(
                "the mask's diagonal is off by one",
                "The last key that a new token may see is its own: one more leaks the future, one fewer hides the token from itself.",
                "New token i sees the keys from 0 to T_past + i, both included.",
            ),
            ja=(
                "マスクの対角線が 1 つずれています",
                "新しいトークンが見てよい最後のキーは、自分自身のキーです。1 つ多いと未来が漏れ、1 つ少ないと自分が見えません。",
                "新しいトークン i に見えるのは、キー 0 から T_past + i まで(両端を含む)です。",
            ),
        ),
        Mistake(
            "cache-not-attended",
            {ATTEND: "k, v, np.tri(n_new, dtype=bool))"},
            near=[r"attention\(", r"softmax"],
            en=(
                "the new tokens attend only to each other",
                "The cached keys and values never reach the attention, so the model forgets the text so far at every step.",
                "Attend over the joined keys and values.",
            ),
            ja=(
                "新しいトークンどうしの間でしか Attention を計算していません",
                "キャッシュのキーとバリューが Attention に渡っていないので、モデルはステップごとにそれまでの文章を忘れてしまいます。",
                "つなげた後のキーとバリューに対して Attention を計算してください。",
            ),
        ),
        Mistake(
            "cache-ignored",
            {"if cache is not None:": "if False:"},
            near=[r"cache", r"attention\("],
            en=(
                "the cache that was passed in is not used",
                "It is the only record of the earlier tokens: `x` holds just the new ones.",
                "Join the cached keys and values to the new ones, attend over all of them, and return all of them.",
            ),
            ja=(
                "渡されたキャッシュが使われていません",
                "`x` には新しいトークンしか入っていないので、過去のトークンの情報はキャッシュにしかありません。",
                "キャッシュのキーとバリューを新しいものとつなげ、その全体で Attention を計算し、全体を返してください。",
            ),
        ),
        Mistake(
            "cache-not-grown",
            [{GROWN: "output, (k, v)"}, {GROWN: "output, (cache or (k, v))"}],
            near=r"return",
            en=(
                "the returned cache does not hold both the old and the new tokens",
                "This step's output is right, but the next step sees only what you return, and part of the text is lost to it.",
                "Return the joined keys and values.",
            ),
            ja=(
                "返すキャッシュに、過去と新規の両方のトークンが入っていません",
                "今回の出力は正しいのですが、次のステップに見えるのは返したキャッシュだけなので、文章の一部が失われます。",
                "つなげた後のキーとバリューを返してください。",
            ),
        ),
        Mistake(
            "newest-first",
            [{"[cache[0], k]": "[k, cache[0]]", "[cache[1], v]": "[v, cache[1]]"}, {"[cache[1], v]": "[v, cache[1]]"}],
            near=r"concat|append|stack",
            en=(
                "new entries are put in front of the cached ones",
                "The mask takes key j and value j to be token j of the text, so both must run from oldest to newest.",
                "Put the cache first and the new entries after it.",
            ),
            ja=(
                "新しい要素が、キャッシュの前に置かれています",
                "マスクは、j 番目のキーとバリューが文章の j 番目のトークンのものだと仮定しています。どちらも古い順に並べる必要があります。",
                "キャッシュを先に、新しい要素をその後ろに置いてください。",
            ),
        ),
        Mistake(
            "cache-halves-mixed-up",
            [
                {"[cache[0], k]": "[cache[1], k]", "[cache[1], v]": "[cache[0], v]"},
                {"[cache[1], v]": "[cache[0], v]"},
                {GROWN: "output, (values, keys)"},
            ],
            near=[r"cache\[|= *cache", r"return"],
            en=(
                "the cache's keys and values are mixed up",
                "They have the same shape, so nothing is raised, but one is used in the other's role.",
                "The pair holds the keys first and the values second, going in and coming out.",
            ),
            ja=(
                "キャッシュのキーとバリューを取り違えています",
                "形状が同じなのでエラーにはなりませんが、一方がもう一方の役割で使われています。",
                "受け取るときも返すときも、組の 1 つ目がキー、2 つ目がバリューです。",
            ),
        ),
        Mistake(
            "key-bias-missing",
            {' + params["b_k"]': ""},
            near=r"w_k",
            en=(
                "the new keys lack their bias",
                "Without a cache that goes unnoticed, since it moves a whole row of scores equally. Beside cached keys that do have the bias, the new ones score wrongly.",
                "Add `b_k` before the keys go into the cache.",
            ),
            ja=(
                "新しいキーにバイアスが足されていません",
                "キャッシュがなければ、行のスコアがすべて同じだけずれるので表に出ません。しかしバイアスを含むキャッシュのキーと並ぶと、新しいキーのスコアだけがずれます。",
                "キャッシュに入れる前に、キーに `b_k` を足してください。",
            ),
        ),
        Mistake(
            "square-table",
            {MASK: "np.tri(n_keys, dtype=bool)[-n_new:]"},
            near=[r"causal_mask|tri[lu]?\(", r"zeros|pad", r"mask"],
            en=(
                "the values are right, but the step needs far more memory than its rows of scores",
                "A mask or a score table with a row for every token grows with the square of the text's length, even if you keep only its last rows. Avoiding that is what the cache is for.",
                "Build only the new tokens' rows, `(T, T_past + T)`.",
            ),
            ja=(
                "値は正しいのですが、必要なスコアの行よりはるかに多くのメモリを使っています",
                "すべてのトークンの行を持つマスクやスコアの表は、最後の数行しか使わなくても、文章の長さの 2 乗で大きくなります。それを避けるのがキャッシュの目的です。",
                "新しいトークンの行 `(T, T_past + T)` だけを作ってください。",
            ),
        ),
    ],
)
