use std::io::{self, Write};

use super::Trace;

const PAGE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
/// They share one scope, in this order.
const SCRIPTS: [&str; 6] = [
    include_str!("dom.js"),
    include_str!("system.js"),
    include_str!("network.js"),
    include_str!("spacetime.js"),
    include_str!("panels.js"),
    include_str!("player.js"),
];

pub(super) fn write(trace: &Trace, output: &mut impl Write) -> io::Result<()> {
    // With no `<` in it, nothing that a user wrote can end the element that holds the data.
    let data = serde_json::to_string(trace)?.replace('<', "\\u003c");
    let page = PAGE.replacen("/*STYLE*/", STYLE, 1).replacen("/*SCRIPTS*/", &SCRIPTS.join("\n"), 1);
    output.write_all(page.replacen("/*DATA*/", &data, 1).as_bytes())
}
