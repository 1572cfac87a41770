//! The share of secrets that are masked in sample output, with no value known beforehand.
//!
//! `cargo bench -p handrail-redact --bench recall -- [--show] [FILE]`. `--show` prints the misses of the tuning half,
//! or all those of a `FILE` of other samples.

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
    let file = std::env::args().skip(1).find(|argument| !argument.starts_with("--"));
    let other = file.map(|file| std::fs::read_to_string(file).unwrap());
    let samples = other.as_deref().unwrap_or(SAMPLES);
    let samples: Vec<_> = samples.lines().filter(|line| !line.starts_with("# ")).collect();
    let mut rng = Rng::with_seed(1);
    for (half, first) in [("Tuning half", 0), ("Held-out half", 1)] {
        let mut tried = 0;
        let mut missed = 0;
        for sample in samples.iter().skip(first).step_by(2) {
            let shown: Vec<_> = (0..ROUNDS).filter_map(|_| miss(sample, &mut rng)).collect();
            tried += ROUNDS;
            missed += u32::try_from(shown.len()).unwrap();
            if show
                && (first == 0 || other.is_some())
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
    let length = rng.usize(12..=24);
    let word = |rng: &mut Rng| WORDS[rng.usize(..WORDS.len())];
    let symbols = if kind == "pw" { "!#*._-@" } else { "._-" };
    let symbol = random(rng, symbols, 1);
    match (kind, rng.u8(..10)) {
        ("key", _) => random(rng, ALPHANUMERIC, length + 16),
        ("hex", _) => random(rng, "0123456789abcdef", 32),
        ("uuid", _) => [8, 4, 4, 4, 12].map(|part| random(rng, "0123456789abcdef", part)).join("-"),
        ("b64", _) => STANDARD.encode(secret("pw", rng)),
        ("phrase", _) => [(); 4].map(|()| word(rng).to_lowercase()).join(" "),
        (_, 0) => format!("{}{}", word(rng), rng.u32(1950..2030)),
        (_, 1) => format!("{}{symbol}{}", word(rng), rng.u32(1950..2030)),
        (_, 2) => format!("{}{}{}{symbol}", word(rng), word(rng), rng.u32(10..100)),
        (_, 3) => format!("Fl4m1ngo{symbol}{}", word(rng)),
        ("pw", 4..8) => random(rng, &format!("{ALPHANUMERIC}!#%&()*+-<=>?@[]^_{{}}"), length),
        _ => random(rng, ALPHANUMERIC, length),
    }
}
