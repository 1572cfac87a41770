//! The backslash escapes of `$'...'`, `printf` and `echo -e`.

pub(crate) fn unescape(text: &str) -> String {
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        bytes.extend(before.bytes());
        rest = &after[escape(after, &mut bytes)..];
    }
    bytes.extend(rest.bytes());
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Decodes the escape at the start of `text`, and returns its length.
fn escape(text: &str, bytes: &mut Vec<u8>) -> usize {
    let (skip, radix, most) = match text.as_bytes() {
        [b'x', ..] => (1, 16, 2),
        [b'u', ..] => (1, 16, 4),
        [b'U', ..] => (1, 16, 8),
        [b'c', letter @ b'@'..=b'z', ..] => {
            bytes.push(letter & 0x1f);
            return 2;
        }
        [letter, ..] if let Some(index) = b"abeEfnrtv\\'\"?".iter().position(|b| b == letter) => {
            bytes.push(b"\x07\x08\x1b\x1b\x0c\n\r\t\x0b\\'\"?"[index]);
            return 1;
        }
        _ => (0, 8, 3),
    };
    let end = skip + text[skip..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
    let Ok(code) = u32::from_str_radix(&text[skip..end], radix) else {
        bytes.push(b'\\');
        return 0;
    };
    if most > 3 {
        let character = char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER);
        bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
    } else {
        bytes.push(code.to_le_bytes()[0]);
    }
    end
}
