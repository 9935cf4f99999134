//! Answers about the shape of the graph.

use super::diagram::{graph_dot, graph_mermaid};
use super::lists::place;
use super::{Page, Render, Span, code, counted, text};
use crate::{Cycles, Declaration, Declarations, Deps, Format, GraphDocument, Hubs, Neighbour, Why};

impl Render for GraphDocument {
    fn write(&self, page: &mut Page) {
        page.line([text(format!("{}, {}", counted(self.stats.nodes, "node"), counted(self.stats.edges, "edge")))]);
        let edges =
            self.edges.iter().map(|edge| vec![code(&edge.from), text(format!(" {} ", edge.relation)), code(&edge.to)]);
        page.items(self.edges.len(), 20, edges);
    }

    fn diagram(&self, format: Format) -> Option<String> {
        Some(if format == Format::Dot { graph_dot(self) } else { graph_mermaid(self) })
    }
}

fn neighbour(neighbour: &Neighbour) -> Vec<Span> {
    let mut spans = vec![code(&neighbour.file)];
    if neighbour.depth > 1 {
        spans.extend([Span::Column, text(format!("depth {}", neighbour.depth))]);
    }
    spans
}

impl Render for Deps {
    fn write(&self, page: &mut Page) {
        page.line([code(&self.file)]);
        for (title, total, files) in
            [("Imports", self.imports_total, &self.imports), ("Imported by", self.importers_total, &self.importers)]
        {
            page.heading(title, total);
            page.items(total, 15, files.iter().map(neighbour));
        }
        for (title, specifiers) in [("External packages", &self.external), ("Unresolved", &self.unresolved)] {
            page.section(title, specifiers.len(), 6, specifiers.iter().map(|specifier| vec![code(specifier)]));
        }
    }
}

impl Render for Why {
    fn write(&self, page: &mut Page) {
        let verdict = match (self.chain.is_empty(), self.reversed) {
            (true, _) => ", nor the other way round.",
            (false, true) => ", but the reverse is true:",
            (false, false) => ":",
        };
        let verb = if self.chain.is_empty() || self.reversed { " does not depend on " } else { " depends on " };
        page.line([code(&self.from), text(verb), code(&self.to), text(verdict)]);
        page.items(self.chain.len(), 25, self.chain.iter().map(|step| vec![code(place(&step.file, step.line))]));
    }
}

impl Render for Hubs {
    fn write(&self, page: &mut Page) {
        page.heading("Imported files, by their number of importers", self.total);
        page.items(
            self.total,
            15,
            self.hubs.iter().map(|hub| vec![text(format!("{:>5}  ", hub.importers)), code(&hub.file)]),
        );
    }
}

impl Render for Cycles {
    fn write(&self, page: &mut Page) {
        if self.total == 0 {
            return page.line([text("No import cycles.")]);
        }
        let cycles = self.cycles.iter().map(|cycle| {
            let shown =
                cycle.example.iter().take(8).map(String::as_str).chain((cycle.example.len() > 8).then_some("…"));
            vec![
                text(format!("{}, for example ", counted(cycle.size, "file"))),
                code(shown.collect::<Vec<_>>().join(" → ")),
            ]
        });
        page.section("Import cycles", self.total, 10, cycles);
    }
}

impl Render for Declarations {
    fn write(&self, page: &mut Page) {
        const USUAL_ROWS: usize = 40;
        self.notes.iter().for_each(|note| page.line([text(note)]));
        let is_one_file = self.declarations.windows(2).all(|pair| pair[0].file == pair[1].file);
        let title = self.declarations.first().filter(|_| is_one_file).map_or("Declarations", |first| &first.file);
        // Members get only the rows that top-level declarations leave free.
        let top_level = self.declarations.iter().filter(|declaration| declaration.owner.is_none()).count();
        let mut rows_for_members = page.max_entries(USUAL_ROWS).saturating_sub(top_level);
        let (mut rows, mut type_above) = (Vec::new(), None);
        for declaration in &self.declarations {
            let Declaration { file, name, owner, .. } = declaration;
            let is_under_its_type = owner.as_ref().is_some_and(|owner| type_above == Some((file, owner)));
            if owner.is_none() {
                type_above = Some((file, name));
            } else if rows_for_members == 0 {
                continue;
            } else {
                rows_for_members -= 1;
                type_above = type_above.filter(|_| is_under_its_type);
            }
            let line = declaration.line;
            let location = if is_one_file { text(format!("{line:>4}")) } else { code(place(file, Some(line))) };
            rows.push(declaration_row(declaration, location, is_under_its_type));
        }
        page.section(title, self.total, USUAL_ROWS, rows);
    }
}

/// Renders one declaration. A member is indented if it is listed under its type, and otherwise the row names the type.
fn declaration_row(declaration: &Declaration, location: Span, is_under_its_type: bool) -> Vec<Span> {
    let indent = if is_under_its_type { "    " } else { "  " };
    let mut spans = vec![location, text(indent), code(&declaration.signature)];
    if let Some(owner) = declaration.owner.as_ref().filter(|_| !is_under_its_type) {
        spans.extend([Span::Column, text(format!("in {owner}"))]);
    }
    let is_private = !declaration.exported && declaration.users == 0;
    let users = if is_private { "private".into() } else { counted(declaration.users, "user") };
    spans.extend([Span::Column, text(format!("({users})"))]);
    spans
}
