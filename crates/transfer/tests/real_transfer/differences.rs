//! Large files that changed a little.

use test_sshd::Sshd;

use crate::rig::{BOTH, Rig, filtered};
use crate::tree::{MIB, noise, set_time, write};

/// Large enough to be sampled before it is hashed.
const SIZE: usize = 9 * MIB;

/// Changes a file that both ends have, and returns how many bytes then cross the link.
async fn cost_of(rig: &Rig, old: &[u8], change: impl FnOnce(&mut Vec<u8>)) -> u64 {
    let mut new = old.to_vec();
    change(&mut new);
    write(&rig.target, old);
    write(&rig.source, new);
    set_time(&rig.source, 1_600_000_000);
    let before = rig.link.bytes();
    rig.mirror().await;
    rig.link.bytes() - before
}

fn insert(content: &mut Vec<u8>) {
    content.splice(MIB + 7..MIB + 7, *b"a new line\n");
}

#[tokio::test]
async fn only_the_difference_crosses_the_link() {
    let changes: [fn(&mut Vec<u8>); 6] = [
        |content| content[2 * MIB..2 * MIB + 100_000].fill(1),
        insert,
        |content| drop(content.drain(333..50_000)),
        |content| content.extend(noise(2, 100_000)),
        |content| content.rotate_left(MIB + 1),
        // Between the samples, so that the first guess is wrong.
        |content| (1..4).for_each(|place| content[place * MIB + 5000] ^= 1),
    ];
    for direction in BOTH {
        let rig = Rig::new(direction);
        for (number, change) in changes.into_iter().enumerate() {
            let cost = cost_of(&rig, &noise(1, SIZE), change).await;
            assert!(cost < 600 << 10, "{direction:?} {number}: {cost}");
        }
    }
}

#[tokio::test]
async fn a_file_that_only_looks_alike_still_arrives_whole() {
    for direction in BOTH {
        let rig = Rig::new(direction).set(|settings| settings.verify = false);
        let everywhere = |content: &mut Vec<u8>| {
            content.iter_mut().skip(1000).step_by(8192).for_each(|byte| *byte ^= 1);
        };
        assert!(cost_of(&rig, &noise(1, 2 * MIB), everywhere).await >= 2 << 20);
    }
}

#[tokio::test]
async fn a_server_that_cannot_copy_lets_its_shell_do_it() {
    let bin = tempfile::tempdir().unwrap();
    for name in ["sh", "dd", "sha256sum"] {
        std::os::unix::fs::symlink("/bin/busybox", bin.path().join(name)).unwrap();
    }
    for path in ["/usr/bin".to_owned(), format!("{}:/usr/bin", bin.path().display())] {
        let (server, _script) = filtered("", r"/^\x02/ and s/copy-data/copy-none/");
        let rig = Rig::on(BOTH[0], server.config(format!("SetEnv PATH={path}")));
        assert!(cost_of(&rig, &noise(1, SIZE), insert).await < 400 << 10, "{path}");
    }
}

#[tokio::test]
async fn an_sftp_only_account_sends_it_all() {
    for direction in BOTH {
        let rig = Rig::on(direction, Sshd::builder().config("ForceCommand internal-sftp"));
        assert!(cost_of(&rig, &noise(1, 2 * MIB), insert).await >= 2 << 20);
    }
}
