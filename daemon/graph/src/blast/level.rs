//! Turns the number of affected files into a risk level, with its reasons.

use super::Uncertainty;

/// The risk of a change. `Unknown` ranks above `Medium` because it may hide anything, and below a proven `High`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Low,
    Medium,
    Unknown,
    High,
}

/// Counts the affected files that are not tests. Nearer files add more to the score.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub direct: u32,
    pub files: u32,
    pub score: u32,
}

impl Tally {
    pub fn add(&mut self, depth: u32) {
        self.direct += u32::from(depth == 1);
        self.files += 1;
        self.score += 4u32.saturating_sub(depth).max(1);
    }

    pub fn level(self) -> Level {
        match (self.score, self.files) {
            (15.., _) | (_, 10..) => Level::High,
            (5.., _) | (_, 3..) => Level::Medium,
            _ => Level::Low,
        }
    }

    pub fn describe(self) -> String {
        match (self.files, self.direct) {
            (0, _) => "no file outside tests is known to use it".into(),
            (1, 1) => "1 file uses it directly".into(),
            (1, _) => "1 file uses it indirectly".into(),
            (files, 0) => format!("{files} files use it indirectly"),
            (files, direct) if files == direct => format!("{files} files use it directly"),
            (files, direct) => format!("{files} files use it, {direct} of them directly"),
        }
    }
}

/// Builds a tally from the depth of each affected file.
impl FromIterator<u32> for Tally {
    fn from_iter<I: IntoIterator<Item = u32>>(depths: I) -> Self {
        let mut tally = Self::default();
        depths.into_iter().for_each(|depth| tally.add(depth));
        tally
    }
}

pub struct Verdict {
    pub level: Level,
    pub reasons: Vec<String>,
}

impl Verdict {
    /// Rates a file or symbol that the user named. There is no diff, so only the number of its users counts.
    pub fn by_reach(tally: Tally) -> Self {
        Self { level: tally.level(), reasons: vec![tally.describe()] }
    }

    /// Turns any level below `High` into `Unknown` if one of the uncertainties is decisive.
    pub fn in_spite_of(mut self, uncertainties: &[Uncertainty]) -> Self {
        if let Some(decisive) = uncertainties.iter().find(|uncertainty| uncertainty.decisive)
            && self.level < Level::High
        {
            self.level = Level::Unknown;
            self.reasons.insert(0, decisive.message.clone());
        }
        self
    }
}
