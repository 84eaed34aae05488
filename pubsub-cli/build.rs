//! Makes the binary load the MPI library that `pubsub-runtime` was built against.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let directories = std::env::var_os("DEP_PUBSUB_MPI_RPATH").unwrap_or_default();
    for directory in std::env::split_paths(&directories).filter(|path| path.is_dir()) {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{}", directory.display());
    }
}
