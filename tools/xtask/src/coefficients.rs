//! Placeholder.

pub fn run() -> anyhow::Result<()> {
    Ok(())
}
