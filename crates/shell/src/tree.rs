//! The syntax tree that every dialect is read into.

use std::rc::Rc;

use handrail_core::Span;

use crate::{HoleKind, RedirectMode};

/// A command, simple or compound.
#[derive(Debug)]
pub(crate) struct Node {
    pub kind: Kind,
    pub redirections: Vec<Redirection>,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum Kind {
    Simple {
        assignments: Vec<Assignment>,
        words: Vec<Template>,
    },
    Sequence(Vec<Node>),
    /// Commands joined by `&&` and `||`.
    Chain(Box<Node>, Vec<(Link, Node)>),
    Pipeline(Vec<Node>),
    Not(Box<Node>),
    Subshell(Box<Node>),
    Background(Box<Node>),
    /// Conditions with their bodies, then the `else` body.
    If(Vec<(Node, Node)>, Option<Box<Node>>),
    Case(Template, Vec<Arm>),
    While {
        condition: Box<Node>,
        body: Box<Node>,
    },
    For {
        name: String,
        items: Vec<Template>,
        body: Box<Node>,
    },
    Function(Rc<Function>),
    /// One comparison in `[[ ]]`, with the operator as `test` spells it.
    Test {
        operator: String,
        operands: Vec<Template>,
    },
    /// An expression, and its truth if that is constant.
    Expression {
        values: Vec<Template>,
        truth: Option<bool>,
    },
    /// PowerShell's `try`: a failure anywhere in the body moves on to the handlers.
    Try {
        body: Box<Node>,
        handlers: Vec<Node>,
        finally: Option<Box<Node>>,
    },
}

impl Kind {
    pub const NOTHING: Self = Self::Sequence(Vec::new());

    pub fn at(self, span: Span) -> Node {
        Node { kind: self, redirections: Vec::new(), span }
    }

    /// An expression of which only the commands inside matter.
    pub fn undecided(values: Vec<Template>) -> Self {
        Self::Expression { values, truth: None }
    }

    pub fn command(words: Vec<Template>) -> Self {
        Self::Simple { assignments: Vec::new(), words }
    }

    pub fn repeat(condition: Node, body: Node) -> Self {
        Self::While { condition: Box::new(condition), body: Box::new(body) }
    }

    /// A loop whose condition always holds, or else cannot be decided.
    pub fn repeating(is_endless: bool, body: Node) -> Self {
        let condition = Self::Expression { values: Vec::new(), truth: is_endless.then_some(true) };
        Self::repeat(condition.at(body.span), body)
    }

    pub fn assign(assignment: Assignment) -> Self {
        Self::Simple { assignments: vec![assignment], words: Vec::new() }
    }
}

impl Node {
    /// `nodes` joined by `join`, or the only one as it is.
    pub fn joined(nodes: Vec<Self>, join: fn(Vec<Self>) -> Kind) -> Self {
        match <[Self; 1]>::try_from(nodes) {
            Ok([only]) => only,
            Err(nodes) => {
                let start = nodes.first().map_or(0, |node| node.span.start);
                let end = nodes.last().map_or(0, |node| node.span.end);
                join(nodes).at(Span { start, end })
            }
        }
    }

    pub fn chain(self, rest: Vec<(Link, Self)>) -> Self {
        let Some((_, last)) = rest.last() else { return self };
        let span = Span { start: self.span.start, end: last.span.end };
        Kind::Chain(Box::new(self), rest).at(span)
    }

    pub fn inside(self, wrapper: fn(Box<Self>) -> Kind) -> Self {
        let span = self.span;
        wrapper(Box::new(self)).at(span)
    }

