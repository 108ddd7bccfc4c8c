//! Bitstream filters.
