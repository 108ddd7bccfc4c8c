//! Placeholder.

use std::path::Path;

use anyhow::Result;

use super::Bench;

impl Bench {
    pub fn elementary(&self, _shared: Option<&Path>) -> Result<()> {
        Ok(())
    }
}
