use std::time::Duration;

use super::Classifier;
use crate::Stuck;
use crate::sample::{
    Address, Audience, Listener, News, Process, Role, Sample, Sources, Thread, Wait,
};
use crate::script::{Script, Waits};

const NONE: Sources = Sources {
    input: false,
    listener: false,
    files: false,
    peer: false,
    other: false,
    is_inside: false,
};
const INPUT: Wait = Wait::Descriptors(Sources { input: true, ..NONE });
const ACCEPT: Wait = Wait::Descriptors(Sources { listener: true, ..NONE });
const FILES: Wait = Wait::Descriptors(Sources { files: true, ..NONE });
const PEER: Wait = Wait::Descriptors(Sources { peer: true, ..NONE });
const PIPE: Wait = Wait::Descriptors(NONE);

/// Samples `at` once a second for ten minutes, and gives the first verdict and its second.
fn verdict(at: impl Fn(u32) -> Sample) -> Option<(u32, Stuck)> {
    let mut classifier = Classifier::default();
    (0..600).find_map(|second| {
        let sample = Sample { at: Duration::from_secs(second.into()), ..at(second) };
        Some((second, classifier.observe(&sample)?))
    })
}

fn second_of(at: impl Fn(u32) -> Sample) -> Option<u32> {
    verdict(at).map(|(second, _)| second)
}

fn tree<const N: usize>(processes: [Process; N]) -> Sample {
    Sample { processes: Some(processes.into()), ..Sample::default() }
}

fn process(pid: u32, wait: Wait) -> Process {
    let threads = vec![Thread { id: pid, wait, ..Thread::default() }];
    Process { pid, name: format!("p{pid}"), threads, ..Process::default() }
}

impl Process {
    fn child_of(self, parent: u32) -> Self {
        Self { parent, ..self }
    }

    fn listening(self, is_announced: bool) -> Self {
        Self { listeners: vec![Listener { address: Address::Tcp(5000), is_announced }], ..self }
    }

    /// Its main thread has been waiting for `seconds` at a time, and it is now `second`.
    fn timed(mut self, seconds: u32, second: u32) -> Self {
        self.threads[0].timeout = Some(Duration::from_secs(seconds.into()));
        self.threads[0].sleeps = (second / seconds).into();
        self
    }

    fn scripted(self, waits: Waits) -> Self {
        Self { script: Script { waits, stops_itself: true, sets_alarm: false }, ..self }
    }

    fn with_thread(mut self, wait: Wait) -> Self {
        self.threads.push(Thread { id: self.pid + 100, wait, ..Thread::default() });
        self
    }
}

fn server() -> Process {
    process(1, ACCEPT).listening(true)
}

#[test]
fn each_cause_has_its_time() {
    let program = || "p1".to_owned();
    let cases = [
        (process(1, INPUT), 3, Stuck::Input { program: program() }),
        (server(), 8, Stuck::Server { addresses: vec![Address::Tcp(5000)] }),
        (process(1, FILES), 8, Stuck::Watcher { program: program() }),
        (process(1, Wait::Lock), 8, Stuck::Deadlock { program: program() }),
        (process(1, Wait::Unknown), 60, Stuck::Idle),
    ];
    for (process, second, stuck) in cases {
        assert_eq!(verdict(|_| tree([process.clone()])), Some((second, stuck)));
    }
}

#[test]
fn whatever_will_finish_keeps_the_call_even_beside_a_server() {
    let limit = Process { role: Role::TimeLimit, ..process(2, Wait::Child) };
    for other in [process(2, Wait::Running), process(2, PEER), limit] {
        assert_eq!(verdict(|_| tree([server(), other.clone()])), None);
    }
    assert_eq!(verdict(|now| tree([server(), process(2, Wait::Sleep).timed(900, now)])), None);
    assert_eq!(verdict(|_| Sample::default()), None);
}

