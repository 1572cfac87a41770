//! Trims the loading of the executable, which is most of what a hook costs.
//!
//! Flags given here apply to `cargo install` too, which ignores a project's `.cargo/config.toml`. They are
//! only for `handrail`: the server holds SSH keys and looks up names, so it keeps random addresses and the system's libc.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// The shared libraries that Rust's standard library asks for.
const SYSTEM_LIBRARIES: [&str; 7] = ["c", "dl", "gcc_s", "m", "pthread", "rt", "util"];
/// What stands in for them in a static executable.
const ARCHIVES: [&str; 4] = ["libc.a", "libm.a", "libgcc.a", "libgcc_eh.a"];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = env::var("TARGET").unwrap_or_default();
    if !target.ends_with("-linux-gnu") {
        return;
    }
    if env::var("PROFILE").is_ok_and(|profile| profile == "release") {
        order_functions(&target);
    }
    // Spares thousands of relocations.
    println!("cargo::rustc-link-arg-bin=handrail=-no-pie");
    if env::var("HOST").is_ok_and(|host| host == target)
        && let Some(folder) = static_stand_ins()
    {
        println!("cargo::rustc-link-arg-bin=handrail=-static");
        println!("cargo::rustc-link-arg-bin=handrail=-L{}", folder.display());
    }
}

/// With the functions that a hook runs side by side, far fewer pages are mapped.
fn order_functions(target: &str) {
    println!("cargo::rerun-if-changed=link-order.ld");
    let package = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    let argument = format!("-T{}", package.join("link-order.ld").display());
    if links_with(&argument, target).is_ok_and(|links| links) {
        println!("cargo::rustc-link-arg-bin=handrail={argument}");
    }
}

/// Whether an empty program links with `argument`. Some linkers, such as mold, read few scripts.
fn links_with(argument: &str, target: &str) -> io::Result<bool> {
    let folder = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    fs::write(folder.join("probe.rs"), "fn main() {}")?;
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
    rustc.current_dir(folder).args(["probe.rs", "--target", target]);
    rustc.arg(format!("-Clink-arg={argument}"));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    rustc.args(flags.split_terminator('\x1f'));
    Ok(rustc.output()?.status.success())
}

/// A folder of linker scripts that are named like the shared libraries and lead to their archives.
///
/// Cargo's own `crt-static` cannot be set for one executable, or from here. There is none if this system
/// lacks an archive, or if glibc is older than 2.34 and so keeps threads in a library of their own.
fn static_stand_ins() -> Option<PathBuf> {
    let is_empty = |name| {
        archive(name).and_then(|path| fs::metadata(path).ok()).is_some_and(|file| file.len() < 100)
    };
    if !is_empty("libpthread.a") {
        return None;
    }
    let archives = ARCHIVES.iter().map(|name| Some(format!("\"{}\"", archive(name)?.display())));
    let script = format!("GROUP({})\n", archives.collect::<Option<Vec<_>>>()?.join(" "));
    let folder = PathBuf::from(env::var_os("OUT_DIR")?).join("static");
    fs::create_dir_all(&folder).ok()?;
    for name in SYSTEM_LIBRARIES {
        fs::write(folder.join(format!("lib{name}.so")), &script).ok()?;
    }
    Some(folder)
}

fn archive(name: &str) -> Option<PathBuf> {
    let linker = env::var_os("RUSTC_LINKER").unwrap_or_else(|| "cc".into());
    let output = Command::new(linker).arg(format!("-print-file-name={name}")).output().ok()?;
    let path = Path::new(str::from_utf8(&output.stdout).ok()?.trim());
    path.is_absolute().then(|| path.to_owned())
}
