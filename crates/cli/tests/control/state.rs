//! Session files and the audit log, under concurrency, kills and damage.

use std::fs::{self, File};
use std::io::Write;
#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::thread;
use std::time::{Duration, SystemTime};

use serde_json::Value;

use crate::support::{User, bash, marks, with};

const LOG: &str = "state/audit/audit-000001.jsonl";

/// Makes 120 calls from 8 threads at once and counts those that get through.
fn stampede(user: &User) -> usize {
    let calls = |worker| marks((0..15).map(|number| user.bash(&format!("echo {worker} {number}"))));
    let workers: String = thread::scope(|scope| {
        let workers: Vec<_> = (0..8).map(|worker| scope.spawn(move || calls(worker))).collect();
        workers.into_iter().map(|worker| worker.join().unwrap()).collect()
    });
    workers.matches(['.', 'w']).count()
}

fn calls_used(user: &User) -> usize {
    let status: Value = user.output(&["status", "--json", "--session", "s1"]).parse().unwrap();
    serde_json::from_value(status["session"]["callsUsed"].clone()).unwrap()
}

#[test]
fn exactly_80_of_120_concurrent_calls_get_through() {
    let user = User::default();
    assert_eq!(stampede(&user), 80);
    assert_eq!(user.output(&["audit", "verify"]), "The audit log is intact: 120 records.");
}

#[test]
fn hooks_killed_at_random_moments_leave_the_count_and_the_chain_whole() {
    let user = User::default();
    let start = std::time::Instant::now();
    user.bash("true");
    let lifetime = start.elapsed();
    let mut random = fastrand::Rng::with_seed(9);
    for number in 0..70 {
        let mut hook = user
            .command(&["hook", "claude"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        hook.stdin
            .take()
            .unwrap()
            .write_all(user.event("PreToolUse", bash(&format!("ls {number}"))).as_bytes())
            .unwrap();
        thread::sleep(lifetime.mul_f64(random.f64()));
        hook.kill().unwrap();
        hook.wait().unwrap();
        user.output(&["audit", "verify"]);
    }
    let counted = calls_used(&user);
    assert!(counted >= 1);
    assert_eq!(stampede(&user), 80 - counted);
    user.output(&["audit", "verify"]);
}

#[test]
fn verify_names_the_first_broken_line_and_notices_a_cut() {
    let user = User::default();
    assert_eq!(user.output(&["audit", "verify"]), "The audit log is intact: 0 records.");
    marks(["echo a", "echo b", "echo c"].map(|line| user.bash(line)));
    let log = fs::read_to_string(user.path(LOG)).unwrap();
    let lines: Vec<_> = log.split_inclusive('\n').collect();
    let fault = |text: String| {
        fs::write(user.path(LOG), text).unwrap();
        user.error(&["audit", "verify"], "")
            .replace(&format!("the audit log is broken at ~/handrail/{LOG}"), "")
    };
    assert_eq!(fault(log.replace("echo b", "echo x")), ":2: its content does not match its hash");
    assert_eq!(
        fault(lines[1..].concat()),
        ":1: it does not follow the line before it, so lines were removed, added or moved"
    );
    assert_eq!(
        fault(lines[..1].concat()),
        ":2: the log ends here, but 2 more records were written"
    );
}

#[cfg(unix)]
#[test]
fn state_is_private_and_does_not_grow_with_the_session() {
    let user = User::with_config("budget.enabled = false");
    for number in 0..150 {
        let call = with(bash(&format!("echo > {number}.txt")), "tool_use_id", number.to_string());
        user.hook("PreToolUse", with(call, "agent_id", number.to_string()));
    }
    for entry in walkdir::WalkDir::new(user.path("state")).into_iter().flatten() {
        let metadata = fs::metadata(entry.path()).unwrap();
        assert_eq!(
            metadata.permissions().mode() & 0o777,
            if metadata.is_dir() { 0o700 } else { 0o600 },
            "{entry:?}"
        );
        assert!(metadata.len() < 40_000 || entry.path().ends_with(LOG), "{entry:?}");
    }
}

#[test]
fn old_sessions_are_swept_when_a_new_one_starts() {
    let user = User::default();
    let aged = |name: &str, days: u64| {
        let path = user.sandbox.write(user.path("state/sessions").join(name), "");
        File::open(&path)
            .unwrap()
            .set_modified(SystemTime::now() - Duration::from_hours(24 * days))
            .unwrap();
        path
    };
    let files = [aged("old", 31), aged("recent", 29)];
    user.bash("ls");
    assert_eq!(files.map(|path| path.exists()), [false, true]);
}

#[test]
fn a_damaged_session_starts_again_and_says_so() {
    let user = User::default();
    user.bash("ls");
    let session = fs::read_dir(user.path("state/sessions")).unwrap().next().unwrap().unwrap();
    fs::write(session.path(), b"\xff\xfe not a session").unwrap();
    let reply = user.bash("ls");
    assert_eq!(
        (reply.mark(), reply.notice()),
        ('.', "Handrail: this session's saved state was damaged, so its counts start again.")
    );
    assert_eq!((user.bash("pwd").notice(), calls_used(&user)), ("", 2));
}

#[test]
fn without_state_calls_are_still_judged_and_the_person_is_told() {
    let user = User::default();
    user.sandbox.write(user.path("state"), "a file where the folder should be");
    let replies =
        [user.says("hello"), user.bash("ls"), user.bash("vim a"), user.bash("rm -rf /srv")];
    for reply in &replies {
        assert!(cfg!(windows) || reply.notice().contains("Not a directory"), "{reply:?}");
        assert!(reply.notice().contains("State cannot be kept: cannot use "), "{reply:?}");
    }
    assert!(replies[3].text().contains("set HANDRAIL_HOME"), "{replies:?}");
    assert_eq!(marks(replies), "..xx");
}

#[test]
#[cfg(target_os = "linux")]
fn a_call_that_cannot_be_logged_runs_and_the_person_is_told() {
    let user = User::default();
    fs::create_dir_all(user.path("state/audit")).unwrap();
    std::os::unix::fs::symlink("/dev/full", user.path(LOG)).unwrap();
    let reply = user.bash("ls");
    assert!(reply.mark() == '.' && reply.notice().contains("No space left on device"), "{reply:?}");
}