#[test]
fn output_work_and_writes_each_put_the_verdict_off() {
    let idle = || tree([server()]);
    let until = |now: u32| now <= 20;
    let output = |now| if until(now) { News::New } else { News::Silent };
    let cpu = |now: u32| Duration::from_secs(now.min(20).into()) * 9 / 10;
    assert_eq!(second_of(|now| Sample { output: output(now), ..idle() }), Some(28));
    assert_eq!(second_of(|now| Sample { wrote_files: until(now), ..idle() }), Some(28));
    assert_eq!(second_of(|now| Sample { cpu: cpu(now), ..idle() }), Some(28));
}

#[test]
fn a_reloader_that_polls_is_a_server_but_a_test_that_polls_gets_a_minute() {
    let polling = |is_announced, now: u32| Sample {
        cpu: Duration::from_millis(50) * now,
        ..tree([process(1, Wait::Sleep).timed(1, now).with_thread(ACCEPT).listening(is_announced)])
    };
    assert_eq!(second_of(|now| polling(true, now)), Some(8));
    assert_eq!(verdict(|now| polling(false, now)), Some((60, Stuck::Polling)));
    let runner = Process { role: Role::TestRunner, ..server() };
    assert_eq!(verdict(|_| tree([runner.clone()])), Some((60, Stuck::Idle)));
}

#[test]
fn a_servers_timer_gets_to_fire_once_if_it_is_near() {
    assert_eq!(second_of(|now| tree([server().timed(20, now)])), Some(21));
    assert_eq!(second_of(|now| tree([server().timed(30, now)])), Some(8));
}

#[test]
fn sleeps_become_polling_when_they_lead_to_nothing() {
    let sleeping = |now| tree([process(1, Wait::Sleep).timed(10, now)]);
    let with_output = |output, now: u32| Sample {
        output: if now.is_multiple_of(10) { output } else { News::Silent },
        ..sleeping(now)
    };
    assert_eq!(verdict(sleeping), Some((60, Stuck::Polling)));
    assert_eq!(second_of(|now| with_output(News::Waiting, now)), Some(60));
    assert_eq!(verdict(|now| with_output(News::Heartbeat, now)), None);
    assert_eq!(verdict(|now| with_output(News::New, now)), None);
}

#[test]
fn a_repeating_timer_is_known_from_few_samples() {
    let sample = |now: u32| {
        let mut server = server().timed(5, now);
        server.threads[0].timeout = Some(Duration::from_secs((5 - now % 5).into()));
        Sample { at: Duration::from_secs(now.into()), ..tree([server]) }
    };
    let mut classifier = Classifier::default();
    let second = (2..60).step_by(3).find(|&now| classifier.observe(&sample(now)).is_some());
    assert_eq!(second, Some(11));
}

#[test]
fn the_script_says_whether_a_loop_will_end() {
    for seconds in [1, 5, 30] {
        let looping = |waits| {
            verdict(|now| tree([process(1, Wait::Sleep).timed(seconds, now).scripted(waits)]))
        };
        assert_eq!(looping(Waits::Endless), Some((8, Stuck::Endless { program: "p1".into() })));
        assert_eq!(looping(Waits::Conditional), Some((60, Stuck::Polling)));
        assert_eq!(looping(Waits::Counted), None);
    }
}

#[test]
fn a_server_thread_that_outlasts_a_counted_loop_is_a_server() {
    let left_running = |now: u32| {
        let mut test = process(1, Wait::Lock).with_thread(ACCEPT).listening(true);
        test.threads[1].timeout = Some(Duration::from_millis(500));
        test.threads[1].sleeps = now.into();
        tree([test.scripted(Waits::Counted)])
    };
    assert_eq!(second_of(left_running), Some(8));
}

#[test]
fn an_endless_loop_may_be_ended_by_its_reader() {
    let piped = |now| {
        let writer = process(1, Wait::Sleep).timed(1, now).scripted(Waits::Endless);
        tree([Process { pipes: vec![7], ..writer }, Process { pipes: vec![7], ..process(2, PIPE) }])
    };
    assert_eq!(second_of(piped), Some(60));
}

