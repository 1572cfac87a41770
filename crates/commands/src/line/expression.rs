//! Tries the expression of a `find` command on a file.

use std::cmp::Ordering;
use std::path::Path;
use std::time::Duration;

use handrail_programs::matches;
use handrail_shell::Word;
use regex_lite::Regex;

use crate::{FileKind, Machine};

/// The tests and options that take one value, and whose outcome is not worked out.
const WITH_VALUE: &str = "-{perm,user,group,uid,gid,links,inum,samefile,regex,iregex,lname,ilname,fstype,xtype,\
    used,newer*,anewer,cnewer,amin,atime,cmin,ctime,Bmin,Btime,mmin,mtime,size,name,iname,path,ipath,wholename}";
const SECONDS_PER_DAY: u64 = 24 * 60 * 60;
/// A longer expression is not read, which bounds the depth of its brackets.
const MAX_WORDS: usize = 200;

/// The outcome of a test. `min` is "and", and `max` is "or".
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Truth {
    No,
    Maybe,
    Yes,
}

impl From<bool> for Truth {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

impl std::ops::Not for Truth {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::No => Self::Yes,
            Self::Maybe => Self::Maybe,
            Self::Yes => Self::No,
        }
    }
}

/// The action through which a search hands a file to the command under check.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Handover<'a> {
    Delete,
    Print,
    /// An `-exec` of this program.
    Run(&'a str),
}

/// A file that a search comes to.
pub(super) struct Visited<'a> {
    pub machine: &'a dyn Machine,
    pub path: &'a Path,
    pub kind: FileKind,
    /// Its path as `find` spells it.
    pub spelled: &'a str,
}

/// What a search does with a file.
pub(super) struct Handling {
    pub is_handed_over: Truth,
    pub is_pruned: Truth,
}

/// All that follows the folders of a `find` command.
#[derive(Debug)]
pub(super) struct Expression {
    test: Test,
    pub min_depth: usize,
    pub max_depth: usize,
}

#[derive(Debug)]
enum Test {
    All(Vec<Test>),
    Any(Vec<Test>),
    Not(Box<Test>),
    Name(Glob),
    Path(Glob),
    Regex(Regex),
    /// The letters of `-type`.
    Type(String),
    Empty,
    Size(Amount),
    Age(Amount),
    Prune,
    Handover,
    Always(Truth),
}

#[derive(Debug)]
struct Glob {
    pattern: String,
    ignores_case: bool,
}

/// `+N`, `-N` or `N`, of a `unit` in bytes or seconds.
#[derive(Debug)]
struct Amount {
    ordering: Ordering,
    count: u64,
    unit: u64,
}

impl Expression {
    /// `None` if it has a word that is not known.
    pub fn parse(words: &[Word], handover: Handover<'_>) -> Option<Self> {
        if words.len() > MAX_WORDS {
            return None;
        }
        let mut parser = Parser {
            rest: words,
            handover,
            has_handover: false,
            prunes: !words.iter().any(|word| matches("-{delete,depth}", &word.text)),
            min_depth: 0,
            max_depth: usize::MAX,
        };
        let mut test = parser.alternatives()?;
        if !parser.has_handover {
            test = Test::All(vec![test, Test::Handover]);
        }
        let Parser { rest, min_depth, max_depth, .. } = parser;
        rest.is_empty().then_some(Self { test, min_depth, max_depth })
    }

    pub fn handling(&self, file: &Visited<'_>) -> Handling {
        let mut handling = Handling { is_handed_over: Truth::No, is_pruned: Truth::No };
        self.test.run(file, Truth::Yes, &mut handling);
        handling
    }
}

