//! Our reading of each dialect, compared with the real shell's.

mod bash;
mod powershell;
#[path = "../reading/texts.rs"]
mod texts;

use handrail_core::Dialect;
use handrail_shell::{Scope, Script, parse};

fn read(text: &str, dialect: Dialect) -> Script {
    parse(text, dialect, &Scope::default()).unwrap_or_else(|limit| panic!("{text:?}: {limit}"))
}
