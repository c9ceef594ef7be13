//! As much of `cat`, `grep`, `sed` and a few more as the hooks of the tests use. Git for Windows has the real ones.
//!
//! The program's file name chooses the tool. Any other use fails, so that no test passes by accident.

use std::fs::{self, File};
use std::io::{self, Read, Write, stdin, stdout};
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, SystemTime};

use regex_lite::Regex;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        eprintln!("{error}");
        // 1 is grep's "not found", and 2 is a hook's refusal.
        ExitCode::from(3)
    })
}

fn run() -> Result<ExitCode> {
    let program = std::env::current_exe()?;
    let tool = program.file_stem().and_then(|name| name.to_str()).ok_or("the program has no name")?;
    let args: Vec<String> = std::env::args().skip(1).collect();
    let args: Vec<&str> = args.iter().map(String::as_str).collect();
    let mut out = stdout().lock();
    match (tool, &args[..]) {
        ("cat", []) => _ = io::copy(&mut stdin(), &mut out)?,
        ("cat", files) => files.iter().try_for_each(|file| io::copy(&mut open(file)?, &mut out).map(drop))?,
        ("cp", ["-R", from, to]) if from.ends_with('.') => copy_content(from.as_ref(), to.as_ref())?,
        ("cp" | "install", [from, to]) => _ = fs::copy(from, to)?,
        ("cut", ["-d:", "-f2"]) => {
            input()?.lines().try_for_each(|line| writeln!(out, "{}", line.split(':').nth(1).unwrap_or(line)))?
        }
        ("date", ["+%F"]) => writeln!(out, "{}", day_of(SystemTime::now()))?,
        ("date", ["-r", file, "+%F"]) => writeln!(out, "{}", day_of(fs::metadata(file)?.modified()?))?,
        ("grep", ["-r", text, folder]) => return Ok(ExitCode::from(u8::from(!holds(folder.as_ref(), text)?))),
        ("grep", [flag @ ("-q" | "-Eq" | "-o"), pattern]) => {
            let regex = if *flag == "-Eq" { Regex::new(pattern)? } else { basic_regex(pattern)? };
            let input = input()?;
            let found: Vec<_> = input.lines().flat_map(|line| regex.find_iter(line)).collect();
            if found.is_empty() {
                return Ok(ExitCode::FAILURE);
            } else if *flag == "-o" {
                found.iter().try_for_each(|found| writeln!(out, "{}", found.as_str()))?;
            }
        }
        ("head", ["-c", count]) => _ = io::copy(&mut stdin().take(count.parse()?), &mut out)?,
        ("head", ["-c", count, file]) => _ = io::copy(&mut open(file)?.take(count.parse()?), &mut out)?,
        ("ls", files) if files.iter().all(|file| Path::new(file).is_file()) => writeln!(out, "{}", files.join("\n"))?,
        ("mkdir", ["-p", folder]) => fs::create_dir_all(folder)?,
        ("printenv", [name]) => writeln!(out, "{}", std::env::var(name)?)?,
        ("rm", [file]) => fs::remove_file(file)?,
        ("sed", [script]) => {
            input()?.split_inclusive('\n').try_for_each(|line| Result::Ok(write!(out, "{}", sed(script, line)?)?))?
        }
        ("sleep", [seconds]) => std::thread::sleep(Duration::from_secs_f64(seconds.parse()?)),
        ("tee", [file]) => {
            let input = input()?;
            fs::write(file, &input)?;
            write!(out, "{input}")?;
        }
        ("test", ["-f", file]) => return Ok(ExitCode::from(u8::from(!Path::new(file).is_file()))),
        ("touch", [file]) => _ = File::options().create(true).append(true).open(file)?,
        ("true", _) => {}
        ("wc", ["-c"]) => writeln!(out, "{}", io::copy(&mut stdin(), &mut io::sink())?)?,
        ("wc", ["-l"]) => writeln!(out, "{}", input()?.matches('\n').count())?,
        ("yes", []) => while out.write_all("y\n".repeat(4096).as_bytes()).is_ok() {},
        _ => return Err(format!("this {tool} cannot take {args:?}").into()),
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn input() -> io::Result<String> {
    io::read_to_string(stdin())
}

/// Whether the file, or any file below the folder, has this text.
fn holds(path: &Path, text: &str) -> io::Result<bool> {
    if path.is_dir() {
        fs::read_dir(path)?.try_fold(false, |found, entry| Ok(found || holds(&entry?.path(), text)?))
    } else {
        Ok(String::from_utf8_lossy(&fs::read(path)?).contains(text))
    }
}

fn copy_content(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    fs::read_dir(from)?.try_for_each(|entry| {
        let name = entry?.file_name();
        let (from, to) = (from.join(&name), to.join(&name));
        if from.is_dir() { copy_content(&from, &to) } else { fs::copy(from, to).map(drop) }
    })
}

/// In UTC.
fn day_of(time: SystemTime) -> String {
    format!("{:.10}", humantime::format_rfc3339(time).to_string())
}

fn open(file: &str) -> io::Result<Box<dyn Read>> {
    // The shell gives a Windows program this name for /dev/zero.
    Ok(if file.ends_with("/Null") { Box::new(io::repeat(0)) } else { Box::new(File::open(file)?) })
}

/// In a basic regular expression, `(){}|+?` are special only after a backslash.
fn basic_regex(pattern: &str) -> Result<Regex> {
    let swapped = Regex::new(r"(\\?)([(){}|+?])")?.replace_all(pattern, |found: &regex_lite::Captures| {
        if found[1].is_empty() { format!("\\{}", &found[2]) } else { found[2].to_owned() }
    });
    Ok(Regex::new(&swapped)?)
}

/// Applies commands of the form `s/old/new/`, with `; ` between them, to one line.
fn sed(script: &str, line: &str) -> Result<String> {
    let text = line.trim_end_matches('\n');
    let mut edited = text.to_owned();
    for command in script.split("; ") {
        let ["s", old, new, ""] = command.split('/').collect::<Vec<_>>()[..] else {
            return Err(format!("this sed cannot take {command:?}").into());
        };
        let new = new.replace('$', "$$").replace("\\1", "${1}").replace('&', "${0}");
        edited = basic_regex(old)?.replace(&edited, new).into_owned();
    }
    Ok(edited + &line[text.len()..])
}
