//! Finds the paths in a file's code, and the local names that shadow them.

use rustc_hash::FxHashMap;

use super::Source;
use super::capture_kind::{Binder, Zone};
use super::spans::{Span, SpanSet, SpanTree};

/// What a name refers to inside a scope.
#[derive(Clone, Copy)]
pub(super) enum Referent {
    Local,
    /// The index of an import statement inside the scope.
    Imported(usize),
}

/// Tracks which local names are in scope. Lookups must be made in source order.
pub(super) struct Locals<'s> {
    /// The names not yet in scope, each with the span where it is visible. The next one to start is last.
    upcoming: Vec<(Span, &'s str, Referent)>,
    visible: FxHashMap<&'s str, Vec<(u32, Referent)>>,
    /// The names that are bound outside every scope, and so belong to the module.
    pub globals: Vec<Span>,
    /// The spans where names are declared or bound, as opposed to used.
    pub binding: SpanSet,
}

impl<'s> Locals<'s> {
    pub fn new(source: &'s Source, scopes: &SpanTree) -> Self {
        let (captured, text) = (&source.captured, &*source.text);
        let (mut upcoming, mut globals) = (Vec::new(), Vec::new());
        let mut binding: Vec<_> = captured
            .declared
            .iter()
            .filter(|declared| Some(declared.name) != declared.extends[0])
            .map(|declared| declared.name)
            .collect();
        let mut holes = FxHashMap::<Span, Span>::default();
        for &hole in &captured.outside {
            if let Some(scope) = scopes.around(hole).find(|scope| *scope != hole) {
                let first = holes.entry(scope).or_insert(hole);
                *first = std::cmp::min_by_key(*first, hole, |span| span.start);
            }
        }
        let mut bind = |name: Span, binder, from| {
            binding.push(name);
            let visible = match (binder, scopes.around(name).next()) {
                (Binder::Nested(scope), _) | (Binder::Hoisted, Some(scope)) => scope,
                (Binder::Global, _) | (Binder::Hoisted, None) => return globals.push((name, binder)),
                (_, Some(scope)) => Span { start: from, end: scope.end },
                (_, None) => return,
            };
            let mut show = |span| upcoming.push((span, name.text(text), Referent::Local));
            match holes.get(&visible) {
                Some(hole) => {
                    show(Span { end: hole.start, ..visible });
                    show(Span { start: hole.end, ..visible });
                }
                None => show(visible),
            }
        };
        for &(span, binder, from) in &captured.binders {
            if binder != Binder::Pattern {
                bind(span, binder, from);
                continue;
            }
            let inside = &captured.names[captured.names.partition_point(|(name, _)| name.start < span.start)..];
            for &(name, _) in inside.iter().take_while(|(name, _)| name.end <= span.end) {
                let is_alone =
                    !text[..name.start as usize].ends_with("::") && !text[name.end as usize..].starts_with("::");
                if is_alone && !name.text(text).starts_with(char::is_uppercase) {
                    bind(name, binder, from);
                }
            }
        }
        for (at, statement) in captured.statements.iter().enumerate() {
            if let (Some(scope), Some(local)) = (scopes.around(statement.at).next(), &statement.local) {
                upcoming.push((scope, source.language.first_name(local), Referent::Imported(at)));
            }
        }
        upcoming.sort_by_key(|(visible, ..)| visible.order());
        upcoming.reverse();
        let top_level = &source.structure.top_level;
        let declarations = SpanSet::new(top_level.iter().map(|declaration| declaration.span).collect());
        let globals =
            globals.into_iter().filter(|&(name, binder)| binder == Binder::Global || !declarations.covers(name));
        let globals = globals.map(|(name, _)| name).collect();
        Self { upcoming, visible: FxHashMap::default(), globals, binding: SpanSet::new(binding) }
    }

    /// Returns what `name` refers to at the offset `at`, in the innermost scope that binds it.
    pub fn referents(&mut self, name: &str, at: u32) -> impl Iterator<Item = Referent> {
        /// The most bindings that are returned. A scope may assign a name many times, but rarely in different ways.
        const MAX_REFERENTS: usize = 8;
        while let Some((visible, name, referent)) = self.upcoming.pop_if(|(visible, ..)| visible.start <= at) {
            self.visible.entry(name).or_default().push((visible.end, referent));
        }
        let stack = self.visible.get_mut(name).map_or(&[][..], |stack| {
            while stack.pop_if(|(end, _)| *end <= at).is_some() {}
            stack
        });
        let innermost = stack.last().map(|(end, _)| *end);
        stack
            .iter()
            .rev()
            .take_while(move |(end, _)| Some(*end) == innermost)
            .map(|(_, referent)| *referent)
            .take(MAX_REFERENTS)
    }
}

/// Whether a name follows a member-access dot. The `b` in the range `a..b` or the format `{:.b$}` does not.
pub(super) fn follows_a_dot(text: &str, name: Span) -> bool {
    let (before, after) = (text.get(..name.start as usize), text.get(name.end as usize..));
    let (before, after) = (before.unwrap_or_default(), after.unwrap_or_default());
    before.ends_with('.') && !before.ends_with("..") && !after.starts_with('$')
}

/// Calls `found` for each path such as `a.b.c`, in source order, with its names, the span of its first name and its
/// whole span.
pub(super) fn each_path<'s>(source: &'s Source, mut found: impl FnMut(&[&'s str], Span, Span)) {
    let (captured, text, separator) = (&source.captured, &*source.text, source.language.separator);
    let (mut path, mut names) = (Vec::new(), captured.names.iter().copied().peekable());
    while let Some((first, can_start)) = names.next() {
        path.clear();
        path.push(first.text(text));
        let mut end = first.end;
        while let Some((next, _)) =
            names.next_if(|(next, _)| Span { start: end, end: next.start }.text(text).trim() == separator)
        {
            path.push(next.text(text));
            end = next.end;
        }
        // A name after `f().` or `Vec<T>::` is a member of an expression, so it does not start a path.
        let is_member = follows_a_dot(text, first) || Span { start: 0, end: first.start }.text(text).ends_with(">::");
        let is_ignored = captured.imports.covers(first)
            || captured[Zone::Ignore].covers(first) && !captured[Zone::Keep].covers(first);
        if can_start && !is_member && !is_ignored {
            found(&path, first, Span { start: first.start, end });
        }
    }
}
