use super::Syntax::{Braces, Indentation, Shell};
use super::{Script, Syntax, Waits};

#[track_caller]
fn assert_all(expected: Waits, cases: &[(Syntax, &str)]) {
    for &(syntax, text) in cases {
        assert_eq!(Script::read(text, syntax).waits, expected, "{text}");
    }
}

#[test]
fn loops_that_nothing_ends() {
    let cases = [
        (Shell, "while true; do date; sleep 5; done"),
        (Shell, "# exit with Ctrl-C\nwhile :\ndo\nls\nsleep 1\ndone"),
        (Indentation, "from time import sleep\nwhile True:\n    scan()\n\n    sleep(1)\n"),
        (
            Indentation,
            "def scan():\n    return 1\nwhile True:\n  for f in fs:\n    scan()\n  sleep(1)",
        ),
        (Indentation, "def tick():\n    threading.Timer(15, tick).start()\ntick()"),
        (Indentation, "loop do\n  puts 'waiting for work'\n  sleep 2\nend"),
        (Braces, "setInterval(() => { if (idle) return; sweep() }, 20000)"),
        (
            Braces,
            "const sleep = ms => new Promise(r => setTimeout(r, ms)); for (;;) await sleep(9)",
        ),
        (Braces, "setInterval(sweep, 20000)\nprocess.on('SIGTERM', () => process.exit(0))"),
        (
            Indentation,
            "try:\n  while True:\n    last = scan()\n    sleep(1)\nexcept KeyboardInterrupt:\n  exit()",
        ),
        (Braces, "sleep 1 while 1;"),
        (Braces, "proc tick {} { puts alive; after 1000 tick }\ntick\nvwait forever"),
    ];
    assert_all(Waits::Endless, &cases);
}

#[test]
fn loops_that_end_when_something_happens() {
    let cases = [
        (Shell, "until curl -s localhost > /dev/null; do sleep 1; done"),
        (Shell, "while true; do test -e ready && break; sleep 1; done"),
        (Shell, "set -e; while true; do check; sleep 1; done"),
        (Shell, "while true; do sleep 1; done & ./work; kill $!"),
        (Indentation, "while not os.path.exists('x'):\n    time.sleep(1)"),
        (Indentation, "def f():\n    sys.exit()\nwhile True:\n    f()\n    time.sleep(1)"),
        (Indentation, "while True:\n    print(items.pop())\n    time.sleep(1)"),
        (Braces, "const t = setInterval(() => { if (ready()) clearInterval(t) }, 100)"),
        (Braces, "setInterval(() => {}, 1000); require('./main')"),
        (Braces, "function poll() { if (!ready()) setTimeout(poll, 500) }"),
        (Indentation, "def poll():\n    while True:\n        sleep(1)\n        yield 1"),
        (
            Indentation,
            "try:\n  while True:\n    os.stat('lock')\n    sleep(1)\nexcept OSError:\n  pass",
        ),
        (Indentation, "while running:\n  sleep(1)\n  if time.time() > due:\n    sweep()"),
        (Braces, "sleep 1 until -e 'ready';"),
    ];
    assert_all(Waits::Conditional, &cases);
}

#[test]
fn loops_with_a_count_or_a_deadline() {
    let cases = [
        (Shell, "for i in $(seq 90); do check && break; sleep 1; done"),
        (Shell, "for ((i = 0; i < 90; i++)); do sleep 1; done"),
        (Shell, "n=0; while [ $n -lt 90 ]; do sleep 1; n=$((n + 1)); done"),
        (Shell, "until check; do [ $SECONDS -gt 90 ] && exit 1; sleep 1; done"),
        (Shell, "while read -r host; do ping $host; sleep 1; done <hosts"),
        (Indentation, "[time.sleep(1) for _ in range(90)]"),
        (Indentation, "while time.time() < end:\n    time.sleep(1)"),
        (Indentation, "def step():\n    time.sleep(1)\nfor i in range(90):\n    step()"),
        (Indentation, "def beat():\n  while True:\n    sleep(1)\nfor i, x in xs:\n  sleep(1)"),
        (Indentation, "90.times { sleep 1 }"),
        (Braces, "for (let i = 0; i < 90; i++) await new Promise(go => setTimeout(go, 1000))"),
        (Braces, "const t = setInterval(() => { if (++n === 90) clearInterval(t) }, 1000)"),
        (Braces, "const t = setInterval(() => { if (--left<=0) clearInterval(t) }, 1000)"),
        (
            Braces,
            "const { setTimeout: nap } = timers; for (const test of tests) { await nap(900) }",
        ),
        (Braces, "setInterval(beat, 1000); setTimeout(() => process.exit(), 20000)"),
        (Indentation, "while time.time() < end:\n    server.handle_request()"),
        (Indentation, "while jobs:\n    run(jobs.pop())\n    time.sleep(5)"),
        (Braces, "proc beat {} { after 1000 beat }\nbeat\nafter 20000 { set end 1 }\nvwait end"),
        (Braces, "sleep 1 for 1..90;"),
        (Braces, "proc step {} { if {[incr ::n] < 20} { after 1000 step } }"),
    ];
    assert_all(Waits::Counted, &cases);
}

#[test]
fn waits_in_no_loop() {
    let cases = [
        (Shell, "echo waiting for the server; sleep 30; sleep 30"),
        (Braces, "setTimeout(() => server.close(), 40000)"),
    ];
    assert_all(Waits::Once, &cases);
}

#[test]
fn a_mixture_or_a_wait_out_of_sight_tells_nothing() {
    let cases = [
        (Shell, "make"),
        (Shell, "python3 -c 'while True: time.sleep(1)' & sleep 20"),
        (Shell, "while true; do sleep 1; done & sleep 20"),
        (Indentation, "def beat():\n  while True:\n    sleep(1)\nqueue.get(timeout=20)"),
        (Indentation, "for i in range(3):\n  sleep(1)\nwhile True:\n  sleep(1)"),
        (Indentation, "for i in range(3):\n  sleep(1)\nserver.serve_forever()"),
        (Indentation, "async def beat():\n  while True:\n    await sleep(1)\nwait_for(beat(), 20)"),
        (Braces, "setInterval(beat, 1000); setTimeout(finish, 20000)"),
    ];
    assert_all(Waits::Unknown, &cases);
}

#[test]
fn stopping_on_a_signal_is_not_stopping_by_itself() {
    let stops = |text| Script::read(text, Braces).stops_itself;
    assert!(stops("setTimeout(() => server.close(), 40000)"));
    assert!(!stops("process.on('SIGTERM', () => server.close())"));
    assert!(!stops("server.listen(80)"));
}

#[test]
fn text_that_is_cut_anywhere_can_be_read() {
    let text = "é for (é;;) { while ü: do done } ) def é setInterval(é, function f { sleep(f) loop";
    for (end, _) in text.char_indices() {
        for syntax in [Shell, Braces, Indentation] {
            assert!(!Script::read(&text[..end], syntax).sets_alarm);
        }
    }
}
