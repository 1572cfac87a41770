//! The share of secrets that are masked in sample output, with no value known beforehand.
//!
//! `cargo bench -p handrail-redact --bench recall -- [--show]`. `--show` prints the misses of the tuning half.

use base64::{Engine, engine::general_purpose::STANDARD};
use fastrand::Rng;
use handrail_redact::Redactor;

const SAMPLES: &str = include_str!("outputs.txt");
/// How many secrets are tried in each sample.
const ROUNDS: u32 = 20;
/// A secret counts as shown if this many of its bytes in a row are.
const SHOWN: usize = 6;

fn main() {
    let show = std::env::args().any(|argument| argument == "--show");
    let samples: Vec<_> = SAMPLES.lines().filter(|line| !line.starts_with("# ")).collect();
    let mut rng = Rng::with_seed(1);
    for (half, first) in [("Tuning half", 0), ("Held-out half", 1)] {
        let mut tried = 0;
        let mut missed = 0;
        for sample in samples.iter().skip(first).step_by(2) {
            let shown: Vec<_> = (0..ROUNDS).filter_map(|_| miss(sample, &mut rng)).collect();
            tried += ROUNDS;
            missed += u32::try_from(shown.len()).unwrap();
            if show
                && first == 0
                && let Some(example) = shown.first()
            {
                println!("{:2} {example:?}", shown.len());
            }
        }
        println!(
            "{half}: {:.1}% of {tried} masked",
            100.0 * f64::from(tried - missed) / f64::from(tried)
        );
    }
}

/// The output for `sample` with a new secret in it, if the secret shows.
fn miss(sample: &str, rng: &mut Rng) -> Option<String> {
    let sample = sample.replace('⏎', "\n").replace('→', "\t").replace('␛', "\x1b");
    let (before, rest) = sample.split_once('«').unwrap();
    let (kind, after) = rest.split_once('»').unwrap();
    let secret = secret(kind, rng);
    let output = Redactor::new().text(&format!("{before}{secret}{after}\n")).value.into_owned();
    let mut pieces = (0..=secret.len() - SHOWN).map(|start| &secret[start..start + SHOWN]);
    pieces.any(|piece| output.contains(piece) && !sample.contains(piece)).then_some(output)
}

fn secret(kind: &str, rng: &mut Rng) -> String {
    const ALPHANUMERIC: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
    const WORDS: [&str; 8] =
        ["Winter", "falcon", "Marble", "Tulip", "orange", "Harbor", "pepper", "Quartz"];
    let random = |rng: &mut Rng, alphabet: &str, length: usize| -> String {
        (0..length).map(|_| char::from(alphabet.as_bytes()[rng.usize(..alphabet.len())])).collect()
    };
    let chosen = format!("{}{}", WORDS[rng.usize(..WORDS.len())], rng.u32(1950..2030));
    let length = rng.usize(12..=24);
    match (kind, rng.u8(..4)) {
        ("key", _) => random(rng, ALPHANUMERIC, length + 16),
        ("hex", _) => random(rng, "0123456789abcdef", 32),
        ("uuid", _) => [8, 4, 4, 4, 12].map(|part| random(rng, "0123456789abcdef", part)).join("-"),
        ("b64", _) => STANDARD.encode(secret("pw", rng)),
        ("pw", 0) => chosen + "!",
        ("pw", 1 | 2) => random(rng, &format!("{ALPHANUMERIC}!#%&()*+-<=>?@[]^_{{}}"), length),
        ("word", 0) => chosen,
        _ => random(rng, ALPHANUMERIC, length),
    }
}
