//! The commands behind the three papers.

use super::*;

#[test]
fn annotators_agree_alike_in_every_layout() {
    let desk = Desk::new();
    desk.write(
        "long.csv",
        "id,annotator,label\n1,ann,a\n1,bob,A\n1,cy,b\n2,ann,b\n2,bob,b\n2,cy,NA\n3,ann,a\n3,Bob,b\n",
    );
    desk.write("wide.csv", "id,ann,bob,cy\n1,a,a,b\n2,b,b,\n3,a,b,\n");
    [("ann", "1,a\n2,b\n3,a"), ("bob", "1,a\n2,b\n3,b"), ("cy", "1,b")]
        .into_iter()
        .for_each(|(name, rows)| desk.write(&format!("{name}.csv"), format!("id,label\n{rows}\n")));
    let expected = desk.records("agree long.csv -o tables");
    assert!(
        expected == desk.records("agree wide.csv --columns ann,bob,cy")
            && expected == desk.records("agree ann.csv bob.csv cy.csv")
    );
    let field = |line: &str, name: &str| {
        Value::from_iter(desk.records(line).into_iter().map(|mut row| row[name].take()))
    };
    assert_eq!(field("agree long.csv --show majority", "label"), json!(["a", "b", null]));
    assert_eq!(field("agree long.csv --show disputes", "id"), json!(["3", "1"]));
    assert_eq!(field("agree long.csv --gold ann.csv", "gold_accuracy"), json!([1.0, 2.0 / 3.0, 0.0]));
    assert!(desk.read("tables/disputes.csv").contains("votes.cy"));
    desk.write("twice.csv", "id,annotator,label\n1,ann,a\n1,ann,b\n");
    desk.refuses("agree twice.csv", "twice.csv, line 3: `ann` has already");
    desk.refuses("agree wide.csv", "--columns");
}

#[test]
fn explanations_add_up_and_their_page_keeps_posts_text() {
    let desk = Desk::with_models();
    desk.write("odd.csv", "text\n<script>ban</script> cars now says @secret_handle of secret.example.org\n");
    let [row] = &desk.records("explain odd.csv --model roles --min-count 1 -o why")[..] else { panic!() };
    let total: f64 =
        row["words"].as_array().unwrap().iter().map(|word| word["value"].as_f64().unwrap()).sum();
    assert!((total + row["baseline"].as_f64().unwrap() - row["score"].as_f64().unwrap()).abs() < 1e-5);
    let page = desk.read("why/report.html");
    assert!(
        page.contains("&lt;")
            && !page.contains("<script")
            && !(page + &desk.read("why/words.json")).contains("secret")
    );
    let top = desk.records("explain posts.csv --model stance --claim CLAIM --top --samples 64");
    assert!(top.len() == 60 && top.iter().all(|word| word["count"].as_u64() >= Some(10)));
    desk.refuses("explain odd.csv --model roles --label maybe", "it has none, notification");
}

#[test]
fn experiments_across_groups_and_along_a_learning_curve() {
    let desk = Desk::new();
    let evaluate = "evaluate labels.csv --label-column role --no-claim --recipe naive-bayes+search.tweet_features=[true,false]";
    let across = desk.records(&format!("{evaluate} --across stance --filters"));
    assert!(across.len() == 3 && across.iter().all(|entry| entry["topics"].as_array().unwrap().len() == 3));
    // Trained on posts that take no side, it is best on those.
    let score =
        |entry: usize, topic: usize| across[entry]["topics"][topic]["weighted_f1"]["value"].as_f64().unwrap();
    assert!(score(2, 2) > score(0, 2) && score(0, 0) > score(2, 0));
    let curve = desk.records(&format!("{evaluate} --learning-curve 40,800 --class-weights -o curve"));
    assert!(curve[0]["weighted_f1"]["value"].as_f64() < curve[1]["weighted_f1"]["value"].as_f64());
    assert!(curve[0]["posts"] == 377 && desk.read("curve/report.html").contains("<polyline"));
    desk.refuses(&format!("{evaluate} --learning-curve 5000"), "5000 posts cannot be drawn");
}

