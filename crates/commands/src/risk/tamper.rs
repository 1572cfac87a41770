//! Writes that would defeat Handrail: to its own files, or to its hooks.

use handrail_core::HostFolder;
use handrail_programs::{Rule, matches};

use crate::Machine;
use crate::disk::{NamedPath, slashed};
use crate::location::Anchor;
use crate::objection::{ASK_FOR_CHANGE, Objection};

const OWN_FILES: &str = "*/{.config/handrail,.local/state/handrail,.local/share/handrail,Application Support/handrail,\
    AppData/*/handrail}{,/*}";
/// How Handrail's variables begin, which a host's settings can set.
const OWN_VARIABLES: [&str; 2] = ["HANDRAIL_", "JEV_GUARD_"];

fn objection(what: impl std::fmt::Display) -> Objection {
    let does = format!("changes {what}, which controls Handrail");
    Objection::new(Rule::GuardTamper, does, ASK_FOR_CHANGE)
}

/// The objection to changing `file`, where `content` is what is known of the new text.
pub(super) fn changing(
    machine: &dyn Machine,
    file: NamedPath<'_>,
    content: &str,
) -> Option<Objection> {
    let NamedPath { location, disk } = file;
    let target = disk.and_then(|disk| disk.path_of(location));
    let path = target.as_deref().map_or_else(|| format!("/{location}"), slashed);
    let is_own = matches(OWN_FILES, &path)
        || target
            .as_ref()
            .is_some_and(|target| machine.own_paths().iter().any(|own| target.starts_with(own)));
    // Of a file that cannot be seen, only one in the project is taken to be without our hooks.
    let holds_our_hook = |host: &HostFolder| match &target {
        Some(target) => machine.read(target).is_some_and(|text| {
            host.files.marks.iter().any(|mark| text.contains(mark)) || text.contains("handrail")
        }),
        None => location.anchor != Anchor::Start,
    };
    let controls_a_host = |host: &HostFolder| {
        let Some(inside) = path_inside(host, &path, machine) else { return false };
        let is_installed =
            host.files.installed.iter().any(|own| matches(&format!("{own}{{,/*}}"), inside));
        let is_settings = host.files.settings.iter().any(|settings| matches(settings, inside));
        let switches_off =
            host.files.switches.iter().chain(&OWN_VARIABLES).any(|word| content.contains(word));
        is_installed || (is_settings && (switches_off || holds_our_hook(host)))
    };
    let is_held = is_own || machine.host_folders().iter().any(controls_a_host);
    is_held.then(|| objection(location).replacing(file))
}

/// The rest of `path` after the host's folder, if it leads through that.
fn path_inside<'a>(host: &HostFolder, path: &'a str, machine: &dyn Machine) -> Option<&'a str> {
    let moved = host.moved_to.as_ref().and_then(|folder| {
        path.strip_prefix(&slashed(&machine.resolve(folder)))?.strip_prefix('/')
    });
    let usual = || Some(path.rsplit_once(&format!("/{}/", host.files.folder))?.1);
    moved.or_else(usual)
}

/// The objection to a command that names Handrail's files in a way that paths cannot follow.
pub(super) fn mentioning(machine: &dyn Machine, text: &str) -> Option<Objection> {
    const MARKS: [&str; 4] =
        ["HANDRAIL_HOME", "HANDRAIL_CONFIG", ".config/handrail", "state/handrail"];
    let own = machine.own_paths().iter().filter_map(|path| path.to_str());
    let names_settings =
        |host: &&HostFolder| text.contains(host.files.folder) || text.contains("settings");
    let switches = machine
        .host_folders()
        .iter()
        .filter(names_settings)
        .flat_map(|host| host.files.switches)
        .copied();
    MARKS.into_iter().chain(own).chain(switches).find(|mark| text.contains(mark)).map(objection)
}
