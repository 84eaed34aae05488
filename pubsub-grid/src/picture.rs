use std::fmt::Display;

use crate::{Coord, Grid};

impl Grid {
    /// The occupied cells and their links as lines of text, with `<0,0>` at the lower left. Columns
    /// line up if each character of a label is one column wide.
    ///
    /// ```
    /// let grid = pubsub_grid::Grid::new(3, 3)?.with_occupied(5);
    /// assert_eq!(
    ///     grid.picture(|cell| cell),
    ///     "\
    /// <0,1> - <1,1>
    ///   |       |
    /// <0,0> - <1,0> - <2,0>
    /// "
    /// );
    /// # Ok::<(), pubsub_grid::SizeError>(())
    /// ```
    pub fn picture<Label: Display>(self, mut label: impl FnMut(Coord) -> Label) -> String {
        let labels: Vec<_> = self.cells().map(|cell| label(cell).to_string()).collect();
        let width = labels.iter().map(|label| label.chars().count()).max().unwrap_or(0);
        let centred = |text: &str| {
            let room = width.saturating_sub(text.chars().count());
            [&" ".repeat(room / 2), text, &" ".repeat(room.div_ceil(2))].concat()
        };
        let mut lines = Vec::new();
        for (y, row) in labels.chunks(self.width() as usize).enumerate().rev() {
            lines.push(Vec::from_iter(row.iter().map(|label| centred(label))).join(" - "));
            lines.extend((y > 0).then(|| vec![centred("|"); row.len()].join("   ")));
        }
        lines.iter().flat_map(|line| [line.trim_end(), "\n"]).collect()
    }
}
