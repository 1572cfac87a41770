use handrail_core::Dialect::Bash;
use handrail_shell::{Scope, Word, parse};

use crate::render::{self, check, read};

#[test]
fn rare_syntax_is_no_error() {
    for text in [
        "eval a=(1 $(b)); let c=(2+3); alias d=(4)",
        "x=$(case a in a) echo esac;; b) if c; then d; fi esac)",
        "((a); b) && (((1)); c)",
    ] {
        assert_eq!(read(text, Bash).problems, [], "{text}");
    }
}

#[test]
fn streams() {
    check(
        Bash,
        &[
            ("a | b |& c", "a >|1; b <|0 >|2 2>|2; c <|1"),
            ("a >f 2>&1", "a >file 2>file +Truncate:f"),
            ("a 2>&1 >/dev/null | b", "a >null 2>|1; b <|0"),
            (
                "a &>>f; b &>/dev/null; c >&g",
                "a >file 2>file +Append:f; b >null 2>null; c >file 2>file +Truncate:g",
            ),
            ("a <&- 2>&-; b </dev/tty", "a <null 2>null; b <tty"),
            ("> f", ">file +Truncate:f"),
            ("{ a; b; } >f; c", "a >file +Truncate:f; b >file; c"),
            ("while read l; do a; done <f", "read l <f +Read:f; a <f ?"),
            ("exec >log 2>&1; a", "exec >file 2>file +Truncate:log; a >file 2>file"),
            ("exec 3<f; a <&3", "exec +Read:f; a <f"),
            ("a | b $(c)", "a >|2; c <|0 >$; b «Output:c $(c)» <|0"),
            ("a < <(b) > >(c)", "b >|2; c <|2; a <|0 >|1"),
            ("diff <(a) x", "a >|; diff «Other <(a)» x"),
            ("coproc a", "a <| >| &"),
        ],
    );
}

#[test]
fn heredocs() {
    check(
        Bash,
        &[
            ("a <<E | b\n$(c) \\$x \"\nE\nd", "c >$; a <<«Output:c $(c)» $x \"⏎ >|2; b <|1; d"),
            ("a <<'E'\n$(c) '\nE", "a <<'$(c) '⏎'"),
            ("a <<-E\n\tx\n\t\ty\n\tE\nb", "a <<x⏎y⏎; b"),
            ("a <<E\r\nx\r\nE\r\nb \\\r\n c\r\n", "a <<x⏎; b c"),
            ("a <<E; b <<F\n1\nE\n2\nF", "a <<1⏎; b <<2⏎"),
            ("a 3<<E\n1\nE", "a"),
            ("a <<<x", "a <<x⏎"),
            (
                "git commit -m \"$(cat <<'E'\n1) it's \"\nE\n)\"",
                "cat <<'1) it's \"⏎' >$; git commit -m '1) it's \"'",
            ),
            ("a $((1<<2))\nb", "a «Other $((1<<2))»; b"),
        ],
    );
}

#[test]
fn words() {
    check(
        Bash,
        &[
            ("\u{feff}r\\m 'a b' \"\" $'\\x41\\t' é # c", "rm 'a b' '' A\t é"),
            (
                "a ~ ~/x '~' $HOME $TMPDIR ${TMPDIR:-/tmp}",
                "a «Home ~» «Home ~»/x ~ «Home $HOME» «TempFolder $TMPDIR» «TempFolder ${TMPDIR:-/tmp}»",
            ),
            ("a *.c '*' \\? [ab] !(x)", "a «Wildcard *».c * ? «Wildcard [ab]» «Wildcard !(x)»"),
            ("a $x/ ${y:?} ${z:-d} $y", "a «Any $x»/ «Some ${y:?}» «Some ${z:-d}» «Some $y»"),
            ("a {1..100000} {} {x}", "a «Other {1..100000}» {} {x}"),
            ("d=$(mktemp -d); rm \"$d\"", "mktemp -d >$; rm «Output:mktemp $(mktemp -d)»"),
            (
                "find . | sort | while read -r f; do rm \"$f\"; done",
                "find . >|1; sort <|0 >|2; read -r f <|1; rm «Output:find $f» <|1 ?",
            ),
            ("for f in a *.log; do rm $f; done", "rm a ?; rm «Wildcard *».log ?"),
            ("for f in {1..40}; do rm $f; done", "rm «Some $f» ?"),
            ("f() { rm $2/; }; f \"$@\"", "rm «Any $2»/"),
            ("a[$(b)]=1; declare -A m=([k]=$(c)); d", "b >$; declare -A m; c >$; d"),
        ],
    );
}

