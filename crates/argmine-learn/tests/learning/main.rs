//! Baselines and metrics against scikit-learn; training, resuming and splitting on tiny models.

mod papers;

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use argmine_encoder::Precision;
use argmine_learn::evaluate::{Confusion, Protocol, Study};
use argmine_learn::{Classifier, Dataset, Example, Method, Query, Recipe, Runtime, Tuning, audit, split};
use serde::de::DeserializeOwned;
use tempfile::tempdir;

fn golden<T: DeserializeOwned>(key: &str) -> T {
    let all: serde_json::Value = serde_json::from_str(include_str!("../golden/sklearn.json")).unwrap();
    serde_json::from_value(all[key].clone()).unwrap()
}

fn dataset(rows: impl IntoIterator<Item = (String, impl ToString)>) -> Dataset {
    Dataset::from_labelled(
        rows.into_iter()
            .map(|(text, label)| (label.to_string(), Example { text, ..Example::default() }))
            .collect(),
    )
}

fn halves(relabel: fn(usize) -> usize) -> [Dataset; 2] {
    let all = dataset(
        golden::<Vec<String>>("texts")
            .into_iter()
            .zip(golden::<Vec<usize>>("labels").into_iter().map(relabel)),
    );
    [0..200, 200..400].map(|half| all.select(&half.collect::<Vec<_>>()))
}

fn exact() -> Runtime {
    Runtime { precision: Some(Precision::F32), ..Runtime::default() }
}

fn fit(recipe: &Recipe, data: &Dataset) -> Classifier {
    recipe.fit(data, None, tempdir().unwrap().path(), &exact()).unwrap()
}

fn accuracy(model: &Classifier, data: &Dataset) -> f64 {
    let given = model.predict(&data.queries()).into_iter().map(|prediction| prediction.label());
    Confusion::new(data.labels.len(), data.truths().into_iter().zip(given)).accuracy()
}

fn tiny() -> Recipe {
    let base = concat!(env!("CARGO_MANIFEST_DIR"), "/../argmine-encoder/tests/golden/bert");
    Recipe {
        base: Some(base.into()),
        epochs: Some(6),
        learning_rate: Some(1e-2),
        dropout: Some(0.05),
        ..Recipe::default()
    }
}

/// Posts that the tiny model's vocabulary can tell apart by one word.
fn streets() -> Dataset {
    let filler =
        ["the", "road", "street", "plan", "air", "our", "children", "council", "vote", "open", "safer"];
    dataset((0..121).map(|post| {
        let subject = ["shops", "buses"][post % 2];
        (format!("{} {subject} {}", filler[post % 11], filler[post / 11]), subject)
    }))
}

#[test]
fn linear_baselines_give_scikit_learn_s_probabilities() {
    for name in ["logistic", "binary", "balanced", "svm", "naive-bayes"] {
        let [train, test] = halves(if name == "binary" { |label| label.min(1) } else { |label| label });
        let recipe = Recipe::named(name).or(Recipe::named("logistic")).unwrap();
        let model = fit(
            &Recipe {
                hold_out: 0.0,
                class_weights: Some(name == "balanced"),
                tweet_features: false,
                ..recipe
            },
            &train,
        );
        for (prediction, expected) in model.predict(&test.queries()).iter().zip(golden::<Vec<Vec<f32>>>(name))
        {
            assert!(
                prediction.scores.iter().zip(&expected).all(|(ours, theirs)| (ours - theirs).abs() < 1e-3),
                "{name}: {prediction:?} {expected:?}"
            );
        }
    }
}

#[test]
fn forests_are_as_accurate_as_scikit_learn_s() {
    let [train, test] = halves(|label| label);
    let forest =
        |seed| accuracy(&fit(&Recipe { method: Method::Forest, seed, ..Recipe::default() }, &train), &test);
    let mean = (0..10).map(forest).sum::<f64>() / 10.0;
    assert!((mean - golden::<f64>("forest_accuracy")).abs() < 0.015, "{mean}");
}

#[test]
fn the_simplest_baselines() {
    let data = dataset(
        [("no", "short"), ("yes", "short"), ("a rather longer post", "long")]
            .map(|(text, label)| (text.into(), label)),
    );
    let label =
        |name, text: &str| fit(&Recipe::named(name).unwrap(), &data).predict(&[text.into()])[0].label();
    assert_eq!(
        [
            label("majority", "quite a long post too"),
            label("length", "quite a long post too"),
            label("length", "ok")
        ],
        [1, 0, 1]
    );
}

