//! Against NATS and Redis, which the benchmark starts on loopback.

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::processes::Running;
use super::rig::{Measure, Rig, Workload, command, medians};
use super::table::{Goal, compare, leave_out, per_second, state};

struct Broker {
    name: &'static str,
    port: u16,
    _server: Running,
}

/// The servers that are installed, and the program that drives them.
pub struct Brokers {
    driver: PathBuf,
    servers: [Option<Broker>; 2],
}

pub fn measure(rig: &Rig) -> Result<()> {
    let brokers = Brokers::start(rig)?;
    for (body, events, least) in [(0, 9_000_000, 2.0), (128, 4_000_000, 2.0), (4096, 250_000, 1.5)]
    {
        let long = rig.generate(&format!("fanout {events} --body {body}"))?;
        let deliveries = rig.counts(&long, "")?.deliveries;
        // The same seed gives the same subscriptions, and a broker's rate does not grow with length.
        let short = rig.generate(&format!("fanout {} --body {body}", events / 6))?;
        brokers.compare(
            &format!("deliveries, 32 ranks, bodies of {body} B"),
            &|| Ok(deliveries / rig.net_seconds(&long, "--np 32")?),
            &short,
            Goal::AtLeast(least),
        )?;
    }
    Ok(())
}

impl Brokers {
    pub fn start(rig: &Rig) -> Result<Self> {
        let driver = rig.compile(Path::new("cc"), "broker")?;
        let redis =
            ["--bind", "127.0.0.1", "--save", "", "--client-output-buffer-limit", "pubsub 0 0 0"];
        let servers = [start("nats", &["--addr", "127.0.0.1"])?, start("redis", &redis)?];
        Ok(Brokers { driver, servers })
    }

    /// Prints our deliveries a second beside those of the broker that is faster on `theirs`.
    pub fn compare(
        &self,
        work: &str,
        ours: Measure<'_>,
        theirs: &Workload,
        goal: Goal,
    ) -> Result<()> {
        let Brokers { driver, servers } = self;
        let rate_of = |broker: &Option<Broker>| {
            broker.as_ref().map_or(Ok(0.0), |broker| deliveries_a_second(driver, broker, theirs))
        };
        let [ours, rates @ ..] =
            medians([ours, &|| rate_of(&servers[0]), &|| rate_of(&servers[1])])?;
        let rates = servers
            .iter()
            .zip(rates)
            .filter_map(|(broker, rate)| Some((broker.as_ref()?.name, rate)));
        match rates.max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some(faster) => compare(work, ours, faster, per_second, goal),
            None => state(work, &per_second(ours)),
        }
        Ok(())
    }
}

fn start(name: &'static str, arguments: &[&str]) -> Result<Option<Broker>> {
    let program = format!("{name}-server");
    let Ok(program) =
        which::which(&program).or_else(|_| which::which(format!("/usr/sbin/{program}")))
    else {
        leave_out(&program);
        return Ok(None);
    };
    let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
    let mut server = command(&program, &format!("--port {port}"));
    let server =
        Running::start(server.args(arguments).stdout(Stdio::null()).stderr(Stdio::null()))?;
    let answers = (0..100).any(|_| {
        thread::sleep(Duration::from_millis(50));
        TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok()
    });
    ensure!(answers, "{} did not start", program.display());
    Ok(Some(Broker { name, port, _server: server }))
}

fn deliveries_a_second(driver: &Path, broker: &Broker, workload: &Workload) -> Result<f64> {
    let ran = command(driver, &format!("{} {}", broker.name, broker.port))
        .arg(&workload.path)
        .output()?;
    let rate = String::from_utf8(ran.stdout)?
        .split_whitespace()
        .nth_back(2)
        .and_then(|word| word.parse().ok());
    rate.with_context(|| {
        format!("{} gave no rate: {}", broker.name, String::from_utf8_lossy(&ran.stderr))
    })
}
