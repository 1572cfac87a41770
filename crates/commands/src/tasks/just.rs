//! Recipes in a justfile.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::{Body, TaskRun, in_order, logical_lines};
use crate::Machine;

const MAX_IMPORTS: usize = 64;
const FILE_NAMES: [&str; 3] = ["justfile", "Justfile", ".justfile"];

pub(super) fn bodies(machine: &dyn Machine, run: &TaskRun<'_>) -> Option<Vec<Body>> {
    let mut justfile = match run.file {
        Some(file) => Justfile::open(file, machine),
        None => run.folder.ancestors().find_map(|folder| Justfile::find(folder, machine)),
    }?;
    let mut names = run.names.to_vec();
    // A recipe of a module is `web serve` or `web::serve`.
    if let Some(path) = run.names.first().filter(|word| !word.contains('=')) {
        names.splice(..1, path.split("::"));
    }
    while let Some(module) = names.first().and_then(|name| justfile.module(name, machine)) {
        justfile = module;
        names.remove(0);
    }
    let mut skipped = 0;
    for (name, value) in names.iter().map_while(|word| word.split_once('=')) {
        justfile.variables.insert(name.to_owned(), value.to_owned());
        skipped += 1;
    }

    let default = [justfile.default.as_deref()?];
    let mut words = if skipped == names.len() { &default[..] } else { &names[skipped..] };
    let (mut bodies, mut done) = (Vec::new(), HashSet::new());
    while let [name, rest @ ..] = words {
        let goal = justfile.aliases.get(*name).map_or(*name, String::as_str);
        let parameters = &justfile.recipes.get(goal)?.parameters;
        let takes_all = parameters.last().is_some_and(|last| last.starts_with(['+', '*']));
        let (arguments, later) =
            rest.split_at(if takes_all { rest.len() } else { parameters.len().min(rest.len()) });
        for name in in_order(goal, &mut done, |name| Some(&justfile.recipes.get(name)?.needs)) {
            let arguments = if name == goal { arguments } else { &[] };
            bodies.extend(justfile.body(name, arguments, run.folder));
        }
        words = later;
    }
    Some(bodies)
}

#[derive(Default)]
struct Justfile {
    folder: PathBuf,
    /// Where recipes run, relative to the folder.
    working_folder: String,
    imports: usize,
    /// The name of each module, with its file or folder.
    modules: HashMap<String, PathBuf>,
    variables: HashMap<String, String>,
    aliases: HashMap<String, String>,
    recipes: HashMap<String, Recipe>,
    default: Option<String>,
}

#[derive(Default)]
struct Recipe {
    /// As written, such as `port="3000"` or `*flags`.
    parameters: Vec<String>,
    needs: Vec<String>,
    lines: Vec<String>,
    /// The lines in brackets above it.
    attributes: String,
}

impl Justfile {
    fn find(folder: &Path, machine: &dyn Machine) -> Option<Self> {
        FILE_NAMES.iter().find_map(|name| Self::open(&folder.join(name), machine))
    }

    fn open(file: &Path, machine: &dyn Machine) -> Option<Self> {
        let mut justfile = Self { folder: file.parent()?.to_owned(), ..Self::default() };
        justfile.read(file, machine)?;
        Some(justfile)
    }

    fn module(&self, name: &str, machine: &dyn Machine) -> Option<Self> {
        let path = self.modules.get(name)?;
        let files = [path.clone(), path.with_extension("just"), path.join("mod.just")];
        files
            .iter()
            .find_map(|file| Self::open(file, machine))
            .or_else(|| Self::find(path, machine))
    }

    fn read(&mut self, file: &Path, machine: &dyn Machine) -> Option<()> {
        let (folder, text) = (file.parent()?, machine.read(file)?);
        let mut current = None;
        let mut attributes = String::new();
        let mut imports = Vec::new();
        for line in logical_lines(&text) {
            let (keyword, rest) = line.split_once(' ').unwrap_or_default();
            if line.starts_with([' ', '\t']) {
                if let Some(recipe) = current.as_ref().and_then(|name| self.recipes.get_mut(name)) {
                    recipe.lines.push(line.trim().to_owned());
                }
            } else if line.starts_with('#') {
                // A comment.
            } else if line.starts_with('[') {
                attributes += &line;
            } else if let Some((left, value)) = line.split_once(":=") {
                self.define(left.trim(), value.trim());
            } else if let Some((name, mut recipe)) = Recipe::parse_header(&line) {
                recipe.attributes = std::mem::take(&mut attributes);
                if recipe.attributes.contains("[default]") || self.default.is_none() {
                    self.default = Some(name.clone());
                }
                self.recipes.insert(name.clone(), recipe);
                current = Some(name);
            } else if matches!(keyword, "import" | "import?") {
                imports.extend(first_quoted(rest).map(|path| folder.join(path)));
            } else if let ("mod" | "mod?", Some(name)) = (keyword, rest.split_whitespace().next()) {
                self.modules
                    .insert(name.to_owned(), folder.join(first_quoted(rest).unwrap_or(name)));
            }
        }
        for import in imports {
            self.imports += 1;
            if self.imports <= MAX_IMPORTS {
                self.read(&import, machine);
            }
        }
        Some(())
    }

