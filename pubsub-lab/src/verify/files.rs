use std::path::Path;
use std::sync::Arc;

use pubsub_coordinator::reader::{Lines, NextLine};
use pubsub_runtime::Error;
use pubsub_runtime::io::Input;
use walkdir::WalkDir;

use super::{Expected, Marker, Marks, OutputLine};

/// Marks one output: a file, `-`, or a directory with a file for each rank at any depth.
pub fn mark(expected: &Expected, output: &Path, one_node_a_rank: bool) -> Result<Marks, Error> {
    let mut marker = Marker::new(expected);
    let is_merged = !output.is_dir();
    if is_merged {
        read(&Input::from(output.as_os_str().to_owned()), &mut marker)?;
    } else {
        for entry in WalkDir::new(output).sort_by_file_name() {
            let path = entry
                .map_err(|error| {
                    Error::Usage(format!("cannot read {}: {error}", output.display()))
                })?
                .into_path();
            if path.is_file() && !is_standard_error(&path) {
                read(&Input::Path(path), &mut marker)?;
            }
        }
    }
    Ok(marker.finish(is_merged, one_node_a_rank))
}

/// By the names that launchers give it.
fn is_standard_error(path: &Path) -> bool {
    path.ends_with("stderr") || path.extension().is_some_and(|extension| extension == "err")
}

fn read(input: &Input, marker: &mut Marker<'_>) -> Result<(), Error> {
    let file: Arc<str> = input.to_string().into();
    Ok(input.open()?.with_text(|chunks| {
        let mut lines = Lines::new(chunks);
        while let NextLine::Line(line, text) = lines.next_line() {
            marker.read(OutputLine { file: file.clone(), line, text: text.into() });
        }
    })?)
}
