//! A writer's text through the report's claim gate or the analyst's. The first byte picks the gate and its evidence.

#![no_main]

mod answer;

// The analyst's crate would bring three database drivers with it, so its gate is compiled from source here, along with
// the few names that it takes from elsewhere.
extern crate self as assay_sources;
#[allow(dead_code, unused_imports)]
#[path = "../../../services/analyst/src/narrative/mod.rs"]
mod narrative;
#[allow(dead_code)]
#[path = "../../../shared/sources/src/rows.rs"]
mod rows;
type Dialect = ();

use std::cell::RefCell;

use assay_interpretation::GateTrial;
use libfuzzer_sys::fuzz_target;
use rows::Rows;

thread_local! {
    static TRIALS: RefCell<Vec<GateTrial>> = RefCell::new(GateTrial::all());
}

fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, text)) = bytes.split_first() else { return };
    let (choice, text) = (usize::from(choice), String::from_utf8_lossy(text));
    TRIALS.with_borrow_mut(|trials| {
        let gates = trials.len() + answer::CASES;
        match (choice % gates).checked_sub(trials.len()) {
            None => trials[choice % gates].judge(&text, choice / gates),
            Some(case) => answer::judge(&text, case),
        }
    });
});
