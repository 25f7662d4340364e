//! Names the build by a digest of all that decides a task's result or a message's meaning. The version number would
//! not do, since every commit between two releases has the same one.

use std::path::{Path, PathBuf};
use std::{fs, io};

const SOURCES: [&str; 8] = [
    "Cargo.lock",
    "common/src",
    "numerics/src",
    "inference/src",
    "simulation/src",
    "job/src",
    "tasks/src",
    "proto/reslink.proto",
];

fn main() -> io::Result<()> {
    let mut files = Vec::new();
    for source in SOURCES.map(|source| Path::new("..").join(source)) {
        println!("cargo::rerun-if-changed={}", source.display());
        gather(source, &mut files)?;
    }
    files.sort();
    // 64-bit FNV-1a. Unlike the standard hasher it is the same under every compiler, and it needs no dependency.
    let mut digest: u64 = 0xcbf2_9ce4_8422_2325;
    for file in files {
        digest =
            fs::read(file)?.into_iter().fold(digest, |sum, byte| (sum ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    }
    println!("cargo::rustc-env=RESLINK_BUILD={}+{:012x}", env!("CARGO_PKG_VERSION"), digest >> 16);
    Ok(())
}

fn gather(path: PathBuf, files: &mut Vec<PathBuf>) -> io::Result<()> {
    if path.is_dir() {
        return fs::read_dir(path)?.try_for_each(|entry| gather(entry?.path(), files));
    }
    // What editors and file managers leave behind is no part of the build.
    if path.extension().is_some_and(|extension| ["rs", "lock", "proto"].iter().any(|kind| extension == *kind)) {
        files.push(path);
    }
    Ok(())
}
