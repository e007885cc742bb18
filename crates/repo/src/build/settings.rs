//! What the user allows a build to do.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use plimsoll_base::Error;

#[derive(Clone, Debug)]
pub struct BuildSettings {
    /// Nothing reaches the network.
    pub offline: bool,
    /// Programs that the repository names may run.
    pub allow_exec: bool,
    /// For each run of a program.
    pub timeout: Duration,
    /// `None` keeps nothing between runs.
    pub cache: Option<PathBuf>,
    /// That of the live server. A Project's own outranks it.
    pub kube_version: Option<plimsoll_base::KubeVersion>,
}

impl Default for BuildSettings {
    fn default() -> Self {
        Self {
            kube_version: None,
            offline: false,
            allow_exec: false,
            timeout: Duration::from_mins(2),
            cache: None,
        }
    }
}

impl BuildSettings {
    /// With the user's cache folder, `PLIMSOLL_CACHE_DIR` and `PLIMSOLL_BUILD_TIMEOUT`.
    pub fn from_environment() -> Result<Self, Error> {
        let set = |name| env::var_os(name).filter(|value| !value.is_empty());
        let users =
            set("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
        let cache =
            set("PLIMSOLL_CACHE_DIR").map(PathBuf::from).or(users.map(|folder| folder.join("plimsoll")));
        let mut settings = Self { cache, ..Self::default() };
        if let Some(given) = set("PLIMSOLL_BUILD_TIMEOUT") {
            let seconds = given.to_str().and_then(|text| text.trim_end_matches('s').parse::<u32>().ok());
            let seconds = seconds.filter(|seconds| *seconds > 0).ok_or_else(|| {
                let message = format!("PLIMSOLL_BUILD_TIMEOUT is `{}`", given.display());
                Error::new(message, "set it to a number of seconds, such as 300")
            })?;
            settings.timeout = Duration::from_secs(seconds.into());
        }
        Ok(settings)
    }
}
