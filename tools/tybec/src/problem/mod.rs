//! The files that a design is generated from.

pub mod filter;
mod polynomial;
mod solve;

use std::path::PathBuf;

use tybec_driver::frontend::{Code, Diagnostic, Place, SourceFile};
use tybec_driver::ir::Fault;
use tybec_driver::ir::trace::Trace;
use tybec_driver::{Compiler, Options};

pub use self::filter::Filter;
pub use self::polynomial::Polynomial;
pub use self::solve::Solve;
use crate::arguments::{Generator, Shared};
use crate::failure::{Failure, Result};

pub enum Problem {
    Solve(Box<Solve>),
    Polynomial(Box<Polynomial>),
    Filter(Box<Filter>),
}

/// What a generator is given.
pub struct Request<'a> {
    pub compiler: &'a Compiler,
    pub file: SourceFile,
    pub defines: &'a [String],
    pub shared: &'a Shared,
    pub options: &'a Options,
    /// Any other files that it reads are added to these.
    pub inputs: &'a mut Vec<PathBuf>,
}

impl Problem {
    pub fn open(generator: Generator, request: Request) -> Result<Problem> {
        Ok(match generator {
            Generator::Eit | Generator::Solve => {
                let Request { compiler, file, shared, inputs, .. } = request;
                Problem::Solve(Solve::open(compiler, generator, file, shared, inputs)?.into())
            }
            Generator::Poly => Problem::Polynomial(Polynomial::open(request)?.into()),
            Generator::Bits => Problem::Filter(Filter::open(request)?.into()),
        })
    }

    pub fn trace(&self) -> Trace {
        match self {
            Problem::Solve(solve) => solve.trace(solve.method),
            Problem::Polynomial(polynomial) => polynomial.trace(),
            Problem::Filter(filter) => filter.trace(),
        }
    }

    /// What the generator adds to a summary and to a cost report, as JSON and as text.
    pub fn report(&self) -> (serde_json::Map<String, serde_json::Value>, String) {
        match self {
            Problem::Solve(_) => Default::default(),
            Problem::Polynomial(polynomial) => polynomial.report(),
            Problem::Filter(filter) => filter.report(),
        }
    }

    pub fn as_solve(&self) -> Option<&Solve> {
        if let Problem::Solve(solve) = self { Some(solve) } else { None }
    }

    pub fn as_polynomial(&self) -> Option<&Polynomial> {
        if let Problem::Polynomial(polynomial) = self { Some(polynomial) } else { None }
    }

    pub fn as_filter(&self) -> Option<&Filter> {
        if let Problem::Filter(filter) = self { Some(filter) } else { None }
    }
}

pub fn placed(file: SourceFile, fault: Fault) -> Failure {
    placed_as(Code::Data, file, fault)
}

pub fn placed_as(code: Code, file: SourceFile, Fault { bytes, message, remedy, related }: Fault) -> Failure {
    let fault = Diagnostic::new(code, Place { file, bytes }, message, remedy);
    related.into_iter().fold(fault, |fault, (bytes, what)| fault.with(Place { file, bytes }, what)).into()
}
