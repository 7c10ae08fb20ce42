//! The threads that all the numerics run on.

/// Starts `count` threads, or with `None` one for each core. Call it once, before any other work.
///
/// Where there is a thread for each core, each is tied to its own: some schedulers leave threads that wake
/// each other on one core for seconds, which halves the speed of a product.
pub fn start_threads(count: Option<usize>) -> Result<(), rayon::ThreadPoolBuildError> {
    let builder = rayon::ThreadPoolBuilder::new().num_threads(count.unwrap_or(0));
    builder.start_handler(|index| pin(index, rayon::current_num_threads())).build_global()
}

#[cfg(target_os = "linux")]
fn pin(index: usize, threads: usize) {
    // SAFETY: a set of CPUs is plain bits, the calls are given its size, and every index is within it.
    unsafe {
        let (mut set, size) = (std::mem::zeroed::<libc::cpu_set_t>(), size_of::<libc::cpu_set_t>());
        libc::sched_getaffinity(0, size, &mut set);
        let allowed: Vec<_> = (0..8 * size).filter(|&cpu| libc::CPU_ISSET(cpu, &set)).collect();
        if allowed.len() == threads {
            libc::CPU_ZERO(&mut set);
            libc::CPU_SET(allowed[index], &mut set);
            libc::sched_setaffinity(0, size, &set);
        }
    }
}

#[cfg(not(target_os = "linux"))]
fn pin(_index: usize, _threads: usize) {}
