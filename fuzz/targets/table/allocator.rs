//! Makes a huge allocation a crash. Without a sanitizer, libFuzzer sees only the memory that is written to.

use std::alloc::{GlobalAlloc, Layout, System};

/// Above the largest xls sheet that the reader admits.
const MOST_BYTES: usize = 1 << 30;

struct Capped;

#[global_allocator]
static ALLOCATOR: Capped = Capped;

// SAFETY: each call either reports failure or goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Capped {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() > MOST_BYTES { std::ptr::null_mut() } else { unsafe { System.alloc(layout) } }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if layout.size() > MOST_BYTES { std::ptr::null_mut() } else { unsafe { System.alloc_zeroed(layout) } }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if size > MOST_BYTES { std::ptr::null_mut() } else { unsafe { System.realloc(block, layout, size) } }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}
