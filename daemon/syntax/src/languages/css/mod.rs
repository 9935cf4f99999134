use super::Language;

/// The SCSS grammar reads the imports of CSS and Less too.
pub(super) const CSS: Language = Language {
    extensions: &["css", "scss", "less"],
    spellings: &[
        "*.scss",
        "_*.scss",
        "*.sass",
        "_*.sass",
        "*.less",
        "*.css",
        "*",
        "_*",
        "*/_index.scss",
        "*/index.scss",
    ],
    search_folders: &[""],
    unseen: "a page or a bundler's config can load it by name",
    ..Language::new("css", tree_sitter_scss::language, include_str!("query.scm"))
};
