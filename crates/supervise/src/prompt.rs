//! Telling a question from other output.

/// Whether `output` ends in an unfinished line that looks like a question.
pub fn ends_in_prompt(output: &[u8]) -> bool {
    let line = output.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
    let text = line.trim_ascii();
    if text.is_empty() || text.ends_with(b"..") {
        return false;
    }
    line.last().is_some_and(|last| b" :?>])$#".contains(last))
        || ["：", "？"].iter().any(|mark| line.ends_with(mark.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::ends_in_prompt;

    #[test]
    fn prompts() {
        for prompt in ["Name: ", "done\nContinue? [y/N]", ">>> ", "Your name ", "密码："] {
            assert!(ends_in_prompt(prompt.as_bytes()), "{prompt}");
        }
        for other in ["Results:\n", "Downloading... ", "42%", "a\n  "] {
            assert!(!ends_in_prompt(other.as_bytes()), "{other}");
        }
    }
}
