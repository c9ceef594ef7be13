//! Rewrites `src/event-functions.txt`, which `build.rs` reads, from the functions that Valgrind sees an event run.

use std::collections::BTreeSet;
use std::{fs, io};

use regex_lite::Regex;

use crate::measure::Case;

const LIST: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/event-functions.txt");

pub fn rewrite(events: &[Case]) -> io::Result<()> {
    // Valgrind adds `'2` to the name of a function that calls itself.
    let rust_function = Regex::new(r"(?m)^fn=(_ZN[^'\n]+17h[0-9a-f]{16}E|_R[^'\n]+)").map_err(io::Error::other)?;
    // The parts of a name that change from one build or compiler to the next.
    let hash = Regex::new("17h[0-9a-f]{16}E$|Cs[0-9A-Za-z]{8,11}_").map_err(io::Error::other)?;
    let mut names = BTreeSet::new();
    for event in events {
        let folder = tempfile::tempdir()?;
        let output = format!("--callgrind-out-file={}/%p", folder.path().display());
        let options = ["--trace-children=yes", "--demangle=no", "--compress-strings=no", &output];
        event.run(&[&["valgrind", "--tool=callgrind"][..], &options].concat())?;
        for profile in fs::read_dir(&folder)? {
            let profile = fs::read_to_string(profile?.path())?;
            names.extend(
                rust_function.captures_iter(&profile).map(|found| hash.replace_all(&found[1], "*").into_owned()),
            );
        }
    }
    if names.is_empty() {
        return Err(io::Error::other("the program has no symbols: set CARGO_PROFILE_RELEASE_STRIP=false"));
    }
    println!("{} names written to {LIST}", names.len());
    fs::write(LIST, names.into_iter().map(|name| name + "\n").collect::<String>())
}
