//! Gzip and zip: unpacked to a temporary file, which is then read like any other.

use std::fmt::Display;
use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::path::Path;

use assay_contracts::reading::{Packing, ReadOptions};
use flate2::bufread::MultiGzDecoder;
use zip::ZipArchive;
use zip::result::ZipError;

use super::derived::Derived;
use super::members::Members;
use super::scratch::Scratch;
use super::signature::{self, Kind};
use super::{HEAD_BYTES, MAX_FILE_BYTES, Source, choice, open_within, tables_within, too_large, unusable};
use crate::{Error, Result, thousands};

/// Tables seldom shrink more than fiftyfold; deflate at its best shrinks a thousandfold.
const MAX_RATIO: u64 = 500;
/// Up to this size, any ratio is harmless.
const FREE_BYTES: u64 = 100_000_000;
const MAX_LAYERS: usize = 3;
const MAX_MEMBERS: usize = 10_000;

pub(super) type Archive = ZipArchive<BufReader<File>>;

/// What the archives around a file leave for it to unpack.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    /// The size of the user's file.
    packed: u64,
    layers: usize,
}

impl Allowance {
    pub fn new(packed: u64) -> Self {
        Self { packed, layers: 0 }
    }

    fn deeper(self) -> Result<Self> {
        if self.layers == MAX_LAYERS {
            return Err(unusable(format!("has archives more than {MAX_LAYERS} deep. Unpack it, and name the table.")));
        }
        Ok(Self { layers: self.layers + 1, ..self })
    }

    pub fn check(self, packed: u64, unpacked: u64) -> Result<()> {
        if unpacked > FREE_BYTES.max(packed.min(self.packed).saturating_mul(MAX_RATIO)) {
            Err(unusable(format!(
                "unpacks to more than {MAX_RATIO} times its size. If you trust it, unpack it or export it as CSV, and \
                 name that file."
            )))
        } else if unpacked > MAX_FILE_BYTES {
            Err(too_large())
        } else {
            Ok(())
        }
    }
}

pub(super) fn open_gzip(path: &Path, options: &ReadOptions, allowance: Allowance) -> Result<Box<dyn Source>> {
    let mut file = gunzip(path, allowance)?;
    let inner = open_within(&file.finish()?, options, allowance.deeper()?)?;
    Ok(Box::new(Derived::new(inner, Some(file), |dialect| dialect.packing = Some(Packing::Gzip))))
}

pub(super) fn gzip_tables(path: &Path, allowance: Allowance) -> Result<Vec<String>> {
    if !signature::may_hold_several(&head(gzip_reader(path)?)?) {
        return Ok(Vec::new());
    }
    let mut file = gunzip(path, allowance)?;
    tables_within(&file.finish()?, allowance.deeper()?)
}

fn gzip_reader(path: &Path) -> Result<MultiGzDecoder<BufReader<File>>> {
    Ok(MultiGzDecoder::new(BufReader::with_capacity(1 << 16, File::open(path)?)))
}

fn gunzip(path: &Path, allowance: Allowance) -> Result<Scratch> {
    let (mut reader, mut file) = (gzip_reader(path)?, Scratch::new()?);
    let (mut chunk, mut unpacked) = (vec![0; 1 << 18], 0);
    loop {
        let length = reader.read(&mut chunk).map_err(damaged)?;
        if length == 0 {
            return Ok(file);
        }
        unpacked += length as u64;
        allowance.check(reader.get_mut().stream_position()?, unpacked)?;
        file.write(&chunk[..length])?;
    }
}

