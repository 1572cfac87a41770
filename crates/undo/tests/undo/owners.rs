use handrail_core::undo::{Turn, Writes};
use handrail_undo::Owner::{Agent, AgentEarlier, Person};

use crate::rig::{REPOSITORY, Rig};

#[test]
fn what_a_call_makes_or_changes_from_clean_is_the_agents() {
    let rig = Rig::new(REPOSITORY);
    rig.call("echo r > report.json; mkdir app; echo m > app/models.py; echo x | tee -a src/*.py");
    let owners = ["report.json", "app", "src/b.py", "src/a.py", "src", "notes.md"]
        .map(|name| rig.owner(name));
    assert_eq!(owners, [Agent, Agent, Agent, Person, Person, Person]);

    let other = rig.store.ownership(&rig.sandbox.project(), Turn { session: 2, message: 0 });
    assert_eq!(other.of(&rig.path("report.json")), Person);
}

#[test]
fn after_the_persons_next_message_only_what_it_created_is_still_its_own() {
    let mut rig = Rig::new(REPOSITORY);
    rig.call("echo r > report.json; echo x >> src/b.py");
    rig.message = 1;
    rig.call("echo more | tee -a report.json src/b.py");
    assert_eq!([rig.owner("report.json"), rig.owner("src/b.py")], [AgentEarlier, Person]);
}

#[test]
fn a_change_between_calls_makes_it_the_persons_for_good() {
    let rig = Rig::new(REPOSITORY);
    rig.call("mkdir app; echo r > report.json; echo m > app/models.py");
    rig.sandbox.shell("echo R > report.json; echo mine > app/views.py");
    assert_eq!([rig.owner("report.json"), rig.owner("app")], [Person, Person]);
    rig.call("echo again > report.json");
    assert_eq!([rig.owner("report.json"), rig.owner("app/models.py")], [Person, Agent]);
}

#[test]
fn a_commit_by_the_person_makes_a_file_clean_for_a_file_tool() {
    let rig = Rig::new(REPOSITORY);
    rig.call("true");
    rig.sandbox.shell("git commit -qam edit");
    rig.call_naming("echo debug >> src/a.py", Writes::Edits, &["src/a.py"]);
    assert_eq!(rig.owner("src/a.py"), Agent);
}

#[test]
fn the_persons_content_stays_theirs_under_any_name() {
    for (calls, name) in [
        (&["mv notes.md new.md"][..], "new.md"),
        (&["mv notes.md new.md; echo x >> new.md"], "new.md"),
        (&["gzip notes.md"], "notes.md.gz"),
        (&["mv notes.md src/b.py"], "src/b.py"),
        (&["cp .env env-copy", "echo K= > .env"], "env-copy"),
        (&["cp notes.md new.md", "rm notes.md", "echo x >> new.md"], "new.md"),
        (&["git stash -qu", "git stash pop -q"], "src/a.py"),
        (&["git stash -qu", "git stash pop -q"], "notes.md"),
        (&["git add -A; git commit -qm all", "git reset -q HEAD~"], "notes.md"),
    ] {
        let rig = Rig::new(REPOSITORY);
        for call in calls {
            rig.call(call);
        }
        assert_eq!(rig.owner(name), Person, "{calls:?}");
    }
}

#[test]
fn a_copy_is_the_agents_while_the_original_is_there() {
    let rig = Rig::new(REPOSITORY);
    rig.call("cp notes.md copy.md");
    assert_eq!(rig.owner("copy.md"), Agent);
    rig.sandbox.shell("rm notes.md");
    assert_eq!(rig.owner("copy.md"), Person);
}

#[test]
fn a_call_that_never_ends_earns_nothing() {
    let rig = Rig::new(REPOSITORY);
    rig.call("echo r > report.md");
    rig.begin("refused in the host's dialog");
    rig.sandbox.shell("echo mine | tee -a meanwhile.md report.md");
    rig.call("true");
    assert_eq!([rig.owner("meanwhile.md"), rig.owner("report.md")], [Person, Person]);
    rig.store.finish_all("session").unwrap();
    assert_eq!([rig.owner("meanwhile.md"), rig.owner("report.md")], [Person, Person]);
}

#[test]
fn a_clone_outside_the_project_is_the_agents_until_the_person_works_in_it() {
    let rig = Rig::new(REPOSITORY);
    rig.call_naming("git clone -q . ../copy", Writes::Anywhere, &["../copy"]);
    assert_eq!(rig.owner("../copy"), Agent);
    rig.sandbox.shell("cd ../copy; git commit -q --allow-empty -m mine");
    assert_eq!(rig.owner("../copy"), Person);
}

#[test]
fn what_the_person_stashed_is_still_theirs_when_a_call_brings_it_back() {
    let rig = Rig::new(REPOSITORY);
    rig.call("true");
    rig.sandbox.shell("git stash -qu");
    rig.call("git stash pop -q");
    assert_eq!([rig.owner("src/a.py"), rig.owner("notes.md")], [Person, Person]);
}
