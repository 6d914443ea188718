//! A table that is read from a file made out of the user's: an unpacked member, or a sheet as text.

use assay_contracts::reading::Dialect;

use super::scratch::Scratch;
use super::{Batch, Declared, Source};
use crate::Result;

pub(super) struct Derived {
    inner: Box<dyn Source>,
    /// Applied on each call, because a scan adds to the dialect of the inner source.
    amend: Box<dyn Fn(&mut Dialect) + Sync>,
    /// By column. They win over those of the inner source.
    pub declared: Vec<Option<Declared>>,
    /// They come before those of the inner source.
    pub notes: Vec<String>,
    _file: Option<Scratch>,
}

impl Derived {
    /// `file` is what `inner` reads.
    pub fn new(inner: Box<dyn Source>, file: Option<Scratch>, amend: impl Fn(&mut Dialect) + Sync + 'static) -> Self {
        Self { inner, amend: Box::new(amend), declared: Vec::new(), notes: Vec::new(), _file: file }
    }
}

impl Source for Derived {
    fn dialect(&self) -> Dialect {
        let mut dialect = self.inner.dialect();
        (self.amend)(&mut dialect);
        dialect
    }

    fn header(&self) -> &[String] {
        self.inner.header()
    }

    fn declared(&self, column: usize) -> Option<Declared> {
        self.declared.get(column).copied().flatten().or_else(|| self.inner.declared(column))
    }

    fn scan(&self, visit: &mut (dyn FnMut(&Batch) -> Result<()> + Send)) -> Result<Vec<String>> {
        Ok([self.notes.clone(), self.inner.scan(visit)?].concat())
    }
}
