//! Turns commands that list files, such as `find`, into patterns for what they list.

use handrail_programs::{matches, plain_name};
use handrail_shell::{HoleKind, Word};

use super::{CommandLine, Feed, Step};
use crate::location::with_wildcards;

/// How many earlier steps are searched for the one that lists.
pub(super) const REACH: usize = 256;

/// Gives patterns for what the command with these words lists.
type Lister = fn(&[Word]) -> Option<Vec<Word>>;

/// A `find` command.
#[derive(Debug, Default)]
pub(crate) struct Search<'a> {
    roots: &'a [Word],
    pub expression: &'a [Word],
    names: Vec<&'a str>,
    paths: Vec<&'a str>,
    is_shallow: bool,
    only_empty: bool,
    only_files: bool,
    pub follows_links: bool,
    pub deletes: bool,
    actions: Vec<&'a [Word]>,
}

impl<'a> Search<'a> {
    pub fn parse(words: &'a [Word]) -> Self {
        let flags = words
            .iter()
            .skip(1)
            .take_while(|word| matches!(word.text.as_str(), "-L" | "-H" | "-P" | "-E"));
        let follows_links = words.iter().any(|word| matches!(word.text.as_str(), "-L" | "-follow"));
        let words = &words[1 + flags.count()..];
        let roots = words.iter().take_while(|word| !word.text.starts_with(['-', '(', '!'])).count();
        let (roots, mut rest) = words.split_at(roots);
        let mut search = Self { roots, expression: rest, follows_links, ..Self::default() };
        let mut negated = false;
        while let [word, tail @ ..] = rest {
            rest = tail;
            let value = tail.first().map_or("", |value| value.text.as_str());
            match word.text.as_str() {
                "-name" | "-iname" if !negated => search.names.push(value),
                "-path" | "-ipath" | "-wholename" if !negated => search.paths.push(value),
                // What comes before `-prune -o` is what the search leaves out.
                "-prune" if value == "-o" => (search.names, search.paths) = Default::default(),
                "-maxdepth" => search.is_shallow = matches!(value, "0" | "1"),
                "-empty" => search.only_empty |= !negated,
                "-type" => search.only_files = value == "f" && !negated,
                "-delete" => search.deletes = true,
                "-exec" | "-execdir" => {
                    let end = tail
                        .iter()
                        .position(|word| matches!(word.text.as_str(), ";" | "+"))
                        .unwrap_or(tail.len());
                    search.actions.push(&tail[..end]);
                    rest = &tail[end..];
                }
                _ => {}
            }
            negated = matches!(word.text.as_str(), "!" | "-not");
        }
        search
    }

    /// The folders in which it starts.
    pub fn roots(&self) -> Vec<Word> {
        if self.roots.is_empty() { vec![Word::literal(".")] } else { self.roots.to_vec() }
    }

    /// Patterns that cover everything that the search can find.
    pub fn found(&self) -> Vec<Word> {
        if self.only_empty {
            return Vec::new();
        }
        let roots = self.roots();
        let folders: Vec<Word> = match self.paths.as_slice() {
            [path] if path.starts_with('*') => {
                let inside = path.trim_start_matches(['*', '/']).trim_end_matches("/*");
                roots.iter().map(|root| under(root, &format!("**/{inside}"))).collect()
            }
            [path] => vec![under(&Word::default(), path.trim_end_matches("/*"))],
            _ => roots,
        };
        let depth = match (self.is_shallow, self.follows_links) {
            (true, _) => "",
            (false, false) => "**/",
            (false, true) => "***/",
        };
        if self.names.is_empty() {
            return folders.iter().flat_map(|folder| self.everything_in(folder, depth)).collect();
        }
        folders.iter().flat_map(|folder| named_in(folder, depth, &self.names)).collect()
    }

    fn everything_in(&self, folder: &Word, depth: &str) -> Vec<Word> {
        let each_file = under(folder, &format!("{depth}*"));
        // A command that is given each file, as `rm` is, need not enter folders by itself.
        if self.only_files && !self.deletes && self.paths.is_empty() {
            return vec![each_file];
        }
        // A `*` would miss the hidden files of the current folder, `.git` among them.
        let is_whole = self.paths.len() == 1 || (folder.text == "." && !self.is_shallow);
        let contents = if is_whole { folder.clone() } else { under(folder, "*") };
        if self.follows_links { vec![contents, each_file] } else { vec![contents] }
    }

