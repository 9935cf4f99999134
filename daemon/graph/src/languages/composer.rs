//! Resolves PHP class names by Composer's PSR-4 autoloading rules.

use serde_json::Value;

use super::manifests::{Manifest, entries};
use super::search::Search;
use crate::js::strings;
use crate::{FileId, paths};

/// Returns each PSR-4 namespace prefix with its folder.
pub(super) fn psr4(composer: &Value) -> Vec<(String, String)> {
    let prefixes = ["autoload", "autoload-dev"].into_iter().flat_map(|table| entries(&composer[table]["psr-4"]));
    prefixes.flat_map(|(prefix, dirs)| strings(dirs).map(|dir| (prefix.clone(), dir.to_owned()))).collect()
}

/// Returns the file that the autoloader would load for the class `name`.
pub(super) fn autoloaded(search: &mut Search, name: &str) -> Option<FileId> {
    let (dir, Some(Manifest::Composer(prefixes))) =
        search.graph.manifests.around(search.dir, "composer.json").next()?
    else {
        return None;
    };
    prefixes.iter().find_map(|(prefix, folder)| {
        let rest = name.strip_prefix(prefix.as_str())?.replace('\\', "/");
        search.find(&paths::join(dir, &format!("{folder}/{rest}.php"))?)
    })
}
