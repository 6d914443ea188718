//! Delimiters, quotes, encodings and limits.

use assay_contracts::reading::ReadOptions;

use crate::{check, encode, read, read_with, refusal};

#[test]
fn delimiters_are_found() {
    check(&[
        ("a, b\n1, x y\n2, \"z, w\"\n", "a|b / 1|x y / 2|z, w", ""),
        ("a;b\n1,5;2,5\n3,5;4,5\n", "a|b / 1,5|2,5 / 3,5|4,5", ""),
        ("a b\n1,5 2,5\n3,5 4,5\n", "a|b / 1,5|2,5 / 3,5|4,5", ""),
        ("a::b\n1::x\n2::y\n", "a|b / 1|x / 2|y", ""),
        ("a\x01b\n1\x01x\n2\x01y\n", "a|b / 1|x / 2|y", ""),
        ("a\x1fb\x1e1\x1fx\x1e2\x1fy\x1e", "a|b / 1|x / 2|y", ""),
        ("  n   mass\n  1   10.5\n 12    3.0 \n", "n|mass / 1|10.5 / 12|3.0", ""),
        (
            "town       n  kind\nNew York  12  big\nEly           old\nRye        3  wet\n",
            "town|n|kind / New York|12|big / Ely||old / Rye|3|wet",
            "",
        ),
        (
            "Stock of our shops\ntown       n\nNew York  12\nEly        4\nRye        3\n",
            "town|n / New York|12 / Ely|4 / Rye|3",
            "(line 1)",
        ),
        ("| a | b |\n|---|---|\n| 1 | x |\n| 2 | y |\n", "a|b / 1|x / 2|y", ""),
        ("sep=;\na;b,c\n1;2,5\n", "a|b,c / 1|2,5", "Line 1"),
        ("a,b\r\r\n1,2\r\r\n3,4\r\r\n", "a|b / 1|2 / 3|4", ""),
    ]);
}

#[test]
fn one_column_is_not_cut() {
    check(&[
        ("size\n1,5\n2,25\n", "size / 1,5 / 2,25", ""),
        ("name\nByron, Ada\nPaine, Tom\n", "name / Byron, Ada / Paine, Tom", ""),
        ("start\n12:30\n13:45\n", "start / 12:30 / 13:45", ""),
        ("full name\nAda Byron\nTom Paine\n", "full name / Ada Byron / Tom Paine", ""),
        ("n\n1\n\n3\n\n", "n / 1 /  / 3", "1 empty row (line 5)"),
    ]);
}

#[test]
fn escapes_and_strays_are_read() {
    check(&[
        ("a,b\n1,\x1b[1;31mred\x1b[0m\n2,y\n", "a|b / 1|red / 2|y", "2 control characters"),
        ("a,b\n1,x\\,y\n2,\\N\n", "a|b / 1|x,y / 2|\\N", ""),
        ("a,b\n\"C:\\tmp\\\",1\n\"D:\\\",2\n", "a|b / C:\\tmp\\|1 / D:\\|2", ""),
        ("a\tb\tc\n1\t\"\tx\n2\t\"\ty\n", "a|b|c / 1|\tx\n2\t|y", "--quote none"),
        ("zip,n\n=\"0870\",1\n\"=\"\"0871\"\"\",2\n", "zip|n / 0870|1 / 0871|2", "2 rows had cells written"),
        ("a,b\n1,x\n2\0,y\x07\n\x1a", "a|b / 1|x / 2|y", "Removed 3 control characters (first on line 3)"),
        ("a,b\n1,\"x\ny\"\n2,\"open\n3,z\n", "a|b / 1|x\ny / 2|\"open / 3|z", "never closes (line 4)"),
    ]);
}

#[test]
fn names_are_kept_as_they_are() {
    let table = read("Unnamed: 0,count,\"price, net (€)\",a.b/c?\n0,4,1.5,\"<5, or \"\"none\"\"\"\n1,7,2.5,[1; 2)\n");
    assert_eq!(table.sketch(), "Unnamed: 0|count|price, net (€)|a.b/c? / 0|4|1.5|<5, or \"none\" / 1|7|2.5|[1; 2)");
    assert_eq!(table.notes, "");
}

