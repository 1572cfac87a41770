//! Against loopback servers that send one scripted reply.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    thread::{self, JoinHandle},
    time::Duration,
};

use handrail_judge::{Answers, Client, Error};
use serde_json::{Value, json};

use crate::support::{self, KEY, client, questions};

fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    (listener, url)
}

/// Answers one request with `reply`. The thread gives the request's head and body.
fn serve(
    reply: impl FnOnce(&mut TcpStream) -> io::Result<()> + Send + 'static,
) -> (String, JoinHandle<(String, Value)>) {
    let (listener, url) = listen();
    let server = thread::spawn(move || {
        let mut connection = BufReader::new(listener.accept().unwrap().0);
        let mut head = String::new();
        while connection.read_line(&mut head).unwrap() > 2 {}
        let length = head
            .lines()
            .find_map(|line| line.strip_prefix("content-length: "))
            .unwrap()
            .parse()
            .unwrap();
        let body = serde_json::from_reader(connection.by_ref().take(length)).unwrap();
        // The client may hang up first.
        let _ = reply(connection.get_mut());
        (head, body)
    });
    (url, server)
}

fn http(status: u16, body: &str) -> String {
    format!("HTTP/1.1 {status} Status\r\ncontent-length: {}\r\n\r\n{body}", body.len())
}

fn ask(reply: String) -> Result<Answers, Error> {
    let (url, _) = serve(move |connection| connection.write_all(reply.as_bytes()));
    client(&url).ask(&json!("ls"), &questions())
}

fn answering(leak: &str) -> String {
    http(
        200,
        &format!(
            r#"{{"answers":{{"destructive":{{"type":"noul","noul":0}},"unasked":7,"leak":{leak}}}}}"#
        ),
    )
}

#[test]
fn one_request_in_plain_json_carries_all_questions() {
    let (url, server) = serve(|connection| {
        connection.write_all(answering(r#"{"type":"noul","noul":1}"#).as_bytes())
    });
    let answers = client(&format!("{url}/prefix/")).ask(&json!({ "command": "ls" }), &questions());
    assert_eq!(answers, Ok(Answers::from([("destructive".into(), 0.0), ("leak".into(), 1.0)])));

    let (head, body) = server.join().unwrap();
    assert!(head.starts_with("POST /prefix/v1/systemone HTTP/1.1\r\n"), "{head}");
    assert!(
        head.contains(&format!("authorization: Bearer {KEY}\r\n")) && !head.contains("encoding"),
        "{head}"
    );
    let questions = json!({
        "destructive": { "type": "noul", "instructions": questions()["destructive"] },
        "leak": { "type": "noul", "instructions": questions()["leak"] },
    });
    assert_eq!(
        body,
        json!({ "state": { "command": "ls" }, "questions": questions, "model": "jev-latest" })
    );
}

#[test]
fn a_failing_status_is_named_and_its_body_dropped() {
    for (status, error) in [
        (401, Error::Unauthorized),
        (403, Error::Unauthorized),
        (413, Error::Refused(413)),
        (429, Error::RateLimited),
        (500, Error::Unavailable(500)),
        (529, Error::Unavailable(529)),
    ] {
        assert_eq!(ask(http(status, &format!(r#"{{"detail":"bad key {KEY}"}}"#))), Err(error));
    }
}

#[test]
fn a_reply_without_answers_is_malformed() {
    for body in [
        "<html>Sign in</html>",
        "",
        "[]",
        "{}",
        r#"{"answers":[]}"#,
        r#"{"answers":{"leak":NaN}}"#,
        &"[".repeat(9999),
    ] {
        assert_eq!(ask(http(200, body)), Err(Error::MalformedReply), "{body:.40}");
    }
    assert_eq!(ask("SSH-2.0-OpenSSH\r\n\r\n".into()), Err(Error::MalformedReply));
}

#[test]
fn every_answer_must_be_there_and_be_a_probability() {
    assert_eq!(
        ask(http(200, r#"{"answers":{}}"#)),
        Err(Error::MissingAnswer("destructive".into()))
    );
    let wrong_values = ["7", "-0.01", "1.01", "\"0.5\"", "null", "true"]
        .map(|it| format!(r#"{{"type":"noul","noul":{it}}}"#));
    let wrong_shapes =
        [r#"{"type":"score","noul":0.5}"#, r#"{"noul":0.5}"#, "0.5", "null"].map(String::from);
    for answer in wrong_values.iter().chain(&wrong_shapes) {
        assert_eq!(ask(answering(answer)), Err(Error::InvalidAnswer("leak".into())), "{answer}");
    }
}

#[test]
fn an_endless_reply_is_cut_off() {
    let (url, _) = serve(|connection| {
        io::copy(&mut b"HTTP/1.1 200 OK\r\n\r\n".chain(io::repeat(b' ')), connection).map(drop)
    });
    assert_eq!(support::ask(&client(&url)), Err(Error::ReplyTooLarge));
}

#[test]
fn a_broken_connection_is_reported() {
    let reply = "HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n{".into();
    assert_eq!(ask(reply), Err(Error::Connection(io::ErrorKind::UnexpectedEof)));
}

#[test]
fn the_deadline_covers_silence_and_a_dripping_body() {
    let timeout = Duration::from_millis(300);
    let (_silent, silent_url) = listen();
    let (dripping_url, _) = serve(|connection| {
        connection.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        loop {
            connection.write_all(b" ")?;
            thread::sleep(Duration::from_millis(20));
        }
    });
    for url in [silent_url, dripping_url] {
        assert_eq!(support::ask(&Client { timeout, ..client(&url) }), Err(Error::Timeout(timeout)));
    }
}

#[test]
fn https_never_falls_back_to_plain_text() {
    let (listener, url) = listen();
    thread::spawn(move || {
        let (mut connection, _) = listener.accept()?;
        connection.write_all(http(200, "{}").as_bytes())?;
        io::copy(&mut connection, &mut io::sink())
    });
    assert_eq!(support::ask(&client(&url.replace("http:", "https:"))), Err(Error::Tls));
}

#[test]
fn a_redirect_is_not_followed() {
    let (elsewhere, url) = listen();
    for status in [301, 302, 307, 308] {
        let reply = format!(
            "HTTP/1.1 {status} Moved\r\nlocation: {url}/v1/systemone\r\ncontent-length: 0\r\n\r\n"
        );
        assert_eq!(ask(reply), Err(Error::Redirected(status)));
    }
    assert_not_called(&elsewhere);
}

#[test]
fn nothing_is_sent_without_questions() {
    let (listener, url) = listen();
    assert_eq!(client(&url).ask(&json!("ls"), &[].into()), Ok(Answers::new()));
    assert_not_called(&listener);
}

fn assert_not_called(listener: &TcpListener) {
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), io::ErrorKind::WouldBlock);
}
