use std::rc::Rc;
use std::slice;

use rpds::RedBlackTreeMap;

use crate::word::same_words;
use crate::{HoleKind, Word};

/// No system enters a longer path.
const MAX_FOLDER_BYTES: usize = 4096;

/// A variable's elements: one for a scalar, none when it is known to be unset.
pub(crate) type Elements = Rc<[Word]>;

/// What a shell knows at one point: variables, arguments and the current folder. Cheap to clone.
#[derive(Debug, Clone, Default)]
pub struct Scope {
    exports: RedBlackTreeMap<Rc<str>, Elements>,
    unexported: RedBlackTreeMap<Rc<str>, Elements>,
    folder: Option<Rc<Word>>,
    /// The folder before the last `cd`, if the text carries on even when that fails.
    pub(crate) folder_on_failure: Option<Rc<Word>>,
    /// `$1`, `$2`, ..., if they are known.
    pub(crate) arguments: Option<Elements>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Variable {
    pub elements: Elements,
    pub exported: bool,
}

impl Scope {
    /// The value that a program would find in its environment, if the text set it.
    pub fn exported(&self, name: &str) -> Option<&Word> {
        self.exports.get(name)?.first()
    }

    /// Sets and exports a variable.
    pub fn export(&mut self, name: &str, value: Word) {
        self.put(name, Some(Variable { elements: Rc::new([value]), exported: true }));
    }

    /// The current folder, absolute or relative to where the outermost text started; `None` there.
    /// After a change that cannot be followed, the word holds a hole.
    pub fn folder(&self) -> Option<&Word> {
        self.folder.as_deref()
    }

    /// Where a command runs if the last `cd` fails and nothing stops the text there, as in
    /// `cd build; rm *`. It can be given to [`Self::enter`].
    pub fn folder_on_failure(&self) -> Option<&Word> {
        self.folder_on_failure.as_deref()
    }

    /// Changes folder, as `cd` does.
    pub fn enter(&mut self, folder: &Word) {
        self.folder_on_failure = None;
        let mut path = match (folder.leading_hole(), self.folder()) {
            (Some(hole), _) if hole.kind == HoleKind::WorkingFolder => {
                match folder.text.as_bytes().get(hole.range.end) {
                    None => Word::default(),
                    Some(b'/' | b'\\') => folder.slice_from(hole.range.end + 1),
                    Some(_) => folder.clone(),
                }
            }
            (_, Some(current)) if !folder.is_rooted() => current.join(folder),
            _ => folder.clone(),
        };
        if path.text.len() > MAX_FOLDER_BYTES {
            return self.lose_folder();
        }
        // A relative default starts at the folder that is being left.
        if let Some(current) = self.folder()
            && folder
                .leading_hole()
                .is_some_and(|hole| matches!(hole.kind, HoleKind::Variable { .. }))
            && let Some(HoleKind::Variable { default, .. }) =
                path.holes.first_mut().map(|it| &mut it.kind)
        {
            let joined = default.as_ref().map(|default| current.join(default));
            *default = joined.filter(Word::is_plain_default).map(Rc::new);
        }
        path.span = folder.span;
        self.folder = (!matches!(&*path.text, "" | ".")).then(|| Rc::new(path));
    }

    /// The scope of a new shell started from here: the folder, the exports, and `$0`, `$1`, ...
    #[must_use]
    pub fn child(&self, arguments: Vec<Word>) -> Self {
        let mut child =
            Self { exports: self.exports.clone(), folder: self.folder.clone(), ..Self::default() };
        let mut arguments = arguments.into_iter();
        if let Some(name) = arguments.next() {
            child.put("0", Some(Variable { elements: Rc::new([name]), exported: false }));
        }
        child.arguments = Some(arguments.collect());
        child
    }

    pub(crate) fn get(&self, name: &str) -> Option<Variable> {
        let exported = self.exports.get(name);
        let elements = Rc::clone(exported.or_else(|| self.unexported.get(name))?);
        Some(Variable { elements, exported: exported.is_some() })
    }

    /// Replaces all that is known of a variable.
    pub(crate) fn put(&mut self, name: &str, variable: Option<Variable>) {
        for map in [&mut self.exports, &mut self.unexported] {
            if map.contains_key(name) {
                map.remove_mut(name);
            }
        }
        if let Some(Variable { elements, exported }) = variable {
            let map = if exported { &mut self.exports } else { &mut self.unexported };
            map.insert_mut(name.into(), elements);
        }
    }

    /// The value of `$PWD`.
    pub(crate) fn working_folder(&self, spelling: &str) -> Word {
        let start = Word::hole(HoleKind::WorkingFolder, spelling);
        self.folder().map_or_else(|| start.clone(), |folder| start.join(folder))
    }

    pub(crate) fn lose_folder(&mut self) {
        self.folder = Some(Rc::new(Word::hole(HoleKind::Other, "$PWD")));
    }

    /// Forgets what `other` does not agree with: the folder, the arguments, and the variables in `names`.
    /// Tells whether anything that was known has been lost.
    pub(crate) fn keep_common(&mut self, other: &Self, names: &[Rc<str>]) -> bool {
        let mut forgot = false;
        for name in names {
            let ours = self.get(name);
            let common = common_value(name, ours.as_ref(), other.get(name).as_ref());
            if common != ours {
                forgot |= ours.is_some();
                self.put(name, common);
            }
        }
        let [ours, theirs] = [self.folder(), other.folder()].map(|it| it.map(slice::from_ref));
        if !are_same(ours, theirs) {
            let folder = self.folder.take();
            self.lose_folder();
            forgot |= folder != self.folder;
        }
        if !self.has_same_arguments(other) {
            forgot |= self.arguments.take().is_some();
        }
        forgot
    }

    pub(crate) fn has_same_arguments(&self, other: &Self) -> bool {
        are_same(self.arguments.as_deref(), other.arguments.as_deref())
    }
}

/// Whether two values are the same, or both missing.
fn are_same(ours: Option<&[Word]>, theirs: Option<&[Word]>) -> bool {
    match (ours, theirs) {
        (Some(ours), Some(theirs)) => same_words(ours, theirs),
        _ => ours.is_none() && theirs.is_none(),
    }
}

/// What is known of a variable that is either `ours` or `theirs`.
fn common_value(
    name: &str,
    ours: Option<&Variable>,
    theirs: Option<&Variable>,
) -> Option<Variable> {
    if are_same(ours.map(|it| &*it.elements), theirs.map(|it| &*it.elements)) {
        return ours.cloned();
    }
    let both = [ours, theirs];
    let never_empty =
        both.iter().all(|it| it.and_then(|it| it.elements.first()?.emptiness()) == Some(false));
    let exported = both.iter().flatten().any(|variable| variable.exported);
    Some(Variable { elements: Rc::new([Word::unknown(name, never_empty)]), exported })
}
