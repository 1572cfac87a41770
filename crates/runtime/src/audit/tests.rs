use std::fs;

use tempfile::TempDir;

use super::{Audit, AuditRecord, FILES_KEPT};
use crate::Error;

fn log(records: u64, file_bytes: u64) -> (TempDir, Audit) {
    let folder = tempfile::tempdir().unwrap();
    let audit = Audit { folder: folder.path().join("audit"), file_bytes };
    (0..records).for_each(|number| append(&audit, number));
    (folder, audit)
}

fn append(audit: &Audit, number: u64) {
    audit.append(&AuditRecord { host: number.to_string(), ..AuditRecord::default() }).unwrap();
}

/// The number of records, or the first broken line.
fn verdict(audit: &Audit) -> Result<u64, u64> {
    audit.verify().map_err(|error| match error {
        Error::BrokenAudit { line, .. } => line,
        other => panic!("{other}"),
    })
}

#[test]
fn any_changed_byte_is_found_on_its_line() {
    let (_folder, audit) = log(3, u64::MAX);
    let intact = fs::read_to_string(audit.file(0)).unwrap();
    for at in 0..intact.len() {
        let mut changed = intact.clone().into_bytes();
        changed[at] ^= 1;
        fs::write(audit.file(0), changed).unwrap();
        assert_eq!(
            verdict(&audit),
            Err(intact[..at].matches('\n').count() as u64 + 1),
            "byte {at}"
        );
    }
}

#[test]
fn a_cut_anywhere_is_found_and_stays_found_when_more_is_written() {
    for keep in (0..600).step_by(7) {
        let (_folder, audit) = log(4, u64::MAX);
        let intact = fs::read_to_string(audit.file(0)).unwrap();
        fs::write(audit.file(0), &intact[..keep]).unwrap();
        let line = intact[..keep].matches('\n').count() as u64 + 1;
        assert_eq!(verdict(&audit), Err(line));
        append(&audit, 4);
        assert_eq!(verdict(&audit), Err(line));
    }
}

#[test]
fn a_writer_killed_at_any_byte_breaks_nothing() {
    let (_folder, audit) = log(2, u64::MAX);
    let head = audit.folder.join("head");
    let (old_head, old_length) = (fs::read(&head).unwrap(), fs::read(audit.file(0)).unwrap().len());
    append(&audit, 2);
    let whole = fs::read(audit.file(0)).unwrap();
    for written in old_length..=whole.len() {
        fs::write(&head, &old_head).unwrap();
        fs::write(audit.file(0), &whole[..written]).unwrap();
        let records = 2 + u64::from(written == whole.len());
        assert_eq!(verdict(&audit), Ok(records));
        append(&audit, 3);
        assert_eq!(verdict(&audit), Ok(records + 1));
    }
}

#[test]
fn the_chain_runs_across_files_and_old_ones_go() {
    let (_folder, audit) = log(101, 360);
    assert_eq!(fs::read_dir(&audit.folder).unwrap().count() as u64, FILES_KEPT + 1);
    assert_eq!(verdict(&audit), Ok(2 * FILES_KEPT - 1));
    let recent: Vec<AuditRecord> = audit.recent(2, |_| true).unwrap();
    assert_eq!(recent.iter().map(|record| &record.host).collect::<Vec<_>>(), ["99", "100"]);

    let middle = fs::read_to_string(audit.file(40)).unwrap();
    fs::write(audit.file(40), middle.split_inclusive('\n').next().unwrap()).unwrap();
    assert_eq!(verdict(&audit), Err(1));
    fs::remove_file(audit.file(40)).unwrap();
    assert!(
        audit
            .verify()
            .unwrap_err()
            .to_string()
            .ends_with("audit-000041.jsonl:1: the file is missing")
    );
}

#[test]
fn a_lost_head_is_reported() {
    let (_folder, audit) = log(3, u64::MAX);
    fs::remove_file(audit.folder.join("head")).unwrap();
    assert_eq!(verdict(&audit), Err(4));
}
