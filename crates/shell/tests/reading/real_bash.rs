//! Real bash runs texts whose only program is a marker, and must call it as we say.

use handrail_core::Dialect;
use test_support::{Sandbox, run};

use crate::render::read;

/// Prints its arguments where no redirection of the text reaches.
const MARKER: &str = r#"exec 9>&1; m() { printf '%s\n' "$(printf '<%s>' "$@")" >&9; }; "#;

pub const TEXTS: &[&str] = &[
    "m 1; m 2 && m 3\n! m 4; time m 5",
    "{ m 1; (m 2); } | cat; ((m 3); (m 4))",
    "if true; then m 1; elif m 2; then m 3; else m 4; fi",
    "case ab in b) m 1;; a?|c) m 2;; *) m 3;; esac",
    ": $(case x in x) m 1;; (y) m 2;; esac) $(echo case; m 3)",
    ": \"$(m \"a b\" ')' # )\n)\"",
    r": `m 1 \`m 2; echo\` 2>&1 >/dev/null` ",
    ": \"`m \\\"a b\\\"`\"",
    "unset a; : ${a:-${a:-${a:-${a:-${a:-${a:-${a:-${a:-${a:-${a:-$(m 1)}}}}}}}}}}",
    "a=1; : ${a:-$(m 1)} ${a:+$(m 2)} ${a/x/$(m 3)}",
    ": $(( $(m 1) + 1 )); (( $(m 2) 1 )); [[ -z $(m 3) && x =~ ^(x|y)$(m 4) ]]",
    "for ((i=0$(m 1); i<0; i++)); do :; done",
    "[[ ((a == a) || b) && ((c)) ]] && m 1; for ((;;)) do m 2; break; done",
    "cat <(m 1); : $((m 2) )",
    "cat <<E >/dev/null; m 3\n  $(m 1) '`m 2`'\nE\nm 4",
    "cat <<\\E 2>&1 | cat >/dev/null\n$(m 1)\nE\nm 2",
    "m \"$(cat <<'E'\n1) \"a\" it's `x`\nE\n)\" 2>/dev/null",
    "m a\\\nb \\\n c\\\n; m '#' a#b # c",
    r#"m $'a\tb\x41\101\u00e9\'' "\a\$\"" \a "$" a$ $"b""#,
    r#"x='a  b'; m $x "$x" c${x}d ${x:+"$x"}; e=; m $e "$e" 1"#,
    r#"a=(1 "2 3"); a+=(4); m "${a[@]}" ${a[1]} "${a[*]}" ${#a[@]} $a; b=(); m x "${b[@]}""#,
    r#"set -- a "b c" d; m "$@" $# "$*"; shift; m "$1" "${@:2}" "$5""#,
    r#"p=a/b.tar.gz; m ${p%.*} ${p%%.*} ${p#*/} ${p##*.} "${p%x}"; p+=!; m $p"#,
    "m a{b,c{1..3}}d {a..c} {08..10} {3..1} {a,}x '{a,b}' {a} {1..7..3}",
    "IFS=:; x=a:b; m $x",
    "f() { local x=$1; m $x; g; return; m no; }; g() { m $x; }; x=0; f 1; m $x",
    "function f { m \"$@\"; }; for x in 1 '2 3'; do f \"$x\"; done",
    "for a in 1 2; do for b in 3 4; do m $a $b; continue 2; done; done",
    "for a in 1 2 3; do [ $a = 2 ] && break; m $a; done",
    "set -- 1 2; while [ $# -gt 0 ]; do m $1; shift; done",
    "m $(echo a b) \"$(printf '%s-%s' c d)\" $(dirname a/b/c) $(basename a/b/)",
    "export A=\"1 2\" B; declare -a c=(3 4); readonly d=$A; m \"$d\" ${c[1]}",
    "[[ ab == a* && ! ab == 'a*' ]] && m 1; [ a != a ] || m 2; test -n '' && m 3; :",
    "x=$(m 1) m 2; m 3 >/dev/null 4; 2>&1 m 5",
    "m if then } { [[ ]] done; m 1; exit; m 2",
];

#[test]
fn we_find_the_calls_that_bash_makes() {
    let sandbox = Sandbox::default();
    let mut wrong = Vec::new();
    for text in TEXTS {
        let real = run(
            sandbox
                .command("bash")
                .env("LC_ALL", "C.UTF-8")
                .arg("-c")
                .arg(format!("{MARKER}{text}")),
            "",
        )
        .stdout;
        let script = read(text, Dialect::Bash);
        let calls = script
            .invocations
            .iter()
            .filter(|it| it.words.first().is_some_and(|it| it.text == "m"));
        let ours: Vec<_> = calls
            .map(|call| {
                call.words[1..]
                    .iter()
                    .filter(|it| it.is_literal())
                    .map(|it| &*it.text)
                    .collect::<Vec<_>>()
            })
            .map(|arguments| format!("<{}>", arguments.join("><")))
            .collect();
        if ours.is_empty()
            || ours != real.lines().collect::<Vec<_>>()
            || !script.problems.is_empty()
        {
            wrong.push(format!("{text:?}\n  bash {real:?}\n  ours {ours:?} {:?}", script.problems));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}
