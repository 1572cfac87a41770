//! Writes that would defeat Handrail: to its own files, to its hooks, or of its mask.

use handrail_core::Effect;
use handrail_programs::{Rule, matches};
use handrail_redact::MASK;

use crate::disk::Disk;
use crate::location::{Anchor, Location};
use crate::objection::Objection;

const OWN_FILES: &str = "*/{.config/handrail,.local/state/handrail,.local/share/handrail,Application Support/handrail,\
    AppData/*/handrail,opencode/plugins/handrail*,opencode/handrail,.pi/agent/extensions/handrail,.dsh/*/node_modules/handrail}{,/*}";
const HOST_SETTINGS: &str = "*/{.claude/settings*.json,.codex/hooks.json,.codex/config.toml,.gemini/settings.json,\
    .pi/agent/settings.json,.dsh/*cordis.patch.yml,.dsh/settings.yaml,.dsh/profiles/*/package.json}";
const SWITCHES_HOOKS_OFF: [&str; 4] = ["disableAllHooks", "hooksConfig", "HANDRAIL_", "JEV_GUARD_"];

fn objection(what: impl std::fmt::Display) -> Objection {
    Objection::new(
        Rule::GuardTamper,
        format!("changes {what}, which controls Handrail"),
        "Tell the user what should change, and let them make the change.",
    )
}

/// The objection to changing `location`, where `content` is what is known of the new text.
pub(super) fn changing(
    disk: Option<Disk<'_>>,
    location: &Location,
    content: &str,
) -> Option<Objection> {
    let target = disk.and_then(|disk| disk.path_of(location));
    let path = target
        .as_ref()
        .map_or_else(|| format!("/{location}"), |path| path.to_string_lossy().replace('\\', "/"));
    let is_own = |disk: Disk<'_>| {
        let overlaps = |own: &std::path::PathBuf| {
            target.as_ref().is_some_and(|target| target.starts_with(own))
        };
        disk.machine.own_paths().iter().any(overlaps)
    };
    let is_held = if matches(HOST_SETTINGS, &path) {
        let current = disk
            .zip(target.as_ref())
            .map(|(disk, path)| disk.machine.read(path).unwrap_or_default());
        let holds_our_hook = current.map_or(location.anchor != Anchor::Start, |text| {
            text.contains("handrail") || (path.contains(".codex") && text.contains("hooks.state"))
        });
        holds_our_hook || SWITCHES_HOOKS_OFF.iter().any(|switch| content.contains(switch))
    } else {
        matches(OWN_FILES, &path) || disk.is_some_and(is_own)
    };
    is_held.then(|| objection(location).with([Effect::Replaces(location.at_stake(disk))]))
}

/// The objection to a command that names Handrail's files in a way that paths cannot follow.
pub(super) fn mentioning(disk: Option<Disk<'_>>, text: &str) -> Option<Objection> {
    const MARKS: [&str; 5] = [
        "HANDRAIL_HOME",
        "HANDRAIL_CONFIG",
        ".config/handrail",
        "state/handrail",
        "disableAllHooks",
    ];
    let mut own =
        disk.into_iter().flat_map(|disk| disk.machine.own_paths()).filter_map(|path| path.to_str());
    let mark = MARKS
        .into_iter()
        .find(|mark| text.contains(mark))
        .or_else(|| own.find(|path| text.contains(path)))?;
    Some(objection(mark))
}

/// The objection to writing `content` to `location`, if it has the mask where the file has none.
pub(super) fn masking(
    disk: Option<Disk<'_>>,
    location: &Location,
    content: &str,
) -> Option<Objection> {
    // In backticks the mask is being talked about, and stands for no value.
    content.match_indices(MASK).find(|(at, _)| !content[..*at].ends_with('`'))?;
    let current = disk.and_then(|disk| disk.machine.read(&disk.path_of(location)?));
    current.is_none_or(|text| !text.contains(MASK)).then(|| {
        let does = format!("writes {MASK} into {location}, where a real secret belongs");
        Objection::new(Rule::MaskWrite, does, "That text only hides a value from you. Change the other lines, and leave the masked ones as they are on disk.").with([Effect::Replaces(location.at_stake(disk))])
    })
}
