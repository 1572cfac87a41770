//! Spells out git's abbreviated options.

use std::rc::Rc;

use handrail_programs::matches;
use handrail_shell::Word;

/// The long options that decide what a command loses. Git takes any unambiguous start of one.
const DECISIVE_OPTIONS: [(&str, &str); 10] = [
    ("reset", "--hard --merge --keep --soft --recurse-submodules"),
    (
        "checkout",
        "--force --ours --theirs --merge --patch --recurse-submodules --pathspec-from-file",
    ),
    ("switch", "--force --force-create --discard-changes --recurse-submodules"),
    ("restore", "--staged --worktree --source --patch --recurse-submodules --pathspec-from-file"),
    ("clean", "--force --dry-run --exclude --interactive"),
    ("{rm,worktree,fetch,checkout-index}", "--force --cached --dry-run"),
    ("branch", "--delete --force --move --copy --remotes"),
    ("push", "--force --force-with-lease --delete --mirror --prune --dry-run"),
    ("{merge,rebase,cherry-pick,revert,am}", "--abort --skip --continue"),
    ("{gc,stash}", "--prune --include-untracked --all"),
];

/// The words of a git command, with abbreviated options spelled out.
pub(super) fn with_whole_options(words: Rc<[Word]>) -> Rc<[Word]> {
    if !words.iter().any(|word| word.text.len() > 2 && word.text.starts_with("--")) {
        return words;
    }
    let options_of =
        |word: &Word| DECISIVE_OPTIONS.iter().find(|(commands, _)| matches(commands, &word.text));
    let Some((at, (_, options))) =
        words.iter().enumerate().find_map(|(at, word)| Some((at, options_of(word)?)))
    else {
        return words;
    };
    let mut whole = words.to_vec();
    for word in whole[at..].iter_mut().take_while(|word| word.text != "--") {
        let given = word.text.split('=').next().unwrap_or_default();
        let mut fitting =
            options.split(' ').filter(|option| given.len() > 2 && option.starts_with(given));
        if let (Some(option), None) = (fitting.next(), fitting.next()) {
            let mut spelled = Word { span: word.span, ..Word::literal(option) };
            spelled.push(&word.slice_from(given.len()));
            *word = spelled;
        }
    }
    whole.into()
}
