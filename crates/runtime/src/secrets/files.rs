//! Finds the credential files whose values a command may print, with few system calls.

use std::fs;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use handrail_commands::is_credential_name;

/// Below the home folder.
const USER_FILES: [&str; 24] = [
    ".aws/credentials",
    ".cache/huggingface/token",
    ".cargo/credentials.toml",
    ".claude/.credentials.json",
    ".codex/auth.json",
    ".config/gcloud/application_default_credentials.json",
    ".config/gh/hosts.yml",
    ".docker/config.json",
    ".env",
    ".gem/credentials",
    ".gemini/oauth_creds.json",
    ".git-credentials",
    ".gradle/gradle.properties",
    ".kube/config",
    ".local/share/opencode/auth.json",
    ".m2/settings.xml",
    ".my.cnf",
    if cfg!(windows) { "_netrc" } else { ".netrc" },
    ".npmrc",
    ".pgpass",
    ".pi/agent/auth.json",
    ".pypirc",
    ".terraform.d/credentials.tfrc.json",
    ".vault-token",
];
/// What is looked for in a subfolder, which costs less than listing it.
const NESTED_FILES: [&str; 2] = [".env", ".env.local"];
/// Subfolders of a project that are listed as the project is.
const LISTED_FOLDERS: [&str; 5] = ["apps", "packages", "services", "config", ".streamlit"];
/// Common subfolders that have no settings of their own.
const SKIPPED_FOLDERS: [&str; 12] = [
    "assets",
    "bin",
    "build",
    "dist",
    "doc",
    "docs",
    "lib",
    "node_modules",
    "public",
    "static",
    "target",
    "vendor",
];
/// Past this many, the files and subfolders of one folder are not looked at.
const MAX_ENTRIES: usize = 500;
const MAX_SUBFOLDERS: usize = 48;
const MAX_FILE_BYTES: u64 = 256 << 10;

/// The paths at which the user and the project at `root` may keep credentials, the project's first.
pub(super) fn candidates(home: Option<&Path>, root: &Path, cwd: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for folder in cwd.ancestors().take_while(|folder| folder.starts_with(root)) {
        add_folder(folder, folder == root, &mut paths);
    }
    paths.extend(home.into_iter().flat_map(|home| USER_FILES.map(|name| home.join(name))));
    paths
}

fn add_folder(folder: &Path, is_root: bool, paths: &mut Vec<PathBuf>) {
    let mut subfolders = 0;
    for entry in fs::read_dir(folder).into_iter().flatten().flatten().take(MAX_ENTRIES) {
        let name = entry.file_name();
        let Some(name) = name.to_str() else { continue };
        if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            if may_hold_values(name) {
                paths.push(entry.path());
            }
        } else if is_root && LISTED_FOLDERS.contains(&name) {
            add_folder(&entry.path(), false, paths);
        } else if !name.starts_with('.')
            && !SKIPPED_FOLDERS.contains(&name)
            && subfolders < MAX_SUBFOLDERS
        {
            subfolders += 1;
            paths.extend(NESTED_FILES.map(|file| entry.path().join(file)));
        }
    }
}

/// Whether a file of this name has secret values.
pub(super) fn may_hold_values(name: &str) -> bool {
    // Most names fail this quick test.
    let hints =
        ["env", "rc", "vars", "secret", "cred", "key", "account", "adminsdk", "config.php", "pass"];
    hints.iter().any(|hint| name.contains(hint)) && (is_credential_name(name) || name == ".envrc")
}

/// The words of `text` that may be paths, as seen from `cwd` and from each folder that `text` changes to.
pub(super) fn named_in(
    text: &str,
    home: Option<&Path>,
    cwd: &Path,
    is_wanted: impl Fn(&Path) -> bool,
) -> Vec<PathBuf> {
    const MAX_WORDS: usize = 256;
    let words = text
        .split(|character: char| character.is_whitespace() || "\"'`;&|<>()=,".contains(character));
    let mut folder = cwd.to_owned();
    let mut follows_cd = false;
    let mut paths = Vec::new();
    for word in words.filter(|word| !word.is_empty()).take(MAX_WORDS) {
        let below_home = word.strip_prefix("~/").or(word.strip_prefix("$HOME/"));
        let path =
            below_home.zip(home).map_or_else(|| folder.join(word), |(rest, home)| home.join(rest));
        if follows_cd {
            paths.extend(
                NESTED_FILES.map(|file| path.join(file)).into_iter().filter(|it| is_wanted(it)),
            );
            folder = path;
        } else if is_wanted(&path) {
            paths.push(path);
        }
        follows_cd = word == "cd";
    }
    paths
}

/// The credential files that a command for another machine names, as paths from the home folder there.
pub fn credential_files_named_in(text: &str, directory: &str) -> Vec<String> {
    let is_named = |path: &Path| {
        let name = path.file_name().and_then(|name| name.to_str());
        name.is_some_and(|name| may_hold_values(name) && text.contains(name))
    };
    let folder = Path::new(directory);
    let folder = folder.strip_prefix("~").unwrap_or(folder);
    let paths = named_in(text, Some(Path::new("")), folder, is_named);
    let mut paths: Vec<PathBuf> = paths.iter().map(|path| path.components().collect()).collect();
    paths.dedup();
    paths.iter().map(|path| path.to_string_lossy().replace(MAIN_SEPARATOR, "/")).collect()
}

/// The content of a small text file. Opening a pipe, as some password managers put here, would block.
pub(super) fn read(path: &Path) -> Option<Vec<u8>> {
    let metadata = fs::metadata(path).ok()?;
    if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
        return None;
    }
    fs::read(path).ok().filter(|content| !content.contains(&0))
}
