//! Finds the part of a file that a selector refers to.

use nexus_api::Problem;
use nexus_files::nearest;
use nexus_graph::blast::{Part, places};
use nexus_graph::symbols::{Origin, Symbols};
use nexus_graph::{File, FileId, Graph};
use nexus_syntax::model::SymbolId;
use nexus_syntax::{Access, Flaw, Outline};

use super::selector::Selector;
use crate::common::Result;

impl Selector<'_> {
    /// Whether the selector needs the file's outline. That costs a second parse, so the facts are tried first.
    pub fn needs_outline(self, file: &File) -> bool {
        let is_a_member = || self.members(file, &mut Vec::new()).is_ok_and(|members| !members.is_empty());
        match self {
            Self::Whole => false,
            Self::Line(_) => !is_a_member(),
            Self::Symbol(name) => file.facts().declaration(name).is_none() && !is_a_member(),
        }
    }

    pub fn check_line(self, path: &str, read: impl Fn(&str) -> Result<Vec<u8>, Flaw>) -> Result<()> {
        let Self::Line(line) = self else { return Ok(()) };
        match read(path).map(|bytes| nexus_syntax::decode(&bytes).lines().count()) {
            Ok(lines) if !(1..=lines).contains(&(line as usize)) => {
                let detail = format!("{path} has no line {line}; it has {lines}");
                Err(Problem::not_found("no-such-line", detail)
                    .hint(format!("`nexus graph outline {path}` lists its declarations")))
            }
            _ => Ok(()),
        }
    }

    /// Returns the selected member with its overloads. If the result is empty, [`Self::select`] decides.
    pub fn members(self, file: &File, notes: &mut Vec<String>) -> Result<Vec<SymbolId>> {
        let (facts, model) = (file.facts(), &file.facts().model);
        let name = match self {
            Self::Whole => return Ok(Vec::new()),
            Self::Line(line) => {
                let member = places::member_meant_by(facts, line);
                notes.extend(member.map(|member| format!("line {line} is in {}", model.full_name(member))));
                return Ok(Vec::from_iter(member));
            }
            Self::Symbol(name) if let Some(index) = facts.declaration(name) => {
                return Ok(Vec::from_iter(places::method_of(facts, index)));
            }
            Self::Symbol(name) if facts.export(name).is_some() => return Ok(Vec::new()),
            Self::Symbol(name) => name,
        };
        // A `#` can separate a type from its member, and can also start a private name in JS/TS.
        let plain = |name: &str| format!(".{}", name.replace("::", ".").replace('#', ".")).replace("..", ".");
        let (wanted, all) = (plain(&name.replace(".prototype.", ".")), places::named_members(model));
        let mut fitting: Vec<_> = all.into_iter().map(|id| (model.full_name(id), id)).collect();
        fitting.retain(|(full, _)| plain(full).ends_with(&wanted));
        let is_in_full = |full: &str| plain(full) == wanted;
        let is_as_spelled = |full: &str| places::last_name(full) == places::last_name(name);
        for is_better in [&is_in_full as &dyn Fn(&str) -> bool, &is_as_spelled] {
            if fitting.iter().any(|(full, _)| is_better(full)) {
                fitting.retain(|(full, _)| is_better(full));
            }
        }
        let mut choices: Vec<_> = fitting.iter().map(|(full, _)| full.as_str()).collect();
        choices.sort_unstable();
        choices.dedup();
        if choices.len() > 1 {
            return Err(ambiguous(&file.path, name, &choices.join(", ")));
        }
        Ok(fitting.into_iter().map(|(_, id)| id).collect())
    }

    /// Returns the selected part, or `None` for the whole file. If that is more than was asked for, a note says so.
    pub fn select(
        self,
        graph: &Graph,
        file: FileId,
        outline: Option<&Outline>,
        notes: &mut Vec<String>,
    ) -> Result<Option<(FileId, Part)>> {
        let (path, facts) = (&graph[file].path, graph[file].facts());
        let declared = |name: &str| facts.declaration(name).map(|index| (file, Part::Declaration(index)));
        let widened = |member: &str, owner: &str| {
            format!("{member} is a member of {owner}; these are the users of {owner} as a whole")
        };
        let name = match (self, outline) {
            (Self::Whole, _) => return Ok(None),
            (Self::Symbol(name), _) => name,
            (Self::Line(line), Some(outline)) if let Some(entry) = outline.entry_at(line) => {
                let member = entry.members.iter().find(|member| member.span.contains(&line));
                notes.push(member.map_or_else(
                    || format!("line {line} is in {}", entry.name),
                    |member| widened(&member.name, &entry.name),
                ));
                return Ok(declared(&entry.name));
            }
            (Self::Line(line), _) => {
                notes.push(format!("line {line} is in no declaration, so this is about all of {path}"));
                return Ok(None);
            }
        };
        if let Some(part) = declared(name) {
            return Ok(Some(part));
        }
        // A method can be named alone, or after its type with either separator.
        if let Some(language) = graph[file].language {
            let ending =
                format!("{}{}", language.separator, name.replace("::", ".").replace(['.', '#'], language.separator));
            let all = facts.declarations.iter().map(|declaration| declaration.name.as_str());
            let fitting: Vec<_> = all
                .filter(|declared| declared.ends_with(&ending) || **declared == ending[language.separator.len()..])
                .collect();
            match fitting[..] {
                [] => {}
                [only] => return Ok(declared(only)),
                _ => return Err(ambiguous(path, name, &fitting.join(", "))),
            }
        }
        match Symbols::new(graph).origin(file, Access::named(name)) {
            Origin::Declaration(home, index) => {
                let real = &graph[home].facts().declarations[index as usize].name;
                notes.push(format!("{name} is declared as {}#{real}", graph[home].path));
                return Ok(Some((home, Part::Declaration(index))));
            }
            _ if facts.export(name).is_some() => return Ok(Some((file, Part::Export(name.into())))),
            _ => {}
        }
        if outline.is_none() && facts.declarations.is_empty() {
            notes.push(format!("the declarations of {path} are not known, so this is about all of it"));
            return Ok(None);
        }
        let entries = outline.iter().flat_map(|outline| &outline.entries);
        let members: Vec<_> = entries
            .flat_map(|entry| entry.members.iter().map(move |member| (entry.name.as_str(), member.name.as_str())))
            .collect();
        let name = &name.replace("::", ".");
        let (owner, member) = name
            .rsplit_once(['.', '#'])
            .map_or((None, name.as_str()), |(outer, member)| (outer.split('.').next(), member));
        let mut owners: Vec<_> = members
            .iter()
            .filter(|candidate| candidate.1 == member && owner.is_none_or(|owner| owner == candidate.0))
            .map(|candidate| candidate.0)
            .collect();
        owners.dedup();
        match owners[..] {
            [owner] => {
                notes.push(widened(member, owner));
                Ok(declared(owner))
            }
            [] => {
                let qualified: Vec<_> = members.iter().map(|(owner, member)| format!("{owner}.{member}")).collect();
                let names = facts
                    .declarations
                    .iter()
                    .map(|declaration| declaration.name.as_str())
                    .chain(facts.exports.iter().map(|export| export.name.as_str()));
                let close = nearest(name, names.chain(qualified.iter().map(String::as_str)));
                let hint = if close.is_empty() {
                    "it declares nothing".into()
                } else {
                    format!("did you mean {}?", close.join(", "))
                };
                Err(Problem::not_found("no-such-symbol", format!("{path} has no symbol {name}")).hint(hint))
            }
            _ => {
                let choices: Vec<_> = owners.iter().map(|owner| format!("{owner}.{member}")).collect();
                Err(ambiguous(path, member, &choices.join(", ")))
            }
        }
    }
}

fn ambiguous(path: &str, member: &str, choices: &str) -> Problem {
    Problem::bad_input("ambiguous-symbol", format!("{path} has several members named {member}"))
        .hint(format!("name one of {choices}"))
}
