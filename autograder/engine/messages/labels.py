"""Words of the student's check and report."""

MESSAGES = {
    "label.finding": ("{name}: {title}.", "{name}: {title}。"),
    "label.finding-at": ("{name}, line {line}: {title}.", "{name} の {line} 行目: {title}。"),
    "label.unchanged": ("Arguments unchanged", "引数を書き換えない"),
    "label.passed": ("passed", "合格"),
    "label.failed": ("not right yet", "要修正"),
    "label.not_attempted": ("not attempted yet", "未着手"),
    "label.yours": ("Yours", "あなたの結果"),
    "label.expected": ("Expected", "期待される結果"),
    "label.difference": ("Difference", "差"),
    "label.row-sum": ("sum", "和"),
    "label.inputs": ("The inputs", "入力を見る"),
    "label.picture": (
        "The `{part}` of a practice call, `{call}`. ✗ marks wrong values.",
        "練習用の呼び出し `{call}` の `{part}` です。誤った値には ✗ が付いています。",
    ),
    "label.hint": ("Hint {number} of {count}", "ヒント {number} / {count}"),
    "label.stand-ins": (
        "Graded with a correct version of {names}, so that a mistake there costs nothing here.",
        "{names} には正しい実装を使って採点しました。そちらのミスは、ここでは減点されません。",
    ),
    "check.passed": ("All practice cases pass.", "練習用のケースにすべて合格しました。"),
    "check.not-attempted": (
        "Replace `raise NotImplementedError()` with your code, run that cell, then run this check.",
        "`raise NotImplementedError()` を自分のコードに置き換えてそのセルを実行し、その後でこのチェックを実行してください。",
    ),
    "check.unknown": (
        "There is no exercise `{name}` here. There are: {names}.",
        "`{name}` という課題はありません。あるのは {names} です。",
    ),
    "check.waiting": ("This cell runs once these pass: {names}.", "このセルは、{names} に合格すると実行されます。"),
    "check.progress": (
        "{passed} of {count} exercises pass the practice cases.",
        "{count} 問中 {passed} 問が、練習用のケースに合格しています。",
    ),
    "check.next": ("Next: `{name}`.", "次は `{name}` です。"),
    "check.done": (
        "Answer the written question, save the notebook, and hand it in.",
        "記述問題に答え、ノートブックを保存して提出してください。",
    ),
    "check.earlier-loaded": (
        "Loaded your answers from {assignment}.",
        "{assignment} から、あなたの解答を読み込みました。",
    ),
    "check.earlier-missing": (
        "This notebook builds on {names} from {assignment}, and your answers were not found. Finish and save that notebook, keep its folder beside this one's (on Colab, upload it), and run this cell again. Or paste your functions into a new cell below.",
        "このノートブックでは {assignment} の {names} を使いますが、あなたの解答が見つかりません。そのノートブックを仕上げて保存し、フォルダをこのフォルダの隣に置いて(Colab ではアップロードして)から、このセルをもう一度実行してください。自分の関数を下の新しいセルに貼り付けてもかまいません。",
    ),
    "check.earlier-changed": (
        "In {assignment}, your {names} has other parameters than the stub. Grading of this notebook uses the course's own version, so call it only as the stub allows.",
        "{assignment} の {names} は、引数がひな形と違います。このノートブックの採点では講座側の実装が使われるので、ひな形どおりの引数だけで呼び出してください。",
    ),
    "check.old-numpy": (
        "You have NumPy {version}, and grading uses NumPy 2, which lacks names such as `np.Inf`. Run `pip install --upgrade numpy`, so that these checks agree with it.",
        "お使いの NumPy は {version} ですが、採点には NumPy 2 を使います(`np.Inf` などの名前はありません)。チェックの結果が採点と一致するよう、`pip install --upgrade numpy` を実行してください。",
    ),
    "check.watching": (
        "Waiting for you to save the notebook. Ctrl-C stops.",
        "ノートブックが保存されるのを待っています。Ctrl-C で終了します。",
    ),
    "check.which-assignment": (
        "'{name}' has no exercise that the kit knows. Check the file, or put its checker zip beside it.",
        "「{name}」には、このキットの課題が見つかりません。ファイルを確かめるか、チェッカーの zip を同じフォルダに置いてください。",
    ),
    "release.your-code": ("YOUR CODE HERE", "ここにコードを書いてください"),
    "release.your-answer": ("YOUR ANSWER HERE", "ここに解答を書いてください"),
    "release.ungraded": (
        "`{name}` is not graded in this course, but later exercises build on it.",
        "この講座では `{name}` は採点されませんが、後の課題で使います。",
    ),
    "report.title": ("Feedback on {assignment}", "{assignment} のフィードバック"),
    "report.total": ("Total", "合計"),
    "report.exercise": ("Exercise", "課題"),
    "report.status": ("Result", "結果"),
    "report.score": ("Score", "得点"),
    "report.first": ("Fix this first", "最初に直すところ"),
    "report.all-passed": ("Every exercise passes. Well done.", "すべての課題に合格しました。お疲れさまでした。"),
    "report.not-attempted": ("No answer was found for this exercise.", "この課題の解答はありませんでした。"),
    "report.code": ("Your code", "あなたのコード"),
    "report.checks": ("What was checked", "採点項目"),
    "report.comment": ("Your instructor's comment", "教員からのコメント"),
    "report.manual": ("Marked by your instructor.", "教員が採点しました。"),
    "report.extra": ("Extra credit: {points}.", "加点: {points}。"),
    "report.written": ("written answer", "記述問題"),
    "report.no-answer": ("No answer was written.", "解答がありません。"),
    "report.unmarked": ("not marked yet", "採点待ち"),
    "report.provisional": (
        "The total is not final: part of your work awaits a mark.",
        "採点待ちの項目があるため、合計は未確定です。",
    ),
    "report.notes": ("About your file", "提出ファイルについて"),
    "report.unreadable": (
        "Your submission could not be read, so it has no grade yet.",
        "提出物を読み込めなかったため、まだ成績は付いていません。",
    ),
    "report.due": ("Due: {due}.", "提出期限: {due}。"),
    "report.extended": ("Due, with your extension: {due}.", "提出期限(延長後): {due}。"),
    "report.submitted": ("Handed in: {time}.", "提出日時: {time}。"),
    "report.late": (
        "Days late (a started day counts): {days}. That is {percent}% off, or {points} points.",
        "{days} 日の遅れ(端数は切り上げ)のため、{percent}%({points} 点)の減点です。",
    ),
    "report.marked-late": (
        "The LMS marked this as late without a time, so it counts as one day.",
        "LMS で遅延提出とされていますが、時刻が分からないため 1 日として扱いました。",
    ),
}
