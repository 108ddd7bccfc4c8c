//! Placeholder.

use std::path::Path;

use anyhow::Result;

use super::Bench;

impl Bench {
    pub fn poly(&self, _shared: Option<&Path>) -> Result<()> {
        Ok(())
    }
}
