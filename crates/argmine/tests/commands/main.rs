//! The commands, run as a user runs them, offline: with baselines and a tiny encoder for models.

mod labelling;
mod papers;
mod released;
mod screening;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const MODELS: &str = "--model stance --role-model roles --reason-model tiny";
const CLAIM: &str = "Cars should be banned.";

/// A folder with the example posts, invented labelled posts, and a tiny encoder.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        fs::copy(Path::new(ROOT).join("examples/posts.csv"), desk.path("posts.csv")).unwrap();
        fs::copy(Path::new(ROOT).join("data/invented/policies.csv"), desk.path("labels.csv")).unwrap();
        copy(&Path::new(ROOT).join("crates/argmine-encoder/tests/golden/bert"), &desk.path("tiny"));
        desk
    }

    fn with_models() -> Self {
        let desk = Self::new();
        desk.run("train labels.csv --recipe logistic --label-column stance -o stance");
        desk.run(
            "train labels.csv --recipe logistic --label-column role --no-claim --class-weights -o roles",
        );
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs a command, in which the word CLAIM stands for the claim. Gives its output and its messages.
    fn attempt(&self, line: &str) -> (bool, String, String) {
        let arguments = line.split(' ').map(|word| if word == "CLAIM" { CLAIM } else { word });
        let mut command = Command::new(env!("CARGO_BIN_EXE_argmine"));
        let output = command
            .args(arguments)
            .current_dir(&self.0)
            .env("HF_HUB_OFFLINE", "1")
            .env("HF_HUB_CACHE", self.path("hub"))
            .output()
            .unwrap();
        (
            output.status.success(),
            String::from_utf8(output.stdout).unwrap(),
            String::from_utf8(output.stderr).unwrap(),
        )
    }

    fn run(&self, line: &str) -> (String, String) {
        let (succeeded, output, messages) = self.attempt(line);
        assert!(succeeded, "{line}: {messages}");
        (output, messages)
    }

    fn records(&self, line: &str) -> Vec<Value> {
        lines(&self.run(line).0)
    }

    fn refuses(&self, line: &str, cause: &str) {
        let (succeeded, _, messages) = self.attempt(line);
        assert!(
            !succeeded && messages.contains(cause) && !messages.contains("panicked"),
            "{line}: {messages}"
        );
    }
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy(&entry.path(), &to.join(entry.file_name())),
            false => drop(fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}

fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn posts<'a>(tallies: impl IntoIterator<Item = &'a Value>) -> u64 {
    tallies.into_iter().map(|tally| tally["posts"].as_u64().unwrap()).sum()
}

#[test]
fn every_count_adds_up_to_the_posts_read() {
    let desk = Desk::with_models();
    desk.run(&format!("mine posts.csv --claim CLAIM --by area {MODELS} -o out"));
    let (summary, rows): (Value, _) =
        (serde_json::from_str(&desk.read("out/summary.json")).unwrap(), lines(&desk.read("out/posts.jsonl")));
    let (read, claim) = (&summary["posts"], &summary["claims"][0]);
    let analysed = posts([&read["analysed"]]);
    assert_eq!(
        [rows.len() as u64, posts([&read["empty"]]), posts([&read["not_english"]]), analysed],
        [240, 1, 4, 235]
    );
    assert!(
        read["analysed"]["distinct_texts"].as_u64().unwrap() < analysed
            && rows[1]["copy_of"] == "1"
            && rows[0]["area"] == "north"
    );
    assert_eq!(posts(summary["roles"].as_array().unwrap()), analysed);
    assert_eq!(posts([&claim["for"], &claim["against"], &claim["neither"]]), analysed);
    for slices in [&claim["trend"], &claim["by"]] {
        assert_eq!(
            posts(
                slices["slices"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .flat_map(|slice| slice["parts"].as_array().unwrap())
            ),
            analysed
        );
    }
    assert!(summary["campaigns"]["posts"].as_u64().unwrap() >= 5);
    for name in ["for", "against"] {
        let (side, reasons) = (&claim[name], claim[name]["reasons"].as_array().unwrap());
        assert_eq!(posts([side]), rows.iter().filter(|row| row["stance"] == name).count() as u64);
        assert_eq!(posts(reasons.iter().chain([&side["ungrouped"], &side["without_reason"]])), posts([side]));
        assert!(!reasons.is_empty());
    }
    for reason in rows.iter().filter_map(|row| row["reason"].as_str()) {
        assert!(
            rows.iter().any(|row| row["reason"] == reason && row["text"].as_str().unwrap().contains(reason)),
            "{reason}"
        );
    }
}

#[test]
fn another_run_reuses_the_work_and_gives_the_same_files() {
    let desk = Desk::with_models();
    let files = |folder: &str| {
        ["report.html", "summary.json", "posts.jsonl", "posts.csv"]
            .map(|file| desk.read(&format!("{folder}/{file}")))
    };
    desk.run(&format!("mine posts.csv --claim CLAIM {MODELS} -o first --threads 1"));
    desk.run(&format!("mine posts.csv {MODELS} -o second"));
    assert!(desk.read("second/report.html").contains("We should ban cars downtown."));
    assert!(
        desk.run(&format!("mine posts.csv --claim CLAIM {MODELS} -o second"))
            .1
            .contains("Roles: 0 texts to do")
    );
    assert_eq!(files("first"), files("second"));
    // As if the run had been killed while it wrote each of its caches.
    for cache in desk.path("second/.argmine/work").read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let bytes = fs::read(&cache).unwrap();
        fs::write(cache, &bytes[..bytes.len() / 2 + 7]).unwrap();
    }
    desk.run(&format!("mine posts.csv --claim CLAIM {MODELS} -o second"));
    assert_eq!(files("first"), files("second"));
}

