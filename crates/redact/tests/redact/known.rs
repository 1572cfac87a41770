//! Secrets that the redactor is told.

use std::sync::Arc;

use base64::{Engine, engine::general_purpose::STANDARD};
use fastrand::Rng;
use handrail_redact::{Fixtures, MASK, Redactor, is_sensitive_line};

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
fn a_key_in_one_case_is_learnt_from_the_address_of_a_service_that_takes_one() {
    for (line, is_masked) in [
        ("CHAT_URL=https://chat.example.com/hooks/k3j9x8q7w2m5n1b4v6c0z8a7sd", true),
        ("ETH_RPC=https://node.example.com/v3/8f3b1c9d7e5a42f6b0c8d1e9a7f35b24", true),
        ("WIKI_URL=https://wiki.example.com/8f3b1c9d7e5a42f6b0c8d1e9a7f35b24", false),
        ("WEBHOOK_URL=https://example.com/hooks/order-payment-succeeded", false),
    ] {
        let redactor = Redactor::new().with_file(".env", line.as_bytes());
        assert_eq!(redactor.text(line).value.contains(MASK), is_masked, "{line}");
    }
}

#[test]
fn words_numbers_paths_and_other_variables_are_not_learnt() {
    for value in [
        "postgres",
        "development",
        "my-app-name",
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
        .with_secrets(["qmzrtwkx", "twkxvbnp"])
        .text("qmzrtwkxvbnp DB_PASSWORD=qmzrtwkx9");
    assert_eq!((&*redacted.value, redacted.masks), (&*format!("{MASK} DB_PASSWORD={MASK}"), 2));
}

#[test]
fn debug_output_hides_them() {
    let redactor = Redactor::new().with_secrets(["swordfish"]);
    let shown = format!("{redactor:?} {:?}", redactor.stream());
    assert!(shown.contains("1 secrets") && !shown.contains("swordfish") && !shown.contains("115"));
}

#[test]
fn a_short_or_common_password_does_not_damage_other_text() {
    let redactor = Redactor::new()
        .with_secrets(["deploy", "postgres", "password"])
        .with_file(".env", b"DB_PASSWORD=wordpress\nPORT=3000\nAPP_NAME=my-shop-2024\n");
    let text = "/srv/deploy/wordpress my-shop-2024 on 3000: postgres wants a password";
    assert_eq!(redactor.text(text).value, text);
}

#[test]
fn settings_about_secrets_are_not_learnt() {
    let settings = [
        ("SECRET_MANAGER_REGION", "us-east-1"),
        ("PASSWORD_HASHER", "argon2id"),
        ("JWT_TOKEN_SUBJECT", "shop-api-v2"),
        ("REDIS_KEY", "users-v2"),
        ("IMAGE", "ghcr.io/acme/shop:sha-{h16}"),
        ("certificate-authority-data", "{b80}"),
    ];
    for (name, value) in settings {
        let value = fill(value, &mut Rng::with_seed(15));
        let redactor = Redactor::new().with_file(".env", format!("{name}={value}").as_bytes());
        assert_eq!(redactor.text(&value).masks, 0, "{name}");
    }
}

#[test]
fn credential_files_of_any_format_are_learnt() {
    let secret = fill("{a24}", &mut Rng::with_seed(8));
    for (content, name) in [
        ("A=1\nSTRIPE=@\n", "STRIPE"),
        ("\u{feff}export API_KEY=\"@\" # live\r\n", "API_KEY"),
        ("# OLD_TOKEN='@'\n", "OLD_TOKEN"),
        ("DATABASE_URL=postgres://app:@@db/shop\n", "DATABASE_URL"),
        ("[default]\naws_secret_access_key = @\n", "aws_secret_access_key"),
        ("machine example.com login me password @\n", "password"),
        ("//registry.example.com/:_authToken=@\n", "_authToken"),
        ("github.com:\n    oauth_token: @\n", "oauth_token"),
        (r#"{"auths":{"example.com":{"auth":"@"}}}"#, "auth"),
        ("@\n", "a credential"),
        ("NOTE=\"first line\n@\"\n", "a credential"),
        ("ALERTS=https://hooks.example.com/t/@\n", "ALERTS"),
    ] {
        let content = content.replacen('@', &secret, 1);
        let redactor = Redactor::new().with_file("FILE", content.as_bytes());
        let known = redactor.text(&format!("glued{secret}on")).known;
        assert_eq!(known.map(|it| it.to_string()), Some(format!("{name} from FILE")), "{content}");
    }
}

#[test]
fn ids_and_public_values_of_a_credential_file_are_not_learnt() {
    for name in ["NEXT_PUBLIC_API_KEY", "GOOGLE_CLIENT_ID", "GIT_SHA", "STRIPE_PUBLISHABLE_KEY"] {
        let value = fill("{a32}", &mut Rng::with_seed(9));
        let redactor = Redactor::new().with_file(".env", format!("{name}={value}").as_bytes());
        assert_eq!(redactor.text(&value).masks, 0, "{name}");
    }
}

#[test]
fn a_known_value_is_masked_in_every_spelling() {
    let password = "q7/Lm 2&Zx\"9Rt+4Vb8!Nc";
    let redactor =
        Redactor::new().with_file(".env", format!("DB_PASSWORD='{password}'").as_bytes());
    for spelling in [
        password,
        r#"q7/Lm 2&Zx\"9Rt+4Vb8!Nc"#,
        "q7%2FLm%202%26Zx%229Rt%2B4Vb8%21Nc",
        "q7%2FLm%202%26Zx%229Rt%2B4Vb8!Nc",
        "q7%2FLm+2%26Zx%229Rt%2B4Vb8%21Nc",
        "q7/Lm 2&amp;Zx&quot;9Rt+4Vb8!Nc",
        &password[..16],
        &password[8..],
    ] {
        assert_eq!(redactor.text(&format!("<{spelling}>")).value, format!("<{MASK}>"));
    }
    let coloured = format!("{}\x1b[01;31m\x1b[K{}\x1b[m", &password[..5], &password[5..]);
    assert_eq!(redactor.text(&coloured).value, format!("{MASK}\x1b[01;31m\x1b[K\x1b[m"));
    for user in ["", "a:", "ab:", "abc:"] {
        let encoded = STANDARD.encode(format!("{user}{password}\n"));
        let left = redactor.text(&encoded).value.replace(MASK, "");
        assert!(left.len() <= 2 * user.len() + 5, "{left}");
    }
}

#[test]
fn what_a_known_value_shares_with_its_kind_stays() {
    let content = fill(
        "A_KEY=sk-ant-api03-{a40}\nB_KEY=django-insecure-{a40}\nC_TOKEN=eyJhbGciOiJIUzI1NiJ9.{a30}.{a43}",
        &mut Rng::with_seed(10),
    );
    let text = "keys start with sk-ant-api03- or django-insecure- or eyJhbGciOiJIUzI1NiJ9";
    assert_eq!(Redactor::new().with_file(".env", content.as_bytes()).text(text).value, text);
}

#[derive(Debug)]
struct Everything;

impl Fixtures for Everything {
    fn recognise(&self, guesses: &[&[u8]]) -> Vec<bool> {
        vec![true; guesses.len()]
    }
}

#[test]
fn fixtures_excuse_guesses_and_nothing_else() {
    let token = fill("ghp_{a36}", &mut Rng::with_seed(11));
    let redactor =
        Redactor::new().with_file(".env", b"DB_PASSWORD=Summer2024!\nJWT_SECRET=dev-secret-123");
    let text =
        format!("A_PASSWORD=hunter2pass B_PASSWORD=Summer2024! TOKEN={token} dev-secret-123");
    assert_eq!(redactor.text(&text).masks, 4);
    assert_eq!(redactor.guesses(&text), [&b"hunter2pass"[..], b"dev-secret-123"]);
    assert_eq!(redactor.text("A_PASSWORD=hunter2pass").known, None);
    assert_eq!(
        redactor.with_fixtures(Arc::new(Everything)).text(&text).value,
        format!("A_PASSWORD=hunter2pass B_PASSWORD={MASK} TOKEN={MASK} dev-secret-123")
    );
}

#[test]
fn an_allowed_value_is_never_masked() {
    let token = fill("ghp_{a36}", &mut Rng::with_seed(12));
    let text = format!("TOKEN={token}\nDB_PASSWORD=hunter2pass\n");
    let redactor = Redactor::new().allowing([token, "hunter2pass".into()]);
    assert_eq!(redactor.with_file(".env", text.as_bytes()).text(&text).masks, 0);
}

#[test]
fn only_some_lines_of_a_credential_file_are_sensitive() {
    for line in ["PORT=3000", "", "# Database", "VITE_API_URL=http://localhost:3000", "API_KEY="] {
        assert!(!is_sensitive_line(line), "{line}");
    }
    for line in [
        "DB_PASSWORD=tiger",
        "KEY=x9Lq2mZ7vR4t",
        "URL=redis://:swordfish@cache",
        "STRIPE={a24}",
        "{b64}",
        "# {a8} ghp_{a36}",
    ] {
        assert!(is_sensitive_line(&fill(line, &mut Rng::with_seed(13))), "{line}");
    }
}
