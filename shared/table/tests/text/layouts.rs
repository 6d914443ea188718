//! Titles, headers, totals and footers.

use assay_contracts::reading::ReadOptions;

use crate::{check, read, read_with};

#[test]
fn a_header_is_told_from_data() {
    check(&[
        ("a,7.5\nb,2\n", "column_1|column_2 / a|7.5 / b|2", "--header-lines 1"),
        ("a,yes\nb,yes\nc,no\nd,yes\n", "column_1|column_2 / a|yes / b|yes / c|no / d|yes", "looks like data"),
        ("land,2023,2024\nb,2,9\n", "land|2023|2024 / b|2|9", ""),
        ("x,y\nr1,5,6\nr2,7,8\n", "column_1|x|y / r1|5|6 / r2|7|8", ""),
        (",0\n0,1.5\n1,2.5\n", "column_1|0 / 0|1.5 / 1|2.5", ""),
        ("a,b\n1,2,\n3,4,\n", "a|b / 1|2 / 3|4", ""),
        ("a,a,\n1,2,3\n4,5,6\n", "a|a_2|column_3 / 1|2|3 / 4|5|6", "already in use"),
    ]);
}

#[test]
fn titles_and_comments_are_skipped() {
    check(&[
        ("Stock, by shop\n\na,b,c\n1,2,3\n4,5,6\n", "a|b|c / 1|2|3 / 4|5|6", "(lines 1 to 2); --skip-lines"),
        ("Our stock,Our stock\na,b\n1,2\n4,5\n", "a|b / 1|2 / 4|5", "(line 1)"),
        ("By,Ann,\nOn,2024-01-05,\n,,\na,b,c\n1,2,3\n4,5,6\n", "a|b|c / 1|2|3 / 4|5|6", "3 lines above"),
        (
            "# made, by hand\n# a,b\n1,2\n# paused\n4,5\n",
            "a|b / 1|2 / 4|5",
            "comments or headings between the rows (line 4)",
        ),
        ("#,colour\n1,#fff\n2,#000\n", "#|colour / 1|#fff / 2|#000", ""),
        ("colour,n\n#fff,1\n#000,2\n", "colour|n / #fff|1 / #000|2", ""),
    ]);
}

#[test]
fn header_rows_are_joined() {
    let joined = "Shop|Sales 2023|Sales 2024|Cost 2023|Cost 2024 / A|1|2|3|4 / B|5|6|7|9";
    let rows = "A,1,2,3,4\nB,5,6,7,9\n";
    check(&[
        (&format!("Shop,Sales,,Cost,\n,2023,2024,2023,2024\n{rows}"), joined, "Joined 2 header rows"),
        (&format!(",Sales,,Cost,\nShop,2023,2024,2023,2024\n{rows}"), joined, "names such as \"Sales 2023\""),
        (&format!("Shop,Sales,Sales,Cost,Cost\nShop,2023,2024,2023,2024\n{rows}"), joined, "--header-lines"),
        (
            &format!(",2023,,2024,\nShop,in,out,in,out\n{rows}"),
            "Shop|2023 in|2023 out|2024 in|2024 out / A|1|2|3|4 / B|5|6|7|9",
            "",
        ),
    ]);
}

#[test]
fn a_line_of_units_is_not_a_row() {
    let after = |first: &str| read(format!("part,mass,length\n{first}\n{}", "bolt,1.5,2\n".repeat(6)));
    let units = after(",kg,m");
    assert_eq!((units.names.join("|"), units.rows.len()), ("part|mass|length".into(), 6));
    assert!(units.notes.contains("units or descriptions below the header (line 2)"));
    assert_eq!([",$,", "nut,unknown,unknown", "nut,<0.5,>9"].map(|first| after(first).rows.len()), [6, 7, 7]);
}

