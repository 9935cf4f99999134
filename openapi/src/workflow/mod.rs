//! Plans, drift, gates, tasks and the next step.

/// An enum whose variants have one spelling, in JSON and in text.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:tt,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
        pub enum $name {
            $($(#[$variant_doc])* #[serde(rename = $word)] $variant,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        /// In any letter case, with `-`, `_` or a space between words.
        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(typed: &str) -> Result<Self, String> {
                let plain = |word: &str| word.trim().to_lowercase().replace(['_', ' '], "-");
                let found = Self::ALL.iter().find(|it| plain(it.as_str()) == plain(typed));
                found.copied().ok_or_else(|| format!("use one of {}", [$($word),*].join(", ")))
            }
        }
    };
}

mod drift;
mod gates;
mod handoff;
mod next;
mod plan;
mod render;
mod task;

pub use drift::*;
pub use gates::*;
pub use handoff::*;
pub use next::*;
pub use plan::*;
pub use task::*;

/// The first digits of a commit's id.
pub fn short(commit: &str) -> &str {
    commit.get(..7).unwrap_or(commit)
}
