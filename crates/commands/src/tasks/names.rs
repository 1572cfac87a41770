//! What the name of a task suggests, for when its body cannot be found or tells nothing.

use handrail_programs::{Rule, matches};
use handrail_shell::Word;

const SERVES: &str = "{dev,develop,start,serve,server,preview,storybook,runserver,devserver}";
const PART_OF_AN_APP: &str =
    "{docs,doc,web,app,api,client,frontend,backend,ui,site,run,electron,tauri,worker}";
const FINISHES: &str = "{build,lint,test,tests,check,type,types,typecheck,clean,gen,generate,codegen,format,fmt,setup,\
    db,migrate,seed,install,prepare,deps,doc,docs,once,ci,stop,down,kill,status,reset,init,env,bg,background,daemon,\
    detach,detached,deploy,compile,bundle,image,tools,requirements,help,restart,up,release,e2e}";

/// The rule that a task's name and arguments point to.
pub(crate) fn rule_of_task(name: &str, arguments: &[Word]) -> Option<Rule> {
    let segments: Vec<&str> = name.split([':', '_', '-', '#']).collect();
    let has = |pattern: &str| segments.iter().any(|segment| matches(pattern, segment));
    let given = |pattern: &str| arguments.iter().any(|word| matches(pattern, &word.text));
    if given("{--help,-h,--version}") {
        return None;
    }
    if (has("watch") && !has("{no,stop,once}"))
        || given("{--watch,--watchAll}{,=true}")
        || arguments.last().is_some_and(|word| word.text == "-w")
    {
        return Some(Rule::Watch);
    }
    if has("{db,database,migrate,migration,migrations,prisma}")
        && has("{reset,drop,wipe,fresh,nuke}")
        && !has("{test,e2e}")
    {
        return Some(Rule::FrameworkReset);
    }
    let serves = match segments.as_slice() {
        [part, last] if matches(PART_OF_AN_APP, part) => matches(SERVES, last),
        [first, rest @ ..] => {
            matches(SERVES, first) && !rest.iter().any(|segment| matches(FINISHES, segment))
        }
        [] => false,
    };
    serves.then_some(Rule::Server)
}

/// The same for a script file. A `start.sh` so often starts a daemon and returns that it suggests nothing.
pub(crate) fn rule_of_file(name: &str) -> Option<Rule> {
    let stem = name.strip_suffix(".sh").filter(|stem| !matches("{start,preview}*", stem))?;
    rule_of_task(stem, &[])
}

/// Whether a task's name says that it tests, builds or lints.
pub(crate) fn verifies(name: &Word) -> bool {
    let verb = name.text.split([':', '_', '-']).next().unwrap_or_default();
    matches("{test,tests,build,check,lint,typecheck,type,verify,ci,e2e,spec,compile}", verb)
}
