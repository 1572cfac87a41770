//! The offer, on installing into Pi, to take over what pi-jev-guard has saved.

use std::path::{Path, PathBuf};

use handrail_runtime::{ConfigFile, KeyFile, Paths};

use crate::control::{agrees, change_config};

/// Asks about each file that would add something. Neither is changed, and neither can fail the install.
pub fn offer(pi_folder: &Path, paths: &Paths, can_ask: bool) {
    let named = handrail_runtime::variable("JEV_GUARD_CONFIG");
    let config = named.map_or_else(|| pi_folder.join("jev-guard.json"), PathBuf::from);
    for outcome in [offer_config(&config, paths, can_ask), offer_key(pi_folder, paths, can_ask)] {
        if let Err(error) = outcome {
            eprintln!("handrail: a file of pi-jev-guard was not imported: {error:#}");
        }
    }
}

fn offer_config(source: &Path, paths: &Paths, can_ask: bool) -> anyhow::Result<()> {
    let old = ConfigFile::read(source)?;
    if old.text.is_none() {
        return Ok(());
    }
    let idle = old.parse()?.ignored;
    let current = ConfigFile::read(&paths.config)?;
    let settings = old.to_json()?;
    if current.merged(&settings)?.text == current.text {
        return Ok(());
    }
    let source = source.display();
    if !can_ask {
        println!("To take over pi-jev-guard's rules, run `handrail config import` on {source}.");
    } else if agrees(&format!("Import pi-jev-guard's rules and switches from {source}?"))? {
        change_config(&settings)?;
        println!("Imported them into {}.", paths.config.display());
        if !idle.is_empty() {
            println!("These have no effect: {}.", idle.join(", "));
        }
    }
    Ok(())
}

fn offer_key(pi_folder: &Path, paths: &Paths, can_ask: bool) -> anyhow::Result<()> {
    // Both keep the key in a file of the same name and format.
    let old = KeyFile::new(&Paths { state: pi_folder.join("jev-guard"), ..paths.clone() });
    let ours = KeyFile::new(paths);
    let (Some(key), Ok(None)) = (old.read()?, ours.read()) else { return Ok(()) };
    let question =
        "Import pi-jev-guard's saved key? The judge then gets redacted excerpts from every host.";
    if !can_ask {
        println!("To take over pi-jev-guard's saved key, run `handrail install pi` in a terminal.");
    } else if agrees(question)? {
        ours.save(key.expose())?;
        println!("Imported the key.");
    }
    Ok(())
}
