//! PowerShell's own parser reads texts, without running them, and must find the commands we find.

use handrail_core::Dialect;
use test_support::{Sandbox, run, tool};

use crate::read;
use crate::texts::POWERSHELL;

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
    let result = run(&mut pwsh, serde_json::to_string(POWERSHELL).unwrap());
    let real: Vec<(bool, Vec<String>)> =
        serde_json::from_str(&result.stdout).unwrap_or_else(|_| panic!("{result:?}"));
    assert_eq!(real.len(), POWERSHELL.len());

    let mut wrong = Vec::new();
    for (text, (has_errors, real)) in POWERSHELL.iter().zip(real) {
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
