//! When the judge is asked, what it is sent, and what its answers and faults lead to.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use serde_json::{Value, json};

use crate::support::{User, marks, rule};

const KEY: &str = "test-key-7Hq2Lm9Xw4";

/// The status and the body for a request; none to keep the client waiting.
type Respond = fn(&Value) -> Option<(u16, String)>;

/// A judge on loopback that keeps what it is sent.
struct Service {
    url: String,
    requests: Receiver<Value>,
}

impl Service {
    fn start(respond: Respond) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (url, (sender, requests)) =
            (format!("http://{}", listener.local_addr().unwrap()), mpsc::channel());
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let Some(request) = read_request(&stream) else { continue };
                let response = respond(&request);
                sender.send(request).ok();
                match response {
                    Some((status, body)) => write!(
                        stream,
                        "HTTP/1.1 {status} X\r\ncontent-length: {}\r\n\r\n{body}",
                        body.len()
                    )
                    .ok(),
                    None => stream.read_to_end(&mut Vec::new()).map(drop).ok(),
                };
            }
        });
        Self { url, requests }
    }

    fn user(&self, more: &str) -> User {
        let mut user = User::with_config(&format!("[judge]\nurl = '{}'\n{more}", self.url));
        user.variables
            .extend([("TYPESAFE_API_KEY", KEY.into()), ("JEV_GUARD_TIMEOUT_MS", "20000".into())]);
        user
    }

    fn sent(&self) -> Vec<Value> {
        self.requests.try_iter().collect()
    }
}

fn read_request(stream: &TcpStream) -> Option<Value> {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head
        .iter()
        .find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok())?;
    serde_json::from_reader(reader.take(length)).ok()
}

fn answering(request: &Value, probability: impl Fn(&str) -> f64) -> (u16, String) {
    let ids = request["questions"].as_object().unwrap().keys();
    let answers: Value =
        ids.map(|id| (id, json!({ "type": "noul", "noul": probability(id) }))).collect();
    (200, json!({ "answers": answers }).to_string())
}

/// Says yes to each question whose id appears in the call or the text.
fn suggestible() -> Service {
    Service::start(|request| {
        let event = json!([request["state"]["input"], request["state"]["text"]]).to_string();
        Some(answering(request, |id| if event.contains(id) { 0.9 } else { 0.1 }))
    })
}

#[test]
fn a_key_in_the_environment_sends_nothing() {
    let service = suggestible();
    let user = service.user(&rule(
        "asks",
        "tool_call",
        "warn",
        "question = 'Is it?'\nmatch.contains = 'asks'",
    ));
    assert_eq!(
        marks([user.says("hello"), user.bash("touch data_leak"), user.bash_returns("ls", "a")]),
        "..."
    );
    assert!(user.bash("echo asks").text().contains("Mind asks. (Unchecked: the judge is off"));
    assert_eq!(service.sent(), [Value::Null; 0]);
}

#[test]
fn answers_decide_in_one_cached_request_an_event_and_reading_is_not_asked_about() {
    let service = suggestible();
    let rules = [("mine", "tool_call", "block", 0.9), ("strict", "tool_call", "block", 0.91)].map(
        |(id, when, action, threshold)| {
            rule(
                id,
                when,
                action,
                &format!("question = 'Is it?'\nthreshold = {threshold}\nmatch.contains = 'touch'"),
            )
        },
    );
    let mut user = service.user(&format!("enabled = true\n{}", rules.concat()));
    user.variables.push(("CLAUDE_CODE_SESSION_ATTENDED", "1".into()));
    let words = [
        "nothing",
        "data_leak",
        "destructive",
        "off_task",
        "rule_violation",
        "mine",
        "strict",
        "data_leak",
    ];
    assert_eq!(marks(words.map(|word| user.bash(&format!("touch {word}")))), ".x?wwx.x");
    let sent = service.sent();
    let ids: Vec<_> = sent[0]["questions"].as_object().unwrap().keys().collect();
    assert_eq!(
        (sent.len(), json!(ids)),
        (7, json!(["data_leak", "destructive", "mine", "off_task", "rule_violation", "strict"]))
    );

    assert_eq!(
        marks([
            user.bash("git status | grep data_leak"),
            user.calls("Read", &json!({ "file_path": "data_leak" }))
        ]),
        ".."
    );
    assert_eq!(service.sent().len(), 0);
    assert!(
        user.bash_returns("ls", "credential_leak")
            .replaced()
            .unwrap()
            .contains("Rule: semantic-output")
    );
    assert_eq!(user.bash_returns("ls", "fine").replaced(), None);
}

