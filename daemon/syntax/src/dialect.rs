//! Decides from a file's name how to parse the file and what it is for.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::{Language, LanguageId};

/// The grammar by which a file is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    JavaScript,
    TypeScript,
    Tsx,
    TypeDeclarations,
    /// A Vue, Svelte or Astro file, which has scripts inside markup.
    Component,
    Mdx,
    /// A JSON file that can hold a test runner's settings, such as `package.json`.
    JsonConfig,
    /// An `index.html`, which starts an application. Other HTML files are not read, because a repository can hold
    /// thousands of generated pages.
    Page,
    /// A language other than JS/TS, which is read with tree-sitter and a query file.
    TreeSitter(LanguageId),
}

impl Dialect {
    pub fn of(path: &str) -> Option<Self> {
        let (stem, extension) = split_name(path);
        Some(match extension {
            "ts" | "mts" | "cts" if stem.ends_with(".d") || stem.contains(".d.") => Self::TypeDeclarations,
            "ts" | "mts" | "cts" => Self::TypeScript,
            "tsx" => Self::Tsx,
            // Projects commit Yarn itself and its `.pnp.cjs`. These are megabytes of code that import no project file.
            "js" | "cjs" if stem == ".pnp" || stem.starts_with("yarn-") && path.contains(".yarn/releases/") => {
                return None;
            }
            "js" | "jsx" | "mjs" | "cjs" => Self::JavaScript,
            "vue" | "svelte" | "astro" => Self::Component,
            "mdx" => Self::Mdx,
            "json" if matches!(stem, "package" | "jest.config" | ".jestconfig") || stem.starts_with("jest-") => {
                Self::JsonConfig
            }
            "html" if stem == "index" => Self::Page,
            _ => Self::TreeSitter(LanguageId::of_extension(extension)?),
        })
    }

    /// Returns a number that identifies the dialect in a cache key.
    pub fn id(self) -> u64 {
        FxBuildHasher.hash_one(self)
    }

    /// Whether the whole file is code, so that its declarations and exports are known.
    pub fn is_script(self) -> bool {
        self == Self::JavaScript || self.is_typescript() || self.language().is_some_and(|language| language.is_exact)
    }

    pub fn language(self) -> Option<&'static Language> {
        let Self::TreeSitter(id) = self else { return None };
        Some(id.language())
    }

    pub fn is_typescript(self) -> bool {
        matches!(self, Self::TypeScript | Self::Tsx | Self::TypeDeclarations)
    }
}

/// What a file is for. This decides whether a file that nothing imports can still affect a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileClass {
    /// Code in a language that Nexus analyses.
    Source,
    /// Code in a language that is not analysed.
    ForeignCode,
    /// A file that does not affect how a program behaves: prose, images, fonts, and settings for git or editors.
    Inert,
    /// Data and settings, which any program may open by name.
    Data,
}

const INERT_EXTENSIONS: &str = "md markdown rst adoc png jpg jpeg gif webp avif ico bmp svg pdf woff woff2 ttf otf eot \
    mp3 mp4 webm wav ogg gitignore gitattributes gitkeep editorconfig mailmap nexusignore";
/// The extensions of programming languages that are not analysed. Any other unknown extension counts as data.
const FOREIGN_EXTENSIONS: &str = "ada adb asm bat cbl clj cljc cljs cmake coffee cr cu d dart elm erl ex exs f f90 fs fsx gd \
    gleam glsl gradle groovy hrl hs hx jl lisp lua m ml mli mm nim nix pas pl pm ps1 purs pxd pyx r re res rkt s sc scala scm \
    sol sv tcl tf v vb vhd vim wgsl zig";
const INERT_NAMES: &str = "LICENSE LICENCE COPYING NOTICE README CHANGELOG AUTHORS CONTRIBUTORS CODEOWNERS";

impl FileClass {
    pub fn of(path: &str) -> Self {
        let (stem, extension) = split_name(path);
        let listed = |list: &str, word: &str| list.split([' ']).any(|known| known.eq_ignore_ascii_case(word));
        match Dialect::of(path) {
            Some(Dialect::JsonConfig | Dialect::Page) => Self::Data,
            Some(_) => Self::Source,
            None if listed(INERT_EXTENSIONS, extension) => Self::Inert,
            None if matches!(extension, "" | "txt") && listed(INERT_NAMES, stem) => Self::Inert,
            None if listed(FOREIGN_EXTENSIONS, extension) => Self::ForeignCode,
            None if matches!(language_of(path), "json" | "config" | "unknown") => Self::Data,
            None => Self::ForeignCode,
        }
    }
}

/// Returns the language name that `graph.json` gives as a file's `lang`.
pub fn language_of(path: &str) -> &'static str {
    match split_name(path).1 {
        "ts" | "tsx" | "mts" | "cts" => "typescript",
        "js" | "jsx" | "mjs" | "cjs" => "javascript",
        "vue" => "vue",
        "svelte" => "svelte",
        "astro" => "astro",
        "sass" => "css",
        "md" | "mdx" => "markdown",
        "json" => "json",
        "toml" | "yaml" | "yml" => "config",
        other => LanguageId::of_extension(other).map_or("unknown", |id| id.language().name),
    }
}

fn split_name(path: &str) -> (&str, &str) {
    let name = path.rsplit(['/']).next().unwrap_or(path);
    name.rsplit_once(['.']).unwrap_or((name, ""))
}
