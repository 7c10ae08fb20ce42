//! Every kernel that this CPU can run, against plain loops in f64.

use argmine_kernels::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn noise(rows: usize, cols: usize, seed: u64) -> Matrix {
    let mut state = seed.wrapping_mul(0x9E37_79B9_7F4A_7C15) | 1;
    let mut matrix = Matrix::stale(rows, cols);
    matrix.fill_with(|| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 40) as f32 / (1 << 23) as f32 - 1.0
    });
    matrix
}

fn dot(a: &[f32], b: &[f32]) -> f64 {
    a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum()
}

fn naive(x: &Matrix, w: &Matrix) -> Vec<f64> {
    (0..x.rows() * w.rows()).map(|at| dot(x.row(at / w.rows()), w.row(at % w.rows()))).collect()
}

fn transposed(matrix: &Matrix) -> Matrix {
    let (rows, cols) = (matrix.rows(), matrix.cols());
    Matrix::from_slice(&(0..rows * cols).map(|at| matrix.row(at % rows)[at / rows]).collect::<Vec<_>>(), rows)
}

fn largest_gap(got: &[f32], expected: impl IntoIterator<Item = f64>) -> f64 {
    got.iter()
        .zip(expected)
        .map(|(&got, expected)| (f64::from(got) - expected).abs())
        .max_by(f64::total_cmp)
        .unwrap()
}

fn check_products(rows: usize, outputs: usize, inputs: usize, seed: u64) {
    let (x, w, bias) =
        (noise(rows, inputs, seed), noise(outputs, inputs, seed + 1), noise(1, outputs, seed + 2));
    let (plain, activated) = (naive(&x, &w), naive(&Activation::Gelu.forward(&x), &w));
    for isa in Isa::all() {
        for (precision, error) in [(Precision::F32, 1e-5), (Precision::Bf16, 6e-3), (Precision::Int8, 3e-2)] {
            let tolerance = error * (inputs as f64).sqrt();
            let packed = Packed::with_isa(w.view(), precision, isa);
            let got = packed.multiply(&x, Some(Activation::Gelu), Some(&bias));
            let expected =
                activated.iter().zip(bias.iter().cycle()).map(|(sum, &bias)| sum + f64::from(bias));
            assert!(largest_gap(&got, expected) < tolerance, "{isa:?} {precision:?}");

            let mut got = packed.multiply(&x, None, None);
            let packed = Packed::with_isa(transposed(&w).view().t(), precision, isa);
            packed.multiply_into(transposed(&x).view().t(), Onto::Output, &mut got);
            assert!(
                largest_gap(&got, plain.iter().map(|sum| 2.0 * sum)) < 2.0 * tolerance,
                "{isa:?} {precision:?}"
            );
        }
    }
}

#[test]
fn products_past_the_cache_blocks() {
    check_products(600, 290, 400, 1);
    check_products(150, 70, 3100, 2);
}

#[test]
fn int8_survives_an_outlier_column() {
    let (mut x, w) = (noise(40, 768, 3), noise(64, 768, 4));
    (0..40).for_each(|row| x.row_mut(row)[77] = 60.0);
    let got = Packed::new(w.view(), Precision::Int8).multiply(&x, None, None);
    // Unrotated, the step would be 60/127, and errors would have a deviation of 2.2.
    let squares = got.iter().zip(naive(&x, &w)).map(|(&got, expected)| (f64::from(got) - expected).powi(2));
    let deviation = (squares.sum::<f64>() / got.len() as f64).sqrt();
    assert!(deviation < 1.1, "{deviation}");
}

/// A row times itself, or its opposite, is the largest sum that integers of its scale can make.
#[test]
fn integer_sums_never_overflow() {
    for cols in [50, 64, 768, 3100] {
        let shapes: [&dyn Fn(usize, f32) -> f32; 5] = [
            &|_, _| 1.0,
            &|_, value| value.signum(),
            &|_, value| value,
            &|at, value| if at < 64 { value.signum() } else { 0.0 },
            &|at, _| if at % 4 < 2 && at < 16 { 1.0 } else { 0.0 },
        ];
        for (shape, size) in shapes.into_iter().flat_map(|shape| [1.0, 1e-25, 1e25].map(|size| (shape, size)))
        {
            let row: Vec<f32> =
                noise(1, cols, 1).iter().enumerate().map(|(at, &value)| shape(at, value)).collect();
            let times = |factor: f32| row.iter().map(move |value| value * factor);
            let x = Matrix::from_slice(&times(size).chain(times(-size)).collect::<Vec<_>>(), cols);
            let square = dot(&row, &row) * f64::from(size);
            for (isa, precision) in
                Isa::all().flat_map(|isa| [(isa, Precision::Bf16), (isa, Precision::Int8)])
            {
                let got = Packed::with_isa(View::new(&row, cols), precision, isa).multiply(&x, None, None);
                assert!(largest_gap(&got, [square, -square]) < 0.06 * square, "{isa:?} {precision:?} {cols}");
            }
        }
    }
}

#[test]
fn gelu_and_its_slope_are_within_the_stated_error() {
    let inputs: Vec<f32> = (-1200..1200).map(|step| step as f32 / 100.0).collect();
    let density = |x: f64| (-x * x / 2.0).exp() / std::f64::consts::TAU.sqrt();
    let below = |x: f64| {
        0.5 + (0..4000).map(|step| density(x * (f64::from(step) + 0.5) / 4000.0)).sum::<f64>() * x / 4000.0
    };
    let (mut values, mut slopes) = (inputs.clone(), vec![1.0; inputs.len()]);
    Activation::Gelu.backward(&mut values, &mut slopes);
    let inputs = inputs.iter().map(|&x| f64::from(x));
    assert!(largest_gap(&values, inputs.clone().map(|x| x * below(x))) < 1e-6);
    assert!(largest_gap(&slopes, inputs.map(|x| below(x) + x * density(x))) < 1e-6);
}

