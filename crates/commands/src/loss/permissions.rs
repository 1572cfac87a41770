//! Changes of owner or mode over a whole tree, which cannot be taken back.

use handrail_programs::{Rule, matches};

use crate::Reach;
use crate::disk::{Disk, NamedPath};
use crate::line::{Step, Verb};
use crate::location::Anchor;
use crate::objection::Objection;
use crate::target::Zone;

pub(super) fn check(step: &Step, disk: Option<Disk<'_>>) -> Option<Objection> {
    let mut trees = step
        .effects
        .iter()
        .filter(|effect| effect.verb == Verb::ChangePermissions && effect.recursive);
    let setting = &step.operands().first()?.text;
    let location = &trees.find(|tree| is_harmful(tree.target.on(disk), setting))?.target;
    let does = format!(
        "changes the owner or mode of everything under {location}, and the old ones are not kept"
    );
    let instead = "Name the files that need it: `chmod u+w FILE`.";
    Some(Objection::new(Rule::RecursivePermissions, does, instead))
}

fn is_harmful(tree: NamedPath<'_>, setting: &str) -> bool {
    let location = tree.location;
    let is_in_project = match tree.target() {
        Some(target) => match target.zone() {
            Zone::Project(_) => true,
            Zone::Elsewhere if !target.is_agents_own(Reach::Named) => false,
            Zone::Elsewhere | Zone::Disposable => return false,
        },
        None if location.is_temporary() || location.is_cache() => return false,
        None => location.anchor == Anchor::Start && !location.climbs(),
    };
    let is_whole_project = location.parts.is_empty()
        || (location.parts.len() == 1 && location.is_pattern())
        || location.name() == ".git";
    let is_drastic =
        matches("{777,0777,666,644,600,444,400,0,000,0000,*-r*,a+rwx,nobody*,root*}", setting);
    let locks_out = matches("{0,000,0000,a-r*,ugo-r*}", setting);
    !location.is_sure_product() && (!is_in_project || (is_whole_project && is_drastic) || locks_out)
}
