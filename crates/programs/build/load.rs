//! Reads one program file, and checks what its types cannot.

use std::collections::BTreeMap;

use crate::schema::{Case, Condition, Program, Test, Wait};

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct ProgramFile {
    program: Vec<Program>,
}

/// The programs of the files read so far.
#[derive(Default)]
pub struct Catalog {
    pub programs: Vec<Program>,
    /// For each name, the index of its program.
    pub names: BTreeMap<String, usize>,
}

impl Catalog {
    /// Adds the programs in the `text` of a file, or says what is wrong with it.
    pub fn add(&mut self, text: &str) -> Result<(), String> {
        let file: ProgramFile = toml::from_str(text).map_err(|error| error.to_string())?;
        for program in file.program {
            let first_name = program.names.first().ok_or("a program has no `names`")?;
            check_program(&program).map_err(|cause| format!("`{first_name}`: {cause}"))?;
            for name in &program.names {
                if self.names.insert(name.clone(), self.programs.len()).is_some() {
                    return Err(format!("`{name}` is described twice"));
                }
            }
            self.programs.push(program);
        }
        Ok(())
    }
}

fn check_program(program: &Program) -> Result<(), String> {
    if let Some(name) = program.names.iter().find(|name| name.to_ascii_lowercase() != **name) {
        return Err(format!("`{name}` would never be found; write it in lower case"));
    }
    for (number, case) in (1..).zip(&program.cases) {
        check_case(case).map_err(|cause| format!("case {number}: {cause}"))?;
    }

    let in_cases =
        program.cases.iter().flat_map(|case| [&case.when, &case.unless, &case.recursive]);
    let used: Vec<&str> =
        in_cases.chain([&program.dry_run]).flatten().flat_map(references).collect();
    if let Some(name) = used.iter().find(|name| !program.conditions.contains_key(**name)) {
        return Err(format!("`${name}` is not among its `conditions`"));
    }
    for (name, condition) in &program.conditions {
        if !used.contains(&name.as_str()) {
            return Err(format!("the condition `{name}` is never used"));
        }
        if references(condition).next().is_some() {
            return Err(format!("the condition `{name}` refers to another"));
        }
    }
    Ok(())
}

fn references(condition: &Condition) -> impl Iterator<Item = &str> {
    condition.tests().into_iter().filter_map(|test| match test {
        Test::Named(name) => Some(name.as_str()),
        _ => None,
    })
}

fn check_case(case: &Case) -> Result<(), &'static str> {
    match case.rule {
        None if case.why.is_some() || case.instead.is_some() || case.wait.is_some() => {
            return Err("`why`, `instead` and `wait` need a `rule`");
        }
        Some(rule) if case.wait.is_some() && rule.usual_wait().is_none() => {
            return Err("only a hang rule takes `wait`");
        }
        Some(_) if case.stops.is_empty() || case.passes.is_empty() => {
            return Err("a rule needs examples, both in `stops` and in `passes`");
        }
        Some(_) if case.instead.is_none() && case.waits() != Some(Wait::Forever) => {
            return Err("a rule needs `instead`");
        }
        _ => {}
    }
    if case.task.is_empty() != case.tasks.is_none() {
        return Err("`task` and `tasks` need each other");
    }
    if !case.runs_as.is_empty() && case.runs.is_empty() {
        return Err("`runs-as` needs `runs`");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::Catalog;

    #[test]
    fn a_bad_file_is_refused_with_its_cause() {
        for (case, cause) in [
            ("when = '-f &'", "a test is missing"),
            ("when = '-f --follow'", "expected `&` or `|` before `--follow`"),
            ("when = '(-f | -F'", "`(` is not closed"),
            ("when = ['-f', 'frist:a']", "`frist:a` is not a known test"),
            ("when = 'operands=>1'", "is not a known test"),
            ("when = 'first:{a,b'", "`{` is not closed"),
            ("when = '--{a,b}'", "not the name of an option"),
            ("when = ''", "leave the key out"),
            ("when = '$quiet'", "`tool`: `$quiet` is not among its `conditions`"),
            ("wen = '-f'", "unknown field `wen`"),
            ("deletes = 'operand'", "`operand` selects nothing"),
            ("deletes = 'operands[a..]'", "line 4"),
            ("values = '-n lines'", "`lines` is not the name of an option"),
            ("command = 'a **'", "needs a word after it"),
            ("rule = 'folow'", "unknown variant `folow`"),
            ("rule = 'follow'", "`tool`: case 1: a rule needs examples"),
            ("rule = 'repl'\nstops = ['a']\npasses = ['b']", "needs `instead`"),
            ("why = 'waits'", "need a `rule`"),
            ("task = 'operands'", "need each other"),
            ("[[program]]\nnames = ['tool']", "`tool` is described twice"),
            ("[[program]]\nnames = ['Other']", "lower case"),
            ("[program.conditions]\nquiet = '-q'", "`quiet` is never used"),
        ] {
            let text = format!("[[program]]\nnames = ['tool']\n[[program.case]]\n{case}");
            let error = Catalog::default().add(&text).expect_err(case);
            assert!(error.contains(cause), "{case}: {error}");
        }
    }
}
