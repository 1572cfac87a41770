//! Whether SQL is run on a database file that holds nothing of the person's.

use std::path::{Path, PathBuf};

use handrail_programs::matches;

use super::earlier::{Earlier, MAX_NOTES};
use crate::disk::Disk;
use crate::line::{CommandLine, Step};
use crate::location::Location;
use crate::target::{Target, Zone};
use crate::{FileKind, Reach};

/// The clients whose first operand is the database's file.
const CLIENTS: &str = "{sqlite3,sqlite,duckdb}";
/// The words with which their input reaches another database.
const REACHES_FURTHER: &str = "{attach,.op*,.rea*,.sa*,.bac*,.con*}";
/// The programs that give the person's file another name, without a move that can be followed.
const RENAMERS: &str = "{ln,link,mklink,mount,gzip,gunzip,bzip2,bunzip2,xz,unxz}";

/// Whether the step's database is in memory, temporary, not there yet, or the agent's own.
pub(super) fn is_scratch(line: &CommandLine<'_>, step: &Step, earlier: &Earlier) -> bool {
    if !matches(CLIENTS, &step.name) || reaches_further(line, step) {
        return false;
    }
    let Some(file) = step.operands().first() else { return true };
    if matches!(file.text.as_str(), ":memory:" | "") {
        return true;
    }
    // A colon after more than a drive's letter makes it an address.
    let is_address = file.text.rfind(':').is_some_and(|at| at > 1);
    let location = step.context.locate(file);
    if is_address || location.is_pattern() || may_receive_work(line, earlier) {
        return false;
    }
    match line.disk(&step.context) {
        Some(disk) => is_scratch_file(disk, earlier, &location),
        None => location.is_temporary(),
    }
}

fn reaches_further(line: &CommandLine<'_>, step: &Step) -> bool {
    let is_separator = |character: char| character != '.' && !character.is_alphanumeric();
    let mut texts = step.cases.iter().filter_map(|case| line.code(step, case));
    texts.any(|text| text.to_lowercase().split(is_separator).any(|it| matches(REACHES_FURTHER, it)))
}

/// Whether the line may put the person's file where a look does not find it yet.
fn may_receive_work(line: &CommandLine<'_>, earlier: &Earlier) -> bool {
    let renames = |step: &Step| {
        matches(RENAMERS, &step.name)
            || (step.name == "cp" && step.has_any("-l -s --link --symbolic-link"))
    };
    line.steps.len() > MAX_NOTES
        || !earlier.moves.is_empty()
        || earlier.git.has_unstashed
        || line.steps.iter().any(renames)
}

fn is_scratch_file(disk: Disk<'_>, earlier: &Earlier, location: &Location) -> bool {
    let Some(path) = disk.path_of(location) else { return location.is_temporary() };
    if Target::at(disk, location, path.clone()).zone() == Zone::Disposable {
        return true;
    }
    if !disk.exists(&path) {
        // A bare word may be the value of an option, and a missing folder one that cannot be seen.
        let is_in_sight = path.parent().is_some_and(|folder| disk.is_folder(folder));
        return earlier.is_created(location) || (is_in_sight && path.extension().is_some());
    }
    let holds_no_work = |path: &Path| {
        matches!(disk.machine.kind(path), None | Some(FileKind::Empty))
            || disk.machine.is_agents_own(path, Reach::Named)
    };
    // The newest rows are in the write-ahead log.
    let log = |suffix: &str| {
        let mut name = path.clone().into_os_string();
        name.push(suffix);
        PathBuf::from(name)
    };
    holds_no_work(&path) && holds_no_work(&log("-wal")) && holds_no_work(&log(".wal"))
}
