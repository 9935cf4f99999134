//! YAML in block style, edited line by line, since no parser of it keeps comments.

use std::ops::Range;

use serde_json::Value;

use super::{Step, Syntax};

pub(super) static SYNTAX: Syntax = Syntax { parse, add, remove };

fn parse(text: &str) -> Result<Value, String> {
    yaml_serde::from_str(text).map_err(|error| error.to_string())
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn is_content(line: &str) -> bool {
    !matches!(line.trim(), "" | "---" | "...") && !line.trim_start().starts_with('#')
}

fn is_item(line: &str) -> bool {
    line.trim() == "-" || line.trim_start().starts_with("- ")
}

/// The lines of each key or item directly inside `body`, without the comments that follow it.
fn children(lines: &[String], body: Range<usize>) -> Vec<Range<usize>> {
    let mut children: Vec<Range<usize>> = Vec::new();
    for at in body.filter(|&at| is_content(&lines[at])) {
        // A list may stand at the indentation of its key.
        let belongs = |head: &str| indent(&lines[at]) > indent(head) || is_item(&lines[at]) && !is_item(head);
        match children.last_mut() {
            Some(child) if belongs(&lines[child.start]) => child.end = at + 1,
            _ => children.push(at..at + 1),
        }
    }
    children
}

fn find(lines: &[String], path: &[Step]) -> Option<Range<usize>> {
    let (last, outer) = path.split_last()?;
    let mut children = children(lines, body(lines, outer)?).into_iter();
    match last {
        Step::Index(index) => children.nth(*index),
        Step::Key(key) => children.find(|child| {
            lines[child.start].split_once(':').is_some_and(|(name, _)| name.trim().trim_matches(['"', '\'']) == key)
        }),
    }
}

fn body(lines: &[String], path: &[Step]) -> Option<Range<usize>> {
    if path.is_empty() { Some(0..lines.len()) } else { find(lines, path).map(|node| node.start + 1..node.end) }
}

fn split(text: &str) -> Vec<String> {
    text.lines().map(|line| format!("{line}\n")).collect()
}

fn add(text: &str, path: &[Step], key: Option<&str>, value: &Value) -> Option<String> {
    let mut lines = split(text);
    let (body, head) = (body(&lines, path)?, find(&lines, path).map(|node| node.start));
    let (at, width) = match (children(&lines, body.clone()).last(), head) {
        (Some(last), _) if lines[last.start].trim() != "{}" => (last.end, indent(&lines[last.start])),
        (_, Some(head)) => {
            lines[head] = lines[head].replacen(" {}", "", 1);
            (head + 1, indent(&lines[head]) + 2)
        }
        (_, None) => {
            lines.retain(|line| line.trim() != "{}");
            (lines.len(), 0)
        }
    };
    let added = key.map_or_else(|| serde_json::json!([value]), |key| serde_json::json!({ key: value }));
    let added = yaml_serde::to_string(&added).ok()?;
    lines.splice(at..at, added.lines().map(|line| format!("{:width$}{line}\n", "")));
    Some(lines.concat())
}

fn remove(text: &str, path: &[Step]) -> Option<String> {
    let lines = split(text);
    let node = find(&lines, path)?;
    let kept = lines.iter().enumerate().filter(|(at, line)| !node.contains(at) || !is_content(line));
    Some(kept.map(|(_, line)| line.as_str()).collect())
}
