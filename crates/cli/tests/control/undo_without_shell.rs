//! Undo on every system. The test itself does what the agent's script would.

use std::fs;

use crate::support::User;

const SCRIPT: &str = "python cleanup.py";

#[test]
fn what_a_script_deleted_or_replaced_comes_back() {
    let user = User::default();
    let (sandbox, project) = (&user.sandbox, user.sandbox.project());
    sandbox.git(&["init", "--quiet"]);
    // As Git for Windows is set up.
    sandbox.git(&["config", "core.autocrlf", "true"]);
    sandbox.write(".gitignore", ".env\r\n");
    sandbox.write("src/edited.py", "one\r\n");
    sandbox.write("src/deep/committed.py", "two\r\n");
    sandbox.git(&["add", "--all"]);
    sandbox.git(&["commit", "--quiet", "--message", "Start"]);
    let work = [
        ("src/edited.py", "one\r\nmore\r\n"),
        ("src/deep/committed.py", "two\r\n"),
        ("my notes/Entwürfe.md", "draft\n"),
        (".env", "PORT=3000\n"),
    ];
    for (path, text) in work {
        sandbox.write(path, text);
    }

    user.says("tidy up");
    assert_eq!(user.bash("rm -r 'my notes'").mark(), 'x');
    assert_eq!(user.bash(SCRIPT).mark(), '.');
    fs::remove_dir_all(project.join("src")).unwrap();
    fs::remove_dir_all(project.join("my notes")).unwrap();
    sandbox.write(".env", "");
    let reply = user.bash_returns(SCRIPT, "");
    assert!(
        reply.text().contains("Entwürfe.md") && reply.text().contains("handrail undo"),
        "{reply:?}"
    );

    user.output(&["undo"]);
    for (path, text) in work {
        assert_eq!(fs::read_to_string(project.join(path)).unwrap(), text, "{path}");
    }

    // The agent may remove what it made itself.
    assert_eq!(user.bash("python make.py").mark(), '.');
    sandbox.write("out/table.csv", "1\n");
    user.bash_returns("python make.py", "");
    assert_eq!(user.bash("rm out/table.csv").mark(), '.');
}
