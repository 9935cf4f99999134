//! Reads what a task depends on, which may be given as numbers, ranges, slugs or "the tasks before it".

use rustc_hash::{FxHashMap, FxHashSet};

use super::{MAX_TASKS, Plan, Task, without_zeros};
use crate::text::slug;

const LONGEST_RUN: u32 = 200;

/// A dependency that is not given by its number.
#[derive(Clone, Debug)]
pub(super) struct Named {
    slug: String,
    /// Whether the name stands beside a number, and so may be only a remark on that.
    is_remark: bool,
    file: String,
    line: u32,
}

/// Expands a range such as `2` to `4`, or `1.1` to `1.3`. A range across two groups gives only its two ends.
fn numbers_from(first: &str, last: Option<&str>) -> Vec<String> {
    let parted = |number: &str| {
        let (group, place) = number.split_at(number.rfind('.').map_or(0, |dot| dot + 1));
        Some((group.to_owned(), place.parse::<u32>().ok()?))
    };
    match parted(first).zip(last.and_then(parted)) {
        Some(((group, from), (other, to))) if (group == other || other.is_empty()) && from <= to => {
            (from..=to.min(from.saturating_add(LONGEST_RUN))).map(|place| format!("{group}{place}")).collect()
        }
        _ => [first]
            .into_iter()
            .chain(last.filter(|number| number.contains('.')))
            .map(|number| without_zeros(number).into())
            .collect(),
    }
}

impl Task {
    pub(super) fn read_dependencies(&mut self, text: &str, file: &str, line: u32) {
        let text = pattern!(r"\([^)]*\)").replace_all(text, "").to_lowercase();
        let other_relation = pattern!(
            r"(?-u)(?:^|[ ,;])(?:(?:and|but|it) )?(?:(?:un)?block(?:s|ing)|(?:required|needed) by|(?:in )?parallel (?:with|to)|independent of|not(?: on)?)[ :]+(?:t(?:ask)?s?|phases?)?[ _#`-]*[0-9](?u:[^;])*?(;|$|\b(?:needs|requires|depends on|after|blocked by|waits for)\b)"
        );
        let text = other_relation.replace_all(&text, " $1");
        if pattern!(r"^[^a-z0-9]*(?:none|nothing|no |n/a)").is_match(&text) {
            return;
        }
        let text = pattern!(r"(?-u)(^|[ ,;&+/`*])t-?([0-9])").replace_all(&text, "${1}task $2");
        let text = pattern!(r"([0-9])`? *(?:[–-]|to|through) *`?(?:task|phase)[ _#-]*").replace_all(&text, "$1-");
        let kind = self.id.split('-').next().unwrap_or_default().to_owned();
        let lists = pattern!(
            r"(?:^[^a-z0-9]*|(?:task|phase)s?[ _#-]*)((?:[0-9]+(?:\.[0-9]+)*[a-z]?(?-u:\b)(?:[ ,;&+#`–-]|and|to|through)*)+)"
        );
        let runs = pattern!(r"([0-9]+(?:\.[0-9]+)*[a-z]?)(?: *(?:[–-]|to|through) *([0-9]+(?:\.[0-9]+)*))?");
        for run in
            lists.captures_iter(&text).filter_map(|list| list.get(1)).flat_map(|list| runs.captures_iter(list.as_str()))
        {
            let numbers = numbers_from(&run[1], run.get(2).map(|end| end.as_str()));
            // A list this long must be mostly repeats, so reading stops. The repeats are removed at the end.
            if self.depends_on.len() > 4 * MAX_TASKS {
                return;
            }
            self.depends_on.extend(numbers.iter().map(|number| format!("{kind}-{number}")));
        }
        let has_numbers = lists.is_match(&text);
        for part in text.split([',', ';']).filter(|part| !lists.is_match(part)).take(MAX_TASKS) {
            let is_remark = has_numbers && part.trim().contains(' ');
            let named = Named { slug: slug(part), is_remark, file: file.into(), line };
            self.named_dependencies.extend(Some(named).filter(|named| !named.slug.is_empty()));
        }
    }

    pub(super) fn drop_repeated_dependencies(&mut self) {
        let mut seen = FxHashSet::default();
        self.depends_on.retain(|id| seen.insert(id.clone()));
    }
}

impl Plan {
    /// Turns the named dependencies into ids. It is called once all tasks have been read.
    pub(crate) fn settle_dependencies(&mut self) {
        if self.tasks.iter().all(|task| task.named_dependencies.is_empty()) {
            return;
        }
        let ids: Vec<_> = self.tasks.iter().map(|task| task.id.clone()).collect();
        let names =
            self.tasks.iter().enumerate().flat_map(|(at, task)| [(slug(&task.title), at), (task.slug.clone(), at)]);
        let names: FxHashMap<_, _> = names.collect();
        let all_before = pattern!(
            r"^(?:(?:all|every|everything)(?:-of)?(?:-the)?(?:-tasks)?(?:-(?:previous|prior|earlier|preceding|above|before))?(?:-tasks?)?|(?:the-)?(?:previous|prior|earlier|preceding|above)-tasks)$"
        );
        for (at, task) in self.tasks.iter_mut().enumerate() {
            let (mut wanted, mut all_up_to) = (std::collections::BTreeSet::<usize>::new(), 0);
            for Named { slug, is_remark, file, line } in std::mem::take(&mut task.named_dependencies) {
                let listed = || {
                    slug.trim_start_matches("and-")
                        .split("-and-")
                        .map(|name| names.get(name))
                        .collect::<Option<Vec<_>>>()
                };
                match names.get(&slug).map(|only| vec![only]).or_else(listed) {
                    Some(others) => wanted.extend(others),
                    None if all_before.is_match(&slug) => all_up_to = all_up_to.max(at),
                    None if pattern!(r"^(?:the-)?(?:previous|prior|preceding)(?:-task)?$").is_match(&slug) => {
                        wanted.extend(at.checked_sub(1))
                    }
                    None if pattern!(r"^all-(?:the-)?other(?:s|-tasks)$").is_match(&slug) => all_up_to = ids.len(),
                    None if is_remark => {}
                    None => {
                        task.warn(&file, line, &format!("depends on {slug:?}, which names no task and is not read"))
                    }
                }
            }
            wanted.extend((0..all_up_to).filter(|&other| other != at));
            task.depends_on.extend(wanted.into_iter().map(|other| ids[other].clone()));
            task.drop_repeated_dependencies();
        }
    }
}
