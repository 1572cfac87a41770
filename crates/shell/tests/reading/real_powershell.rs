//! PowerShell's own parser reads texts, without running them, and must find the commands we find.

use handrail_core::Dialect;
use test_support::{Sandbox, run, tool};

use crate::render::read;

/// For each text: whether it has errors, and each command's elements, `?` where not constant.
const PARSE: &str = r"
using namespace System.Management.Automation.Language
$results = foreach ($text in [Console]::In.ReadToEnd() | ConvertFrom-Json) {
    $errors = $null
    $tree = [Parser]::ParseInput($text, [ref]$null, [ref]$errors)
    $commands = foreach ($command in $tree.FindAll({ $args[0] -is [CommandAst] }, $true) | Sort-Object { $_.Extent.StartOffset }) {
        $elements = $command.CommandElements | % { if ($_ -is [ArrayLiteralAst]) { $_.Elements } else { $_ } }
        ($elements | % {
            if ($_ -is [StringConstantExpressionAst]) { $_.Value }
            elseif ($_ -is [CommandParameterAst] -or $_ -is [ConstantExpressionAst]) { $_.Extent.Text }
            else { '?' }
        }) -join '|'
    }
    , @(($errors.Count -gt 0), @($commands))
}
ConvertTo-Json @($results) -Depth 4 -EscapeHandling EscapeNonAscii
";

pub const TEXTS: &[&str] = &[
    r"./run.ps1 -Size 1MB; 7z x a.zip; ..\b.exe; git stash show 'stash@{0}'",
    r#"& "C:\Program Files\nodejs\npm.cmd" run dev 2>&1 | Tee-Object log"#,
    r"Remove-Item $env:TEMP\x, b -Recurse -Confirm:$false",
    "a `\n  -b 'c''d' \"e`tf\"\"\" g`;h a>b a#b x'y z'w # c",
    "a 'b'c “d e” ‘f’",
    "a |\n b\n | c && d ||\n e &",
    "$x = a 1; $y += (b 2).Length; [int]$z = c 3; $m, $n = d 4; $o.p = e 5",
    "$v = $w ?? (a); $u = $t ? (b) : (c); -not (d); !(e)",
    "a \"x $(b \"y $(c)\") z\" @(d; e) (f)[0]",
    "$h = @{ a = b 1; 'c' = { d }\n e = @{ f = (g) } }; i @h",
    "if (a) { b }\nelseif (c) { d } else { e }",
    "foreach ($i in a) { b $i }; for ($i = 0; $i -lt (c); $i++) { d }",
    ":outer while (a) { do { b } while (c) }",
    "switch -Regex (a) { 'x' { b } { c } { d } default { e } }",
    "try { a } catch [IO.IOException], [Exception] { b } catch { c } finally { d }",
    "[CmdletBinding()]\nparam([Parameter(Mandatory)][string]$a = (b), [switch]$c)\nd",
    "a | Where-Object { $_.x -eq 1 -and (b) } | ForEach-Object { c $_.y } | % z",
    "$s = @\"\n\"$(a)\" '\n\"@\nb @'\n$(c)\n'@",
    "(a).Where({ b }).Count; $x[(c)]; 1..3 | d",
    "<# a\n#> b; $r = if (c) { d } else { e }",
    "a 'b",
    "if (a) { b",
    "a; }",
];

#[test]
fn we_find_the_commands_that_powershell_finds() {
    let sandbox = Sandbox::default();
    let mut pwsh = sandbox.command(tool("pwsh/env/bin/pwsh"));
    pwsh.envs([
        ("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1"),
        ("POWERSHELL_TELEMETRY_OPTOUT", "1"),
    ])
    .envs([("POWERSHELL_UPDATECHECK", "Off"), ("LANG", "C.UTF-8")])
    .args(["-NoProfile", "-NonInteractive", "-File"])
    .arg(sandbox.write("parse.ps1", PARSE));
    let result = run(&mut pwsh, serde_json::to_string(TEXTS).unwrap());
    let real: Vec<(bool, Vec<String>)> =
        serde_json::from_str(&result.stdout).unwrap_or_else(|_| panic!("{result:?}"));
    assert_eq!(real.len(), TEXTS.len());

    let mut wrong = Vec::new();
    for (text, (has_errors, real)) in TEXTS.iter().zip(real) {
        let mut script = read(text, Dialect::PowerShell);
        script.invocations.sort_by_key(|it| it.span.start);
        let ours: Vec<Vec<&str>> = script
            .invocations
            .iter()
            .map(|it| it.words.iter().map(|it| &*it.text).collect())
            .collect();
        let agree = |(ours, real): (&Vec<&str>, &String)| {
            ours.len() == real.split('|').count()
                && ours.iter().zip(real.split('|')).all(|(ours, real)| real == "?" || *ours == real)
        };
        let same = ours.len() == real.len() && ours.iter().zip(&real).all(agree);
        if has_errors == script.problems.is_empty() || !has_errors && !same {
            wrong.push(format!(
                "{text:?}\n  pwsh {real:?} {has_errors}\n  ours {ours:?} {:?}",
                script.problems
            ));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}
