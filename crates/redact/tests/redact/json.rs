use fastrand::Rng;
use handrail_redact::{MASK, Redactor};
use serde_json::{Value, json};

use crate::{fill, sample};

#[track_caller]
fn check(template: &Value) {
    let template = template.to_string();
    let (input, expected) = sample(&template, &mut Rng::with_seed(3));
    let mut value: Value = serde_json::from_str(&input).unwrap();
    assert_eq!(
        (Redactor::new().json(&mut value).masks, value.to_string()),
        (template.matches('«').count(), expected)
    );
    assert_eq!(Redactor::new().json(&mut value).masks, 0);
}

#[test]
fn strings_are_masked_at_any_depth() {
    check(
        &json!({ "stdout": "a\nDB_PASSWORD=\"«hunter2pass»\"\n", "z": [[{ "note": "«ghp_{a36}»" }], 1, null, true] }),
    );
}

#[test]
fn secret_named_keys_lose_their_values() {
    check(&json!({
        "password": "«two words»",
        "apiKey": ["«{a20}»", "«letmein»"],
        "headers": { "Authorization": "Bearer «{a20}»", "cookie": "sid=«{a20}»" },
        "client_secret": { "value": "«swordfish»", "rotated": "yesterday" },
        "env": [{ "name": "DB_PASSWORD", "value": "«swordfish»" }, { "name": "DB_HOST", "value": "postgres" }],
    }));
    let mut numeric = json!({ "password": 314_159 });
    assert_eq!(
        (Redactor::new().json(&mut numeric).masks, numeric),
        (1, json!({ "password": MASK }))
    );
}

#[test]
fn counts_schemas_and_references_stay() {
    check(&json!({
        "max_tokens": 4096, "token": "identifier", "secret": true, "api_key": "${API_KEY}", "passwd": "",
        "password": { "type": "string", "minLength": 8 },
    }));
}

#[test]
fn encoded_payloads_stay() {
    check(&json!([
        { "type": "image", "mimeType": "image/png", "data": "{b40}/AKIA{u16}/{b40}" },
        { "file": { "base64": "{b40}/AKIA{u16}/{b40}" } },
        { "type": "image", "data": "no image but «AKIA{u16}»" },
        { "data": "«AKIA{u16}»" },
    ]));
}

#[test]
fn secrets_used_as_keys_are_masked_and_no_entry_is_lost() {
    let mut value = serde_json::from_str(&fill(
        r#"{"ghp_{a36}":1,"plain":2,"ghp_{a36}":3}"#,
        &mut Rng::with_seed(4),
    ))
    .unwrap();
    assert_eq!(Redactor::new().json(&mut value).masks, 2);
    assert_eq!(value.to_string(), format!(r#"{{"{MASK}":1,"plain":2,"{MASK} 2":3}}"#));
}
