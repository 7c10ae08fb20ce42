//! The three papers' parts, against XGBoost, statsmodels, krippendorff and shap, and against their definitions.

use argmine_learn::agree::{Annotations, Decision};
use argmine_learn::augment::TopicWords;
use argmine_learn::evaluate::Trial;
use argmine_learn::{ClaimSource, Lesson, Rule};
use argmine_posts::Post;
use proptest::prelude::{prop_assert, prop_assert_eq, proptest};
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn expected<T: DeserializeOwned>(key: &str) -> T {
    serde_json::from_value(
        serde_json::from_str::<serde_json::Value>(include_str!("../golden/papers.json")).unwrap()[key].take(),
    )
    .unwrap()
}

fn plain(name: &str, data: &Dataset) -> Classifier {
    fit(&Recipe::named(&format!("{name}+hold_out=0+tweet_features=false")).unwrap(), data)
}

#[test]
fn boosted_trees_give_xgboost_s_probabilities() {
    for (key, recipe) in [("unigrams", "boosted"), ("bigrams", "boosted-bigrams"), ("binary", "boosted")] {
        let [train, test] = halves(if key == "binary" { |label| label.min(1) } else { |label| label });
        let ours =
            plain(recipe, &train).predict(&test.queries()).into_iter().flat_map(|answer| answer.scores);
        let errors: Vec<_> = ours
            .zip(expected::<Vec<Vec<f32>>>(key).concat())
            .map(|(ours, theirs)| (ours - theirs).abs())
            .collect();
        // Two splits of equal gain may be chosen between differently.
        let mean = errors.iter().sum::<f32>() / errors.len() as f32;
        assert!(mean < 0.01, "{key}: {mean}");
    }
}

#[test]
fn shap_values_are_exact_on_short_posts_and_close_on_longer() {
    let (model, words) = (plain("logistic", &halves(|label| label)[0]), expected::<Vec<String>>("words"));
    for (key, count, samples, tolerance) in
        [("short", 8, 256, 2e-4), ("long", 14, 1 << 14, 2e-4), ("long", 14, 256, 1e-2)]
    {
        let explanation = model.explain(words[..count].join(" ").as_str().into(), samples);
        let ours = explanation.words.into_iter().flat_map(|word| word.values);
        let error = ours
            .zip(expected::<Vec<Vec<f32>>>(key).concat())
            .map(|(ours, theirs)| (ours - theirs).abs())
            .fold(0.0, f32::max);
        assert!(error < tolerance, "{count} words, {samples} samples: {error}");
    }
}

proptest! {
    #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() })]

    #[test]
    fn shap_values_add_up_for_any_post(text in "(shops|buses|@ann|a@b.com|#Road|😢|&amp;|é|[,.!]| | |\n){0,400}", samples in 2..300usize) {
        static MODEL: std::sync::LazyLock<Classifier> = std::sync::LazyLock::new(|| plain("svm", &streets()));
        let explanation = MODEL.explain(text.as_str().into(), samples);
        prop_assert_eq!(&explanation.prediction, &MODEL.predict(&[text.as_str().into()])[0]);
        let total: f32 = explanation.words.iter().map(|word| word.values[0]).sum();
        prop_assert!((explanation.baseline[0] + total - explanation.prediction.scores[0]).abs() < 1e-4);
        let shown = |masked| explanation.highlights(&text, 0, masked).into_iter().map(|part| part.text).collect::<String>();
        prop_assert_eq!(shown(false), text.replace("&amp;", "&"));
        prop_assert!(!shown(true).contains("ann") && !shown(true).contains("b.com"), "{}", shown(true));
    }
}

