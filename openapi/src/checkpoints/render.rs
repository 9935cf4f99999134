//! The reply to a checkpoint, and the inspector's view of a log.

use super::{Ratio, Saved, SessionState, SessionSummary, Sessions};
use crate::render::{Page, Render, code, text};

fn thousands(tokens: u64) -> String {
    format!("{}k", tokens as f64 / 1000.0)
}

impl Render for Saved {
    fn write(&self, page: &mut Page) {
        let limit = thousands(self.input_limit);
        let known = |value: &dyn Fn(u64) -> String| {
            self.input_tokens.map_or("unknown".into(), |used| format!("~{}", value(used)))
        };
        let share = known(&|used| format!("{:.0}%", 100.0 * (used as f64 / self.input_limit as f64).min(1.0)));
        let hand_over_at = thousands(self.hand_over_at);
        let advice = match self.input_tokens {
            Some(used) if used >= self.hand_over_at => {
                "Hand over now: wrap up, record what is left, and start nothing new.".into()
            }
            Some(used) if used >= self.take_care_at => {
                format!("Check that you have room before you start anything large; hand over at {hand_over_at}.")
            }
            _ => format!("Hand over at {hand_over_at}."),
        };
        let lines = [
            "Checkpoint saved.".into(),
            format!("Input usage (previous completed step, {limit} limit): {share}"),
            format!("Input K-tokens (previous completed step): {}", known(&thousands)),
            format!(
                "Remaining input K-tokens (to {limit} limit): {}",
                known(&|used| thousands(self.input_limit.saturating_sub(used)))
            ),
            advice,
        ];
        lines.into_iter().for_each(|line| page.line([text(line)]));
    }
}

impl Render for SessionSummary {
    fn write(&self, page: &mut Page) {
        let or_dash = |value: &Option<String>| value.clone().unwrap_or_else(|| "-".into());
        let metric = |ratio: Ratio| {
            format!("{}/{} ({})", ratio.hits, ratio.of, ratio.percent(2).map_or("n/a".into(), |it| format!("{it}%")))
        };
        let has_status = matches!(self.state, SessionState::Open | SessionState::Closed);
        let outcome = (self.checkpoints > 0).then(|| if self.step_failed { "FAILED" } else { "COMPLETED" }.to_owned());
        let rows = [
            ("File", self.file.clone()),
            ("Session", self.id.clone()),
            ("Session state", self.state.as_str().into()),
            ("Latest event timestamp", or_dash(&self.last_event_at)),
            ("Latest status timestamp", or_dash(&self.last_status_at)),
            ("Latest raw status", or_dash(&has_status.then(|| self.state.as_str().to_lowercase()))),
            ("Agent", or_dash(&self.agent)),
            ("Name/title", or_dash(&self.title)),
            ("Latest checkpoint timestamp", or_dash(&self.last_checkpoint_at)),
            ("Last attempted", or_dash(&self.done)),
            ("Next announced", or_dash(&self.next)),
            ("Work status", or_dash(&outcome)),
            ("Input used", self.input_text()),
            ("Chain", metric(self.chain)),
            ("Work", metric(self.work)),
            ("Three-word compliance", metric(self.three_word)),
        ];
        let skipped = (self.skipped_lines > 0).then(|| ("Skipped lines", self.skipped_lines.to_string()));
        rows.into_iter().chain(skipped).for_each(|(label, value)| page.line([text(format!("{label}: {value}"))]));
    }
}

impl Render for Sessions {
    fn write(&self, page: &mut Page) {
        page.heading("Sessions", self.total);
        let rows = self.sessions.iter().map(|session| {
            let [agent, done, next] =
                [&session.agent, &session.done, &session.next].map(|it| it.as_deref().unwrap_or("-"));
            vec![code(&session.id), text(format!("  {}  {agent}  done: {done}; next: {next}", session.state.as_str()))]
        });
        page.items(self.total, 12, rows);
    }
}
