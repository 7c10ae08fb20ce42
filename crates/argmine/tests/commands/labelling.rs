//! Labels in a mined folder: the two queues, corrected shares, and teaching.

use std::collections::HashSet;

use super::*;

const MINE: &str =
    "mine labels.csv --claim CLAIM --model stance --role-model roles --reason-model tiny -o out";

fn mined() -> Desk {
    let desk = Desk::with_models();
    desk.run(MINE);
    desk
}

/// A stance that the folder's first model knows nothing of.
fn truth(text: &str) -> &'static str {
    let has = |word| text.to_lowercase().split(' ').any(|own| own == word);
    if has("the") {
        "for"
    } else if has("to") {
        "against"
    } else {
        "neither"
    }
}

/// Labels the next posts of a queue, and gives their rows.
fn label(desk: &Desk, queue: &str, count: usize) -> Vec<Value> {
    let mut rows = desk.records(&format!("label out --next {queue} --count {count}"));
    rows.iter_mut().for_each(|row| row["label"] = truth(row["text"].as_str().unwrap()).into());
    import(desk, &rows);
    rows
}

fn import(desk: &Desk, rows: &[Value]) -> Value {
    desk.write("filled.jsonl", rows.iter().map(|row| format!("{row}\n")).collect::<String>());
    desk.records("label out --import filled.jsonl").remove(0)
}

#[test]
fn an_audit_corrects_the_shares_and_outlives_mining_again() {
    let desk = mined();
    assert!(desk.read("out/report.html").contains("Uncorrected") && !desk.path("out/labels.sqlite").exists());
    label(&desk, "audit", 200);
    let corrected = desk.json("out/summary.json")["claims"][0]["corrected"].take();
    let rows = lines(&desk.read("out/posts.jsonl"));
    let share = rows.iter().filter(|row| truth(row["text"].as_str().unwrap()) == "for").count() as f64
        / rows.len() as f64;
    assert!(
        (corrected["for"]["low"].as_f64().unwrap()..corrected["for"]["high"].as_f64().unwrap())
            .contains(&share)
    );
    assert!(desk.read("out/report.html").contains("more labels would narrow"));
    // The same posts in another order have other ids.
    let table = desk.read("labels.csv");
    desk.write(
        "labels.csv",
        table
            .lines()
            .take(1)
            .chain(table.lines().skip(1).collect::<Vec<_>>().into_iter().rev())
            .collect::<Vec<_>>()
            .join("\n"),
    );
    desk.run(MINE);
    let again = desk.json("out/summary.json")["claims"][0]["corrected"].take();
    assert!(
        again["labels"] == corrected["labels"]
            && (again["for"]["low"].as_f64().unwrap() - corrected["for"]["low"].as_f64().unwrap()).abs()
                < 1e-9
    );
}

#[test]
fn only_an_unbroken_run_of_people_s_labels_audits() {
    let desk = mined();
    let mut rows = desk.records("label out --next audit --count 80");
    rows.iter_mut()
        .enumerate()
        .for_each(|(place, row)| row["label"] = if place == 10 { "" } else { "for" }.into());
    let status = import(&desk, &rows);
    assert!(status["audited"] == 10 && status["not_counted"] == 69 && status["corrected"].is_null());
    desk.write(
        "model.jsonl",
        json!({ "id": rows[10]["id"], "label": "for", "queue": "audit", "source": "model" }).to_string(),
    );
    desk.refuses("label out --import model.jsonl", "a model's label cannot audit");
    desk.write("bad.csv", "id,label\n1,for\n2,maybe\n");
    desk.refuses("label out --import bad.csv", "bad.csv, line 3: the label `maybe`");
    assert_eq!(desk.records("label out --export").len(), 79);
}

