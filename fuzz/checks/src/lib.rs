//! What must hold of each parser, whatever it is given. A check panics if that is not so.
//!
//! `scripts/fuzz.sh` feeds the checks; the test below runs them over `fuzz/seeds/NAME/`, where each input that once
//! failed is kept.

mod code;
mod hosts;
mod inputs;
mod memory;
mod plans;
mod records;

// These are private to crates that are far larger.
#[allow(dead_code)]
#[path = "../../../client/src/delegation/events.rs"]
mod events;
#[allow(dead_code)]
#[path = "../../../client/src/agents/hook/payload.rs"]
mod payload;
#[path = "../../../daemon/src/features/analysis/selector.rs"]
mod selector;

use std::collections::HashSet;

use nexus_files::text::normalised;

pub use self::inputs::{check_growth, with_other_lines};

pub type Check = fn(&[u8]);

pub const CHECKS: [(&str, Check); 21] = [
    ("checkpoints", hosts::checkpoints),
    ("citation", plans::citation),
    ("concept", memory::concept),
    ("context", records::context),
    ("events", hosts::events),
    ("gate", plans::gate),
    ("handoff", records::handoff),
    ("instructions", hosts::instructions),
    ("lessons", memory::lessons),
    ("new-lesson", memory::new_lesson),
    ("notes", memory::notes),
    ("patch", hosts::patch),
    ("payload", hosts::payload),
    ("phased", plans::phased),
    ("plan", plans::plan),
    ("project", code::project),
    ("saved", records::saved),
    ("script", plans::script),
    ("settings", records::settings),
    ("source", code::source),
    ("target", code::target),
];

/// An input that stands for several texts has a `%%` line between them.
fn parts<const N: usize>(data: &[u8]) -> [String; N] {
    let text = normalised(data);
    let mut parts = text.splitn(N, "\n%%\n");
    std::array::from_fn(|_| parts.next().unwrap_or_default().into())
}

/// A normalised text as other editors would save it.
fn resaved(text: &str) -> [Vec<u8>; 3] {
    let marked = format!("\u{feff}{text}");
    let utf16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    [marked.replace('\n', "\r\n").into(), marked.replace('\n', "\r").into(), utf16]
}

/// How many of the lines of `old` are not in `new`, apart from those that an edit may change.
fn lost_lines(old: &str, new: &str, may_change: impl Fn(&str) -> bool) -> usize {
    let kept: HashSet<_> = new.lines().collect();
    old.lines().filter(|line| !line.trim().is_empty() && !kept.contains(line) && !may_change(line)).count()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_check_holds_for_its_seeds() {
        let mut failed = Vec::new();
        for (name, check) in super::CHECKS {
            let seeds: Vec<_> = std::fs::read_dir(format!("../seeds/{name}")).unwrap().flatten().collect();
            assert!(!seeds.is_empty(), "{name} has no seeds");
            for seed in seeds.iter().map(std::fs::DirEntry::path) {
                let data = std::fs::read(&seed).unwrap();
                failed.extend(std::panic::catch_unwind(|| check(&data)).is_err().then_some(seed));
            }
        }
        assert!(failed.is_empty(), "{failed:#?}");
    }
}
