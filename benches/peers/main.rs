//! Times whole processes of hookset beside other hook installers, in turns, and prints medians and ratios.
//!
//! `cargo bench --bench peers [-- FILTER]`. The peers are taken from `PATH`; see docs/performance.md.

mod cases;
mod event_functions;
mod growth;
mod measure;

use std::io;
use std::path::Path;

use cases::{Bench, EARLIER, LARGE, MEDIUM, SMALL};
use measure::{Figure, Table};

fn main() -> io::Result<()> {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let disk = Bench::new(Path::new(env!("CARGO_TARGET_TMPDIR")))?;
    if filter == "event-functions" {
        return event_functions::rewrite(&disk.typical_events()?);
    }
    // A sync costs nothing in memory, which separates hookset's own work from the disk's.
    let memory = Bench::new(Path::new("/dev/shm")).inspect_err(|_| eprintln!("skipped: /dev/shm is missing")).ok();

    let mut ratios = Vec::new();
    println!("| Work | Program | Median | Quartiles | Peak memory |\n|---|---|--:|--:|--:|");
    if "event".contains(&filter) {
        let table = Table::measure("event", disk.events()?)?;
        for other in ["agent-harness-adapter", "direct call", EARLIER] {
            ratios.push((format!("event ÷ {other}"), ratio(table.get("hookset"), table.get(other))));
        }
    }
    if "repeat".contains(&filter) {
        let table = Table::measure("repeat", disk.repeats()?)?;
        for name in ["hookset install", "hookset check"] {
            ratios.push((format!("repeat: {name} ÷ /bin/true"), ratio(table.get(name), table.get("/bin/true"))));
        }
    }
    // `growth:upgrade` runs only the work with that word in its name.
    let (part, only) = filter.split_once(':').unwrap_or((&filter, ""));
    if "growth".contains(part) {
        let table = Table::measure("growth", growth::cases(memory.as_ref().unwrap_or(&disk), only)?)?;
        for (work, size, _) in growth::WORK {
            let [smaller, larger] = [size, 10 * size].map(|size| table.get(&growth::case_name(work, size)));
            ratios.push((format!("growth: {work}, {} ÷ {size}", 10 * size), ratio(larger, smaller)));
        }
    }
    if "doctor".contains(&filter) {
        let table = Table::measure("doctor", disk.inspections()?)?;
        for input in ["all agents", MEDIUM.name, LARGE.name] {
            let [doctor, list] = ["doctor", "list"].map(|command| table.get(&format!("{command}, {input}")));
            ratios.push((format!("doctor ÷ list: {input}"), ratio(doctor, list)));
        }
    }
    for (place, bench) in [("disk", Some(&disk)), ("tmpfs", memory.as_ref())] {
        let work = format!("install, {place}");
        let Some(bench) = bench.filter(|_| work.contains(&filter)) else { continue };
        let table = Table::measure(&work, bench.installs()?)?;
        let [small, medium, large] = [SMALL, MEDIUM, LARGE].map(|size| table.get(&format!("hookset, {}", size.name)));
        let peer = |size: &str| table.get(&format!("agent-harness-adapter, {size}"));
        let file = cases::settings(LARGE.entries).len() as f64;
        ratios.extend([
            (format!("{work}: small file ÷ agent-harness-adapter"), ratio(small, peer(SMALL.name))),
            (format!("{work}: 1 MB ÷ agent-harness-adapter"), ratio(medium, peer(MEDIUM.name))),
            (format!("{work}: 10 MB ÷ 1 MB"), ratio(large, medium)),
            (format!("{work}: memory at 10 MB ÷ the file"), large.and_then(|it| Some(it.peak_bytes? / file))),
        ]);
    }

    println!("\n| Comparison | Ratio |\n|---|--:|");
    for (name, ratio) in ratios.into_iter().filter_map(|(name, ratio)| Some((name, ratio?))) {
        println!("| {name} | {ratio:.2} |");
    }
    Ok(())
}

fn ratio(ours: Option<Figure>, other: Option<Figure>) -> Option<f64> {
    Some(ours?.median.div_duration_f64(other?.median))
}
