//! Where a place alarm rings: coordinates, or a name from the owner's `places.json`.

use std::path::Path;

use homeport_core::alarm::Place;
use homeport_core::text::{first_chars, fold};
use homeport_core::{Error, Result};
use homeport_gate::Call;
use homeport_system::files;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::fields;

const DEFAULT_RADIUS: f64 = 100.0;
const MAX_RADIUS: f64 = 100_000.0;
const CANDIDATES_SHOWN: usize = 5;

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Location {
    Pinned(Pin),
    Named(String),
}

#[derive(Deserialize, JsonSchema)]
pub struct Pin {
    title: Option<String>,
    latitude: f64,
    longitude: f64,
    /// Metres.
    radius: Option<f64>,
}

/// The owner's `places.json`, for one caller.
pub struct SavedPlaces<'a> {
    pub call: &'a Call<'a>,
    pub path: &'a Path,
}

impl Location {
    pub fn place(self, saved: &SavedPlaces<'_>) -> Result<Place> {
        match self {
            Location::Pinned(pin) => {
                pin.place("Pinned location").map_err(|error| error.context("Invalid `location`"))
            }
            Location::Named(name) => saved_place(saved, &name),
        }
    }
}

impl Pin {
    fn place(self, default_title: &str) -> Result<Place> {
        let (latitude, longitude, radius) =
            (self.latitude, self.longitude, self.radius.unwrap_or(DEFAULT_RADIUS));
        if latitude.abs() > 90.0 || longitude.abs() > 180.0 {
            return Err(Error::invalid("latitude runs from -90 to 90, and longitude from -180 to 180."));
        }
        if radius <= 0.0 || radius > MAX_RADIUS {
            return Err(Error::invalid(format!("radius must be above 0 and at most {MAX_RADIUS} metres.")));
        }
        let title = fields::edited(&fields::text("title", self.title)?, None);
        Ok(Place { title: title.unwrap_or_else(|| default_title.to_owned()), latitude, longitude, radius })
    }
}

fn saved_place(&SavedPlaces { call, path }: &SavedPlaces<'_>, name: &str) -> Result<Place> {
    let for_caller = |error: Error| match call.may_read() {
        true => error,
        false => error.reworded(
            "places.json has a fault, which the owner must fix. Give location as {latitude, longitude}.",
        ),
    };
    let saved: Map<String, Value> = files::read_json_settings(path).map_err(for_caller)?.unwrap_or_default();
    let mut places = Vec::new();
    for (key, value) in saved.into_iter().filter(|(key, _)| !key.starts_with('_')) {
        let pin = Pin::deserialize(value).map_err(|cause| Error::invalid(cause.to_string()));
        let place = pin.and_then(|pin| pin.place(&key));
        places.push((
            place
                .map_err(|error| error.context(format!("Fix \"{key}\" in {}", path.display())))
                .map_err(for_caller)?,
            key,
        ));
    }
    let bare = |text: &str| fold(text).replace(|letter: char| !letter.is_alphanumeric(), "");
    let wanted = bare(name);
    if let Some(exact) = places.iter().position(|(_, key)| key == name) {
        return Ok(places.swap_remove(exact).0);
    }
    if let [(only, _)] = places.iter().filter(|(_, key)| bare(key) == wanted).collect::<Vec<_>>()[..] {
        return Ok(only.clone());
    }
    places.sort_by_cached_key(|(_, key)| !bare(key).contains(&wanted));
    let candidates: Vec<&str> = places.iter().take(CANDIDATES_SHOWN).map(|(_, key)| key.as_str()).collect();
    let offer = if places.is_empty() {
        String::new()
    } else {
        call.if_readable(format!(" Saved: {}.", candidates.join(", ")))
    };
    Err(Error::not_found(format!(
        "\"{}\" names no single place in places.json. Give location as {{latitude, longitude}}, or ask the owner \
         to add it.{offer}",
        first_chars(name, 100)
    )))
}