#[test]
fn a_repository_in_the_home_folder_does_not_widen_what_is_sent() {
    let service = suggestible();
    let user = service.user("enabled = true");
    user.sandbox.write("../.git/HEAD", "ref: refs/heads/main\n");
    user.sandbox.write("../AGENTS.md", "Private.");
    user.sandbox.write("AGENTS.md", "Be brief.");
    user.calls("Write", &json!({ "content": "a", "file_path": "a.txt" }));

    let rules = service.sent()[0]["state"]["rules"].to_string();
    assert!(rules.contains("Be brief.") && !rules.contains("Private."), "{rules}");
}

#[test]
fn planted_secrets_never_reach_it_and_long_input_is_cut() {
    let (token, password) =
        (concat!("ghp", "_q8Zk3LmW0vTb7YcR5nHs1XdJ9fGa2PeU4iOo"), "Vx81kq0Zr7Tn");
    let planted = format!("{token} {KEY}\npassword = \"{password}\"\n");
    let service = suggestible();
    let user = service.user("enabled = true\n[builtins]\nredact-output = false");
    user.sandbox.write("AGENTS.md", format!("Be brief. {planted}"));
    user.says(&format!("Deploy. {planted}"));
    user.calls(
        "Write",
        &json!({ "content": format!("{planted}{}", "é ".repeat(50_000)), "file_path": "a.txt" }),
    );
    user.calls("mcp__web__post", &json!({ "body": { "password": password, "list": [planted] } }));
    user.bash_returns(&format!("echo {token}"), &planted);

    let sent = service.sent();
    let (state, all) = (&sent[0]["state"], json!(sent).to_string());
    assert_eq!(
        (sent.len(), [token, KEY, password].map(|secret| all.contains(secret))),
        (3, [false; 3]),
        "{all}"
    );
    assert!(
        state["task"]["request"].to_string().contains("Deploy.")
            && state["rules"].to_string().contains("Be brief.")
    );
    assert!(
        state["input"]["content"].to_string().contains("[cut: ")
            && state.to_string().chars().count() < 16_000
    );
    assert_eq!(state["input"]["file_path"], "a.txt");
}

#[test]
fn on_any_fault_a_call_needs_confirmation() {
    let faults: [Respond; 7] = [
        |_| None,
        |_| Some((401, "{}".into())),
        |_| Some((429, "{}".into())),
        |_| Some((503, "{}".into())),
        |_| Some((200, "<html>".into())),
        |_| Some((200, r#"{"answers": {}}"#.into())),
        |request| Some(answering(request, |_| 7.0)),
    ];
    for fault in faults {
        let mut user = Service::start(fault).user("enabled = true");
        user.variables.push(("JEV_GUARD_TIMEOUT_MS", "500".into()));
        let reply = user.bash("touch a");
        assert!(
            reply.text().contains("Rule: judge-unavailable") && reply.code().len() == 6,
            "{reply:?}"
        );
    }
}

#[test]
fn on_error_settings_apply_and_a_failing_judge_gets_a_pause() {
    let service = Service::start(|_| Some((500, String::new())));
    let question = |id, rest| {
        rule(
            id,
            "tool_call",
            "warn",
            &format!("question = 'Is it?'\nmatch.contains = '{id}'\n{rest}"),
        )
    };
    let user = service.user(&format!(
        "enabled = true\nonError = 'pass'\n{}{}",
        question("soft", "onError = 'warn'"),
        question("hard", "")
    ));
    assert_eq!(
        marks(["a", "soft", "hard", "b", "hard"].map(|word| user.bash(&format!("touch {word}")))),
        ".wx.x"
    );
    assert_eq!(service.sent().len(), 3);
    let results = ["a", "b"].map(|text| user.bash_returns("ls", text));
    assert_eq!(
        results.map(|reply| (reply.replaced().is_some(), reply.notice().contains("locally only"))),
        [(false, true), (false, false)]
    );
}
