//! Secrets that their surroundings give away, and their look-alikes. The files hold one sample a line.

use std::borrow::Cow;

use handrail_redact::{MASK, Redactor, uses_mask_as_value};

use crate::check;

pub const SECRETS: &str = include_str!("secrets.txt");
/// Samples of one line or more, with `~~~` between them.
pub const LAYOUTS: &str = include_str!("layouts.txt");
pub const HARMLESS: &str = include_str!("harmless.txt");

#[test]
fn secrets_are_masked() {
    check(SECRETS.lines());
    check(SECRETS.lines().map(|line| format!("before\r\n{line}\r\nafter\r\n")));
    check(SECRETS.lines().map(|line| format!("\u{feff}{line}\n")));
    check(["\x1b[32mDB_PASSWORD=«swordfish»\x1b[0m"]);
}

#[test]
fn secrets_are_masked_in_tables_records_and_code() {
    let layouts = || LAYOUTS.split("~~~\n").map(|sample| sample.replace('␛', "\x1b"));
    check(layouts());
    check(layouts().map(|sample| format!("before\n{sample}after\n").replace('\n', "\r\n")));
}

#[test]
fn code_placeholders_and_references_stay() {
    check(HARMLESS.lines());
    check(HARMLESS.lines().map(|line| format!("before\r\n{line}\r\nafter\r\n")));
}

#[test]
fn a_value_may_follow_its_name_on_another_line() {
    check([
        "- name: DB_PASSWORD\n  value: «hunter2pass»\n- name: DB_HOST\n  value: postgres2\n",
        "  password: |\n    «hunter2pass»\n  user: admin2024\n",
        "api_key: >-\r\n  «{a40}»\r\n  «{a40}»\r\nnext:\r\n",
        "password: |\n  The password of the account.\n",
        "machine example.com\n  login app\n  password «swordfish»\n",
        "     1\tmachine example.com\n     2\tlogin app\n     3\tpassword «swordfish»\n",
        "password:\n  type: string\n",
    ]);
}

#[test]
fn clean_text_is_not_copied() {
    assert!(matches!(Redactor::new().text("nothing here").value, Cow::Borrowed("nothing here")));
}

#[test]
fn bytes_that_are_not_text_stay() {
    let redacted = Redactor::new().bytes(b"\xff\x00 DB_PASSWORD=hunter2pass \xfe");
    assert_eq!(redacted.value, [b"\xff\x00 DB_PASSWORD=", MASK.as_bytes(), b" \xfe"].concat());
}

#[test]
fn a_mask_that_stands_for_a_value_is_told_from_one_in_prose() {
    for text in [
        "KEY=§",
        "token: '§'",
        "Authorization: Bearer §",
        "postgres://app:§@db",
        "mysql -p§",
        "a\n  §\nb",
        "§",
    ] {
        assert!(uses_mask_as_value(&text.replace('§', MASK)), "{text}");
    }
    for text in [
        "It prints §.",
        "The token is shown as § in the log.",
        "mask: `§`",
        "§ hides a value",
        "none",
    ] {
        assert!(!uses_mask_as_value(&text.replace('§', MASK)), "{text}");
    }
}

#[test]
fn a_secret_is_masked_after_any_number_of_names() {
    let crowds = ["key ", "pwd:\n", "token=a ", "a://b:", "key,token\n"].map(|it| it.repeat(500));
    check(crowds.iter().map(|crowd| format!("{crowd} DB_PASSWORD=«swordfish» {crowd}")));
    check(crowds.iter().map(|crowd| format!("{crowd} «ghp_{{a36}}»\n{crowd}")));
}
