//! The commands that put a question to the daemon and print its answer.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};
use nexus_api::*;
use reqwest::Method;

use crate::outcome::{Ending, Result};
use crate::request::Request;
use crate::session::Session;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum QuestionCommand {
    /// Show the branch, the health of the index and the risk of the current change
    Status,
    /// Show the code that depends on a file, a symbol or the current change
    Blast(Blast),
    /// List the affected tests, likeliest to fail first, and the command that runs them
    Tests {
        #[command(flatten)]
        targets: Targets,
        #[command(flatten)]
        diff: Diff,
    },
    /// List the imports, uses of members and calls that the current change broke; exit 1 if there are any
    Check {
        /// List every broken import of the repository
        #[arg(long, conflicts_with_all = ["base", "staged", "range"])]
        all: bool,
        #[command(flatten)]
        diff: Diff,
        /// The output format
        #[arg(long)]
        format: Option<ReportFormat>,
    },
    /// List the changes here that conflict with those in other worktrees; exit 1 if there are any
    Overlap,
    /// Ask about the import graph, or write it out
    #[command(subcommand)]
    Graph(GraphCommand),
    /// Check every file for changes, and update the files of `graph build` unless git tracks them
    Refresh {
        /// Return at once, without printing the status
        #[arg(long)]
        no_wait: bool,
    },
    /// List, add, remove or switch off repositories
    Repos {
        #[command(subcommand)]
        command: Option<ReposCommand>,
    },
}

#[derive(Args)]
pub struct Blast {
    #[command(flatten)]
    targets: Targets,
    #[command(flatten)]
    diff: Diff,
    /// How many levels of users to follow; 1 is direct users only [default: 2]
    #[arg(long, value_name = "N")]
    depth: Option<u32>,
    /// Count every importer of a file, whatever it uses
    #[arg(long)]
    by_file: bool,
    /// Also write the report to .opencode/knowledge/blast/task-ID.md and .json
    #[arg(long, value_name = "ID")]
    task: Option<String>,
    /// Print only the diagram
    #[arg(long)]
    mermaid: bool,
    /// The output format
    #[arg(long)]
    format: Option<ReportFormat>,
    /// Only list the files that import FILE
    #[arg(long, value_name = "FILE")]
    explain: Option<String>,
    #[command(flatten)]
    threshold: Threshold,
}

#[derive(Args)]
pub struct Threshold {
    /// Exit 1 at this level or above: low, medium, unknown or high
    #[arg(long, value_name = "LEVEL", value_parser = |text: &str| Level::parse(text).ok_or("use low, medium, unknown or high"))]
    fail_on: Option<Level>,
}

impl Threshold {
    pub fn ending(&self, reply: Reply) -> Ending {
        let level = reply.headers.get(LEVEL_HEADER).and_then(|level| Level::parse(level));
        if self.fail_on.is_some() && level >= self.fail_on { Ending::Found } else { Ending::Answered }
    }
}

#[derive(Args)]
pub struct Targets {
    /// PATH, DIR/, PATH:LINE, PATH#symbol or PATH#Type.member [default: the current change]
    target: Vec<String>,
    /// More targets, separated by commas and relative to the repository's root
    #[arg(long, value_name = "A,B")]
    files: Vec<String>,
}

