"""What repair search found. `{old}` is the student's code, and `{new}` the same after the edit."""

MESSAGES = {
    "edit.keepdims": (
        "`{old}` has lost its axis (`keepdims`)|A reduction removes the axis that it works along, so NumPy lines the result up with the wrong axis in the next step. When the sizes happen to be equal, that raises no error.",
        "`{old}` で軸が消えています(`keepdims`)|集約を行うとその軸がなくなるため、次の計算で NumPy が別の軸に対応させてしまいます。サイズがたまたま同じだと、エラーにもなりません。",
    ),
    "edit.extra-keepdims": (
        "`{old}` keeps an axis that should go|With `keepdims=True` an axis of length 1 stays behind, and the result has one axis too many.",
        "`{old}` に不要な軸が残っています|`keepdims=True` だと長さ 1 の軸が残り、結果の軸が 1 つ多くなります。",
    ),
    "edit.axis": (
        "`{old}` works along the wrong axis|It has to run along axis {name}. Write down what each axis of the array stands for; negative axes count from the end, and so stay right when batch axes come in front.",
        "`{old}` の軸が違います|軸 {name} に沿って計算する必要があります。配列の各軸が何を表すかを書き出してみましょう。負の軸番号は後ろから数えるので、前にバッチ軸が付いても変わりません。",
    ),
    "edit.axis-ignored": (
        "`{old}` uses a fixed axis instead of the argument `{name}`|The caller chooses the axis, so a fixed one is right only by luck.",
        "`{old}` が引数 `{name}` ではなく固定の軸を使っています|軸は呼び出す側が指定します。固定の軸では、たまたま一致したときしか正しくなりません。",
    ),
    "edit.no-axis": (
        "`{old}` is not told which axis to work along|Without `axis`, it takes its default (for a sum, mean or maximum, the whole array at once). Here it has to run along `{name}`.",
        "`{old}` に軸が指定されていません|`axis` を省略すると既定の動作になります(合計・平均・最大値なら配列全体が対象です)。ここでは `{name}` に沿って計算する必要があります。",
    ),
    "edit.size": (
        "`{old}` is the wrong size here|The size that this step needs is `{new}`. Count axes from the end: batch axes may come in front.",
        "`{old}` は、ここで必要なサイズではありません|必要なのは `{new}` です。前にバッチ軸が付くことがあるので、軸は後ろから数えましょう。",
    ),
    "edit.leading-axes": (
        "`{old}` assumes a fixed number of axes|The input may have any number of batch axes in front, or none. Refer to axes from the end, or with `...`.",
        "`{old}` は軸の数を決め打ちしています|入力の前には、バッチ軸がいくつ付くことも、付かないこともあります。軸は後ろから数えるか、`...` を使って指定しましょう。",
    ),
    "edit.reverses-all-axes": (
        "`{old}` reverses all the axes|On a matrix that is the transpose, but with batch axes it moves those to the back too. Only two axes should trade places.",
        "`{old}` はすべての軸を逆順にします|行列なら転置になりますが、バッチ軸があるとそれも後ろへ移動してしまいます。入れ替えるのは 2 つの軸だけです。",
    ),
    "edit.torch-transpose": (
        "`{old}` uses `transpose` as in PyTorch|NumPy's `transpose` wants the new order of all the axes. The function that exchanges two of them is `swapaxes`.",
        "`{old}` は `transpose` を PyTorch の流儀で使っています|NumPy の `transpose` には、すべての軸の新しい順序を渡します。2 つの軸を入れ替える関数は `swapaxes` です。",
    ),
    "edit.swapped-axes": (
        "`{old}` does not exchange the right two axes for every input|Axes counted from the front change their meaning when the number of batch axes does. Work out which two should trade places, counted from the end.",
        "`{old}` では、入力によって正しい 2 軸が入れ替わりません|前から数えた軸番号は、バッチ軸の数が変わると意味も変わります。入れ替えるべき 2 軸を、後ろから数えて確かめましょう。",
    ),
    "edit.extra-transpose": (
        "`{old}` is transposed, and should not be|The axes were already in the right order. In this course weights multiply on the right as they are given.",
        "`{old}` の転置は不要です|軸はもともと正しい順序でした。この講座では、重みは与えられた向きのまま右から掛けます。",
    ),
    "edit.missing-transpose": (
        "`{old}` needs two of its axes exchanged|As it stands, rows meet where columns should. Write down the shape before and after this step.",
        "`{old}` は 2 つの軸の入れ替え(転置)が必要です|このままでは行と列の対応が逆です。この計算の前後の形状を書き出してみましょう。",
    ),
    "edit.dot": (
        "`{old}` is not a batched matrix product|With more than two axes, `dot` pairs every batch item with every other. `@` multiplies them one by one.",
        "`{old}` はバッチごとの行列積になりません|3 次元以上では、`dot` はバッチのすべての組み合わせを掛け合わせます。`@` ならバッチごとに掛け算します。",
    ),
    "edit.einsum": (
        "the subscripts `{old}` pair up the wrong axes|A letter that is missing after `->` is summed over, and the order of the letters is the order of the axes.",
        "添字 `{old}` の軸の対応が違います|`->` の右側にない文字について和が取られ、文字の並びがそのまま軸の並びになります。",
    ),
    "edit.new-axis": (
        "`{old}` lacks an axis of length 1|NumPy lines shapes up from the right. Without that axis, its values meet the wrong axis of the other array, or the result has the wrong shape.",
        "`{old}` に長さ 1 の軸が足りません|NumPy は形状を右端からそろえます。この軸がないと、相手の配列の別の軸に対応したり、結果の形状が変わったりします。",
    ),
    "edit.global": (
        "`{old}` is a variable from outside the function|It is left over in the notebook and keeps its value whatever the arguments are. The function needs `{new}` here.",
        "`{old}` は関数の外の変数です|ノートブックに残っている値で、引数が変わっても変わりません。ここで必要なのは `{new}` です。",
    ),
    "edit.builtin": (
        "`{old}` is Python's own function, not NumPy's|It does not work element by element on an array. `{new}` does.",
        "`{old}` は NumPy ではなく Python の組み込み関数です|配列の要素ごとには働きません。ここでは `{new}` が必要です。",
    ),
    "edit.undefined": (
        "the name `{old}` is not defined|Nothing of that name exists when the function runs; `{new}` is what this line needs.",
        "`{old}` という名前は定義されていません|関数の実行時に、この名前のものはありません。この行で必要なのは `{new}` です。",
    ),
    "edit.key": (
        "the key `{old}` stands where `{new}` is needed|Check each key against the exercise's text. This slip often comes from copying a line and changing only part of it.",
        "キー `{old}` の場所には `{new}` が必要です|キーを 1 つずつ問題文と見比べてください。行をコピーして一部だけ直したときに起こりやすいミスです。",
    ),
    "edit.whole-dict": (
        "the whole of `{old}` is used where `{new}` is needed|The dictionary is nested, and this step takes only its own part of it.",
        "`{old}` 全体を使っていますが、必要なのは `{new}` です|この辞書は入れ子になっていて、この計算で使うのはその一部だけです。",
    ),
    "edit.function": (
        "`{old}` stands where `{new}` is needed|They look alike but compute different things. Compare this line with the formula.",
        "`{old}` の場所には `{new}` が必要です|似ていますが、計算する内容が違います。この行を式と見比べてください。",
    ),
    "edit.keyword": (
        "`{old}` uses a keyword that NumPy does not know|NumPy says `axis` and `keepdims` where PyTorch says `dim` and `keepdim`.",
        "`{old}` に NumPy にはないキーワードがあります|PyTorch の `dim` と `keepdim` は、NumPy では `axis` と `keepdims` です。",
    ),
    "edit.dropped-argument": (
        "`{name}` is not passed on in `{old}`|The function that you call cannot see your variables, so `{name}` has no effect on it.",
        "`{old}` に `{name}` が渡されていません|呼び出された関数からはこちらの変数が見えないので、`{name}` は結果に反映されません。",
    ),
    "edit.extra-argument": (
        "`{name}` does not belong in `{old}`|Without that argument the call does what the exercise asks.",
        "`{old}` の `{name}` は不要です|この引数がなければ、課題どおりの計算になります。",
    ),
    "edit.argument-order": (
        "the items of `{old}` are in the wrong order|Two of them have traded places, so each plays the other's part.",
        "`{old}` の並び順が違います|2 つが入れ替わっていて、互いの役割が逆になっています。",
    ),
    "edit.return-order": (
        "`{old}` is returned in the wrong order|The caller takes the items by position, so the order is part of the answer.",
        "`{old}` を返す順序が違います|呼び出す側は位置で値を受け取るので、順序も答えの一部です。",
    ),
    "edit.unpack-order": (
        "`{old}` is unpacked in the wrong order|The names are filled by position, so each holds what its neighbour should.",
        "`{old}` を受け取る順序が違います|値は位置の順に代入されるので、変数の中身が入れ替わっています。",
    ),
    "edit.variable": (
        "`{old}` stands where `{new}` is needed|The line computes with the wrong value. Follow which variable holds what at this point.",
        "`{old}` の場所には `{new}` が必要です|この行は別の値を使って計算しています。この時点で各変数に何が入っているかを追ってみましょう。",
    ),
    "edit.missing-term": (
        "`{name}` is missing from `{old}`|The formula has it at this step, and the code leaves it out.",
        "`{old}` に `{name}` が抜けています|式ではこの段階で使われますが、コードでは使われていません。",
    ),
    "edit.operator": (
        "`{old}` has the wrong operator|The step should be `{new}`. Compare it with the formula, sign by sign.",
        "`{old}` の演算子が違います|正しくは `{new}` です。記号を 1 つずつ式と見比べてください。",
    ),
    "edit.elementwise": (
        "`{old}` multiplies element by element|In NumPy `*` never sums over an axis. A matrix product is written `@`.",
        "`{old}` は要素ごとの積です|NumPy の `*` は軸に沿った和を取りません。行列積は `@` と書きます。",
    ),
    "edit.caret": (
        "`^` in `{old}` is not a power|In Python `^` is a bitwise exclusive or. A power is written `**`.",
        "`{old}` の `^` はべき乗ではありません|Python の `^` はビットごとの排他的論理和です。べき乗は `**` と書きます。",
    ),
    "edit.operand-order": (
        "the two sides of `{old}` are the wrong way round|For this operation the order matters.",
        "`{old}` の左右が逆です|この演算は、順序を入れ替えると結果が変わります。",
    ),
    "edit.sign": (
        "`{old}` has the wrong sign|A minus sign is missing or is one too many. Compare this line with the formula.",
        "`{old}` の符号が違います|マイナスが足りないか、余分です。この行を式と見比べてください。",
    ),
    "edit.constant": (
        "`{old}` stands where `{new}` is needed|Check this value against the exercise's text.",
        "`{old}` の場所には `{new}` が必要です|この値を問題文と見比べてください。",
    ),
    "edit.default": (
        "the default value `{old}` is not the stub's|Callers that leave the argument out rely on `{new}`. Keep the `def` line as it was given.",
        "既定値 `{old}` がひな形と違います|引数を省略した呼び出しでは `{new}` が使われる前提です。`def` の行は元のままにしてください。",
    ),
    "edit.hard-coded": (
        "`{old}` is a fixed number where `{new}` is needed|It fits one example, but the function must follow its arguments.",
        "`{old}` と決め打ちしていますが、必要なのは `{new}` です|ある例では合っていても、関数は引数に応じて動く必要があります。",
    ),
    "edit.parentheses": (
        "`{old}` does its steps in the wrong order|A parenthesis is missing or misplaced; the formula groups it as `{new}`.",
        "`{old}` の計算順序が違います|括弧が足りないか、位置が違います。式のとおりなら `{new}` です。",
    ),
    "edit.extra-step": (
        "`{old}` does a step too many|`{new}` alone is right here. The rest is not in the formula, or has been done already.",
        "`{old}` に余分な計算があります|ここは `{new}` だけで十分です。残りの部分は式にないか、すでに済んでいます。",
    ),
    "edit.missing-step": (
        "a step is missing around `{old}`|The formula has `{new}` here.",
        "`{old}` のところで計算が 1 つ抜けています|式では、ここは `{new}` になります。",
    ),
    "edit.off-by-one": (
        "`{old}` is off by one|It should be `{new}`. Python counts from 0, and a range stops before its end.",
        "`{old}` が 1 ずれています|正しくは `{new}` です。Python は 0 から数え、範囲は終端を含みません。",
    ),
    "edit.dtype": (
        "`{old}` makes an array of the wrong type|What is stored in an integer or boolean array is silently converted to that type.",
        "`{old}` で作られる配列の型が違います|整数や真偽値の配列に代入した値は、警告なしにその型へ変換されます。",
    ),
    "edit.none-test": (
        "`{old}` asks an array whether it is true|An array holds many truth values, so Python refuses. To ask whether an argument was given, use `is None` or `is not None`.",
        "`{old}` は配列そのものの真偽を調べています|配列には真偽値がたくさんあるので、Python は判断できません。引数が渡されたかどうかは `is None` や `is not None` で調べます。",
    ),
    "edit.none-guard": (
        "this line runs even when `{name}` is `None`|`{name}` is optional. When it is left out, this step has to be skipped.",
        "`{name}` が `None` のときも、この行が実行されます|`{name}` は省略できる引数です。省略されたときは、この処理を飛ばす必要があります。",
    ),
    "edit.attribute-key": (
        "`{old}` reads a dictionary with a dot|A dictionary's items are looked up with square brackets and a string: `{new}`.",
        "`{old}` は辞書をドットで参照しています|辞書の要素は、角括弧と文字列で `{new}` のように取り出します。",
    ),
    "edit.unpack-dict": (
        "`{name}` is given a dictionary in place of its items|It takes them as separate arguments. Look each one up, or unpack the dictionary with `**`.",
        "`{name}` に、中身ではなく辞書そのものを渡しています|この関数は、それぞれを別々の引数として受け取ります。1 つずつ取り出すか、`**` で展開してください。",
    ),
    "edit.branch": (
        "one side of the test `{name}` gives wrong results|When the code that starts here is never run, every practice case passes. The other side already handles these inputs.",
        "条件 `{name}` の一方の分岐が誤った結果を返します|ここから始まる処理を通らないようにすると、練習用のケースはすべて通ります。これらの入力も、もう一方の分岐で正しく扱えています。",
    ),
    "edit.needless-condition": (
        "the lines under `if {name}` are sometimes skipped|They are needed for every input: when they always run, every practice case passes.",
        "`if {name}` の中の処理が実行されない場合があります|この処理はどの入力でも必要です。常に実行するようにすると、練習用のケースはすべて通ります。",
    ),
    "edit.wrong-step": (
        "`{old}` is not the step that the formula has here|Compare what it computes with the formula, on a small example.",
        "`{old}` は、式のこの部分とは違う計算です|小さな例で、この部分の値を式と比べてみましょう。",
    ),
    "edit.reused-name": (
        "`{name}` gets a new value while its old one is still needed|What follows reads `{name}` and gets the new value. Give the two things different names.",
        "元の値がまだ必要なのに、`{name}` を上書きしています|この後で `{name}` を読むと、新しい値になってしまいます。2 つの値には別々の名前を付けましょう。",
    ),
    "edit.shared-rows": (
        "`{old}` repeats one and the same row|Multiplying a list copies the reference, so writing into one row writes into all of them.",
        "`{old}` は同じ 1 つの行を並べています|リストの掛け算は参照をコピーするだけなので、1 行に書き込むとすべての行が変わります。",
    ),
    "edit.late-binding": (
        "`{old}` looks its variables up only when it is called|By then the loop has ended, so every one of these functions uses the last value.",
        "`{old}` は、呼び出されたときに初めて変数を参照します|その時点ではループが終わっているため、どの関数も最後の値を使います。",
    ),
    "edit.alias": (
        "`{old}` makes no copy|Both names mean the same array, so changing one in place also changes `{name}`.",
        "`{old}` ではコピーは作られません|2 つの名前が同じ配列を指すため、一方をインプレースで変更すると `{name}` も変わります。",
    ),
    "edit.needs-keyword": (
        "`{old}` relies on a default that does not fit here|Look up what `{name}` changes in this function.",
        "`{old}` の既定の動作は、ここには合いません|この関数で `{name}` が何を変えるかを調べてみましょう。",
    ),
    "edit.index": (
        "`{old}` picks the wrong entries|This step needs `{new}`. Write out which entries it takes, for a small example.",
        "`{old}` が選ぶ要素が違います|ここで必要なのは `{new}` です。小さな例で、どの要素が選ばれるかを書き出してみましょう。",
    ),
    "edit.condition": (
        "the condition `{old}` picks the wrong case|It should be `{new}`. Try it by hand once with each kind of input.",
        "条件 `{old}` の選び方が違います|正しくは `{new}` です。それぞれの場合について、手で一度たどってみましょう。",
    ),
    "edit.discarded": (
        "the result of `{old}` is thrown away|It makes a new array and leaves `{name}` as it was, so the lines after it go on with the old value.",
        "`{old}` の結果が捨てられています|新しい配列が作られるだけで `{name}` は変わらないため、後の行は古い値のまま進みます。",
    ),
    "edit.no-return": (
        "the result is computed but not returned|A function without `return` gives `None`. Printing a value does not hand it to the caller.",
        "計算した結果を返していません|`return` のない関数は `None` を返します。表示しただけでは、呼び出し側に値は渡りません。",
    ),
    "edit.leftover-raise": (
        "the stub's `raise` is still there|It stops the function before a result is returned. Delete it, and make sure that you `return` the result.",
        "ひな形の `raise` が残っています|結果を返す前に関数が止まってしまいます。この行を消し、結果を `return` していることを確かめてください。",
    ),
    "edit.return-extra": (
        "`{old}` returns more than is asked for|The caller expects only `{new}`.",
        "`{old}` は余分な値まで返しています|呼び出す側が受け取るのは `{new}` だけです。",
    ),
    "edit.return-missing": (
        "`{name}` is computed but not returned|The exercise asks for it as well, in a tuple.",
        "`{name}` を計算していますが、返していません|この課題では、これもタプルに入れて返します。",
    ),
    "edit.not-unpacked": (
        "`{old}` is a tuple, and is used as one array|That function returns several things. Unpack them, and go on with the one that you need.",
        "`{old}` はタプルですが、1 つの配列として使われています|この関数は複数の値を返します。分けて受け取り、必要なほうを使ってください。",
    ),
    "edit.not-a-pair": (
        "`{name}` returns one array, and it is unpacked as a tuple|Python then splits the array along its first axis, or fails.",
        "`{name}` が返すのは配列 1 つですが、タプルとして受け取っています|この場合 Python は配列を先頭の軸で分割するか、エラーにします。",
    ),
    "edit.overwritten": (
        "`{old}` overwrites what it should add to|Each time it runs, the value gathered so far is lost.",
        "`{old}` は、足し込むべき値を上書きしています|実行のたびに、それまでの値が失われます。",
    ),
    "edit.indented-too-far": (
        "`{old}` is inside a block that it should be outside of|Indentation decides when a line runs: this one runs on every pass of the loop, or only when the condition holds.",
        "`{old}` は、ブロックの外に置くべき行です|いつ実行されるかはインデントで決まります。今はループのたびに、または条件が成り立つときだけ実行されています。",
    ),
    "edit.not-indented": (
        "`{old}` is outside the block that it belongs in|Indentation decides when a line runs: this one runs once instead of on every pass of the loop, or whatever the condition says.",
        "`{old}` は、ブロックの中に置くべき行です|いつ実行されるかはインデントで決まります。今はループの外で 1 回だけ、または条件に関係なく実行されています。",
    ),
    "edit.loop-direction": (
        "the loop over `{old}` runs in the wrong direction|Each step builds on the one before, so the order changes the result.",
        "`{old}` のループの向きが逆です|各ステップは直前の結果を使うので、順序が変わると結果も変わります。",
    ),
    "edit.extra-statement": (
        "`{old}` is a step too many|Without this line every practice case passes: it is not in the formula, or has been done already.",
        "`{old}` は余分な行です|この行がなければ、練習用のケースはすべて通ります。式にない計算か、すでに済んでいる計算です。",
    ),
    "edit.statement-order": (
        "`{old}` comes too early|It has to run after the step that now follows it.",
        "`{old}` を実行するのが早すぎます|この行は、今その次にある処理の後で実行する必要があります。",
    ),
}
