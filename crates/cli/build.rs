//! Trims what the loader does before `main`, which is most of what a hook costs.
//!
//! Flags given here apply to `cargo install` too, which ignores a project's `.cargo/config.toml`.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        // One shared library fewer to find and map.
        println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
        // Spares twelve thousand relocations. The server, which holds SSH keys, keeps its random addresses.
        println!("cargo::rustc-link-arg-bin=handrail=-no-pie");
    }
}
