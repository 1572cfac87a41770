use std::time::Duration;

use handrail_core::undo::{Gap, Writes};
use handrail_undo::{Action, Limits};

use crate::rig::{LIMITS, REPOSITORY, Rig};

#[test]
fn a_file_over_the_limit_is_told_once_and_never_shown_as_saved() {
    let limits = Limits { file_size: 50_000, ..LIMITS };
    let rig = Rig::with_limits("seq 100000 > big.csv; echo small > small.csv", limits);
    assert_eq!(rig.names(&rig.begin("first").gaps[&Gap::TooLarge]), ["big.csv"]);
    assert!(rig.call("seq 5 >> big.csv").gaps.is_empty());
    let again = rig.begin_in(&rig.sandbox.project(), "write", Writes::Named, &["big.csv"]);
    assert!(again.gaps.is_empty());
    assert_eq!(rig.names(&again.named_unsaved), ["big.csv"]);
    rig.store.finish_all("session").unwrap();

    let loss = rig.call("rm *.csv").losses.remove(0);
    assert_eq!([rig.names(&loss.saved), rig.names(&loss.unsaved)], [["small.csv"], ["big.csv"]]);
    assert!(matches!(rig.undo().steps[0].action, Action::Fail(_)));
    assert_eq!(rig.sandbox.shell("ls"), "small.csv\n");
}

#[test]
fn undo_never_replaces_what_it_cannot_save() {
    let rig = Rig::with_limits("echo small > f.csv", Limits { file_size: 50_000, ..LIMITS });
    rig.call("seq 100000 > f.csv");
    rig.undo();
    assert_eq!(rig.sandbox.shell("tail -qn1 f.csv f.restored-1.csv"), "100000\nsmall\n");
}

#[test]
fn a_history_over_the_limit_is_told_and_the_work_is_still_saved() {
    let rig = Rig::with_limits(REPOSITORY, Limits { history_size: 4096, ..LIMITS });
    assert_eq!(rig.names(&rig.begin("first").gaps[&Gap::LargeHistory]), [".git"]);
    rig.finish("first");
    assert!(rig.call("git commit -q --allow-empty -m next").gaps.is_empty());
    let loss = rig.call("rm -rf .git notes.md").losses.remove(0);
    assert_eq!([rig.names(&loss.saved), rig.names(&loss.unsaved)], [["notes.md"], [".git"]]);
}

#[test]
fn with_no_time_nothing_counts_as_saved_and_the_next_call_goes_on() {
    let mut rig = Rig::with_limits(REPOSITORY, Limits { time: Duration::ZERO, ..LIMITS });
    let outcome = rig.begin_in(&rig.sandbox.project(), "first", Writes::Anywhere, &["notes.md"]);
    assert!(outcome.gaps.contains_key(&Gap::NoTime));
    assert_eq!(rig.names(&outcome.named_unsaved), ["notes.md"]);

    rig.store = handrail_undo::Store::new(&rig.sandbox.home().join("state"), LIMITS);
    rig.finish("first");
    assert_eq!(rig.owner("notes.md"), handrail_undo::Owner::Person);
    assert_eq!(rig.names(&rig.call("rm notes.md").losses[0].saved), ["notes.md"]);
}

#[test]
fn the_store_stays_within_its_size_and_last_copies_go_last() {
    let limits = Limits { total_size: 1 << 20, ..LIMITS };
    let rig = Rig::with_limits("echo only > gone.md", limits);
    let id = rig.call("rm gone.md").losses[0].id;
    for round in 0..30 {
        rig.call(&format!("seq {round} 20000 > table.csv"));
        assert!(rig.store.size() <= limits.total_size, "{} in round {round}", rig.store.size());
    }
    rig.undo_record(id, &[]);
    assert_eq!(rig.read("gone.md"), "only\n");
}

#[test]
fn the_size_limit_is_for_all_projects_together() {
    let limits = Limits { total_size: 1 << 20, ..LIMITS };
    let rig =
        Rig::with_limits("for n in 1 2 3 4 5; do mkdir $n; seq $n 60000 > $n/t.csv; done", limits);
    for name in ["1", "2", "3", "4", "5"] {
        assert_eq!(rig.begin_in(&rig.path(name), name, Writes::Anywhere, &[]).saved, 1);
        rig.finish(name);
        assert!(rig.store.size() <= limits.total_size);
    }
}

#[test]
fn the_store_never_saves_itself() {
    let mut rig = Rig::new("echo draft > notes.md");
    rig.store = handrail_undo::Store::new(&rig.path("state"), LIMITS);
    rig.call("true");
    rig.call("true");
    assert_eq!(rig.stored("objects").len(), 1);
}
