//! Remote output on its way to the model: cleaned, masked, and shortened only with a notice.

mod filter;
mod shorten;
pub mod spill;

use std::io::{self, Seek, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use handrail_redact::Redactor;
use handrail_ssh::{Page, Sink, Stream, whole_characters};
use tempfile::NamedTempFile;

use self::filter::Filter;
use self::shorten::{PreviewSize, Short};
use self::spill::{Saved, SpillFolders};

/// How much of a stream is held before it moves to disk.
const MEMORY_BYTES: usize = 256 << 10;
/// The most output that a call can ask to be shown.
const MAX_BUDGET_BYTES: usize = 1 << 20;

/// How one host's output is treated.
#[derive(Debug)]
pub struct OutputSettings {
    pub strip_ansi: bool,
    pub escape_invalid: bool,
    pub redact: bool,
    /// The size of one stream from which it is compressed.
    pub compress_from: Option<usize>,
    /// The size of both streams from which they go to a file.
    pub spill_from: Option<usize>,
    pub spill_folders: SpillFolders,
}

/// A command's output as the model gets it.
#[derive(Debug, Default)]
pub struct Shaped {
    pub stdout: String,
    pub stderr: String,
    pub non_utf8: bool,
    /// How many bytes the two texts leave out.
    pub clipped_bytes: u64,
    /// The whole output, or why it could not be saved.
    pub saved: Option<io::Result<Saved>>,
}

/// Collects a command's output. With spilling on, its memory does not grow with the output.
pub struct Capture<'a> {
    settings: &'a OutputSettings,
    /// How much the call wants to be shown, in place of the host's thresholds.
    budget: Option<usize>,
    /// How many bytes have arrived, for progress reports.
    pub received: Arc<AtomicU64>,
    stdout: (Filter, Spool),
    stderr: (Filter, Spool),
}

/// One stream's text: its start in a file, if it is long, and the rest in memory.
#[derive(Default)]
struct Spool {
    heading: &'static str,
    file: Option<io::Result<NamedTempFile>>,
    head: String,
    moved_bytes: u64,
    moved_lines: u64,
    text: String,
}

impl OutputSettings {
    /// The text of `bytes` that have been masked already.
    pub fn clean(&self, bytes: &[u8]) -> String {
        self.filter(None).apply(bytes, false)
    }

    /// The text of a page, cleaned and masked as the whole output would be. A secret, a character
    /// or a terminal code that straddles an edge belongs to the later page, whole.
    pub fn text_of(&self, page: &Page, redactor: Option<&Redactor>) -> String {
        let filtered = |bytes: &[u8], is_cut| self.filter(redactor).apply(bytes, is_cut);
        let bytes = [&page.before[..], &page.output, &page.after].concat();
        // A running program may yet finish a character that it has begun.
        let settled = if page.info.running { whole_characters(&bytes).len() } else { bytes.len() };
        let whole = filtered(&bytes[..settled], page.info.running);
        let position = |offset: usize| {
            if offset >= settled {
                return whole.len();
            }
            let start = filtered(&bytes[..offset], false);
            let same = start.bytes().zip(whole.bytes()).take_while(|(a, b)| a == b).count();
            whole.floor_char_boundary(same)
        };
        let start = position(page.before.len());
        whole[start..position(page.before.len() + page.output.len()).max(start)].to_owned()
    }

    fn filter(&self, redactor: Option<&Redactor>) -> Filter {
        let redactor = if self.redact { redactor } else { None };
        Filter::new(self.strip_ansi, self.escape_invalid, redactor)
    }
}

impl<'a> Capture<'a> {
    pub fn new(
        settings: &'a OutputSettings,
        budget: Option<u64>,
        redactor: Option<&Redactor>,
    ) -> Self {
        let budget =
            budget.map(|it| usize::try_from(it).unwrap_or(usize::MAX).min(MAX_BUDGET_BYTES));
        let stream = |heading| (settings.filter(redactor), Spool { heading, ..Spool::default() });
        let (stdout, stderr) = (stream("[stdout]\n"), stream("[stderr]\n"));
        Self { settings, budget, received: Arc::default(), stdout, stderr }
    }

