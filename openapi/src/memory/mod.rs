//! Lessons, concepts, notes, context and instructions.

mod concepts;
mod context;
mod instructions;
mod lessons;

use serde::{Deserialize, Serialize};
use utoipa::IntoParams;

pub use self::concepts::*;
pub use self::context::*;
pub use self::instructions::*;
pub use self::lessons::*;
pub use crate::words::Word;

#[derive(Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct IdQuery {
    pub id: String,
}

/// A search for lessons or concepts. With neither field, it searches by the files of the current change.
#[derive(Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct SearchQuery {
    /// Words to look for.
    pub text: Option<String>,
    /// Files, folders or globs, separated by commas.
    pub files: Option<String>,
}

/// `text` with each run of white space as one space.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
