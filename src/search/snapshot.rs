//! The work under way as bytes. A snapshot is a series of lists, each marked with the release that wrote it.

use crate::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

const RELEASE: &str = env!("CARGO_PKG_VERSION");

pub(super) fn write(list: &[impl Serialize], snapshot: &mut Vec<u8>) -> Result<()> {
    ciborium::into_writer(&(RELEASE, list), snapshot)
        .map_err(|error| Error::Content(format!("cannot store the state of a climb: {error}")))
}

/// The next list. It is empty if the snapshot is damaged or from another release, which costs only time.
pub(super) fn read<T: DeserializeOwned>(snapshot: &mut &[u8]) -> Vec<T> {
    match ciborium::from_reader::<(String, Vec<T>), _>(snapshot) {
        Ok((release, list)) if release == RELEASE => list,
        _ => Vec::new(),
    }
}
