use std::io::{BufWriter, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use pubsub_lab::verify::{Expected, Finding, Marks, OutputLine, Verdict, mark};
use pubsub_runtime::Status;
use pubsub_runtime::io::{Input, Stream};
use serde_json::json;

use crate::messages::{plural, refusal};
use crate::options::{FormatName, WordingOption};

/// The text report stops here unless all is asked for. JSON always has all.
const SHOWN_FINDINGS: usize = 20;

/// The launchers' own options for this differ, and that of Open MPI 5 can lose all output.
const HOW_TO_CAPTURE: &str =
    "  mpirun has spliced the lines of different ranks. Capture each rank apart, and verify DIR:
    mkdir DIR && mpirun -np N sh -c 'exec PROGRAM EVENTS > DIR/$(hostname).$$'";

#[derive(Debug, Args)]
pub struct Verify {
    /// The event file
    events: Input,

    /// Each is one program's output: a file, a directory of per-rank files, or - for standard input
    #[arg(required = true)]
    outputs: Vec<PathBuf>,

    #[command(flatten)]
    wording: WordingOption,

    /// Also fail two live nodes on one rank
    #[arg(long)]
    assignment: bool,

    /// List the lines that fit no template
    #[arg(long)]
    show_ignored: bool,

    /// List every finding, and not only the first 20
    #[arg(long)]
    all: bool,

    /// How the verdicts are printed
    #[arg(long, value_enum, default_value_t)]
    format: FormatName,
}

impl Verify {
    pub fn run(&self) -> Result<Status> {
        let wording = self.wording.load()?;
        let expected = self.events.open()?.with_text(|chunks| Expected::new(chunks, wording))?;
        let expected = expected.map_err(|bad_line| refusal(&self.events, *bad_line))?;
        let mut report = BufWriter::new(Stream::stdout()?);
        let mut status = Status::Done;
        for output in &self.outputs {
            // One output that cannot be read must not keep a class from its marks.
            let marks = match mark(&expected, output, self.assignment) {
                Ok(marks) => marks,
                Err(error) => {
                    status = pubsub_runtime::launch::conclude::<crate::messages::Console>(Err(
                        error.into(),
                    ));
                    continue;
                }
            };
            let name = output.display().to_string();
            match self.format {
                FormatName::Text => self.write_text(&name, &marks, &mut report)?,
                FormatName::Json => self.write_json(&name, &marks, &mut report)?,
            }
            report.flush()?;
            if marks.verdict != Verdict::Pass && status == Status::Done {
                status = Status::Failed;
            }
        }
        Ok(status)
    }

    fn write_json(&self, name: &str, marks: &Marks, report: &mut impl Write) -> Result<()> {
        let Marks { verdict, lines, findings, ignored, remarks } = marks;
        let mut object = json!({
            "output": name, "verdict": verdict, "lines": lines, "ignored": ignored.len(),
            "findings": findings, "remarks": remarks,
        });
        if self.show_ignored {
            object["ignored_lines"] = json!(ignored);
        }
        if *verdict == Verdict::Garbled {
            object["advice"] = json!(HOW_TO_CAPTURE.trim_start());
        }
        Ok(writeln!(report, "{object}")?)
    }

    fn write_text(&self, name: &str, marks: &Marks, report: &mut impl Write) -> Result<()> {
        let Marks { verdict, lines, findings, ignored, remarks } = marks;
        let (lines, count) = (plural(*lines, "line"), plural(findings.len(), "finding"));
        writeln!(report, "{name}: {verdict} ({lines}, {} ignored, {count})", ignored.len())?;
        let shown = if self.all { findings.len() } else { findings.len().min(SHOWN_FINDINGS) };
        findings[..shown].iter().try_for_each(|finding| self.write_finding(finding, report))?;
        if shown < findings.len() {
            writeln!(report, "  and {} more; `--all` lists them", findings.len() - shown)?;
        }
        if *verdict == Verdict::Garbled {
            writeln!(report, "{HOW_TO_CAPTURE}")?;
        } else if marks.lines == 0 && !ignored.is_empty() {
            writeln!(
                report,
                "  no line has our wording; `--lines FILE` takes another, in the form of `pubsub lines`"
            )?;
        }
        remarks.iter().try_for_each(|remark| writeln!(report, "  note: {remark}"))?;
        for line in ignored.iter().filter(|_| self.show_ignored) {
            writeln!(report, "  ignored: {}", quoted(line))?;
        }
        Ok(())
    }

    fn write_finding(&self, finding: &Finding, report: &mut impl Write) -> Result<()> {
        let Finding { kind, event_line, expected, found, reason } = finding;
        let event =
            event_line.map_or("no event".to_owned(), |line| format!("{}:{line}", self.events));
        writeln!(
            report,
            "  {event}: {kind}{}",
            reason.as_ref().map_or(String::new(), |reason| format!(": {reason}"))
        )?;
        expected.iter().try_for_each(|line| writeln!(report, "    expected: {line}"))?;
        Ok(found.iter().try_for_each(|line| writeln!(report, "    found:    {}", quoted(line)))?)
    }
}

/// Another program's output must not be able to steer the marker's terminal.
fn quoted(OutputLine { file, line, text }: &OutputLine) -> String {
    format!(
        "{}  [{file}:{line}]",
        pubsub_proto::event::excerpt(text, 300).replace(char::is_control, " ")
    )
}
