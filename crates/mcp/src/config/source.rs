//! The hosts that a server file or the flags name, in place of those in `config.toml`.

use std::path::{Path, PathBuf};

use handrail_guard::config::ssh::{Ssh, Table, UnknownKeys, named_tables, set, table};
use handrail_runtime::Runtime;
use serde_json::Value;

use super::{DEFAULT_CONNECTION, expand_home};
use crate::flags::{self, Flags};

const GLOBAL: &str = "$global";

/// Tables whose keys have yet to be read.
#[derive(Default)]
struct Tables {
    global: Table,
    hosts: Vec<(String, Table)>,
    /// The server file, with links resolved.
    file: Option<PathBuf>,
}

/// `runtime` with the hosts of the flags, if they name a host or a server file.
pub fn apply_flags(
    runtime: Runtime,
    flags: &Flags,
    warn: &mut dyn FnMut(&str),
) -> Result<Runtime, String> {
    let mut tables = flags.config_file.as_deref().map(server_file).transpose()?.unwrap_or_default();
    if tables.hosts.is_empty() {
        for spec in &flags.ssh {
            let table = read_spec(spec)?;
            tables.hosts.push((name_of(&table), table));
        }
    } else if !flags.ssh.is_empty() {
        warn("--ssh is not used, because --config-file names the hosts");
    }
    let single_host = &flags.single_host;
    if tables.hosts.is_empty() && single_host.contains_key("host") {
        if single_host.contains_key("password") || single_host.contains_key("passphrase") {
            warn(
                "other users of this machine can see a password or passphrase that is given as a flag",
            );
        }
        tables.hosts.push((DEFAULT_CONNECTION.to_owned(), single_host.clone()));
    } else {
        report_unused(single_host, warn)?;
    }
    if tables.hosts.is_empty() && tables.file.is_none() {
        return Ok(runtime);
    }
    let ssh = Ssh::from_tables(GLOBAL, tables.global, tables.hosts, &mut UnknownKeys::Warn(warn))?;
    let any_permissions =
        flags.allow_insecure_config_perms || ssh.server.allow_insecure_config_perms.or(false);
    if let Some(file) = &tables.file
        && !any_permissions
    {
        require_private(file)?;
    }
    Ok(runtime.with_ssh(ssh, tables.file))
}

/// A limit that would be lost is an error, and any other single-host flag a warning.
fn report_unused(single_host: &Table, warn: &mut dyn FnMut(&str)) -> Result<(), String> {
    for key in single_host.keys() {
        let problem = format!("--{} applies only to a host given by --host", flags::flag_for(key));
        if flags::is_limit(key) {
            return Err(format!("{problem}; set `{key}` on the connections instead"));
        }
        warn(&problem);
    }
    Ok(())
}

fn server_file(path: &Path) -> Result<Tables, String> {
    let path = path.to_str().map_or_else(|| path.to_owned(), expand_home);
    let unreadable = |cause: String| format!("cannot read {}: {cause}", path.display());
    let text = std::fs::read_to_string(&path).map_err(|error| unreadable(error.to_string()))?;
    let document = serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
        unreadable(format!("it is not JSON (no comments, no trailing commas): {error}"))
    })?;
    let file = Some(path.canonicalize().map_err(|error| unreadable(error.to_string()))?);
    let mut tables = Tables { file, ..Tables::default() };
    match document {
        Value::Object(mut entries) => {
            if let Some(global) = entries.remove(GLOBAL) {
                tables.global = table(GLOBAL, global)?;
            }
            tables.hosts = named_tables(entries)?;
        }
        Value::Array(entries) => {
            for (number, entry) in (1..).zip(entries) {
                let entry = table(&format!("entry {number}"), entry)?;
                if !entry.get("name").is_some_and(Value::is_string) {
                    return Err(unreadable(format!("entry {number} has no `name`")));
                }
                tables.hosts.push((name_of(&entry), entry));
            }
        }
        _ => return Err(unreadable("it must hold an object or an array of connections".into())),
    }
    Ok(tables)
}

fn name_of(table: &Table) -> String {
    table.get("name").and_then(Value::as_str).unwrap_or(DEFAULT_CONNECTION).to_owned()
}

/// The value of one `--ssh`. Messages never quote it, since it may hold a password.
fn read_spec(spec: &str) -> Result<Table, String> {
    if spec.trim_start().starts_with('{') {
        return serde_json::from_str(spec).map_err(|error| format!("--ssh is not JSON: {error}"));
    }
    let mut table = Table::new();
    for pair in spec.split(',').filter(|pair| !pair.trim().is_empty()) {
        let (key, value) = pair
            .split_once('=')
            .ok_or("--ssh takes key=value pairs; for a value with a comma, pass a JSON object")?;
        set(&mut table, key.trim(), value.trim().into());
    }
    Ok(table)
}

/// Refuses a server file that other users could read or replace.
fn require_private(file: &Path) -> Result<(), String> {
    let Some(open) = file.ancestors().take(2).find(|path| is_open_to_others(path)) else {
        return Ok(());
    };
    Err(format!(
        "other users have access to {0}: run `chmod go-rwx {0}`, or pass --allow-insecure-config-perms",
        open.display()
    ))
}

#[cfg(unix)]
fn is_open_to_others(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    path.metadata().is_ok_and(|metadata| metadata.mode() & 0o077 != 0)
}

/// Access lists are not examined.
#[cfg(not(unix))]
fn is_open_to_others(_: &Path) -> bool {
    false
}
