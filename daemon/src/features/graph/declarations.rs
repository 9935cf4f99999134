//! Declarations and members, with their signatures and their numbers of users.

use std::borrow::Cow;
use std::cell::LazyCell;

use nexus_api::{Declaration, Declarations, Problem, Question};
use nexus_graph::blast::{Part, Seed, Spread, places};
use nexus_graph::{File, FileId};
use nexus_syntax::model::{Flags, SymbolId, SymbolKind};
use nexus_syntax::{Entry, Facts, FileClass, Item};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::common::Result;
use crate::features::analysis::Analyzer;

const BRIEF_OUTLINE: usize = 160;
const BRIEF_MATCHES: usize = 12;

#[derive(Clone, Copy)]
enum Listed {
    Declaration(u32),
    Member(SymbolId),
}

pub fn outline(analyzer: &mut Analyzer, question: &Question, file: &str) -> Result<Declarations> {
    let tree = &*analyzer.tree;
    let id = tree.locate_file(file)?;
    let (path, facts) = (&tree.graph[id].path, tree.graph[id].facts());
    let note = match facts.flaw {
        Some(flaw) => Some(format!("{path} {flaw}.")),
        None if FileClass::of(path) != FileClass::Source => {
            Some(format!("The declarations of {path} are not analysed."))
        }
        None => facts.declarations.is_empty().then(|| format!("{path} declares nothing of its own.")),
    };
    let declarations =
        facts.declarations.iter().zip(0..).map(|(declaration, index)| (declaration.line, Listed::Declaration(index)));
    let members = members(facts, |_| true);
    let mut all: Vec<_> = declarations.chain(members.map(|id| (facts.model[id].line, Listed::Member(id)))).collect();
    // Members are cut from the list first, so that one large class cannot push out the other declarations.
    let cap = question.cap(BRIEF_OUTLINE);
    let shown = all.len().min(cap);
    all[..shown].sort_by_key(|(line, _)| *line);
    let all: Vec<_> = all.into_iter().map(|(_, listed)| (id, listed)).collect();
    Ok(describe_all(analyzer, &all, cap, note))
}

pub fn find(analyzer: &mut Analyzer, question: &Question, name: &str) -> Result<Declarations> {
    let tree = &*analyzer.tree;
    if name.is_empty() {
        return Err(Problem::bad_input("empty-name", "the name is empty").hint("give a name or a part of one"));
    }
    let holds = |declared: &str, name: &str| {
        declared.as_bytes().windows(name.len()).any(|part| part.eq_ignore_ascii_case(name.as_bytes()))
    };
    let (dotted, mut found) = (name.replace("::", "."), Vec::new());
    for id in tree.graph.files() {
        let (file, facts) = (&tree.graph[id], tree.graph[id].facts());
        let exported = LazyCell::new(|| exported_items(facts));
        for (declaration, index) in facts.declarations.iter().zip(0..) {
            if holds(&declaration.name, name) {
                let is_private = !exported.contains(&Item::Declaration(index));
                let rank = (declaration.name != name, false, is_private, file.role, declaration.name.len());
                found.push((rank, (id, Listed::Declaration(index))));
            }
        }
        // A member is matched by its own name unless the query has a dot. Otherwise a type's name would find all its
        // members.
        let model = &facts.model;
        let name_of = |id: SymbolId| {
            if dotted.contains('.') {
                Cow::Owned(model.full_name(id))
            } else {
                Cow::Borrowed(model.name(model[id].name))
            }
        };
        for member in members(facts, |id| holds(&name_of(id), &dotted)) {
            let (own, is_private) = (name_of(member), model[member].flags.has(Flags::PRIVATE));
            found.push(((own != dotted, true, is_private, file.role, own.len()), (id, Listed::Member(member))));
        }
    }
    found.sort_by_key(|(rank, _)| *rank);
    let found: Vec<_> = found.into_iter().map(|(_, declaration)| declaration).collect();
    let note = found.is_empty().then(|| format!("No declaration or member has {name:?} in its name."));
    Ok(describe_all(analyzer, &found, question.cap(BRIEF_MATCHES), note))
}

fn exported_items(facts: &Facts) -> FxHashSet<Item> {
    facts.exports.iter().map(|export| export.target).collect()
}

/// Returns the wanted members in source order. Generated members and top-level declarations are left out.
fn members(facts: &Facts, is_wanted: impl Fn(SymbolId) -> bool) -> impl Iterator<Item = SymbolId> {
    let model = &facts.model;
    let is_listed = |&id: &SymbolId| {
        model.is_member(id)
            && !model[id].flags.has(Flags::GENERATED)
            && is_wanted(id)
            && places::has_a_full_name(model, id)
    };
    let mut members: Vec<_> = model.symbols().filter(is_listed).collect();
    if !members.is_empty() {
        let declared = (0..facts.declarations.len() as u32).filter_map(|index| places::method_of(facts, index));
        let declared: FxHashSet<_> = declared.collect();
        members.retain(|id| !declared.contains(id));
    }
    members.sort_by_key(|&id| model[id].line);
    members.into_iter()
}

