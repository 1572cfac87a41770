//! The line protocol of `check --jsonl`.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};

use handrail_core::{Finding, MAX_EVENT_BYTES};
use handrail_runtime::Runtime;

use super::query::{Query, Verdict};

/// Writes one verdict for each line that is not blank. Returns whether every line could be read.
pub fn answer(mut runtime: Runtime, input: impl Read, output: impl Write) -> io::Result<bool> {
    let (mut input, mut output) =
        (BufReader::with_capacity(64 << 10, input), BufWriter::new(output));
    let (mut line, mut all_readable) = (Vec::new(), true);
    let mut cwd = std::env::current_dir().ok();
    for number in 1.. {
        // A caller that waits for each verdict gets it before we wait for more.
        if !input.buffer().contains(&b'\n') {
            output.flush()?;
        }
        line.clear();
        if input.by_ref().take(MAX_EVENT_BYTES as u64 + 1).read_until(b'\n', &mut line)? == 0 {
            break;
        }
        let json = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        let query = if line.len() > MAX_EVENT_BYTES && !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
            Err(format!("it is over the limit of {} MiB", MAX_EVENT_BYTES >> 20))
        } else if json.is_empty() {
            continue;
        } else {
            serde_json::from_slice::<Query>(json)
                .map_err(|error| error.to_string().replace(" at line 1 ", " at "))
        };
        all_readable &= query.is_ok();
        let verdict = match query {
            Ok(query) => {
                // Each project has its own team rules and allowances.
                if query.cwd != cwd {
                    runtime =
                        Runtime::open_in(query.cwd.as_deref(), &[]).map_err(io::Error::other)?;
                    cwd.clone_from(&query.cwd);
                }
                query.judge(&runtime)
            }
            Err(cause) => unreadable(number, &cause),
        };
        serde_json::to_writer(&mut output, &verdict)?;
        output.write_all(b"\n")?;
    }
    output.flush()?;
    Ok(all_readable)
}

fn unreadable(number: usize, cause: &str) -> Verdict {
    let mend = r#"Send one JSON object on each line, such as {"command": "ls"}."#;
    let why = format!("Line {number} cannot be read: {cause}.");
    Verdict::new(handrail_guard::refusal(&Finding::error("broken-event", why, mend)).findings)
}
