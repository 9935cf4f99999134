//! The files through which a package is used from outside the repository.

use serde_json::Map;

use super::lookup::Pass;
use super::resolver::Resolver;
use crate::{FileId, Graph, paths};

impl Graph {
    /// The name of the package that has this file for an entry, unless that is private.
    pub(crate) fn published_as(&self, id: FileId) -> Option<&str> {
        let path = &self[id].path;
        let package = self.layout.packages.around(paths::parent(path)).next()?;
        let (_, manifest) = self.layout.manifests_of(path).next()?;
        let has_entry = !package.exports.0.is_null() || package.main.is_some() || package.types.is_some();
        let keys = package.exports.0.as_object().into_iter().flat_map(Map::keys);
        let mut subpaths = std::iter::once("").chain(keys.filter_map(|key| key.strip_prefix("./")));
        let mut resolver = Resolver::new(self, &self[id]);
        let leads_here = |subpath| {
            let entry = resolver.enter_package(package, subpath, Pass::Any);
            entry.or_else(|| resolver.unbuilt_entry(package, subpath)) == Some(id)
        };
        (has_entry && manifest.0["private"] != true && subpaths.any(leads_here)).then_some(package.name.as_deref()?)
    }
}