#[test]
fn a_few_long_sleeps_are_no_loop_and_the_minute_starts_after_them() {
    let sleeping = |now| match now {
        0..120 => tree([process(1, Wait::Sleep).timed(40, now)]),
        _ => tree([process(1, Wait::Unknown)]),
    };
    assert_eq!(second_of(sleeping), Some(180));
}

#[test]
fn a_heartbeat_hides_neither_a_server_nor_a_question() {
    let beating = |process: Process| {
        second_of(|_| Sample { output: News::Heartbeat, ..tree([process.clone()]) })
    };
    assert_eq!(beating(server()), Some(8));
    assert_eq!(beating(process(1, INPUT)), Some(8));
    let logging = |now| Sample {
        output: News::New,
        wrote_files: true,
        ..tree([server().timed(20, now).scripted(Waits::Endless)])
    };
    assert_eq!(second_of(logging), Some(8));
}

#[test]
fn a_poller_that_says_that_it_watches_files_is_a_watcher() {
    let polling =
        |now| Sample { says_watching: true, ..tree([process(1, Wait::Sleep).timed(1, now)]) };
    assert_eq!(verdict(polling), Some((8, Stuck::Watcher { program: "p1".into() })));
}

#[test]
fn waiting_for_a_processor_is_work_only_if_it_is_the_rule() {
    let starved = |is_running: fn(u32) -> bool| {
        second_of(|now| if is_running(now) { Sample::default() } else { tree([server()]) })
    };
    assert_eq!(starved(|now| (3..6).contains(&(now % 8))), Some(8));
    assert_eq!(starved(|now| now % 3 != 0), None);
}

#[test]
fn a_parent_that_wakes_is_not_deadlocked_by_an_idle_child() {
    let family = |now| tree([process(1, PIPE).timed(1, now), process(2, PIPE).child_of(1)]);
    assert_eq!(verdict(family), Some((60, Stuck::Idle)));
}

#[test]
fn two_ends_of_a_connection_that_both_wait_are_deadlocked() {
    let end =
        |pid| process(pid, Wait::Descriptors(Sources { peer: true, is_inside: true, ..NONE }));
    assert_eq!(second_of(|_| tree([end(1), end(2)])), Some(8));
    assert_eq!(second_of(|now| tree([end(1), end(2).timed(1, now)])), None);
}

#[test]
fn the_minute_starts_when_a_long_wait_ends() {
    let wait = |now| if now < 100 { PEER } else { Wait::Unknown };
    assert_eq!(second_of(|now| tree([process(1, wait(now))])), Some(159));
}

#[test]
fn launchers_and_helpers_do_not_hide_a_server_but_a_stranger_does() {
    let unknown = |pid| process(pid, Wait::Unknown);
    let family = |_| tree([unknown(9), server().child_of(9), unknown(2).child_of(1)]);
    assert_eq!(second_of(family), Some(8));
    assert_eq!(second_of(|_| tree([server(), unknown(2)])), Some(60));
}

#[test]
fn a_pipe_held_by_an_orphan_is_waited_for_only_if_it_ends_soon() {
    let held = |seconds, now| {
        let sleeper = process(2, Wait::Sleep).timed(seconds, now);
        tree([
            Process { pipes: vec![7], ..process(1, PIPE) },
            Process { pipes: vec![7], is_orphan: true, ..sleeper },
        ])
    };
    assert_eq!(
        verdict(|now| held(900, now)),
        Some((8, Stuck::HeldOutput { program: "p2".into() }))
    );
    assert!(second_of(|now| held(20, now)).is_none_or(|second| second >= 20));
}

#[test]
fn a_question_waits_for_whoever_may_answer() {
    let asking = |audience| second_of(|_| Sample { audience, ..tree([process(1, INPUT)]) });
    assert_eq!(asking(Audience::Terminal), Some(10));
    assert_eq!(asking(Audience::Present), None);
}

#[test]
fn input_that_keeps_coming_holds_up_a_reader_but_not_a_server() {
    let fed =
        |process: Process| second_of(|_| Sample { took_input: true, ..tree([process.clone()]) });
    assert_eq!(fed(process(1, INPUT)), None);
    assert_eq!(fed(server().with_thread(INPUT)), Some(8));
}