fn describe_all(analyzer: &mut Analyzer, all: &[(FileId, Listed)], cap: usize, note: Option<String>) -> Declarations {
    let (graph, listed) = (&analyzer.tree.graph, &all[..all.len().min(cap)]);
    let files = graph.in_order(listed.iter().map(|(file, _)| *file));
    let exported: FxHashMap<_, _> = files.iter().map(|&id| (id, exported_items(graph[id].facts()))).collect();
    let is_exported = |file, index| exported[&file].contains(&Item::Declaration(index));
    let seed = |(&(file, listed), cause): (&(FileId, Listed), u32)| {
        let part = match listed {
            Listed::Member(member) => Part::Member(member),
            Listed::Declaration(index) if let Some(method) = places::method_of(graph[file].facts(), index) => {
                Part::Member(method)
            }
            Listed::Declaration(index) => is_exported(file, index).then_some(Part::Declaration(index))?,
        };
        Some(Seed { file, part, cause })
    };
    let seeds: Vec<_> = listed.iter().zip(0..).filter_map(seed).collect();
    let mut spread = Spread::new(graph, &seeds, false);
    spread.advance();
    let reach = spread.into_reach(1);

    let contents: Vec<_> = files.iter().map(|&id| (&graph[id].path, graph[id].content())).collect();
    let outlines = analyzer.memo.versions.outlines(&contents, |path| analyzer.tree.root.read_source(path));
    let outlines = files.iter().zip(&outlines).filter_map(|(file, outline)| Some((*file, outline.as_deref()?)));
    let entries = outlines
        .flat_map(|(file, outline)| outline.entries.iter().rev().map(move |entry| ((file, &*entry.name), entry)));
    let entries: FxHashMap<_, _> = entries.collect();
    let describe = |(&(id, listed), cause): (&(FileId, Listed), u32)| {
        let (file, entry) = (&graph[id], |name: &str| entries.get(&(id, name)).copied());
        let users = reach.users_of(cause).iter().filter(|(_, user, _)| *user != file.path).count();
        match listed {
            Listed::Declaration(index) => {
                Declaration { users, exported: is_exported(id, index), ..declaration(file, index, entry) }
            }
            Listed::Member(symbol) => Declaration { users, ..member(file, symbol, entry) },
        }
    };
    Declarations {
        declarations: listed.iter().zip(0..).map(describe).collect(),
        total: all.len(),
        notes: note.into_iter().collect(),
    }
}

fn declaration<'e>(file: &File, index: u32, entry_of: impl Fn(&str) -> Option<&'e Entry>) -> Declaration {
    let declaration = &file.facts().declarations[index as usize];
    let entry = entry_of(&declaration.name);
    Declaration {
        file: file.path.to_string(),
        name: declaration.name.to_string(),
        kind: declaration.kind.as_str().into(),
        line: declaration.line,
        end_line: entry.and_then(|entry| entry.spans.last()).map_or(declaration.line, |span| *span.end()),
        signature: entry.map_or(declaration.name.to_string(), |entry| entry.signature.clone()),
        exported: false,
        users: 0,
        members: entry.iter().flat_map(|entry| &entry.members).map(|member| member.name.to_string()).collect(),
        owner: None,
    }
}

fn member<'e>(file: &File, id: SymbolId, entry_of: impl Fn(&str) -> Option<&'e Entry>) -> Declaration {
    let model = &file.facts().model;
    let (symbol, name, owner) =
        (&model[id], model.name(model[id].name), model[id].owner.map(|owner| model.full_name(owner)));
    let mut written = owner.as_deref().and_then(entry_of).into_iter().flat_map(|entry| &entry.members);
    let written =
        written.find(|member| member.name == name.trim_start_matches('#') && member.span.contains(&symbol.line));
    let kind = match symbol.kind {
        SymbolKind::Function => "method",
        SymbolKind::Constructor => "constructor",
        SymbolKind::Variant => "variant",
        _ => "field",
    };
    Declaration {
        file: file.path.to_string(),
        name: model.full_name(id),
        kind: kind.into(),
        line: symbol.line,
        end_line: *symbol.lines().end(),
        signature: written.map_or(name.into(), |written| written.signature.clone()),
        exported: !symbol.flags.has(Flags::PRIVATE),
        users: 0,
        members: Vec::new(),
        owner,
    }
}
