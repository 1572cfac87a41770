//! Gemini CLI.

use std::path::PathBuf;

use handrail_hosts::Host;
use serde_json::json;

use super::{Handler, Hooks, Layout, server};
use crate::json::{Document, Syntax};
use crate::{Diagnosis, Error, Plan, Setup, file};

pub struct Gemini<'a>(pub &'a Setup);

impl Gemini<'_> {
    fn settings(&self) -> PathBuf {
        self.folder().join("settings.json")
    }
}

impl Layout for Gemini<'_> {
    fn folder(&self) -> PathBuf {
        self.0.folder_from("GEMINI_CLI_HOME").as_ref().unwrap_or(&self.0.home).join(".gemini")
    }

    fn hooks(&self) -> Hooks<'_> {
        Hooks {
            host: Host::Gemini,
            setup: self.0,
            path: self.settings(),
            syntax: Syntax::Comments,
            fields: json!({"name": "handrail", "timeout": 60_000}),
        }
    }

    fn activate(&self, _handlers: &[Handler], plan: &mut Plan) -> Result<(), Error> {
        plan.note("Gemini CLI refuses every call while a hook's program is missing: run `handrail uninstall gemini` before you remove Handrail.");
        Ok(())
    }

    // It hides variables with secret-looking names from a server unless the entry names them.
    fn add_server(&self, variables: &[String], plan: &mut Plan) -> Result<(), Error> {
        let env = [server::PATH[0], server::PATH[1], "env"];
        plan.edit(&self.settings(), |text| {
            Document::edit(text, Syntax::Comments, |document| {
                server::add(document, self.0)?;
                let given = document.get(&env);
                let mut missing = variables.iter().filter(|name| given.get(name).is_none());
                missing.try_for_each(|name| document.set(&env, name, &format!("${name}").into()))
            })
        })
    }

    fn remove_server(&self, plan: &mut Plan) -> Result<(), Error> {
        plan.edit(&self.settings(), |text| server::remove(text, Syntax::Comments, self.0))
    }

    fn obstacles(&self, handlers: &[Handler]) -> Result<Vec<Diagnosis>, Error> {
        let is_ours =
            |name| handlers.iter().any(|it| it.fields["name"] == name || it.command() == name);
        let mut files = vec![self.settings(), self.0.cwd.join(".gemini/settings.json")];
        files.dedup();
        let mut problems = Vec::new();
        for path in files {
            let config = file::parse(&path, |text| Document::parse(text, Syntax::Comments))?
                .get(&["hooksConfig"]);
            let mut disabled = config["disabled"].as_array().into_iter().flatten();
            if config["enabled"] == false
                || disabled.any(|name| name.as_str().map(str::to_owned).is_some_and(is_ours))
            {
                let problem = format!("`hooksConfig` in {} turns the hooks off.", path.display());
                problems.push(Diagnosis::new(problem, "Remove that setting."));
            }
        }
        Ok(problems)
    }
}
