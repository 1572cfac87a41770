//! The offer, on installing the SSH server, to make aliases from `~/.ssh/config` reachable.
//!
//! Only a person at a terminal can pick them. There is no flag for it, which an agent could pass.

use std::path::{Path, PathBuf};
use std::{fs, io};

use handrail_runtime::ConfigFile;
use serde_json::{Map, Value, json};

use crate::control::change_config;

/// How deep `ssh` follows `Include`.
const MAX_DEPTH: usize = 16;

/// Asks which aliases to add to the config.
pub fn offer(home: &Path, config: &Path, can_ask: bool) -> anyhow::Result<()> {
    let config = ConfigFile::read(config)?;
    let settings = config.to_json()?;
    let mut offered = Aliases::find(home);
    offered.retain(|alias| !is_configured(&settings["ssh"]["hosts"], alias));
    if offered.is_empty() {
        return Ok(());
    }
    if !can_ask {
        println!(
            "\nTo let the agent reach aliases from ~/.ssh/config, run `handrail install --mcp` in a \
             terminal and pick them."
        );
        return Ok(());
    }
    let picked = ask(&offered)?;
    if picked.is_empty() {
        return Ok(());
    }
    let hosts: Map<String, Value> =
        picked.iter().map(|&alias| (alias.to_owned(), json!({"host": alias}))).collect();
    change_config(&json!({"ssh": {"hosts": hosts}}))?;
    println!("Added {} to {}.", picked.join(", "), config.path.display());
    Ok(())
}

fn is_configured(hosts: &Value, alias: &str) -> bool {
    hosts.as_object().is_some_and(|hosts| {
        hosts.iter().any(|(name, settings)| name == alias || settings["host"] == alias)
    })
}

fn ask(offered: &[String]) -> io::Result<Vec<&str>> {
    eprintln!("\n~/.ssh/config names these hosts, which the agent cannot reach:");
    for (number, alias) in (1..).zip(offered) {
        eprintln!("{number:4}  {alias}");
    }
    loop {
        eprint!("Which may it reach? Give names or numbers, or nothing for none: ");
        let mut answer = String::new();
        io::stdin().read_line(&mut answer)?;
        let words = answer.split(|it: char| it == ',' || it.is_whitespace());
        let picks =
            words.filter(|word| !word.is_empty()).map(|word| pick(offered, word).ok_or(word));
        match picks.collect() {
            Ok(picked) => return Ok(picked),
            Err(word) => eprintln!("{word:?} is not in the list."),
        }
    }
}

fn pick<'a>(offered: &'a [String], word: &str) -> Option<&'a str> {
    let by_number = || offered.get(word.parse::<usize>().ok()?.checked_sub(1)?);
    offered.iter().find(|alias| *alias == word).or_else(by_number).map(String::as_str)
}

/// The names that OpenSSH's configuration gives to single hosts. `ssh -G` can evaluate a name, but
/// nothing in OpenSSH lists them.
struct Aliases {
    home: PathBuf,
    names: Vec<String>,
    /// Those read so far.
    files: Vec<PathBuf>,
}

impl Aliases {
    fn find(home: &Path) -> Vec<String> {
        let mut aliases = Self { home: home.into(), names: Vec::new(), files: Vec::new() };
        aliases.read(&home.join(".ssh").join("config"), 0);
        aliases.names
    }

    fn read(&mut self, file: &Path, depth: usize) {
        if depth > MAX_DEPTH || self.files.iter().any(|read| read == file) {
            return;
        }
        self.files.push(file.to_owned());
        let Ok(bytes) = fs::read(file) else { return };
        for line in String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').lines() {
            let is_separator = |it: char| it == '=' || it.is_whitespace();
            let Some((keyword, rest)) = line.trim().split_once(is_separator) else { continue };
            let words = words(rest.trim_start_matches(is_separator));
            if keyword.eq_ignore_ascii_case("host") {
                for word in words {
                    if is_alias(word) && !self.names.iter().any(|name| name == word) {
                        self.names.push(word.to_owned());
                    }
                }
            } else if keyword.eq_ignore_ascii_case("include") {
                for pattern in words {
                    for included in self.matching_files(pattern) {
                        self.read(&included, depth + 1);
                    }
                }
            }
        }
    }

    fn matching_files(&self, pattern: &str) -> Vec<PathBuf> {
        let (start, rest) = match pattern.strip_prefix("~/") {
            Some(rest) => (self.home.clone(), rest),
            None => (self.home.join(".ssh"), pattern),
        };
        let mut paths = vec![start];
        for part in Path::new(rest).components() {
            let part = part.as_os_str().to_string_lossy();
            paths = paths.iter().flat_map(|folder| matching_children(folder, &part)).collect();
        }
        paths
    }
}

fn matching_children(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    if !pattern.contains(['*', '?']) {
        return vec![folder.join(pattern)];
    }
    let matches = |name: &str| {
        let fits = |wanted, found| wanted == b'?' || wanted == found;
        handrail_wildcard::matches_by(pattern.as_bytes(), name.as_bytes(), fits)
            && (!name.starts_with('.') || pattern.starts_with('.'))
    };
    let children = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = children
        .filter(|child| matches(&child.file_name().to_string_lossy()))
        .map(|child| child.path())
        .collect();
    paths.sort();
    paths
}

/// The words of a line, up to a comment. Quotes group, and a backslash is a Windows path's own.
fn words(mut rest: &str) -> Vec<&str> {
    let mut words = Vec::new();
    while let Some(first) = rest.chars().next().filter(|&first| first != '#') {
        let split = match first {
            '"' | '\'' => rest[1..].split_once(first),
            _ => rest.split_once(char::is_whitespace),
        };
        let (word, after) = split.unwrap_or((rest, ""));
        words.push(word);
        rest = after.trim_start();
    }
    words
}

/// Whether it names one host, rather than being a pattern.
fn is_alias(word: &str) -> bool {
    let is_plain = |it: char| it.is_alphanumeric() || "._-+:@".contains(it);
    !word.is_empty() && !word.starts_with('-') && word.chars().all(is_plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn aliases_are_found_in_files_as_people_write_them() {
        let home = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| {
            let path = home.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        };
        write(
            ".ssh/config",
            "\u{feff}HOST=web \"db\" # not this\r\n  HostName other\r\nHost * !gate *.corp web\r\n\
             # Host old\r\nInclude conf.d/* \"~/my files/more\" config absent\r\nMatch host matched\r\n",
        );
        write(".ssh/conf.d/b", "\thost = second");
        write(".ssh/conf.d/a", "Host first");
        write(".ssh/conf.d/.a.swp", "Host hidden");
        write("my files/more", "Host 10.0.0.5");
        assert_eq!(Aliases::find(home.path()), ["web", "db", "first", "second", "10.0.0.5"]);
    }
}