#[test]
fn metrics_are_scikit_learn_s() {
    let pairs: Vec<_> = golden::<Vec<usize>>("labels")
        .split_off(200)
        .into_iter()
        .zip(golden::<Vec<usize>>("given"))
        .collect();
    let confusion = Confusion::new(4, pairs);
    let scores = [confusion.macro_f1(), confusion.weighted_f1(), confusion.accuracy()];
    for (score, name) in scores.into_iter().zip(["macro_f1", "weighted_f1", "accuracy"]) {
        assert!((score - golden::<f64>(name)).abs() < 1e-12, "{name}");
    }
}

#[test]
fn every_kind_of_model_learns_and_reads_back_the_same() {
    let data = streets();
    let tuned = |tuning, epochs| Recipe { tuning: Some(tuning), epochs: Some(epochs), ..tiny() };
    let baseline = |name| Recipe::named(name).unwrap();
    for recipe in [
        tuned(Tuning::Full, 15),
        tuned(Tuning::Lora, 15),
        tuned(Tuning::Frozen, 100),
        Recipe { head_epochs: 3, max_tokens: Some(256), ..tuned(Tuning::Full, 15) },
        Recipe { global_local: true, ..tuned(Tuning::Full, 15) },
        tiny()
            .with("pooling={layers=[1,-1],tokens='mean'}")
            .unwrap()
            .with("hidden=[8,8]")
            .unwrap()
            .with("epochs=15")
            .unwrap(),
        tiny().with("cnn").unwrap(),
        tiny().with("boosted-embeddings").unwrap(),
        baseline("boosted"),
        baseline("svm"),
        baseline("forest"),
    ] {
        let (model, folder) = (fit(&recipe, &data), tempdir().unwrap());
        assert!(
            accuracy(&model, &data) > if recipe.tuning == Some(Tuning::Frozen) { 0.65 } else { 0.95 },
            "{recipe:?}"
        );
        model.save(folder.path()).unwrap();
        let loaded = Classifier::load(folder.path().to_str().unwrap(), &exact()).unwrap();
        assert_eq!(loaded.predict(&data.queries()), model.predict(&data.queries()));
    }
}

#[test]
fn an_adapter_trains_further_from_where_it_was() {
    let (data, folder) = (streets(), tempdir().unwrap());
    let recipe = Recipe { tuning: Some(Tuning::Lora), hold_out: 0.0, ..tiny() };
    let first = fit(&recipe, &data);
    first.save(folder.path()).unwrap();
    let second = fit(
        &Recipe { base: folder.path().to_str().map(String::from), learning_rate: Some(1e-9), ..recipe },
        &data,
    );
    assert_eq!(second.description.base.as_deref(), Some("bert"));
    for (first, second) in first.predict(&data.queries()).iter().zip(second.predict(&data.queries())) {
        assert!((first.scores[0] - second.scores[0]).abs() < 1e-4);
    }
}

#[test]
fn a_run_that_stops_resumes_to_the_same_bytes() {
    let runtime = Runtime { checkpoint_interval: Duration::ZERO, ..exact() };
    let validation =
        dataset((0..100).map(|post| (format!("buses {post}"), ["shops", "buses"][post % 3 % 2])));
    let weights = |recipe: &Recipe, work: &Path| {
        recipe.fit(&streets(), Some(&validation), work, &runtime)?.save(&work.join("model"))?;
        argmine_learn::Result::Ok(std::fs::read(work.join("model/model.safetensors")).unwrap())
    };
    let tiny = || Recipe { head_epochs: 2, ..tiny() };
    let (whole, stopped) = (tempdir().unwrap(), tempdir().unwrap());
    let expected = weights(&tiny(), whole.path()).unwrap();
    assert_ne!(weights(&Recipe { seed: 1, ..tiny() }, tempdir().unwrap().path()).unwrap(), expected);

    // A folder in the way of the best weights stops the run at the end of its first epoch, as a full disk would.
    let runs = whole.path().join("runs").read_dir().unwrap().map(|run| run.unwrap());
    let second_phase =
        runs.max_by_key(|run| run.path().join("best.safetensors").metadata().unwrap().len()).unwrap();
    let obstacle = stopped.path().join("runs").join(second_phase.file_name()).join("best.safetensors");
    std::fs::create_dir_all(&obstacle).unwrap();
    assert!(weights(&tiny(), stopped.path()).unwrap_err().to_string().contains("best.safetensors"));
    assert!(obstacle.with_file_name("state.safetensors").is_file());
    std::fs::remove_dir(obstacle).unwrap();
    assert_eq!(weights(&tiny(), stopped.path()).unwrap(), expected);
}