#[test]
fn what_paths_agree_on() {
    check(
        Bash,
        &[
            ("x=1; a && x=2; b $x", "a; b 2"),
            ("x=1; a || x=2; b $x", "a; b «Some $x»"),
            ("if a; then x=1; else x=1; fi; b $x", "a; b 1"),
            ("x=1; if a; then x=2; exit; fi; b $x", "a; exit ?; b 1"),
            ("x=1; (x=2); x=3 | a; b $x", "a <|; b 1"),
            ("x=1; y=1; while a; do b $y; y=$x; x=2; done", "a; b «Some $y» ?"),
            ("i=0; while [ $i -lt 3 ]; do ((i++)); done", "[ «Some $i» -lt 3 ]"),
            (
                "cd a/b; cd ..; c; cd /x; cd -; d",
                "cd a/b; cd .. @a/b; c @a; cd /x @a; cd - @/x; d @a",
            ),
            ("pushd a; popd; b", "pushd a; popd @a; b"),
            ("if a; then cd b; fi; c", "a; cd b ?; c @«Other $PWD»"),
            ("d=$PWD; cd /x; a $d $PWD", "cd /x; a «WorkingFolder $PWD» /x @/x"),
            ("cd a || exit; b", "cd a; exit @a ?; b @a"),
            ("a; exit; b", "a; exit"),
            ("a && exit; b", "a; exit; b"),
            ("false && a; true || b; [[ -z x ]] && c; d", "false; true; d"),
            ("f() { a; }", ""),
            ("if a; then f() { b; }; else f() { c; }; fi; f", "a; b ?; c ?"),
            ("f() { a $1; }; f x >/dev/null &", "a x <null >null &"),
        ],
    );
}

#[test]
fn a_script_follows_its_arguments() {
    let text = r#"root=$(cd "$(dirname "$0")/.." && pwd)
        while [ $# -gt 1 ]; do case $1 in -v) level=2; shift;; *) shift;; esac; done
        case "${1:-serve}" in build|b) make "$root" $level;; *) serve;; esac"#;
    let scope = Scope::default().child(["/p/bin/run.sh", "-v", "build"].map(Word::literal).into());
    let script = parse(text, Bash, &scope).unwrap();
    assert_eq!(
        render::script(&script),
        "dirname /p/bin/run.sh >$; cd /p/bin/.. >$; pwd >$ @/p/bin/..; [ 2 -gt 1 ]; shift ?; [ 1 -gt 1 ]; make /p/bin/.. 2"
    );
}

#[test]
fn exports() {
    let rows = [
        ("E=x a", Some("x")),
        ("E=x; a", None),
        ("E=x b; a", None),
        ("export E=x; E=y; a", Some("y")),
        ("E=x; export E; a", Some("x")),
        ("declare -x E=x; a", Some("x")),
        ("export E=x; unset E; a", None),
        ("(export E=x); a", None),
        ("f() { local -x E=x; }; f; a", None),
        ("f() { a; }; E=x f", Some("x")),
    ];
    for (text, expected) in rows {
        let last = read(text, Bash).invocations.pop().unwrap();
        assert_eq!(last.scope.exported("E").map(|word| &*word.text), expected, "{text}");
        assert_eq!(last.scope.child(Vec::new()).exported("E"), last.scope.exported("E"));
    }
}

#[test]
fn jobs() {
    check(
        Bash,
        &[
            ("a | b &", "a <null >|1 &; b <|0 &"),
            ("a & wait", "a <null; wait"),
            ("a & fg", "a <null; fg"),
            ("a & p=$!; b & wait $p", "a <null; b <null &; wait «Some $!»"),
            ("a & b & wait %2", "a <null &; b <null; wait %2"),
            ("a & kill $!; wait", "a <null &; kill «Some $!»; wait"),
            ("a & kill -0 $!; wait", "a <null; kill -0 «Some $!»; wait"),
            ("a & disown; wait", "a <null &; disown; wait"),
            ("(a &); wait", "a <null &; wait"),
            ("x=$(a &)", "a <null >$"),
            ("x=$(a >/dev/null &)", "a <null >null &"),
        ],
    );
}

