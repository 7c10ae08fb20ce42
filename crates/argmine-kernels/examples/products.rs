//! Times each matrix product kernel on the shapes of a base-sized encoder.

use std::time::Instant;

use argmine_kernels::{Isa, Matrix, Packed, Precision};

fn main() {
    argmine_kernels::start_threads(None).expect("no work has started");
    let filled = |rows: usize, cols: usize| {
        Matrix::from_slice(&(0..rows * cols).map(|at| (at as f32).sin()).collect::<Vec<_>>(), cols)
    };
    for isa in Isa::all().skip(1) {
        for precision in [Precision::F32, Precision::Bf16, Precision::Int8] {
            print!("{:12} {:5}", isa.name(), format!("{precision:?}"));
            for (outputs, inputs) in [(2304, 768), (768, 768), (3072, 768), (768, 3072)] {
                let (x, w) = (filled(1024, inputs), filled(outputs, inputs));
                let layers: Vec<_> = (0..12).map(|_| Packed::with_isa(w.view(), precision, isa)).collect();
                let pass = |_| {
                    let start = Instant::now();
                    layers.iter().for_each(|layer| drop(layer.multiply(&x, None, None)));
                    (2 * 12 * x.len() * outputs) as f64 / start.elapsed().as_secs_f64() / 1e9
                };
                print!("  {outputs}x{inputs}: {:5.0}", (0..3).map(pass).fold(0.0, f64::max));
            }
            println!(" GOP/s");
        }
    }
}
