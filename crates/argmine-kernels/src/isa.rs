//! The vector instructions in use, detected once.

use std::sync::OnceLock;

/// A level of vector instructions. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    Portable,
    Avx2,
    /// AVX-512 with VNNI.
    Avx512,
    Avx512Bf16,
    Amx,
}

const LEVELS: [(Level, &str); 5] = [
    (Level::Portable, "portable"),
    (Level::Avx2, "avx2"),
    (Level::Avx512, "avx512"),
    (Level::Avx512Bf16, "avx512-bf16"),
    (Level::Amx, "amx"),
];

/// Instructions that this CPU is known to have: a value exists only once they are detected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Isa(Level);

impl Isa {
    /// The best that the CPU has, or at most the level that the variable `ARGMINE_ISA` names.
    pub fn best() -> Self {
        static BEST: OnceLock<Isa> = OnceLock::new();
        *BEST.get_or_init(|| {
            let name = std::env::var("ARGMINE_ISA").unwrap_or_default();
            let cap = LEVELS.iter().find(|level| level.1 == name).map_or(Level::Amx, |level| level.0);
            Self(detect().min(cap))
        })
    }

    /// Every level up to the best, for comparing kernels with each other.
    pub fn all() -> impl Iterator<Item = Self> {
        LEVELS.iter().filter(|level| level.0 <= Self::best().0).map(|level| Self(level.0))
    }

    /// The level's name, as `ARGMINE_ISA` takes it.
    pub fn name(self) -> &'static str {
        LEVELS[self.0 as usize].1
    }

    pub(crate) fn level(self) -> Level {
        self.0
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn detect() -> Level {
    Level::Portable
}

#[cfg(target_arch = "x86_64")]
fn detect() -> Level {
    macro_rules! has {
        ($($feature:tt),+) => { $(is_x86_feature_detected!($feature))&&+ };
    }
    if !has!("avx2", "fma") {
        Level::Portable
    } else if !has!("avx512f", "avx512bw", "avx512vl", "avx512dq", "avx512vnni") {
        Level::Avx2
    } else if !has!("avx512bf16") {
        Level::Avx512
    } else if amx_granted() {
        Level::Amx
    } else {
        Level::Avx512Bf16
    }
}

/// Linux lends a process the AMX tile registers only on request.
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
fn amx_granted() -> bool {
    const BF16_TILE_INT8: u32 = 1 << 22 | 1 << 24 | 1 << 25;
    const ARCH_REQ_XCOMP_PERM: libc::c_long = 0x1023;
    const XFEATURE_XTILEDATA: libc::c_long = 18;
    std::arch::x86_64::__cpuid_count(7, 0).edx & BF16_TILE_INT8 == BF16_TILE_INT8
        // SAFETY: this call takes two integers and touches no memory of ours.
        && unsafe { libc::syscall(libc::SYS_arch_prctl, ARCH_REQ_XCOMP_PERM, XFEATURE_XTILEDATA) } == 0
}

#[cfg(all(target_arch = "x86_64", not(target_os = "linux")))]
fn amx_granted() -> bool {
    false
}

/// Runs a block compiled for the best instructions, so that its plain loops become vector code.
/// Whatever the block calls must be `#[inline(always)]` to share in that.
macro_rules! vectorised {
    ($($body:tt)*) => {
        $crate::isa::dispatch(#[inline(always)] || { $($body)* })
    };
}
pub(crate) use vectorised;

#[inline(always)]
pub(crate) fn dispatch<R>(body: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx512f,avx512bw,avx512vl,avx512dq")]
        fn avx512<R>(body: impl FnOnce() -> R) -> R {
            body()
        }
        #[target_feature(enable = "avx2,fma")]
        fn avx2<R>(body: impl FnOnce() -> R) -> R {
            body()
        }
        // SAFETY: an `Isa` exists only for detected instructions.
        match Isa::best().0 {
            Level::Portable => {}
            Level::Avx2 => return unsafe { avx2(body) },
            _ => return unsafe { avx512(body) },
        }
    }
    body()
}
