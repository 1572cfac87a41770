//! Windows and macOS, as a disk in memory that ignores case. Its drive `C:` is the folder `/C:`.

use std::path::{Path, PathBuf};

use handrail_commands::{
    CommandLine, FileAccess, FileKind, Machine, Platform, Unknown, file_risks, hangs, risks,
};
use handrail_core::{Dialect, Effect, FileChange, Finding, ShellCall};

const HOME: &str = "/C:/Users/me";
const PROJECT: &str = "/C:/Users/me/proj";
const FILES: [(&str, &str); 6] = [
    (".bashrc", "alias l=ls"),
    ("proj/.git/HEAD", "ref: refs/heads/main"),
    ("proj/README.md", "notes"),
    ("proj/src/a.ts", "work"),
    ("proj/dist/a.js", "output"),
    ("proj/package.json", r#"{"scripts": {"wipe": "if exist src rmdir /s /q src"}}"#),
];

struct FoldingDisk(Platform);

fn paths() -> impl Iterator<Item = PathBuf> {
    FILES.iter().map(|(name, _)| Path::new(HOME).join(name))
}

/// The file or folder at `path`, as the disk spells it.
fn find(path: &Path) -> Option<PathBuf> {
    let is_same = |known: &&Path| known.as_os_str().eq_ignore_ascii_case(path);
    paths().find_map(|file| file.ancestors().find(is_same).map(Path::to_owned))
}

impl Machine for FoldingDisk {
    fn platform(&self) -> Platform {
        self.0
    }

    fn home(&self) -> Option<PathBuf> {
        Some(HOME.into())
    }

    fn temp(&self) -> Option<PathBuf> {
        Some(Path::new(HOME).join("AppData/Local/Temp"))
    }

    fn kind(&self, path: &Path) -> Option<FileKind> {
        let found = find(path)?;
        Some(if paths().any(|file| file == found) { FileKind::File } else { FileKind::Folder })
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        let (existing, mut resolved) =
            path.ancestors().find_map(|folder| Some((folder, find(folder)?))).unwrap();
        resolved.extend(path.strip_prefix(existing).unwrap());
        resolved
    }

    fn read(&self, path: &Path) -> Option<String> {
        let found = find(path)?;
        Some(FILES[paths().position(|file| file == found)?].1.to_owned())
    }

    fn list(&self, folder: &Path) -> Result<Vec<PathBuf>, Unknown> {
        let child = |file: PathBuf| {
            file.ancestors().find(|path| path.parent() == Some(folder)).map(Path::to_owned)
        };
        Ok(paths()
            .filter_map(child)
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .collect())
    }
}

fn findings(platform: Platform, dialect: Dialect, command: &str) -> Vec<Finding> {
    let call = ShellCall {
        command: command.to_owned(),
        dialect,
        cwd: Some(PROJECT.into()),
        ..ShellCall::default()
    };
    let machine = FoldingDisk(platform);
    let line = CommandLine::new(&call, &machine).unwrap();
    [hangs(&line), risks(&line)].concat()
}

/// Asserts the first rule that each command meets.
#[track_caller]
fn assert_rules(platform: Platform, dialect: Dialect, table: &[(&str, &str)]) {
    for (command, rule) in table {
        let found = findings(platform, dialect, command);
        assert_eq!(
            found.first().map_or("", |finding| &finding.rule),
            *rule,
            "{command}: {found:?}"
        );
    }
}

#[test]
fn git_bash_paths_are_windows_paths() {
    assert_rules(
        Platform::Windows,
        Dialect::Bash,
        &[
            ("cd /c/Users/me/proj && rm -rf dist", ""),
            ("rm -rf /cygdrive/c/users/ME/proj/dist 'C:\\Users\\me\\proj\\dist'", ""),
            ("cd /c/Users/me/proj && rm -rf src", "delete-files"),
            ("rm -rf /c/Users/me/AppData/Local/Temp/x \"$TEMP/x\" \"$TMP\\build1\" /tmp/y", ""),
            ("rm -rf /d", "delete-files"),
            ("echo x > /c/Users/me/.bashrc", "overwrite-file"),
            ("echo x > \"$APPDATA/handrail/config.toml\"", "guard-tamper"),
            ("ssh web 'rm -rf \"$TEMP/x\"'", "delete-files"),
        ],
    );
    assert_rules(
        Platform::Unix,
        Dialect::Bash,
        &[("rm -rf \"$TEMP/x\"", "delete-files"), ("rm -rf /c/Users/me/proj/dist", "delete-files")],
    );
}

#[test]
fn a_file_tool_takes_git_bash_paths_too() {
    let change = FileChange { path: "/c/Users/me/.bashrc".to_owned(), ..FileChange::default() };
    let found = file_risks(
        FileAccess::Write(&change),
        Some(Path::new(PROJECT)),
        &FoldingDisk(Platform::Windows),
    );
    assert_eq!(found[0].effects, [Effect::Replaces(Path::new(HOME).join(".bashrc"))]);
}

#[test]
fn windows_variables_name_their_folders() {
    assert_rules(
        Platform::Windows,
        Dialect::PowerShell,
        &[
            (
                "Set-Content \"$env:APPDATA\\handrail\\config.toml\" 'mode=\"observe\"'",
                "guard-tamper",
            ),
            ("Remove-Item -Recurse $env:localappdata\\handrail", "guard-tamper"),
            ("Remove-Item -Recurse $env:LOCALAPPDATA\\npm-cache", ""),
        ],
    );
    assert_rules(
        Platform::Windows,
        Dialect::Cmd,
        &[("del %APPDATA%\\handrail\\config.toml", "guard-tamper")],
    );
}

#[test]
fn a_name_in_another_case_is_the_file_on_disk() {
    for (command, at_stake) in
        [("rm readme.md", "README.md"), ("rm -rf Src", "src/a.ts"), ("rm -rf .Git", ".git")]
    {
        let found = findings(Platform::Unix, Dialect::Bash, command);
        assert_eq!(found[0].effects, [Effect::Deletes(Path::new(PROJECT).join(at_stake))]);
    }
}

#[test]
fn windows_has_its_own_ping_and_runs_package_scripts_with_cmd() {
    let on_windows = [
        ("ping example.com", ""),
        ("ping -t example.com", "follow"),
        ("npm run wipe", "delete-files"),
    ];
    assert_rules(Platform::Windows, Dialect::Bash, &on_windows);
    assert_rules(
        Platform::Unix,
        Dialect::Bash,
        &[("ping example.com", "follow"), ("rm -rf /private/var/tmp/x", "")],
    );
}
