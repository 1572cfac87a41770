//! Simple commands and calls of functions.

use std::rc::Rc;

use handrail_core::{Dialect, Span};

use super::jumps::{Call, FrameKind};
use super::{Context, Status, Walker};
use crate::budget::Result;
use crate::tree::{Assignment, Function, Node, Template};
use crate::word::same_words;
use crate::{Input, Invocation, Word};

impl Walker<'_> {
    pub(super) fn simple(
        &mut self,
        node: &Node,
        assignments: &[Assignment],
        words: &[Template],
    ) -> Result<Status> {
        let first = self.invocations.len();
        let words = self.fields(words)?;
        if words.is_empty() {
            for assignment in assignments {
                self.assign(assignment, false)?;
            }
            let is_sure = self.invocations.len() == first && node.redirections.is_empty();
            return self.redirected(node, |walker| Ok(walker.ended(is_sure.then_some(true))));
        }
        let shadowed: Vec<_> =
            assignments.iter().map(|it| (&it.name, self.scope.get(&it.name))).collect();
        for assignment in assignments {
            self.assign(assignment, true)?;
        }
        let only_redirects =
            self.dialect == Dialect::Bash && words.len() == 1 && words[0].text == "exec";
        let status = if only_redirects {
            self.redirect(&node.redirections)?;
            self.emit(words, node.span)?;
            Some(true)
        } else {
            self.redirected(node, |walker| walker.execute(words, node.span))?
        };
        for (name, variable) in shadowed.into_iter().rev() {
            self.scope.put(name, variable);
        }
        Ok(status)
    }

    fn execute(&mut self, mut words: Vec<Word>, span: Span) -> Result<Status> {
        let name = match self.dialect {
            Dialect::Bash => words[0].text.clone(),
            Dialect::PowerShell | Dialect::Cmd => words[0].text.to_ascii_lowercase(),
        };
        if let Some(definitions) = self.shell.functions.get(&name).cloned() {
            words.remove(0);
            return self.call_any(&definitions, &words.into(), span);
        }
        if name == "trap" && words.len() > 2 {
            self.set_trap(words, span)?;
            return Ok(Some(true));
        }
        // Text that `eval` runs is read again elsewhere, where our functions are not known.
        if name == "eval"
            && let Some(definitions) = self.function_named_by(&words)
        {
            return self.call_any(&definitions, &words[2..].into(), span);
        }
        let index = self.invocations.len();
        self.emit(Vec::new(), span)?;
        let status = match self.dialect {
            Dialect::Bash => self.bash_builtin(&words)?,
            Dialect::PowerShell | Dialect::Cmd => self.windows_builtin(&name, &words[1..])?,
        };
        self.invocations[index].0.words = words;
        Ok(status)
    }

    pub(super) fn emit(&mut self, words: Vec<Word>, span: Span) -> Result<()> {
        let streams = &self.shell.streams;
        let stdin = streams.input(0);
        let path_weight = if let Input::File(path) = &stdin { path.weight() } else { 0 };
        self.budget.spend(2 * size_of::<(Invocation, Context)>() + path_weight)?;
        let invocation = Invocation {
            words,
            scope: self.scope.clone(),
            stdin,
            stdout: streams.output(1),
            stderr: streams.output(2),
            redirects: std::mem::take(&mut self.unclaimed),
            background: false,
            conditional: self.context.doubts > 0,
            sustains_loop: false,
            span,
        };
        self.invocations.push((invocation, self.context));
        Ok(())
    }

    /// Defines a function. In a branch, an earlier definition may stay in force.
    pub(super) fn define(&mut self, function: &Rc<Function>) -> Result<Status> {
        let mut definitions = match self.shell.functions.get(&function.name) {
            Some(earlier) if self.context.doubts > 0 => earlier.clone(),
            _ => Vec::new(),
        };
        self.budget.spend(definitions.len() * super::STEP)?;
        definitions.retain(|earlier| !Rc::ptr_eq(earlier, function));
        definitions.push(Rc::clone(function));
        self.shell.functions.insert_mut(function.name.clone(), definitions);
        Ok(Some(true))
    }

    /// The definitions of the function that a command's first argument names.
    pub(super) fn function_named_by(&self, words: &[Word]) -> Option<Vec<Rc<Function>>> {
        self.shell.functions.get(&words.get(1)?.text).cloned()
    }

    pub(super) fn call_any(
        &mut self,
        definitions: &[Rc<Function>],
        arguments: &Rc<[Word]>,
        span: Span,
    ) -> Result<Status> {
        if let [only] = definitions {
            return self.call(only, arguments, span);
        }
        let mut fork = self.fork();
        for function in definitions {
            self.detour(&mut fork, |walker| walker.call(function, arguments, span))?;
        }
        self.reachable = false;
        self.join(fork)?;
        Ok(None)
    }

    fn call(&mut self, function: &Function, arguments: &Rc<[Word]>, span: Span) -> Result<Status> {
        self.budget.spend(super::STEP + self.frames.len() * 8)?;
        if self.cuts_recursion(&function.name, arguments) {
            return Ok(None);
        }
        let outer = self.scope.arguments.replace(Rc::clone(arguments));
        let status = self.budget.nested(|| {
            self.in_call(&function.name, Rc::clone(arguments), span, |walker| {
                walker.bind(&function.parameters, arguments)?;
                let status = walker.run(&function.body)?;
                walker.run_traps()?;
                Ok(status)
            })
        });
        self.scope.arguments = outer;
        status
    }

    /// Runs `work` where `return` and `local` apply. If it calls itself for ever, `span` is an endless loop.
    fn in_call(
        &mut self,
        name: &str,
        arguments: Rc<[Word]>,
        span: Span,
        work: impl FnOnce(&mut Self) -> Result<Status>,
    ) -> Result<Status> {
        let conditions = self.context.conditions;
        let call = Call { name: name.to_owned(), arguments, conditions, always_recurs: false };
        let (status, frame) = self.in_frame(FrameKind::Call(call), work)?;
        for (name, variable) in frame.shadowed.into_iter().rev() {
            self.scope.put(&name, variable);
        }
        if matches!(frame.kind, FrameKind::Call(Call { always_recurs: true, .. })) {
            self.note_endless(span);
        }
        Ok(self.ended(if frame.escaped { None } else { status }))
    }

    /// Whether a call is left out. A function is entered a second time only with other arguments.
    fn cuts_recursion(&mut self, name: &str, arguments: &[Word]) -> bool {
        let mut active = self.frames.iter_mut().rev().filter_map(|frame| match &mut frame.kind {
            FrameKind::Call(call) if call.name == name => Some((call, frame.escaped)),
            _ => None,
        });
        let Some((call, may_return)) = active.next() else { return false };
        if !same_words(&call.arguments, arguments) {
            return active.next().is_some();
        }
        call.always_recurs |= !may_return && call.conditions == self.context.conditions;
        true
    }

    /// Gives PowerShell's named `parameters` their values.
    fn bind(&mut self, parameters: &[String], arguments: &[Word]) -> Result<()> {
        self.budget.spend(parameters.len() * (arguments.len() + 1) * 8)?;
        let by_name = arguments.iter().any(|argument| argument.text.starts_with('-'));
        for (position, name) in parameters.iter().enumerate() {
            let is_flag = |word: &Word| {
                word.text.strip_prefix('-').is_some_and(|it| it.eq_ignore_ascii_case(name))
            };
            let position = if by_name {
                arguments.iter().position(is_flag).map(|it| it + 1)
            } else {
                Some(position)
            };
            let value =
                position.and_then(|it| arguments.get(it)).filter(|it| !it.text.starts_with('-'));
            self.shadow(name);
            self.set(name, vec![value.cloned().unwrap_or_else(|| Word::unknown(name, false))])?;
        }
        Ok(())
    }

    /// Runs a PowerShell script block, as the command that is given it may.
    pub(super) fn block(&mut self, body: &Node) -> Result<()> {
        let input = self.shell.streams.input(0);
        let item = match (&input, self.line_of(&input)?) {
            (_, Some(kind)) => Word::hole(kind, "$_"),
            (Input::Text(text), None) if !text.text.contains('\n') => Word::clone(text),
            _ => Word::unknown("_", true),
        };
        let mut fork = self.fork();
        let run = |walker: &mut Self| {
            walker.shadow("_");
            walker.set("_", vec![item])?;
            walker.run(body)
        };
        self.in_substitution(|walker| {
            walker.detour(&mut fork, |walker| walker.in_call("", Rc::new([]), body.span, run))
        })?;
        self.join(fork)
    }
}
