//! Against `jevcompat mock`, which checks requests as the service does.

#[path = "../judge/support.rs"]
mod support;

use std::{
    io::{BufRead, BufReader},
    process::{Child, Stdio},
};

use handrail_judge::{ApiKey, Client, Error};
use serde_json::json;
use test_support::{Sandbox, tool};

use crate::support::{KEY, client, questions};

struct Mock {
    process: Child,
    url: String,
    _sandbox: Sandbox,
}

impl Mock {
    fn start(options: &[&str]) -> Self {
        let sandbox = Sandbox::default();
        let mut command = sandbox.command(tool("jevcompat/venv/bin/jevcompat"));
        command.args(["mock", "--host", "127.0.0.1", "--port", "0", "--key", KEY]).args(options);
        let mut process = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut banner = String::new();
        BufReader::new(process.stderr.as_mut().unwrap()).read_line(&mut banner).unwrap();
        let url = banner
            .split_whitespace()
            .find_map(|word| word.strip_suffix("/v1/systemone"))
            .expect(&banner)
            .into();
        Self { process, url, _sandbox: sandbox }
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
fn a_batch_gives_each_question_the_answer_that_it_gets_alone() {
    let mock = Mock::start(&[]);
    let client = client(&mock.url);
    for state in [
        json!("make clean"),
        json!(["größe", "大小"]),
        json!({ "command": "echo \"x\"\n".repeat(500) }),
    ] {
        let batch = client.ask(&state, &questions()).unwrap();
        let singly = questions()
            .into_iter()
            .flat_map(|question| client.ask(&state, &[question].into()).unwrap())
            .collect();
        assert_eq!(batch, singly);
        assert_eq!(batch.keys().collect::<Vec<_>>(), ["destructive", "leak"]);
    }
}

#[test]
fn a_right_key_is_told_from_a_wrong_one() {
    let mock = Mock::start(&[]);
    assert_eq!(support::ask(&client(&mock.url)).map(drop), Ok(()));
    assert_eq!(
        support::ask(&Client { key: Some(ApiKey::new("wrong").unwrap()), ..client(&mock.url) }),
        Err(Error::Unauthorized)
    );
}

#[test]
fn an_unknown_model_is_refused() {
    let mock = Mock::start(&[]);
    assert!(matches!(
        support::ask(&Client { model: "no-such-model".into(), ..client(&mock.url) }),
        Err(Error::Refused(_))
    ));
}

#[test]
fn the_faults_of_the_mock_are_noticed() {
    for (fault, error) in [
        ("wrong-route", Error::Refused(404)),
        ("xssi-200", Error::MalformedReply),
        ("first-question-only", Error::MissingAnswer("leak".into())),
        ("boolean-type", Error::InvalidAnswer("destructive".into())),
        ("noul-range", Error::InvalidAnswer("destructive".into())),
    ] {
        let mock = Mock::start(&["--fault", fault]);
        assert_eq!(client(&mock.url).ask(&json!("ls"), &questions()), Err(error), "{fault}");
    }
}
