//! The spellings of paths that only Windows has.

use std::borrow::Cow;

use handrail_core::{Dialect, Mount};
use handrail_shell::{Hole, HoleKind, Word};

/// The sort of system that a call runs on. The policy is given it, so either can be tested anywhere.
///
/// macOS needs no value of its own: its folders are known everywhere, and [`crate::Machine::resolve`]
/// tells how a name is spelled on a disk that ignores case.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Platform {
    /// Linux, macOS and their kin.
    #[default]
    Unix,
    /// Windows, where bash is Git Bash.
    Windows,
}

impl Platform {
    /// The system that this program was built for.
    pub const NATIVE: Self = if cfg!(windows) { Self::Windows } else { Self::Unix };

    /// A path with its start as Windows means it: `/c/Users` is `C:/Users`, and `$APPDATA` lies in the home folder.
    pub(crate) fn translate(self, path: &Word, dialect: Dialect) -> Cow<'_, Word> {
        let is_git_bash = self == Self::Windows && dialect == Dialect::Bash;
        let start = match path.holes.first() {
            Some(Hole { range, kind: HoleKind::Variable { name, .. } })
                if range.start == 0 && (is_git_bash || dialect != Dialect::Bash) =>
            {
                folder_of_variable(name).map(|folder| (folder, range.end))
            }
            _ if is_git_bash => mount(&path.text),
            _ => None,
        };
        let Some((mut translated, length)) = start else { return Cow::Borrowed(path) };
        translated.push(&path.slice(length..path.text.len()));
        // Git Bash's programs take a backslash as a separator, and the variables' values have them.
        translated.text = translated.text.replace('\\', "/");
        Cow::Owned(translated)
    }
}

fn folder_of_variable(name: &str) -> Option<Word> {
    match name {
        "TEMP" | "TMP" => Some(under(HoleKind::TempFolder, "")),
        "APPDATA" => Some(under(HoleKind::Home, "/AppData/Roaming")),
        "LOCALAPPDATA" => Some(under(HoleKind::Home, "/AppData/Local")),
        _ => None,
    }
}

/// The folder that Git Bash mounts at the start of `path`, and the length of that start.
fn mount(path: &str) -> Option<(Word, usize)> {
    let (mount, rest) = Mount::split(path)?;
    let folder = match mount {
        Mount::Temp => under(HoleKind::TempFolder, ""),
        Mount::Drive(letter) => Word::literal(format!("{letter}:")),
    };
    Some((folder, path.len() - rest.len()))
}

fn under(folder: HoleKind, rest: &str) -> Word {
    Word { text: format!("~{rest}"), ..Word::hole(folder, "~") }
}
