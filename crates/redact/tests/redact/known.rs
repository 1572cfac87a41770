//! Secrets that the redactor is told.

use fastrand::Rng;
use handrail_redact::{MASK, Redactor};

use crate::fill;

fn is_learnt(name: &str, value: &str) -> bool {
    let value = fill(value, &mut Rng::with_seed(2));
    Redactor::new().with_env([(name, &value)]).text(&format!("got {value}!")).value
        == format!("got {MASK}!")
}

#[test]
fn random_values_of_secret_variables_are_masked_anywhere() {
    for name in [
        "GH_TOKEN",
        "APP_SECRET",
        "PGPASSWORD",
        "MY_API_KEY",
        "STRIPE_KEY",
        "TOKEN_FOR_CI",
        "npm_config__authToken",
    ] {
        for value in ["{a20}", "{h32}", "{b43}=", "{h8}-{h4}-{h4}-{h4}-{h12}"] {
            assert!(is_learnt(name, value), "{name}={value}");
        }
    }
}

#[test]
fn words_numbers_paths_and_other_variables_are_not_learnt() {
    for value in [
        "postgres",
        "development",
        "my-service-name",
        "1234567890",
        "/run/secrets/{a9}",
        "https://host/{a20}",
        "{a7}",
    ] {
        assert!(!is_learnt("APP_SECRET", value), "{value}");
    }
    for name in ["GIT_COMMIT", "TOKEN_FILE", "SECRET_ID", "PUBLIC_KEY", "SSH_AUTH_SOCK", "PWD"] {
        assert!(!is_learnt(name, "{h40}"), "{name}");
    }
}

#[test]
fn given_secrets_need_not_look_random() {
    let redactor = Redactor::new().with_secrets([
        "swordfish",
        "hunter2",
        "say \"please\"",
        "first line\nsecond line",
        "root",
        "",
    ]);
    let redacted = redactor.text(r#"root: aswordfishb hunter2 say \"please\" second line"#);
    assert_eq!(redacted.value, format!("root: a{MASK}b {MASK} {MASK} {MASK}"));
}

#[test]
fn overlapping_secrets_share_a_mask() {
    let redacted = Redactor::new()
        .with_secrets(["abcdefgh", "efghijkl"])
        .text("abcdefghijkl DB_PASSWORD=abcdefgh9");
    assert_eq!((&*redacted.value, redacted.masks), (&*format!("{MASK} DB_PASSWORD={MASK}"), 2));
}

#[test]
fn debug_output_hides_them() {
    let redactor = Redactor::new().with_secrets(["swordfish"]);
    assert_eq!(
        format!("{redactor:?} {:?}", redactor.stream()),
        "Redactor { known: 1 secrets } Stream { masks: 0, .. }"
    );
}
