use pubsub_proto::output::Record;
use pubsub_proto::{CategoryId, IdList, PublisherId, SubscriberId};

const SLOT_BITS: u32 = 10;
/// A longer line costs little beside its deliveries, and keeping it would cost memory.
const MAX_AUDIENCE: usize = 256;

/// Remembers recent lines of `P`. A topic prints the same line until its audience changes, and
/// copying that line is several times quicker than wording it.
pub(super) struct Repeats(Box<[Slot]>);

#[derive(Default)]
struct Slot {
    topic: Option<(PublisherId, CategoryId)>,
    audience: IdList<'static, SubscriberId>,
    line: Vec<u8>,
}

impl Repeats {
    pub(super) fn new() -> Self {
        Repeats((0..1 << SLOT_BITS).map(|_| Slot::default()).collect())
    }

    /// Appends what `word` would for `record`.
    #[inline]
    pub(super) fn write(
        &mut self,
        record: &Record<'_>,
        buffer: &mut Vec<u8>,
        word: impl FnOnce(&mut Vec<u8>),
    ) {
        let Record::Published { publisher, category, notified } = record else {
            return word(buffer);
        };
        if notified.len() > MAX_AUDIENCE {
            return word(buffer);
        }
        let hash =
            (publisher.0.wrapping_mul(61).wrapping_add(category.0)).wrapping_mul(0x9e37_79b1);
        let slot = &mut self.0[(hash >> (u32::BITS - SLOT_BITS)) as usize];
        if slot.topic != Some((*publisher, *category)) || slot.audience != *notified {
            slot.topic = Some((*publisher, *category));
            slot.audience.clear();
            slot.audience.append(notified);
            slot.line.clear();
            word(&mut slot.line);
        }
        buffer.extend_from_slice(&slot.line);
    }
}
