use std::collections::BTreeMap;
use std::io::{self, Write};

use hashbrown::HashMap;

use super::{Step, Trace};

/// The regular expression for an event, and an empty one for the line between two runs.
const HEAD: &str = "(?<host>\\S*) (?<clock>{.*})\\n(?<event>.*)\n\n";

type VectorClock<'a> = BTreeMap<&'a str, u64>;

/// Every send, receive and printed line is one event of its node.
pub(super) fn write(trace: &Trace, output: &mut impl Write) -> io::Result<()> {
    output.write_all(HEAD.as_bytes())?;
    let hosts: Vec<_> =
        trace.nodes.iter().map(|node| node.name.replace(char::is_whitespace, "-")).collect();
    let mut clocks = vec![VectorClock::new(); hosts.len()];
    let mut carried = HashMap::<usize, VectorClock<'_>>::new();
    for (number, &step) in (1..).zip(&trace.steps) {
        let (node, event) = match step {
            Step::Send(place) => {
                let message = &trace.messages[place];
                (message.from, format!("send to {}: {}", hosts[message.to], message.content()))
            }
            Step::Receive(place) => {
                let message = &trace.messages[place];
                for (host, time) in carried.remove(&place).unwrap_or_default() {
                    let known = clocks[message.to].entry(host).or_default();
                    *known = time.max(*known);
                }
                (message.to, format!("receive from {}: {}", hosts[message.from], message.content()))
            }
            Step::Print(place) => {
                (trace.printed[place].node, format!("print: {}", trace.printed[place].text))
            }
        };
        *clocks[node].entry(&hosts[node]).or_default() += 1;
        if let Step::Send(place) = step {
            carried.insert(place, clocks[node].clone());
        }
        let remark = if trace.is_cut && number == trace.steps.len() {
            " (the trace is cut here)"
        } else {
            ""
        };
        writeln!(
            output,
            "{} {}\n{event}{remark}",
            hosts[node],
            serde_json::to_string(&clocks[node])?
        )?;
    }
    Ok(())
}
