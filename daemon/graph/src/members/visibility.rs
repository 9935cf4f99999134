//! Decides whether a member is visible from a given line.

use nexus_syntax::model::{Flags, SymbolKind};
use nexus_syntax::{Dialect, Linking};

use super::evaluate::Evaluator;
use super::types::{Def, Source};
use crate::{FileId, languages};

impl Evaluator<'_> {
    /// Whether a compiler would certainly refuse a reference to `member` at this line of `user`.
    pub(super) fn is_hidden(&self, member: Def, user: FileId, line: u32) -> bool {
        let (Source::File(declaring_file), Some(owner)) = (member.source, self.owner_of(member)) else {
            return false;
        };
        let (graph, has) = (self.graph, |flag| self.symbol(member).flags.has(flag));
        let is_denied_outside_subtypes = || !has(Flags::PROTECTED) || !self.is_within_a_subtype(owner, user, line);
        match graph[user].language.map(|language| language.linking) {
            _ if !has(Flags::PRIVATE | Flags::PROTECTED | Flags::PACKAGE_PRIVATE) => false,
            None if !Dialect::of(&graph[user].path).is_some_and(Dialect::is_typescript) => false,
            None if has(Flags::PRIVATE) => user != declaring_file || !self.symbol(owner).lines().contains(&line),
            None => is_denied_outside_subtypes(),
            _ if user == declaring_file => false,
            Some(Linking::Rust) if has(Flags::PRIVATE) => {
                !languages::sees_private_methods(&graph[user].path, &graph[declaring_file].path)
            }
            Some(Linking::Rust) => languages::crate_of(graph, user) != languages::crate_of(graph, declaring_file),
            Some(Linking::Namespaces { .. }) => {
                // An anonymous subclass may call a protected constructor anywhere.
                let may_be_extended = has(Flags::PROTECTED) && self.symbol(member).kind == SymbolKind::Constructor;
                let is_in_another_package = graph[user].facts().package() != graph[declaring_file].facts().package();
                has(Flags::PRIVATE) || is_in_another_package && !may_be_extended && is_denied_outside_subtypes()
            }
            Some(_) => false,
        }
    }

    fn is_within_a_subtype(&self, base: Def, file: FileId, line: u32) -> bool {
        let (source, model) = (Source::File(file), self.model(Source::File(file)));
        let mut around =
            model.symbols().filter(|&id| model[id].kind.has_members() && model[id].lines().contains(&line));
        around.any(|symbol| {
            let ancestry = self.ancestry(&self.this(Def { source, symbol }));
            ancestry.has_unknown_base || ancestry.ancestors.iter().any(|ancestor| ancestor.bound.def == base)
        })
    }
}
