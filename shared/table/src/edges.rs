//! Round numbers at which to cut a column into bands.

/// Rising edges that cut `sorted` into at most `parts` bands of about equal size. Each edge starts a band.
pub fn round_edges(sorted: &[f64], parts: usize) -> Vec<f64> {
    let Some(last) = sorted.len().checked_sub(1) else { return Vec::new() };
    let mut marks: Vec<f64> = (0..=parts).map(|part| sorted[last * part / parts]).collect();
    // A value that fills several bands gets one of its own.
    let after = |value: f64| sorted.get(sorted.partition_point(|other| *other <= value)).copied();
    marks.extend(Vec::from_iter(marks.windows(2).filter(|pair| pair[0] == pair[1]).filter_map(|pair| after(pair[0]))));
    marks.sort_by(f64::total_cmp);
    marks.dedup();
    let are_whole = sorted.iter().all(|value| value.fract() == 0.0);
    let mut edges = Vec::new();
    for at in 1..marks.len() {
        let above = marks.get(at + 1).map_or(f64::INFINITY, |next| next - marks[at]);
        let is_lone_maximum = at + 1 == marks.len() && sorted[last - last / (2 * parts)] < marks[at];
        if !is_lone_maximum {
            let gap = above.min(marks[at] - marks[at - 1]);
            edges.push(rounded(marks[at], if are_whole { gap.max(1.0) } else { gap }));
        }
    }
    edges.retain(|edge| *edge > sorted[0] && *edge <= sorted[last]);
    edges.sort_by(f64::total_cmp);
    edges.dedup();
    edges
}

/// To the largest power of ten within `gap`, by way of text so that 0.3 is not 0.30000000000000004.
fn rounded(value: f64, gap: f64) -> f64 {
    let power = gap.log10().floor() as i32;
    format!("{}e{power}", (value / 10f64.powi(power)).round()).parse().map_or(value, |edge: f64| edge + 0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edges_are_round_at_any_scale() {
        let values = |offset: f64, step: f64| Vec::from_iter((0..1000).map(|at| offset + f64::from(at) * step));
        assert_eq!(round_edges(&values(0.0, 0.000_503), 5), [0.1, 0.2, 0.3, 0.4]);
        assert_eq!(round_edges(&values(1990.0, 0.0301), 3), [2000.0, 2010.0]);
        assert!(round_edges(&[], 4).is_empty() && round_edges(&[2.0; 9], 4).is_empty());
    }

    #[test]
    fn a_common_value_gets_its_own_band() {
        let values = Vec::from_iter((0..100).map(|at| f64::from((at - 94).max(0))));
        assert_eq!(round_edges(&values, 4), [1.0]);
    }
}