pub(super) fn open_zip(path: &Path, options: &ReadOptions, allowance: Allowance) -> Result<Box<dyn Source>> {
    let mut archive = archive(path)?;
    let members = Members::of(&mut archive)?;
    let (chosen, sheet) = members.choose(options.sheet.as_deref())?;
    let name = members.names[chosen].clone();
    let mut file = unzip(&mut archive, members.indexes[chosen], allowance)?;
    let inner = open_within(&file.finish()?, &ReadOptions { sheet, ..options.clone() }, allowance.deeper()?);
    let inner = inner.map_err(|error| super::about(&format!("holds \"{name}\", which"), error))?;

    let others = choice::others(&members.names, chosen);
    let note = choice::note("member", &name, &others);
    let mut source = Derived::new(inner, Some(file), move |dialect| {
        let within = |sheet: &String| format!("{name}/{sheet}");
        dialect.packing = Some(Packing::Zip);
        dialect.sheet = Some(dialect.sheet.as_ref().map_or(name.clone(), within));
        dialect.other_sheets = dialect.other_sheets.iter().map(within).chain(others.iter().cloned()).collect();
    });
    source.notes.extend(note);
    Ok(Box::new(source))
}

pub(super) fn zip_tables(path: &Path, allowance: Allowance) -> Result<Vec<String>> {
    let mut archive = archive(path)?;
    let members = Members::of(&mut archive)?;
    match members.tables[..] {
        [only] if signature::may_hold_several(&member_head(&mut archive, members.indexes[only])?) => {
            let mut file = unzip(&mut archive, members.indexes[only], allowance)?;
            tables_within(&file.finish()?, allowance.deeper()?)
        }
        [_] => Ok(Vec::new()),
        _ => Ok(members.tables.iter().map(|at| members.names[*at].clone()).collect()),
    }
}

pub(super) fn archive(path: &Path) -> Result<Archive> {
    let archive = ZipArchive::new(BufReader::new(File::open(path)?)).map_err(damaged)?;
    if archive.len() > MAX_MEMBERS {
        let most = thousands(MAX_MEMBERS as u64);
        return Err(unusable(format!("holds more than {most} files. Unpack it, and name the table.")));
    }
    Ok(archive)
}

/// Workbooks are zip archives too.
pub(super) fn zip_kind(path: &Path) -> Result<Kind> {
    let archive = archive(path)?;
    let names: Vec<String> =
        archive.file_names().flatten().map(|name| name.replace('\\', "/").to_lowercase()).collect();
    signature::of_package(&names)
}

fn unzip(archive: &mut Archive, index: usize, allowance: Allowance) -> Result<Scratch> {
    let mut file = Scratch::new()?;
    read_member(archive, index, allowance, |chunk| file.write(chunk))?;
    Ok(file)
}

/// Reads to the member's end, so that its size and its checksum are checked.
pub(super) fn read_member(
    archive: &mut Archive,
    index: usize,
    allowance: Allowance,
    mut visit: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let mut member = archive.by_index(index).map_err(closed)?;
    allowance.check(member.compressed_size(), member.size())?;
    let (mut chunk, mut left) = (vec![0; 1 << 16], member.size());
    loop {
        match member.read(&mut chunk).map_err(damaged)? {
            0 if left == 0 => return Ok(()),
            length if length == 0 || length as u64 > left => return Err(damaged("a member has the wrong size")),
            length => {
                left -= length as u64;
                visit(&chunk[..length])?;
            }
        }
    }
}

pub(super) fn member_head(archive: &mut Archive, index: usize) -> Result<Vec<u8>> {
    head(archive.by_index(index).map_err(closed)?)
}

fn head(reader: impl Read) -> Result<Vec<u8>> {
    let mut head = Vec::new();
    reader.take(HEAD_BYTES).read_to_end(&mut head).map_err(damaged)?;
    Ok(head)
}

fn closed(error: ZipError) -> Error {
    match error {
        ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) | ZipError::InvalidPassword => {
            unusable("is protected by a password. Unpack it, and name the table.")
        }
        ZipError::UnsupportedArchive(_) | ZipError::CompressionMethodNotSupported(_) => {
            unusable("is packed by a method other than deflate. Unpack it, and name the table.")
        }
        other => damaged(other),
    }
}

pub(super) fn damaged(cause: impl Display) -> Error {
    unusable(format!("is damaged or cut short ({cause}). Copy or download it again."))
}
