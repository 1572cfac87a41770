//! Kills, judged against the real process table. None of them is run.

use test_support::{Sandbox, run};

use crate::support::{HANDRAIL, start};

#[test]
fn the_host_and_strangers_are_told_from_what_the_session_started() {
    let sandbox = Sandbox::default();
    let (mut stranger, _output, pid) =
        start(sandbox.command("sh").args(["-c", "echo $$; exec cat"]));
    let script = r#"sleep 99 >/dev/null 2>&1 & child=$!
        orphan=$(setsid sh -c 'sleep 99 >/dev/null 2>&1 & echo $!')
        "$1" check "kill $child $orphan" >/dev/null; echo "own: $?"
        "$1" check "kill $2"
        "$1" check "pkill -f $0"
        kill $child $orphan"#;
    let host = sandbox.write("host", script);
    let output = run(sandbox.command("sh").arg(host).args([HANDRAIL, &pid]), "").stdout;
    stranger.wait().unwrap();

    let output = output.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(output.starts_with("own: 0"), "{output}");
    assert!(
        output.contains(&format!("`cat` (pid {pid}, which this session did not start)")),
        "{output}"
    );
    assert!(output.contains("the agent's own host"), "{output}");
}
