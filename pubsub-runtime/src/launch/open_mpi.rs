//! What Open MPI's launcher must be told. Versions 4 and 5 spell most of it differently.

use std::env;
use std::path::PathBuf;

use pubsub_proto::RankCount;

/// Environment variables.
pub(super) fn settings(major: u32, is_on_this_host: bool) -> Vec<(&'static str, &'static str)> {
    let mut settings = vec![
        match major {
            ..=4 => ("OMPI_MCA_rmaps_base_oversubscribe", "1"),
            // Without `slot`, all ranks would crowd on the first host.
            _ => ("PRTE_MCA_rmaps_default_mapping_policy", "slot:oversubscribe"),
        },
        // Rank 0 has threads for reading and printing, which one core would starve.
        match major {
            ..=4 => ("OMPI_MCA_hwloc_base_binding_policy", "none"),
            _ => ("PRTE_MCA_hwloc_default_binding_policy", "none"),
        },
        // The engine does its own waiting.
        ("OMPI_MCA_mpi_yield_when_idle", "0"),
    ];
    if is_on_this_host {
        settings.push(match major {
            ..=4 => ("OMPI_MCA_orte_default_hostfile", "none"),
            _ => ("PRTE_MCA_prte_default_hostfile", "none"),
        });
        // Shared memory alone: no rank searches for network hardware, or opens a port.
        settings.push(("OMPI_MCA_pml", "ob1"));
        settings.push(("OMPI_MCA_btl", if major <= 4 { "self,vader" } else { "self,sm" }));
    }
    settings
}

/// The variable that moves the ranks' shared memory to the temporary directory, if `/dev/shm` is too
/// small for it, as in many containers. Ranks would otherwise find no way to each other, or crash.
pub(super) fn room_for_shared_memory(
    major: u32,
    ranks: RankCount,
) -> Option<(&'static str, PathBuf)> {
    let (name, segment_bytes) = match major {
        ..=4 => ("OMPI_MCA_btl_vader_backing_directory", 5 << 20),
        _ => ("OMPI_MCA_btl_sm_backing_directory", 17 << 20),
    };
    let space = rustix::fs::statvfs("/dev/shm").ok()?;
    let is_tight =
        space.f_bavail.saturating_mul(space.f_frsize) < u64::from(ranks.get()) * segment_bytes;
    (is_tight && env::var_os(name).is_none()).then(|| (name, env::temp_dir()))
}

/// mpirun leaves the others alone when a rank dies, and tells them nothing. Without single copies
/// no rank reads the memory of another, which may be gone.
pub(super) fn survival_arguments(major: u32) -> &'static [&'static str] {
    match major {
        ..=4 => &["--enable-recovery", "--mca", "btl_vader_single_copy_mechanism", "none"],
        _ => &["--runtime-options", "continuous", "--mca", "smsc", "^cma,knem,xpmem"],
    }
}