#[test]
fn agreement_is_that_of_three_other_libraries() {
    let annotations = |key| {
        let rows = expected::<Vec<Vec<Option<usize>>>>(key).into_iter().enumerate();
        let cells = rows.flat_map(|(post, row)| {
            row.into_iter()
                .enumerate()
                .filter_map(move |(who, label)| Some([post, who, label?].map(|number| number.to_string())))
        });
        let decision = |[id, annotator, label]: [String; 3]| Decision {
            id,
            annotator,
            label,
            text: String::new(),
            claim: None,
            place: Default::default(),
        };
        Annotations::new(cells.map(decision).collect()).unwrap()
    };
    let ours = [
        &annotations("gaps").coefficients()[0]["krippendorff_alpha"],
        &annotations("full").coefficients()[0]["fleiss_kappa"],
        &annotations("full").pairs()[0]["cohen_kappa"],
    ]
    .map(|value| value.as_f64().unwrap());
    assert!(
        ours.into_iter()
            .zip(["alpha", "fleiss", "cohen"])
            .all(|(ours, key)| (ours - expected::<f64>(key)).abs() < 1e-12),
        "{ours:?}"
    );
}

#[test]
fn topic_words_are_those_that_set_a_topic_apart() {
    let texts: Vec<_> = (0..60)
        .map(|post| format!("the vote on {} is today {post}", ["#LeaveEurope", "dragons"][post % 2]))
        .collect();
    let posts: Vec<_> = texts
        .iter()
        .zip(["Brexit", "GOT"].into_iter().cycle())
        .map(|(text, topic)| (&**text, Some(topic)))
        .collect();
    assert_eq!(Vec::from_iter(TopicWords::found(&posts).0), ["dragons", "europe", "leave", "leaveeurope"]);
}

fn wrap(more: &str) -> Recipe {
    let base = tiny().base.unwrap();
    let recipe = Recipe::named(&format!(
        "wrap+first_stage={{augment=false,epochs=25,learning_rate=1e-2}}+pooling.tokens=mean+{more}"
    ))
    .unwrap();
    Recipe { base: Some(base), ..recipe }
}

#[test]
fn a_first_stage_makes_a_frozen_encoder_fit_and_is_saved_by_itself() {
    let (mut data, folder) = (streets(), tempdir().unwrap());
    data.examples
        .iter_mut()
        .enumerate()
        .for_each(|(post, example)| example.agreement = Some(if post < 100 { 1.0 } else { 0.5 }));
    let model = fit(&wrap("frozen+hold_out=0"), &data);
    assert_eq!((accuracy(&model, &data), model.description.base.as_deref()), (1.0, Some("bert")));
    model.save(folder.path()).unwrap();
    let embedder =
        argmine_learn::Embedder::load(folder.path().join("embedding").to_str().unwrap(), None, &exact())
            .unwrap();
    assert_eq!(embedder.description.training_posts, 100);
}

#[test]
fn only_the_paper_s_protocol_lets_the_first_stage_see_tested_posts() {
    // Each post has words of its own and a label that they do not hint at, so it can only be learnt by heart.
    let words = [
        "the", "road", "street", "plan", "air", "our", "children", "council", "vote", "open", "safer",
        "shops", "buses", "cars", "park", "high",
    ];
    let data = dataset(words.iter().enumerate().map(|(post, word)| (word.to_string(), post % 2)));
    let (mut study, work) = (Study::new(data, Protocol::Folds(4)).unwrap(), tempdir().unwrap());
    let trials =
        ["frozen+first_stage.epochs=200", "frozen+first_stage.epochs=200+paper-protocol+first_stage.share=1"]
            .map(|name| Trial::new(name, wrap(name)));
    study.add_trials(&trials, 1, work.path(), &exact()).unwrap();
    let scores: Vec<_> = study.evaluate().results.iter().map(|result| result.accuracy.value).collect();
    assert!(scores[0] < 0.8 && scores[1] == 1.0, "{scores:?}");
}

#[test]
fn a_search_chooses_the_setting_that_learns() {
    let model =
        fit(&tiny().with("epochs=15").unwrap().with("search.learning_rate=[1e-9,1e-2]").unwrap(), &streets());
    assert_eq!(
        (model.description.recipe["learning_rate"].as_f64(), model.description.search.len()),
        (Some(1e-2), 2)
    );
}

