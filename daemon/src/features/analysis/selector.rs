//! The `#symbol` or `:LINE` of a target, as it is typed.

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Selector<'t> {
    Whole,
    Line(u32),
    Symbol(&'t str),
}

impl<'t> Selector<'t> {
    /// Takes `:LINE:COLUMN` as compilers print it, and `#L12` as links have it.
    pub fn split(typed: &'t str) -> Option<(&'t str, Self)> {
        let numbered = |text: &'t str| text.rsplit_once(':').and_then(|(path, line)| Some((path, line.parse().ok()?)));
        if let Some((path, line)) = numbered(typed) {
            let (path, line) = numbered(path).unwrap_or((path, line));
            return Some((path, Self::Line(line)));
        }
        let name_start = typed.rfind('/').map_or(0, |slash| slash + 1);
        let (path, symbol) = typed.split_at(name_start + typed[name_start..].find('#')?);
        let line = symbol.strip_prefix("#L").and_then(|line| line.parse().ok());
        Some((path, line.map_or(Self::Symbol(&symbol[1..]), Self::Line)))
    }
}
