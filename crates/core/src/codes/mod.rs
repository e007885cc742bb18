//! Finding codes. `list.rs` holds them all.

mod list;

pub use list::Code;

use crate::text;

/// On an object, it lists the codes of the findings to accept.
pub const ALLOW_ANNOTATION: &str = "plimsoll.dev/allow";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Legal, and probably unmeant.
    Warning,
    /// Will be refused, or will lose capacity.
    Error,
}

impl std::fmt::Display for Severity {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if *self == Self::Error { "error" } else { "warning" })
    }
}

macro_rules! codes {
    ($($(#[doc = $page:literal])+ $variant:ident = $severity:ident $name:literal,)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
        pub enum Code {
            $($(#[doc = $page])+ #[serde(rename = $name)] $variant,)+
        }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)+ }
            }

            pub fn severity(self) -> Severity {
                match self { $(Self::$variant => Severity::$severity,)+ }
            }

            pub(super) fn page_lines(self) -> &'static [&'static str] {
                match self { $(Self::$variant => &[$($page),+],)+ }
            }
        }
    };
}

use codes;

impl Code {
    pub fn summary(self) -> &'static str {
        self.page_lines()[0].trim()
    }

    /// In Markdown.
    pub fn page(self) -> String {
        self.page_lines().iter().flat_map(|line| [line.strip_prefix(' ').unwrap_or(line), "\n"]).collect()
    }
}

impl std::fmt::Display for Code {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

impl std::str::FromStr for Code {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL.iter().copied().find(|code| code.name() == name).ok_or_else(|| {
            let help = match text::closest(name, Self::ALL.iter().map(|code| code.name())) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => "`plimsoll explain` lists them all".into(),
            };
            format!("no finding has the code `{}`: {help}", text::shortened(name))
        })
    }
}
