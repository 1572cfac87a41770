//! Scripts and workspaces in `package.json`, and the like in `composer.json` and `deno.json`.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Body, TaskFiles, TaskRun};
use crate::disk::{file_name, slashed};

/// The parts of a manifest that name tasks and packages.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Manifest {
    name: Value,
    #[serde(alias = "tasks")]
    scripts: Map<String, Value>,
    workspaces: Value,
}

impl TaskFiles<'_> {
    pub(super) fn scripts(&mut self, file: &str, run: &TaskRun<'_>) -> Option<Vec<Body>> {
        let (folder, manifest) = run
            .folder
            .ancestors()
            .find_map(|folder| Some((folder, self.manifest(folder, file)?)))?;
        let body = |name: &str, arguments: &str| {
            let scripts = commands(manifest.scripts.get(name)?)
                .map(|command| format!("{command} {arguments}"));
            let source = format!("script `{name}` in {file}");
            Some(Body { source, folder: folder.to_owned(), scripts: scripts.collect() })
        };
        let mut bodies = Vec::new();
        for &pattern in run.names {
            let selected = |name: &&String| {
                *name == pattern || (pattern.contains('*') && matches(pattern, name))
            };
            for name in manifest.scripts.keys().filter(selected) {
                bodies.extend(body(&format!("pre{name}"), ""));
                bodies.extend(body(name, run.arguments));
                bodies.extend(body(&format!("post{name}"), ""));
            }
        }
        (!bodies.is_empty()).then_some(bodies)
    }

    /// The folders of the workspace packages around `folder` that `filters` select by name or path.
    pub fn workspaces(&mut self, folder: &Path, filters: &[String]) -> Vec<PathBuf> {
        let Some((root, patterns)) =
            folder.ancestors().find_map(|root| Some((root, self.package_patterns(root)?)))
        else {
            return Vec::new();
        };
        let mut packages: Vec<PathBuf> =
            patterns.iter().flat_map(|pattern| self.folders(root, pattern)).collect();
        let (unwanted, wanted): (Vec<_>, Vec<_>) =
            filters.iter().partition(|filter| filter.starts_with('!'));
        packages.retain(|package| {
            let Some(manifest) = self.manifest(package, "package.json") else { return false };
            let name = manifest.name.as_str().unwrap_or_default();
            let unscoped = name.rsplit('/').next().unwrap_or_default();
            let path = slashed(package.strip_prefix(root).unwrap_or(package));
            let fits = |filter: &&String| {
                let filter = filter.trim_matches(['!', '.', '^', '{', '}']).trim_matches('/');
                [name, unscoped, &path].iter().any(|name| matches(filter, name))
            };
            (wanted.is_empty() || wanted.iter().any(fits)) && !unwanted.iter().any(fits)
        });
        packages
    }

    fn package_patterns(&mut self, root: &Path) -> Option<Vec<String>> {
        if let Some(yaml) = self.machine.read(&root.join("pnpm-workspace.yaml")) {
            let list = yaml.lines().skip_while(|line| !line.starts_with("packages")).skip(1);
            let items =
                list.take_while(|line| !line.starts_with(char::is_alphabetic)).filter_map(|line| {
                    let item = line.trim().strip_prefix('-')?.split(" #").next()?;
                    Some(item.trim().trim_matches(['"', '\'']).to_owned())
                });
            return Some(items.collect());
        }
        let manifest = self.manifest(root, "package.json")?;
        let list =
            manifest.workspaces.get("packages").unwrap_or(&manifest.workspaces).as_array()?;
        Some(list.iter().filter_map(|pattern| Some(pattern.as_str()?.to_owned())).collect())
    }

    fn folders(&self, root: &Path, pattern: &str) -> Vec<PathBuf> {
        let parts = pattern.split('/').filter(|part| !matches!(*part, "" | "."));
        parts.fold(vec![root.to_owned()], |folders, part| {
            if !part.contains('*') {
                return folders.iter().map(|folder| folder.join(part)).collect();
            }
            let mut children = self.children(&folders);
            // Packages are grouped, but hardly ever more than one level deep.
            if part == "**" {
                children.extend(self.children(&children));
            }
            children.retain(|child| matches(part, &file_name(child)));
            children
        })
    }

    fn children(&self, folders: &[PathBuf]) -> Vec<PathBuf> {
        let listed =
            folders.iter().flat_map(|folder| self.machine.list(folder).unwrap_or_default());
        listed.filter(|child| !child.ends_with("node_modules")).collect()
    }

    fn manifest(&mut self, folder: &Path, file: &str) -> Option<Rc<Manifest>> {
        // A manifest that does not parse still hides those above it.
        let parse = |text: String| Rc::new(serde_json::from_str(&text).unwrap_or_default());
        self.manifests
            .entry(folder.join(file))
            .or_insert_with_key(|path| self.machine.read(path).map(parse))
            .clone()
    }
}

/// Whether `name` fits a user's `pattern`. Each choice in braces would multiply the work, so only one is read.
fn matches(pattern: &str, name: &str) -> bool {
    pattern.matches('{').count() <= 1 && handrail_programs::matches(pattern, name)
}

/// A script's commands: Composer allows a list and `@` references, and Deno an object.
fn commands(script: &Value) -> impl Iterator<Item = String> {
    let script = script.get("command").unwrap_or(script);
    let list = script.as_array().map_or(std::slice::from_ref(script), Vec::as_slice);
    list.iter().filter_map(Value::as_str).map(|command| match command.strip_prefix('@') {
        Some(program) if program.starts_with("php ") || program.starts_with("composer ") => {
            program.to_owned()
        }
        Some(other_script) => format!("composer run-script {other_script}"),
        None => command.to_owned(),
    })
}
