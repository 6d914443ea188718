//! What the command prints on a terminal, and elsewhere.

use crate::support::{Running, Site, tables};

const ESCAPE: char = '\u{1b}';

/// Both streams, as a terminal would get them.
fn on_a_terminal(site: &Site, arguments: &[&str]) -> String {
    let assay = env!("CARGO_BIN_EXE_assay");
    let spawn = ["python", "--", "-c", "import pty, sys; pty.spawn(sys.argv[1:])", assay];
    let mut command = site.command(assay);
    command.env("TERM", "xterm").env_remove("CLICOLOR");
    if !site.variables.contains_key("NO_COLOR") {
        command.env_remove("NO_COLOR");
    }
    Running::start(command.args(spawn).args(arguments)).wait().succeeds().stdout
}

#[test]
fn colour_needs_a_terminal_and_yields_to_no_color() {
    let mut site = Site::with_table(tables::flats());
    let piped = site.assay(&["plan", "table.csv", "--goal", "Predict the rent"]).succeeds();
    assert!(piped.stdout.contains("rent") && !(piped.stdout + &piped.stderr).contains([ESCAPE, '\r']));

    let commands: [&[&str]; 3] = [&["--help"], &["profile", "table.csv"], &["profile", "missing.csv"]];
    assert_eq!(commands.map(|command| on_a_terminal(&site, command).contains(ESCAPE)), [true; 3]);
    site.set("NO_COLOR", 1);
    assert_eq!(commands.map(|command| on_a_terminal(&site, command).contains(ESCAPE)), [false; 3]);
}

#[test]
fn bash_completes_commands_and_flags() {
    let site = Site::without_servers();
    site.write("completions", site.assay(&["completions", "bash"]).succeeds().stdout);
    let script = ". ./completions; COMP_WORDS=(assay run --rem); COMP_CWORD=2; _assay assay --rem run; echo $COMPREPLY";
    assert_eq!(Running::start(site.command("bash").args(["-c", script])).wait().succeeds().stdout, "--remembered\n");
    assert_eq!(site.assay(&["--version"]).succeeds().stdout, format!("assay {}\n", env!("CARGO_PKG_VERSION")));
}