#[test]
fn a_cnn_reads_glove_and_word2vec_alike() {
    let folder = tempdir().unwrap();
    let entries = [("shops", [1.0f32, -0.5]), ("buses", [-1.0, 0.25]), ("road", [0.1, 0.1])];
    let text: String = entries.iter().map(|(word, [x, y])| format!("{word} {x} {y}\n")).collect();
    let binary = entries.iter().flat_map(|(word, vector)| {
        [format!("{word} ").into_bytes(), vector.map(f32::to_le_bytes).concat(), vec![b'\n']].concat()
    });
    let files = [
        ("glove.txt", text.clone().into_bytes()),
        ("w.vec", format!("\u{feff}3 2\n{text}").replace('\n', " \r\n").into_bytes()),
        ("w.bin", b"3 2\n".iter().copied().chain(binary).collect()),
    ];
    let fitted = |name: &str, bytes: Vec<u8>| {
        std::fs::write(folder.path().join(name), bytes).unwrap();
        let recipe = Recipe {
            method: Method::Cnn,
            vectors: Some(folder.path().join(name)),
            learning_rate: Some(1e-2),
            ..Recipe::default()
        };
        recipe.fit(&streets(), None, tempdir().unwrap().path(), &exact())
    };
    let models = files.map(|(name, bytes)| fitted(name, bytes).unwrap());
    assert_eq!(accuracy(&models[0], &streets()), 1.0);
    models[2].save(&folder.path().join("model")).unwrap();
    let loaded = Classifier::load(folder.path().join("model").to_str().unwrap(), &exact()).unwrap();
    assert!(
        [&models[1], &loaded]
            .iter()
            .all(|model| model.predict(&streets().queries()) == models[0].predict(&streets().queries()))
    );
    assert!(fitted("bad.txt", "a 1 2\nb 1\n".into()).err().unwrap().to_string().contains("bad.txt: line 2"));
}

/// Models that always give these shares to the labels `a` and `b`.
fn constant(shares_of_a: &[usize]) -> Vec<(String, Classifier)> {
    let model = |share: usize| {
        plain(
            "majority",
            &dataset((0..10).map(|post| (post.to_string(), if post < share { "a" } else { "b" }))),
        )
    };
    shares_of_a.iter().map(|&share| (share.to_string(), model(share))).collect()
}

#[test]
fn ensembles_vote_average_and_break_ties_by_probability() {
    let answer = |shares: &[usize], rule| {
        Classifier::ensemble(constant(shares), rule).unwrap().predict(&["post".into()]).remove(0)
    };
    assert_eq!(
        [
            answer(&[6, 6, 1], Rule::Vote),
            answer(&[6, 6, 1], Rule::Average),
            answer(&[6, 1], Rule::Vote),
            answer(&[9, 4], Rule::Vote)
        ]
        .map(|answer| answer.label()),
        [0, 1, 1, 0]
    );
    assert!((answer(&[6, 6, 1], Rule::Average).scores[0] - 1.3 / 3.0).abs() < 1e-5);
    let odd = constant(&[5]).into_iter().chain([("odd".into(), plain("svm", &streets()))]).collect();
    assert!(Classifier::ensemble(odd, Rule::Vote).err().unwrap().to_string().contains("`odd` cannot join"));
}

#[test]
fn each_length_band_has_its_own_members_after_saving_too() {
    let posts = dataset(
        [(22, "a"), (23, "b"), (44, "b"), (45, "a")].map(|(words, label)| ("word ".repeat(words), label)),
    );
    let (model, folder) = (
        Classifier::ensemble(constant(&[9, 1, 2]), Rule::Vote).unwrap().choose_by_length(&posts, 1).unwrap(),
        tempdir().unwrap(),
    );
    model.save(folder.path()).unwrap();
    assert_eq!(accuracy(&Classifier::load(folder.path().to_str().unwrap(), &exact()).unwrap(), &posts), 1.0);
}

#[test]
fn a_student_learns_from_unlabelled_posts_what_only_its_teacher_knows() {
    let data = streets();
    let unlabelled: Vec<_> =
        data.texts().into_iter().map(|text| Post { text: text.into(), ..Post::default() }).collect();
    let labelled = dataset([("the".into(), "shops"), ("air".into(), "buses")]);
    let lesson = Lesson { labelled, validation: None, unlabelled: &unlabelled, claims: ClaimSource::None };
    let student = Recipe { epochs: Some(20), ..tiny() }
        .distil(plain("svm", &data), lesson, tempdir().unwrap().path(), &exact())
        .unwrap();
    assert!(accuracy(&student, &data) > 0.95);
}
