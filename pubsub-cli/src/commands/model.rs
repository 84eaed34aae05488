use std::io::{BufWriter, Write};

use anyhow::Result;
use clap::Args;
use pubsub_proto::RankCount;
use pubsub_proto::output::Detail;
use pubsub_runtime::Status;
use pubsub_runtime::engine::Engine;
use pubsub_runtime::events::Format;
use pubsub_runtime::io::{Input, Stream};

use crate::messages::refusal;
use crate::options::{FormatName, WordingOption, rank_count};

#[derive(Debug, Args)]
pub struct Model {
    /// The event file, or - for standard input
    file: Input,

    /// Number the ranks as for this many
    #[arg(long, short = 'n', value_name = "N", value_parser = rank_count, default_value_t = Engine::DEFAULT_RANKS)]
    np: RankCount,

    /// How results are printed
    #[arg(long, value_enum, default_value_t)]
    format: FormatName,

    #[command(flatten)]
    wording: WordingOption,
}

impl Model {
    pub fn run(&self) -> Result<Status> {
        let format = self.wording.format(self.format)?;
        let mut model = pubsub_lab::model::Model::new(
            self.np,
            Detail { articles: false, categories: format == Format::Json },
        );
        let mut output = BufWriter::with_capacity(1 << 16, Stream::stdout()?);
        let (mut line, mut written) = (Vec::new(), Ok(()));
        let ran = self.file.open()?.with_text(|chunks| {
            model.run(chunks, &mut |record| {
                line.clear();
                format.write(record, &mut line);
                if written.is_ok() {
                    written = output.write_all(&line);
                }
            })
        })?;
        written.and_then(|()| output.flush())?;
        ran.map(|()| Status::Done).map_err(|bad_line| refusal(&self.file, *bad_line))
    }
}
