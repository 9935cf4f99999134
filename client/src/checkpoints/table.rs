//! Lays out one frame of the dashboard as lines of a given width.

use jiff::Timestamp;
use nexus_api::checkpoints::{SessionState, SessionSummary};
use nexus_api::delegation::{Job, JobState};
use nexus_api::render::{counted, printable};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

const OLD_SECONDS: i64 = 3 * 60 * 60;

const SESSION_HEADER: [&str; 9] = ["AGENT", "NAME", "AGE", "STATE", "CP", "C/W/3 %", "INPUT", "DONE", "CURRENT"];
const JOB_HEADER: [&str; 7] = ["JOB", "NAME", "AGE", "STATE", "TOKENS", "MODEL", "CURRENT"];

/// How a column is sized: to fit its content, or as a share of the remaining space. The number is its minimum width.
#[derive(Clone, Copy)]
enum Width {
    Content(usize),
    Shared(usize),
}

use Width::{Content, Shared};

const SESSION_WIDTHS: [Width; 9] =
    [Content(0), Shared(4), Content(5), Content(7), Content(0), Content(0), Content(0), Shared(1), Shared(1)];
const JOB_WIDTHS: [Width; 7] = [Content(0), Shared(4), Content(5), Content(0), Content(0), Shared(1), Shared(1)];

/// The kind of a line. Rows are grouped in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    Heading,
    Current,
    Old,
    Closed,
    Error,
}

pub struct Frame<'f> {
    pub place: &'f str,
    /// Newest first.
    pub sessions: &'f [SessionSummary],
    pub jobs: &'f [Job],
    pub left_out: usize,
    /// Whether each row names its repository, which it does when several are shown.
    pub names_repositories: bool,
    pub shows_old: bool,
    pub is_live: bool,
    pub now: Timestamp,
}

type Row<const N: usize> = (Tone, [String; N]);

impl Frame<'_> {
    pub fn lines(&self, width: usize) -> Vec<(Tone, String)> {
        let mut sessions: Vec<_> = self.sessions.iter().filter_map(|session| self.session_row(session)).collect();
        let mut jobs: Vec<_> = self.jobs.iter().filter_map(|job| self.job_row(job)).collect();
        sessions.sort_by_key(|(tone, _)| *tone);
        jobs.sort_by_key(|(tone, _)| *tone);
        let hidden = self.sessions.len() + self.jobs.len() - sessions.len() - jobs.len();
        let old = match (self.shows_old, self.is_live, hidden) {
            (true, true, _) => "; v hides old rows".into(),
            (_, _, 0) => String::new(),
            (_, true, _) => format!("; {hidden} hidden as old, v shows them"),
            (_, false, _) => format!("; {hidden} hidden as old, --old shows them"),
        };
        let more = match self.left_out {
            0 => String::new(),
            count => format!("; {count} more with --limit 0"),
        };
        let title = format!("Checkpoints: {}{old}{more}; in {}", counted(sessions.len(), "session"), self.place);
        let mut lines = vec![(Tone::Heading, printable(&title).into_owned())];
        lines.extend(table(SESSION_HEADER, SESSION_WIDTHS, &sessions, width));
        if !jobs.is_empty() {
            lines.push((Tone::Heading, String::new()));
            lines.extend(table(JOB_HEADER, JOB_WIDTHS, &jobs, width));
        }
        lines.into_iter().map(|(tone, line)| (tone, cut(line.trim_end(), width))).collect()
    }

    fn seconds_since(&self, time: Option<&str>) -> Option<i64> {
        Some(self.now.duration_since(time?.parse().ok()?).as_secs())
    }

    fn name(&self, root: &str, title: &str) -> String {
        let repository = root.rsplit('/').next().filter(|_| self.names_repositories);
        repository.map_or_else(|| title.into(), |repository| format!("{repository}: {title}"))
    }

    fn session_row(&self, session: &SessionSummary) -> Option<Row<9>> {
        let seconds = self.seconds_since(session.last_event_at.as_deref());
        let is_old = seconds.is_some_and(|seconds| seconds >= OLD_SECONDS);
        let or_dash = |text: &Option<String>| text.clone().unwrap_or_else(|| "-".into());
        let (tone, done, current) = match session.state {
            SessionState::Error => {
                (Tone::Error, "read failed".into(), format!("{} {}", session.id, or_dash(&session.error)))
            }
            _ if is_old && !self.shows_old => return None,
            SessionState::Closed => (Tone::Closed, or_dash(&session.done), "—".into()),
            _ => (if is_old { Tone::Old } else { Tone::Current }, or_dash(&session.done), or_dash(&session.next)),
        };
        let metrics = [session.chain, session.work, session.three_word]
            .map(|it| it.percent(1).map_or("n/a".into(), |it| it.to_string()));
        let metrics = metrics.join("/") + if session.checkpoints > 0 { "%" } else { "" };
        let (name, state) = (self.name(&session.root, &or_dash(&session.title)), session.state.as_str().into());
        Some((
            tone,
            [
                or_dash(&session.agent),
                name,
                age(seconds),
                state,
                session.checkpoints.to_string(),
                metrics,
                session.input_text(),
                done,
                current,
            ],
        ))
    }

    fn job_row(&self, job: &Job) -> Option<Row<7>> {
        let seconds = self.seconds_since(Some(job.ended_at.as_ref().unwrap_or(&job.started_at)));
        let tone = match job.state {
            JobState::Running => Tone::Current,
            _ if seconds.is_some_and(|seconds| seconds >= OLD_SECONDS) && !self.shows_old => return None,
            JobState::Completed | JobState::Cancelled => Tone::Closed,
            _ => Tone::Error,
        };
        let (state, current) = (job.state.as_str().to_uppercase(), job.activity.clone().unwrap_or_else(|| "—".into()));
        Some((
            tone,
            [
                job.id.clone(),
                self.name(&job.root, &job.title),
                age(seconds),
                state,
                job.tokens_used.to_string(),
                job.model.clone(),
                current,
            ],
        ))
    }
}

