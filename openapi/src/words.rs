//! Enums whose values are fixed words, the same on the wire, on the command line and in files.

pub trait Word: Copy + Send + Sync + 'static {
    const ALL: &[Self];

    fn as_str(self) -> &'static str;

    /// Parses a value, ignoring letter case, `-`, `_` and spaces.
    fn parse(text: &str) -> Option<Self> {
        let letters = |text: &str| text.replace(['-', '_', ' '], "").to_lowercase();
        let wanted = letters(text);
        Self::ALL.iter().copied().find(|word| letters(word.as_str()) == wanted)
    }
}

/// Defines an enum whose variants each have one spelling, used in both JSON and text.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:tt),+ $(,)? }) => {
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

        impl crate::words::Word for $name {
            const ALL: &[Self] = Self::ALL;

            fn as_str(self) -> &'static str {
                self.as_str()
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(typed: &str) -> Result<Self, String> {
                crate::words::Word::parse(typed).ok_or_else(|| format!("use one of {}", [$($word),*].join(", ")))
            }
        }
    };
}
