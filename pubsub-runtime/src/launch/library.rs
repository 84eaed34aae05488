/// The MPI library that this process has loaded.
#[derive(Debug)]
pub(super) struct Library {
    /// Such as `Open MPI v4.1.4`.
    pub(super) name: String,
    pub(super) family: Family,
}

/// Libraries whose launchers can start each other's programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Family {
    OpenMpi {
        major: u32,
    },
    /// MPICH and what is built on it, such as Intel MPI and MVAPICH.
    Other,
}

impl Library {
    /// MPI allows this before it is initialised.
    pub(super) fn loaded() -> Self {
        let version = mpi::environment::library_version().unwrap_or_default();
        let first_part = version.split([',', '\n', '\0']).next().unwrap_or_default();
        let name = first_part.split_whitespace().collect::<Vec<_>>().join(" ");
        Library { family: Family::named_in(&name), name }
    }
}

impl Family {
    /// The family of a library's or a launcher's version text.
    pub(super) fn named_in(version: &str) -> Self {
        let after_name =
            ["Open MPI", "OpenRTE"].iter().find_map(|name| Some(version.split_once(name)?.1));
        let major = after_name.and_then(|rest| {
            rest.split(|next: char| !next.is_ascii_digit()).find_map(|number| number.parse().ok())
        });
        major.map_or(Family::Other, |major| Family::OpenMpi { major })
    }
}
