//! Prints results as the rows of a Markdown table, as they come.

/// The bound that a ratio must keep.
#[derive(Clone, Copy)]
pub enum Goal {
    AtLeast(f64),
    AtMost(f64),
}

pub fn print_head() {
    println!("| work | pubsub | compared with | ratio | must be |\n|---|---|---|---|---|");
}

/// A figure beside another. `show` writes both with their unit.
pub fn compare(
    work: &str,
    ours: f64,
    (peer, theirs): (&str, f64),
    show: fn(f64) -> String,
    goal: Goal,
) {
    let ratio = ours / theirs;
    let (bound, is_met) = match goal {
        Goal::AtLeast(least) => (format!("≥ {least}"), ratio >= least),
        Goal::AtMost(most) => (format!("≤ {most}"), ratio <= most),
    };
    let verdict = if is_met { "" } else { " **missed**" };
    println!(
        "| {work} | {} | {peer}: {} | {} | {bound}{verdict} |",
        show(ours),
        show(theirs),
        rounded(ratio)
    );
}

/// A figure with no goal.
pub fn state(work: &str, figure: &str) {
    println!("| {work} | {figure} | | | |");
}

pub fn leave_out(peer: &str) {
    println!("| left out: {peer} is not installed | | | | |");
}

pub fn per_second(rate: f64) -> String {
    match rate {
        1e6.. => format!("{} M/s", rounded(rate / 1e6)),
        1e3.. => format!("{} k/s", rounded(rate / 1e3)),
        _ => format!("{}/s", rounded(rate)),
    }
}

pub fn duration(seconds: f64) -> String {
    match seconds {
        1.0.. => format!("{} s", rounded(seconds)),
        1e-3.. => format!("{} ms", rounded(seconds * 1e3)),
        1e-6.. => format!("{} µs", rounded(seconds * 1e6)),
        _ => format!("{} ns", rounded(seconds * 1e9)),
    }
}

pub fn mebibytes(bytes: f64) -> String {
    format!("{} MiB", rounded(bytes / f64::from(1 << 20)))
}

/// To three digits.
pub fn rounded(number: f64) -> String {
    let decimals = [100.0, 10.0].iter().filter(|&&bound| number < bound).count();
    format!("{number:.decimals$}")
}
