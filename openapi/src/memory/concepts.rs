//! Concepts: written descriptions of a project's features, modules and decisions, and the links between them.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{few, one_line};
use crate::render::{Page, Render, Span, code, counted, text};

words!(ConceptKind {
    Feature = "feature",
    Module = "module",
    Component = "component",
    Pattern = "pattern",
    Config = "config",
    Decision = "decision",
});

words!(ConceptRelation {
    ConnectsTo = "connects_to",
    DependsOn = "depends_on",
    Implements = "implements",
    Calls = "calls",
    ConfiguredBy = "configured_by",
});

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct NewEdge {
    pub to: String,
    pub relation: ConceptRelation,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewConcept {
    pub name: String,
    pub kind: ConceptKind,
    pub summary: String,
    pub why: Option<String>,
    pub parent_id: Option<String>,
    /// Files, folders or globs, with lines or `#symbol` if need be.
    #[serde(default)]
    pub file_refs: Vec<String>,
    #[serde(default)]
    pub edges: Vec<NewEdge>,
    pub created_by_task: Option<String>,
}

/// An update of a concept. Only the fields that are given are replaced.
#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ConceptChanges {
    pub name: Option<String>,
    pub kind: Option<ConceptKind>,
    pub summary: Option<String>,
    pub why: Option<String>,
    pub file_refs: Option<Vec<String>>,
}

#[derive(Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct RemovalQuery {
    pub id: String,
    pub reason: String,
}

