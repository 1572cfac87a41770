use std::fs;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::NamedTempFile;
use test_support::{Run, Sandbox};

use crate::model::Pending;
use crate::{Driver, Model, Step};

/// How long a host may take over one step on a loaded machine.
pub(crate) const PATIENCE: Duration = Duration::from_mins(4);
pub(crate) const POLL: Duration = Duration::from_millis(50);

/// A running host, for which the test plays the model.
pub struct Conversation<'a> {
    driver: &'a dyn Driver,
    model: Model,
    process: Option<Process>,
    requests: Vec<Value>,
    /// The host's own requests, for titles, summaries and the choice of a model.
    asides: Vec<Value>,
    pending: Option<Pending>,
}

impl<'a> Conversation<'a> {
    /// Starts a headless run on `prompt`.
    pub fn start(driver: &'a dyn Driver, sandbox: &Sandbox, prompt: &str) -> Self {
        let model = Model::start();
        let mut command = driver.command(sandbox, &model.url(), prompt);
        Self::spawn(driver, model, &mut command)
    }

    /// Starts `command`, which must point the host at `model`.
    pub fn spawn(driver: &'a dyn Driver, model: Model, command: &mut Command) -> Self {
        Self { process: Some(Process::spawn(command)), ..Self::attach(driver, model) }
    }

    /// Plays `model` for a host that the test runs itself, such as one in a [`crate::Terminal`].
    pub fn attach(driver: &'a dyn Driver, model: Model) -> Self {
        Self {
            driver,
            model,
            process: None,
            requests: Vec::new(),
            asides: Vec::new(),
            pending: None,
        }
    }

    /// Runs a command line, and returns what the model is told of it.
    pub fn shell(&mut self, command: &str) -> String {
        self.step(&Step::Shell(command.to_owned()))
    }

    /// Calls any tool, and returns what the model is told of it.
    pub fn call(&mut self, name: &str, arguments: Value) -> String {
        self.step(&Step::Call { name: name.to_owned(), arguments })
    }

    /// Calls a tool of an MCP server, and returns what the model is told of it.
    pub fn mcp(&mut self, server: &str, tool: &str, arguments: Value) -> String {
        self.step(&Step::Mcp { server: server.to_owned(), tool: tool.to_owned(), arguments })
    }

    /// Answers with a call, and returns what the model is told of it.
    pub fn step(&mut self, step: &Step) -> String {
        let id = self.send(step);
        self.result(&id)
    }

    /// Answers the host's request with `step`, without waiting for the outcome. Returns the call's id.
    pub fn send(&mut self, step: &Step) -> String {
        self.expect_request();
        let id = format!("call_{}", self.requests.len());
        self.pending.take().expect("a request").answer(&self.driver.stream(step, &id));
        id
    }

    /// Waits for the next request, and returns what it tells the model of the call `id`.
    pub fn result(&mut self, id: &str) -> String {
        let (driver, request) = (self.driver, self.expect_request());
        driver.result(request, id).unwrap_or_else(|| panic!("no result of {id} in {request}"))
    }

    /// Waits for the request that is yet to be answered. `None` means that the host has exited.
    pub fn request(&mut self) -> Option<&Value> {
        let deadline = Instant::now() + PATIENCE;
        while self.pending.is_none() {
            assert!(Instant::now() < deadline, "the host has gone quiet: {:?}", self.output());
            match self.model.receive(POLL) {
                Some((request, pending)) if self.driver.is_agent_request(&request) => {
                    self.requests.push(request);
                    self.pending = Some(pending);
                }
                Some((request, pending)) => self.answer_aside(request, pending),
                None if self.process.as_mut().is_some_and(Process::has_exited) => return None,
                None => {}
            }
        }
        self.requests.last()
    }

    /// Waits for one of the host's own requests, and answers it.
    pub fn aside(&mut self) -> &Value {
        let (request, pending) = self.model.receive(PATIENCE).expect("a request");
        assert!(!self.driver.is_agent_request(&request), "{request}");
        self.answer_aside(request, pending);
        self.asides.last().expect("a request")
    }

    fn answer_aside(&mut self, request: Value, pending: Pending) {
        self.asides.push(request);
        pending.answer(&self.driver.stream(&Step::Say("ok".into()), "aside"));
    }

    fn expect_request(&mut self) -> &Value {
        let asked = self.request().is_some();
        assert!(asked, "the host exited without asking the model: {:?}", self.output());
        self.requests.last().expect("a request")
    }

    /// Whether any request so far holds `text`, which must need no escaping in JSON.
    pub fn model_saw(&self, text: &str) -> bool {
        self.requests.iter().any(|request| request.to_string().contains(text))
    }

    /// As [`Self::model_saw`], but the host's own requests count too.
    pub fn was_sent(&self, text: &str) -> bool {
        self.requests.iter().chain(&self.asides).any(|request| request.to_string().contains(text))
    }

    /// Ends the turn with a last word, and waits for the host to exit.
    pub fn finish(&mut self) -> Run {
        self.send(&Step::Say("done".into()));
        self.ended()
    }

    /// Waits for the host to exit. Panics if it asks the model again instead.
    pub fn ended(&mut self) -> Run {
        if let Some(request) = self.request() {
            panic!("the turn goes on: {request}");
        }
        self.output().expect("a host that the conversation started")
    }

    fn output(&mut self) -> Option<Run> {
        self.process.as_mut().map(Process::output)
    }
}

/// A host's process, which does not outlive its test.
struct Process {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Process {
    fn spawn(command: &mut Command) -> Self {
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().expect("a scratch file"));
        let sink = |file: &NamedTempFile| file.reopen().expect("a scratch file");
        let command = command.stdin(Stdio::null()).stdout(sink(&stdout)).stderr(sink(&stderr));
        // Hosts restart themselves in a child process, so a group is what has to be ended.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        Self { child: command.spawn().expect("the host starts"), stdout, stderr }
    }

    fn has_exited(&mut self) -> bool {
        self.child.try_wait().expect("a child of ours").is_some()
    }

    fn output(&mut self) -> Run {
        let read =
            |file| String::from_utf8_lossy(&fs::read(file).expect("its output")).into_owned();
        let code = self.child.try_wait().expect("a child of ours").and_then(|status| status.code());
        Run { code, stdout: read(&self.stdout), stderr: read(&self.stderr) }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if !self.has_exited() {
            let kill = format!("kill -s KILL -- -{}", self.child.id());
            Command::new("sh").args(["-c", &kill]).status().ok();
            self.child.wait().ok();
        }
    }
}
