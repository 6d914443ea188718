//! What the numbers link to.

use assay_contracts::Digest;

#[derive(Default)]
pub struct Appendix {
    pub entries: Vec<Entry>,
    pub sources: Vec<Source>,
}

/// The evidence for one fact, or for the numbers of one table, chart or statement.
pub struct Entry {
    pub id: String,
    pub label: String,
    /// A fact's value, at full precision.
    pub value: Option<String>,
    /// The same for the rounded numbers of a table or a statement, a line for each row.
    pub lines: Vec<String>,
    pub rows: String,
    /// A position in [`Appendix::sources`].
    pub source: usize,
    /// The ids of the places that cite it.
    pub places: Vec<String>,
}

/// One way in which numbers were computed.
pub struct Source {
    pub name: &'static str,
    pub method: &'static str,
    /// A page of Assay's documentation.
    pub docs: &'static str,
    pub code: Vec<Listing>,
    /// The artifacts that hold the numbers.
    pub artifacts: Vec<(String, Digest)>,
}

/// Python that ran.
pub struct Listing {
    pub step: String,
    pub author: &'static str,
    pub digest: Digest,
    /// None for code that the report does not quote, such as most of a language model's.
    pub text: Option<String>,
}