impl Test {
    fn run(&self, file: &Visited<'_>, is_reached: Truth, handling: &mut Handling) -> Truth {
        if is_reached == Truth::No {
            return Truth::No;
        }
        let metadata = || file.machine.metadata(file.path);
        match self {
            Self::All(tests) => tests.iter().fold(Truth::Yes, |so_far, test| {
                so_far.min(test.run(file, is_reached.min(so_far), handling))
            }),
            Self::Any(tests) => tests.iter().fold(Truth::No, |so_far, test| {
                so_far.max(test.run(file, is_reached.min(!so_far), handling))
            }),
            Self::Not(test) => !test.run(file, is_reached, handling),
            Self::Name(glob) => {
                glob.fits(file.spelled.trim_end_matches('/').rsplit('/').next().unwrap_or_default())
            }
            Self::Path(glob) => glob.fits(file.spelled),
            Self::Regex(regex) => regex.is_match(file.spelled).into(),
            Self::Type(letters) => Truth::from(letters.contains(match file.kind {
                FileKind::File | FileKind::Empty => 'f',
                FileKind::Folder => 'd',
                FileKind::Link => 'l',
            })),
            Self::Empty if file.kind == FileKind::Folder => {
                Truth::from(file.machine.list(file.path).is_ok_and(|paths| paths.is_empty()))
            }
            Self::Empty => Truth::from(file.kind == FileKind::Empty),
            Self::Size(amount) => metadata()
                .map_or(Truth::Maybe, |metadata| amount.fits(metadata.size.div_ceil(amount.unit))),
            Self::Age(amount) => metadata().map_or(Truth::Maybe, |it| amount.fits_age(it.age)),
            Self::Prune => {
                handling.is_pruned = handling.is_pruned.max(is_reached);
                Truth::Yes
            }
            Self::Handover => {
                handling.is_handed_over = handling.is_handed_over.max(is_reached);
                Truth::Yes
            }
            Self::Always(truth) => *truth,
        }
    }
}

impl Glob {
    /// `None` for what the matcher would read otherwise than `find` does.
    fn parse(word: &Word, ignores_case: bool) -> Option<Self> {
        let text = word.known_pattern()?;
        let is_plain = !text.contains('{') && !text.contains("[:") && !text.starts_with('!');
        is_plain.then(|| Self { pattern: folded(text, ignores_case), ignores_case })
    }

    fn fits(&self, text: &str) -> Truth {
        fast_glob::glob_match(&self.pattern, folded(text, self.ignores_case)).into()
    }
}

/// To `find`, a slash is a character like any other, so it is hidden from the matcher.
fn folded(text: &str, ignores_case: bool) -> String {
    let text = text.replace('/', "\0");
    if ignores_case { text.to_lowercase() } else { text }
}

impl Amount {
    fn parse(text: &str, unit: u64) -> Option<Self> {
        let ordering = match text.chars().next()? {
            '+' => Ordering::Greater,
            '-' => Ordering::Less,
            _ => Ordering::Equal,
        };
        Some(Self { ordering, count: text.trim_start_matches(['+', '-']).parse().ok()?, unit })
    }

    fn parse_size(text: &str) -> Option<Self> {
        let units = [('c', 1), ('k', 1 << 10), ('M', 1 << 20), ('G', 1 << 30)];
        let with_unit = |(letter, unit)| Self::parse(text.strip_suffix(letter)?, unit);
        units.into_iter().find_map(with_unit).or_else(|| Self::parse(text, 512))
    }

    fn fits(&self, count: u64) -> Truth {
        (count.cmp(&self.count) == self.ordering).into()
    }

    /// Versions of `find` round an age up or down.
    fn fits_age(&self, age: Duration) -> Truth {
        let whole = age.as_secs() / self.unit;
        if self.unit == SECONDS_PER_DAY || self.fits(whole) == self.fits(whole + 1) {
            self.fits(whole)
        } else {
            Truth::Maybe
        }
    }
}

