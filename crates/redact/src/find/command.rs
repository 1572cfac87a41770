//! Short options that carry a password. Long ones, like `--password`, are names like any other.

use super::block::Block;
use super::{Found, literal};
use crate::MASK;
use crate::bytes::{Bytes, Span, is_blank, is_name_byte, is_quote, is_word};
use crate::name::Name;
use crate::value::{self, Syntax};

/// How far past a program's name its options are read.
const REACH: usize = 400;

/// A program with such an option.
pub(crate) struct Program {
    /// The start of its name, which also covers kin such as `mysqldump`.
    pub(crate) name: &'static str,
    /// With none, and unless it is positional, it takes Oracle's `USER/PASSWORD@ADDRESS` as its first argument.
    options: &'static [&'static str],
    form: Form,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// `-pPASSWORD` only; a word after `-p` is something else.
    Attached,
    /// `-p PASSWORD` or `-pPASSWORD`.
    Argument,
    /// `-u USER:PASSWORD`, with this byte between them.
    AfterUser(u8),
    /// The last argument that looks like a password.
    Positional,
}

const fn program(name: &'static str, options: &'static [&'static str], form: Form) -> Program {
    Program { name, options, form }
}

pub(crate) const PROGRAMS: &[Program] = &[
    program("mysql", &["-p"], Form::Attached),
    program("mariadb", &["-p"], Form::Attached),
    program("sshpass", &["-p"], Form::Argument),
    program("mongo", &["-p"], Form::Argument),
    program("redis-cli", &["-a"], Form::Argument),
    program("valkey-cli", &["-a"], Form::Argument),
    program("sqlcmd", &["-P"], Form::Argument),
    program("ipmitool", &["-P"], Form::Argument),
    program("docker login", &["-p"], Form::Argument),
    program("podman login", &["-p"], Form::Argument),
    program("az login", &["-p"], Form::Argument),
    program("mosquitto_", &["-P"], Form::Argument),
    program("zip", &["-P"], Form::Argument),
    program("unzip", &["-P"], Form::Argument),
    program("cqlsh", &["-p"], Form::Argument),
    program("ldap", &["-w"], Form::Argument),
    program("bcp", &["-P"], Form::Argument),
    program("ossutil", &["-k"], Form::Argument),
    program("nuget", &["-k"], Form::Argument),
    program("snmp", &["-A", "-X"], Form::Argument),
    program("add-generic-password", &["-w"], Form::Argument),
    program("htpasswd -", &[], Form::Positional),
    program("mosquitto_passwd", &[], Form::Positional),
    program("wpa_passphrase ", &[], Form::Positional),
    program("rabbitmqctl", &[], Form::Positional),
    program("alias set", &[], Form::Positional),
    program("config host add", &[], Form::Positional),
    program("net use", &[], Form::Positional),
    program("rasdial", &[], Form::Positional),
    program("vault login", &[], Form::Positional),
    program("operator unseal", &[], Form::Positional),
    program("ACL SETUSER", &[], Form::Positional),
    program("rpcclient", &["-U", "--user"], Form::AfterUser(b'%')),
    program("smbclient", &["-U", "--user"], Form::AfterUser(b'%')),
    program("lftp", &["-u"], Form::AfterUser(b',')),
    program("sqlplus", &[], Form::AfterUser(b'/')),
    program("expdp", &[], Form::AfterUser(b'/')),
    program("impdp", &[], Form::AfterUser(b'/')),
    program("oracle:thin:", &[], Form::AfterUser(b'/')),
    program("curl", &["-u", "-U", "--user", "--proxy-user"], Form::AfterUser(b':')),
    program("openssl", &["-passin", "-passout", "-password", "-pass"], Form::AfterUser(b':')),
    program("openssl enc", &["-k"], Form::Argument),
];

impl Program {
    /// The password on the command line that starts at `at`.
    pub(super) fn find(&self, line: &[u8], at: usize) -> Option<Span> {
        if self.form == Form::Positional {
            return last_password(line, at, self.name);
        }
        if self.options.is_empty() {
            return self.password(line, at + self.name.len());
        }
        let name_end = line.head(at + 24).skip(at + self.name.len(), is_word);
        // A command is also shown as a list of quoted words.
        if !line.starts_word(at) || !b" '\"".contains(&line.at(name_end)) {
            return None;
        }
        // Where the name comes again, that anchor takes over.
        let options = line.head(at + REACH);
        let again = (name_end..options.len()).find(|&index| {
            line[index] == line[at]
                && line[index..].starts_with(&line[at..=name_end])
                && line.starts_word(index)
        });
        let end = options
            .head(again.unwrap_or(usize::MAX))
            .skip(name_end, |byte| !b";|&".contains(&byte));
        let mut starts = (name_end..end)
            .filter(|&index| line[index] == b'-' && b" \t'\"".contains(&line[index - 1]));
        let value = starts.find_map(|start| {
            let option =
                self.options.iter().find(|option| line[start..].starts_with(option.as_bytes()))?;
            let end = start + option.len();
            // Only a one-letter option can touch its value.
            (option.len() == 2 || !line.at(end).is_ascii_graphic() || line.at(end) == b'=')
                .then_some(end)
        })?;
        self.password(line, value)
    }

    fn password(&self, line: &[u8], option_end: usize) -> Option<Span> {
        let start = match self.form {
            Form::Attached => option_end,
            _ => next_item(line, option_end).unwrap_or_else(|| line.skip(option_end, is_blank)),
        };
        let Form::AfterUser(separator) = self.form else {
            let span = literal::secret_word(line, start, Name::Password, Syntax::Data)?;
            let word = &line[span.clone()];
            // `docker run mongo -p 27017:27017` maps a port.
            let is_port = word.has(":") && !word.iter().any(u8::is_ascii_alphabetic);
            return (!is_port).then_some(span);
        };
        let word = literal::quoted(line, start)
            .unwrap_or_else(|| start..literal::bare_end(line.head(start + REACH / 4), start, b";"));
        let user = word.start..word.start + memchr::memchr(separator, &line[word.clone()])?;
        let mut password = user.end + 1..word.end;
        if self.options.is_empty() {
            password.end = password.start + line[password.clone()].find("@")?;
        }
        let is_indirect = line[user.clone()].is_one_of("env file fd") || line[user].has("${");
        if is_indirect { None } else { literal::password(line, password) }
    }
}

/// Where the next string of a list starts, if one ends at `end`.
fn next_item(line: &[u8], end: usize) -> Option<usize> {
    let ends_item = is_quote(line.at(end)) && line.at(end + 1) == b',';
    ends_item.then(|| line.skip(end + 2, is_blank))
}

/// The last argument of the command at `at` that looks like a password.
fn last_password(line: &[u8], at: usize, name: &str) -> Option<Span> {
    const MAX_ARGUMENTS: usize = 8;
    let line = line.head(at + REACH);
    let mut found = None;
    let mut end = line.head(at + name.len() + 8).skip(at + name.len() - 1, is_name_byte);
    for _ in 0..MAX_ARGUMENTS {
        let start = line.skip(end, |byte| is_blank(byte) || is_quote(byte) || byte == b'>');
        // Where the name comes again, that anchor takes over.
        if start == end || b"|&;#".contains(&line.at(start)) || line[start..].starts_like(name) {
            break;
        }
        end = line.skip(start, |byte| byte > b' ' && !is_quote(byte));
        let word = &line[start..end];
        if word.starts_with(MASK.as_bytes()) {
            return None;
        }
        if word.ends_with(b"(") || word.ends_with(b",") {
            break;
        }
        let is_key = || word.len() >= 16 && value::is_random_literal(word);
        if word.at(0) != b'-'
            && !word.contains(&b'\\')
            && (value::is_evident_password(word) || is_key())
        {
            found = Some(start..end);
        }
    }
    found
}

/// The value of the ` -p` at `at`. The option has many meanings, so the value must show that it is a password.
pub(super) fn any_program(line: &[u8], at: usize) -> Option<Found> {
    let option_end = at + " -p".len();
    // A list with one item on each line.
    if matches!(line[option_end..].trim_ascii_end(), [] | [b'"' | b'\'', b',']) {
        return Some(Found::Block(Block::NextLine(Name::Password), line.len()));
    }
    let line = line.head(at + value::SAMPLE);
    let start = next_item(line, option_end)
        .unwrap_or(option_end + usize::from(b" :".contains(&line.at(option_end))));
    let span =
        literal::quoted(line, start).unwrap_or_else(|| start..literal::bare_end(line, start, b";"));
    let word = line.get(span.clone())?;
    if word.len() < 8 || word.has_any(b"/ :=") || !value::is_evident_password(word) {
        return None;
    }
    let before = line[..at].rest(at.saturating_sub(REACH / 4));
    let command = before.rest(memchr::memrchr3(b'\n', b';', b'&', before).unwrap_or(0));
    let names_user =
        || command.array_windows().any(|it| matches!(it, b"-u" | b"-U" | b"/u" | b"7z"));
    let signs_in = || names_user() || command.has("login") || command.has("rar ");
    let is_no_name = value::is_generated(word) || word.has_any(b"!@#%^&");
    ((is_no_name || signs_in()) && !command.has("mkdir")).then(|| Found::guess(span))
}

/// The password in `echo PASSWORD | sudo -S` or `echo USER:PASSWORD | chpasswd`, where `at` is after the pipe.
pub(crate) fn piped(line: &[u8], at: usize) -> Option<Span> {
    let pipe = memchr::memrchr2(b'|', b'\n', &line[..at])? + 1;
    if line.before(pipe) != b'|' {
        return None;
    }
    let command = line.skip_back(pipe - 1, |byte| !b"|;\n".contains(&byte));
    let printers =
        ["echo -n ", "echo ", "printf '%s' ", "printf '%s\\n' ", "printf %s ", "printf "];
    let after = |printer: &&str| Some(line[command..pipe].find(printer)? + printer.len());
    let start = command + printers.iter().find_map(after)?;
    let mut word = literal::secret_word(line.head(pipe - 1), start, Name::Password, Syntax::Data)?;
    if line[at..].starts_with(b"chpasswd") {
        word.start += line[word.clone()].find(":")? + 1;
    }
    literal::password(line, word)
}
