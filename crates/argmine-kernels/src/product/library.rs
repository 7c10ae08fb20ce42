//! Products by `rten-gemm`, which has kernels for every CPU.

use rten_gemm::{BiasVector, GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_tensor::NdTensorView;

use super::quantise::{Bytes, Scales};
use super::{Left, Onto};
use crate::View;
use crate::buffer::Buffer;
use crate::isa::vectorised;

fn tensor(view: View<'_>) -> NdTensorView<'_, f32, 2> {
    match view.transposed {
        true => tensor(view.t()).transposed(),
        false => NdTensorView::from_data([view.rows, view.cols], view.data),
    }
}

pub(super) struct Floats(PackedBMatrix<f32>);

impl Floats {
    pub fn new(w: View) -> Self {
        Self(GemmExecutor::<f32>::new().prepack_b(tensor(w.t())))
    }

    pub fn multiply(&self, x: Left, onto: Onto, output: &mut [f32]) {
        if let Some(activation) = x.activation {
            let activated = activation.over(x.view.data, x.view.cols);
            return self.multiply(Left::plain(activated.view()), onto, output);
        }
        let options = match onto {
            Onto::Zero => GemmOptions::default(),
            Onto::Output => GemmOptions { beta: 1.0, ..Default::default() },
            Onto::Bias(bias) => GemmOptions { bias: Some(BiasVector::Row(bias)), ..Default::default() },
        };
        GemmExecutor::<f32>::new()
            .gemm(output, GemmInputA::Unpacked(tensor(x.view)), GemmInputB::Packed(&self.0), options)
            .expect("shapes are checked");
    }
}

pub(super) struct Integers {
    weights: PackedBMatrix<i8>,
    scales: Scales,
}

impl Integers {
    pub fn new(w: View) -> Self {
        let executor = GemmExecutor::<u8, i8, i32>::new();
        let format = if executor.may_saturate() { Bytes::NARROW_WEIGHTS } else { Bytes::WEIGHTS };
        let mut bytes = Buffer::stale(w.data.len());
        let scales = format.quantise(Left::plain(w), 0..w.rows, &mut bytes, w.cols);
        let signed = NdTensorView::from_data([w.rows, w.cols], bytemuck::cast_slice::<u8, i8>(&bytes));
        Self { weights: executor.prepack_b(signed.transposed()), scales: Scales::new(scales, &bytes, w.cols) }
    }

    pub fn multiply(&self, x: Left, onto: Onto, output: &mut [f32]) {
        let (rows, inputs, outputs) = (x.view.rows, x.view.cols, self.weights.cols());
        let (mut bytes, mut sums) = (Buffer::stale(rows * inputs), Buffer::stale(output.len()));
        let scales = Bytes::ACTIVATIONS.quantise(x, 0..rows, &mut bytes, inputs);
        let left = GemmInputA::Unpacked(NdTensorView::from_data([rows, inputs], &bytes[..]));
        GemmExecutor::<u8, i8, i32>::new()
            .gemm(&mut sums, left, GemmInputB::Packed(&self.weights), GemmOptions::default())
            .expect("shapes are checked");
        vectorised! {
            for ((output, sums), scale) in output.chunks_mut(outputs).zip(sums.chunks(outputs)).zip(scales) {
                self.scales.restore(sums, scale, onto, output);
            }
        }
    }
}