#[test]
fn a_loss_that_is_not_finite_stops_training() {
    let error = Recipe { learning_rate: Some(1e30), ..tiny() }
        .fit(&streets(), None, tempdir().unwrap().path(), &exact())
        .err();
    assert!(error.unwrap().to_string().contains("NaN"));
}

#[test]
fn a_negated_claim_gives_the_mirrored_answer() {
    let model = Classifier::load(&tiny().base.unwrap(), &exact()).unwrap();
    let ask = |claim| {
        model
            .predict(&[Query { text: "the air is making our children ill", claim: Some(claim) }])
            .remove(0)
            .scores
    };
    let (plain, negated) = (ask("Cars should be banned."), ask("Cars shouldn't be banned"));
    assert!((plain[0] - plain[1]).abs() > 1e-3);
    assert!([1, 0, 2].into_iter().zip(negated).all(|(label, score)| (plain[label] - score).abs() < 1e-6));
}

#[test]
fn near_copies_never_straddle_a_split() {
    let text = |post: usize| {
        (0..10).map(|word| format!("w{}x{word} ", post / 3)).collect::<String>()
            + &format!("copy{}", post % 3)
    };
    let mut data = dataset((0..90).map(|post| (text(post), post / 3 % 3 / 2)));
    data.examples
        .iter_mut()
        .enumerate()
        .for_each(|(post, example)| example.topic = Some((post / 20).to_string()));
    let stratified = split::stratified(&data, 5, 0);
    assert!(
        stratified.iter().all(|fold| data.select(&fold.test).counts() == [12, 6] && fold.train.len() == 72)
    );
    for fold in stratified.into_iter().chain(split::leave_one_out(&data).unwrap()) {
        let tested: HashSet<_> = fold.test.iter().map(|post| post / 3).collect();
        assert!(!fold.train.is_empty() && fold.train.iter().all(|post| !tested.contains(&(post / 3))));
    }
}

#[test]
fn the_audit_reports_rare_labels_conflicts_and_overlap() {
    let posts = |rows: &[(&str, &str)]| dataset(rows.iter().map(|&(text, label)| (text.into(), label)));
    let train = posts(&[("ban cars", "Yes"), ("ban  cars", "no"), ("keep cars", "YES")]);
    assert_eq!(train.counts(), [1, 2]);
    let findings = audit(&train, Some(&posts(&[("Keep cars!", "no")]))).join("\n");
    assert!(
        ["`no` (1)", "conflicting labels: 1", "validation set: 1"].iter().all(|part| findings.contains(part)),
        "{findings}"
    );
}

#[test]
fn the_paired_test_tells_a_real_difference_from_none() {
    let ([train, test], work) = (halves(|label| label), tempdir().unwrap());
    let mut study = Study::new(train, Protocol::Test(test)).unwrap();
    for name in ["logistic", "logistic", "majority"] {
        study.add_recipe(name, &Recipe::named(name).unwrap(), 1, work.path(), &exact()).unwrap();
    }
    let results = study.evaluate().results;
    assert_eq!([results[0].p_value, results[1].p_value], [None, Some(1.0)]);
    assert!(results[2].p_value.unwrap() < 0.01);
    // The interval of an accuracy is near the binomial one.
    let accuracy = results[0].accuracy;
    let margin = 1.96 * (accuracy.value * (1.0 - accuracy.value) / 200.0).sqrt();
    assert!(((accuracy.high - accuracy.low) / 2.0 - margin).abs() < 0.01);
    assert_eq!(
        work.path().read_dir().unwrap().count(),
        2,
        "the second logistic recipe reuses the first one's fold"
    );
}
