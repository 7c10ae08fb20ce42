//! What released versions saved still opens, whole. `tests/released/make.sh` saved it.

use super::*;

fn desk() -> Desk {
    let desk = Desk::new();
    copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/0.1.0"), desk.0.path());
    desk
}

#[test]
fn models_give_the_same_scores() {
    let desk = desk();
    for model in ["roles", "forest", "encoder"] {
        let now = desk.records(&format!("classify posts.csv --model {model} --precision f32"));
        for (then, now) in lines(&desk.read(&format!("{model}.jsonl"))).iter().zip(now) {
            let is_same = |(label, score): (&String, &Value)| {
                (score.as_f64().unwrap() - now["scores"][label].as_f64().unwrap()).abs() < 1e-4
            };
            assert!(then["scores"].as_object().unwrap().iter().all(is_same), "{model}: {then} {now}");
        }
    }
}

#[test]
fn a_mined_folder_takes_labels_and_keeps_every_field() {
    let desk = desk();
    let (rows, summary) = (lines(&desk.read("mined/posts.jsonl")), desk.json("mined/summary.json"));
    desk.write("one.csv", "id,label\n1,for\n");
    // The second import reads what the first wrote.
    for _ in 0..2 {
        desk.run("label mined --import one.csv");
        for (then, now) in rows.iter().zip(lines(&desk.read("mined/posts.jsonl"))) {
            let kept = |(name, value): (&String, &Value)| {
                now[if name == "flag" { "input_flag" } else { name }] == *value
            };
            assert!(then.as_object().unwrap().iter().all(kept), "{then} {now}");
        }
        for path in
            ["/claims/0/for/posts", "/claims/0/against/reasons/0/reason", "/claims/0/by", "/roles", "/models"]
        {
            assert_eq!(desk.json("mined/summary.json").pointer(path), summary.pointer(path), "{path}");
        }
    }
    desk.run("label mined --use-model 0");
    assert_eq!(desk.json("mined/summary.json")["claims"][0]["neither"], summary["claims"][0]["neither"]);
}
