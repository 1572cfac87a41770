use handrail_core::Dialect::{Cmd, PowerShell};
use handrail_shell::quote;

use crate::render::{check, read};

#[test]
fn powershell_words() {
    check(
        PowerShell,
        &[
            (
                r"& 'C:\Program Files\x.exe' a,b -F:$false; . .\y.ps1",
                r"'C:\Program Files\x.exe' a b -F:$false; .\y.ps1",
            ),
            ("a 'it''s' \"x`\"y\" `\n b` c <# d #> # e", "a it's x\"y 'b c'"),
            (
                r"a $env:TEMP\x ~\y $HOME $env:UserProfile $z *.c 'd\*'",
                r"a «TempFolder $env:TEMP»\x «Home ~»\y «Home $HOME» «Home $env:UserProfile» «Any $z» «Wildcard *».c d\«Wildcard *»",
            ),
            ("$D = 'x'; $l = @('a', \"$d/b\"); rm $l ($d + '/c')", "rm a x/b x/c"),
            ("$Home = 'a'; rm $home", "rm «Home $home»"),
            ("$p = Join-Path $HOME x; rm $p", "Join-Path «Home $HOME» x >$; rm «Home $HOME»/x"),
            ("a --% $x \"b c\" ; | d", "a $x 'b c' ; >|1; d <|0"),
            ("[IO.Directory]::Delete(\"x\", $true)", "[IO.Directory]::Delete x $true"),
            ("@'\r\n$x\r\n'@ | a", "a <<$x"),
            (
                "a 2>$null >f; b *>>g; c 2>&1 | d",
                "a >file 2>null +Truncate:f; b >file 2>file +Append:g; c >|3 2>|3; d <|2",
            ),
            ("a 'b\nc", "a ' b; c; UnbalancedQuote!"),
        ],
    );
}

#[test]
fn powershell_statements() {
    check(
        PowerShell,
        &[
            ("a && b || c; d &", "a; b; c ?; d <null &"),
            (
                "sl -Path x; a; Push-Location C:\\y; popd; b",
                r"sl -Path x; a @x; Push-Location C:\y @x; popd @C:\y; b @x",
            ),
            ("if (a) { b } elseif ($x -gt 1) { c }\nelse { d }", "a; b ?; c ?; d ?"),
            ("foreach ($f in 'x','y') { rm $f }", "rm x ?; rm y ?"),
            (
                "gci | % { rm $_.FullName }",
                "gci >|2; rm «Output:gci $_» <|0 ?; % «Other { rm $_.FullName }» <|0",
            ),
            ("function F($p) { rm $p }; function G { a }; f x; F -P y", "rm x; rm y"),
            ("try { a; exit } catch { b } finally { c }; d", "a; exit; b ?; c; d"),
            ("Start-Job { a }", "a <null ? &; Start-Job «Other { a }»"),
            (
                "$j = Start-Job { a }; Wait-Job $j",
                "a <null >$ ?; Start-Job «Other { a }» >$; Wait-Job «Output:Start-Job Start-Job { a }»",
            ),
            ("while ($true) { a }", "a ?; ENDLESS"),
            ("for (;;) { a }", "a ?; ENDLESS"),
            ("do { a } until ($false)", "a; ENDLESS"),
            ("while ($true) { if (a) { break } }", "a ?; break ?"),
        ],
    );
}

#[test]
fn cmd() {
    check(
        Cmd,
        &[
            (r#"@a "b c" d^&e & f && g || h | i"#, "a 'b c' d&e; f; g; h >|4 ?; i <|3 ?"),
            (
                r"cd /d C:\My Files && del %TEMP%\* %x% 5%",
                r"cd /d C:\My Files; del «TempFolder %TEMP%»\«Wildcard *» «Any %x%» 5% @'C:\My Files'",
            ),
            ("a >NUL 2>&1 <f", "a <f >null 2>null +Read:f"),
            ("set \"D=x\"\r\nrd %d%\r\nset E=y && rd %E%", "rd x; rd «Any %E%»"),
            ("if not exist x (a) else (b) & c", "a ?; b ?; c ?"),
            ("if \"%a%\" == \"1\" b\nif %a%==1 c\nif 1 equ 2 d", "b ?; c ?; d ?"),
            ("for %%f in (a, *.c) do del \"%%~f\"", "del a ?; del «Wildcard *».c ?"),
            (
                "for /f \"delims=\" %i in ('dir /b') do rd %i",
                "dir /b >$; rd «Output:dir 'dir /b'» ?",
            ),
            ("for /l %i in (1,0,2) do a", "a ?; ENDLESS"),
            ("rem a & b\n:: c\necho (d)", "echo (d)"),
        ],
    );
}

#[test]
fn the_environment_is_set() {
    for (text, dialect) in [("$env:ci = 'true'; a", PowerShell), ("set ci=true && a", Cmd)] {
        assert_eq!(read(text, dialect).invocations[0].scope.exported("CI").unwrap().text, "true");
    }
}

#[test]
fn quoted_text_reads_back_as_one_word() {
    let alphabet: Vec<char> = "ab '\"`$%^&|;<>(){},#@=\\é‘“".chars().collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..1000 {
        let text: String =
            (0..random.usize(..6)).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
        for dialect in [handrail_core::Dialect::Bash, PowerShell, Cmd] {
            let line = format!("a {}", quote(&text, dialect));
            let words = read(&line, dialect).invocations.remove(0).words;
            assert_eq!(
                words.iter().map(|word| &*word.text).collect::<Vec<_>>(),
                ["a", &text],
                "{dialect:?} {line}"
            );
        }
    }
}
