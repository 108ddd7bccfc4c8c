//! A filter on bits that a design is made from.

use tybec_backend_c::Source;
use tybec_driver::frontend::Code;
use tybec_driver::ir::trace::Trace;

use super::Request;
use crate::failure::{Failure, Result};

pub enum Filter {}

impl Filter {
    pub fn open(request: Request) -> Result<Filter> {
        let _ = (request.defines, &request.options.isa);
        Err(Failure::new(Code::Unsupported, "placeholder", "placeholder"))
    }

    pub fn trace(&self) -> Trace {
        match *self {}
    }

    pub fn report(&self) -> (serde_json::Map<String, serde_json::Value>, String) {
        match *self {}
    }

    pub fn c(&self, _top: &str) -> Source {
        match *self {}
    }

    pub fn tsl(&self) -> String {
        match *self {}
    }
}
