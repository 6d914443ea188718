//! Segmentation, from a file to assigning new rows.

use std::collections::BTreeSet;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::Site;

const ROWS: usize = 300;

/// A member's group is its number modulo three. `shoe` and `door` are noise.
fn members() -> String {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    (0..ROWS).fold("member_id,visits,spend,shoe,door\n".to_owned(), |table, row| {
        let [visits, spend] = [[10.0, 200.0], [40.0, 200.0], [25.0, 800.0]][row % 3];
        let (visits, spend) = (visits + rng.random_range(-6.0..6.0), spend + rng.random_range(-120.0..120.0));
        let (shoe, door) = (rng.random_range(35.0..47.0), if rng.random_bool(0.5) { "north" } else { "south" });
        table + &format!("M{row:04},{visits:.1},{spend:.2},{shoe:.1},{door}\n")
    })
}

#[test]
fn planted_groups_are_found_named_and_assigned_again() {
    let site = Site::with_table(members());
    site.assay(&["run", "table.csv", "--goal", "Group our members into a few segments.", "--out", "out", "--yes"])
        .succeeds();
    let result = site.result();
    let (answer, findings) = (&result["answer"], result["findings"].as_array().unwrap());
    assert!(answer["headline"].as_str().unwrap().contains("fall into 3 groups"), "{answer}");
    assert!(answer["trust"].as_str().unwrap().starts_with("Distinct and stable"), "{answer}");
    assert!(findings.iter().all(|finding| finding["status"] == "descriptive" && finding["rows"] == ROWS / 3));
    assert!(site.read("out/report.md").contains("blur them: shoe and door"));
    assert!(site.read("out/report.html").contains("<svg"));

    let membership = site.read("out/segments.csv");
    let lines = Vec::from_iter(membership.lines().skip(1));
    let pairs =
        BTreeSet::from_iter(lines.iter().enumerate().map(|(row, line)| (row % 3, line.split_once(',').unwrap().1)));
    assert_eq!((lines.len(), pairs.len()), (ROWS, 3));
    assert!(lines[2].starts_with("M0002,") && lines[2].contains("high spend"), "{}", lines[2]);

    let assigned = site.assay(&["predict", "out", "table.csv"]).succeeds().stdout;
    assert!(assigned.starts_with("member_id,prediction,segment_name\n"));
    assert_eq!(Vec::from_iter(assigned.lines().skip(1)), lines);
    assert!(crate::verify::run_notebook(&site, "out").contains("The rows in each segment"));
}
