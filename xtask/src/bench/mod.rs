//! `cargo xtask bench`: measures `pubsub` and its peers in one run, and prints a table of ratios.
//! `docs/performance.md` gives the method.

mod brokers;
mod bus;
mod interfaces;
mod mutex;
mod paths;
mod processes;
mod relays;
mod resources;
mod rig;
mod scale;
mod table;
mod textbook;

use std::process::ExitCode;

use anyhow::{Result, bail};

use self::rig::Rig;

type Group = (&'static str, fn(&Rig) -> Result<()>);

const GROUPS: &[Group] = &[
    ("textbook", textbook::measure),
    ("brokers", brokers::measure),
    ("bus", bus::measure),
    ("resources", resources::measure),
    ("scale", scale::measure),
    ("interfaces", interfaces::measure),
    ("mutex", mutex::measure),
    ("paths", paths::measure),
    ("relays", relays::measure),
];

pub fn run(wanted: &[String]) -> Result<ExitCode> {
    let names: Vec<_> = GROUPS.iter().map(|(name, _)| *name).collect();
    if wanted == ["--list"] {
        println!("{}", names.join("\n"));
        return Ok(ExitCode::SUCCESS);
    }
    if let Some(unknown) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        bail!("`{unknown}` is not a group; the groups are {}", names.join(", "));
    }
    let rig = Rig::new()?;
    table::print_head();
    for (name, measure) in GROUPS {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            measure(&rig)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
