//! Resolves Nuxt's path aliases. They are built in here, because the configs that define them are generated and
//! ignored.

use super::lookup::Pass;
use super::resolver::Resolver;
use crate::linking::Probe;
use crate::{FileId, paths};

const SOURCE_FOLDERS: &[&str] = &["app", "", "src"];
const ALIASES: [(&str, &[&str]); 6] = [
    ("~", SOURCE_FOLDERS),
    ("@", SOURCE_FOLDERS),
    ("~~", &[""]),
    ("@@", &[""]),
    ("#shared", &["shared"]),
    ("#server", &["server"]),
];
const GENERATED_MODULES: [&str; 5] = ["#app", "#build", "#components", "#imports", "#vue-router"];

impl<'g> Resolver<'g> {
    pub fn nuxt_alias(&mut self, specifier: &str) -> Option<FileId> {
        let (inside, folders) =
            ALIASES.iter().find_map(|(alias, folders)| Some((paths::below(specifier, alias)?, folders)))?;
        let root = self.nuxt_root()?;
        let mut candidates = folders.iter().filter_map(|folder| paths::join(root, &format!("{folder}/{inside}")));
        candidates.find_map(|path| self.file_or_folder(&path, Pass::Any).or_else(|| self.bundled(&path)))
    }

    pub fn is_generated_by_nuxt(&mut self, specifier: &str) -> bool {
        GENERATED_MODULES.iter().any(|module| paths::below(specifier, module).is_some()) && self.nuxt_root().is_some()
    }

    fn nuxt_root(&mut self) -> Option<&'g str> {
        paths::ancestors(self.dir).find(|dir| {
            // No edge leads to the config, so a probe is needed to relink the importer when the config is removed.
            self.probe(Probe::File(&paths::child(dir, "nuxt.config")));
            self.graph.has_config(dir, "nuxt")
        })
    }
}
