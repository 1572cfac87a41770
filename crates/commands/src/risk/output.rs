//! How likely a line is to print a secret, for hosts on which masking its output has a price.

use std::path::Path;

use handrail_core::SecretOutput;
use handrail_programs::{Trait, matches};

use super::exposure;
use crate::disk::{Disk, file_name};
use crate::line::{CommandLine, FileEffect, Step, Verb};
use crate::names::is_credential_name;

/// A line that shows more files than this is not searched.
const MAX_SEARCHED_FILES: usize = 32;

impl CommandLine<'_> {
    /// What the line's text, and the files that it shows, say about its output.
    pub fn secret_output(&self) -> SecretOutput {
        if self.steps.iter().any(|step| self.handles_secrets(step)) {
            SecretOutput::Likely
        } else if self.is_read_only() && !self.call.command.contains(['$', '`']) {
            SecretOutput::Unlikely
        } else {
            SecretOutput::Possible
        }
    }

    fn handles_secrets(&self, step: &Step) -> bool {
        let prints_variables = !step.is_wrapper && matches("{env,printenv}", &step.name);
        let echoes_variable = step.is(Trait::Echoes) && step.holes().next().is_some();
        // As `source .env` and `--env-file .env` do.
        let loads_credentials = (matches("{.,source}", &step.name) || !step.is_read_only())
            && step.words.iter().any(|word| step.context.locate(word).is_credential());
        if prints_variables || echoes_variable || loads_credentials {
            return true;
        }
        let Some(disk) = self.disk(&step.context) else { return false };
        let mut shown = step.effects.iter().filter(|effect| effect.verb == Verb::Show);
        shown.any(|effect| shows_secret(disk, step, effect))
    }
}

fn shows_secret(disk: Disk<'_>, step: &Step, effect: &FileEffect) -> bool {
    let paths = disk.paths(&effect.target);
    if paths.len() > MAX_SEARCHED_FILES
        || exposure::is_secret(effect.target.on(Some(disk)), effect.recursive)
    {
        return true;
    }
    // Ripgrep leaves out hidden and ignored files.
    if effect.recursive && step.name != "rg" && paths.iter().any(|it| has_credential_file(disk, it))
    {
        return true;
    }
    let contents: Vec<_> = paths.iter().filter_map(|path| disk.machine.read(path)).collect();
    if contents.is_empty() {
        return false;
    }
    let redactor = disk.machine.redactor(disk.cwd);
    contents.iter().any(|content| redactor.text(content).known.is_some())
}

fn has_credential_file(disk: Disk<'_>, folder: &Path) -> bool {
    let paths = disk.machine.list(folder).unwrap_or_default();
    paths.iter().any(|path| is_credential_name(&file_name(path)))
}
