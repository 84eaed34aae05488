//! Finds what the build and the tests need from the system.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Mpicc,
    Mpirun,
    /// rsmpi reads MPI's header with it.
    Libclang,
    /// The trace page is tested in it.
    Chromium,
}

impl Tool {
    pub const FOR_MPI: [Tool; 3] = [Tool::Mpicc, Tool::Mpirun, Tool::Libclang];
    pub const FOR_TESTS: [Tool; 4] = [Tool::Mpicc, Tool::Mpirun, Tool::Libclang, Tool::Chromium];

    pub fn missing(wanted: &[Tool]) -> Vec<Tool> {
        wanted.iter().copied().filter(|tool| !tool.is_present()).collect()
    }

    pub fn list(tools: &[Tool]) -> String {
        tools.iter().map(|tool| format!("{tool:?}").to_lowercase()).collect::<Vec<_>>().join(", ")
    }

    fn is_present(self) -> bool {
        match self {
            Tool::Mpicc => mpicc().is_some(),
            Tool::Mpirun => {
                mpicc().and_then(|mpicc| mpirun_beside(&mpicc)).is_some()
                    || which::which("mpirun").is_ok()
            }
            Tool::Libclang => has_libclang(),
            Tool::Chromium => {
                env::var_os("CHROMIUM").is_some()
                    || ["chromium", "chromium-browser"]
                        .iter()
                        .any(|name| which::which(name).is_ok())
            }
        }
    }
}

pub fn mpicc() -> Option<PathBuf> {
    match env::var_os("MPICC") {
        Some(chosen) => which::which(chosen).ok(),
        // Fedora keeps MPI off the PATH.
        None => ["mpicc", "/usr/lib64/openmpi/bin/mpicc"]
            .iter()
            .find_map(|name| which::which(name).ok()),
    }
}

pub fn mpirun_beside(mpicc: &Path) -> Option<PathBuf> {
    which::which(mpicc.with_file_name(mpicc.file_name()?.to_str()?.replace("mpicc", "mpirun"))).ok()
}

/// Looks where bindgen does.
fn has_libclang() -> bool {
    let is_libclang = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with("libclang")
            && !name.contains("-cpp")
            && (name.contains(".so") || name.ends_with(".dylib"))
    };

    if let Some(chosen) = env::var_os("LIBCLANG_PATH").map(PathBuf::from) {
        return (chosen.is_file() && is_libclang(&chosen))
            || entries(&chosen).any(|path| is_libclang(&path));
    }
    let roots = [
        "/usr/lib",
        "/usr/lib64",
        "/usr/local/lib",
        "/opt/homebrew/opt/llvm/lib",
        "/usr/local/opt/llvm/lib",
        "/Library/Developer/CommandLineTools/usr/lib",
    ];
    let library_path = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let below_usr_lib =
        entries(Path::new("/usr/lib")).flat_map(|directory| [directory.join("lib"), directory]);
    let mut directories = roots
        .map(PathBuf::from)
        .into_iter()
        .chain(env::split_paths(&library_path))
        .chain(below_usr_lib);
    directories.any(|directory| entries(&directory).any(|path| is_libclang(&path)))
}

fn entries(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path())
}
