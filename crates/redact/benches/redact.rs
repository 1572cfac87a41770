//! Speed, and the lines changed in real source trees.
//!
//! `cargo bench -p handrail-redact -- [--show] [FOLDER...]` reads every UTF-8 file below each folder
//! (by default this repository's crates). `--show` prints each line that changes.

use std::{
    fs,
    hint::black_box,
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use handrail_redact::Redactor;
use test_support::timing::{median, time};

const SOURCE_EXTENSIONS: &[&str] = &["rs", "py", "c", "h", "js", "ts", "go", "rb", "java", "sh"];

const KNOWN: &str = "Zq81mXw7Lp03Kd55Rt6Bn2";

fn main() -> io::Result<()> {
    let (flags, mut folders): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|it| it.starts_with("--"));
    if folders.is_empty() {
        folders.push(concat!(env!("CARGO_MANIFEST_DIR"), "/..").into());
    }
    first_call();
    for folder in folders {
        let mut files = Vec::new();
        read_tree(Path::new(&folder), &mut files)?;
        println!("\n{folder}");
        let (source, other): (Vec<_>, Vec<_>) = files.iter().partition(|(path, _)| {
            path.extension()
                .is_some_and(|extension| SOURCE_EXTENSIONS.iter().any(|it| extension == *it))
        });
        for (kind, files) in [("source files", source), ("other text files", other)] {
            changed_lines(kind, &files, flags.iter().any(|flag| flag == "--show"));
        }
        throughput(&files.into_iter().map(|(_, text)| text).collect::<String>());
    }
    Ok(())
}

/// A credential file with a short password and 20 keys.
fn dotenv() -> String {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut content = format!("PORT=3000\nDB_PASSWORD=Tulip1987!\nAPI_KEY={KNOWN}\n");
    for _ in 1..20 {
        content.push_str("SERVICE_TOKEN=");
        content.extend((0..40).map(|_| rng.alphanumeric()));
        content.push('\n');
    }
    content
}

/// What a hook pays: set-up and one result, the first time with cold caches.
fn first_call() {
    let text = include_str!("redact.rs").repeat(20);
    let dotenv = dotenv();
    for length in [200, 30_000] {
        let call = || {
            Redactor::new()
                .with_env(std::env::vars_os())
                .with_file(".env", dotenv.as_bytes())
                .bytes(black_box(&text.as_bytes()[..length]))
                .masks
        };
        let first = time(call);
        println!(
            "{length} bytes with set-up: first {first:.1?}, then {:.1?}",
            median((0..999).map(|_| time(call)).collect())
        );
    }
}

fn read_tree(folder: &Path, files: &mut Vec<(PathBuf, String)>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            read_tree(&entry.path(), files)?;
        } else if let Ok(text) = fs::read_to_string(entry.path()) {
            files.push((entry.path(), text));
        }
    }
    Ok(())
}

fn changed_lines(kind: &str, files: &[&(PathBuf, String)], show: bool) {
    let (mut lines, mut in_keys, mut elsewhere) = (0.0, 0.0, 0.0);
    for (path, text) in files {
        let mut is_in_key = false;
        for (before, after) in text.lines().zip(Redactor::new().text(text).value.lines()) {
            lines += 1.0;
            is_in_key = before.contains("PRIVATE KEY--")
                || is_in_key
                    && (before != after
                        || before.contains("-Type:")
                        || before.contains("-Info:")
                        || before.is_empty());
            if before != after {
                *(if is_in_key { &mut in_keys } else { &mut elsewhere }) += 1.0;
                if show {
                    println!("{}\t{:.160}\t{:.160}", path.display(), before.trim(), after.trim());
                }
            }
        }
    }
    let rate = |changed: f64| {
        format!("{changed} ({:.2} in 100,000)", changed * 1e5 / f64::max(lines, 1.0))
    };
    println!(
        "{kind}: of {lines} lines, {} changed in private keys and {} elsewhere",
        rate(in_keys),
        rate(elsewhere)
    );
}

/// Times short pieces, and takes the best run of each, since other programs can only slow one down.
fn throughput(text: &str) {
    const PIECE: usize = 512 << 10;
    let redactor = Redactor::new().with_file(".env", dotenv().as_bytes());
    let best = |work: &dyn Fn() -> usize| (0..5).map(|_| time(work)).min().unwrap_or_default();
    let mut ours = Duration::ZERO;
    let mut peer = Duration::ZERO;
    let mut rest = text;
    while !rest.is_empty() {
        let piece;
        (piece, rest) = rest.split_at(rest.floor_char_boundary(PIECE));
        ours += best(&|| redactor.copy(piece.as_bytes(), io::sink()).unwrap());
        peer += best(&|| black_box(piece).split_whitespace().count());
    }
    let megabytes = f64::from(u32::try_from(text.len() / 1000).unwrap_or(u32::MAX)) / 1000.0;
    println!(
        "{megabytes:.0} MB streamed: {:.0} MB/s, {:.2} times the time of counting its words",
        megabytes / ours.as_secs_f64(),
        ours.div_duration_f64(peer)
    );
}
