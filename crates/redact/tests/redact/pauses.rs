//! A stream whose writer pauses, or is cut off.

use fastrand::Rng;
use handrail_redact::{MASK, Redactor};

use crate::fill;

const KNOWN: &str = "Zq81mXw7Lp03Kd55";

fn redactor() -> Redactor {
    Redactor::new().with_secrets([KNOWN])
}

/// The output after each piece and the pause that follows it, and then the rest.
fn with_pauses(pieces: &[&str]) -> Vec<String> {
    let mut stream = redactor().stream();
    let mut outputs = Vec::new();
    for piece in pieces {
        let mut output = Vec::new();
        stream.push(piece.as_bytes(), &mut output);
        stream.pause(&mut output);
        outputs.push(String::from_utf8(output).unwrap());
    }
    let mut output = Vec::new();
    stream.finish(&mut output);
    outputs.push(String::from_utf8(output).unwrap());
    outputs
}

/// Lines, each with the secret that is in it.
fn secrets() -> Vec<(String, String)> {
    let mut rng = Rng::with_seed(14);
    let samples = [
        ("got @ back\n", KNOWN),
        ("using @\n", "ghp_{a36}"),
        ("id @.\n", "AKIA{u16}"),
        ("DB_PASSWORD=@\n", "hunter2pass"),
        ("{\"api_key\": \"@\"}\n", "{a24}"),
        ("postgres://app:@@db/shop\n", "{a12}"),
        ("-----BEGIN PRIVATE KEY-----\n@\n", "{b64}"),
    ];
    let filled = samples.map(|(line, secret)| (line, fill(secret, &mut rng)));
    filled.into_iter().map(|(line, secret)| (line.replacen('@', &secret, 1), secret)).collect()
}

#[test]
fn a_prompt_is_not_held_back() {
    for prompt in [
        "Password: ",
        "Enter passphrase for key '/home/me/.ssh/id_ed25519':",
        "Continue? [y/N]",
        ">>> ",
        "working",
        "\r 50% [=====>    ]",
        "\x1b[1mName\x1b[0m",
        "Listening on http://localhost:3000",
    ] {
        assert_eq!(with_pauses(&[prompt]), [prompt, ""]);
    }
}

#[test]
fn a_finished_secret_before_a_prompt_is_masked() {
    let outputs = with_pauses(&[&format!("Use {KNOWN}? "), "yes\n"]);
    assert_eq!(outputs, [&format!("Use {MASK}? "), "yes\n", ""]);
}

#[test]
fn a_secret_that_is_split_by_a_pause_is_masked() {
    for (line, secret) in secrets() {
        for cut in 0..line.len() {
            let output = with_pauses(&[&line[..cut], &line[cut..]]).concat();
            // The first letters of a provider's prefix may get out.
            let allowed = (0..4).map(|shown| line.replace(&secret[shown..], MASK));
            assert!(allowed.into_iter().any(|it| it == output), "{line} at {cut}: {output}");
        }
    }
}

#[test]
fn a_secret_that_is_cut_off_does_not_show_its_start() {
    for (line, secret) in secrets() {
        let start = line.find(&secret).unwrap();
        for shown in 4..=secret.len() {
            let mut stream = redactor().stream();
            let mut output = Vec::new();
            stream.push(&line.as_bytes()[..start + shown], &mut output);
            stream.finish_cut(&mut output);
            assert_eq!(String::from_utf8(output).unwrap(), format!("{}{MASK}", &line[..start]));
        }
    }
}
