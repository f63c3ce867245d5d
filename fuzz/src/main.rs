//! Runs the target that SONDE_FUZZ names, with its seeds in the current directory.

#![no_main]

use std::sync::LazyLock;

use sonde_fuzz::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = std::env::var("SONDE_FUZZ").unwrap_or_default();
    TARGETS.iter().find(|target| target.name == name).expect("SONDE_FUZZ names a target")
});

libfuzzer_sys::fuzz_target!(
    init: for (number, seed) in (TARGET.seeds)().iter().enumerate() {
        std::fs::write(format!("seed-{number}"), seed).expect("the directory is writable");
    },
    |bytes: &[u8]| {
        (TARGET.run)(bytes);
    }
);