struct Parser<'a> {
    rest: &'a [Word],
    handover: Handover<'a>,
    has_handover: bool,
    /// A search that goes depth first cannot prune.
    prunes: bool,
    min_depth: usize,
    max_depth: usize,
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Option<&'a Word> {
        self.rest.split_off_first()
    }

    fn is_at(&self, words: &[&str]) -> bool {
        self.rest.first().is_some_and(|word| words.contains(&word.text.as_str()))
    }

    fn alternatives(&mut self) -> Option<Test> {
        let mut alternatives = Vec::new();
        loop {
            let mut tests = Vec::new();
            while !self.rest.is_empty() && !self.is_at(&["-o", "-or", ")"]) {
                tests.push(self.test()?);
            }
            alternatives.push(Test::All(tests));
            if !self.is_at(&["-o", "-or"]) {
                return Some(Test::Any(alternatives));
            }
            self.next();
        }
    }

    fn test(&mut self) -> Option<Test> {
        let name = self.next()?.text.as_str();
        Some(match name {
            "!" | "-not" => Test::Not(Box::new(self.test()?)),
            "(" => {
                let inner = self.alternatives()?;
                self.next()?;
                inner
            }
            "-type" => Test::Type(self.next()?.text.clone()),
            "-empty" => Test::Empty,
            "-prune" if self.prunes => Test::Prune,
            "-false" => Test::Always(Truth::No),
            "-a" | "-and" | "-true" | "-prune" | "-depth" | "-xdev" | "-mount" | "-ls" => {
                Test::Always(Truth::Yes)
            }
            "-executable" | "-readable" | "-writable" | "-nouser" | "-nogroup" => {
                Test::Always(Truth::Maybe)
            }
            "-mindepth" | "-maxdepth" | "-regextype" => self.option(name)?,
            "-delete" => self.action(Handover::Delete, Truth::Yes),
            "-print" | "-print0" => self.action(Handover::Print, Truth::Yes),
            "-exec" | "-execdir" => {
                let end = self.rest.iter().position(|word| matches("{;,+}", &word.text))?;
                let command = self.rest.split_off(..=end)?;
                self.action(Handover::Run(&command[0].text), Truth::Maybe)
            }
            _ if matches(WITH_VALUE, name) => {
                test_with_value(name, self.next()?).unwrap_or(Test::Always(Truth::Maybe))
            }
            _ => return None,
        })
    }

    fn option(&mut self, name: &str) -> Option<Test> {
        let value = &self.next()?.text;
        match name {
            "-mindepth" => self.min_depth = value.parse().ok()?,
            "-maxdepth" => self.max_depth = value.parse().ok()?,
            _ => {}
        }
        Some(Test::Always(Truth::Yes))
    }

    fn action(&mut self, action: Handover<'_>, outcome: Truth) -> Test {
        if action != self.handover {
            return Test::Always(outcome);
        }
        self.has_handover = true;
        Test::Handover
    }
}

fn test_with_value(name: &str, value: &Word) -> Option<Test> {
    Some(match name {
        "-name" | "-iname" => Test::Name(Glob::parse(value, name == "-iname")?),
        "-path" | "-ipath" | "-wholename" => Test::Path(Glob::parse(value, name == "-ipath")?),
        "-regex" => Test::Regex(plain_regex(value)?),
        "-size" => Test::Size(Amount::parse_size(&value.text)?),
        "-mtime" => Test::Age(Amount::parse(&value.text, SECONDS_PER_DAY)?),
        "-mmin" => Test::Age(Amount::parse(&value.text, 60)?),
        _ => return None,
    })
}

/// A pattern for a whole path, in whichever dialect of `find` it seems to be written.
fn plain_regex(word: &Word) -> Option<Regex> {
    let (mut plain, mut bare) = (word.text.clone(), word.text.clone());
    for operator in [r"\(", r"\|", r"\)"] {
        plain = plain.replace(operator, &operator[1..]);
        bare = bare.replace(operator, "");
    }
    // Operators are spelled with a backslash, or else without one.
    let is_mixed = plain != word.text && bare.contains(['(', '|', ')']);
    if is_mixed || !word.is_literal() || plain.contains(['{', '<', '>']) {
        return None;
    }
    Regex::new(&format!("^(?:{plain})$")).ok()
}
