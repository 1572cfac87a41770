use std::path::PathBuf;

/// The files of one agent host on which Handrail's place in it depends.
///
/// Patterns are relative to the host's folder. In them, `*` matches any text and `{a,b}` either of two.
#[derive(Debug)]
pub struct HostFiles {
    /// The folder of its settings, below the home folder. A project may have one too.
    pub folder: &'static str,
    /// The variable that moves the folder, and the folder's path below that variable's value.
    pub moved_by: Option<(&'static str, &'static str)>,
    /// Patterns for the files and folders in it that are wholly Handrail's.
    pub installed: &'static [&'static str],
    /// Patterns for the settings in it that can hold Handrail's hooks, or turn them off.
    pub settings: &'static [&'static str],
    /// The words, besides Handrail's name, which show that those settings keep its hooks running.
    pub marks: &'static [&'static str],
    /// The words by which settings turn hooks off.
    pub switches: &'static [&'static str],
    /// The files of a project, besides `.env`, from which it sets variables for hooks.
    pub hook_variables: &'static [&'static str],
    /// The further files of a project from which it sets variables for MCP servers or commands.
    pub other_variables: &'static [&'static str],
}

impl HostFiles {
    /// For profiles to start from.
    pub const NONE: Self = Self {
        folder: "",
        moved_by: None,
        installed: &[],
        settings: &[],
        marks: &[],
        switches: &[],
        hook_variables: &[],
        other_variables: &[],
    };

    /// Where the folder has been moved to, given a way to read a variable as a path.
    pub fn moved_folder(&self, variable: impl FnOnce(&str) -> Option<PathBuf>) -> Option<PathBuf> {
        let (name, below) = self.moved_by?;
        let value = variable(name)?;
        Some(if below.is_empty() { value } else { value.join(below) })
    }
}

/// A host's files, and where they are on this machine.
#[derive(Debug)]
pub struct HostFolder {
    /// What the folder holds.
    pub files: &'static HostFiles,
    /// Where a variable has moved it to.
    pub moved_to: Option<PathBuf>,
}
