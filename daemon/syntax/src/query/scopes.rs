//! Finds the paths that a file mentions, and what in the file hides each of them.

use rustc_hash::FxHashMap;

use super::Source;
use super::captures::{Binder, Zone};
use super::marks::{Cover, Span};

/// Spans that nest or lie apart.
pub(super) struct Nest {
    spans: Vec<Span>,
    parents: Vec<Option<usize>>,
}

impl Nest {
    /// `spans` must be in [`Span::order`].
    pub fn new(spans: Vec<Span>) -> Self {
        let mut parents: Vec<Option<usize>> = Vec::with_capacity(spans.len());
        for (at, span) in spans.iter().enumerate() {
            let mut earlier = std::iter::successors(at.checked_sub(1), |&it| parents[it]);
            let parent = earlier.find(|&it| spans[it].contains(*span));
            parents.push(parent);
        }
        Self { spans, parents }
    }

    /// The positions of the spans that hold `inner`, innermost first.
    pub fn positions(&self, inner: Span) -> impl Iterator<Item = usize> {
        let last = self.spans.partition_point(|span| span.start <= inner.start).checked_sub(1);
        std::iter::successors(last, |&at| self.parents[at]).filter(move |&at| self.spans[at].contains(inner))
    }

    pub fn around(&self, inner: Span) -> impl Iterator<Item = Span> {
        self.positions(inner).map(|at| self.spans[at])
    }
}

/// What a name stands for inside some scope.
#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Local,
    /// A position in the statements.
    Imported(usize),
}

/// The names that are in scope, for a reader who only moves forwards.
pub(super) struct Locals<'s> {
    /// Where each is visible; the next to start comes last.
    coming: Vec<(Span, &'s str, Meaning)>,
    visible: FxHashMap<&'s str, Vec<(u32, Meaning)>>,
    /// Names that are bound outside every scope, and so belong to the module.
    pub globals: Vec<Span>,
    /// The names that do the binding, which are no uses.
    pub binding: Cover,
}

impl<'s> Locals<'s> {
    pub fn new(source: &'s Source, scopes: &Nest) -> Self {
        let (marks, text) = (&source.marks, &*source.text);
        let (mut coming, mut globals) = (Vec::new(), Vec::new());
        let mut binding: Vec<_> =
            marks.declared.iter().filter(|it| Some(it.name) != it.extends[0]).map(|it| it.name).collect();
        let mut holes = FxHashMap::<Span, Span>::default();
        for &hole in &marks.outside {
            if let Some(scope) = scopes.around(hole).find(|scope| *scope != hole) {
                let first = holes.entry(scope).or_insert(hole);
                *first = std::cmp::min_by_key(*first, hole, |it| it.start);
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
            let mut show = |span| coming.push((span, name.text(text), Meaning::Local));
            match holes.get(&visible) {
                Some(hole) => {
                    show(Span { end: hole.start, ..visible });
                    show(Span { start: hole.end, ..visible });
                }
                None => show(visible),
            }
        };
        for &(span, binder, from) in &marks.binders {
            if binder != Binder::Pattern {
                bind(span, binder, from);
                continue;
            }
            let inside = &marks.names[marks.names.partition_point(|(name, _)| name.start < span.start)..];
            for &(name, _) in inside.iter().take_while(|(name, _)| name.end <= span.end) {
                let is_alone =
                    !text[..name.start as usize].ends_with("::") && !text[name.end as usize..].starts_with("::");
                if is_alone && !name.text(text).starts_with(char::is_uppercase) {
                    bind(name, binder, from);
                }
            }
        }
        for (at, statement) in marks.statements.iter().enumerate() {
            if let (Some(scope), Some(local)) = (scopes.around(statement.at).next(), &statement.local) {
                coming.push((scope, source.language.first_name(local), Meaning::Imported(at)));
            }
        }
        coming.sort_by_key(|(visible, ..)| visible.order());
        coming.reverse();
        let parts = &source.structure.parts;
        let declarations = Cover::new(parts.iter().map(|part| part.span).collect());
        let globals =
            globals.into_iter().filter(|&(name, binder)| binder == Binder::Global || !declarations.holds(name));
        let globals = globals.map(|(name, _)| name).collect();
        Self { coming, visible: FxHashMap::default(), globals, binding: Cover::new(binding) }
    }

    /// What `name` means at `at`, from the innermost scope that has it.
    pub fn meanings(&mut self, name: &str, at: u32) -> impl Iterator<Item = Meaning> {
        /// A scope binds a name in few ways that matter, however often it assigns it.
        const MAX_MEANINGS: usize = 8;
        while let Some((visible, name, meaning)) = self.coming.pop_if(|(visible, ..)| visible.start <= at) {
            self.visible.entry(name).or_default().push((visible.end, meaning));
        }
        let stack = self.visible.get_mut(name).map_or(&[][..], |stack| {
            while stack.pop_if(|(end, _)| *end <= at).is_some() {}
            stack
        });
        let innermost = stack.last().map(|(end, _)| *end);
        stack.iter().rev().take_while(move |(end, _)| Some(*end) == innermost).map(|(_, it)| *it).take(MAX_MEANINGS)
    }
}

/// Neither `a..b` nor the precision in `{:.b$}` does.
pub(super) fn follows_a_dot(text: &str, name: Span) -> bool {
    let (before, after) = (text.get(..name.start as usize), text.get(name.end as usize..));
    let (before, after) = (before.unwrap_or_default(), after.unwrap_or_default());
    before.ends_with('.') && !before.ends_with("..") && !after.starts_with('$')
}

/// Calls `found`, in order, with each path such as `a.b.c`, the span of its first name, and its own.
pub(super) fn each_path<'s>(source: &'s Source, mut found: impl FnMut(&[&'s str], Span, Span)) {
    let (marks, text, separator) = (&source.marks, &*source.text, source.language.separator);
    let (mut path, mut names) = (Vec::new(), marks.names.iter().copied().peekable());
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
        // What follows a dot or `Vec<T>::` is a member of something that has no name here.
        let is_member = follows_a_dot(text, first) || Span { start: 0, end: first.start }.text(text).ends_with(">::");
        let is_ignored =
            marks.imports.holds(first) || marks[Zone::Ignore].holds(first) && !marks[Zone::Keep].holds(first);
        if can_start && !is_member && !is_ignored {
            found(&path, first, Span { start: first.start, end });
        }
    }
}
