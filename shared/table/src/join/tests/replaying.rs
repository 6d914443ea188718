//! A run's joins on new files.

use std::collections::BTreeMap;

use super::*;

fn replayed<const N: usize>(files: [(&'static str, String); N], needed: &str) -> Result<(Frame, Vec<String>)> {
    let (run, files) = (joined([orders(), customers()]), Files::new(files));
    let (raw, profile) = files.joiner().replay(Some(run.joining()), &BTreeMap::new(), &[needed.to_owned()])?;
    Ok((Frame::read(raw)?, profile.notes))
}

fn new_orders() -> (&'static str, String) {
    ("today.csv", "order_id,customer_id\nB1,2\nB2,99\n".to_owned())
}

#[test]
fn tables_are_known_by_their_columns_in_any_order() {
    let (frame, notes) = replayed([("crm.csv", customers().1), new_orders()], "tier").unwrap();
    assert_eq!(frame.texts("tier").unwrap(), [Some("tin".to_owned()), None]);
    assert!(notes.iter().any(|note| note.contains("1 of 2 (50%)")), "{notes:?}");
}

#[test]
fn a_table_is_required_only_when_the_model_needs_it() {
    assert!(replayed([new_orders()], "tier").unwrap_err().to_string().contains("needs the table \"customers\""));
    assert!(replayed([customers()], "tier").unwrap_err().to_string().contains("rows of \"orders\""));
    assert_eq!(replayed([new_orders()], "customer_id").unwrap().0.len(), 2);
    let whole = ("whole.csv", "order_id,customer_id,amount,tier\nB1,2,3.5,gold\n".to_owned());
    assert_eq!(replayed([whole], "tier").unwrap().0.texts("tier").unwrap(), [Some("gold".to_owned())]);
}
