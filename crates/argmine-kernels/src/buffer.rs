//! Cache-line-aligned memory that is recycled.
//!
//! A layer makes and drops megabytes of activations. Taking those from the system each time would cost
//! more in page faults than the arithmetic does, so each thread keeps the blocks that it drops.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bytemuck::Pod;

const LINE: usize = 64;
/// The most that one thread keeps for reuse.
const POOL_BYTES: usize = 1 << 30;

struct Pool {
    by_size: [Vec<Vec<u8>>; usize::BITS as usize],
    bytes: usize,
}

thread_local! {
    static POOL: RefCell<Pool> = const { RefCell::new(Pool { by_size: [const { Vec::new() }; _], bytes: 0 }) };
}

/// Zeros, in huge pages where Linux lends those on request. Small pages take longer to get than to fill.
pub fn zeros<T: Pod>(len: usize) -> Vec<T> {
    let values = vec![T::zeroed(); len];
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let bytes: &[u8] = bytemuck::cast_slice(&values);
        let aligned = bytes.get(bytes.as_ptr().addr().wrapping_neg() % HUGE_PAGE..).unwrap_or_default();
        if aligned.len() >= HUGE_PAGE {
            // SAFETY: the advice is about memory of ours, and changes none of its contents.
            unsafe { libc::madvise(aligned.as_ptr().cast_mut().cast(), aligned.len(), libc::MADV_HUGEPAGE) };
        }
    }
    values
}

/// A slice that starts on a cache line.
pub(crate) struct Buffer<T> {
    block: Vec<u8>,
    start: usize,
    end: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    /// `len` elements with leftover values, for a caller that writes all that it reads.
    pub fn stale(len: usize) -> Self {
        let bytes = len * size_of::<T>();
        let size = bytes.max(LINE).next_power_of_two();
        let reused = POOL.with_borrow_mut(|pool| {
            let block = pool.by_size[size.ilog2() as usize].pop()?;
            pool.bytes -= block.len();
            Some(block)
        });
        let block = reused.unwrap_or_else(|| zeros(size + LINE));
        let start = block.as_ptr().addr().wrapping_neg() % LINE;
        Self { block, start, end: start + bytes, element: PhantomData }
    }

    pub fn zeros(len: usize) -> Self {
        let mut buffer = Self::stale(len);
        buffer.fill(T::zeroed());
        buffer
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        let block = std::mem::take(&mut self.block);
        // The pool is gone while its thread ends; the block is then simply freed.
        let _ = POOL.try_with(|pool| {
            let mut pool = pool.borrow_mut();
            if pool.bytes + block.len() <= POOL_BYTES {
                pool.bytes += block.len();
                pool.by_size[(block.len() - LINE).ilog2() as usize].push(block);
            }
        });
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.block[self.start..self.end])
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.block[self.start..self.end])
    }
}
