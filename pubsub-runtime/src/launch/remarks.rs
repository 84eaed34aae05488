use std::fs::File;
use std::io::{self, Seek, Write};
use std::process::Command;

/// What mpirun itself prints, kept until we know whether it adds anything to our own message.
pub(super) struct Remarks {
    stdout: File,
    stderr: File,
}

impl Remarks {
    pub(super) fn new() -> io::Result<Self> {
        Ok(Remarks { stdout: tempfile::tempfile()?, stderr: tempfile::tempfile()? })
    }

    pub(super) fn collect_from(&self, mpirun: &mut Command) -> io::Result<()> {
        mpirun.stdout(self.stdout.try_clone()?).stderr(self.stderr.try_clone()?);
        Ok(())
    }

    pub(super) fn show(self) {
        // A failure to print has nowhere to go.
        let _ = replay(self.stdout, io::stdout());
        let _ = replay(self.stderr, io::stderr());
    }
}

fn replay(mut kept: File, mut stream: impl Write) -> io::Result<()> {
    kept.rewind()?;
    io::copy(&mut kept, &mut stream)?;
    stream.flush()
}
