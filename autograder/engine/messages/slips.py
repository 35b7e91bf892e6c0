"""General slips, symptoms, and the sentences that add detail to a finding."""

MESSAGES = {
    "slip.in-place": (
        "the function changes its argument {names}|An operation in place (`-=`, `+=`, `x[...] = ...`, `append`) writes into the caller's own data, which is then wrong wherever it is used next. Make a new array instead.",
        "引数 {names} を書き換えています|インプレースの操作(`-=`、`+=`、`x[...] = ...`、`append` など)は呼び出し側のデータそのものを変えるので、次にそれを使う計算が狂います。新しい配列を作りましょう。",
    ),
    "slip.not-boolean": (
        "the mask holds 0s and 1s, not booleans|The pattern is right, but the type matters: `~mask` fails on numbers, and PyTorch adds a float mask to the scores instead of hiding anything.",
        "マスクが真偽値ではなく 0 と 1 になっています|並びは合っていますが、型も大切です。数値では `~mask` が正しく働かず、PyTorch は浮動小数点数のマスクを、隠すのではなくスコアに足してしまいます。",
    ),
    "slip.memory": (
        "the values are right, but the function takes too much memory|It needs {used} kB at its peak, and the exercise promises to stay under {limit} kB. Look for an array that covers all positions at once.",
        "値は正しいのですが、メモリを使いすぎています|ピーク時に {used} kB 使っていますが、この課題の条件は {limit} kB 未満です。すべての位置を一度に扱っている配列がないか探してください。",
    ),
    "slip.no-return": (
        "the function returns nothing|Without `return`, the caller gets `None`. Printing a value does not hand it back.",
        "関数が何も返していません|`return` がないと、呼び出し側は `None` を受け取ります。表示しただけでは値は渡りません。",
    ),
    "slip.sometimes-no-return": (
        "for some inputs the function returns nothing|One path through it ends without `return`, and the caller gets `None`.",
        "入力によっては、関数が何も返しません|`return` を通らずに終わる経路があり、呼び出し側は `None` を受け取ります。",
    ),
    "slip.structure": (
        "`{part}` is not the kind of value that is asked for|It should be `{wanted}`, and yours is `{got}`.",
        "`{part}` の形式が課題の指定と違います|`{wanted}` を返すはずですが、実際は `{got}` です。",
    ),
    "slip.keys": (
        "`{part}` lacks the key {keys}|The dictionary that you return must have exactly the keys that the exercise names.",
        "`{part}` にキー {keys} がありません|返す辞書のキーは、問題文にあるものと一致させてください。",
    ),
    "slip.remembers": (
        "the function writes into `{name}`, which outlives the call|As a global or a default value, it is made once and then shared by every call, so each call also sees what the calls before left there. Make it inside the function.",
        "呼び出しの後も残る `{name}` に書き込んでいます|グローバル変数や引数の既定値は一度だけ作られてすべての呼び出しで共有されるため、前の呼び出しの結果が残ります。関数の中で作るようにしましょう。",
    ),
    "slip.signature": (
        "the function's parameters are not the stub's|It is called as `{signature}`, by position and by name, so the `def` line has to stay as it was given.",
        "関数の引数がひな形と違います|この関数は `{signature}` として、位置と名前の両方で呼び出されます。`def` の行は元のままにしてください。",
    ),
    "slip.shadowed": (
        "a variable named `{name}` hides Python's own `{name}`|From then on, every call of `{name}(...)` in the notebook fails. Rename the variable and restart the kernel.",
        "変数 `{name}` が Python の組み込み関数 `{name}` を隠しています|これ以降、ノートブック内の `{name}(...)` はすべてエラーになります。変数名を変えて、カーネルを再起動してください。",
    ),
    "slip.global": (
        "`{name}` is a variable from outside the function|It is left over in the notebook and keeps its value whatever the arguments are, while {names} is never used.",
        "`{name}` は関数の外の変数です|ノートブックに残っている値で、引数が変わっても変わりません。一方、引数 {names} は一度も使われていません。",
    ),
    "slip.ignored-argument": (
        "the function never uses {names}|The right result depends on every argument. Find where each enters the formula.",
        "引数 {names} が使われていません|正しい結果はすべての引数に依存します。式のどこに現れるかを確かめましょう。",
    ),
    "slip.one-rank": (
        "the function works only when its input has {ranks} axes|The exercise allows any number of batch axes in front, or none. Count axes from the end (`-1`, `-2`, `...`), and do not unpack the whole `shape`.",
        "入力の軸の数が {ranks} のときしか動きません|この課題では、前にバッチ軸がいくつ付いても、付かなくても動く必要があります。軸は後ろから数え(`-1`、`-2`、`...`)、`shape` 全体を決まった個数の変数で受け取らないようにしましょう。",
    ),
    "slip.library": (
        "the answer computes with `{library}`|The point of the exercise is to build this step yourself, so only NumPy and this notebook's code may produce the result. Importing a library just to compare costs nothing.",
        "`{library}` を使って計算しています|この処理を自分で組み立てることが課題の目的なので、結果は NumPy とこのノートブックのコードだけで計算してください。比較のために import するだけなら減点されません。",
    ),
    "slip.renamed": (
        "there is no function `{name}`, but there is one called `{found}`|The checks find an answer by its name, so it must be exactly the stub's.",
        "関数 `{name}` がなく、代わりに `{found}` があります|解答は関数名で探すので、ひな形とまったく同じ名前にしてください。",
    ),
    "slip.waits": (
        "this builds on {names}, which does not pass yet|Finish that first, then check this again. In grading, a correct version stands in for it, so one mistake costs marks only once.",
        "この課題が使う {names} が、まだ合格していません|先にそちらを仕上げてから、もう一度チェックしてください。採点では正しい実装に置き換えられるので、1 つのミスで二重に減点されることはありません。",
    ),
    "symptom.shape": (
        "`{part}` has the shape `{got}`, not `{wanted}`|That is for `{call}`. Print the shape after each line to see where it goes astray.",
        "`{part}` の形状が `{wanted}` ではなく `{got}` です|`{call}` での結果です。各行の後で形状を表示して、どこでずれるかを確かめましょう。",
    ),
    "symptom.not-finite": (
        "`{part}` holds NaN or infinity where a number belongs|That is for `{call}`. They come from an overflow in `exp`, from `0 / 0`, `inf - inf` or `0 * inf`, or from the logarithm of 0.",
        "`{part}` の、数値であるべきところに NaN や無限大があります|`{call}` での結果です。`exp` のオーバーフロー、`0 / 0`、`inf - inf`、`0 * inf`、0 の対数などで生じます。",
    ),
    "symptom.factor": (
        "every value of `{part}` is {factor} times the expected one|That is for `{call}`. The pattern is right, so look at what you multiply or divide by.",
        "`{part}` のすべての値が、期待値の {factor} 倍です|`{call}` での結果です。全体の傾向は合っているので、掛けている数や割っている数を見直しましょう。",
    ),
    "symptom.transposed": (
        "`{part}` is the transpose of the expected result|That is for `{call}`. Rows and columns have traded places.",
        "`{part}` が、期待される結果の転置になっています|`{call}` での結果です。行と列が入れ替わっています。",
    ),
    "symptom.shuffled": (
        "`{part}` has the right values in the wrong places|That is for `{call}`. Look at the steps that reshape, slice or join arrays.",
        "`{part}` の値は合っていますが、並びが違います|`{call}` での結果です。形状の変更、スライス、連結をしている箇所を見直しましょう。",
    ),
    "symptom.values": (
        "`{part}{index}` is {got}, and should be {wanted}|The smallest practice input that shows it is `{call}`. Follow the formula through your code one step at a time.",
        "`{part}{index}` が {wanted} ではなく {got} になっています|これが起こる最小の練習用入力は `{call}` です。式とコードを 1 段階ずつ対応させて確かめましょう。",
    ),
    "symptom.property": (
        "a property does not hold: {group}|The practice input that shows it is `{call}`.",
        "満たすべき性質が成り立っていません: {group}|練習用の入力 `{call}` で確認できます。",
    ),
    "symptom.unexplained": (
        "some cases do not pass, and the kit could not work out why|Try your function on the lesson's worked example, one step at a time.",
        "合格しないケースがありますが、原因を調べられませんでした|本文の計算例を使って、関数の動きを 1 段階ずつ確かめてみましょう。",
    ),
    "symptom.hidden-only": (
        "the practice cases pass, but some hidden cases do not|They are of the same kinds, with other numbers and sizes. Look for something that fits only particular values or sizes.",
        "練習用のケースは通りますが、非公開のケースの一部が通りません|ケースの種類は同じで、数値とサイズだけが違います。特定の値やサイズにしか当てはまらない処理がないか探してください。",
    ),
    "symptom.test-cell": (
        "this test does not pass|It stops with `{error}`.",
        "このテストに合格していません|`{error}` で止まります。",
    ),
    "symptom.test-cell-partly": (
        "this test does not pass in full|It gives {score} of its points.",
        "このテストには完全には合格していません|得点は {score} 点です。",
    ),
    "hint.line": ("look at this line again|{hint}", "この行を見直してみましょう|{hint}"),
    "hint.plain": ("something is not right yet|{hint}", "まだ正しくないところがあります|{hint}"),
    "detail.operand": ("`{code}` is `{shape}`.", "`{code}` は `{shape}` です。"),
    "detail.inside": (
        "The error arises inside `{name}`, which is correct, from what this line passes to it.",
        "エラーが起きたのは `{name}` の中ですが、その実装は正しく、原因はこの行が渡した値です。",
    ),
    "detail.error": ("Python says: `{error}`.", "エラー: `{error}`。"),
    "detail.parts": ("Wrong: {wrong}. Already right: {right}.", "誤りがあるのは {wrong} で、{right} は合っています。"),
    "detail.groups": ("What fails: {groups}.", "不合格の項目: {groups}。"),
    "detail.divisor": (
        "On a practice input you divide by {yours}, where the formula divides by {right}.",
        "ある練習用の入力では、{right} で割るべきところを {yours} で割っています。",
    ),
    "detail.in-your-code": ("In your code, {headline}.", "あなたのコードでは、{headline}。"),
    "detail.more-is-wrong": (
        "Mending this is not enough: check again afterwards.",
        "ここを直すだけでは合格しません。直した後で、もう一度チェックしてください。",
    ),
    "detail.fixed-line": ("The line should read: `{fixed}`", "この行は次のようになります: `{fixed}`"),
    "detail.other-cell": ("The line is in another cell: `{code}`", "該当する行は別のセルにあります: `{code}`"),
}
