//! Finds the commands that came in someone else's commit. They run only if the user agrees.

use nexus_api::workflow::{Gate, short};
use nexus_files::text::normalised;
use nexus_git::Git;

use super::view::PlanView;

impl PlanView {
    /// Describes the commit that added a gate's command, if someone other than the user wrote it.
    pub fn foreign_commit(&self, git: &Git, task: Option<usize>, gate: &Gate) -> Option<String> {
        // Only letters and digits are compared, since they survive any wrapping or escaping in Markdown.
        let bare = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<String>();
        let stated = task
            .into_iter()
            .flat_map(|task| &self.task(task).gates)
            .filter(|own| (&own.file, own.line) == (&gate.file, gate.line));
        let is_filled_in = |stated: &&Gate| stated.command.as_ref().is_some_and(|command| command.contains('<'));
        let commands = stated.filter(is_filled_in).chain([gate]).flat_map(|source| &source.command);
        let real = nexus_files::TreeFiles(&self.home).locate(&gate.file).ok()?;
        let file = real.strip_prefix(&self.home).ok()?.to_str().filter(|file| !file.is_empty())?;
        let mut lines: Vec<_> =
            commands.flat_map(|command| command.lines()).filter(|line| !line.trim().is_empty()).collect();
        lines.dedup();
        lines
            .iter()
            .flat_map(|line| self.head.into_iter().chain(self.base.tips()).map(move |tip| (line, tip)))
            .find_map(|(line, tip)| {
                // The exact text is tried first, so that an earlier command with other punctuation cannot hide who
                // wrote this one.
                let exact = git.arrival(tip, file, |text| normalised(text).contains(line));
                let commit =
                    exact.or_else(|| git.arrival(tip, file, |text| bare(&normalised(text)).contains(&bare(line))))?;
                Some(format!("{} by {}", short(&commit.to_string()), git.other_author(commit)?))
            })
    }
}