#[test]
fn a_very_short_file_shows_its_encoding() {
    for (encoding, text) in [
        ("gbk", "姓名,年龄\r\n张三,31\r\n"),
        ("gbk", "id,city\r\n1,北京\r\n"),
        ("shift_jis", "id,city\n1,東京\n"),
        ("shift_jis", "id,kind\n1,テスト\n"),
        ("windows-1252", "id,kind\n1,it’s\n"),
        ("windows-1252", "id,kind\n1,AÇÃO\n"),
        ("windows-1252", "id,°C\n1,5\n"),
        ("utf-16le", "城市名称\t销售数量\n北京市海淀区\t十二万五千\n上海市浦东新区\t九万八千\n"),
    ] {
        let table = read(encode(text, encoding, false));
        assert_eq!((&*table.profile.dialect.encoding, table.sketch()), (encoding, read(text).sketch()));
    }
}

#[test]
fn a_file_of_many_chunks_with_one_late_accent_loses_nothing() {
    let cell = format!("{}\"\r\n", "x".repeat(1000));
    let rows: String = (0..1200).map(|n| format!("{n},\"{}\"\r\n", cell.replace('"', "\"\""))).collect();
    let table = read([b"n,text\r\n", rows.as_bytes(), b"1200,caf\xe9"].concat());
    assert!(table.rows[..1200].iter().all(|row| row[1] == cell));
    assert_eq!((&*table.rows[1200][1], &*table.notes), ("café", ""));
    assert_eq!(table.profile.dialect.encoding, "windows-1252");
}

#[test]
fn a_character_may_straddle_two_chunks() {
    let cell = "北".repeat(200_000);
    let table = read(format!("n,text\n1,{cell}\n2,{cell}\n"));
    assert!(table.rows.iter().map(|row| &row[1]).eq([&cell, &cell]) && table.notes.is_empty());
}

#[test]
fn wide_tables_keep_every_column() {
    for (width, empty) in [(420, None), (140, Some(77)), (5000, None)] {
        let line = |cell: &dyn Fn(usize) -> String| (0..width).map(cell).collect::<Vec<_>>().join(",") + "\n";
        let row = |n: usize| line(&|at| if Some(at) == empty { String::new() } else { format!("{}.5", at * n) });
        let table = read(line(&|at| format!("m{at}")) + &row(1) + &row(2));
        let missing: Vec<usize> = (0..width).filter(|at| table.profile.columns[*at].missing == 2).collect();
        assert_eq!((table.names.len(), table.rows.len(), missing), (width, 2, Vec::from_iter(empty)));
    }
}

#[test]
fn a_stray_quote_on_every_line_swallows_none() {
    let table = read(format!("n,text\n{}", "1,\"open\n".repeat(5000)));
    assert_eq!(table.rows.len(), 5000);
    assert!(table.notes.contains("(lines 2, 3, 4 and 4,997 more)"), "{}", table.notes);
}

#[test]
fn what_is_past_a_limit_is_refused() {
    assert!(refusal(format!("{0}\n{0}\n", "1,".repeat(10_001)), &Default::default()).contains("10,000 columns"));
    assert!(refusal("x".repeat(17 << 20), &Default::default()).contains("longer than 16 MB"));
}

#[test]
fn options_win_and_bad_ones_name_their_flag() {
    let with = |json: &str| serde_json::from_str::<ReadOptions>(json).unwrap();
    let text = "a;b,c\n\"1\";2,x\n3;4,y\n5;6,z\n";
    for (options, sketch) in [
        (r#"{"delimiter": ";", "quote": ""}"#, "a|b,c / \"1\"|2,x / 3|4,y / 5|6,z"),
        (r#"{"delimiter": ";", "skip_lines": 2, "header_lines": 0}"#, "column_1|column_2 / 3|4,y / 5|6,z"),
        (r#"{"delimiter": ";", "header_lines": 1, "footer_lines": 2}"#, "a|b,c / 1|2,x"),
    ] {
        assert_eq!(read_with(text, &with(options)).sketch(), sketch);
    }
    assert_eq!(read_with(b"a,b\n1,\xe9\n", &with(r#"{"encoding": "cp1251"}"#)).sketch(), "a|b / 1|й");
    assert!(read_with(b"a,b\n1,\xe9\n", &with(r#"{"encoding": "utf8"}"#)).notes.contains("first on line 2"));
    for (options, flag) in [
        (r#"{"delimiter": "\n"}"#, "--delimiter"),
        (r#"{"quote": "ab"}"#, "--quote"),
        (r#"{"encoding": "klingon"}"#, "--encoding"),
        (r#"{"skip_lines": 9}"#, "--skip-lines"),
        (r#"{"header_lines": 9}"#, "--header-lines"),
        (r#"{"footer_lines": 9}"#, "--footer-lines"),
    ] {
        assert!(refusal(text, &with(options)).contains(flag), "{options}");
    }
}
