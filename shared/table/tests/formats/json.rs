use assay_contracts::reading::{FileFormat, ReadOptions};

use crate::support::{assert_refused, read, sheet, tables, try_read};

#[test]
fn every_layout_gives_the_same_table() {
    let rows = r#"[{"name":"x","n":1},{"name":"y","n":2},{"name":"z","n":3}]"#;
    for text in [
        rows,
        &rows[1..rows.len() - 1].replace("},", "}\r\n\r\n"),
        &rows[1..rows.len() - 1].replace("},", "\n}"),
        &rows[1..rows.len() - 1].replace("},", "},\n"),
        &rows.replace("},", "}]\n["),
        &format!("\u{feff}{rows}"),
        &format!("```json\n{rows}\n```\n"),
        &format!("// an export\n{}# the end", rows.replace("},", "}, /* a\nb */")),
        &format!(r#"{{"meta":{{"page":1}},"result":{{"count":3,"tags":["a"],"items":{rows}}}}}"#),
        &format!(r#"{{"schema":{{"fields":[{{"name":"name"}},{{"name":"n"}}],"primaryKey":["n"]}},"data":{rows}}}"#),
        r#"[["name","n"],["x",1],["y",2],["z",3]]"#,
        "[\"name\",\"n\"]\n[\"x\",1]\n[\"y\",2]\n[\"z\",3]\n",
        r#"{"name":["x","y","z"],"n":[1,2,3]}"#,
        r#"{"data":[["x",1],["y",2],["z",3]],"columns":["name","n"],"index":[0,1,2]}"#,
        r#"{"name":{"0":"x","1":"y","2":"z"},"n":{"0":1,"1":2,"2":3}}"#,
        r#"{"0":{"name":"x","n":1},"1":{"name":"y","n":2},"2":{"name":"z","n":3}}"#,
    ] {
        let table = read(text);
        assert_eq!(table.names(), ["name", "n"], "{text}");
        assert_eq!([table.cells("name"), table.cells("n")], [["x", "y", "z"], ["1", "2", "3"]], "{text}");
        assert!(tables(text).is_empty(), "{text}");
    }
}

#[test]
fn row_labels_that_say_something_are_kept() {
    for text in [
        r#"{"ann":{"age":31,"town":"A"},"bo":{"age":45,"town":"B"}}"#,
        r#"{"columns":["age","town"],"index":["ann","bo"],"data":[[31,"A"],[45,"B"]]}"#,
    ] {
        let table = read(text);
        assert_eq!([table.cells("index"), table.cells("age")], [["ann", "bo"], ["31", "45"]]);
    }
}

#[test]
fn several_lists_of_rows_are_several_tables() {
    let text = r#"{"shops":[{"id":1}],"db":{"orders":[{"id":1,"shop":1},{"id":2,"shop":1}]}}"#;
    assert_eq!(tables(text), ["db.orders", "shops"]);
    assert_eq!(read(text).profile.dialect.other_sheets, ["shops"]);
    let rows = ["Shops", "orders"].map(|name| try_read(text, &sheet(name)).unwrap().profile.rows);
    assert_eq!(rows, [1, 2]);
    assert_refused(text, &sheet("x"), "\"db.orders\" and \"shops\"");
}

#[test]
fn nested_late_and_colliding_keys_each_get_a_column() {
    let table = read(
        "{\"a\":null,\"tags\":[1, \"b\", {\"c\": []}],\"a.b\":1}\n{\"a\":{\"b\":2}}\n{}\n{\"late\":true,\"late\":false}",
    );
    assert_eq!(table.profile.dialect.format, FileFormat::JsonLines);
    assert_eq!(table.names(), ["a.b", "tags", "a.b_2", "late"]);
    assert_eq!([table.cells("a.b"), table.cells("late")], [["", "2", "", ""], ["", "", "", "false"]]);
    assert_eq!(table.cells("tags")[0], r#"[1,"b",{"c":[]}]"#);
    table.assert_noted("Lists in \"tags\"");
    table.assert_noted("came twice");
}

#[test]
fn values_lose_nothing() {
    let table =
        read(r#"[123456789012345678901234567890, 0.10000000000000000001, NaN, -Infinity, "\ud83d\ude00\u00e9\n."]"#);
    assert_eq!(
        table.cells("value"),
        ["123456789012345678901234567890", "0.10000000000000000001", "", "-inf", "😀é\n."]
    );
}

#[test]
fn other_encodings_are_decoded() {
    let wide: Vec<u8> = r#"[{"a":"é"}]"#.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [&wide[..], &[&[0xff, 0xfe], &wide[..]].concat(), b"[{\"a\":\"\xe9\"}]"] {
        assert_eq!(read(bytes).cells("a"), ["é"]);
    }
}

#[test]
fn damage_and_excess_are_refused_with_the_place() {
    let wide = format!("[{{{}}}]", (0..10_001).map(|key| format!("\"{key}\":1")).collect::<Vec<_>>().join(","));
    for (text, words) in [
        ("{\"a\":1}\n{\"a\":2}\n{\"a\":x}\n{\"a\":4}", "on line 3"),
        ("{\"a\":1}\n{\"a\":2,\n{\"a\":3}", "starts on line 2"),
        ("[{\"a\":1},\n{\"a\":2}", "cut short"),
        ("[{\"a\":1},\n[2]]", "line 2"),
        ("{\"a\":[1,2],\"b\":[1]}", "different lengths"),
        ("[]", "is empty"),
        (&"[".repeat(100_000), "deep"),
        (&wide, "10,000 columns"),
    ] {
        assert_refused(text, &ReadOptions::default(), words);
    }
}

#[test]
fn text_that_starts_with_a_bracket_is_still_delimited() {
    assert_eq!(read("[id],[name]\n1,a\n2,b\n").names(), ["[id]", "[name]"]);
}

#[test]
fn options_apply_or_are_reported() {
    let options = ReadOptions { header_lines: Some(0), skip_lines: Some(1), ..ReadOptions::default() };
    let table = try_read(r#"[["a","b"],["c","d"]]"#, &options).unwrap();
    assert_eq!(table.cells("column_1"), ["a", "c"]);
    table.assert_noted("--skip-lines had no effect");
}
