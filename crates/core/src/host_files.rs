use std::path::PathBuf;

/// The files of one agent host on which Handrail's place in it depends.
///
/// Patterns are relative to the host's folder. `*` matches any text, and `{a,b}` either of two.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HostFiles {
    /// The usual path of the host's folder, below a home folder or a project.
    pub folder: &'static str,
    /// Where a variable has moved the folder to.
    pub moved_to: Option<PathBuf>,
    /// Patterns for the files and folders that are wholly Handrail's.
    pub installed: &'static [&'static str],
    /// Patterns for the settings that can hold Handrail's hooks, or turn them off.
    pub settings: &'static [&'static str],
    /// The words, besides Handrail's name, which show that those settings keep its hooks running.
    pub marks: &'static [&'static str],
    /// The words by which those settings turn hooks off.
    pub switches: &'static [&'static str],
}
