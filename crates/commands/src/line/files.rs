//! Follows a step into a script file.

use handrail_core::Dialect;
use handrail_programs::{Case, KnownProgram, Trait, plain_name};
use handrail_shell::{Limit, Word};

use super::walker::{Outcome, Walker};
use super::wrappers::inner_context;
use super::{Context, Feed};
use crate::location::Anchor;
use crate::tasks;

/// A script that is started by its path.
pub(super) struct OwnScript {
    text: String,
    dialect: Dialect,
}

impl Walker<'_> {
    /// The body of the command, if its first word is the path of a project's shell script.
    pub fn own_script(&self, name: &str, words: &[Word], context: &Context) -> Option<OwnScript> {
        let file = words.first().filter(|word| word.text.contains(['/', '\\']))?;
        let known = handrail_programs::find(name, context.dialect);
        let is_installed =
            ["node_modules/", "vendor/", "venv/"].iter().any(|folder| file.text.contains(folder))
                || (known.is_some() && context.locate(file).anchor != Anchor::Start);
        if is_installed || known.is_some_and(is_launcher) {
            return None;
        }
        let text = self.content(file, context)?;
        Some(OwnScript { dialect: dialect_of(&file.text, &text)?, text })
    }

    pub fn run_own_script(&mut self, index: usize, script: &OwnScript) -> Outcome {
        let step = &self.line.steps[index];
        let words = step.words.clone();
        let mut context = inner_context(step, &Case::default());
        context.dialect = script.dialect;
        context.scope = context.scope.child(words.to_vec());
        self.file_body(index, &words[0], Some(&script.text), context)
    }

    /// Follows `bash FILE` or `source FILE`.
    pub fn script_file(
        &mut self,
        index: usize,
        file: &Word,
        arguments: Vec<Word>,
        mut context: Context,
    ) -> Outcome {
        let words: Vec<Word> = std::iter::once(file.clone()).chain(arguments).collect();
        let known = handrail_programs::find(&plain_name(&file.text), context.dialect);
        if known.is_some_and(is_launcher) {
            return self.command(words.into(), Vec::new(), context);
        }
        if !self.line.steps[index].is(Trait::SameShell) {
            context.scope = context.scope.child(words);
        } else if context.locate(file).anchor != Anchor::Start {
            // Profiles and version managers are long, and only define things.
            return Ok(());
        }
        let text = self.content(file, &context);
        self.file_body(index, file, text.as_deref(), context)
    }

    fn file_body(
        &mut self,
        index: usize,
        file: &Word,
        text: Option<&str>,
        mut context: Context,
    ) -> Outcome {
        let key = context.locate(file).to_string();
        context.source = Some(format!("in {}", file.text).into());
        self.unless_open(key, |walker| {
            let first = walker.line.steps.len();
            if let Some(text) = text {
                match walker.parse(text, &context) {
                    Ok(script) => walker.walk(text, script, &context)?,
                    // A generated script that is too intricate to follow is as opaque as any program.
                    Err(Limit::Work) => {}
                    Err(limit) => return Err(limit),
                }
            }
            if !walker.body_tells(first) {
                walker.line.steps[index].presumed = tasks::rule_of_file(&plain_name(&file.text));
            }
            Ok(())
        })
    }

    fn content(&self, file: &Word, context: &Context) -> Option<String> {
        self.written.get(&context.locate(file)).cloned().or_else(|| self.line.read(file, context))
    }

    /// Remembers `cat > FILE <<EOF`, since the line may go on to run that file.
    pub fn note_written_file(&mut self, index: usize) {
        let step = &self.line.steps[index];
        let Feed::Text(content) = &step.context.input else { return };
        let file = match step.name.as_str() {
            "tee" => step.operands().first(),
            "cat" => step.truncated().next(),
            _ => None,
        };
        if let Some(file) = file {
            self.written.insert(step.context.locate(file), content.text.clone());
        }
    }
}

fn is_launcher(known: &KnownProgram) -> bool {
    known.program.is.contains(&Trait::Launcher)
}

fn dialect_of(path: &str, text: &str) -> Option<Dialect> {
    if let Some(shebang) = text.lines().next().and_then(|line| line.strip_prefix("#!")) {
        return shebang.split_whitespace().find_map(|word| Dialect::of_shell(&plain_name(word)));
    }
    match path.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
        "sh" | "bash" => Some(Dialect::Bash),
        "ps1" => Some(Dialect::PowerShell),
        "bat" | "cmd" => Some(Dialect::Cmd),
        _ => None,
    }
}
