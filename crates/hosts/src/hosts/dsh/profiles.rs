//! dsh's profiles, each of which lists the bundles that it loads.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::patch_file::{self, EXPRESSION};
use super::{HOST, carry_over};
use crate::install::{
    CALL_LIMIT, Diagnosis, Error, Examination, Part, Plan, Setup, Syntax, servers,
};
use crate::wire::json::items;

/// The name of the package, and the id of its row.
pub(super) const BUNDLE: &str = "handrail";
const BUNDLES: [&str; 3] = ["dsh", "profile", "bundles"];
const BUNDLE_PATCH: &str = include_str!("../../../../../plugins/dsh/cordis.patch.yml");
const MANIFEST: &str = "package.json";

/// The profiles that dsh makes at their first use, which would be without Handrail, and their apps.
const SHIPPED: [(&str, &str); 2] = [("headless", "dsh-headless"), ("web", "dsh-web-app")];
/// What else dsh puts in a new profile.
const SCAFFOLD: [(&str, &str); 2] = [
    (patch_file::NAME, "[]\n"),
    ("pnpm-workspace.yaml", "packages:\n  - .\n\nnodeLinker: hoisted\nautoInstallPeers: false\n"),
];

/// The package's place in every profile.
pub(super) struct Profiles {
    /// dsh's own folder.
    pub home: PathBuf,
    /// The folder of the package's patch file.
    pub bundle: PathBuf,
}

impl Part for Profiles {
    fn install(&self, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        put_bundle_patch(&self.bundle, setup, plan)?;
        let shared_rows = patch_file::entries(&self.home)?;
        for profile in profiles(&self.home) {
            scaffold(&profile, plan)?;
            Syntax::Strict.edit(plan, &profile.join(MANIFEST), |manifest| {
                if names(&manifest.get(&BUNDLES)).contains(&BUNDLE) {
                    return Ok(());
                }
                manifest.push(&BUNDLES[..2], BUNDLES[2], &json!(BUNDLE))
            })?;
            carry_over::plan(&profile, &names(&bundles(&profile)?), &shared_rows, plan)?;
        }
        Ok(())
    }

    fn uninstall(&self, _setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
        for profile in profiles(&self.home) {
            let manifest = profile.join(MANIFEST);
            Syntax::Strict.edit(plan, &manifest, |manifest| {
                let bundles = manifest.get(&BUNDLES);
                if let Some(index) = names(&bundles).iter().position(|name| *name == BUNDLE) {
                    manifest.remove(&[&BUNDLES[..], &[&index.to_string()]].concat());
                }
                Ok(())
            })?;
            // An edit that changes nothing still restores a file that nobody has touched since.
            let is_removed = plan.changes().any(|it| it.path == manifest && it.verb() == "remove");
            for (name, _) in SCAFFOLD {
                if is_removed || name == patch_file::NAME {
                    plan.edit(&profile.join(name), |text| Ok(text.to_owned()))?;
                }
            }
        }
        plan.remove(&self.bundle.join(patch_file::NAME))
    }

    fn examine(&self, _setup: &Setup, found: &mut Examination) -> Result<(), Error> {
        let problems = &mut found.problems;
        let shared_rows = patch_file::entries(&self.home)?;
        for profile in profiles(&self.home) {
            let name = profile_name(&profile);
            if !names(&bundles(&profile)?).contains(&BUNDLE) {
                let problem = format!("The profile {name} does not load Handrail.");
                problems.push(Diagnosis::reinstall(HOST, problem));
            }
            let rows = [patch_file::entries(&profile)?, shared_rows.clone()].concat();
            let ours = rows.iter().filter(|row| row["id"] == BUNDLE);
            let last = |key| ours.clone().rev().find_map(|row| row.get(key));
            let mend = format!("Mend the row `id: {BUNDLE}` in {}.", patch_file::NAME);
            if last("disabled").is_some_and(|disabled| *disabled == true) {
                problems
                    .push(Diagnosis::new(format!("The profile {name} disables Handrail."), &mend));
            }
            if let Some(Err(cause)) = last("config").map(carry_over::validate) {
                let problem = format!("The profile {name} has invalid settings: {cause}");
                problems.push(Diagnosis::new(problem, mend));
            }
        }
        Ok(())
    }
}

fn profiles(folder: &Path) -> BTreeSet<PathBuf> {
    let folder = folder.join("profiles");
    let existing = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let shipped = SHIPPED.map(|(name, _)| folder.join(name));
    existing.filter(|profile| profile.join(MANIFEST).is_file()).chain(shipped).collect()
}

pub(super) fn profile_name(profile: &Path) -> String {
    profile.file_name().unwrap_or_default().display().to_string()
}

fn bundles(profile: &Path) -> Result<Value, Error> {
    let manifest = Syntax::Strict.read(&profile.join(MANIFEST))?;
    Ok(BUNDLES.iter().fold(&manifest, |value, key| &value[key]).clone())
}

fn names(bundles: &Value) -> Vec<&str> {
    items(bundles).map(|name| name.as_str().unwrap_or_default()).collect()
}

/// Makes a shipped profile as dsh would, if it has not been used yet.
fn scaffold(profile: &Path, plan: &mut Plan) -> Result<(), Error> {
    let shipped = SHIPPED.iter().find(|(name, _)| profile.ends_with(name));
    let Some((name, app)) = shipped else { return Ok(()) };
    if profile.join(MANIFEST).exists() {
        return Ok(());
    }
    let manifest = json!({
        "name": format!("dsh-profile-{name}"),
        "private": true,
        "dependencies": {},
        "dsh": {"profile": {"bundles": ["@deepseek-ai/dsh-base", format!("@deepseek-ai/{app}")]}},
    });
    let manifest = format!("{manifest:#}\n");
    for (name, content) in [(MANIFEST, manifest.as_str())].into_iter().chain(SCAFFOLD) {
        plan.edit(&profile.join(name), |text| {
            Ok(if text.is_empty() { content } else { text }.into())
        })?;
    }
    Ok(())
}

/// The MCP server's row goes into the bundle's own patch, and so into every profile.
fn put_bundle_patch(folder: &Path, setup: &Setup, plan: &mut Plan) -> Result<(), Error> {
    let path = folder.join(patch_file::NAME);
    // A damaged copy is simply replaced.
    let rows = patch_file::entries(folder).unwrap_or_default();
    let is_registered = rows.iter().any(|row| row["config"]["serverName"] == servers::NAME);
    if !setup.adds_server && !is_registered {
        return plan.put(&path, BUNDLE_PATCH);
    }
    let config = json!({
        "serverName": servers::NAME,
        "transport": "stdio",
        "command": setup.binary,
        "args": ["mcp"],
        "env": passing(&setup.server_variables),
        "toolCallTimeoutMs": CALL_LIMIT.as_millis(),
    });
    let row =
        json!({"id": "handrail-mcp", "name": "@deepseek-ai/dsh-mcp-client", "config": config});
    let text = patch_file::append(BUNDLE_PATCH, &json!({"insert": [row]}));
    plan.put(&path, &text.map_err(|flaw| flaw.in_file(&path))?)
}

/// dsh hides variables with names such as `PASSWORD` from a server, unless its row passes them on.
fn passing(variables: &[String]) -> Value {
    let source = format!(
        "Object.fromEntries(Object.entries(process.env).filter(([name]) => {}.includes(name)))",
        json!(variables)
    );
    json!({EXPRESSION: source})
}
