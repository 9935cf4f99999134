//! Tracks what each agent has been told, and which messages are still waiting for it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use nexus_api::agents::{HookEvent, Moment};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::common::lock;

const MAX_CONVERSATIONS: usize = 512;
const MAX_WAITING: usize = 24;
/// Claude Code and Codex cut hook text at 10,000 characters.
const MAX_BYTES: usize = 9_000;
/// If Nexus is installed twice, a host runs both hooks for one event within this time.
const DUPLICATE_WINDOW: Duration = Duration::from_secs(5);

pub struct Message {
    pub text: String,
    /// The message is dropped if its first topic was covered before. Afterwards, all of its topics count as covered.
    pub topics: Vec<String>,
}

impl Message {
    pub fn always(text: String) -> Self {
        Self { text, topics: Vec::new() }
    }

    pub fn once(topic: String, text: String) -> Self {
        Self { text, topics: vec![topic] }
    }
}

#[derive(Default)]
pub struct Conversations(Mutex<FxHashMap<String, (Instant, Arc<Conversation>)>>);

#[derive(Default)]
pub struct Conversation(Mutex<Record>);

#[derive(Default)]
struct Record {
    is_greeted: bool,
    is_subagent: bool,
    covered: FxHashSet<String>,
    waiting: VecDeque<String>,
    /// The installation that last reported each moment, and when it did.
    sources: FxHashMap<Moment, (String, Instant)>,
    /// The latest compaction summary, and the text that was sent for it.
    summary: Option<(String, String)>,
}

impl Conversations {
    pub fn of(&self, session: &str) -> Arc<Conversation> {
        let mut all = lock(&self.0);
        if all.len() >= MAX_CONVERSATIONS
            && let Some(oldest) = all.values().map(|(last_seen, _)| *last_seen).min()
        {
            all.retain(|_, (last_seen, _)| *last_seen > oldest);
        }
        let (last_seen, conversation) = all.entry(session.into()).or_insert_with(|| (Instant::now(), Arc::default()));
        *last_seen = Instant::now();
        Arc::clone(conversation)
    }
}

impl Conversation {
    /// Returns the moment that an event stands for, or `None` if another installation's hook has just reported it.
    pub fn accept(&self, event: &HookEvent) -> Option<Moment> {
        let mut record = lock(&self.0);
        let last = record.sources.get(&event.moment);
        if last.is_some_and(|(source, last_seen)| *source != event.source && last_seen.elapsed() < DUPLICATE_WINDOW) {
            return None;
        }
        record.sources.insert(event.moment, (event.source.clone(), Instant::now()));
        record.is_subagent |= event.moment == Moment::SubagentStart;
        let is_new_summary =
            event.summary.is_none() || event.summary.as_ref() != record.summary.as_ref().map(|known| &known.0);
        if event.moment == Moment::Compacted && is_new_summary {
            record.covered.clear();
        }
        Some(if event.moment == Moment::Turn && !record.is_greeted { Moment::SessionStart } else { event.moment })
    }

    pub fn is_subagent(&self) -> bool {
        lock(&self.0).is_subagent
    }

    pub fn text_for_summary(&self, summary: Option<&str>) -> Option<String> {
        let record = lock(&self.0);
        record.summary.as_ref().filter(|(known, _)| Some(known.as_str()) == summary).map(|(_, text)| text.clone())
    }

    pub fn queue(&self, messages: Vec<Message>) {
        let mut record = lock(&self.0);
        for Message { text, topics } in messages {
            if topics.first().is_none_or(|topic| !record.covered.contains(topic)) {
                record.waiting.push_back(text);
            }
            record.covered.extend(topics);
        }
        let excess = record.waiting.len().saturating_sub(MAX_WAITING);
        record.waiting.drain(..excess);
    }

    /// Returns the `greeting` and as many whole messages as a host will show. The other messages stay queued.
    pub fn take_text(&self, event: &HookEvent, greeting: Option<&str>) -> String {
        let mut record = lock(&self.0);
        if let Some(greeting) = greeting {
            record.is_greeted = true;
            record.waiting.push_front(greeting.trim_end().into());
        }
        let mut text = String::new();
        while !event.hold
            && let Some(next) =
                record.waiting.pop_front_if(|next| text.is_empty() || text.len() + next.len() < MAX_BYTES)
        {
            text += if text.is_empty() { "" } else { "\n" };
            text += &next;
        }
        if let Some(summary) = &event.summary {
            record.summary = Some((summary.clone(), text.clone()));
        }
        text
    }
}
