//! What a forecast's tests could not show.

use assay_contracts::caveat::{Caveat, CaveatKind};
use assay_contracts::forecasting::{Method, Trial};
use assay_contracts::wording::counted;
use assay_table::series::Series;

const FEW_PERIODS: u64 = 24;
const LOW_COVERAGE: f64 = 0.75;
/// One test of a total in ten should miss, so it takes this many to show a fault.
const FEWEST_MISSES: usize = 3;
const MANY_ZEROS: f64 = 0.3;

pub fn of(series: &Series, window: usize, trial: Option<&Trial>, methods: &[Method], lost: usize) -> Vec<Caveat> {
    let units = |count: usize| counted(count as u64, &series.unit());
    let known: Vec<f64> = series.total.iter().flatten().copied().collect();
    let mut caveats = series.caveats.clone();
    let mut raise = |kind, text: String| caveats.push(Caveat::general(kind, text));

    let failed: Vec<&str> = methods.iter().filter(|method| method.failed).map(|method| method.name.as_str()).collect();
    if !failed.is_empty() {
        let names = failed.join(", ");
        raise(CaveatKind::Incomplete, format!("Some methods failed, and were left out where they did: {names}."));
    }
    if lost > 0 {
        let tests = counted(lost as u64, "test");
        raise(CaveatKind::Incomplete, format!("The jobs for {tests} failed, so the forecast is less well tested."));
    }
    match trial {
        None => raise(
            CaveatKind::SmallSample,
            format!(
                "With {} of history, nothing could be held back. Neither the forecast nor its ranges were tested.",
                units(known.len())
            ),
        ),
        Some(trial) => {
            let (covered, checked) = trial.coverage();
            if window < series.horizon {
                let (tested, asked) = (units(window), units(series.horizon));
                let text = format!(
                    "The history allows tests only {tested} ahead, and the forecast looks {asked} ahead. Its later \
                    periods are untested."
                );
                raise(CaveatKind::SmallSample, text);
            }
            if checked < FEW_PERIODS {
                let text = format!("The tests rest on only {}, so they are weak.", units(checked as usize));
                raise(CaveatKind::SmallSample, text);
            }
            if (covered as f64) < LOW_COVERAGE * checked as f64 {
                let text = format!(
                    "The 90% ranges held only {covered} of {checked} values in the tests. Those misses have widened \
                    the ranges shown, which may still be too narrow."
                );
                raise(CaveatKind::SmallSample, text);
            }
            let totals = Vec::from_iter(trial.windows().filter_map(|window| window.total_covered));
            let (held, tests) = (totals.iter().filter(|held| **held).count(), totals.len());
            if window > 1 && tests - held >= FEWEST_MISSES && (held as f64) < LOW_COVERAGE * tests as f64 {
                let text = format!(
                    "The 90% range for a whole horizon held in only {held} of {tests} tests. Those misses have widened \
                    the overall range shown, which may still be too narrow."
                );
                raise(CaveatKind::SmallSample, text);
            }
            if !trial.beats_baseline && !trial.gains_throughout() {
                raise(CaveatKind::NoSkill, "The forecast did not clearly beat repeating past values.".to_owned());
            }
        }
    }
    if let Some(season) = series.seasons().first().filter(|season| series.total.len() < 2 * **season) {
        let text = format!(
            "Learning a seasonal pattern takes {} of history, and there are {}. Seasonal highs and lows may be missed.",
            units(2 * season),
            series.total.len()
        );
        raise(CaveatKind::SmallSample, text);
    }
    if known.iter().all(|value| *value == known[0]) {
        raise(CaveatKind::DataQuality, "The series never changes, so the forecast repeats it and has no range.".into());
    } else if known.iter().filter(|value| **value == 0.0).count() as f64 > MANY_ZEROS * known.len() as f64 {
        let text = "Many periods are zero. Each forecast is an average rate, so the total says more than any period.";
        raise(CaveatKind::DataQuality, text.to_owned());
    }
    let text = "The forecast uses only past values and the calendar. It knows nothing of prices, campaigns, \
        moving holidays or other changes to come, and its ranges do not allow for them.";
    raise(CaveatKind::Assumption, text.to_owned());
    caveats
}