#[test]
fn posts_stay_text_and_people_stay_out_of_the_report() {
    let desk = Desk::with_models();
    let text = "=1+1 <script>alert(1)</script> ask @secret_handle at https://secret.example.org";
    fs::write(
        desk.path("odd.csv"),
        format!("text,author,<b>,role\n{text},secret_author,@cell,mine\n{},x,y,z\n", "rain ".repeat(300)),
    )
    .unwrap();
    let (_, messages) = desk.run(
        "mine odd.csv --by <b> --claim CLAIM --model tiny --role-model roles --reason-model tiny -o out",
    );
    assert!(messages.contains("limit: 1."), "{messages}");
    let report = desk.read("out/report.html");
    assert!(
        report.contains("&lt;script&gt;")
            && !report.contains("<script")
            && !(report + &desk.read("out/summary.json")).contains("secret")
    );
    assert!(
        desk.read("out/posts.csv").contains(&format!(",'{text},"))
            && desk.read("out/posts.csv").contains(",'@cell,")
    );
    let row = &lines(&desk.read("out/posts.jsonl"))[0];
    assert!(row["text"] == text && row["input_role"] == "mine");
    desk.run(&format!("mine odd.csv --show-people {MODELS} -o out"));
    assert!(
        desk.read("out/report.html").contains("secret_author")
            && desk.read("out/report.html").contains("there are no sides")
    );
}

#[test]
fn nobody_else_s_files_are_overwritten() {
    let desk = Desk::with_models();
    desk.refuses(&format!("mine posts.csv {MODELS} -o ."), "posts.csv: exists, and argmine did not write it");
    desk.refuses(&format!("mine posts.csv {MODELS} -o roles"), "argmine train");
    desk.run(&format!("mine posts.csv {MODELS} -o out"));
    fs::write(desk.path("out/posts.csv"), "my notes").unwrap();
    desk.refuses(&format!("mine posts.csv {MODELS} -o out"), "was changed since");
    assert_eq!(desk.read("out/posts.csv"), "my notes");
}

