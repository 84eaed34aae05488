//! Graph files as people save them.

use pubsub_coordinator::paths::read;
use pubsub_coordinator::reader::with_text;

/// The edges by their ids, or the line and the cause of the refusal.
fn outcome(file: impl AsRef<[u8]>) -> String {
    match with_text(file.as_ref(), |text| read(text)).unwrap() {
        Err(bad_line) => bad_line.to_string(),
        Ok(graph) => {
            let id = |vertex| graph.names.id(vertex);
            let edges = graph.edges().map(|e| format!("{}>{}:{}", id(e.from), id(e.to), e.weight));
            edges.collect::<Vec<_>>().join(" ")
        }
    }
}

#[test]
fn every_spelling_gives_the_same_graph() {
    let files = [
        "1 2 0.5\n2 3 7\n",
        "\u{feff}1\t2\t.5\r\n2\t3\t7.0",
        "  1   2 \t 5e-1 #Near\r\r% far\r// farther\r2 3 +7\r",
        "from,to,weight\n1,2,0.5\n,,\n2, 3, 7,\n",
        "sep=;\nΑπό;Προς;Βάρος\n1;2;0,5\n2;3;7\n",
        "Roads of the town\n\nu v w\n1 2 0,5\n2 3 7\n",
        "\"a\",\"b\",\"c\"\n\"1\",\"2\",\"0,5\"\n\"2\",\"3\",\"7\"\n",
        "Weight,Target,Source\n0.5,2,1\n7,3,2\n",
        ",src,dst,km\n0,1.0,2.0,0.5\n1,2.0,3.0,7\n",
        "from node\tto node\tname\tcost\n1\t2\tHigh Street\t0.5\n2\t3\t\t7\n",
        "from to km\n1 2 0.5\n\u{feff}from to km\n2 3 7\n",
        "c a comment, with 2 numbers: 3\np sp 3 2\nc\na 1 2 0.5\n\na\t2  3 7",
    ];
    for file in files {
        assert_eq!(outcome(file), "1>2:0.5 2>3:7", "{file:?}");
    }
    let utf16 = "\u{feff}1 2 0.5\r\n2 3 7\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    assert_eq!(outcome(utf16.collect::<Vec<_>>()), "1>2:0.5 2>3:7");
}

#[test]
fn loops_repeats_zeros_and_absent_weights_are_edges() {
    assert_eq!(outcome("0 0 3\n0 1\n0 1 -0\n"), "0>0:3 0>1:1 0>1:0");
}

#[test]
fn one_sure_decimal_comma_settles_the_others() {
    assert_eq!(outcome("1;2;1,234\n2;3;0,5\n"), "1>2:1.234 2>3:0.5");
}

#[test]
fn sparse_ids_are_numbered_in_ascending_order() {
    let file = "18446744073709551615 63\n64 5000000000\n0 134217728\n";
    assert_eq!(outcome(file), "18446744073709551615>63:1 64>5000000000:1 0>134217728:1");
    let graph = read(std::iter::once(file.to_owned())).unwrap();
    let numbers: Vec<_> = graph.edges().flat_map(|edge| [edge.from.0, edge.to.0]).collect();
    assert_eq!(numbers, [6, 2, 3, 5, 1, 4]);
}

#[test]
fn a_bad_file_is_refused_at_its_line() {
    let cases = [
        ("", "line 1: the file has no edges"),
        ("# roads\nAthens Patras\nPatras Volos\n", "line 2: the file has no edges"),
        ("1 2 3\n2 3 -1\n", "line 2: `-1` is a negative weight"),
        ("1 2 far\n", "line 1: `far` is not a weight"),
        ("1 2 NaN\n", "line 1: `NaN` is not a weight"),
        ("1 2 1.0e999\n", "line 1: `1.0e999` is a weight above 1e100"),
        ("A B 3\n", "line 1: `A` is not a vertex"),
        ("1 18446744073709551616\n", "line 1: `18446744073709551616` is not a vertex"),
        ("1,2,3\n1,,5\n", "line 2: a vertex is missing"),
        ("1\t2\t3\n1\t\t5\n", "line 2: a cell is empty"),
        ("1,2,\n2,3,4\n", "line 1: a cell is empty"),
        ("1,2,#N/A\n", "line 1: `#N/A` is not a weight"),
        ("1 2 3\n4\n", "line 2: a vertex is missing"),
        ("1,2,0,5\n", "line 1: the line has more than 3 fields"),
        ("1;2;7\n2;3;1,234\n", "line 2: `1,234` may have a decimal comma or a thousands"),
        ("1;2;0,5\n2;3;1.234\n", "line 2: `1.234` has another decimal mark"),
        ("cost,u,v\n5,1,2\n", "line 1: the header does not make clear"),
        ("from,to,km,minutes\n1,2,3,4\n", "line 1: the header does not make clear"),
        ("3 2\n1 2 5\n2 3 5\n", "line 1: the first line seems to count"),
        ("1 2 3\n\0\0 1\n", "line 2: the line is not text"),
        ("\u{1f}\0\u{8}\0gzip", "line 1: the line is not text"),
        ("a 1 2 3\n", "line 1: an arc comes before the `p` line"),
        ("p max 3 1\n", "line 1: this is not the `p` line"),
        ("p sp 4000000000 1\n", "line 1: the graph has more than 100000000 vertices"),
        ("p sp 3 2\na 1 2 3\n", "line 2: the file is cut short: it ends after 1 of the 2 arcs"),
        ("p sp 3 2\na 1 2 3\na 2 3", "line 3: this is not an arc"),
        ("p sp 3 1\na 1 2 3\na 2 3 1\n", "line 3: this is one more than the 1 arcs"),
        ("p sp 3 1\na 1 4 3\n", "line 2: `4` is not among the vertices from 1 to 3"),
    ];
    for (file, start) in cases {
        assert!(outcome(file).starts_with(start), "{file:?} gave {}", outcome(file));
    }
}
