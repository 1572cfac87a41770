use std::env;
use std::path::PathBuf;

/// The path of something that `scripts/setup` installed, such as `node/env/bin/node`.
///
/// Panics when it is missing: a test never passes without its real parts.
pub fn tool(relative: &str) -> PathBuf {
    let root = env::var_os("HANDRAIL_TEST_TOOLS").map_or_else(
        || env::home_dir().expect("a home folder").join(".cache/handrail-test-tools"),
        PathBuf::from,
    );
    let path = root.join(relative);
    assert!(path.exists(), "{} is missing; run scripts/test, which installs it", path.display());
    path
}

/// A `PATH` with the installed Node.js and the system's own programs.
pub fn path_with_node() -> String {
    format!("{}:/usr/bin:/bin", tool("node/env/bin").display())
}