#[test]
fn bad_input_says_what_to_do_and_leaves_nothing() {
    let desk = Desk::new();
    desk.refuses("mine absent.csv -o out", "absent.csv: there is no such file");
    desk.refuses("mine posts.csv --text-column words -o out", "`id`, `time`, `author`, `area`, `text`");
    desk.refuses("mine posts.csv --by region -o out", "the other columns are `area`");
    desk.refuses("mine posts.csv --by author -o out", "--show-people");
    desk.refuses("mine posts.csv -o out", "HF_HUB_OFFLINE");
    desk.refuses("mine posts.csv --role-model tiny -o out", "must be reason, statement");
    desk.refuses("train posts.csv -o out", "--label-column");
    desk.refuses("train labels.csv --epochs 0 -o out", "epochs must be");
    desk.refuses("train labels.csv --recipe magic -o out", "one of fine-tune");
    assert!(!desk.path("out").exists());
    fs::write(desk.path("tiny/argmine.json"), r#"{"format": 99}"#).unwrap();
    desk.refuses("classify posts.csv --model tiny", "upgrade argmine");
}

#[test]
fn the_streaming_commands_give_a_record_for_each_post() {
    let desk = Desk::with_models();
    let stances = desk.records("classify posts.csv --claim CLAIM --model stance --role-model roles");
    assert!(stances.iter().any(|row| row["gives_reason"] == true));
    assert!(stances.iter().all(|row| row["label"] != "neither" || row["gives_reason"] == false));
    assert_eq!((stances.len(), stances.iter().filter(|row| row["label"].is_null()).count()), (240, 1));
    desk.refuses("classify posts.csv --model stance --role-model roles", "give --claim");
    assert_eq!(desk.records("embed posts.csv --model tiny")[0]["embedding"].as_array().unwrap().len(), 16);
    let claims = desk.records("claims posts.csv");
    assert!(
        claims.iter().any(|tag| tag["words"] == "keep our streets open")
            && claims.len() < desk.records("claims posts.csv --all").len()
    );
    fs::write(desk.path("list.txt"), "Shops will close\nThe air is making children ill\n").unwrap();
    assert_eq!(
        desk.records("reasons list.txt --match list.txt --model tiny")[1]["reason"],
        "The air is making children ill"
    );
    assert_eq!(desk.records("reasons posts.csv --model tiny").len(), 240);
    assert!(
        desk.run("read posts.csv --format csv")
            .0
            .starts_with("id,text,author,time,reply_to,repost,language,area\n1,")
    );
    assert!(desk.run("read posts.csv --format table").0.starts_with("id "));
}

#[test]
fn a_model_and_the_file_of_its_predictions_score_the_same() {
    let desk = Desk::with_models();
    fs::write(desk.path("given.jsonl"), desk.run("classify labels.csv --model roles").0).unwrap();
    let results = desk
        .records("evaluate labels.csv --label-column role --predictions given.jsonl --model roles -o scores");
    assert!(results[0]["inference"]["value"].as_f64().unwrap() > 0.6);
    for score in ["macro_f1", "inference", "confusion", "calibration"] {
        assert_eq!(results[0][score], results[1][score]);
    }
    assert!(desk.read("scores/report.html").contains("Calibration"));
    assert_eq!(lines(&desk.read("scores/predictions.jsonl")).len() as u64, 2 * posts([&results[0]]));
    let folds = desk.records("evaluate labels.csv --label-column role --no-claim --recipe majority,length --leave-one-out stance --seeds 2");
    assert_eq!(
        [folds[1]["folds"].as_array().unwrap().len(), folds[1]["seeds"].as_array().unwrap().len()],
        [3, 2]
    );
}

#[test]
fn predictions_stay_with_their_own_rows() {
    let desk = Desk::new();
    fs::write(desk.path("p.csv"), "id,topic,label,prediction\n1,z,a,a\n1,x,,c\n1,y,b,b\n2,z,b,b\n2,y,a,a\n")
        .unwrap();
    assert_eq!(desk.records("evaluate p.csv --leave-one-out topic")[0]["accuracy"]["value"], 1.0);
    // A label that only another entry gives changes nothing for a recipe.
    let odd: String =
        (1..=1300).map(|id| format!("{id},{}\n", if id == 1 { "refused" } else { "none" })).collect();
    fs::write(desk.path("odd.csv"), format!("id,label\n{odd}")).unwrap();
    let line = "evaluate labels.csv --label-column role --no-claim --recipe naive-bayes --folds 2";
    assert_eq!(
        desk.records(line)[0]["macro_f1"],
        desk.records(&format!("{line} --predictions odd.csv"))[1]["macro_f1"]
    );
}

#[test]
fn an_encoder_trains_to_the_same_bytes_on_any_number_of_threads() {
    let desk = Desk::new();
    for (threads, recipe) in [(1, "fine-tune"), (3, "fine-tune"), (2, "embedding")] {
        desk.run(&format!(
            "train labels.csv --base tiny --recipe {recipe} --epochs 1 --threads {threads} -o model{threads}"
        ));
    }
    assert_eq!(desk.read("model1/argmine.json"), desk.read("model3/argmine.json"));
    assert_eq!(
        fs::read(desk.path("model1/model.safetensors")).unwrap(),
        fs::read(desk.path("model3/model.safetensors")).unwrap()
    );
    assert_ne!(
        desk.records("embed posts.csv --model model2")[0],
        desk.records("embed posts.csv --model tiny")[0]
    );
    desk.refuses("classify posts.csv --model model2", "has no head");
}
