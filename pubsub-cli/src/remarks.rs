//! What a run says on standard error as it goes, and the exit code that follows from it.

use pubsub_proto::relay::Notice;
use pubsub_runtime::Status;
use pubsub_runtime::events::Remark;
use pubsub_runtime::io::Input;
use pubsub_runtime::launch::Voice;

use crate::messages::{self, Console};

pub struct Remarks<'a> {
    file: &'a Input,
    /// By rank, under `--stats`.
    process_ids: Option<Vec<u32>>,
    pub status: Status,
    /// The deliveries that were not messages of their own.
    pub in_parcels: u64,
}

impl<'a> Remarks<'a> {
    pub fn new(file: &'a Input, process_ids: Option<Vec<u32>>) -> Self {
        Remarks { file, process_ids, status: Status::Done, in_parcels: 0 }
    }

    pub fn show(&mut self, remark: Remark<'_>) {
        match remark {
            Remark::BadLine(bad_line) => {
                messages::bad_line(self.file, bad_line);
                self.status = Status::BadInput;
            }
            Remark::Notice(notice @ Notice::Placed(_, rank)) => {
                if let Some(process_ids) = &self.process_ids {
                    let process = process_ids.get(rank.index()).map(|id| format!(", process {id}"));
                    messages::say(format_args!("{notice}{}", process.unwrap_or_default()));
                }
            }
            Remark::Notice(Notice::Delivered(count)) => self.in_parcels = *count,
            Remark::Notice(notice) if notice.is_failure() => {
                Console::show_error(&notice.to_string());
                if self.status == Status::Done {
                    self.status = Status::Failed;
                }
            }
            Remark::Notice(notice) => Console::show_note(&notice.to_string()),
        }
    }
}
