//! Redirections, pipes and substitutions: where each descriptor leads.

use std::rc::Rc;

use handrail_core::Dialect;
use rpds::RedBlackTreeMap;

use super::{Context, Status, Walker};
use crate::budget::Result;
use crate::tree::{Expansion, Kind, Node, Part, Redirection, Source, Target};
use crate::{HoleKind, Input, Output, Redirect, RedirectMode, Word};

/// What reading from a descriptor gives, and where writing to it goes.
type Descriptor = (Input, Output);

const NULL: Descriptor = (Input::Null, Output::Null);

#[derive(Clone, Default)]
pub(super) struct Streams(RedBlackTreeMap<u32, Descriptor>);

impl Streams {
    fn get(&self, number: u32) -> Descriptor {
        self.0.get(&number).cloned().unwrap_or_default()
    }

    pub fn input(&self, number: u32) -> Input {
        self.get(number).0
    }

    pub fn output(&self, number: u32) -> Output {
        self.get(number).1
    }

    pub fn set_input(&mut self, number: u32, input: Input) {
        self.0.insert_mut(number, (input, Output::Inherited));
    }

    pub fn set_output(&mut self, number: u32, output: Output) {
        self.0.insert_mut(number, (Input::Inherited, output));
    }
}

impl Walker<'_> {
    /// Runs `work` with the redirections of `node`.
    pub(super) fn redirected(
        &mut self,
        node: &Node,
        work: impl FnOnce(&mut Self) -> Result<Status>,
    ) -> Result<Status> {
        if node.redirections.is_empty() {
            return work(self);
        }
        let outer = self.shell.streams.clone();
        self.redirect(&node.redirections)?;
        let status = work(self)?;
        if !self.unclaimed.is_empty() {
            self.emit(Vec::new(), node.span)?;
        }
        // The others stay as an `exec` inside has left them.
        for number in node.redirections.iter().map(|it| it.descriptor).chain([2]) {
            self.shell.streams.0.insert_mut(number, outer.get(number));
        }
        Ok(status)
    }

    pub(super) fn redirect(&mut self, redirections: &[Redirection]) -> Result<()> {
        // A substitution in a target must not claim the files.
        let mut opened = std::mem::take(&mut self.unclaimed);
        for Redirection { descriptor: number, target } in redirections {
            self.budget.spend(super::STEP * 4)?;
            self.redirects_input |= *number == 0
                || matches!(target, Target::File(RedirectMode::Read, _) | Target::Text(_));
            let descriptor = match target {
                Target::Null => NULL,
                Target::Descriptor(other) => self.shell.streams.get(*other),
                Target::Text(text) => (Input::Text(Rc::new(self.text(text)?)), Output::Inherited),
                Target::File(_, path)
                    if let [Part::Expansion { expansion, .. }] = &path.parts[..]
                        && matches!(expansion.source, Source::ReadFrom(_) | Source::WriteTo(_)) =>
                {
                    let pipe = Some(self.process_substitution(expansion)?);
                    (Input::Pipe(pipe), Output::Pipe(pipe))
                }
                Target::File(mode, path) => {
                    let path = self.path(path)?;
                    self.open(*mode, path, &mut opened)
                }
                Target::Duplicate(other) => match self.path(other)? {
                    other if other.text == "-" => NULL,
                    other if let Ok(other) = other.text.trim_end_matches('-').parse() => {
                        self.shell.streams.get(other)
                    }
                    other if other.sole_hole().is_some() || *number != 1 => {
                        (Input::Pipe(None), Output::Pipe(None))
                    }
                    path => {
                        let file = self.open(RedirectMode::Truncate, path, &mut opened);
                        self.shell.streams.0.insert_mut(2, file.clone());
                        file
                    }
                },
            };
            self.shell.streams.0.insert_mut(*number, descriptor);
        }
        self.unclaimed = opened;
        Ok(())
    }

    fn open(&self, mode: RedirectMode, target: Word, opened: &mut Vec<Redirect>) -> Descriptor {
        let streams = &self.shell.streams;
        match target.text.as_str() {
            "/dev/null" => NULL,
            name if self.dialect != Dialect::Bash && name.eq_ignore_ascii_case("nul") => NULL,
            "/dev/tty" => (Input::Terminal, Output::Inherited),
            "/dev/stdin" => streams.get(0),
            "/dev/stdout" => streams.get(1),
            "/dev/stderr" => streams.get(2),
            path if let Some(Ok(number)) = path.strip_prefix("/dev/fd/").map(str::parse) => {
                streams.get(number)
            }
            _ => {
                opened.push(Redirect { mode, target: target.clone() });
                (Input::File(target), Output::File)
            }
        }
    }

    /// Runs a stage or a substitution, which has a subshell except in PowerShell.
    fn with_own_streams(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<Status>,
    ) -> Result<Status> {
        if self.dialect != Dialect::PowerShell {
            return self.subshell(work);
        }
        let streams = self.shell.streams.clone();
        let status = work(self);
        self.shell.streams = streams;
        status
    }

    fn new_pipe(&mut self) -> usize {
        self.pipes.push(None);
        self.pipes.len() - 1
    }

    pub(super) fn pipeline(&mut self, stages: &[Node]) -> Result<Status> {
        let mut input = self.shell.streams.input(0);
        let mut status = None;
        let mut source = None;
        for (index, stage) in stages.iter().enumerate() {
            if let (Dialect::PowerShell, Kind::Expression { values, .. }) =
                (self.dialect, &stage.kind)
            {
                input = Input::Text(Rc::new(Word::joined(&self.fields(values)?, '\n')));
                continue;
            }
            let pipe = (index + 1 < stages.len()).then(|| self.new_pipe());
            let first = self.invocations.len();
            let run = |walker: &mut Self| {
                walker.shell.streams.set_input(0, input);
                if pipe.is_some() {
                    walker.shell.streams.set_output(1, Output::Pipe(pipe));
                }
                walker.run(stage)
            };
            status = self.with_own_streams(run)?;
            source = source.or_else(|| self.first_since(first, self.context.substitutions));
            if let Some(pipe) = pipe {
                self.pipes[pipe] = source;
            }
            input = Input::Pipe(pipe);
        }
        // Under `pipefail` any stage may fail it.
        Ok(self.ended(status.filter(|&succeeds| !succeeds)))
    }

    /// Runs `body` with the streams that `connect` sets, and returns its first command.
    pub(super) fn substitute(
        &mut self,
        body: &Node,
        connect: impl FnOnce(&mut Streams),
    ) -> Result<Option<usize>> {
        let first = self.invocations.len();
        self.in_substitution(|walker| {
            walker.with_own_streams(|walker| {
                connect(&mut walker.shell.streams);
                walker.run(body)
            })
        })?;
        Ok(self.first_since(first, self.context.substitutions + 1))
    }

    /// Runs `work` for a word of a command. The files that are open for that command stay its own.
    pub(super) fn in_substitution(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<Status>,
    ) -> Result<()> {
        let unclaimed = std::mem::take(&mut self.unclaimed);
        let substitutions = self.context.substitutions + 1;
        self.within(Context { substitutions, ..self.context }, work)?;
        self.unclaimed = unclaimed;
        Ok(())
    }

    /// Runs `<(...)` or `>(...)`, and returns its pipe.
    pub(super) fn process_substitution(&mut self, expansion: &Expansion) -> Result<usize> {
        let pipe = self.new_pipe();
        if let Source::ReadFrom(body) = &expansion.source {
            self.pipes[pipe] =
                self.substitute(body, |it| it.set_output(1, Output::Pipe(Some(pipe))))?;
        } else if let Source::WriteTo(body) = &expansion.source {
            self.substitute(body, |it| it.set_input(0, Input::Pipe(Some(pipe))))?;
        }
        Ok(pipe)
    }

    /// The hole for what the invocation at `index` prints.
    pub(super) fn output_of(&self, index: Option<usize>) -> Result<HoleKind> {
        let words =
            index.and_then(|index| self.invocations.get(index)).map_or(&[][..], |it| &it.0.words);
        self.budget.spend(words.iter().map(Word::weight).sum())?;
        Ok(HoleKind::Output(words.into()))
    }

    /// The hole for a line of `input`, if a known command writes it.
    pub(super) fn line_of(&self, input: &Input) -> Result<Option<HoleKind>> {
        Ok(match input {
            Input::Pipe(Some(pipe)) if let source @ Some(_) = self.pipes[*pipe] => {
                Some(self.output_of(source)?)
            }
            Input::Text(text) => text
                .holes
                .first()
                .map(|hole| hole.kind.clone())
                .filter(|kind| matches!(kind, HoleKind::Output(_))),
            _ => None,
        })
    }

    /// Replaces the pipes' own indices by those of the invocations at their other ends.
    pub(super) fn connect_pipes(&mut self) {
        let mut readers = vec![None; self.pipes.len()];
        let mut writers = vec![None; self.pipes.len()];
        // A substitution inherits its user's streams, but seldom uses them.
        let depth = |index: usize| self.invocations[index].1.substitutions;
        for (index, (invocation, _)) in self.invocations.iter().enumerate() {
            if let Input::Pipe(Some(pipe)) = invocation.stdin
                && readers[pipe].is_none_or(|reader| depth(index) < depth(reader))
            {
                readers[pipe] = Some(index);
            }
            for output in [invocation.stdout, invocation.stderr] {
                if let Output::Pipe(Some(pipe)) = output {
                    writers[pipe] = Some(index);
                }
            }
        }
        let commands = self.invocations.iter_mut().flat_map(|(invocation, _)| {
            if let Input::Pipe(end) = &mut invocation.stdin {
                *end = end.and_then(|pipe| writers[pipe]);
            }
            [&mut invocation.stdout, &mut invocation.stderr]
        });
        let loops =
            self.endless_loops.iter_mut().flat_map(|(it, _)| [&mut it.stdout, &mut it.stderr]);
        for output in commands.chain(loops) {
            if let Output::Pipe(end) = output {
                *end = end.and_then(|pipe| readers[pipe]);
            }
        }
    }
}
