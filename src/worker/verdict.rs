//! The verdict, as a pure function of the evidence.

crate::named! {
    pub enum WorkerKind { Codex = "codex", CodexJson = "codex-json", ClaudeJson = "claude-json", Other = "other" }
}

/// What the end of a log says. There is no room here for any of its text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    /// `started` and `error` tell of the events after the last turn that ended.
    Codex {
        last_turn: Option<Turn>,
        started: bool,
        error: bool,
    },
    Claude(Option<ClaudeResult>),
    Prose {
        failure: bool,
        tokens_used: bool,
        conclusion: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Turn {
    Completed,
    Failed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ClaudeResult {
    pub is_error: bool,
    pub denied: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Log {
    Missing,
    /// It is there, but could not be read, or the verdict does not need it.
    Unread,
    /// No failure signal would be recognised in it.
    Utf16,
    Read(Ending),
}

#[derive(Debug)]
pub struct Evidence {
    pub pid: String,
    pub alive: bool,
    /// The exit record, trimmed.
    pub exit: Option<String>,
    pub log: Log,
}

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Running { pid: String },
    Done { diagnostic: String },
    Failed(String),
    Stall(&'static str),
}

pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

impl Evidence {
    /// Whether the verdict hangs on what the log says.
    pub fn needs_log(&self) -> bool {
        self.without_reading().is_none()
    }

    pub fn verdict(&self) -> Verdict {
        self.without_reading().unwrap_or_else(|| match self.log {
            Log::Read(ending) => ending.verdict(),
            Log::Utf16 => {
                Verdict::Stall("log is in UTF-16, as Windows PowerShell's > writes it; save it as UTF-8")
            }
            _ => Verdict::Stall("log unreadable"),
        })
    }

    fn without_reading(&self) -> Option<Verdict> {
        Some(match &self.exit {
            _ if !is_digits(&self.pid) || self.pid.starts_with('0') => Verdict::Stall("invalid pid record"),
            _ if self.alive => Verdict::Running { pid: self.pid.clone() },
            _ if self.log == Log::Missing => Verdict::Stall("log missing"),
            None => Verdict::Stall("process exited but exit code is unavailable"),
            Some(code) if !is_digits(code) => Verdict::Stall("invalid exit code record"),
            Some(code) => match code.trim_start_matches('0') {
                "" => return None,
                code => Verdict::Failed(format!("exit={code}")),
            },
        })
    }
}

impl Ending {
    /// The verdict on a worker that exited 0.
    pub fn verdict(self) -> Verdict {
        use Ending::*;
        let failed = |reason: &str| Verdict::Failed(reason.into());
        let done = |diagnostic: &str| Verdict::Done { diagnostic: diagnostic.into() };
        match self {
            Codex { last_turn: Some(Turn::Failed), .. } => failed("codex turn.failed"),
            Codex { last_turn: None, error: true, .. } => failed("codex error event"),
            Codex { started: true, .. } => done("turn started and never ended"),
            Codex { last_turn: Some(Turn::Completed), .. } => done("codex turn.completed"),
            Codex { .. } => done("no terminal turn.* event in tail (log may be truncated)"),
            Claude(Some(ClaudeResult { is_error: true, .. })) => failed("claude error result"),
            Claude(Some(ClaudeResult { denied: 0, .. })) => done("claude result seen"),
            Claude(Some(ClaudeResult { denied, .. })) => done(&format!("denied calls: {denied}")),
            Claude(None) => done("no result event (log may be truncated)"),
            Prose { failure: true, .. } => failed("worker reported failure"),
            Prose { tokens_used: true, .. } => done("codex 'tokens used' seen"),
            Prose { conclusion: true, .. } => done("conclusion line seen"),
            Prose { .. } => done("none"),
        }
    }
}

impl Verdict {
    pub fn state(&self) -> &'static str {
        match self {
            Verdict::Running { .. } => "RUNNING",
            Verdict::Done { .. } => "DONE",
            Verdict::Failed(_) => "FAILED",
            Verdict::Stall(_) => "STALL",
        }
    }

    pub fn line(&self, name: &str) -> String {
        let detail = match self {
            Verdict::Running { pid } => format!("pid={pid}"),
            Verdict::Done { diagnostic } => {
                format!("— exit=0; read the result body before accepting (diagnostic: {diagnostic})")
            }
            Verdict::Failed(reason) => format!("— {reason}"),
            Verdict::Stall(reason) => format!("— {reason}"),
        };
        format!("{} {name} {detail}", self.state())
    }

    /// A gate lets only a finished worker through.
    pub fn passes(&self, gate: bool) -> bool {
        matches!((self, gate), (Verdict::Done { .. }, _) | (Verdict::Running { .. }, false))
    }
}