#[test]
fn pairs_are_counted_without_texts_and_scored_with_them() {
    let desk = Desk::new();
    let roles = ["reason", "statement", "notification", "none", "undecided"];
    let rows: String = (1..=240)
        .map(|id| {
            format!(
                "{id},{},{},{}\n",
                roles[id % 5],
                ["x", "y", "z"][id % 3],
                if id > 180 { 0.5 } else { 1.0 }
            )
        })
        .collect();
    desk.write("ids.csv", format!("id,class,topic,confidence\n{rows}"));
    let pairs = "pairs ids.csv --skip-label Undecided --hold-out x";
    assert_eq!(
        desk.records(pairs)[2],
        json!({ "set": "held-out", "posts": 48, "pairs": 48 * 47, "balanced_pairs": 2 * 4 * 12 * 11 })
    );
    let line = format!(
        "{pairs} --texts posts.csv --recipe vanilla,wrap,augmented --base tiny --set first_stage.augment=false"
    );
    assert_eq!(desk.records(&format!("{line} -o one")).len(), 6);
    desk.run(&format!("{line} --threads 1 -o other"));
    assert_eq!(desk.read("one/map.svg"), desk.read("other/map.svg"));
    assert_eq!(desk.read("one/map.svg").matches("in their own quadrant").count(), 3);
    desk.write("keys.csv", desk.read("ids.csv").replacen("id,", "key,", 1));
    desk.refuses("train keys.csv --texts posts.csv -o model", "keys.csv: --texts joins by id");
    desk.write("votes.csv", desk.read("ids.csv").replace(",0.5", ",3"));
    desk.refuses("pairs votes.csv --hold-out x", "votes.csv, line 182: the column `agreement`");
    desk.refuses("pairs ids.csv --hold-out w", "are: x, y, z");
}

#[test]
fn an_ensemble_is_a_classifier_and_a_teacher() {
    let desk = Desk::with_models();
    let labelled = "labels.csv --label-column role --no-claim";
    desk.run(&format!("train {labelled} --recipe informative+global-local --base tiny --epochs 1 -o three"));
    assert_eq!(desk.json("three/argmine.json")["max_tokens"], 64);
    desk.run("ensemble roles three roles -o vote");
    // A new ensemble takes the old one's place, members and all.
    desk.run("ensemble roles three --rule average -o vote");
    assert!(
        desk.path("vote/members/2/first-half.safetensors").is_file() && !desk.path("vote/members/3").exists()
    );
    let labels = desk.run("classify posts.csv --model vote --labels-only").0;
    assert!(
        labels.lines().count() == 240
            && labels
                .lines()
                .all(|label| ["reason", "statement", "notification", "none", ""].contains(&label))
    );
    desk.refuses(
        "ensemble roles three --by-length labels.csv --label-column role -o bands",
        "give held-out ones",
    );
    assert!(desk.run(&format!("evaluate {labelled} --model vote --split 0.3")).1.contains("flatter"));
    desk.refuses(&format!("train {labelled} --recipe logistic+svm -o odd"), "contradict");
    desk.refuses(&format!("train {labelled} --recipe fine-tune+base=./absent --base tiny -o odd"), "absent");
    desk.refuses("ensemble roles stance -o odd", "`stance` cannot join");
    desk.run(&format!(
        "train {labelled} --teacher vote --unlabelled posts.csv --base tiny --epochs 1 -o student"
    ));
    assert!(desk.json("student/argmine.json")["training_posts"].as_u64() > Some(1256));
}

#[test]
fn the_premise_recipe_drops_what_mining_only_marks() {
    let desk = Desk::with_models();
    let messages =
        desk.run("train posts.csv --label-column area --recipe premise --base tiny --epochs 1 -o model").1;
    desk.run(&format!("mine posts.csv --claim CLAIM {MODELS} -o out"));
    let copies = lines(&desk.read("out/posts.jsonl")).iter().filter(|row| row["flag"] == "copy").count();
    assert!(copies > 5 && messages.contains(&format!("copies: {copies};")), "{messages}");
    assert!(desk.read("out/report.html").contains("Telling words"));
}
