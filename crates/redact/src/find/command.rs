//! Short options that carry a password. Long ones, like `--password`, are names like any other.

use super::literal;
use crate::{
    bytes::{Bytes, Span, is_blank, is_word},
    name::Name,
    value::{self, Syntax},
};

/// How far past a program's name its options are read.
const REACH: usize = 400;

/// A program with such an option.
pub(crate) struct Program {
    /// The start of its name, which also covers kin such as `mysqldump`.
    pub(crate) name: &'static str,
    /// With none, it takes Oracle's `USER/PASSWORD@ADDRESS` as its first argument.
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
    program("ldapsearch", &["-w"], Form::Argument),
    program("docker login", &["-p"], Form::Argument),
    program("podman login", &["-p"], Form::Argument),
    program("az login", &["-p"], Form::Argument),
    program("ldapmodify", &["-w"], Form::Argument),
    program("ldapadd", &["-w"], Form::Argument),
    program("mosquitto_", &["-P"], Form::Argument),
    program("zip", &["-P"], Form::Argument),
    program("unzip", &["-P"], Form::Argument),
    program("cqlsh", &["-p"], Form::Argument),
    program("smbclient", &["-U", "--user"], Form::AfterUser(b'%')),
    program("lftp", &["-u"], Form::AfterUser(b',')),
    program("sqlplus", &[], Form::AfterUser(b'/')),
    program("expdp", &[], Form::AfterUser(b'/')),
    program("impdp", &[], Form::AfterUser(b'/')),
    program("oracle:thin:", &[], Form::AfterUser(b'/')),
    program("curl", &["-u", "-U", "--user", "--proxy-user"], Form::AfterUser(b':')),
    program("openssl", &["-passin", "-passout", "-password", "-pass"], Form::AfterUser(b':')),
];

impl Program {
    /// The password on the command line that starts at `at`.
    pub(super) fn find(&self, line: &[u8], at: usize) -> Option<Span> {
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
        let start =
            if self.form == Form::Attached { option_end } else { line.skip(option_end, is_blank) };
        let Form::AfterUser(separator) = self.form else {
            // `docker run mongo -p 27017:27017` maps a port.
            let is_port = |span: &Span| {
                line[span.clone()].has(":")
                    && !line[span.clone()].iter().any(u8::is_ascii_alphabetic)
            };
            return literal::secret_word(line, start, Name::Password, Syntax::Data)
                .filter(|span| !is_port(span));
        };
        let word = literal::quoted(line, start)
            .unwrap_or_else(|| start..literal::bare_end(line.head(start + REACH / 4), start, b";"));
        let user = word.start..word.start + memchr::memchr(separator, &line[word.clone()])?;
        let mut password = user.end + 1..word.end;
        if self.options.is_empty() {
            password.end = password.start + line[password.clone()].find("@")?;
        }
        let is_indirect = line[user.clone()].is_one_of("env file fd") || line[user].has("${");
        (!is_indirect && value::is_secret(&line[password.clone()], Name::Password, Syntax::Data))
            .then_some(password)
    }
}

/// The password in `echo PASSWORD | sudo -S` or `echo USER:PASSWORD | chpasswd`, where `at` is after the pipe.
pub(super) fn piped(line: &[u8], at: usize) -> Option<Span> {
    let pipe = memchr::memrchr2(b'|', b'\n', &line[..at])? + 1;
    if line.before(pipe) != b'|' {
        return None;
    }
    let command = line.skip_back(pipe - 1, |byte| !b"|;\n".contains(&byte));
    let start = command + line[command..pipe].find("echo ")? + "echo ".len();
    let mut word = literal::secret_word(line.head(pipe - 1), start, Name::Password, Syntax::Data)?;
    if line[at..].starts_with(b"chpasswd") {
        word.start += line[word.clone()].find(":")? + 1;
    }
    value::is_secret(&line[word.clone()], Name::Password, Syntax::Data).then_some(word)
}
