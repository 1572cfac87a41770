//! Handrail's extension, whose hooks run in a folder that is not trusted too.

use serde_json::json;

use super::{HOST, NAME, hooks};
use crate::install::{Diagnosis, Error, OwnFiles, Setup, Syntax};
use crate::wire::json::items;

pub fn files(setup: &Setup) -> OwnFiles {
    let manifest = json!({"name": NAME, "version": env!("CARGO_PKG_VERSION")});
    let hooks = hooks(setup, "extensions/handrail/hooks/hooks.json");
    let files = vec![
        (HOST.path(setup, "extensions/handrail/gemini-extension.json"), format!("{manifest:#}\n")),
        (hooks.path.clone(), hooks.text()),
    ];
    let name =
        "the extension, without which Gemini CLI runs no hooks in a folder that is not trusted";
    OwnFiles { host: HOST, name, files }
}

/// The problem if it is disabled in the working folder.
pub fn obstacle(setup: &Setup) -> Result<Option<Diagnosis>, Error> {
    let path = HOST.path(setup, "extensions/extension-enablement.json");
    let enablement = Syntax::Strict.read(&path)?;
    // Each rule is a folder, with `!` in front if it disables. The last that applies decides.
    let mut rules = items(&enablement[NAME]["overrides"]).filter_map(|it| it.as_str());
    // The rules write `C:\Users` as `/C:/Users`.
    let cwd = setup.cwd.to_string_lossy().replace('\\', "/");
    let cwd = format!("/{}/", cwd.trim_matches('/'));
    let rule =
        rules.rfind(|rule| cwd.starts_with(rule.trim_start_matches('!').trim_end_matches('*')));
    let is_disabled = rule.is_some_and(|rule| rule.starts_with('!'));
    let problem = "Gemini CLI runs no hooks in a folder that is not trusted, since Handrail's extension is disabled.";
    Ok(is_disabled.then(|| Diagnosis::new(problem, "Run `gemini extensions enable handrail`.")))
}
