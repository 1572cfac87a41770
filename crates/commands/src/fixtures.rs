//! Where a project keeps made-up secrets: in its tests, examples and templates.

use std::path::Path;

use handrail_wildcard::matches;

const FOLDERS: [&str; 17] = [
    "t",
    "test",
    "tests",
    "testing",
    "__tests__",
    "*.tests",
    "spec",
    "specs",
    "e2e*",
    "integration",
    "cypress",
    "*fixtures",
    "testdata",
    "*mocks*",
    "example",
    "examples",
    "samples",
];
const FILES: [&str; 15] = [
    "test_*",
    "test.*",
    "tests.*",
    "conftest.py",
    "*_test.*",
    "*_tests.*",
    "*.test.*",
    "*_spec.*",
    "*.spec.*",
    "*.test",
    "*example*",
    "*sample*",
    "*template*",
    "*.dist",
    "*.tmpl",
];
/// Matched with their case, so that `latest.java` is none.
const CLASS_FILES: [&str; 2] = ["*Test.*", "*Tests.*"];

/// Whether `path`, given from the project's root, is that of a test, an example or a template.
pub fn is_fixture_path(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut folders =
        path.parent().into_iter().flatten().map(|folder| folder.to_string_lossy().to_lowercase());
    folders.any(|folder| FOLDERS.iter().any(|pattern| matches(pattern, &folder)))
        || FILES.iter().any(|pattern| matches(pattern, &name.to_lowercase()))
        || CLASS_FILES.iter().any(|pattern| matches(pattern, &name))
}

/// The same paths as git's pathspecs.
pub fn fixture_pathspecs() -> Vec<String> {
    let folders = FOLDERS.iter().map(|folder| format!(":(glob,icase)**/{folder}/**"));
    let files = FILES.iter().map(|file| format!(":(glob,icase)**/{file}"));
    folders.chain(files).chain(CLASS_FILES.iter().map(|file| format!(":(glob)**/{file}"))).collect()
}

#[cfg(test)]
mod tests {
    use super::is_fixture_path;

    #[test]
    fn a_name_that_only_ends_in_test_is_no_fixture() {
        for path in ["src/KeyTest.java", "Tests/key.pem", "App.Test.js"] {
            assert!(is_fixture_path(path.as_ref()), "{path}");
        }
        for path in ["latest.env", "certs/attest.pem", "src/contests.py"] {
            assert!(!is_fixture_path(path.as_ref()), "{path}");
        }
    }
}
