//! What is masked, what stays, and that every way in gives the same result.
//!
//! Samples are templates, so that this repository holds nothing that looks like a secret: `{a20}` stands
//! for 20 random letters and digits, and what lies between `«` and `»` must become one mask.

mod json;
mod keys;
mod known;
mod pauses;
mod properties;
mod text;
mod tokens;

use fastrand::Rng;
use handrail_redact::{MASK, Redactor};

/// Fills in `{a9}` (alphanumeric), `{b9}` (base64), `{d9}` (digits), `{h9}` (hex) and `{u9}` (capitals and digits).
fn fill(template: &str, rng: &mut Rng) -> String {
    const BASE64: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789abcdefghijklmnopqrstuvwxyz+/";
    let mut parts = template.split('{');
    let mut text = parts.next().unwrap().to_owned();
    for part in parts {
        let field = part.split_once('}').and_then(|(field, rest)| {
            let alphabet = match field.get(..1)? {
                "a" => &BASE64[..62],
                "b" => BASE64,
                "d" => &BASE64[26..36],
                "h" => &BASE64[26..42],
                "u" => &BASE64[..36],
                _ => return None,
            };
            let random = (0..field[1..].parse().ok()?)
                .map(|_: usize| char::from(alphabet[rng.usize(..alphabet.len())]));
            Some(random.collect::<String>() + rest)
        });
        text += &field.unwrap_or_else(|| format!("{{{part}"));
    }
    text
}

/// The input that a template stands for, and its right result.
fn sample(template: &str, rng: &mut Rng) -> (String, String) {
    let marked = fill(template, rng);
    let parts = marked
        .split(['«', '»'])
        .enumerate()
        .map(|(index, part)| if index % 2 == 1 { MASK } else { part });
    (marked.replace(['«', '»'], ""), parts.collect())
}

/// Checks the result of each template, and that it is final. Reports all that are wrong.
#[track_caller]
fn check(templates: impl IntoIterator<Item: AsRef<str>>) {
    let (redactor, mut rng) = (Redactor::new(), Rng::with_seed(1));
    let mut wrong = Vec::new();
    for template in templates {
        let (input, expected) = sample(template.as_ref(), &mut rng);
        let result = redactor.text(&input);
        let masks = template.as_ref().matches('«').count();
        if result.value != expected || result.masks != masks || redactor.text(&expected).masks != 0
        {
            wrong.push(format!("{input}\n  => {}", result.value));
        }
    }
    assert!(wrong.is_empty(), "{} wrong:\n{}", wrong.len(), wrong.join("\n"));
}
