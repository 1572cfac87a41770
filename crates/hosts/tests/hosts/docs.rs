//! Keeps the tables of `docs/hosts.md` current. `UPDATE_DOCS=1` rewrites them.

use std::{env, fs};

use handrail_hosts::{Host, Mechanism, Profile, Replacing, ToolKind};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/hosts.md");
const BEGIN: &str = "<!-- Generated from the profiles in crates/hosts/src/hosts. -->\n";
const END: &str = "<!-- End of the generated part. -->\n";

type Column = (&'static str, fn(&Profile) -> String);

const ABILITIES: [Column; 6] = [
    ("Name in commands", |it| code(Some(it.name))),
    ("Runs Handrail as", |it| {
        match it.mechanism {
            Mechanism::Command => "a command hook",
            Mechanism::Plugin => "a plugin",
        }
        .into()
    }),
    ("Asks you", |it| it.asks.unwrap_or("no").into()),
    ("Masks a result", |it| {
        match it.replaces {
            Replacing::Always => "yes",
            Replacing::Successes => "unless the call failed",
            Replacing::ExceptToolErrors => "unless the tool itself failed",
            Replacing::McpOnly => "of MCP tools only",
            Replacing::AsError => "as an error text",
        }
        .into()
    }),
    ("Ends a turn", |it| yes(it.ends_turn)),
    ("Makes the agent continue", |it| yes(it.forces_continuation)),
];

const SHELLS: [Column; 7] = [
    ("Standard input", |it| {
        let exception =
            if it.shell.redirect_opens_stdin { "; `open` on a line with `<`" } else { "" };
        format!("`{:?}`{exception}", it.shell.stdin).to_lowercase()
    }),
    ("Git can open an editor", |it| yes(!it.shell.git_editor_disabled)),
    ("Pagers can start", |it| yes(!it.shell.pager_disabled)),
    ("Hands back a running command", |it| yes(it.shell.returns_while_running)),
    ("`command &` holds the call", |it| yes(it.shell.job_holds_output)),
    ("Background argument", |it| code(it.shell.background_argument)),
    ("Timeout argument", |it| code(it.shell.timeout_argument)),
];

const TOOLS: [Column; 8] = [
    ("Runs a command", |it| {
        tools(it, |kind| matches!(kind, ToolKind::Shell(_) | ToolKind::BackgroundShell))
    }),
    ("Reads a file", |it| tools(it, |kind| matches!(kind, ToolKind::Read | ToolKind::Editor))),
    ("Searches files", |it| tools(it, |kind| kind == ToolKind::Grep)),
    ("Lists files", |it| tools(it, |kind| kind == ToolKind::List)),
    ("Writes a file", |it| tools(it, |kind| matches!(kind, ToolKind::Write | ToolKind::Editor))),
    ("Edits files", |it| {
        tools(it, |kind| {
            matches!(kind, ToolKind::Edit | ToolKind::Patch | ToolKind::Delete | ToolKind::Editor)
        })
    }),
    ("Starts a sub-agent", |it| tools(it, |kind| kind == ToolKind::Agent)),
    ("Watches a job", |it| tools(it, |kind| kind == ToolKind::Job)),
];

fn yes(fact: bool) -> String {
    if fact { "yes" } else { "no" }.into()
}

fn code(text: Option<&str>) -> String {
    text.map_or_else(|| "none".into(), |text| format!("`{text}`"))
}

fn tools(profile: &Profile, is_wanted: fn(ToolKind) -> bool) -> String {
    let wanted = profile.tools.iter().filter(|(_, kind)| is_wanted(*kind));
    wanted.map(|(name, _)| code(Some(name))).collect::<Vec<_>>().join(", ")
}

/// A table with a row for each host.
fn table(columns: &[Column]) -> String {
    let line = |first: &str, cells: Vec<String>| format!("| {first} | {} |\n", cells.join(" | "));
    let head = line("Host", columns.iter().map(|(label, _)| (*label).into()).collect());
    let rule = "|---".repeat(columns.len() + 1) + "|\n";
    let rows = Host::ALL.iter().map(|host| {
        line(host.title(), columns.iter().map(|(_, cell)| cell(host.profile())).collect())
    });
    [head, rule].into_iter().chain(rows).collect()
}

#[test]
fn the_page_shows_the_table() {
    let page = fs::read_to_string(PAGE).unwrap();
    let (before, rest) = page.split_once(BEGIN).unwrap();
    let (_, after) = rest.split_once(END).unwrap();
    let tables = [table(&ABILITIES), table(&SHELLS), table(&TOOLS)];
    let current = format!("{before}{BEGIN}\n{}\n{END}{after}", tables.join("\n"));
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(PAGE, &current).unwrap();
    } else {
        assert!(page == current, "docs/hosts.md is out of date; run this test with UPDATE_DOCS=1");
    }
}
