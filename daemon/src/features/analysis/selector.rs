//! Parses the `#symbol` or `:LINE` at the end of a target.

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Selector<'t> {
    Whole,
    Line(u32),
    Symbol(&'t str),
}

impl<'t> Selector<'t> {
    /// Splits a target into its path and selector. It also accepts a compiler's `:LINE:COLUMN` and a link's `#L12`.
    pub fn split(input: &'t str) -> Option<(&'t str, Self)> {
        let numbered = |text: &'t str| text.rsplit_once(':').and_then(|(path, line)| Some((path, line.parse().ok()?)));
        if let Some((path, line)) = numbered(input) {
            let (path, line) = numbered(path).unwrap_or((path, line));
            return Some((path, Self::Line(line)));
        }
        let name_start = input.rfind('/').map_or(0, |slash| slash + 1);
        let (path, symbol) = input.split_at(name_start + input[name_start..].find('#')?);
        let line = symbol.strip_prefix("#L").and_then(|line| line.parse().ok());
        Some((path, line.map_or(Self::Symbol(&symbol[1..]), Self::Line)))
    }
}
