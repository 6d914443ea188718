//! Swaps the members of a saved model without opening them.
//!
//! The file is a line of JSON with each member's size, and then the members' bytes.

use std::collections::BTreeMap;

use assay_contracts::Digest;
use serde_json::Value;

/// The index, and each member's bytes. None if this is no saved model.
pub fn split(file: &[u8]) -> Option<(Value, Vec<&[u8]>)> {
    let end = file.iter().position(|byte| *byte == b'\n')?;
    let (index, mut rest): (Value, _) = (serde_json::from_slice(&file[..end]).ok()?, &file[end + 1..]);
    let mut members = Vec::new();
    for member in index["members"].as_array()? {
        let (body, after) = rest.split_at_checked(usize::try_from(member["bytes"].as_u64()?).ok()?)?;
        members.push(body);
        rest = after;
    }
    Some((index, members))
}

/// None if it holds none of the members that `replacements` names.
pub fn with_members(file: &[u8], replacements: &BTreeMap<Digest, Vec<u8>>) -> Option<Vec<u8>> {
    let (mut index, members) = split(file)?;
    let (mut bodies, mut is_changed) = (Vec::new(), false);
    for (at, member) in members.into_iter().enumerate() {
        let replacement = replacements.get(&Digest::of(member));
        let body = replacement.map_or(member, Vec::as_slice);
        index["members"][at]["bytes"] = body.len().into();
        bodies.extend(body);
        is_changed |= replacement.is_some();
    }
    is_changed.then(|| [format!("{index}\n").into_bytes(), bodies].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_member_is_replaced_and_a_malformed_file_is_left_alone() {
        let replacements = BTreeMap::from([(Digest::of("old"), b"fresh".to_vec())]);
        let file = b"{\"members\":[{\"bytes\":2},{\"bytes\":3}]}\na\nold";
        let swapped = with_members(file, &replacements).unwrap();
        assert_eq!(swapped, b"{\"members\":[{\"bytes\":2},{\"bytes\":5}]}\na\nfresh");
        for other in [&swapped[..], b"old", b"{\"members\":[{\"bytes\":9}]}\nold", b"{\"members\":[3]}\nold"] {
            assert_eq!(with_members(other, &replacements), None);
        }
    }
}
