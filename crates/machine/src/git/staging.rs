//! What would go into a commit, and what is in the last one.

use std::path::{Path, PathBuf};

use handrail_commands::{Files, Unknown};

use super::{Repository, records};

impl Repository<'_> {
    pub fn would_add(
        &self,
        files: Files<'_>,
        untracked: bool,
        ignored: bool,
    ) -> Result<Vec<PathBuf>, Unknown> {
        let mut arguments = vec!["ls-files", "-z", "--full-name", "--modified"];
        arguments.extend(untracked.then_some("--others"));
        arguments.extend((!ignored).then_some("--exclude-standard"));
        let names = self.ask_about(files, &arguments)?;
        // A deleted file is listed as modified.
        Ok(records(&names).filter(|name| self.is_file(name)).map(|name| self.path(name)).collect())
    }

    pub fn is_ignored(&self, path: &Path) -> bool {
        let answer = self.output(self.command(&["check-ignore", "--"]).arg(path));
        answer.is_ok_and(|names| !names.is_empty())
    }

    pub fn staged(&self) -> Result<Vec<PathBuf>, Unknown> {
        let names = self.ask(&[
            "diff",
            "--cached",
            "--name-only",
            "-z",
            "--no-renames",
            "--diff-filter=AM",
        ])?;
        Ok(records(&names).map(|name| self.path(name)).collect())
    }

    pub fn committed_text(&self, path: &Path) -> Result<String, Unknown> {
        let name = path.strip_prefix(self.root).map_err(|_| Unknown::GitFailed)?;
        let object =
            format!("HEAD:{}", name.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"));
        self.ask_text(&["cat-file", "blob", &object])
    }

    pub fn committed_lines(&self, pathspecs: &[String], texts: &[&str]) -> String {
        let mut arguments =
            vec!["grep", "-F", "-I", "-h", "--no-color", "--no-textconv", "-f", "-", "HEAD", "--"];
        arguments.extend(pathspecs.iter().map(String::as_str));
        // On standard input, no other process can see them. Finding nothing is a failure to git.
        let lines =
            self.ask_with_input(&arguments, texts.join("\n").into_bytes()).unwrap_or_default();
        String::from_utf8_lossy(&lines).into_owned()
    }
}
