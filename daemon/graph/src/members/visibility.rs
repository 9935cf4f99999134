//! Whether the code in a line may name a member.

use nexus_syntax::model::{Flags, SymbolKind};
use nexus_syntax::{Dialect, Linking};

use super::evaluate::Evaluator;
use super::types::{Def, Home};
use crate::{FileId, languages};

impl Evaluator<'_> {
    /// True only where a compiler would refuse.
    pub(super) fn is_hidden(&self, member: Def, user: FileId, line: u32) -> bool {
        let (Home::File(home), Some(owner)) = (member.home, self.owner_of(member)) else { return false };
        let (graph, has) = (self.graph, |flag| self.symbol(member).flags.has(flag));
        let is_kept_from_strangers = || !has(Flags::PROTECTED) || !self.is_within_a_subtype(owner, user, line);
        match graph[user].language.map(|language| language.linking) {
            _ if !has(Flags::PRIVATE | Flags::PROTECTED | Flags::CONFINED) => false,
            None if !Dialect::of(&graph[user].path).is_some_and(Dialect::is_typescript) => false,
            None if has(Flags::PRIVATE) => user != home || !self.symbol(owner).lines().contains(&line),
            None => is_kept_from_strangers(),
            _ if user == home => false,
            Some(Linking::Rust) if has(Flags::PRIVATE) => {
                !languages::sees_private_methods(&graph[user].path, &graph[home].path)
            }
            Some(Linking::Rust) => languages::crate_of(graph, user) != languages::crate_of(graph, home),
            Some(Linking::Namespaces { .. }) => {
                // An anonymous subclass may call a protected constructor anywhere.
                let may_be_extended = has(Flags::PROTECTED) && self.symbol(member).kind == SymbolKind::Constructor;
                let is_a_stranger = graph[user].facts().package() != graph[home].facts().package();
                has(Flags::PRIVATE) || is_a_stranger && !may_be_extended && is_kept_from_strangers()
            }
            Some(_) => false,
        }
    }

    fn is_within_a_subtype(&self, base: Def, file: FileId, line: u32) -> bool {
        let (home, model) = (Home::File(file), self.model(Home::File(file)));
        let mut around =
            model.symbols().filter(|&id| model[id].kind.has_members() && model[id].lines().contains(&line));
        around.any(|symbol| {
            let ancestry = self.ancestry(&self.this(Def { home, symbol }));
            ancestry.has_unknown_base || ancestry.ancestors.iter().any(|ancestor| ancestor.bound.def == base)
        })
    }
}
