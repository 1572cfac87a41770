//! Checks the files in `data/`, and packs them into one blob with a sorted index of integers, so
//! that a run decodes only the programs and cases that it meets and pays for no relocations.

mod load;
#[path = "../src/schema/mod.rs"]
#[expect(dead_code, unused_imports, reason = "what only evaluation needs is not used here")]
mod schema;

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, mem};

use load::Catalog;
use schema::{Case, Program};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=data");
    let mut catalog = Catalog::default();
    for entry in walkdir::WalkDir::new("data").sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_none_or(|extension| extension != "toml") {
            continue;
        }
        let text = fs::read_to_string(&path).map_err(|error| error.to_string());
        if let Err(cause) = text.and_then(|text| catalog.add(&text)) {
            // Cargo fails the build on these lines.
            for line in format!("{}: {cause}", path.display()).lines() {
                println!("cargo::error={line}");
            }
        }
    }
    write(catalog, &PathBuf::from(env::var("OUT_DIR")?))
}

fn write(catalog: Catalog, out: &Path) -> Result<(), Box<dyn Error>> {
    fs::write(out.join("with_examples.bin"), postcard::to_allocvec(&catalog.programs)?)?;

    let mut blob = Vec::new();
    let mut offsets = Vec::new();
    for program in catalog.programs {
        offsets.push(blob.len());
        blob.extend(pack(program)?);
    }
    fs::write(out.join("programs.bin"), blob)?;

    let mut names = String::new();
    let mut index = Vec::new();
    for (name, number) in catalog.names {
        index.push((names.len(), names.len() + name.len(), number));
        names += &name;
    }
    let mut code = format!("const NAMES: &str = {names:?};\n");
    writeln!(code, "static INDEX: [(u16, u16, u16); {}] = {index:?};", index.len())?;
    writeln!(code, "#[allow(clippy::unreadable_literal)]")?;
    writeln!(code, "static OFFSETS: [u32; {}] = {offsets:?};", offsets.len())?;
    Ok(fs::write(out.join("index.rs"), code)?)
}

/// The bytes of a `KnownProgram`: no names or examples, and each case encoded by itself.
fn pack(mut program: Program) -> postcard::Result<Vec<u8>> {
    program.names.clear();
    let mut cases = Vec::new();
    for mut case in mem::take(&mut program.cases) {
        let command = mem::take(&mut case.command);
        let facts = Case { stops: Vec::new(), passes: Vec::new(), ..case };
        cases.push((command, postcard::to_allocvec(&facts)?));
    }
    postcard::to_allocvec(&(program, cases))
}
