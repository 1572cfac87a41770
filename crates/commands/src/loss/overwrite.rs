//! What replacing a file, or changing a tree's permissions, would lose.

use std::path::{Path, PathBuf};

use handrail_programs::{Rule, Trait, matches};

use super::inventory::{Counter, describe};
use super::ledger::Ledger;
use crate::FileKind;
use crate::disk::{Disk, Zone};
use crate::line::{FileEffect, Verb};
use crate::line::{Place, Step};
use crate::location::{Anchor, Location};
use crate::names;
use crate::objection::Objection;

const KEEP_A_COPY: &str =
    "Change only the part that must change, or keep a copy first: `cp FILE FILE.bak`.";

/// The objection to a step's write.
pub(crate) fn writing(
    disk: Option<Disk<'_>>,
    step: &Step,
    effect: &FileEffect,
    ledger: &Ledger,
) -> Option<Objection> {
    let location = &effect.target;
    let is_remote = effect.elsewhere || step.context.place == Place::Remote;
    if is_remote
        && matches(
            "{*authorized_keys*,/etc/passwd,/etc/shadow,/etc/sudoers*}",
            &location.to_string(),
        )
    {
        let does = format!("changes who may log in, through {location}");
        return Some(Objection::new(
            Rule::UserAccounts,
            does,
            "Tell the user what should change, and let them make the change.",
        ));
    }
    // `[ -f .env ] || cp .env.example .env` only creates.
    let is_guarded = ledger
        .tested
        .get(location)
        .is_some_and(|&if_missing| if_missing || step.context.conditional);
    if (effect.verb == Verb::Edit || is_guarded) && !location.is_device() {
        return None;
    }
    // Nobody creates a database by redirecting nothing into it.
    let empties = step.words.is_empty()
        || step.is(Trait::Echoes)
        || matches("{:,true}", &step.name)
        || step.operands().first().is_some_and(|source| source.text == "/dev/null");
    if disk.is_none() && empties && names::is_database(location.name()) && !location.is_temporary()
    {
        return Some(Objection::new(
            Rule::OverwriteFile,
            format!("replaces {location}"),
            KEEP_A_COPY,
        ));
    }
    replacing(disk, location, ledger)
}

/// The objection to replacing what is at `location`.
pub(crate) fn replacing(
    disk: Option<Disk<'_>>,
    location: &Location,
    ledger: &Ledger,
) -> Option<Objection> {
    if location.is_device() {
        return Some(Objection::new(
            Rule::DiskWrite,
            format!("writes over the device {location}"),
            "Write to an image file instead.",
        ));
    }
    let behind = disk.and_then(|disk| disk.behind_link(location));
    let is_precious = behind
        .iter()
        .chain([location])
        .any(|file| names::is_precious(file.name()) || file.is_credential() || file.is_git_data());
    let may_be_configuration =
        location.anchor != Anchor::Start || location.climbs() || location.name().starts_with('.');
    if !(is_precious || may_be_configuration)
        || ledger.is_created(location)
        || ledger.copied.contains(location)
    {
        return None;
    }
    let Some((disk, mut target)) = disk.and_then(|disk| Some((disk, disk.target(location)?)))
    else {
        let is_lost = location.is_standing_configuration() && !location.is_pattern();
        return is_lost.then(|| {
            Objection::new(Rule::OverwriteFile, format!("replaces {location}"), KEEP_A_COPY)
        });
    };
    target.base = disk.machine.resolve(&target.base);
    if !target.pattern.is_empty() || disk.machine.kind(&target.base) != Some(FileKind::File) {
        return None;
    }
    let is_lost = match disk.zone(location, &target) {
        Zone::Disposable => false,
        Zone::Elsewhere => is_precious || disk.spell(&target).is_configuration(),
        Zone::Project(root) => is_precious && is_only_copy(disk, &root, target.base, ledger),
    };
    is_lost.then(|| {
        Objection::new(
            Rule::OverwriteFile,
            format!("replaces {location}, of which there is no other copy"),
            KEEP_A_COPY,
        )
    })
}

/// The objection to a download that would land on uncommitted work.
pub(crate) fn downloading(disk: Disk<'_>, location: &Location) -> Option<Objection> {
    let target = disk
        .target(location)
        .filter(|target| disk.machine.kind(&target.base) == Some(FileKind::File))?;
    let root = disk.work_tree(&target.base)?;
    is_only_copy(disk, &root, target.base, &Ledger::default()).then(|| {
        Objection::new(
            Rule::OverwriteFile,
            format!("replaces {location}, which is not committed"),
            "Commit it first, or download to another path.",
        )
    })
}

fn is_only_copy(disk: Disk<'_>, root: &Path, path: PathBuf, ledger: &Ledger) -> bool {
    describe(Counter { disk, root, git: &ledger.git }.deleting(&[path])).is_some()
}

/// The objection to giving a whole tree the mode or owner `setting`.
pub(crate) fn changing_permissions(
    disk: Option<Disk<'_>>,
    location: &Location,
    setting: &str,
) -> Option<Objection> {
    let is_ours = match disk.and_then(|disk| Some(disk.zone(location, &disk.target(location)?))) {
        Some(Zone::Disposable) => return None,
        Some(zone) => zone != Zone::Elsewhere,
        None if location.is_temporary() || location.is_cache() => return None,
        None => location.anchor == Anchor::Start && !location.climbs(),
    };
    let is_whole_project = location.parts.is_empty()
        || location.parts.len() == 1 && location.is_pattern()
        || location.name() == ".git";
    let is_drastic =
        matches("{777,0777,666,644,600,444,400,0,000,0000,*-r*,a+rwx,nobody*,root*}", setting);
    let locks_out = matches("{0,000,0000,a-r*,ugo-r*}", setting);
    let is_held =
        !location.is_sure_product() && (!is_ours || is_whole_project && is_drastic || locks_out);
    is_held.then(|| {
        let does = format!("changes the owner or mode of everything under {location}, and the old ones are not kept");
        Objection::new(Rule::RecursivePermissions, does, "Name the files that need it: `chmod u+w FILE`.")
    })
}
