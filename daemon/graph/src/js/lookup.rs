//! Finds the file for a path by trying extensions and index files, in the TypeScript compiler's order.

use super::documents::strings;
use super::resolver::Resolver;
use super::specifier::best_match;
use crate::linking::Probe;
use crate::{FileId, paths};

/// The kinds of file that one pass of resolution accepts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pass {
    TypeScript,
    Any,
    /// Any file that can be loaded at run time, which excludes declaration files.
    Runtime,
}

impl Pass {
    fn accepts(self, extension: &str) -> bool {
        match self {
            Self::TypeScript => extension.ends_with("ts") || extension == ".tsx",
            Self::Any => true,
            Self::Runtime => !extension.starts_with(".d."),
        }
    }
}

const USUAL: &[&str] = &[".ts", ".tsx", ".d.ts", ".js", ".jsx"];

/// Pairs the extensions that an import may have with the extensions that the compiler tries in their place.
const SUBSTITUTES: [(&[&str], &[&str]); 4] = [
    (&[".d.mts", ".mts", ".mjs"], &[".mts", ".d.mts", ".mjs"]),
    (&[".d.cts", ".cts", ".cjs"], &[".cts", ".d.cts", ".cjs"]),
    (&[".tsx", ".jsx"], &[".tsx", ".ts", ".d.ts", ".jsx", ".js"]),
    (&[".d.ts", ".ts", ".js"], USUAL),
];

/// The extensions that Node or a bundler tries, but the compiler does not.
const BUNDLED: [&str; 6] = [".json", ".mjs", ".mts", ".cjs", ".cts", ".vue"];

impl Resolver<'_> {
    pub fn exact(&mut self, path: &str) -> Option<FileId> {
        let real = if self.follows_symlinks { self.graph.real_path(path) } else { None };
        let path = real.as_deref().unwrap_or(path);
        let found = self.graph.find(path);
        if found.is_none() {
            self.probe(Probe::File(path));
        }
        found
    }

    fn with_extensions(&mut self, stem: &str, extensions: &[&str], pass: Pass) -> Option<FileId> {
        let suffixes = self.project.map_or(&[][..], |project| &project.module_suffixes);
        let mut candidate = String::with_capacity(stem.len() + 8);
        for extension in extensions.iter().filter(|extension| pass.accepts(extension)) {
            for suffix in suffixes.iter().map(String::as_str).chain(suffixes.is_empty().then_some("")) {
                candidate.clear();
                candidate.extend([stem, suffix, extension]);
                if let Some(found) = self.exact(&candidate) {
                    return Some(found);
                }
            }
        }
        None
    }

    /// Resolves a path that has an extension, which may be that of the compiled file: `a.js` finds `a.ts`.
    pub fn as_written(&mut self, path: &str, pass: Pass) -> Option<FileId> {
        for (written, tried) in SUBSTITUTES {
            if let Some((stem, written)) =
                written.iter().find_map(|extension| Some((path.strip_suffix(extension)?, extension)))
            {
                let names_source = written.contains("ts") && pass.accepts(written);
                return names_source
                    .then(|| self.exact(path))
                    .flatten()
                    .or_else(|| self.with_extensions(stem, tried, pass));
            }
        }
        let extension = paths::name(path).rsplit_once(['.']).map(|parts| parts.1)?;
        self.with_extensions(&path[..path.len() - extension.len() - 1], &[&format!(".d.{extension}.ts")], pass)
    }

    pub fn file(&mut self, path: &str, pass: Pass) -> Option<FileId> {
        self.as_written(path, pass).or_else(|| self.with_extensions(path, USUAL, pass))
    }

    pub fn folder(&mut self, dir: &str, pass: Pass) -> Option<FileId> {
        if let Some(package) = self.graph.layout.packages.by_dir.get(dir) {
            let types = package.types.as_ref().filter(|_| pass != Pass::Runtime);
            for entry in types.into_iter().chain(&package.main) {
                let found = self.versioned_types(dir, entry.trim_start_matches("./"), pass).or_else(|| {
                    let entry = paths::join(dir, entry)?;
                    self.file(&entry, pass).or_else(|| self.index(&entry, pass))
                });
                if found.is_some() {
                    return found;
                }
            }
        }
        self.index(dir, pass)
    }

    fn index(&mut self, dir: &str, pass: Pass) -> Option<FileId> {
        self.with_extensions(&paths::child(dir, "index"), USUAL, pass)
    }

    pub fn file_or_folder(&mut self, path: &str, pass: Pass) -> Option<FileId> {
        self.file(path, pass).or_else(|| self.folder(path, pass))
    }

    /// Resolves a subpath through `typesVersions`, using the first version range that has no upper limit.
    pub fn versioned_types(&mut self, dir: &str, subpath: &str, pass: Pass) -> Option<FileId> {
        let ranges = self.graph.layout.packages.by_dir.get(dir)?.types_versions.as_object()?;
        let (_, table) = ranges.iter().find(|(range, _)| !range.contains('<') && pass != Pass::Runtime)?;
        let (targets, star) = best_match(table.as_object()?.iter(), subpath)?;
        strings(targets).find_map(|target| {
            let path = paths::join(dir, &target.replacen('*', star, 1))?;
            self.file(&path, pass).or_else(|| self.index(&path, pass))
        })
    }

    /// Resolves what only a runtime or bundler can: assets, and files with other extensions.
    pub fn bundled(&mut self, path: &str) -> Option<FileId> {
        self.exact(path)
            .or_else(|| self.with_extensions(path, &BUNDLED, Pass::Any))
            .or_else(|| self.with_extensions(&paths::child(path, "index"), &BUNDLED, Pass::Any))
    }

    /// Finds React Native's platform files, such as `a.ios.ts` and `a.android.ts` for `./a`.
    pub fn platform_variants(&mut self, path: &str) -> Vec<FileId> {
        let platforms = ["native", "ios", "android", "web"];
        let stems = [path.to_owned(), paths::child(path, "index")];
        let variants = stems.iter().flat_map(|stem| platforms.map(|platform| format!("{stem}.{platform}")));
        variants.filter_map(|stem| self.with_extensions(&stem, USUAL, Pass::Runtime)).collect()
    }
}
