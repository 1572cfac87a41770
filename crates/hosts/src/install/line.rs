//! The command line in a host's settings, which a shell reads.

use crate::Host;

/// The line that runs `binary` as the hook of `host`.
pub fn hook(binary: &str, host: Host) -> String {
    // Every shell on Windows takes forward slashes, and Git Bash would eat backslashes.
    let binary = if cfg!(windows) { binary.replace('\\', "/") } else { binary.to_owned() };
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/._-+:@".contains(c);
    if binary.chars().all(is_plain) {
        format!("{binary} hook {host}")
    } else if cfg!(windows) {
        format!("& '{}' hook {host}", binary.replace('\'', "''"))
    } else {
        // Gemini CLI expands `$NAME` in its settings, even between quotes.
        format!("'{}' hook {host}", binary.replace('\'', r"'\''").replace('$', "$''"))
    }
}

/// The program and arguments of `line`.
pub fn words(line: &str) -> Vec<String> {
    shell_words::split(line.strip_prefix("& ").unwrap_or(line)).unwrap_or_default()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn any_path_is_read_back_as_it_was() {
        for path in ["/usr/bin/handrail", r#"/a b/it's "$HOME" `x` \é;#/handrail"#] {
            assert_eq!(words(&hook(path, "gemini".parse().unwrap())), [path, "hook", "gemini"]);
        }
    }
}
