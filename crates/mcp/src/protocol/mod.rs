//! The Model Context Protocol side: tool listing, and the life of one call.
//!
//! A call runs as a task of its own, so a panic ends only that call. The task talks to its client through a
//! [`Caller`]. Protocol versions before 2026-07-28 let it ask a question in the middle of a request. Later ones end
//! the request with the question and send the answer in a second request; the task is parked in between, and the
//! tools never see the difference.

mod cancellation;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use handrail_ssh::lock;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, CancelledNotificationParam,
    ElicitRequest, ElicitResult, Implementation, InputRequest, InputRequiredResult, JsonObject,
    ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, ProtocolVersion,
    ServerCapabilities, ServerConfig,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde::Deserialize;
use tokio::sync::{mpsc, oneshot, watch};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use self::cancellation::Cancellations;
use crate::caller::{Caller, Progress, Question};
use crate::error_code::Code;
use crate::random;
use crate::schema::{self, Tool};
use crate::tool_error::ToolError;
use crate::tools::{Reply, Tools};

/// The key of our one question in a result that needs input.
const QUESTION: &str = "question";
/// The shortest time between two progress notifications of one call.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
/// How long cancelled calls get to stop their remote commands.
const CLEAN_UP: Duration = Duration::from_secs(8);

type Context = RequestContext<RoleServer>;

/// The server that all clients share.
#[derive(Clone)]
pub struct Server {
    tools: Arc<Tools>,
    parked: Arc<Mutex<HashMap<String, Parked>>>,
    calls: TaskTracker,
    stopping: CancellationToken,
    cancellations: Cancellations,
}

/// A call whose task is running.
struct Call {
    tool: Tool,
    arguments: Arc<JsonObject>,
    task: JoinHandle<Reply>,
    caller: Caller,
    questions: mpsc::UnboundedReceiver<Question>,
    progress: watch::Receiver<Progress>,
    /// The last value of progress that the client was sent.
    reported: u64,
}

/// A call that waits for its client to come back with an answer.
struct Parked {
    call: Call,
    answer: oneshot::Sender<ElicitResult>,
}

impl Server {
    pub fn new(tools: Tools) -> Self {
        Self {
            tools: Arc::new(tools),
            parked: Arc::default(),
            calls: TaskTracker::new(),
            stopping: CancellationToken::new(),
            cancellations: Cancellations::default(),
        }
    }

    /// Gives running calls `grace` to end, cancels the rest and closes every connection.
    pub async fn shut_down(&self, grace: Duration) {
        self.calls.close();
        lock(&self.parked).clear();
        let _ = tokio::time::timeout(grace, self.calls.wait()).await;
        self.stopping.cancel();
        let _ = tokio::time::timeout(CLEAN_UP, self.calls.wait()).await;
        let _ = tokio::time::timeout(CLEAN_UP, self.tools.pool.close()).await;
    }

    fn start(&self, tool: Tool, arguments: JsonObject, context: &Context) -> Call {
        let (ask, questions) = mpsc::unbounded_channel();
        let (report, progress) = watch::channel(Progress::default());
        let caller = Caller {
            shows_forms: shows_forms(context),
            cancel: self.stopping.child_token(),
            gave_up: CancellationToken::new(),
            questions: ask,
            progress: report,
        };
        let arguments = Arc::new(arguments);
        let task = self.calls.spawn({
            let (tools, arguments, caller) =
                (self.tools.clone(), arguments.clone(), caller.clone());
            async move { tools.call(tool, &arguments, &caller).await }
        });
        Call { tool, arguments, task, caller, questions, progress, reported: 0 }
    }

    /// Hands the client's answer to the parked call. A state works once, and only for the very call that asked.
    fn resume(&self, state: &str, tool: Tool, request: &CallToolRequestParams) -> Option<Call> {
        let Parked { call, answer } = lock(&self.parked).remove(state)?;
        let is_same_call =
            call.tool == tool && *call.arguments == request.arguments.clone().unwrap_or_default();
        if !is_same_call || answer.is_closed() {
            return None;
        }
        let response = request.input_responses.as_ref().and_then(|all| all.get(QUESTION));
        if let Some(Ok(result)) = response.map(ElicitResult::deserialize) {
            answer.send(result).ok()?;
        }
        Some(call)
    }