    fn define(&mut self, left: &str, value: &str) {
        if let Some(alias) = left.strip_prefix("alias ") {
            self.aliases.insert(alias.trim().to_owned(), value.to_owned());
        } else if left == "set working-directory" {
            first_quoted(value).unwrap_or_default().clone_into(&mut self.working_folder);
        } else if let Some(literal) = unquote(value) {
            self.variables
                .insert(left.trim_start_matches("export ").to_owned(), literal.to_owned());
        }
    }

    fn body(&self, name: &str, arguments: &[&str], start: &Path) -> Option<Body> {
        let recipe = self.recipes.get(name)?;
        let value = |expression: &str| {
            recipe
                .argument(expression, arguments)
                .or_else(|| self.variables.get(expression).cloned())
        };
        let lines =
            recipe.lines.iter().map(|line| interpolate(line.trim_start_matches(['@', '-']), value));
        let scripts = match recipe.lines.first().and_then(|line| line.strip_prefix("#!")) {
            None => lines.collect(),
            Some(interpreter) if interpreter.contains("sh") => {
                vec![lines.collect::<Vec<_>>().join("\n")]
            }
            Some(_) => vec!["$INTERPRETER".to_owned()],
        };
        let folder = match recipe.attributes.split_once("working-directory") {
            Some((_, rest)) => self.folder.join(first_quoted(rest)?),
            None if recipe.attributes.contains("no-cd") => start.to_owned(),
            None => self.folder.join(&self.working_folder),
        };
        Some(Body { source: format!("recipe `{name}` in the justfile"), folder, scripts })
    }
}

impl Recipe {
    fn parse_header(line: &str) -> Option<(String, Self)> {
        let mut quoted = false;
        let colon = line.find(|c| {
            quoted ^= matches!(c, '"' | '\'');
            c == ':' && !quoted
        })?;
        let mut head = line[..colon].trim_start_matches('@').split_whitespace().map(str::to_owned);
        let needs = line[colon + 1..]
            .split('#')
            .next()?
            .split([' ', '\t', '(', ')', '&'])
            .filter(|word| !word.is_empty());
        let name = head.next()?;
        let needs = needs.map(str::to_owned).collect();
        Some((name, Self { parameters: head.collect(), needs, ..Self::default() }))
    }

    fn argument(&self, name: &str, arguments: &[&str]) -> Option<String> {
        let parameters = self.parameters.iter().map(|it| it.split_once('=').unwrap_or((it, "")));
        let (position, (declared, default)) = parameters
            .enumerate()
            .find(|(_, (declared, _))| declared.trim_start_matches(['+', '*', '$']) == name)?;
        match arguments.get(position..).unwrap_or_default() {
            [] if declared.starts_with('*') && default.is_empty() => Some(String::new()),
            [] => unquote(default).map(str::to_owned),
            given if declared.starts_with(['+', '*']) => Some(given.join(" ")),
            [first, ..] => Some((*first).to_owned()),
        }
    }
}

/// `line` with each `{{expression}}` filled in. What is not known becomes a shell variable.
fn interpolate(mut line: &str, value: impl Fn(&str) -> Option<String>) -> String {
    let mut filled = String::new();
    while let Some((before, after)) = line.split_once("{{")
        && let Some((expression, rest)) = after.split_once("}}")
    {
        filled += before;
        filled += value(expression.trim()).as_deref().unwrap_or("${JUST_VALUE}");
        line = rest;
    }
    filled + line
}

fn first_quoted(text: &str) -> Option<&str> {
    text.split(['"', '\'']).nth(1)
}

fn unquote(text: &str) -> Option<&str> {
    let quote = text.chars().next().filter(|c| matches!(c, '"' | '\''))?;
    text[1..].strip_suffix(quote).filter(|inside| !inside.contains(quote))
}
