use std::borrow::Cow;

use handrail_core::Dialect;

/// `text` as one word of `dialect`, quoted only if it has to be.
pub fn quote(text: &str, dialect: Dialect) -> Cow<'_, str> {
    let harmless = match dialect {
        Dialect::Bash => "_-./:=@%+,",
        Dialect::PowerShell => "_-./:=+\\",
        Dialect::Cmd => "_-./:@+\\",
    };
    if !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || harmless.contains(c)) {
        return text.into();
    }
    match dialect {
        Dialect::Bash => format!("'{}'", text.replace('\'', r"'\''")),
        Dialect::PowerShell => {
            let times = |c| if crate::powershell::is_single_quote(c) { 2 } else { 1 };
            let doubled: String =
                text.chars().flat_map(|c| std::iter::repeat_n(c, times(c))).collect();
            format!("'{doubled}'")
        }
        // Quotes do not stop `%`, and `^` only works outside them.
        Dialect::Cmd => format!("\"{}\"", text.replace('"', "\"\"").replace('%', "\"^%\"")),
    }
    .into()
}
