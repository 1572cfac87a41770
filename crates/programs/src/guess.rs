//! Guesses whether the word after an option that the data does not list is that option's value.
//!
//! No file lists every option of its program, and a value that is taken for an operand hides the
//! subcommand after it or passes for an argument. So the parser tries both readings, and keeps the
//! one in which the data recognises more. When that is a tie, the option's name decides.

use handrail_core::Dialect;
use handrail_shell::Word;

use crate::arguments::Arguments;
use crate::dispatch::Dispatch;
use crate::schema::{Test, Words};
use crate::{Case, Program, find, matches, plain_name};

/// Long options that take no value in nearly every program that has them.
const FLAGS: &str = "{all,cached,check,ci,debug,detach,dev,follow,force,frozen,global,\
    interactive,json,local,locked,now,offline,once,prod,production,quiet,raw,recursive,release,rm,\
    silent,strict,tty,verbose,wait,watch,yes}";
/// How the names of other such options start.
const FLAG_PREFIXES: &str = "{all,allow,disable,dry,dump,enable,force,ignore,keep,list,no,non,\
    only,preserve,print,reset,show,skip,use,with,without}-*";
/// How the names of options that take a value end.
const VALUE_NOUNS: &str = "{account,addr,address,backend,branch,browser,cert,channel,cluster,\
    config,context,cwd,database,db,delay,depth,dir,directory,driver,encoding,endpoint,engine,env,\
    environment,exclude,file,filter,folder,format,home,host,hostname,id,include,interval,jobs,key,\
    label,level,limit,location,mode,model,name,namespace,org,out,output,path,platform,policy,port,\
    prefix,profile,project,protocol,provider,proxy,region,registry,repo,retries,root,schema,scope,\
    server,size,socket,stage,tag,target,template,threads,timeout,token,type,uri,url,user,username,\
    workers,workspace,zone}";
/// Subcommands that many programs have, and that their files need not name.
const VERBS: &str = "{add,build,check,compile,config,create,del,describe,diff,do,doc,explain,export,\
    find,fmt,format,generate,get,help,info,init,inspect,install,lint,list,ls,man,new,plugin,remove,run,\
    search,set,show,status,test,uninstall,update,upgrade,view}";

/// What the spelling of an option and of the next word say of that word.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Guess {
    /// It is an operand.
    Operand,
    /// It is an operand, unless it hides a subcommand.
    OperandUnlessBeforeSubcommand,
    /// It is an operand, unless it hides anything that the data recognises.
    LikelyOperand,
    /// It is the value, unless the data recognises it as an operand.
    LikelyValue,
    /// It is the value.
    Value,
}

impl Guess {
    pub fn new(option: &str, next: &str, dispatch: &Dispatch) -> Self {
        let name = option.trim_start_matches('-');
        let is_long = name.len() > 1;
        if is_long && (matches(FLAGS, name) || matches(FLAG_PREFIXES, name)) {
            return Self::Operand;
        }
        let last_word = name.rsplit(['-', '_', '.']).next().unwrap_or(name);
        let is_noun = is_long && matches(VALUE_NOUNS, last_word);
        // To lose sight of a file at stake is worse than to see one too many.
        let names_files = dispatch.cases.iter().any(|case| names_files(case));
        // A wrapper may take a number of its own before its command, as `timeout` does.
        let takes_number = dispatch.cases.iter().any(|case| case.runs.open_range_start() > Some(0));
        let subcommand_may_follow =
            dispatch.unfinished || dispatch.cases.iter().any(|case| !case.runs_as.is_empty());

        if is_noun && (is_quantity(next) || (names_files && next.contains("://"))) {
            Self::Value
        } else if !names_files && (is_noun || (is_quantity(next) && !takes_number)) {
            Self::LikelyValue
        } else if is_long && (is_noun || !next.contains(['.', '/'])) && !matches(VERBS, next) {
            Self::LikelyOperand
        } else if subcommand_may_follow && !matches(VERBS, next) {
            Self::OperandUnlessBeforeSubcommand
        } else {
            Self::Operand
        }
    }

    /// Whether the word is the value, given how much of the command is recognised either way.
    pub fn is_value(self, as_operand: Recognition, as_value: Recognition) -> bool {
        match self {
            Self::Operand => false,
            Self::OperandUnlessBeforeSubcommand => as_value.subcommand > as_operand.subcommand,
            Self::LikelyOperand => as_value > as_operand,
            Self::LikelyValue => as_value >= as_operand,
            Self::Value => true,
        }
    }
}

fn names_files(case: &Case) -> bool {
    let selectors = [&case.shows, &case.sends, &case.deletes, &case.overwrites, &case.edits];
    case.check.is_some() || selectors.iter().any(|selector| selector.includes_operands())
}

/// `8080`, `30s`, `512m`, `true`
fn is_quantity(text: &str) -> bool {
    let unit = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_number = unit.len() < text.len() && matches("{,ms,s,m,h,d,k,g,kb,mb,gb,%}", unit);
    is_number || matches("{true,false}", text)
}

/// How much of one reading the data recognises. Earlier fields weigh more.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Recognition {
    /// The words of the subcommand.
    subcommand: usize,
    /// A wrapper would start a known program, or one that is given by its path.
    command: bool,
    /// Some operand is one that a condition looks for.
    operand: bool,
}

impl Recognition {
    pub fn of(program: &Program, arguments: &Arguments) -> Self {
        let Dispatch { depth, named, cases, .. } = &arguments.dispatch;
        let operands = &arguments.operands[*depth..];
        let handed_on = cases.iter().map(|case| subcommand_handed_on(case, operands)).max();
        Self {
            subcommand: named + handed_on.unwrap_or(0),
            command: cases.iter().any(|case| starts_program(case, operands)),
            operand: cases.iter().any(|case| looks_for(program, case, operands)),
        }
    }
}

/// The words of the subcommand that another program is given, as by `docker compose`.
fn subcommand_handed_on(case: &Case, operands: &[Word]) -> usize {
    let inner = case.runs_as.first().and_then(|name| find(name, Dialect::Bash));
    inner.map_or(0, |inner| Dispatch::new(inner, command_run(case, operands)).named)
}

/// The last operands, if the case runs them as a command.
fn command_run<'a>(case: &Case, operands: &'a [Word]) -> &'a [Word] {
    case.runs.open_range_start().and_then(|start| operands.get(start..)).unwrap_or_default()
}

fn starts_program(case: &Case, operands: &[Word]) -> bool {
    // These hand their words to a task or a program that the case names.
    if case.when.is_some() || case.tasks.is_some() || !case.runs_as.is_empty() {
        return false;
    }
    let program = command_run(case, operands).iter().find(|word| !word.text.contains('='));
    program.is_some_and(|word| {
        word.text.starts_with(['.', '/', '~'])
            || find(&plain_name(&word.text), Dialect::Bash).is_some()
    })
}

fn looks_for(program: &Program, case: &Case, operands: &[Word]) -> bool {
    // Options among the operands are a sign that the options ended too early.
    let count = operands.iter().take_while(|word| !word.text.starts_with('-')).count();
    let is_specific = |pattern: &str| pattern.contains(|c: char| c.is_alphanumeric() || c == '#');
    let finds = |test: &Test| match test {
        Test::Words(Words::Word | Words::Every, _) => false,
        Test::Words(words, pattern) => {
            is_specific(pattern) && words.match_among(&operands[..count], pattern)
        }
        _ => false,
    };
    case.tests().any(|test| match test {
        Test::Named(name) => program.conditions[name].tests().into_iter().any(finds),
        test => finds(test),
    })
}