    /// Whether `-delete` also takes what is inside the folders that the patterns fit.
    pub fn takes_folders(&self) -> bool {
        !self.only_files || (self.names.is_empty() && !self.is_shallow)
    }

    /// The commands that `-exec` runs.
    pub fn commands(&self) -> Vec<Vec<Word>> {
        let found = self.found();
        self.actions.iter().map(|action| substitute(action, "{}", &found)).collect()
    }
}

/// Patterns for what a command would print, if it is one that lists files.
pub(crate) fn listed(words: &[Word]) -> Option<Vec<Word>> {
    let (program, arguments) = words.split_first()?;
    let operands =
        || arguments.iter().filter(|word| !word.text.starts_with('-')).cloned().collect::<Vec<_>>();
    match plain_name(&program.text).as_str() {
        "find" => Some(Search::parse(words).found()),
        "echo" => Some(operands()),
        "ls" if !operands().is_empty() => Some(operands()),
        "ls" | "dir" | "gci" | "get-childitem" => Some(child_items(arguments)),
        _ => None,
    }
}

/// The same, or else a pattern for all in the working folder, if the command searches only there.
///
/// That is too wide to judge by, and serves only commands for which a look then tells more.
pub(super) fn listed_or_searched(words: &[Word]) -> Option<Vec<Word>> {
    let (program, arguments) = words.split_first()?;
    let has = |option: &str| arguments.iter().any(|word| word.text == option);
    match (plain_name(&program.text).as_str(), arguments.first().map(|word| word.text.as_str())) {
        ("git", Some("ls-files")) | ("fd" | "fdfind", _) => all_in_folder(arguments),
        ("git", Some("diff")) if has("--name-only") => all_in_folder(arguments),
        ("grep" | "rg", _) if arguments.iter().any(lists_files) => all_in_folder(arguments),
        _ => listed(words),
    }
}

fn lists_files(word: &Word) -> bool {
    matches("{--files*,-l*,-?l*,-??l*}", &word.text)
}

/// A pattern for all in the working folder, unless one of the `arguments` may lead out of it.
fn all_in_folder(arguments: &[Word]) -> Option<Vec<Word>> {
    let stays =
        |word: &Word| word.known_pattern().is_some_and(|it| !matches("{/*,*=/*,:*,?:*,*..*}", it));
    arguments.iter().all(stays).then(|| vec![under(&Word::literal("."), "**/*")])
}

/// Whether a step passes on some of the lines that it reads, and nothing else.
pub(super) fn is_filter(step: &Step) -> bool {
    const FILTERS: &str =
        "{grep,head,tail,sort,uniq,where,where-object,select,select-object,sort-object}";
    matches(FILTERS, &step.name) && matches!(step.context.input, Feed::Step(_))
}

/// What `Get-ChildItem` lists.
fn child_items(arguments: &[Word]) -> Vec<Word> {
    let mut folder = None;
    let mut names = Vec::new();
    let mut depth = "";
    let mut parameter = String::new();
    for word in arguments {
        if word.text.starts_with('-') {
            parameter = word.text.to_ascii_lowercase();
            depth = if parameter.starts_with("-r") { "**/" } else { depth };
        } else if matches!(parameter.as_str(), "-filter" | "-include")
            || (folder.is_some() && parameter != "-exclude")
        {
            names.push(word.text.as_str());
        } else if parameter != "-exclude" {
            folder = Some(word.clone());
        }
    }
    match folder {
        Some(pattern) if names.is_empty() && pattern.text.contains('*') => vec![pattern],
        _ => {
            let folder = folder.unwrap_or_else(|| Word::literal("."));
            let names = if names.is_empty() { vec!["*"] } else { names };
            named_in(&folder, depth, &names)
        }
    }
}