    fn park(&self, call: Call, question: Question) -> InputRequiredResult {
        let state = random::hex::<16>();
        lock(&self.parked).insert(state.clone(), Parked { call, answer: question.answer });
        let (server, expired) = (self.clone(), state.clone());
        tokio::spawn(async move {
            tokio::time::sleep(question.patience).await;
            lock(&server.parked).remove(&expired);
        });
        let request = InputRequest::Elicitation(ElicitRequest::new(question.form));
        let requests = BTreeMap::from([(QUESTION.to_owned(), request)]);
        InputRequiredResult::new(Some(requests), Some(state))
    }

    /// Serves `call` until it ends or must be parked.
    async fn serve_call(&self, mut call: Call, context: &Context) -> CallToolResponse {
        // A request that is dropped, as when its HTTP client leaves, cancels the call too.
        let abandoned = call.caller.cancel.clone().drop_guard();
        // Dropped before the other, so that the call knows why it is cancelled.
        let gave_up = call.caller.gave_up.clone().drop_guard();
        let mut next_report = tokio::time::Instant::now();
        loop {
            let progress = async {
                tokio::time::sleep_until(next_report).await;
                call.progress.changed().await
            };
            tokio::select! {
                ended = &mut call.task => {
                    call.report_progress(context).await;
                    return CallToolResult::from(ended.unwrap_or_else(|_| crashed())).into();
                }
                Some(question) = call.questions.recv() => {
                    if context.protocol_version().is_some_and(|version| version >= ProtocolVersion::V_2026_07_28) {
                        gave_up.disarm();
                        abandoned.disarm();
                        return self.park(call, question).into();
                    }
                    ask_within_request(question, context).await;
                }
                Ok(()) = progress => {
                    call.report_progress(context).await;
                    next_report = tokio::time::Instant::now() + PROGRESS_INTERVAL;
                }
                () = context.ct.cancelled(), if !call.caller.cancel.is_cancelled() => {
                    if self.cancellations.was_given_up(&context.id).await {
                        call.caller.gave_up.cancel();
                    }
                    call.caller.cancel.cancel();
                }
            }
        }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("handrail", env!("CARGO_PKG_VERSION")))
            .with_instructions(schema::INSTRUCTIONS)
    }

    async fn on_cancelled(
        &self,
        notice: CancelledNotificationParam,
        _: NotificationContext<RoleServer>,
    ) {
        self.cancellations.note(notice);
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(schema::TOOLS.clone()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = serde_json::from_value(request.name.as_ref().into()).map_err(|_| {
            ErrorData::invalid_params(format!("unknown tool {:?}", request.name), None)
        })?;
        // An answer that matches no parked call counts for nothing: the call starts over and asks again.
        let resumed =
            request.request_state.as_ref().and_then(|state| self.resume(state, tool, &request));
        let call = resumed
            .unwrap_or_else(|| self.start(tool, request.arguments.unwrap_or_default(), &context));
        Ok(self.serve_call(call, &context).await)
    }
}

impl Call {
    /// Sends the latest progress, if the client asked for it.
    #[expect(
        clippy::cast_precision_loss,
        reason = "the protocol counts in floating point, which is exact to 8 PiB"
    )]
    async fn report_progress(&mut self, context: &Context) {
        let progress = self.progress.borrow_and_update().clone();
        // The protocol wants each value to exceed the one before.
        if progress.done <= self.reported {
            return;
        }
        let Some(token) = context.meta.get_progress_token() else { return };
        self.reported = progress.done;
        let mut notification = ProgressNotificationParam::new(token, progress.done as f64);
        notification.total = progress.total.map(|total| total as f64);
        notification.message = Some(progress.message);
        // A client that has gone shows as a cancellation.
        let _ = context.peer.notify_progress(notification).await;
    }
}

fn shows_forms(context: &Context) -> bool {
    // A capability that names no mode means forms.
    let elicitation =
        context.client_capabilities().and_then(|capabilities| capabilities.elicitation);
    elicitation.is_some_and(|modes| modes.form.is_some() || modes.url.is_none())
}

async fn ask_within_request(question: Question, context: &Context) {
    let Question { form, patience, mut answer } = question;
    let asked = context.peer.create_elicitation_with_timeout(form, Some(patience));
    let result = tokio::select! {
        result = context.ct.run_until_cancelled(asked) => result,
        () = answer.closed() => None,
    };
    if let Some(Ok(result)) = result {
        let _ = answer.send(result);
    }
}

fn crashed() -> Reply {
    let message = "Handrail crashed while handling this call, which may or may not have taken effect. \
                   Other calls are unaffected.";
    ToolError::new(Code::UnknownError, message).into()
}
