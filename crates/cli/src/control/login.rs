//! `handrail login` and `logout`.

use std::{env, io};

use anyhow::{Context, ensure};
use handrail_runtime::{KEY_VARIABLE, KeyFile, Paths, Runtime};

use super::has_terminal;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Taken only to refuse it without printing it, as a usage error would
    #[arg(hide = true)]
    key: Option<String>,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<String> {
        ensure!(
            self.key.is_none(),
            "a key given as an argument stays in the shell's history; run `handrail login` alone, or pipe the key in"
        );
        let runtime = Runtime::open()?;
        let key = if has_terminal() {
            dialoguer::Password::new()
                .with_prompt("Jev API key")
                .allow_empty_password(true)
                .report(false)
                .interact()?
        } else {
            io::read_to_string(io::stdin()).context("cannot read the key")?
        };
        runtime.login(&key).context("nothing was saved")?;
        Ok(match runtime.config().judge.enabled {
            Some(false) => "The key works and is saved, but `judge.enabled = false` keeps the judge off.",
            _ => "The key works and is saved. Redacted excerpts of calls and results are now sent to the judge.",
        }
        .into())
    }
}

pub fn logout() -> anyhow::Result<String> {
    let deleted = KeyFile::new(&Paths::from_env()?).delete()?;
    let done = if deleted { "The saved key is deleted." } else { "No key was saved." };
    let judge = match Runtime::open().map(|runtime| runtime.judge_is_on()) {
        Err(_) => String::new(),
        Ok(false) => "The judge is off.".into(),
        Ok(true) if env::var_os(KEY_VARIABLE).is_some() => {
            format!("`judge.enabled` keeps the judge on, with the key in {KEY_VARIABLE}.")
        }
        Ok(true) => "`judge.enabled` keeps the judge on, with no key.".into(),
    };
    Ok(format!("{done} {judge}"))
}