#[test]
fn units_or_dashes_below_the_header_are_skipped_or_else_pointed_out() {
    let (skipped, kept) = ("below the header (line 2); --header-lines 1", "it was kept; --header-lines 2");
    check(&[
        ("x,y\nm,m\n1,5\n3,8\n", "x|y / 1|5 / 3|8", skipped),
        ("id,mass\n-,kilograms\n1,5\n3,8\n", "id|mass / 1|5 / 3|8", skipped),
        ("k,n\n-,-\na,5\nb,8\n", "k|n / a|5 / b|8", skipped),
        ("k,k,n\n—,—,—\na,c,5\nb,d,8\n", "k|k_2|n / a|c|5 / b|d|8", skipped),
        ("k,n\n-,-\na,5\n-,-\nb,8\n", "k|n / -|- / a|5 / -|- / b|8", kept),
        ("k,n\ntext,kPa\na,5\nb,8\n", "k|n / text|kPa / a|5 / b|8", kept),
    ]);
    let told = ReadOptions { header_lines: Some(2), ..ReadOptions::default() };
    assert_eq!(read_with("k,n\ntext,kPa\na,5\nb,8\n", &told).sketch(), "k|n / a|5 / b|8");
    assert_eq!(["c,<0.5", "c,n/a", "c,-"].map(|first| read(format!("k,n\n{first}\na,5\nb,8\n")).notes), [""; 3]);
}

#[test]
fn a_total_must_add_up() {
    check(&[
        ("firm,n\nAcme,5\nBolt,7\nTotal,12\n", "firm|n / Acme|5 / Bolt|7", "below the table (line 4)"),
        ("firm,n\nAcme,5\nBolt,7\nTotal,9\n", "firm|n / Acme|5 / Bolt|7 / Total|9", "not the sums"),
        ("firm,n\nAcme,5\nTotal,9\nBolt,7\n", "firm|n / Acme|5 / Total|9 / Bolt|7", "not the sums"),
        ("id,word\n1,a\n2,b\n3,sum\n", "id|word / 1|a / 2|b / 3|sum", ""),
        ("Ort;n\nA;1.200\nB;950\nSumme;2.150\n", "Ort|n / A|1.200 / B|950", "totals"),
        ("城市,n\n北京,5\n上海,7\n合计,12\n", "城市|n / 北京|5 / 上海|7", "totals"),
        ("k,n\na,1\nb,2\nc,4\n,7\n", "k|n / a|1 / b|2 / c|4", "(line 5)"),
        ("k,n\na,1\nb,2\nc,4\n,8\n", "k|n / a|1 / b|2 / c|4 / |8", ""),
        (
            "k,n\na,1\nb,2\nEast Total,3\nc,4\nd,6\nWest Total,10\nGrand Total,13\n",
            "k|n / a|1 / b|2 / c|4 / d|6",
            "add up to (line 4)",
        ),
    ]);
}

#[test]
fn what_follows_the_table_is_reported() {
    check(&[
        ("a,b,c,d\nAl Fox,1,2,3\nBo Day,4,5,6\nCy Ray,,,\n", "a|b|c|d / Al Fox|1|2|3 / Bo Day|4|5|6 / Cy Ray|||", ""),
        ("a,b\n1,x\n2,y\n\nSource: our survey\n", "a|b / 1|x / 2|y", "remarks below the table (line 5)"),
        ("a,b\nx,1\ny,2\n\nStaff list\nwho,age\nAl,30\n", "a|b / x|1 / y|2", "--skip-lines 5 reads it"),
        ("a,b\nx,1\n\nPage two\na,b\ny,2\n", "a|b / x|1 / y|2", "1 repeat of the header (line 5)"),
        ("a,b\nx,1\n\ny,2000\nz,3\n", "a|b / x|1 / y|2000 / z|3", "1 empty row (line 3)"),
    ]);
}

#[test]
fn the_dialect_repeats_the_reading_and_no_note_quotes_a_cell() {
    let text = "sep=;\nFor Ada Byron;;\n\nshop;units;price\nA;1;2\n;;\nB;2\nC;3;4;late\nTotal;6;6\nAsk Ada Byron\n";
    let table = read(text);
    assert_eq!(table.sketch(), "shop|units|price|column_4 / A|1|2| / B|2|| / C|3|4|late");
    assert!(table.notes.contains("fewer cells") && table.notes.contains("more cells") && !table.notes.contains("Ada"));
    let dialect = &table.profile.dialect;
    assert_eq!((dialect.skip_lines, dialect.header_lines, dialect.footer_lines), (3, 1, 2));
    let mut options =
        ReadOptions { skip_lines: Some(3), header_lines: Some(1), footer_lines: Some(2), ..ReadOptions::default() };
    assert_eq!(read_with(text, &options).sketch(), table.sketch());
    options.footer_lines = Some(0);
    assert_eq!(read_with(text, &options).rows.len(), 5);
}
