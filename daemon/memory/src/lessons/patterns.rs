//! Proposes patterns for lessons that repeat each other, and records them.

use std::collections::BTreeSet;

use nexus_api::memory::{Lesson, LessonKind, NewLesson, Pattern, Patterns};
use nexus_api::secrets;

use super::{Group, Member, Origin, groups};
use crate::{Memory, Result, Wait};

impl Memory<'_> {
    pub fn reflect(&mut self, write: bool, limit: usize) -> Result<Patterns> {
        self.load_lessons(Wait::Full)?;
        let now = self.state.lessons.search_index.located_at;
        if self.state.lessons.patterns.0 != now {
            self.state.lessons.patterns = (now, self.find_patterns());
        }
        let all = &self.state.lessons.patterns.1;
        let answer = Patterns { patterns: all.iter().take(limit).cloned().collect(), total: all.len(), written: write };
        if write {
            all.iter().try_for_each(|pattern| self.record_pattern(pattern))?;
        }
        Ok(answer)
    }

    /// Finds the groups of similar lessons. Stale lessons, and those that a recorded pattern covers, are left out.
    fn find_patterns(&self) -> Vec<Pattern> {
        let lesson_files = &self.state.lessons.lesson_files;
        let mut settled = BTreeSet::new();
        for (at, lesson) in lesson_files.lessons.iter().enumerate() {
            let groups = lesson_files.entry(at).groups;
            if !groups.is_empty() {
                settled.insert(lesson.id.clone());
                settled.extend(groups);
            }
        }
        let all = (0..lesson_files.lessons.len()).map(|at| self.lesson(at, None));
        let open: Vec<_> = all.filter(|lesson| !lesson.stale && !settled.contains(&lesson.id)).collect();
        // The texts are redacted, because a lesson that was written by hand has not been checked for credentials.
        let texts: Vec<_> = open.iter().map(|lesson| secrets::redact(said(lesson))).collect();
        let members =
            open.iter().zip(&texts).map(|(lesson, text)| Member { kind: lesson.kind, text, files: &lesson.files });
        let members: Vec<_> = members.collect();
        let pattern = |group: Group| Pattern {
            lessons: group.members.iter().map(|&at| open[at].id.clone()).collect(),
            proposal: members[group.typical].text.into(),
            kind: group.kind,
            subject: group.subject,
            files: group.files,
        };
        groups(&members).into_iter().map(pattern).collect()
    }

    fn record_pattern(&self, pattern: &Pattern) -> Result<()> {
        let lesson = NewLesson {
            text: pattern.proposal.clone(),
            title: Some(format!("Pattern of {} lessons about {}", pattern.lessons.len(), pattern.subject)),
            files: pattern.files.clone(),
            kind: pattern.kind.or(Some(LessonKind::Pattern)),
            ..NewLesson::default()
        };
        self.create_lesson(&lesson, Origin { groups: pattern.lessons.clone(), ..Origin::default() }).map(drop)
    }
}

fn said(lesson: &Lesson) -> &str {
    if lesson.text.is_empty() { &lesson.title } else { &lesson.text }
}