#[derive(Args)]
pub struct Diff {
    /// Measure the change from the merge base with REF
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Look only at staged changes
    #[arg(long)]
    staged: bool,
    /// Look at commits instead of the working tree: A..B, A...B or one commit
    #[arg(long, conflicts_with_all = ["base", "staged"])]
    range: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ReportFormat {
    Text,
    Markdown,
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum GraphFormat {
    Json,
    Mermaid,
    Dot,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum GraphCommand {
    /// Write graph.json, graph.md and index.md to .opencode/knowledge
    Build,
    /// Print the whole graph
    Export {
        /// The output format
        #[arg(long, default_value = "json")]
        format: GraphFormat,
    },
    /// List what a file imports and what imports it
    Deps {
        /// A path, absolute or relative
        file: String,
        /// How many levels of imports to follow [default: 1]
        #[arg(long, value_name = "N")]
        depth: Option<u32>,
    },
    /// Show a shortest chain of imports from one file to another
    Why {
        /// The importing file
        from: String,
        /// The imported file
        to: String,
    },
    /// List the most imported files
    Hubs,
    /// List the groups of files that import one another
    Cycles {
        /// Count type-only imports too
        #[arg(long)]
        types: bool,
    },
    /// List a file's declarations, with signatures and numbers of users
    Outline {
        /// A path, absolute or relative
        file: String,
    },
    /// Find declarations by name, or by a part of it
    Find {
        /// The name, or a part of it; case is ignored
        name: String,
    },
    /// List the imports that lead to no file
    Unresolved,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum ReposCommand {
    /// List the registered repositories
    List,
    /// Register a repository, or switch it on again
    Add {
        /// A folder in it [default: the current one]
        dir: Option<PathBuf>,
    },
    /// Forget a repository; nothing in it is touched
    Remove {
        /// A folder in it [default: the current one]
        dir: Option<PathBuf>,
    },
    /// Switch Nexus off in a repository, for you only
    Off {
        /// A folder in it [default: the current one]
        dir: Option<PathBuf>,
    },
}

impl From<Targets> for TargetQuery {
    fn from(Targets { target, files }: Targets) -> Self {
        Self { target, files: (!files.is_empty()).then(|| files.join(",")), ..Self::default() }
    }
}

impl From<Diff> for DiffQuery {
    fn from(Diff { base, staged, range }: Diff) -> Self {
        Self { base, staged, range }
    }
}

impl From<ReportFormat> for Format {
    fn from(format: ReportFormat) -> Self {
        match format {
            ReportFormat::Text => Self::Text,
            ReportFormat::Markdown => Self::Markdown,
            ReportFormat::Json => Self::Json,
        }
    }
}

fn answered(_: Reply) -> Ending {
    Ending::Answered
}

pub fn by_findings(reply: Reply) -> Ending {
    if reply.headers.get(FINDINGS_HEADER).is_some_and(|count| count != "0") { Ending::Found } else { Ending::Answered }
}

impl QuestionCommand {
    pub fn run(self, session: &mut Session) -> Result<Ending> {
        match self {
            Self::Status => session.show(Request::get("/status"), None).map(answered),
            Self::Blast(blast) => blast.run(session),
            Self::Tests { targets, diff } => session
                .show(Request::get("/tests").with(&TargetQuery::from(targets)).with(&DiffQuery::from(diff)), None)
                .map(answered),
            Self::Check { all, diff, format } => {
                let request = Request::get("/check").with(&CheckQuery { all }).with(&DiffQuery::from(diff));
                session.show(request, format.map(Format::from)).map(by_findings)
            }
            Self::Overlap => session.show(Request::get("/overlap"), None).map(by_findings),
            Self::Graph(graph) => graph.run(session),
            Self::Refresh { no_wait } => {
                session.send(&Request::post("/refresh").with(&session.question(None)))?;
                if no_wait { Ok(Ending::Answered) } else { Self::Status.run(session) }
            }
            Self::Repos { command } => command.unwrap_or(ReposCommand::List).run(session),
        }
    }
}

impl Blast {
    fn run(self, session: &mut Session) -> Result<Ending> {
        let format = self.format.map(Format::from);
        if let Some(file) = self.explain {
            return session.show(Request::get("/blast/explain").with(&FileQuery { file }), format).map(answered);
        }
        let targets = TargetQuery { depth: self.depth, by_file: self.by_file, ..self.targets.into() };
        let diff = DiffQuery::from(self.diff);
        if let Some(task) = self.task {
            let write = Request::post("/blast/task").with(&TaskQuery { task }).with(&targets).with(&diff);
            eprint!("{}", session.send(&write.with(&session.question(Some(Format::Text))))?.body);
        }
        let format = self.mermaid.then_some(Format::Mermaid).or(format);
        session.show(Request::get("/blast").with(&targets).with(&diff), format).map(|it| self.threshold.ending(it))
    }
}

impl GraphCommand {
    fn run(self, session: &mut Session) -> Result<Ending> {
        let mut format = None;
        let request = match self {
            Self::Build => Request::post("/graph/files"),
            Self::Export { format: asked } => {
                format = Some(match asked {
                    GraphFormat::Json => Format::Json,
                    GraphFormat::Mermaid => Format::Mermaid,
                    GraphFormat::Dot => Format::Dot,
                });
                Request::get("/graph")
            }
            Self::Deps { file, depth } => Request::get("/graph/deps").with(&DepsQuery { file, depth }),
            Self::Why { from, to } => Request::get("/graph/why").with(&WhyQuery { from, to }),
            Self::Hubs => Request::get("/graph/hubs"),
            Self::Cycles { types } => Request::get("/graph/cycles").with(&CyclesQuery { types }),
            Self::Outline { file } => Request::get("/graph/outline").with(&FileQuery { file }),
            Self::Find { name } => Request::get("/graph/find").with(&FindQuery { name }),
            Self::Unresolved => Request::get("/graph/unresolved"),
        };
        session.show(request, format).map(answered)
    }
}

impl ReposCommand {
    fn run(self, session: &mut Session) -> Result<Ending> {
        let (request, dir) = match self {
            Self::List => (Request::get("/repos"), None),
            Self::Add { dir } => (Request::post("/repos"), dir),
            Self::Remove { dir } => (Request::new(Method::DELETE, "/repos"), dir),
            Self::Off { dir } => (Request::post("/repos/off"), dir),
        };
        session.dir.extend(dir);
        session.show(request, None).map(answered)
    }
}
