use handrail_judge::{ApiKey, Error};

use crate::support::{KEY, client};

#[test]
fn a_pasted_key_is_trimmed() {
    assert_eq!(ApiKey::new("  abc-123\r\n").unwrap().expose(), "abc-123");
}

#[test]
fn a_key_must_fit_a_header() {
    assert!(ApiKey::new(&"k".repeat(4096)).is_ok());
    for text in ["", " \n", "two words", "line\nbreak", "clé", "nul\0", &"k".repeat(4097)] {
        assert_eq!(ApiKey::new(text), Err(Error::MalformedKey), "{text:?}");
    }
}

#[test]
fn debug_output_hides_the_key() {
    assert!(!format!("{:?}", client("http://127.0.0.1")).contains(KEY));
}
