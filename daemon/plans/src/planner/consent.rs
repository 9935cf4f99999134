//! Finds the commands that came in someone else's commit, and so run only with the user's word.

use nexus_api::workflow::{Gate, short};
use nexus_files::text::normalised;
use nexus_git::Git;

use super::view::Board;

impl Board {
    /// The commit of someone else's in which a gate's command came.
    pub fn stranger(&self, git: &Git, task: Option<usize>, gate: &Gate) -> Option<String> {
        // Letters and digits survive any wrapping or escaping that Markdown allows.
        let bare = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<String>();
        let stated = task
            .into_iter()
            .flat_map(|task| &self.task(task).gates)
            .filter(|it| (&it.file, it.line) == (&gate.file, gate.line));
        let is_filled_in = |stated: &&Gate| stated.command.as_ref().is_some_and(|it| it.contains('<'));
        let commands = stated.filter(is_filled_in).chain([gate]).flat_map(|it| &it.command);
        let real = nexus_files::TreeFiles(&self.home).locate(&gate.file).ok()?;
        let file = real.strip_prefix(&self.home).ok()?.to_str().filter(|file| !file.is_empty())?;
        let mut lines: Vec<_> =
            commands.flat_map(|command| command.lines()).filter(|line| !line.trim().is_empty()).collect();
        lines.dedup();
        lines
            .iter()
            .flat_map(|line| self.head.into_iter().chain(self.base.tips()).map(move |tip| (line, tip)))
            .find_map(|(line, tip)| {
                // Where the plan has the very text, an earlier command that differs only in its marks does not vouch for it.
                let exact = git.arrival(tip, file, |text| normalised(text).contains(line));
                let commit =
                    exact.or_else(|| git.arrival(tip, file, |text| bare(&normalised(text)).contains(&bare(line))))?;
                Some(format!("{} by {}", short(&commit.to_string()), git.other_author(commit)?))
            })
    }
}
