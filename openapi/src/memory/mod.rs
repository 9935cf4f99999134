//! Lessons, concepts, notes, context and instructions.

/// An enum whose values are fixed words, the same on the wire, on the command line and in files.
macro_rules! words {
    ($(#[$meta:meta])* $name:ident { $($(#[$value_meta:meta])* $value:ident = $word:tt),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
        pub enum $name {
            $($(#[$value_meta])* #[serde(rename = $word)] $value),+
        }

        impl super::Word for $name {
            const ALL: &[Self] = &[$(Self::$value),+];

            fn as_str(self) -> &'static str {
                match self {
                    $(Self::$value => $word),+
                }
            }
        }
    };
}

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

pub trait Word: Copy + Send + Sync + 'static {
    const ALL: &[Self];

    fn as_str(self) -> &'static str;

    /// Neither case nor the choice of `-`, `_` or a space matters.
    fn parse(text: &str) -> Option<Self> {
        let letters = |text: &str| text.replace(['-', '_', ' '], "").to_lowercase();
        let wanted = letters(text);
        Self::ALL.iter().copied().find(|word| letters(word.as_str()) == wanted)
    }
}

#[derive(Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct IdQuery {
    pub id: String,
}

/// With neither field, the files of the present change are asked about.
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
