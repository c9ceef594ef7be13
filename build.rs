//! On Linux with glibc, links the `hookset` program for a fixed address, as Node and Python are linked.
//!
//! An agent starts hookset for every tool call. A position-independent build must first rewrite every pointer in the
//! agents' tables, which takes longer than handling the event. Libraries, stack and heap keep their random addresses.
//! Programs that use the library are not affected.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let variable = |name| env::var(name).unwrap_or_default();
    let is_linked_to_glibc = variable("CARGO_CFG_TARGET_OS") == "linux"
        && variable("CARGO_CFG_TARGET_ENV") == "gnu"
        && !variable("CARGO_CFG_TARGET_FEATURE").contains("crt-static");
    // A packager who sets `-C relocation-model` gets that model.
    if is_linked_to_glibc && !variable("CARGO_ENCODED_RUSTFLAGS").contains("relocation-model") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