#[test]
fn endless_loops() {
    let endless = [
        "while true; do a; done",
        "while :; do a || continue; done",
        "while [ 1 ]; do a; done",
        "while ((1)); do a; done",
        "while sleep 1; do a; done",
        "until false; do a; done",
        ". lib; while true; do a; done",
        "for ((i=0;;i++)); do a; done",
        "while true; do for x in *; do break; done; done",
        "while true; do (exit); a | exit; done",
        "f() { return; }; while true; do f; done",
        "set -e; while true; do a || true; sleep 1; done",
        ":(){ :|:& };:",
    ];
    let ending = [
        "while a; do b; done",
        "while IFS= read -r l || [[ -n $l ]]; do a; done < f",
        "while true; do read l; [ -z \"$l\" ] && break; done < f",
        "while true; do a && break; done",
        "while true; do for x in *; do break 2; done; done",
        "while true; do if a; then exit; fi; done",
        "while true; do a || exec b; done",
        "while true; do a || kill $$; done",
        "die() { exit; }; while true; do a || die; done",
        "f() { while true; do a && return; done; }; f",
        "set -euo pipefail; while true; do a; done",
        "for ((i=0;i<3;i++)); do a; done",
        "go=1; while [ $go = 1 ]; do a && go=0; done",
        "f() { a || return; f; }; f",
        "f() { a && f; }; f",
        ". lib; r=; while [ -z \"$r\" ]; do ask; done",
    ];
    for (texts, count) in [(&endless[..], 1), (&ending[..], 0)] {
        for text in texts {
            assert_eq!(read(text, Bash).endless_loops.len(), count, "{text}");
        }
    }
    check(
        Bash,
        &[
            ("while :; do a; done | b", ": >|2; a >|2 ?; b <|1; ENDLESS >|2"),
            ("while :; do a; done &", ": <null &; a <null ? &; ENDLESS &"),
        ],
    );
}

#[test]
fn commands_survive_syntax_errors() {
    check(
        Bash,
        &[
            ("a; b 'c; d", "a; b 'c; d; UnbalancedQuote!"),
            ("a \"b\nc", "a \"b; c; UnbalancedQuote!"),
            ("a $(b c", "a; b c; UnbalancedQuote!"),
            ("a `b", "a; b; UnbalancedBacktick!"),
            ("a <<E\nb", "a <<b; UnterminatedHeredoc!"),
            ("a && if b; then c | d\ne", "a; b; c >|3; d <|2; e; Syntax!"),
            ("a; fi; b ) c\nd", "a; b; c; d; Syntax!"),
            ("if a; then exit; fi fi; b", "a; exit ?; b; Syntax!"),
            ("a &; for x in 1; do b $x; done", "a <null &; b 1 ?; Syntax!"),
            ("a `b\nif`", "b >$; a «Output:b `b⏎if`»; Syntax!"),
        ],
    );
}

#[test]
fn spans_point_into_the_source() {
    let text = "é=1\r\nif a  'b c' >f; then `d \\`e 1\\``; fi # x\r\nwhile :; do g & done\r\n";
    let script = read(text, Bash);
    let spans = script
        .invocations
        .iter()
        .map(|it| it.span)
        .chain([script.endless_loops[0].span, script.invocations[1].words[1].span]);
    assert_eq!(
        spans.map(|span| &text[span.start..span.end]).collect::<Vec<_>>(),
        [
            "é=1",
            "a  'b c' >f",
            "e 1",
            "d \\`e 1\\`",
            "`d \\`e 1\\``",
            ":",
            "g",
            "while :; do g & done",
            "'b c'"
        ]
    );
}

#[test]
fn input_redirections_are_noticed() {
    let texts = ["a <f", "a <<<x", "a <<E\nE", "a '<' | b >f"];
    assert_eq!(texts.map(|text| read(text, Bash).redirects_input), [true, true, true, false]);
}
