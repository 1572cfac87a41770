//! The paths that an agent sees on Windows, where its shell is Git Bash.

use std::env::temp_dir;

use handrail_core::Mount;

/// A local `path` as this system spells it. On Windows, `/c/Users` becomes `C:/Users`, and `/tmp`
/// the temporary folder. Every other path stays as it is.
pub fn native_path(path: &str) -> String {
    if cfg!(windows)
        && let Some(translated) = translate(path, &temp_dir().to_string_lossy())
    {
        return translated;
    }
    path.to_owned()
}

/// `None` unless `path` starts at a folder that Git Bash mounts.
fn translate(path: &str, temp_folder: &str) -> Option<String> {
    let (mount, rest) = Mount::split(path)?;
    let folder = match mount {
        Mount::Temp => temp_folder.replace('\\', "/"),
        Mount::Drive(letter) => format!("{letter}:"),
    };
    Some(format!("{}/{}", folder.trim_end_matches('/'), rest.get(1..).unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drives_and_the_temporary_folder_are_translated() {
        for (path, expected) in [
            ("/c/Users/me/app", Some("C:/Users/me/app")),
            ("/D/a b/", Some("D:/a b/")),
            (r"/c\Users", Some("C:/Users")),
            // `C:` alone would be the working folder on that drive.
            ("/c", Some("C:/")),
            ("/cygdrive/e/data", Some("E:/data")),
            ("/tmp/out.tar", Some("C:/Temp/out.tar")),
            ("/cache/x", None),
            ("/1/x", None),
            ("//c/share", None),
            ("c/x", None),
            (r"C:\c\x", None),
        ] {
            assert_eq!(translate(path, r"C:\Temp\").as_deref(), expected, "{path}");
        }
    }

    #[test]
    fn only_windows_translates() {
        assert_eq!(native_path("/c/x"), if cfg!(windows) { "C:/x" } else { "/c/x" });
    }
}
