//! The result of each trial, as a row of a table or as a line of JSON.

use std::collections::BTreeMap;
use std::fmt::Display;

use anyhow::Result;
use pubsub_proto::mutex::{Algorithm, Load, Outcome, Plan};
use pubsub_runtime::mutex::{Formula, Measured};
use serde::Serialize;

use crate::options::FormatName;

#[derive(Serialize)]
struct JsonRow<'a> {
    algorithm: Algorithm,
    nodes: u32,
    load: Load,
    #[serde(flatten)]
    outcome: &'a Outcome,
    messages: u64,
    messages_before_entry: u64,
    formula: &'a str,
    other_messages: BTreeMap<&'a str, u64>,
}

fn columns([name, entries, each, formula, before, disorder, lost]: [&dyn Display; 7]) -> String {
    format!(
        "{name:<15}  {entries:>8}  {each:>14}  {formula:<29}  {before:>12}  {disorder:>12}  {lost:>10}\n"
    )
}

pub fn head(format: FormatName) -> String {
    match format {
        FormatName::Json => String::new(),
        FormatName::Text => columns([
            &"algorithm",
            &"entries",
            &"messages/entry",
            &"formula",
            &"before entry",
            &"out of order",
            &"violations",
        ]),
    }
}

pub fn row(format: FormatName, plan: &Plan, measured: &Measured) -> Result<String> {
    let (formula, totals) = (Formula::of(plan).text, measured.outcome.totals);
    let an_entry = |messages: u64| match totals.entries {
        0 => "-".to_owned(),
        entries => format!("{:.2}", messages as f64 / entries as f64),
    };
    Ok(match format {
        FormatName::Text => columns([
            &plan.algorithm,
            &totals.entries,
            &an_entry(measured.messages()),
            &formula,
            &an_entry(measured.messages_before_entry()),
            &totals.out_of_order,
            &totals.violations,
        ]),
        FormatName::Json => {
            let row = JsonRow {
                algorithm: plan.algorithm,
                nodes: plan.nodes,
                load: plan.load,
                outcome: &measured.outcome,
                messages: measured.messages(),
                messages_before_entry: measured.messages_before_entry(),
                formula: &formula,
                other_messages: measured.other_messages(),
            };
            serde_json::to_string(&row)? + "\n"
        }
    })
}
