//! The examples under each command's `--help`.

/// Each belongs to the command that its first word names.
const EXAMPLES: &[&str] = &[
    r#"run customers.csv --goal "Which customers are likely to leave, and why?""#,
    r#"run orders.csv customers.csv --goal "Forecast monthly revenue" --horizon 6 --yes"#,
    r#"run loans.xlsx --sheet 2024 --goal "Who defaults?" --target status --exclude recovered"#,
    r#"demo --out first-report"#,
    r#"ask orders.csv "Who were our top ten customers last quarter?""#,
    r#"ask shop.sqlite --sql "SELECT count(*) FROM orders""#,
    r#"ask chat-3f9a "Only in Europe""#,
    r#"conversations chat-3f9a"#,
    r#"plan customers.csv --goal "Who will leave?""#,
    r#"profile export.csv --delimiter ";""#,
    r#"clean raw.csv --out clean.parquet --log changes.csv"#,
    r#"predict assay-out/customers-9f3c new.csv > scores.csv"#,
    r#"verify assay-out/customers-9f3c"#,
    r#"replay 9f3c"#,
    r#"eval --short"#,
    r#"eval --model openai/NAME --repeat 3 --max-cost 20 --save baseline.json"#,
    r#"eval --model openai/NAME --repeat 3 --max-cost 20 --prompts prompts --baseline baseline.json"#,
    r#"runs --limit 5"#,
    r#"show 9f3c --out report"#,
    r#"steps 9f3c "cleaning recipe" > recipe.py"#,
    r#"fork 9f3c --exclude duration"#,
    r#"fork 9f3c --file april.csv --yes"#,
    r#"diff 9f3c 27ab"#,
    r#"answer 9f3c 1"#,
    r#"approve 9f3c"#,
    r#"reject 9f3c --reason "The data is from the wrong year.""#,
    r#"approvals 9f3c"#,
    r#"claim 9f3c"#,
    r#"release 9f3c"#,
    r#"edit 9f3c --exclude duration"#,
    r#"withdraw 9f3c --reason "The export was incomplete.""#,
    r#"supersede 9f3c 27ab --reason "April's data.""#,
    r#"policy"#,
    r#"channels list"#,
    r#"audit check"#,
    r#"cancel 9f3c"#,
    r#"doctor --fix"#,
    r#"python -- -m zipfile -l assaykit.zip"#,
    r#"up --listen 127.0.0.1:9000"#,
    r#"sources add shop shop.sqlite"#,
    r#"search boosted --rejected"#,
    r#"datasets"#,
    r#"erase dataset customers.csv"#,
    r#"usage --month 2026-03 --by user"#,
    r#"quotas"#,
    r#"users add finance --role approver"#,
    r#"keys create finance --label dashboard"#,
    r#"tenants create sales --admin lead"#,
    r#"gc"#,
    r#"memory add "Revenue excludes refunds" --team"#,
    r#"memory add "only known after the call" --run 9f3c --exclude duration"#,
    r#"memory add --approve chat-3f9a"#,
    r#"tools new mytool"#,
    r#"tools publish mytool"#,
    r#"prompts export prompts"#,
    r#"rollout start terse --share 10% --prompts prompts"#,
    r#"serve api orchestrator --monitor 127.0.0.1:8421"#,
    r#"admin dead-letters"#,
    r#"completions bash > ~/.local/share/bash-completion/completions/assay"#,
    r#"completions fish > ~/.config/fish/completions/assay.fish"#,
];

pub fn with_examples(command: clap::Command) -> clap::Command {
    let own = EXAMPLES.iter().filter(|example| example.split(' ').next() == Some(command.get_name()));
    match String::from_iter(own.map(|example| format!("\n  assay {example}"))) {
        lines if lines.is_empty() => command,
        lines => command.after_help(format!("Examples:{lines}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::args::Cli;

    fn words(example: &str) -> Vec<&str> {
        let command = example.split(" > ").next().unwrap();
        let part = |(at, part): (usize, _)| match at % 2 {
            0 => Vec::from_iter(str::split_whitespace(part)),
            _ => vec![part],
        };
        ["assay"].into_iter().chain(command.split('"').enumerate().flat_map(part)).collect()
    }

    #[test]
    fn every_command_has_an_example_and_every_example_parses() {
        for command in Cli::described().get_subcommands() {
            assert!(command.get_after_help().is_some(), "{} has no example", command.get_name());
        }
        for example in EXAMPLES {
            Cli::described().try_get_matches_from(words(example)).unwrap_or_else(|error| panic!("{example}: {error}"));
        }
    }
}
