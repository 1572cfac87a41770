//! Notes from the remote shell that travel inside a command's output.

use bytes::Bytes;

use crate::remote::text::random_id;

const OPEN: u8 = 0x1e;
const CLOSE: u8 = 0x1f;
const MAX_BYTES: usize = 8 << 10;

/// A shell's process id, which is also its group's.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Pid {
    id: u32,
    /// Behind a load balancer, the next connection may reach another machine.
    connection: String,
}

impl Pid {
    /// The first arguments of a script that stops it.
    pub fn arguments(&self) -> Vec<String> {
        vec![self.id.to_string(), self.connection.clone()]
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Item {
    Output(Bytes),
    Pid(Pid),
    /// What follows is the command's output. `shell` is the account's, if it was reported.
    Begin {
        shell: String,
    },
    End {
        code: i32,
        cwd: String,
    },
    SudoPrompt,
}

/// Writes and finds the markers that carry one random token.
#[derive(Clone)]
pub(crate) struct Markers {
    token: String,
    held: Bytes,
}

impl Markers {
    pub fn new() -> Self {
        Self { token: random_id(), held: Bytes::new() }
    }

    /// A command that prints a marker. `body` is expanded as within double quotes.
    pub fn print(&self, body: &str) -> String {
        format!("printf \"\\036%s\\037\" \"{} {body}\"", self.token)
    }

    /// A command that makes sudo ask with a marker. Only sudo halves the `%%`, so printing the
    /// variable does not fetch the password.
    pub fn export_sudo_prompt(&self) -> String {
        format!("export SUDO_PROMPT=\"$({})\"", self.print("sudo%%"))
    }

    /// Splits output into items. What may be the start of a marker waits for the next call.
    pub fn split(&mut self, bytes: Bytes) -> Vec<Item> {
        let mut rest =
            if self.held.is_empty() { bytes } else { [self.flush(), bytes].concat().into() };
        let mut items = Vec::new();
        let mut searched = 0;
        while let Some(start) = memchr::memchr(OPEN, &rest[searched..]).map(|at| at + searched) {
            searched = start + 1;
            let inside = &rest[searched..rest.len().min(start + MAX_BYTES)];
            if !inside.iter().zip(self.token.bytes()).all(|(&found, wanted)| found == wanted) {
                continue;
            }
            match memchr::memchr(CLOSE, inside) {
                Some(length) => {
                    let item = parse(&String::from_utf8_lossy(&inside[self.token.len()..length]));
                    items.push(Item::Output(rest.slice(..start)));
                    items.extend(item);
                    rest = rest.slice(searched + length + 1..);
                    searched = 0;
                }
                None if rest.len() < start + MAX_BYTES => {
                    self.held = rest.split_off(start);
                    break;
                }
                None => {}
            }
        }
        items.push(Item::Output(rest));
        items.retain(|item| !matches!(item, Item::Output(bytes) if bytes.is_empty()));
        items
    }

    /// What was held back, once no more output will come.
    pub fn flush(&mut self) -> Bytes {
        std::mem::take(&mut self.held)
    }
}

fn parse(body: &str) -> Option<Item> {
    let mut words = body.splitn(4, ' ').skip(1);
    match words.next()? {
        "pid" => {
            let id = words.next()?.parse().ok().filter(|&id| id > 1)?;
            Some(Item::Pid(Pid { id, connection: words.next()?.into() }))
        }
        "begin" => Some(Item::Begin { shell: words.collect::<Vec<_>>().join(" ") }),
        "end" => Some(Item::End { code: words.next()?.parse().ok()?, cwd: words.next()?.into() }),
        "sudo%" => Some(Item::SudoPrompt),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markers_are_found_however_the_output_is_cut() {
        let stream = b"a\x1eb\x1f\x1e\x1etoken end 3 /a b\x1fc\x1etoken sudo%%\x1f\x1etoken pid 1 \x1f\x1etok";
        for size in 1..=stream.len() {
            let mut markers = Markers { token: "token".into(), held: Bytes::new() };
            let (mut output, mut notes) = (Vec::new(), Vec::new());
            for item in
                stream.chunks(size).flat_map(|chunk| markers.split(Bytes::copy_from_slice(chunk)))
            {
                match item {
                    Item::Output(bytes) => output.extend(bytes),
                    note => notes.push(note),
                }
            }
            output.extend(markers.flush());
            assert_eq!(output, b"a\x1eb\x1f\x1ec\x1etok");
            assert_eq!(notes, [Item::End { code: 3, cwd: "/a b".into() }]);
        }
    }
}
