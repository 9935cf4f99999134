//! Reads JS/TS manifests and configs, and records which paths were requested.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

use crate::{Files, Graph, Path};

/// The deepest nesting accepted in a config. jsonc-parser recurses, so deeper input could overflow the stack.
const MAX_NESTING: usize = 200;

pub(super) struct Document {
    pub value: Result<Value, String>,
    pub hash: u128,
}

/// Parsed documents by path. `None` marks a path that was requested and does not exist.
pub(super) type Documents = BTreeMap<Path, Option<Arc<Document>>>;

pub(super) struct Reader<'r> {
    pub graph: &'r Graph,
    pub files: &'r dyn Files,
    /// Documents that have not changed since they were last read.
    pub unchanged: Documents,
    pub requested: Documents,
}

impl Reader<'_> {
    pub fn read(&mut self, path: &str) -> Option<Arc<Document>> {
        if let Some(known) = self.requested.get(path) {
            return known.clone();
        }
        let document_of = |value, identity: &[u8]| {
            Arc::new(Document { value, hash: xxh3_128_with_seed(identity, xxh3_64(path.as_bytes())) })
        };
        let document = match self.graph.symlinks.get(path) {
            Some(target) => {
                // Insert a placeholder first, so that a loop of links ends.
                self.requested.insert(path.into(), None);
                self.read(target).map(|real| document_of(real.value.clone(), &real.hash.to_le_bytes()))
            }
            None => self.unchanged.remove(path).unwrap_or_else(|| {
                self.graph.find(path).map(|_| match self.files.read(path) {
                    Some(bytes) => document_of(parse_document(path, &bytes), &bytes),
                    None => document_of(Err("it is too large, or could not be read".into()), &[0xff]),
                })
            }),
        };
        self.requested.insert(path.into(), document.clone());
        document
    }
}

pub(crate) fn parse_document(path: &str, bytes: &[u8]) -> Result<Value, String> {
    let text = nexus_syntax::decode(bytes);
    let mut depth = 0usize;
    for byte in text.bytes() {
        match byte {
            b'{' | b'[' if depth == MAX_NESTING => return Err("it is nested too deeply".into()),
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    if path.ends_with(".yaml") {
        yaml_serde::from_str(&text).map_err(|error| error.to_string())
    } else {
        jsonc_parser::parse_to_serde_value(&text, &jsonc_parser::ParseOptions::default())
            .map_err(|error| error.to_string())
    }
}

/// Returns the strings in a JSON value that is either one string or a list.
pub(crate) fn strings(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str)
}
