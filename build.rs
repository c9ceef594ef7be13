//! Links the `hookset` program on Linux so that it starts quickly, because an agent starts it for every tool call.
//!
//! Programs that use the library are not affected. `docs/performance.md` has the figures.

use std::path::PathBuf;
use std::{env, fs, io};

/// A pattern for the name of each function that an event runs. The benchmark writes it, and an outdated line does no harm.
const EVENT_FUNCTIONS: &str = include_str!("src/event-functions.txt");

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let variable = |name| env::var(name).unwrap_or_default();
    // Packagers set flags of their own, and linkers such as mold do not read linker scripts.
    let is_default_build = ["CARGO_ENCODED_RUSTFLAGS", "RUSTC_LINKER", "MOLD_PATH"].map(variable).concat().is_empty();
    if variable("CARGO_CFG_TARGET_OS") != "linux" || !is_default_build {
        return Ok(());
    }

    let script = PathBuf::from(variable("OUT_DIR")).join("event-functions.ld");
    fs::write(&script, linker_script())?;
    println!("cargo::rustc-link-arg-bins=-T{}", script.display());

    // A position-independent program must first rewrite every pointer in the agents' tables, which takes longer than
    // the event. This links it for a fixed address, as Node and Python are. Libraries, stack and heap stay at random ones.
    if variable("CARGO_CFG_TARGET_ENV") == "gnu" {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    Ok(())
}

/// Puts the event's functions side by side. Linux maps code in blocks of 64 KiB, so they would otherwise bring in most of
/// the program.
fn linker_script() -> String {
    let sections: String =
        EVENT_FUNCTIONS.lines().map(|name| format!("    .text.{name} .text.unlikely.{name}\n")).collect();
    format!("SECTIONS {{\n  .text.event : {{ *(\n{sections}  ) }}\n}}\nINSERT BEFORE .text;\n")
}
