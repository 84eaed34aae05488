use std::io::{self, Write};

use super::Trace;

/// One line a message, in the order of sending. Any other line starts with `#`.
pub(super) fn write(trace: &Trace, output: &mut impl Write) -> io::Result<()> {
    for message in &trace.messages {
        let [from, to] = [message.from, message.to].map(|node| &trace.nodes[node].name);
        let fate =
            if message.received.is_some() || trace.is_cut { "" } else { " (never delivered)" };
        writeln!(output, "{}: {from} -> {to}: {}{fate}", message.chapter, message.content())?;
    }
    if trace.is_cut {
        writeln!(output, "# cut after {} messages", trace.messages.len())?;
    }
    trace
        .problem
        .iter()
        .flat_map(|problem| problem.lines())
        .try_for_each(|line| writeln!(output, "# {line}"))
}
