//! The dashboard: one frame, or frames until the user quits.

use std::io::IsTerminal;
use std::num::NonZeroU64;
use std::time::{Duration, Instant};

use clap::Args;
use nexus_api::checkpoints::{SessionSummary, Sessions, SessionsQuery};
use nexus_api::delegation::{Job, Jobs};
use nexus_api::{Format, Problem};
use ratatui::crossterm::event::{self, Event, KeyCode, KeyEventKind, KeyModifiers};
use ratatui::crossterm::terminal;
use ratatui::style::Style;
use ratatui::text::{Line, Text};
use serde::Serialize;

use super::table::{Frame, Tone};
use crate::children::Signals;
use crate::outcome::{Ending, Result};
use crate::request::Request;
use crate::session::{Session, print};

const DEFAULT_WIDTH: usize = 120;
/// How many of the newest rows are fetched, which is more than a screen shows.
const NEWEST_ROWS: u32 = 100;
/// How soon a new checkpoint or a signal is noticed.
const LOOK_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Args)]
pub struct Watch {
    /// Print one frame, as plain text
    #[arg(long)]
    once: bool,
    /// Show every registered repository
    #[arg(long)]
    all_repos: bool,
    /// Start with rows older than three hours shown
    #[arg(long)]
    old: bool,
    /// How often ages are redrawn; a new checkpoint is drawn at once
    #[arg(long, env = "CHECKPOINT_WATCH_REFRESH_MS", default_value = "1000", value_name = "MS")]
    refresh_ms: NonZeroU64,
}

#[derive(Default, Serialize)]
struct Activity {
    sessions: Vec<SessionSummary>,
    jobs: Vec<Job>,
    /// The number of older sessions and jobs that were not fetched.
    #[serde(skip)]
    left_out: usize,
    /// The raw responses for sessions and jobs, which are compared with the next ones to detect a change.
    #[serde(skip)]
    bodies: [String; 2],
}

fn lost_terminal(error: std::io::Error) -> Problem {
    Problem::failure("no-terminal", format!("cannot use the terminal: {error}")).hint("--once prints plain text")
}

fn width() -> usize {
    let of_terminal = std::io::stdout()
        .is_terminal()
        .then(|| terminal::size().ok())
        .flatten()
        .map(|(columns, _)| usize::from(columns));
    of_terminal
        .or_else(|| std::env::var("COLUMNS").ok()?.parse().ok())
        .filter(|&width| width > 0)
        .unwrap_or(DEFAULT_WIDTH)
}

impl Watch {
    pub fn run(mut self, session: &mut Session) -> Result<Ending> {
        let mut activity = Activity::default();
        self.look(session, &mut activity)?;
        if self.once || session.json {
            return session.report(&activity, &self.plain(session, &activity));
        }
        let signals = Signals::catch()?;
        if !std::io::stdout().is_terminal() || !std::io::stdin().is_terminal() {
            return self.follow_in_plain_text(session, activity, &signals);
        }
        let followed = ratatui::try_init()
            .map_err(lost_terminal)
            .and_then(|screen| self.follow(session, activity, &signals, screen));
        ratatui::restore();
        followed
    }

    /// Fetches the sessions and jobs, and returns whether anything is new.
    fn look(&self, session: &mut Session, activity: &mut Activity) -> Result<bool> {
        session.forget_a_lost_daemon();
        let mut ask = |route| {
            let mut question = session.question(Some(Format::Json));
            question.limit = question.limit.or((!session.json).then_some(NEWEST_ROWS));
            session
                .send(&Request::get(route).with(&SessionsQuery { all_repos: self.all_repos }).with(&question))
                .map(|reply| reply.body)
        };
        let bodies = [ask("/sessions")?, ask("/jobs")?];
        let is_new = bodies != activity.bodies;
        if is_new {
            let garbled = |error| Problem::failure("garbled-answer", error);
            let Sessions { sessions, total } = serde_json::from_str(&bodies[0]).map_err(garbled)?;
            let Jobs { jobs, total: total_jobs } = serde_json::from_str(&bodies[1]).map_err(garbled)?;
            *activity = Activity { left_out: total + total_jobs - sessions.len() - jobs.len(), sessions, jobs, bodies };
        }
        Ok(is_new)
    }

    fn lines(&self, session: &Session, activity: &Activity, width: usize) -> Vec<(Tone, String)> {
        let place = if self.all_repos {
            "all repositories".into()
        } else {
            session.dir.components().as_path().to_string_lossy()
        };
        let (Activity { sessions, jobs, .. }, left_out) = (activity, activity.left_out);
        let (names_repositories, shows_old, is_live) = (self.all_repos, self.old, !self.once);
        Frame {
            place: &place,
            sessions,
            jobs,
            left_out,
            names_repositories,
            shows_old,
            is_live,
            now: jiff::Timestamp::now(),
        }
        .lines(width)
    }

    fn plain(&self, session: &Session, activity: &Activity) -> String {
        self.lines(session, activity, width()).into_iter().map(|(_, line)| line).collect::<Vec<_>>().join("\n")
    }

    fn follow_in_plain_text(&self, session: &mut Session, mut activity: Activity, signals: &Signals) -> Result<Ending> {
        let mut is_new = true;
        while signals.caught().is_none() {
            if is_new {
                print(&format!("{}\n\n", self.plain(session, &activity)))?;
            }
            std::thread::sleep(LOOK_INTERVAL);
            is_new = self.look(session, &mut activity)?;
        }
        Ok(Ending::Answered)
    }

    fn follow(
        &mut self,
        session: &mut Session,
        mut activity: Activity,
        signals: &Signals,
        mut screen: ratatui::DefaultTerminal,
    ) -> Result<Ending> {
        let (refresh, has_colour) =
            (Duration::from_millis(self.refresh_ms.get()), std::env::var_os("NO_COLOR").is_none_or(|it| it.is_empty()));
        let mut drawn_at: Option<Instant> = None;
        while signals.caught().is_none() {
            if drawn_at.is_none_or(|at| at.elapsed() >= refresh) {
                let draw = |frame: &mut ratatui::Frame| {
                    let lines = self.lines(session, &activity, frame.area().width.into()).into_iter();
                    frame.render_widget(
                        Text::from_iter(lines.map(|(tone, line)| Line::styled(line, style(tone, has_colour)))),
                        frame.area(),
                    );
                };
                screen.draw(draw).map_err(lost_terminal)?;
                drawn_at = Some(Instant::now());
            }
            match event::poll(LOOK_INTERVAL.min(refresh))
                .and_then(|is_there| is_there.then(event::read).transpose())
                .map_err(lost_terminal)?
            {
                Some(Event::Key(key)) if key.kind == KeyEventKind::Press => match (key.code, key.modifiers) {
                    (KeyCode::Char('c'), KeyModifiers::CONTROL) | (KeyCode::Char('q'), _) => break,
                    (KeyCode::Char('v'), _) => (self.old, drawn_at) = (!self.old, None),
                    _ => {}
                },
                Some(_) => drawn_at = None,
                None => {
                    drawn_at = if self.look(session, &mut activity)? { None } else { drawn_at };
                }
            }
        }
        Ok(Ending::Answered)
    }
}

fn style(tone: Tone, has_colour: bool) -> Style {
    match tone {
        Tone::Heading => Style::new().bold(),
        Tone::Old | Tone::Closed => Style::new().dim(),
        Tone::Error if has_colour => Style::new().red(),
        Tone::Current | Tone::Error => Style::new(),
    }
}
