//! Times the matrix products of a base-sized encoder, beside the most that the cores' instructions can do.
#![allow(unsafe_code)]

use std::time::Instant;

use argmine_kernels::{Isa, Matrix, Packed, Precision};
use rayon::prelude::*;

const SHAPES: [(usize, usize); 4] = [(2304, 768), (768, 768), (3072, 768), (768, 3072)];
const LAYERS: usize = 6;

/// The best rate of three turns, in billions a second, where every core does `work` and its `operations`.
fn rate(operations: usize, work: impl Fn() + Sync) -> f64 {
    let cores = rayon::current_num_threads();
    let turn = |start: Instant| {
        (0..cores).into_par_iter().for_each(|_| work());
        (cores * operations) as f64 / start.elapsed().as_secs_f64() / 1e9
    };
    (0..3).map(|_| turn(Instant::now())).fold(0.0, f64::max)
}

/// The rate of a tile's multiplications and additions with no memory to read.
fn peak(isa: Isa, precision: Precision) -> Option<f64> {
    #[cfg(target_arch = "x86_64")]
    macro_rules! repeated {
        ($products:literal, $($instruction:literal),+) => {
            // SAFETY: `isa` has the instructions, which touch only registers that are declared.
            Some(rate(2 * $products * 12 * 10_000_000, || unsafe {
                std::arch::asm!(
                    "vzeroall", "2:", ".irp sum, 0,1,2,3,4,5,6,7,8,9,10,11", $($instruction,)+ ".endr", "dec rax", "jnz 2b",
                    inout("rax") 10_000_000usize => _, clobber_abi("sysv64"),
                )
            }))
        };
    }
    match (isa.name(), precision) {
        #[cfg(target_arch = "x86_64")]
        ("avx2", precision) => match precision {
            Precision::F32 => repeated!(8, r"vfmadd231ps ymm\sum, ymm13, ymm14"),
            Precision::Bf16 => {
                repeated!(16, "vpmaddwd ymm15, ymm13, ymm14", r"vpaddd ymm\sum, ymm\sum, ymm15")
            }
            Precision::Int8 => {
                repeated!(32, "vpmaddubsw ymm15, ymm13, ymm14", r"vpaddw ymm\sum, ymm\sum, ymm15")
            }
        },
        #[cfg(target_arch = "x86_64")]
        (name @ ("avx512" | "avx512-bf16"), precision) => match precision {
            Precision::Int8 => repeated!(64, r"vpdpbusd zmm\sum, zmm13, zmm14"),
            Precision::Bf16 if name == "avx512-bf16" => repeated!(32, r"vdpbf16ps zmm\sum, zmm13, zmm14"),
            _ => repeated!(16, r"vfmadd231ps zmm\sum, zmm13, zmm14"),
        },
        _ => None,
    }
}

fn main() {
    argmine_kernels::start_threads(None).expect("no work has started");
    let filled = |rows: usize, cols: usize| {
        Matrix::from_slice(&(0..rows * cols).map(|at| (at as f32).sin()).collect::<Vec<_>>(), cols)
    };
    let operands = SHAPES.map(|(outputs, inputs)| (filled(480, inputs), filled(outputs, inputs)));
    let operations = LAYERS * operands.iter().map(|(x, w)| 2 * x.len() * w.rows()).sum::<usize>();
    for isa in Isa::all().filter(|&isa| isa.name() != "portable" || isa == Isa::best()) {
        for precision in [Precision::F32, Precision::Bf16, Precision::Int8] {
            let layers = operands.iter().cycle().take(LAYERS * SHAPES.len());
            let layers: Vec<_> =
                layers.map(|(x, w)| (x, Packed::with_isa(w.view(), precision, isa))).collect();
            let reached =
                rate(operations, || layers.iter().for_each(|(x, w)| drop(w.multiply(x, None, None))));
            let share =
                peak(isa, precision).map(|peak| format!(", {:.0}% of {peak:.0}", 100.0 * reached / peak));
            println!("{} {precision:?}: {reached:.0} GOP/s{}", isa.name(), share.unwrap_or_default());
        }
    }
}
