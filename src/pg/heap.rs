//! Counts Rust's memory. PostgreSQL cannot see it, so `work_mem` does not bound it and nothing spills it to disk.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::AtomicIsize;
use std::sync::atomic::Ordering::Relaxed;

use pgrx::guc::{GucContext, GucFlags, GucRegistry, GucSetting};
use sonde_error::{Error, Kind, Result};

/// In MB: room for the most readings that one operator takes, and a copy of them.
static MOST: GucSetting<i32> = GucSetting::<i32>::new(2048);
/// What has been allocated since the last question began, less what has been freed.
static GROWTH: AtomicIsize = AtomicIsize::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// It takes no lock. A request's thread may lose a few updates, which last until the next question.
fn count(bytes: isize) {
    GROWTH.store(GROWTH.load(Relaxed).wrapping_add(bytes), Relaxed);
}

unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        unsafe { System.dealloc(memory, layout) }
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size as isize - layout.size() as isize);
        unsafe { System.realloc(memory, layout, size) }
    }
}

pub fn define_settings() {
    let (name, purpose) = (c"sonde.max_memory", c"How much memory the operators of one question may hold.");
    GucRegistry::define_int_guc(name, purpose, c"", &MOST, 1, i32::MAX, GucContext::Suset, GucFlags::UNIT_MB);
}

/// What the connection has cached so far does not count against this question.
pub fn begin_question() {
    GROWTH.store(0, Relaxed);
}

#[inline]
pub fn check() -> Result<()> {
    // Reading a setting checks the thread, which is too slow for each window. The lowest limit is 1 MB.
    match GROWTH.load(Relaxed) >> 20 {
        megabytes if megabytes < 1 || megabytes < MOST.get() as isize => Ok(()),
        _ => Err(too_much()),
    }
}

#[cold]
fn too_much() -> Error {
    Kind::PastLimit
        .error(format!("the question needs more than {} MB of memory", MOST.get()))
        .hint("Ask about a shorter period or a smaller place. A superuser can raise sonde.max_memory.")
}
