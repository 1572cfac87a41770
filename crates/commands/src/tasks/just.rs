//! Recipes in a justfile.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::{Body, Request, in_order, logical_lines};
use crate::Machine;

pub(super) fn bodies(machine: &dyn Machine, request: &Request<'_>) -> Option<Vec<Body>> {
    let read_in = |folder: &Path| {
        ["justfile", "Justfile", ".justfile"]
            .iter()
            .find_map(|name| machine.read(&folder.join(name)))
    };
    let (folder, text) = match request.file {
        Some(file) => (file.parent()?, machine.read(file)?),
        None => request.folder.ancestors().find_map(|folder| Some((folder, read_in(folder)?)))?,
    };
    let mut justfile = Justfile::parse(&text);
    let overrides = request.names.iter().map_while(|word| word.split_once('='));
    let skipped = overrides
        .map(|(name, value)| justfile.variables.insert(name.to_owned(), value.to_owned()))
        .count();

    let default = [justfile.default.as_deref()?];
    let mut words =
        if skipped == request.names.len() { &default[..] } else { &request.names[skipped..] };
    let (mut bodies, mut done) = (Vec::new(), HashSet::new());
    while let [name, rest @ ..] = words {
        let goal = justfile.aliases.get(*name).map_or(*name, String::as_str);
        let parameters = &justfile.recipes.get(goal)?.parameters;
        let takes_all = parameters.last().is_some_and(|last| last.starts_with(['+', '*']));
        let (arguments, later) =
            rest.split_at(if takes_all { rest.len() } else { parameters.len().min(rest.len()) });
        let needs = |name: &str| {
            justfile.recipes.get(name).map(|recipe| recipe.needs.clone()).unwrap_or_default()
        };
        for name in in_order(goal, &mut done, needs) {
            bodies.extend(justfile.body(&name, if name == goal { arguments } else { &[] }, folder));
        }
        words = later;
    }
    Some(bodies)
}

#[derive(Default)]
struct Justfile {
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
}

impl Justfile {
    fn parse(text: &str) -> Self {
        let mut justfile = Self::default();
        let (mut current, mut next_is_default) = (None, false);
        for line in logical_lines(text) {
            if line.starts_with([' ', '\t']) {
                if let Some(recipe) =
                    current.as_ref().and_then(|name| justfile.recipes.get_mut(name))
                {
                    recipe.lines.push(line.trim().to_owned());
                }
            } else if line.starts_with(['#', '[']) {
                next_is_default |= line.trim() == "[default]";
            } else if let Some((left, value)) = line.split_once(":=") {
                justfile.define(left.trim(), value.trim());
            } else if let Some((name, recipe)) = Recipe::parse_header(&line) {
                if std::mem::take(&mut next_is_default) || justfile.default.is_none() {
                    justfile.default = Some(name.clone());
                }
                justfile.recipes.insert(name.clone(), recipe);
                current = Some(name);
            }
        }
        justfile
    }

    fn define(&mut self, left: &str, value: &str) {
        if let Some(alias) = left.strip_prefix("alias ") {
            self.aliases.insert(alias.trim().to_owned(), value.to_owned());
        } else if let Some(literal) = unquote(value) {
            self.variables
                .insert(left.trim_start_matches("export ").to_owned(), literal.to_owned());
        }
    }

    fn body(&self, name: &str, arguments: &[&str], folder: &Path) -> Option<Body> {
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
        Some(Body {
            source: format!("recipe `{name}` in the justfile"),
            folder: folder.to_owned(),
            scripts,
        })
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
        Some((
            head.next()?,
            Self {
                parameters: head.collect(),
                needs: needs.map(str::to_owned).collect(),
                lines: Vec::new(),
            },
        ))
    }

    fn argument(&self, name: &str, arguments: &[&str]) -> Option<String> {
        self.parameters.iter().enumerate().find_map(|(position, parameter)| {
            let (declared, default) = parameter.split_once('=').unwrap_or((parameter, ""));
            let given = arguments.get(position..).unwrap_or_default();
            (declared.trim_start_matches(['+', '*', '$']) == name).then(|| match given {
                [] if declared.starts_with('*') && default.is_empty() => Some(String::new()),
                [] => unquote(default).map(str::to_owned),
                _ if declared.starts_with(['+', '*']) => Some(given.join(" ")),
                [first, ..] => Some((*first).to_owned()),
            })?
        })
    }
}

/// `line` with each `{{expression}}` filled in. What is not known becomes a shell variable.
fn interpolate(mut line: &str, value: impl Fn(&str) -> Option<String>) -> String {
    let mut filled = String::new();
    while let Some((before, (expression, rest))) =
        line.split_once("{{").and_then(|(before, after)| Some((before, after.split_once("}}")?)))
    {
        filled += before;
        filled += value(expression.trim()).as_deref().unwrap_or("${JUST_VALUE}");
        line = rest;
    }
    filled + line
}

fn unquote(text: &str) -> Option<&str> {
    let quote = text.chars().next().filter(|c| matches!(c, '"' | '\''))?;
    text[1..].strip_suffix(quote).filter(|inside| !inside.contains(quote))
}