#[derive(Serialize, Deserialize, ToSchema, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ConceptLink {
    pub from: String,
    pub to: String,
    pub relation: ConceptRelation,
    pub description: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct ConceptOutline {
    pub id: String,
    pub name: String,
    pub kind: ConceptKind,
    pub summary: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct OutgoingEdge {
    pub to: String,
    pub to_name: String,
    pub relation: ConceptRelation,
    pub description: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct IncomingEdge {
    pub from: String,
    pub from_name: String,
    pub relation: ConceptRelation,
    pub description: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Concept {
    #[serde(flatten)]
    pub outline: ConceptOutline,
    pub why: Option<String>,
    /// The references to code, as they were written.
    pub file_refs: Vec<String>,
    /// The files that the concept cites, at their current paths.
    pub files: Vec<String>,
    /// Some of the code that the concept cites is gone.
    pub stale: bool,
    pub stale_reason: Option<String>,
    pub parent: Option<ConceptOutline>,
    pub children: Vec<ConceptOutline>,
    pub edges: Vec<OutgoingEdge>,
    pub incoming_edges: Vec<IncomingEdge>,
    pub created_by_task: Option<String>,
    /// Why the concept was removed. Present only in the answer to a removal.
    pub removed_reason: Option<String>,
    /// The concept's file has a merge conflict, and this is the first of its two versions.
    pub conflicted: bool,
    /// Why a search found the concept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matched: Option<String>,
    /// The Markdown file that stores the concept.
    pub file: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Concepts {
    /// Best first.
    pub concepts: Vec<Concept>,
    pub total: usize,
    /// Warnings about what could not be read or checked.
    pub notes: Vec<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct ConceptRoots {
    /// The concepts without a parent, by name.
    pub roots: Vec<Concept>,
    pub total: usize,
    pub stats: ConceptStats,
    /// Warnings about what could not be read or checked.
    pub notes: Vec<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct ConceptStats {
    pub nodes: usize,
    pub edges: usize,
    pub removed: usize,
    /// The ids of the concepts that cite code that is gone.
    pub stale: Vec<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct ConceptVersion {
    pub name: String,
    pub summary: String,
    pub why: Option<String>,
    pub file_refs: Vec<String>,
    pub removed_reason: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct ConceptConflict {
    pub id: String,
    pub file: String,
    /// The two sides of the merge conflict: ours, then theirs.
    pub versions: Vec<ConceptVersion>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Conflicts {
    pub conflicts: Vec<ConceptConflict>,
}

/// The text that replaces both versions of a concept with a merge conflict. The links of both are kept.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Resolution {
    pub id: String,
    pub summary: String,
    pub why: Option<String>,
    pub file_refs: Option<Vec<String>>,
    pub reason: String,
}

#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Import {
    /// A MegaMemory database inside the repository; `.megamemory/knowledge.db` unless given.
    pub database: Option<String>,
}

#[derive(Default, Serialize, Deserialize, ToSchema)]
pub struct Imported {
    pub concepts: usize,
    pub edges: usize,
    /// The number of concepts that already existed with the same content.
    pub unchanged: usize,
    /// What was left out, each with the reason.
    pub skipped: Vec<String>,
}

impl ConceptOutline {
    fn spans(&self) -> Vec<Span> {
        let (name, kind, summary) = (&self.name, self.kind.as_str(), one_line(&self.summary));
        vec![code(&self.id), text(format!("  {name} ({kind}): {summary}"))]
    }
}

impl Concept {
    fn spans(&self) -> Vec<Span> {
        let children: Vec<_> = self.children.iter().map(|child| &child.name).collect();
        let mut spans = self.outline.spans();
        let mut add_remark = |remark: &str| spans.push(text(format!(" [{remark}]")));
        if !children.is_empty() {
            add_remark(&format!("contains {}", few(&children)));
        }
        if let Some(reason) = &self.stale_reason {
            add_remark(&format!("stale: {reason}"));
        }
        if self.conflicted {
            add_remark("in conflict");
        }
        if let Some(matched) = &self.matched {
            add_remark(matched);
        }
        spans
    }
}

fn write_notes(page: &mut Page, notes: &[String]) {
    page.section("Notes", notes.len(), 5, notes.iter().map(|note| vec![text(note)]));
}

impl Render for Concept {
    fn write(&self, page: &mut Page) {
        let outline = &self.outline;
        page.line([code(&outline.id), text(format!("  {} ({})", outline.name, outline.kind.as_str()))]);
        outline.summary.lines().for_each(|line| page.item([text(line)]));
        page.field("Why", self.why.as_deref().map(one_line));
        if !self.files.is_empty() {
            page.field("Files", Some(self.files.join(", ")));
        }
        page.field("Part of", self.parent.as_ref().map(|parent| &parent.id));
        page.field("Stale", self.stale_reason.as_ref());
        page.field("Removed", self.removed_reason.as_ref());
        if self.conflicted {
            page.line([text("In conflict: `nexus memory conflicts` shows both versions")]);
        }
        page.line([text(format!("Stored in: {}", self.file))]);
        page.section("Parts", self.children.len(), 10, self.children.iter().map(ConceptOutline::spans));
        let link = |from: &str, relation: ConceptRelation, to: &str, description: &Option<String>| {
            let remark = description.as_ref().map(|it| format!(": {it}")).unwrap_or_default();
            vec![text(format!("{from} {} {to}{remark}", relation.as_str()))]
        };
        let outgoing = self.edges.iter().map(|it| link(&outline.id, it.relation, &it.to, &it.description));
        let incoming = self.incoming_edges.iter().map(|it| link(&it.from, it.relation, &outline.id, &it.description));
        page.section("Links", self.edges.len() + self.incoming_edges.len(), 12, outgoing.chain(incoming));
    }
}

impl Render for Concepts {
    fn write(&self, page: &mut Page) {
        if self.total == 0 {
            page.line([text("No concepts found.")]);
        }
        page.section("Concepts", self.total, 10, self.concepts.iter().map(Concept::spans));
        write_notes(page, &self.notes);
    }
}

impl Render for ConceptRoots {
    fn write(&self, page: &mut Page) {
        let ConceptStats { nodes, edges, removed, stale } = &self.stats;
        match nodes {
            0 => page.line([text("No concepts yet; "), code("nexus memory add"), text(" records one.")]),
            _ => page.line([text(format!(
                "{}, {}, {removed} removed",
                counted(*nodes, "concept"),
                counted(*edges, "link")
            ))]),
        }
        page.section("Top-level concepts", self.total, 24, self.roots.iter().map(Concept::spans));
        page.section("Stale", stale.len(), 8, stale.iter().map(|id| vec![code(id)]));
        write_notes(page, &self.notes);
    }
}

impl Render for Conflicts {
    fn write(&self, page: &mut Page) {
        if self.conflicts.is_empty() {
            return page.line([text("No conflicts.")]);
        }
        for conflict in &self.conflicts {
            page.line([code(&conflict.id), text("  in "), code(&conflict.file)]);
            for (side, version) in ["ours", "theirs"].iter().zip(&conflict.versions) {
                let mut details = String::new();
                if let Some(why) = &version.why {
                    details += &format!(" Why: {why}");
                }
                if !version.file_refs.is_empty() {
                    details += &format!(" Files: {}", version.file_refs.join(", "));
                }
                if let Some(reason) = &version.removed_reason {
                    details += &format!(" Removed: {reason}");
                }
                page.item([text(one_line(&format!("{side}: {}: {}{details}", version.name, version.summary)))]);
            }
        }
        page.blank_line();
        page.line([text("Read the code, then run "), code("nexus memory resolve ID --summary TEXT --reason TEXT")]);
    }
}

impl Render for Imported {
    fn write(&self, page: &mut Page) {
        let (concepts, edges) = (counted(self.concepts, "concept"), counted(self.edges, "link"));
        page.line([text(format!("Imported {concepts} and {edges}; {} already here.", self.unchanged))]);
        page.section("Left out", self.skipped.len(), 16, self.skipped.iter().map(|it| vec![text(it)]));
    }
}
