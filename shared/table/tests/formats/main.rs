//! Every format but delimited text, on files that the tests write.

mod archives;
mod json;
mod opendocument;
mod parquet;
mod parquet_claims;
mod properties;
mod support;
mod workbooks;
