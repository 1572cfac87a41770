//! What holds for any input, tried on seeded mixtures of the other tests' samples.

use std::io::{self, Read};

use fastrand::Rng;
use handrail_redact::{MASK, Redactor};

use crate::{
    keys::key,
    sample,
    text::{HARMLESS, LAYOUTS, SECRETS},
    tokens::TOKENS,
};

const KNOWN: &str = "a-known-secret";

fn redactor() -> Redactor {
    Redactor::new().with_secrets([KNOWN])
}

/// Samples joined by `separators`. With `damage`, they are also cut short at either end.
fn mixture(rng: &mut Rng, count: usize, separators: &[&str], damage: bool) -> Vec<u8> {
    let keys =
        ["\n", r"\n"].map(|line_end| key("PRIVATE KEY", |_, line| format!("{line}{line_end}")));
    let mut templates: Vec<_> =
        SECRETS.lines().chain(HARMLESS.lines()).chain(TOKENS.split_whitespace()).collect();
    templates.extend(LAYOUTS.split("~~~\n"));
    templates.extend([KNOWN, &keys[0], "password: |", &keys[1]].repeat(8));
    templates.retain(|template| separators.contains(&"\n") || !template.contains('\n'));
    let mut text = Vec::new();
    for _ in 0..count {
        let (piece, _) = sample(templates[rng.usize(..templates.len())], rng);
        let end = if damage && rng.bool() { rng.usize(..=piece.len()) } else { piece.len() };
        let start = if damage && rng.bool() { rng.usize(..=end) } else { 0 };
        text.extend(&piece.as_bytes()[start..end]);
        text.extend(separators[rng.usize(..separators.len())].bytes());
    }
    text
}

#[track_caller]
fn assert_streams_alike(text: &[u8], mut piece_length: impl FnMut() -> usize) {
    let (mut stream, mut output, mut rest) = (redactor().stream(), Vec::new(), text);
    while !rest.is_empty() {
        let piece;
        (piece, rest) = rest.split_at(piece_length().min(rest.len()));
        stream.push(piece, &mut output);
    }
    let (masks, whole) = (stream.finish(&mut output).masks, redactor().bytes(text));
    assert!(
        output == *whole.value && masks == whole.masks,
        "streamed: {:.2000?}\nwhole: {:.2000?}",
        String::from_utf8_lossy(&output),
        String::from_utf8_lossy(&whole.value),
    );
}

#[test]
fn a_second_pass_changes_nothing() {
    let mut rng = Rng::with_seed(5);
    for _ in 0..3000 {
        let damage = rng.bool();
        let text = mixture(&mut rng, 6, &["\n", "\r\n", " "], damage);
        let once = redactor().bytes(&text).value;
        assert_eq!(
            String::from_utf8_lossy(&redactor().bytes(&once).value),
            String::from_utf8_lossy(&once)
        );
    }
}

#[test]
fn any_cuts_give_the_same_result_and_lines_stay_lines() {
    let mut rng = Rng::with_seed(6);
    let line_count = |text: &[u8]| text.split(|&byte| byte == b'\n').count();
    for _ in 0..3000 {
        let text =
            mixture(&mut rng, 10, &["\n", "", " ", "\"", "\\", "é", "\x1b[1m", "\x1b["], true);
        let longest = rng.usize(1..200);
        assert_streams_alike(&text, || rng.usize(1..=longest));
        assert_eq!(line_count(&redactor().bytes(&text).value), line_count(&text));
    }
}

#[test]
fn a_line_longer_than_the_window_streams_alike() {
    let mut rng = Rng::with_seed(7);
    for longest in [1, 100, 5000, 200_000] {
        let text = mixture(&mut rng, 15_000, &[" ", r"\n"], false);
        assert_streams_alike(&text, || rng.usize(1..=longest));
    }
}

/// At this size, quadratic time would not finish.
#[test]
fn repeated_anchors_are_handled() {
    for unit in [
        "password=",
        "token=\"",
        "key",
        "sk-",
        "eyJ.",
        "://",
        "a://b:",
        ":*",
        "cookie:a=",
        "curl -",
        "BEGIN PRIVATE KEY-----",
    ] {
        assert_streams_alike(unit.repeat(300_000 / unit.len()).as_bytes(), || 4096);
    }
}

#[test]
fn copy_catches_a_secret_split_across_reads() {
    let mut output = Vec::new();
    let masks = redactor().copy(
        b"DB_PASS".chain(&b"WORD=hunt"[..]).chain(&b"er2pass\na-known"[..]).chain(&b"-secret"[..]),
        &mut output,
    );
    assert_eq!(
        (masks.unwrap(), String::from_utf8(output).unwrap()),
        (2, format!("DB_PASSWORD={MASK}\n{MASK}"))
    );
}

#[test]
fn copy_reports_a_failed_write() {
    let error = redactor().copy(&b"a line\n"[..], &mut [0; 2][..]).unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::WriteZero);
}

#[test]
fn a_finished_line_is_passed_on_at_once() {
    let mut output = Vec::new();
    redactor().stream().push(b"done\nDB_PASSWORD=hun", &mut output);
    assert_eq!(output, b"done\n");
}