fn age(seconds: Option<i64>) -> String {
    match seconds {
        None => "-".into(),
        Some(..1) => "<1s".into(),
        Some(seconds @ ..60) => format!("{seconds}s"),
        Some(seconds @ ..3_600) => format!("{}m", seconds / 60),
        Some(seconds @ ..86_400) => format!("{}h", seconds / 3_600),
        Some(seconds) => format!("{}d", seconds / 86_400),
    }
}

fn table<const N: usize>(header: [&str; N], rules: [Width; N], rows: &[Row<N>], width: usize) -> Vec<(Tone, String)> {
    let rows: Vec<_> = rows.iter().map(|(tone, cells)| (*tone, cells.each_ref().map(|cell| printable(cell)))).collect();
    let content =
        |column: usize| rows.iter().map(|(_, cells)| cells[column].width()).fold(header[column].len(), usize::max);
    let mut widths: [usize; N] = std::array::from_fn(|column| match rules[column] {
        Content(least) => content(column).max(least),
        Shared(least) => least,
    });
    // The first column is as wide as its content unless that would push the others off the screen.
    let used = |widths: &[usize; N]| widths.iter().sum::<usize>() + N - 1;
    widths[0] = widths[0].saturating_sub(used(&widths).saturating_sub(width)).max(1);
    let wanted: [usize; N] =
        std::array::from_fn(|column| if matches!(rules[column], Shared(_)) { content(column) } else { 0 });
    for _ in used(&widths)..width {
        let Some(narrowest) =
            (0..N).filter(|&column| widths[column] < wanted[column]).min_by_key(|&column| widths[column])
        else {
            break;
        };
        widths[narrowest] += 1;
    }
    let line = |cells: [&str; N]| {
        let mut line = String::with_capacity(width);
        for (cell, width) in cells.into_iter().zip(widths) {
            let cell = cut(cell, width);
            line.extend([&cell, &*" ".repeat(width + 1 - cell.width().min(width))]);
        }
        line
    };
    let mut lines = vec![(Tone::Heading, line(header)), (Tone::Heading, "-".repeat(used(&widths).min(width)))];
    for (group, at) in rows.chunk_by(|a, b| a.0 == b.0).zip(0..) {
        lines.extend((at > 0).then(|| (Tone::Heading, String::new())));
        lines.extend(group.iter().map(|(tone, cells)| (*tone, line(cells.each_ref().map(|cell| &**cell)))));
    }
    lines
}

fn cut(text: &str, width: usize) -> String {
    if text.len() <= width || text.width() <= width {
        return text.into();
    }
    let mut used = 1;
    let fitting = text.chars().take_while(|c| {
        used += c.width().unwrap_or(0);
        used <= width
    });
    fitting.chain(['…']).collect()
}