    /// `is_cut` says that the command did not get to end its output.
    pub fn finish(self, is_cut: bool) -> Shaped {
        let (out_filter, mut stdout) = self.stdout;
        let (err_filter, mut stderr) = self.stderr;
        let invalid_out = out_filter.finish(is_cut, &mut stdout.text);
        let invalid_err = err_filter.finish(is_cut, &mut stderr.text);
        let non_utf8 = invalid_out || invalid_err;
        let shorten = |spool: &Spool, other: &Spool| match self.budget {
            Some(budget) => spool.within_budget(budget, other.bytes()),
            None => spool.within_thresholds(self.settings, other.bytes()),
        };
        let short_out = shorten(&stdout, &stderr);
        let short_err = shorten(&stderr, &stdout);
        let is_shortened = short_out.is_some() || short_err.is_some();
        let keeps_copy = is_shortened && self.settings.spill_from.is_some();
        let saved =
            keeps_copy.then(|| save(&mut stdout, &mut stderr, &self.settings.spill_folders));
        let clipped_bytes = short_out.iter().chain(&short_err).map(|it| it.omitted_bytes).sum();
        let stdout = short_out.map_or(stdout.text, |short| short.text);
        let stderr = short_err.map_or(stderr.text, |short| short.text);
        Shaped { stdout, stderr, non_utf8, clipped_bytes, saved }
    }
}

impl Sink for Capture<'_> {
    fn write(&mut self, stream: Stream, bytes: &[u8]) {
        self.received.fetch_add(bytes.len() as u64, Ordering::Relaxed);
        let (filter, spool) = match stream {
            Stream::Stdout => &mut self.stdout,
            Stream::Stderr => &mut self.stderr,
        };
        filter.push(bytes, &mut spool.text);
        let Some(threshold) = self.settings.spill_from else { return };
        let kept = self.budget.map_or(PreviewSize::DEFAULT, PreviewSize::filling).bytes;
        if spool.text.len() > threshold.max(MEMORY_BYTES).max(4 * kept) {
            spool.move_to_file(&self.settings.spill_folders, kept);
        }
    }
}

impl Spool {
    fn bytes(&self) -> u64 {
        self.moved_bytes + self.text.len() as u64
    }

    fn lines(&self) -> u64 {
        self.moved_lines + self.text.lines().count() as u64
    }

    /// The short form, if the host's settings call for one. The other stream has `other_bytes`.
    fn within_thresholds(&self, settings: &OutputSettings, other_bytes: u64) -> Option<Short> {
        if settings.spill_from.is_some_and(|from| self.bytes() + other_bytes >= from as u64) {
            Some(self.preview(PreviewSize::DEFAULT))
        } else if settings.compress_from.is_some_and(|from| self.text.len() >= from) {
            shorten::compress(&self.text)
        } else {
            None
        }
    }

    /// The short form, if it is over its share of `budget`: a half, and what the other stream leaves.
    fn within_budget(&self, budget: usize, other_bytes: u64) -> Option<Short> {
        let share = budget - usize::try_from(other_bytes).unwrap_or(budget).min(budget / 2);
        (self.bytes() > share as u64).then(|| self.preview(PreviewSize::filling(share)))
    }

    fn preview(&self, size: PreviewSize) -> Short {
        let head = if self.file.is_some() { &self.head } else { &self.text };
        shorten::preview(head, &self.text, self.bytes(), size)
    }

    /// Moves all but the `kept` bytes that a preview needs of the end. After a failed write the rest is only counted.
    fn move_to_file(&mut self, folders: &SpillFolders, kept: usize) {
        if self.file.is_none() {
            self.head = self.text[..self.text.floor_char_boundary(kept)].to_owned();
        }
        let length = self.text.floor_char_boundary(self.text.len() - kept);
        let file = self.take_file(folders);
        let moved = &self.text.as_bytes()[..length];
        self.file = Some(file.and_then(|mut file| file.write_all(moved).map(|()| file)));
        self.moved_bytes += length as u64;
        self.moved_lines += memchr::memchr_iter(b'\n', moved).count() as u64;
        self.text.drain(..length);
    }

    /// The file with the heading and all that has been moved.
    fn take_file(&mut self, folders: &SpillFolders) -> io::Result<NamedTempFile> {
        self.file.take().unwrap_or_else(|| {
            let mut file = folders.draft()?;
            file.write_all(self.heading.as_bytes()).map(|()| file)
        })
    }

