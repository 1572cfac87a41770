//! Tells from the name of a mutation or a tool that it deletes something large.

use handrail_programs::matches;

const VERBS: &str = "{delete,destroy,drop,purge,remove,terminate,truncate,wipe}";
const RESOURCES: &str = "{account,app,application,backup,branch,bucket,cluster,collection,database,dataset,db,\
    disk,domain,environment,index,instance,machine,namespace,org,organization,plugin,pod,project,ref,repo,\
    repository,repositories,schema,server,service,site,snapshot,stack,table,team,vm,volume,workspace,zone}{,s,es}";
/// A name with one of these only asks about a deletion, or undoes one.
const HARMLESS: &str = "{can,cancel,check,describe,get,list,plan,preview,restore,undo}";
/// What follows one of these says where or how, as in `remove_user_from_team`.
const PREPOSITIONS: &str = "{by,for,from,in,of,on,with}";

/// `volumeDelete`, `deleteProjectV2` and `drop-database`, but not `deleteProjectCard`.
pub(crate) fn deletes_resource(name: &str) -> bool {
    let words = words(name);
    let words = words.iter().map(String::as_str).take_while(|word| !matches(PREPOSITIONS, word));
    let words: Vec<&str> = words.filter(|word| !matches("{v#,id,all}", word)).collect();
    let has = |pattern| words.iter().any(|word| matches(pattern, word));
    let object = words.iter().rfind(|word| !matches(VERBS, word));
    has(VERBS) && !has(HARMLESS) && object.is_some_and(|word| matches(RESOURCES, word))
}

/// The words of a name in `camelCase`, `snake_case` or `kebab-case`, in lower case.
pub(crate) fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower = false;
    for character in name.chars() {
        if after_lower && character.is_ascii_uppercase() {
            spaced.push(' ');
        }
        after_lower = character.is_ascii_lowercase();
        spaced.push(character.to_ascii_lowercase());
    }
    spaced
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}