    /// This command under a condition that cannot be decided.
    pub fn perhaps(self) -> Self {
        let span = self.span;
        Kind::If(vec![(Kind::undecided(Vec::new()).at(span), self)], None).at(span)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Link {
    And,
    Or,
}

#[derive(Debug)]
pub(crate) struct Arm {
    pub patterns: Vec<Template>,
    pub body: Node,
    /// It ends in `;&` or `;;&`, so later arms may run too.
    pub goes_on: bool,
}

#[derive(Debug)]
pub(crate) struct Function {
    pub name: String,
    /// The variables that take its arguments, in PowerShell.
    pub parameters: Vec<String>,
    pub body: Node,
}

#[derive(Debug)]
pub(crate) struct Assignment {
    pub name: String,
    pub value: Value,
    pub append: bool,
    pub export: bool,
}

#[derive(Debug)]
pub(crate) enum Value {
    Scalar(Template),
    List(Vec<Template>),
    /// A value that is not followed, with what is evaluated to make it.
    Unknown(Vec<Template>),
}

impl Assignment {
    pub fn new(name: impl Into<String>, value: Value) -> Self {
        Self { name: name.into(), value, append: false, export: false }
    }
}

#[derive(Debug)]
pub(crate) struct Redirection {
    pub descriptor: u32,
    pub target: Target,
}

#[derive(Debug)]
pub(crate) enum Target {
    File(RedirectMode, Template),
    /// `>&word` or `<&word`.
    Duplicate(Template),
    Descriptor(u32),
    Text(Template),
    Null,
}

impl Redirection {
    pub const STDERR_TO_STDOUT: Self = Self { descriptor: 2, target: Target::Descriptor(1) };
}

/// A word before expansion.
#[derive(Debug, Clone, Default)]
pub(crate) struct Template {
    pub parts: Vec<Part>,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub(crate) enum Part {
    /// Text in which wildcards are live.
    Bare(String),
    Quoted(String),
    Hole(HoleKind, String),
    Expansion {
        expansion: Rc<Expansion>,
        quoted: bool,
    },
}

#[derive(Debug)]
pub(crate) struct Expansion {
    pub spelling: String,
    pub source: Source,
}

/// Where an expansion gets its value.
#[derive(Debug)]
pub(crate) enum Source {
    Parameter(Parameter),
    /// `$(...)`
    Output(Node),
    /// `<(...)`
    ReadFrom(Node),
    /// `>(...)`
    WriteTo(Node),
    /// A PowerShell script block, which the command that gets it may run.
    Block(Node),
    /// A computation that is not followed, with what it evaluates and the variables it sets.
    Opaque {
        inner: Vec<Part>,
        assigned: Vec<String>,
    },
}

#[derive(Debug)]
pub(crate) struct Parameter {
    pub name: String,
    pub select: Select,
    pub operation: Option<(Operator, Template)>,
}

/// Which elements of an array are meant.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Select {
    Index(usize),
    /// `[@]`, from an index on.
    From(usize),
    /// `[*]`
    Joined,
    /// `${#name[@]}`
    Count,
}

/// The operators of `${name...}`. With `colon`, an empty value counts as unset.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operator {
    Default { colon: bool, assign: bool },
    Require { colon: bool },
    Alternative { colon: bool },
    Trim(Trim),
}

/// What `#`, `##`, `%` and `%%` take off a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Trim {
    pub at_end: bool,
    pub longest: bool,
}

impl Part {
    pub fn expansion(spelling: &str, source: Source, quoted: bool) -> Self {
        let expansion = Rc::new(Expansion { spelling: spelling.to_owned(), source });
        Self::Expansion { expansion, quoted }
    }

    pub fn variable(spelling: &str, name: &str, select: Select, quoted: bool) -> Self {
        let parameter = Parameter { name: name.to_owned(), select, operation: None };
        Self::expansion(spelling, Source::Parameter(parameter), quoted)
    }

    pub fn opaque(spelling: &str, inner: Vec<Self>) -> Self {
        Self::expansion(spelling, Source::Opaque { inner, assigned: Vec::new() }, true)
    }

    /// Adds quoted `text` to `parts`, in the last part if that is quoted text too.
    pub fn push_quoted(parts: &mut Vec<Self>, text: &str) {
        match parts.last_mut() {
            Some(Self::Quoted(last)) => last.push_str(text),
            _ => parts.push(Self::Quoted(text.to_owned())),
        }
    }
}

impl Template {
    /// A word that is just `text`, whatever stands at `span`.
    pub fn quoted(text: &str, span: Span) -> Self {
        Self::of(Part::Quoted(text.to_owned()), span)
    }

    pub fn of(part: Part, span: Span) -> Self {
        Self { parts: vec![part], span }
    }
}

pub(crate) fn parts_of(templates: Vec<Template>) -> Vec<Part> {
    templates.into_iter().flat_map(|template| template.parts).collect()
}
