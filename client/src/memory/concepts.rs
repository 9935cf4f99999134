//! `nexus memory`.

use std::path::Path;

use clap::{Args, Subcommand};
use nexus_api::memory::{
    ConceptChanges, ConceptKind, ConceptLink, ConceptRelation, IdQuery, Import, NewConcept, NewEdge, RemovalQuery,
    Resolution, Word,
};
use reqwest::Method;

use super::{Search, word};
use crate::request::Request;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum ConceptCommand {
    /// List the top-level concepts, and those that cite code that is gone
    List,
    /// Find the concepts for some files or words, best first
    Search(Search),
    /// Print a concept with its parts and links
    Show { id: String },
    /// Record a concept
    Add {
        name: String,
        /// What sort of thing it is
        #[arg(long, value_parser = word::<ConceptKind>())]
        kind: ConceptKind,
        /// What it is, with its parameters and defaults
        #[arg(long, value_name = "TEXT")]
        summary: String,
        #[command(flatten)]
        details: Details,
        /// The concept that it is a part of
        #[arg(long, value_name = "ID")]
        parent: Option<String>,
        /// A link to another concept, such as depends_on:billing; may be repeated
        #[arg(long, value_name = "RELATION:ID", value_parser = edge)]
        link: Vec<NewEdge>,
        /// The task that it came from
        #[arg(long, value_name = "ID")]
        task: Option<String>,
    },
    /// Replace some fields of a concept; its id stays
    Update {
        id: String,
        /// Its new name
        #[arg(long)]
        name: Option<String>,
        /// What sort of thing it is
        #[arg(long, value_parser = word::<ConceptKind>())]
        kind: Option<ConceptKind>,
        /// What it is
        #[arg(long, value_name = "TEXT")]
        summary: Option<String>,
        #[command(flatten)]
        details: Details,
    },
    /// Link one concept to another
    Link {
        #[command(flatten)]
        ends: Ends,
        /// What the link means here
        #[arg(long, value_name = "TEXT")]
        description: Option<String>,
    },
    /// Delete a link
    Unlink(Ends),
    /// Mark a concept as removed, and delete its links
    Remove {
        id: String,
        /// Why it no longer applies
        #[arg(long, value_name = "TEXT")]
        reason: String,
    },
    /// List the concepts that git could not merge, with both versions
    Conflicts,
    /// Replace both versions of a concept with one, keeping the links of both
    Resolve {
        id: String,
        /// What is true of the code now
        #[arg(long, value_name = "TEXT")]
        summary: String,
        #[command(flatten)]
        details: Details,
        /// How it was decided
        #[arg(long, value_name = "TEXT")]
        reason: String,
    },
    /// Copy the concepts of a MegaMemory database
    Import {
        /// A file inside the repository [default: .megamemory/knowledge.db]
        #[arg(value_name = "DB")]
        database: Option<String>,
    },
}

#[derive(Args)]
pub struct Details {
    /// Why it was designed this way
    #[arg(long, value_name = "TEXT")]
    why: Option<String>,
    /// Its files, folders or globs, separated by commas
    #[arg(long, value_name = "A,B")]
    files: Option<Vec<String>>,
}

#[derive(Args)]
pub struct Ends {
    from: String,
    #[arg(value_parser = word::<ConceptRelation>())]
    relation: ConceptRelation,
    to: String,
}

impl Ends {
    fn link(self, description: Option<String>) -> ConceptLink {
        ConceptLink { from: self.from, to: self.to, relation: self.relation, description }
    }
}

fn edge(typed: &str) -> Result<NewEdge, String> {
    let edge = |(relation, to): (_, &str)| {
        Some(NewEdge { to: to.into(), relation: ConceptRelation::parse(relation)?, description: None })
    };
    let relations: Vec<_> = ConceptRelation::ALL.iter().map(|relation| relation.as_str()).collect();
    typed.split_once(':').and_then(edge).ok_or(format!("write RELATION:ID, with one of {}", relations.join(", ")))
}

impl ConceptCommand {
    pub fn request(self, dir: &Path) -> Request {
        match self {
            Self::List => Request::get("/concepts"),
            Self::Search(search) => Request::get("/concepts/search").with(&search.query(dir)),
            Self::Show { id } => Request::get("/concepts/entry").with(&IdQuery { id }),
            Self::Add { name, kind, summary, details: Details { why, files }, parent, link, task } => {
                let (parent_id, file_refs, created_by_task) = (parent, files.unwrap_or_default(), task);
                let concept =
                    NewConcept { name, kind, summary, why, parent_id, file_refs, edges: link, created_by_task };
                Request::post("/concepts").with_body(&concept)
            }
            Self::Update { id, name, kind, summary, details: Details { why, files } } => {
                let changes = ConceptChanges { name, kind, summary, why, file_refs: files };
                Request::new(Method::PATCH, "/concepts").with(&IdQuery { id }).with_body(&changes)
            }
            Self::Link { ends, description } => Request::post("/concepts/links").with_body(&ends.link(description)),
            Self::Unlink(ends) => Request::new(Method::DELETE, "/concepts/links").with(&ends.link(None)),
            Self::Remove { id, reason } => Request::new(Method::DELETE, "/concepts").with(&RemovalQuery { id, reason }),
            Self::Conflicts => Request::get("/concepts/conflicts"),
            Self::Resolve { id, summary, details: Details { why, files }, reason } => {
                Request::post("/concepts/conflicts").with_body(&Resolution {
                    id,
                    summary,
                    why,
                    file_refs: files,
                    reason,
                })
            }
            Self::Import { database } => Request::post("/concepts/import").with_body(&Import { database }),
        }
    }
}
