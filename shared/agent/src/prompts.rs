//! Putting a run's own prompts in place of built-in ones.

use std::sync::OnceLock;

use assay_contracts::spec::Prompts;

type Named = &'static [(&'static str, &'static str)];

static BUILT_IN: OnceLock<Named> = OnceLock::new();

/// Names every service's prompts. Only the binary has them all.
pub fn declare_prompts(prompts: Named) {
    BUILT_IN.get_or_init(|| prompts);
}

pub(crate) fn replaced(instructions: &str, own: &Prompts) -> String {
    splice(instructions, BUILT_IN.get().copied().unwrap_or_default(), own)
}

/// Instructions are whole prompt files, joined. One pass, so that a replacement may quote another prompt.
fn splice(mut instructions: &str, built_in: Named, own: &Prompts) -> String {
    let swaps = Vec::from_iter(built_in.iter().filter_map(|(name, text)| Some((*text, own.get(*name)?))));
    let mut whole = String::new();
    loop {
        let found = swaps.iter().filter_map(|(old, new)| Some((instructions.find(old)?, old.len(), new))).min();
        let Some((at, length, new)) = found else { return whole + instructions };
        whole.extend([&instructions[..at], new.as_str()]);
        instructions = &instructions[at + length..];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_named_parts_change_and_each_once() {
        let built_in: Named = &[("a.md", "First.\n"), ("b.md", "Second.\n"), ("c.md", "Third.\n")];
        let own = [("a.md", "As in Third.\n"), ("c.md", "Last.\n"), ("gone.md", "Unused.")];
        let own = Prompts::from(own.map(|(name, text)| (name.to_owned(), text.to_owned())));
        assert_eq!(splice("First.\n\nSecond.\n\nThird.\n", built_in, &own), "As in Third.\n\nSecond.\n\nLast.\n");
    }
}
