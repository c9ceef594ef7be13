//! The commands that a plan can be made for.

use crate::plan::WantedState;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verb {
    Install,
    Enable,
    Disable,
    Uninstall,
    /// Makes the files agree with the record again.
    Repair,
    /// Compares the files with the record or a manifest. The plan is not applied.
    Check,
    /// Installs a set from its source, which has changed. It adds only the agents that the source lists newly.
    FollowSource,
}

impl Verb {
    pub(super) fn wanted_state(self) -> WantedState {
        match self {
            Self::Install | Self::Repair | Self::Check | Self::FollowSource => WantedState::Present,
            Self::Enable => WantedState::Enabled,
            Self::Disable => WantedState::Disabled,
            Self::Uninstall => WantedState::Absent,
        }
    }
}
