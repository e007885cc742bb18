//! Reads a value that is written as a [`Setting`] or as a map.

use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeOwned, Error, MapAccess, Unexpected, Visitor};

use super::Setting;

type OfMap<M, T> = fn(M) -> Result<T, String>;

pub(crate) struct SettingOr<M, T> {
    pub expecting: &'static str,
    pub fixed: fn(Setting) -> T,
    /// `None` where no map is taken.
    pub of_map: Option<OfMap<M, T>>,
    /// For text that was meant as the map.
    pub hint: fn(&str) -> Option<String>,
}

impl<'de, M: DeserializeOwned, T> Visitor<'de> for SettingOr<M, T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.expecting)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<T, A::Error> {
        let Some(of_map) = self.of_map else {
            return Err(match map.next_key::<String>()?.as_deref() {
                Some("ratio") => {
                    A::Error::custom("only a limit in a rule can be a `ratio`: write a quantity here")
                }
                _ => A::Error::invalid_type(Unexpected::Map, &self),
            });
        };
        of_map(M::deserialize(MapAccessDeserializer::new(map))?).map_err(A::Error::custom)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<T, E> {
        (self.hint)(text).map_or_else(|| text.parse(), Err).map(self.fixed).map_err(E::custom)
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_unit<E: Error>(self) -> Result<T, E> {
        Err(E::custom("Kubernetes drops a null before Plimsoll sees it: write `none` to remove a value"))
    }
}