#[test]
fn the_queues_never_mix_and_teaching_keeps_both_models() {
    let desk = mined();
    let texts = |rows: Vec<Value>| rows.into_iter().map(|mut row| row["text"].take()).collect::<HashSet<_>>();
    assert!(
        texts(desk.records("label out --next audit --count 9999"))
            .is_disjoint(&texts(desk.records("label out --next teach --count 9999")))
    );
    desk.refuses("label out --retrain", "teaching needs 20");
    let first = desk.read("out/posts.jsonl");
    label(&desk, "audit", 100);
    label(&desk, "teach", 500);
    let width = |summary: &Value| {
        ["high", "low"].map(|end| summary["claims"][0]["corrected"]["for"][end].as_f64().unwrap())
    };
    let [high, low] = width(&desk.json("out/summary.json"));
    desk.run("label out --retrain");
    let summary = desk.json("out/summary.json");
    let tested = &summary["models"]["stance"]["tested"];
    assert!(
        tested["taught"] == 500
            && tested["macro_f1"].as_f64().unwrap() > 0.2 + tested["previous_macro_f1"].as_f64().unwrap(),
        "{tested}"
    );
    assert!(width(&summary)[0] - width(&summary)[1] < high - low);
    assert!(
        [MINE, &MINE.replace("--model stance ", "")]
            .iter()
            .all(|line| desk.run(line).1.contains("by model 1"))
    );
    assert!(
        desk.run("label out --retrain").1.contains("taught before")
            && !desk.read("out/models/1/argmine.json").contains("/stance")
    );
    desk.run("label out --use-model 0");
    assert_eq!(desk.read("out/posts.jsonl"), first);
    desk.run("label out --use-model 1");
    assert_eq!(desk.json("out/summary.json")["claims"], summary["claims"]);
}

#[test]
fn labels_go_out_and_come_back_whole() {
    let desk = Desk::with_models();
    let posts: String = (0..90).map(|post| format!("\"=SUM({post}), said\n@ann\"\n")).collect();
    desk.write("labels.csv", format!("text\n{posts}"));
    desk.run(MINE);
    let mut rows = label(&desk, "audit", 20);
    rows.iter_mut().for_each(|row| row["annotator"] = "=second".into());
    import(&desk, &rows);
    let labels = desk.records("label out --export");
    desk.write("export.csv", desk.run("label out --export --format csv").0);
    assert_eq!(desk.records("agree export.csv")[0]["decisions"], 40);
    fs::remove_file(desk.path("out/labels.sqlite")).unwrap();
    assert!(
        desk.run("label out --import export.csv").1.contains("New labels: 40")
            && desk.run("label out --import export.csv").1.contains("New labels: 0")
    );
    assert_eq!(desk.records("label out --export"), labels);
}

#[test]
fn a_sheet_comes_back_from_a_spreadsheet_that_misread_it() {
    let desk = Desk::with_models();
    let posts: String = (0..120u64)
        .map(|post| format!("{},it’s post {post} 😢 for @ann{post}\n", 1_400_000_000_000_000_000 + post))
        .collect();
    desk.write("labels.csv", format!("id,text\n{posts}"));
    desk.run(MINE);
    let sheet = desk.run("label out --next audit --format csv").0;
    assert!(sheet.starts_with('\u{feff}') && !sheet.contains("@ann"));
    let rounded = |line: &str| {
        format!(
            "1.4E+18,{}\n",
            line.split_once(',')
                .unwrap()
                .1
                .replacen(",,", ",for,", 1)
                .replace('’', "â€™")
                .replace('😢', "??")
        )
    };
    desk.write(
        "back.csv",
        sheet
            .lines()
            .take(1)
            .map(|header| format!("{header}\n"))
            .chain(sheet.lines().skip(1).map(rounded))
            .collect::<String>(),
    );
    assert_eq!(desk.records("label out --import back.csv")[0]["audited"], 40);
}

#[test]
fn labels_that_stop_counting_are_reported_and_can_be_carried_over() {
    let desk = mined();
    label(&desk, "audit", 40);
    let mine = |claim| desk.run(&MINE.replace("CLAIM", claim)).1;
    assert!(mine("Ban").contains("which is not among the claims now: 40"));
    assert_eq!(desk.records("label out --carry-over CLAIM")[0]["audited"], 40);
    let more = fs::read_to_string(Path::new(ROOT).join("data/invented/science.csv")).unwrap();
    desk.write("labels.csv", desk.read("labels.csv") + more.split_once('\n').unwrap().1);
    assert!(mine("ban.").contains("posts missing before them"));
    assert!(label(&desk, "audit", 100).len() == 100 && desk.records("label out")[0]["audited"] == 140);
}
