use test_support::{Snapshot, run};

use crate::support::User;

#[test]
fn it_lists_previews_and_restores() {
    let user = User::in_project();
    user.sandbox
        .write("settings.py", "TOKEN = 'ghp_Zq8xT3vN7bK1mW5rY9cL2dF6hJ4sA0pGe7Uo'\nDEBUG = 1\n");
    user.does("echo changed > src/a.py");
    user.does("perl ../remove.pl '.env notes.md settings.py src/b.py'");
    user.sandbox.write("notes.md", "begun again\u{1b}[2K\n");

    let before = Snapshot::of(&user.sandbox.project());
    let mut transcript = Vec::new();
    let mut show = |arguments: &str| {
        let result = user.run(&arguments.split(' ').collect::<Vec<_>>(), "");
        let code = result.code.unwrap();
        transcript.push(format!(
            "$ handrail {arguments}\n{}{}exit {code}\n",
            result.stdout, result.stderr
        ));
    };
    for arguments in [
        "undo --list",
        "undo --list src/a.py",
        "undo --dry-run",
        "undo --diff",
        "undo 9",
        "undo nothing",
    ] {
        show(arguments);
    }
    assert_eq!(Snapshot::of(&user.sandbox.project()), before);
    for arguments in ["undo src/a.py", "undo 2 .env", "undo 2", "undo", "undo --list"] {
        show(arguments);
    }
    // A slow run must not change the words, nor the columns.
    let times = regex_lite::Regex::new(r"(\d+ min ago|just now|WHEN) *").unwrap();
    insta::assert_snapshot!(times.replace_all(&transcript.join("\n"), "[time] "));
}

#[test]
fn it_works_from_a_subfolder_and_with_a_broken_config() {
    let user = User::in_project();
    user.does("perl ../remove.pl notes.md");
    user.configure("[undo");
    let result = run(user.command(&["undo"]).current_dir(user.sandbox.project().join("src")), "");
    assert_eq!((result.code, user.reads("notes.md").as_str()), (Some(0), "draft\n"));
}

#[test]
fn a_path_finds_its_call_from_anywhere() {
    let user = User::in_project();
    user.does("perl ../remove.pl notes.md");
    let result =
        run(user.command(&["undo", "project/notes.md"]).current_dir(user.sandbox.home()), "");
    assert_eq!((result.code, user.reads("notes.md").as_str()), (Some(0), "draft\n"));
}

#[test]
fn with_nothing_saved_it_says_so_and_stores_nothing() {
    let user = User::default();
    let result = user.run(&["undo"], "");
    assert!(result.code == Some(1) && result.stderr.contains("nothing to undo"), "{result:?}");
    assert!(!user.path("state").exists());
}
