//! Remembers which MPI we are built against, so that the same one is loaded and launched.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "mpi")]
    remember_mpi();
}

#[cfg(feature = "mpi")]
fn remember_mpi() {
    // If there is no MPI, the build script of mpi-sys says why.
    let Ok(library) = build_probe_mpi::probe() else { return };
    if let Some(mpicc) = &library.mpicc {
        println!("cargo::rustc-env=PUBSUB_BUILT_WITH_MPICC={mpicc}");
    }
    // rsmpi drops mpicc's rpath, and the loader would then pick the system's MPI.
    for directory in &library.lib_paths {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{}", directory.display());
    }
    if let Ok(directories) = std::env::join_paths(&library.lib_paths) {
        println!("cargo::metadata=rpath={}", directories.display());
    }
}
