//! Groups lessons that repeat each other: those of one type about one file, and those that say the same.

use std::collections::BTreeMap;

use nexus_api::memory::{LessonKind, few};
use rustc_hash::FxHashMap;

use crate::search::terms;

const MIN_GROUP: usize = 3;
/// Two lessons count as saying the same if they have this share of their words in common.
const MIN_LIKENESS: f32 = 0.5;
/// At most this many lessons are compared for one word. A word that is more common says little about likeness.
const COMMON_WORD: usize = 200;

pub struct Member<'m> {
    pub kind: Option<LessonKind>,
    pub text: &'m str,
    /// The files that the lesson cites, at their present paths.
    pub files: &'m [String],
}

pub struct Group {
    pub kind: Option<LessonKind>,
    pub subject: String,
    /// The files that most of the members cite.
    pub files: Vec<String>,
    /// The positions of the lessons, oldest first.
    pub members: Vec<usize>,
    /// The member that is most like the others.
    pub typical: usize,
}

/// Each term of a text, and the word that it came from.
type Words = BTreeMap<String, String>;

/// Groups the lessons, largest group first. No lesson is in two groups.
pub fn groups(lessons: &[Member]) -> Vec<Group> {
    let words_of = |lesson: &Member| {
        let mut words = Words::new();
        terms(lesson.text, |term, word| _ = words.insert(term.into(), word.to_lowercase()));
        words
    };
    let words: Vec<_> = lessons.iter().map(words_of).collect();
    let mut by_file = BTreeMap::<_, Vec<usize>>::new();
    for (at, lesson) in lessons.iter().enumerate() {
        for file in lesson.files.iter() {
            by_file.entry((file, lesson.kind)).or_default().push(at);
        }
    }
    let mut candidates: Vec<_> = by_file.into_values().chain(alike(&words)).collect();
    candidates.sort_by_key(|members| std::cmp::Reverse(members.len()));

    let (mut is_taken, mut groups) = (vec![false; lessons.len()], Vec::new());
    for mut members in candidates {
        members.retain(|&at| !is_taken[at]);
        if members.len() >= MIN_GROUP {
            for &at in members.iter() {
                is_taken[at] = true;
            }
            groups.push(describe(members, lessons, &words));
        }
    }
    groups.sort_by_key(|group| std::cmp::Reverse(group.members.len()));
    groups
}

/// Groups each lesson that has no group yet with the later lessons that are like it.
fn alike(words: &[Words]) -> Vec<Vec<usize>> {
    let mut numbers = FxHashMap::<&str, usize>::default();
    let mut number = |term| {
        let next = numbers.len();
        *numbers.entry(term).or_insert(next)
    };
    let terms: Vec<Vec<_>> = words.iter().map(|words| words.keys().map(|term| number(term)).collect()).collect();
    let mut users = vec![Vec::new(); numbers.len()];
    for (at, own) in terms.iter().enumerate() {
        for &term in own.iter() {
            users[term].push(at);
        }
    }
    // `owner` holds the last lesson that had each term, and `compared` the last one that each lesson was compared with.
    let (mut owner, mut compared) = (vec![usize::MAX; users.len()], vec![usize::MAX; terms.len()]);
    let (mut is_taken, mut groups) = (vec![false; terms.len()], Vec::new());
    for (at, own) in terms.iter().enumerate() {
        for &term in own.iter() {
            owner[term] = at;
        }
        let mut lists: Vec<_> = own.iter().map(|&term| &users[term]).filter(|_| !is_taken[at]).collect();
        lists.sort_by_key(|list| list.len());
        // Only the rarer half of the words is looked up. A lesson that shares half of all must share one of those.
        let rare = lists.iter().take(own.len() / 2 + 1);
        let later = rare.flat_map(|list| list[list.partition_point(|&other| other < at)..].iter().take(COMMON_WORD));
        let is_like = |other: &usize| {
            let shared = terms[*other].iter().filter(|&&term| owner[term] == at).count();
            shared as f32 >= MIN_LIKENESS * own.len().max(terms[*other].len()) as f32
        };
        let candidates =
            later.copied().filter(|&other| !is_taken[other] && std::mem::replace(&mut compared[other], at) != at);
        let mut members: Vec<_> = candidates.filter(is_like).collect();
        members.sort_unstable();
        if members.len() >= MIN_GROUP {
            for &member in members.iter() {
                is_taken[member] = true;
            }
            groups.push(members);
        }
    }
    groups
}

fn counts<T: Ord>(values: impl Iterator<Item = T>) -> BTreeMap<T, usize> {
    let mut counts = BTreeMap::new();
    for value in values {
        *counts.entry(value).or_default() += 1;
    }
    counts
}

fn describe(members: Vec<usize>, lessons: &[Member], words: &[Words]) -> Group {
    let is_most = |count: usize| count * 2 > members.len();
    let files = counts(members.iter().flat_map(|&at| lessons[at].files));
    let files: Vec<_> = files.into_iter().filter(|(_, count)| is_most(*count)).map(|(file, _)| file.clone()).collect();
    let kinds = counts(members.iter().map(|&at| lessons[at].kind));
    let uses = counts(members.iter().flat_map(|&at| words[at].keys()));
    let likeness =
        |at: &usize| words[*at].keys().map(|term| uses[term] - 1).sum::<usize>() * 100 / (words[*at].len() + 4);
    let typical = members.iter().copied().max_by_key(likeness).unwrap_or_default();
    let shared: Vec<_> = words[typical].iter().filter(|(term, _)| is_most(uses[term])).map(|(_, word)| word).collect();
    Group {
        kind: kinds.into_iter().find(|(_, count)| is_most(*count)).and_then(|(kind, _)| kind),
        subject: if files.is_empty() { few(&shared) } else { few(&files) },
        files,
        members,
        typical,
    }
}
