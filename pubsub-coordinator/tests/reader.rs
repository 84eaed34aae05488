//! Files as people save them read as the clean file does.

use std::io::{self, Read};

use pubsub_coordinator::reader::{Lines, MAX_LINE_BYTES, NextLine, TextChunks, parse, with_text};

const CLEAN: &str =
    "GRID 2 3\nJ 1 10 20\nT 5\nS 5 10\nP 1 10\nP 1 20 \"νέα, #1; a \\\"b\\\"\"\nG\nL 5\n";

/// Gives its bytes one at a time, so that every boundary is met.
struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(&mut buffer[..1])
    }
}

/// Each event in its clean form, or the cause of a bad line, with the line's number.
fn read(input: impl Read) -> Vec<(u64, String)> {
    let read = with_text(input, |chunks| {
        let (mut lines, mut events) = (Lines::new(chunks), Vec::new());
        while let NextLine::Line(number, text) = lines.next_line() {
            let event = parse(number, text).map(|event| event.map(|event| event.to_string()));
            events.extend(
                event.unwrap_or_else(|bad_line| Some(bad_line.cause)).map(|event| (number, event)),
            );
        }
        events
    });
    read.unwrap()
}

#[track_caller]
fn assert_reads_as_clean(bytes: impl AsRef<[u8]>) {
    let clean: Vec<_> = (1..).zip(CLEAN.lines().map(String::from)).collect();
    assert_eq!(read(bytes.as_ref()), clean);
    assert_eq!(read(Trickle(bytes.as_ref())), clean);
}

/// Changes each line apart from its body.
fn restyled(style: impl Fn(&str) -> String, ending: &str) -> String {
    let restyle = |line: &str| {
        let (fields, body) = line.split_at(line.find('"').unwrap_or(line.len()));
        format!("{}{body}{ending}", style(fields))
    };
    CLEAN.lines().map(restyle).collect()
}

#[test]
fn line_endings() {
    for ending in
        ["\n", "\r\n", "\r", "\t\r\n", " \n", ",,,\r\n", ";;\n", " # a comment\n", "#\"\n"]
    {
        assert_reads_as_clean(restyled(str::to_owned, ending));
    }
    assert_reads_as_clean(CLEAN.trim_end());
}

#[test]
fn separators_and_case() {
    for separator in ["\t", "   ", "\u{a0}", ",", ";", ", ", " \t "] {
        assert_reads_as_clean(restyled(|fields| fields.replace(' ', separator), "\n"));
    }
    assert_reads_as_clean(restyled(str::to_lowercase, "\n"));
    assert_reads_as_clean(restyled(|fields| format!("  \t{fields}"), "\n"));
}

#[test]
fn cells_as_spreadsheets_and_data_frames_write_them() {
    let quote_all =
        |fields: &str| fields.split_whitespace().map(|cell| format!("\"{cell}\",")).collect();
    assert_reads_as_clean(restyled(quote_all, ",\"\",\"\"\r\n"));
    assert_reads_as_clean(CLEAN.replace("10", "10.0"));
    assert_eq!(read(&b"sep=;\n\"# a title; quoted\";;\nG;;"[..]), [(3, "G".into())]);
    assert_eq!(
        read(&b"S,5,10,#N/A\nS,5,\"1,500\"\nS 5 1.000\nS,5,10,#Note"[..])
            .into_iter()
            .map(|(_, text)| text)
            .collect::<Vec<_>>(),
        ["`#N/A` is not a number", "`\"1` is not a number", "`1.000` is not a number", "S 5 10"]
    );
}

#[test]
fn byte_order_marks() {
    let marked = format!("\u{feff}{}", CLEAN.replace('\n', "\r\n"));
    assert_reads_as_clean(&marked);
    assert_reads_as_clean(marked.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_reads_as_clean(marked.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>());
}

#[test]
fn blank_lines_and_comments_keep_their_numbers() {
    assert_eq!(
        read(&b"\r\n# title\r\n\r\n \t\r\nG\n\n\nG"[..]),
        [(5, "G".into()), (8, "G".into())]
    );
}

#[test]
fn categories_are_a_set() {
    assert_eq!(read(&b"J 1 30 10 30 20"[..]), [(1, "J 1 10 20 30".into())]);
}

#[test]
fn another_encoding_passes_in_a_comment_and_nowhere_else() {
    let lines = read(&b"G # \xed\xdd\xe1\nP 1 2 \"caf\xe9\"\n"[..]);
    assert_eq!(lines, [(1, "G".into()), (2, "this is not UTF-8 text".into())]);
}

#[test]
fn a_first_typed_line_is_not_held_back() {
    struct Silence;
    impl Read for Silence {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            panic!("the reader waited for more than the line")
        }
    }
    assert_eq!(TextChunks::new(b"G\n".chain(Silence)).next().unwrap().unwrap(), "G\n");
}

#[test]
fn the_line_limit_is_exact_and_later_lines_keep_their_numbers() {
    let line_of = |length| format!("G{}\r\nT 1\n", " ".repeat(length - 1));
    assert_eq!(read(line_of(MAX_LINE_BYTES).as_bytes()), [(1, "G".into()), (2, "T 1".into())]);
    for length in [MAX_LINE_BYTES + 1, 3 * MAX_LINE_BYTES] {
        let refusal = "the line is longer than the limit of 16 MiB".to_owned();
        assert_eq!(read(line_of(length).as_bytes()), [(1, refusal), (2, "T 1".into())]);
    }
}

#[test]
fn an_endless_line_is_refused_without_reading_on() {
    let first = TextChunks::new(io::repeat(b'x')).next().unwrap().unwrap();
    assert!(parse(1, &first).is_err() && first.len() < 2 * MAX_LINE_BYTES);
}
