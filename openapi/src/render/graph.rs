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

fn neighbour(neighbour: &Neighbour) -> Vec<Span<'_>> {
    let depth = (neighbour.depth > 1).then(|| text(format!("  depth {}", neighbour.depth)));
    std::iter::once(code(&neighbour.file)).chain(depth).collect()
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
        for (title, specifiers) in [("Outside packages", &self.external), ("Unresolved", &self.unresolved)] {
            page.section(title, specifiers.len(), 6, specifiers.iter().map(|specifier| vec![code(specifier)]));
        }
    }
}

impl Render for Why {
    fn write(&self, page: &mut Page) {
        let verdict = match (self.chain.is_empty(), self.reversed) {
            (true, _) => ", nor the other way round.",
            (false, true) => ", but the other way round:",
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
            vec![text(format!("{}, as in ", counted(cycle.size, "file"))), code(shown.collect::<Vec<_>>().join(" → "))]
        });
        page.section("Import cycles", self.total, 10, cycles);
    }
}

impl Render for Declarations {
    fn write(&self, page: &mut Page) {
        const ROOM: usize = 40;
        self.notes.iter().for_each(|note| page.line([text(note)]));
        let is_one_file = self.declarations.windows(2).all(|pair| pair[0].file == pair[1].file);
        let title = self.declarations.first().filter(|_| is_one_file).map_or("Declarations", |first| &first.file);
        let mut above = None;
        // Members get only the room that the declarations leave.
        let mut spare =
            page.room(ROOM).saturating_sub(self.declarations.iter().filter(|it| it.owner.is_none()).count());
        let has_room =
            |it: &&Declaration| it.owner.is_none() || spare.checked_sub(1).map(|less| spare = less).is_some();
        let declarations = self.declarations.iter().filter(has_room).map(|it| {
            let at = if is_one_file { text(format!("{:>4}", it.line)) } else { code(place(&it.file, Some(it.line))) };
            let users = if it.exported || it.users > 0 { counted(it.users, "user") } else { "private".into() };
            // A member stands under its type, or else names it.
            let (indent, owner) = match &it.owner {
                Some(owner) if above == Some((&it.file, owner)) => ("    ", String::new()),
                Some(owner) => ("  ", format!("  in {owner}")),
                None => ("  ", String::new()),
            };
            above = if it.owner.is_none() { Some((&it.file, &it.name)) } else { above.filter(|_| owner.is_empty()) };
            vec![at, text(indent), code(&it.signature), text(format!("{owner}  ({users})"))]
        });
        page.section(title, self.total, ROOM, declarations);
    }
}
