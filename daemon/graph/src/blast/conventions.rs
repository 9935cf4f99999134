//! Recognises the files that a framework or tool loads by their path, without any import.

use nexus_syntax::{Dialect, FileClass};
use rustc_hash::FxHashMap;

use crate::testing::{Role, is_runner_config};
use crate::{FileId, Graph, paths};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Convention {
    /// The file is an entry point, such as a route or a script. No code imports it, but its path and exports matter.
    EntryPoint(Option<&'static str>),
    /// The file affects others that do not import it, as a layout or a config does.
    Applied(Option<&'static str>),
    /// Any file can use this file's exports without an import.
    AutoImported(&'static str),
}

/// The path conventions of one framework. Patterns are relative to the project's folder, or to one of `sources`.
struct Framework {
    name: &'static str,
    package: &'static str,
    /// The first word of the framework's config file, such as `nuxt` for `nuxt.config.ts`.
    config: &'static str,
    sources: &'static [&'static str],
    auto_imported: &'static [&'static str],
    applied: &'static [&'static str],
    entry_points: &'static [&'static str],
}

const REMIX: Framework = Framework {
    name: "Remix",
    package: "@remix-run/dev",
    config: "remix",
    sources: &[],
    auto_imported: &[],
    applied: &["app/{root,routes,entry.client,entry.server}.*"],
    entry_points: &["app/routes/**"],
};

static FRAMEWORKS: [Framework; 7] = [
    Framework {
        name: "Nuxt",
        package: "nuxt",
        config: "nuxt",
        sources: &["app", "src"],
        auto_imported: &["{components,composables,utils,stores}/**", "server/utils/**", "shared/{utils,types}/**"],
        applied: &["{app,error}.vue", "{layouts,middleware,plugins,modules}/**", "server/{middleware,plugins}/**"],
        entry_points: &["pages/**", "server/{api,routes,tasks}/**"],
    },
    Framework {
        name: "Next.js",
        package: "next",
        config: "next",
        sources: &["src"],
        auto_imported: &[],
        applied: &[
            "{middleware,proxy,instrumentation,instrumentation-client,mdx-components}.*",
            "app/**/{layout,template,loading,error,global-error,not-found,default}.*",
            "pages/{_app,_document,_error}.*",
        ],
        entry_points: &["app/**/{page,route,sitemap,robots,manifest,icon,opengraph-image,twitter-image}.*", "pages/**"],
    },
    Framework {
        name: "SvelteKit",
        package: "@sveltejs/kit",
        config: "svelte",
        sources: &["src"],
        auto_imported: &[],
        applied: &["{hooks,service-worker,instrumentation.server}.*", "params/*", "routes/**/{+layout,+error}*"],
        entry_points: &["routes/**/+*"],
    },
    Framework {
        name: "Astro",
        package: "astro",
        config: "astro",
        sources: &["src"],
        auto_imported: &[],
        applied: &["middleware.*", "{middleware,actions}/index.*", "content/config.*"],
        entry_points: &["pages/**"],
    },
    Framework {
        name: "Expo Router",
        package: "expo-router",
        config: "expo-router",
        sources: &["src"],
        auto_imported: &[],
        applied: &["app/**/_layout.*"],
        entry_points: &["app/**"],
    },
    REMIX,
    Framework { name: "React Router", package: "@react-router/dev", config: "react-router", ..REMIX },
];

impl Framework {
    fn convention_of(&self, inside: &str) -> Option<Convention> {
        let paths = || self.sources.iter().filter_map(|folder| paths::below(inside, folder)).chain([inside]);
        let kinds = [
            (self.auto_imported, Convention::AutoImported(self.name)),
            (self.applied, Convention::Applied(Some(self.name))),
            (self.entry_points, Convention::EntryPoint(Some(self.name))),
        ];
        let fits = |pattern: &&str| paths().any(|path| fast_glob::glob_match(pattern, path));
        kinds.into_iter().find(|(patterns, _)| patterns.iter().any(fits)).map(|(_, convention)| convention)
    }
}

/// Finds the convention that applies to a file. It caches the frameworks of each folder for one query.
pub(super) struct Conventions<'g> {
    graph: &'g Graph,
    projects: FxHashMap<&'g str, Vec<&'static Framework>>,
}

impl<'g> Conventions<'g> {
    pub fn new(graph: &'g Graph) -> Self {
        Self { graph, projects: FxHashMap::default() }
    }

    pub fn of(&mut self, id: FileId) -> Option<Convention> {
        let (graph, file) = (self.graph, &self.graph[id]);
        if file.language.is_some() || file.role != Role::Code || FileClass::of(&file.path) != FileClass::Source {
            return None;
        }
        let by_framework = paths::ancestors(paths::parent(&file.path)).find_map(|dir| {
            let inside = paths::below(&file.path, dir)?;
            self.frameworks_at(dir).iter().find_map(|framework| framework.convention_of(inside))
        });
        let is_script =
            matches!(Dialect::of(&file.path), Some(Dialect::JavaScript | Dialect::TypeScript | Dialect::Tsx));
        let exports_nothing =
            file.facts().flaw.is_none() && file.facts().exports.is_empty() && file.facts().star_exports.is_empty();
        match by_framework {
            Some(convention) => Some(convention),
            None if !is_script || graph.importers(id).any(|importer| graph[importer].role == Role::Code) => None,
            // A test runner's config is no uncertainty, because we know which tests it applies to.
            None if is_runner_config(&file.path) && !paths::name(&file.path).starts_with("vite.") => None,
            None if is_tool_config(&file.path) => Some(Convention::Applied(None)),
            None => (exports_nothing && graph.importers(id).len() == 0).then_some(Convention::EntryPoint(None)),
        }
    }

    fn frameworks_at(&mut self, dir: &'g str) -> &[&'static Framework] {
        let graph = self.graph;
        self.projects.entry(dir).or_insert_with(|| {
            let manifest = graph.layout.manifest_at(dir);
            let is_used = |framework: &&Framework| {
                manifest.is_some_and(|manifest| manifest.depends_on(framework.package))
                    || graph.has_config(dir, framework.config)
            };
            FRAMEWORKS.iter().filter(is_used).collect()
        })
    }
}

/// Whether a file is named like a tool's config, such as `next.config.js`, `karma.conf.js`, `.eslintrc.cjs`,
/// `gatsby-node.js` or `.storybook/main.ts`.
fn is_tool_config(path: &str) -> bool {
    let name = paths::name(path);
    name.contains(".config.")
        || name.contains(".conf.")
        || name.starts_with('.')
        || name.starts_with("gatsby-")
        || paths::name(paths::parent(path)) == ".storybook"
}