    fn complete_file(&mut self, folders: &SpillFolders) -> io::Result<NamedTempFile> {
        let mut file = self.take_file(folders)?;
        file.write_all(self.text.as_bytes())?;
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            file.write_all(b"\n")?;
        }
        Ok(file)
    }
}

fn save(stdout: &mut Spool, stderr: &mut Spool, folders: &SpillFolders) -> io::Result<Saved> {
    let mut file = stdout.complete_file(folders)?;
    if stderr.bytes() > 0 {
        let mut errors = stderr.complete_file(folders)?;
        errors.rewind()?;
        io::copy(errors.as_file_mut(), file.as_file_mut())?;
    }
    Saved::keep(file, stdout.bytes() + stderr.bytes(), stdout.lines() + stderr.lines())
}

/// A line as a pattern is matched against it: without terminal codes and without its end.
pub fn plain_line(line: &[u8]) -> String {
    let mut text = Filter::new(true, false, None).apply(line, false);
    text.truncate(text.trim_end_matches('\n').len());
    text
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    fn settings(folder: &Path) -> OutputSettings {
        let (compress_from, spill_from) = (Some(4096), Some(8192));
        OutputSettings {
            strip_ansi: true,
            escape_invalid: true,
            redact: true,
            compress_from,
            spill_from,
            spill_folders: SpillFolders { chosen: folder.into(), fallback: folder.into() },
        }
    }

    #[test]
    fn pages_of_any_size_add_up_to_the_masked_whole() {
        let token = concat!("ghp_", "R7mK2pQ9xL4vT8nB3cY6wZ1sD5fG0hJaE2uI");
        let bytes = format!("中文\r\n\x1b[31mred\x1b[0m {token} end\n").into_bytes();
        let (settings, redactor) = (settings(Path::new("")), Redactor::new());
        for size in 1..=bytes.len() {
            let page = |start: usize| {
                let (before, rest) = bytes.split_at(start);
                let (page, after) = rest.split_at(size.min(rest.len()));
                let [before, output, after] = [before, page, after].map(Vec::from);
                settings
                    .text_of(&Page { output, before, after, ..Page::default() }, Some(&redactor))
            };
            let text: String = (0..bytes.len()).step_by(size).map(page).collect();
            assert_eq!(
                text,
                format!("中文\nred {} end\n", handrail_redact::MASK),
                "pages of {size}"
            );
        }
    }

    #[test]
    fn a_budget_is_filled_and_shared_between_the_streams() {
        let folder = tempfile::tempdir().unwrap();
        let settings = settings(folder.path());
        for (budget, printed, shown) in [
            (20_000, [15_000, 5_000], [15_000, 5_000]),
            (20_000, [900_000, 0], [20_000, 0]),
            (20_000, [900_000, 1_000], [19_000, 1_000]),
            (400_000, [3_000_000, 300_000], [200_000, 200_000]),
            (100, [1_000, 0], [100, 0]),
        ] {
            let mut capture = Capture::new(&settings, Some(budget), None);
            for (stream, bytes) in [Stream::Stdout, Stream::Stderr].into_iter().zip(printed) {
                (0..bytes / 100).for_each(|_| capture.write(stream, &[b'#'; 100]));
            }
            let shaped = capture.finish(false);
            assert_eq!([&shaped.stdout, &shaped.stderr].map(|it| it.matches('#').count()), shown);
            assert_eq!(shaped.saved.is_some(), printed != shown);
        }
    }

    #[test]
    fn output_that_cannot_be_saved_is_still_previewed() {
        let not_a_folder = tempfile::NamedTempFile::new().unwrap();
        let settings = settings(not_a_folder.path());
        let mut capture = Capture::new(&settings, None, None);
        (0..200_000).for_each(|_| capture.write(Stream::Stderr, b"abcd\n"));
        let shaped = capture.finish(false);
        assert_eq!(
            shaped.stderr,
            "abcd\n".repeat(8) + "... [999940 bytes omitted] ...\n" + &"abcd\n".repeat(4)
        );
        assert!(matches!(shaped.saved, Some(Err(_))));
    }
}
