//! Reads the Cargo features that `#[cfg(..)]` attributes require.

use crate::Name;

/// Returns features that satisfy the `cfg` attributes in a text. It skips `not(..)`, and takes one feature from each
/// `any(..)`.
pub(super) fn features(attributes: &str) -> Vec<Name> {
    let plain: String = attributes.split_whitespace().collect();
    // Each open bracket records whether it needs no more features, and whether it is an `any(..)`.
    let (mut features, mut open) = (Vec::new(), Vec::<(bool, bool)>::new());
    for piece in plain.split_inclusive(['(', ')', ',']) {
        let word = piece.trim_end_matches(['(', ')', ',']);
        let is_met = open.last().is_none_or(|(is_met, _)| *is_met);
        if piece.ends_with('(') {
            let is_wanted = if open.is_empty() { word.ends_with("[cfg") } else { !is_met && word != "not" };
            open.push((!is_wanted, word == "any"));
            continue;
        }
        let feature = word.strip_prefix("feature=").filter(|_| !is_met);
        features.extend(feature.map(|quoted| quoted.trim_matches('"').into()));
        if let Some((is_met, true)) = open.last_mut() {
            *is_met |= feature.is_some() || word == "test";
        }
        if piece.ends_with(')') {
            open.pop();
        }
    }
    features
}