#[test]
fn dropout_drops_its_rate_independently() {
    let mask = |stream| {
        let mut values = vec![1.0; 200_000];
        Dropout::new(0.1, 7).fork(stream).apply(&mut values);
        values
    };
    let (first, second) = (mask(0), mask(1));
    assert_eq!(first, mask(0));
    let both_dropped =
        |a: &[f32], b: &[f32]| a.iter().zip(b).filter(|(a, b)| **a + **b == 0.0).count() as f64 / 2e5;
    assert!((both_dropped(&first, &first) - 0.1).abs() < 0.003);
    assert!((both_dropped(&first, &second) - 0.01).abs() < 0.001);
    assert!((both_dropped(&first, &first[1..]) - 0.01).abs() < 0.001);
    assert!((dot(&first, &vec![1.0; 200_000]) / 2e5 - 1.0).abs() < 0.003);
}

/// Checks `gradient` along one direction against a finite difference of `loss`.
fn check_slope(input: &Matrix, gradient: &Matrix, loss: impl Fn(Matrix) -> f64) {
    let direction = noise(input.rows(), input.cols(), 99);
    let moved = |by: f32| {
        let mut moved = input.clone();
        moved.iter_mut().zip(direction.iter()).for_each(|(value, step)| *value += by * step);
        loss(moved)
    };
    let (expected, got) = ((moved(0.004) - moved(-0.004)) / 0.008, dot(gradient, &direction));
    assert!((expected - got).abs() < 0.01 * (1.0 + expected.abs()), "{expected} {got}");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn products_of_any_shape(rows in 1..70usize, outputs in 1..70usize, inputs in 1..420usize, seed in 0..999u64) {
        check_products(rows, outputs, inputs, seed);
    }

    #[test]
    fn attention_of_any_shape(lengths in prop::collection::vec(1..70usize, 1..4), heads in 1..4usize, size in 1..40usize) {
        let mut offsets = vec![0];
        lengths.iter().for_each(|length| offsets.push(offsets[offsets.len() - 1] + length));
        let (tokens, width) = (offsets[lengths.len()], heads * size);
        let qkv = noise(tokens, 3 * width, 5);
        let mut expected = Vec::new();
        for span in offsets.windows(2) {
            for (query, head) in (span[0]..span[1]).flat_map(|query| (0..heads).map(move |head| (query, head))) {
                let part = |token: usize, part: usize| &qkv.row(token)[part * width + head * size..][..size];
                let weight = |key| (dot(part(query, 0), part(key, 1)) / (size as f64).sqrt()).exp();
                let weights: Vec<f64> = (span[0]..span[1]).map(weight).collect();
                let mixed = |at: usize| weights.iter().zip(span[0]..).map(|(weight, key)| weight * f64::from(part(key, 2)[at])).sum::<f64>();
                expected.extend((0..size).map(|at| mixed(at) / weights.iter().sum::<f64>()));
            }
        }
        let attention = Attention { offsets: &offsets, heads, dropout: Dropout::NONE };
        prop_assert!(largest_gap(&attention.forward(&qkv), expected) < 1e-5);

        let attention = Attention { dropout: Dropout::new(0.3, 1), ..attention };
        let d_output = noise(tokens, width, 6);
        check_slope(&qkv, &attention.backward(&qkv, &d_output), |qkv| dot(&attention.forward(&qkv), &d_output));
    }

    #[test]
    fn norm_and_activation_slopes(rows in 1..150usize, cols in 8..60usize) {
        let (input, weights, d_output) = (noise(rows, cols, 1), noise(2, cols, 2), noise(rows, cols, 3));
        let norm = LayerNorm { gain: weights.row(0), bias: weights.row(1), epsilon: 1e-5 };
        let mut gradient = d_output.clone();
        let d_weights = norm.backward(&input, &mut gradient);
        check_slope(&input, &gradient, |mut input| dot(&norm.forward(&mut input, None), &d_output));
        check_slope(&weights, &d_weights, |weights| {
            let norm = LayerNorm { gain: weights.row(0), bias: weights.row(1), ..norm };
            dot(&norm.forward(&mut input.clone(), None), &d_output)
        });
        for activation in [Activation::GeluTanh, Activation::Tanh] {
            let mut gradient = d_output.clone();
            activation.backward(&mut input.clone(), &mut gradient);
            check_slope(&input, &gradient, |input| dot(&activation.forward(&input), &d_output));
        }
    }
}

#[test]
fn the_gradient_of_a_weight_in_every_precision() {
    let wave = |rows: usize, cols: usize| {
        Matrix::from_slice(
            &(0..rows * cols).map(|at| ((at * at % 97) as f32).sin()).collect::<Vec<_>>(),
            cols,
        )
    };
    let (left, right) = (wave(150, 70), wave(150, 33));
    for (precision, tolerance) in [(Precision::F32, 1e-3), (Precision::Bf16, 0.2), (Precision::Int8, 1.0)] {
        let mut output = vec![1.0; 70 * 33];
        Packed::add_outer_products(&left, &right, precision, &mut output);
        for (at, got) in output.into_iter().enumerate() {
            let expected =
                1.0 + (0..150).map(|row| left.row(row)[at / 33] * right.row(row)[at % 33]).sum::<f32>();
            assert!((got - expected).abs() < tolerance, "{precision:?} {at}: {got} {expected}");
        }
    }
}
