//! Packs `data/` into one blob with a sorted index of integers, so that a run decodes only the
//! programs and cases that it meets and start-up pays for no relocations.

use std::collections::BTreeMap;
use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use schema::{Case, Program};

#[path = "src/rule.rs"]
#[expect(dead_code, reason = "only the types are needed here")]
mod rule;
#[path = "src/schema.rs"]
mod schema;

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct DataFile {
    program: Vec<Program>,
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=data");
    let mut programs = Vec::new();
    for entry in walkdir::WalkDir::new("data").sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "toml") {
            match toml::from_str::<DataFile>(&fs::read_to_string(&path)?) {
                Ok(file) => programs.extend(file.program),
                Err(error) => report(&format!("{}: {error}", path.display())),
            }
        }
    }
    pack(programs, &PathBuf::from(env::var("OUT_DIR")?))
}

fn report(problem: &str) {
    for line in problem.lines() {
        println!("cargo::warning={line}");
    }
}

fn pack(programs: Vec<Program>, out: &Path) -> Result<(), Box<dyn Error>> {
    fs::write(out.join("with_examples.bin"), postcard::to_allocvec(&programs)?)?;

    let (mut blob, mut offsets, mut owners) = (Vec::new(), Vec::new(), BTreeMap::new());
    for (number, mut program) in programs.into_iter().enumerate() {
        for name in std::mem::take(&mut program.names) {
            if owners.insert(name.clone(), number).is_some() {
                report(&format!("`{name}` is described twice"));
            }
        }
        let mut cases = Vec::new();
        for case in std::mem::take(&mut program.cases) {
            let facts = Case { stops: Vec::new(), passes: Vec::new(), ..case };
            cases.push((facts.command.clone(), postcard::to_allocvec(&facts)?));
        }
        offsets.push(blob.len());
        blob.extend(postcard::to_allocvec(&(program, cases))?);
    }
    fs::write(out.join("programs.bin"), blob)?;

    let (mut names, mut index) = (String::new(), Vec::new());
    for (name, number) in owners {
        index.push((names.len(), names.len() + name.len(), number));
        names += &name;
    }
    let mut code = format!("const NAMES: &str = {names:?};\n");
    writeln!(code, "static INDEX: [(u16, u16, u16); {}] = {index:?};", index.len())?;
    writeln!(code, "#[allow(clippy::unreadable_literal)]")?;
    writeln!(code, "static OFFSETS: [u32; {}] = {offsets:?};", offsets.len())?;
    Ok(fs::write(out.join("index.rs"), code)?)
}
