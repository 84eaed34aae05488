use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Failure, Scenario};

/// Raise this, and convert the older files, if a saved field ever changes its meaning.
const FORMAT: u32 = 1;

/// A [`Failure`] of any scenario, as a file holds it.
#[derive(Debug, Serialize, Deserialize)]
pub struct SavedFailure {
    format: u32,
    scenario: String,
    #[serde(flatten)]
    failure: Failure<Value>,
}

/// A file that holds no failure that we can replay.
#[derive(Debug, thiserror::Error)]
pub enum SavedError {
    /// It is not JSON of the right shape.
    #[error("it is not a failure that `explore` saved: {0}")]
    Malformed(#[from] serde_json::Error),
    /// Its format or its scenario is unknown here.
    #[error("it was saved by a newer version, or by another program")]
    Unknown,
}

impl SavedFailure {
    /// The text of the file for `failure`.
    pub fn write<S: Scenario>(failure: &Failure<S>) -> String {
        let case = serde_json::to_value(&failure.case).expect("a scenario is plain data");
        let failure =
            Failure { problem: failure.problem.clone(), schedule: failure.schedule, case };
        let saved = SavedFailure { format: FORMAT, scenario: S::NAME.to_owned(), failure };
        serde_json::to_string_pretty(&saved).expect("JSON values can be written") + "\n"
    }

    /// Reads the text of a file.
    pub fn read(text: &str) -> Result<Self, SavedError> {
        let saved: SavedFailure = serde_json::from_str(text)?;
        if saved.format == FORMAT { Ok(saved) } else { Err(SavedError::Unknown) }
    }

    /// The [`Scenario::NAME`] that it was saved with.
    pub fn scenario(&self) -> &str {
        &self.scenario
    }

    /// The failure, if it is of this scenario.
    pub fn open<S: Scenario>(self) -> Result<Failure<S>, SavedError> {
        if self.scenario != S::NAME {
            return Err(SavedError::Unknown);
        }
        let Failure { problem, schedule, case } = self.failure;
        Ok(Failure { problem, schedule, case: serde_json::from_value(case)? })
    }
}