impl CommandLine<'_> {
    /// The file names that reach `step` through its pipe.
    pub(super) fn piped_names(&self, step: &Step, list: Lister) -> Vec<Word> {
        let spelled = || names_in(&self.read_list(&Word::literal("-"), &step.context)?);
        let names =
            self.lister_before(step).and_then(|lister| list(&lister.words)).or_else(spelled);
        names.unwrap_or_else(|| vec![unknown_word()])
    }

    /// The file names that the command with these `words` prints.
    pub(super) fn printed_names(&self, words: &[Word], list: Lister) -> Option<Vec<Word>> {
        list(words).or_else(|| {
            let step = self.steps.iter().take(REACH).find(|step| *step.words == *words)?;
            match (step.name.as_str(), step.operands()) {
                ("cat", [file]) => names_in(&self.read_list(file, &step.context)?),
                _ if is_filter(step) => list(&self.lister_before(step)?.words),
                _ => None,
            }
        })
    }

    /// The step whose output reaches `step`, less what filters drop on the way.
    pub(super) fn lister_before(&self, step: &Step) -> Option<&Step> {
        match &step.context.input {
            Feed::File(list) => self.lister_into(list, step),
            _ => self.upstream(&step.context).find(|step| !is_filter(step)),
        }
    }

    /// The same for the output that the line puts into the file `list`, before `reader` reads it.
    pub(super) fn lister_into(&self, list: &Word, reader: &Step) -> Option<&Step> {
        let writer = self.writer_of(list, &reader.context).filter(|writer| !writer.appends())?;
        if is_filter(writer) { self.lister_before(writer) } else { Some(writer) }
    }
}

/// The names in a list, unless it can be split in more ways than one.
fn names_in(list: &str) -> Option<Vec<Word>> {
    let is_plain = !list.trim().contains([' ', '\t', '"', '\'', '\\', '*', '?', '[', '$']);
    is_plain.then(|| list.split_whitespace().map(Word::literal).collect())
}

/// The command that `xargs` runs, with the names from its input in place.
pub(super) fn xargs_command(
    line: &CommandLine<'_>,
    step: &Step,
    mut words: Vec<Word>,
) -> Vec<Word> {
    let deletes = words.first().is_some_and(|word| matches("{rm,unlink}", &plain_name(&word.text)));
    let list = if deletes { listed_or_searched } else { listed };
    let names = if matches("{fd,fdfind}", &step.name) {
        list(&step.words).unwrap_or_else(|| vec![unknown_word()])
    } else {
        line.piped_names(step, list)
    };
    let marker = step.value("-I -J -i --replace").map(|word| word.text.clone());
    let uses_braces =
        step.has_any("-i --replace") || step.words.iter().any(|word| word.text == "{}");
    match marker.or_else(|| uses_braces.then(|| "{}".to_owned())) {
        _ if words.is_empty() => words,
        Some(marker) => substitute(&words, &marker, &names),
        None => {
            words.extend(names);
            words
        }
    }
}

/// `words` with each `marker` replaced by the `names` that it stands for.
fn substitute(words: &[Word], marker: &str, names: &[Word]) -> Vec<Word> {
    let replace = |word: &Word| match word.text.find(marker) {
        Some(at) if !marker.is_empty() => {
            let fill = |name: &Word| {
                let mut filled = word.slice(0..at);
                filled.push(name);
                filled.push(&word.slice_from(at + marker.len()));
                filled
            };
            // Inside a longer word, as in `sh -c 'rm {}'`, one name stands for them all.
            names.iter().take(if word.text == marker { names.len() } else { 1 }).map(fill).collect()
        }
        _ => vec![word.clone()],
    };
    words.iter().flat_map(replace).collect()
}

/// A pattern for each of the `names`, at a `depth` such as `**/` below `folder`.
fn named_in(folder: &Word, depth: &str, names: &[&str]) -> Vec<Word> {
    names.iter().map(|name| under(folder, &format!("{depth}{name}"))).collect()
}

/// `folder/pattern`, with the wildcards of `pattern` marked as such.
fn under(folder: &Word, pattern: &str) -> Word {
    let mut word = folder.clone();
    if !word.text.is_empty() {
        word.text.push('/');
    }
    word.push(&with_wildcards(Word::literal(pattern)));
    word
}

/// A word that some command prints, and that could be anything.
pub(crate) fn unknown_word() -> Word {
    Word::hole(HoleKind::Output([].into()), "$(:)")
}
