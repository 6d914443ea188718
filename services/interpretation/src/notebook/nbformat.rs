//! Jupyter's file format, version 4.5.

use serde_json::{Value, json};

#[derive(Debug)]
pub enum Cell {
    Markdown(String),
    Code(String),
}

pub fn write(cells: &[Cell]) -> String {
    let cell = |(number, cell): (usize, &Cell)| {
        let (Cell::Markdown(text) | Cell::Code(text)) = cell;
        let (id, source) = (format!("cell-{}", number + 1), Vec::from_iter(text.trim_end().split_inclusive('\n')));
        match cell {
            Cell::Markdown(_) => json!({"cell_type": "markdown", "id": id, "metadata": {}, "source": source}),
            Cell::Code(_) => json!({
                "cell_type": "code", "execution_count": null, "id": id, "metadata": {}, "outputs": [], "source": source,
            }),
        }
    };
    let notebook = json!({
        "cells": cells.iter().enumerate().map(cell).collect::<Value>(),
        "metadata": {
            "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
            "language_info": {"name": "python"},
        },
        "nbformat": 4,
        "nbformat_minor": 5,
    });
    format!("{notebook:#}\n")
}

/// One line of an indented block, in which neither Markdown, HTML nor TeX means anything.
pub fn as_text(text: &str) -> String {
    let words = text.split(|letter: char| letter.is_whitespace() || letter.is_control());
    format!("    {}", Vec::from_iter(words.filter(|word| !word.is_empty())).join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_users_text_cannot_leave_its_block() {
        assert_eq!(as_text("a\n\n# b\r<script>\u{2028}```"), "    a # b <script> ```");
    }
}
