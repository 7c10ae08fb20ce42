//! `mine` on enough posts to screen them, against the model's own answers.

use std::collections::HashSet;

use super::*;

const POSTS: usize = 11_000;

/// Distinct posts of random words, one in `sided` of which is for or against. One in twenty of those says so by
/// a word that is too rare to be learnt from a sample.
fn invented(sided: usize) -> Vec<Value> {
    let post = |post: usize| {
        let word = |place: usize| {
            format!("w{}", (post * (2 * place + 1) + post / 89 * place * place + post / 7919) % 89)
        };
        let words = (0..6).map(word).collect::<Vec<_>>().join(" ");
        let (label, sign) = match (post % sided, post / sided) {
            (1.., _) => ("neither", format!("weather{}", post % 7)),
            (_, number) if number % 20 == 0 => {
                ("for", format!("weather0 rare{number} rare{number} rare{number}"))
            }
            (_, number) if number % 2 == 0 => ("for", "ban".into()),
            _ => ("against", "drive".into()),
        };
        json!({ "text": format!("{words} {sign} n{post}"), "label": label })
    };
    (0..POSTS).map(post).collect()
}

/// A desk with the posts, and a model of stance that knows them by heart and is no mere baseline.
fn desk(posts: &[Value]) -> Desk {
    let desk = Desk::with_models();
    desk.write("many.jsonl", posts.iter().map(|post| format!("{post}\n")).collect::<String>());
    desk.run("train many.jsonl --recipe svm+hold_out=0.0 --claim CLAIM -o member");
    copy(&desk.path("member"), &desk.path("twin"));
    desk.run("ensemble member twin -o pair");
    desk
}

fn mine(desk: &Desk, flags: &str) -> Vec<Value> {
    desk.run(&format!("mine many.jsonl --claim CLAIM --all-languages --model pair --role-model roles --reason-model tiny {flags}"));
    lines(&desk.read(&format!("{}/posts.jsonl", flags.rsplit(' ').next().unwrap())))
}

#[test]
fn screening_spares_the_model_and_moves_no_share_by_a_point() {
    let mut posts = invented(5);
    let shared: Vec<_> = posts.iter().step_by(100).take(40).cloned().collect();
    posts.extend(shared.clone());
    let desk = desk(&posts);
    let (screened, full) = (mine(&desk, "-o screened"), mine(&desk, "--no-screen -o full"));
    let count =
        |rows: &[Value], field: &str, value: Value| rows.iter().filter(|row| row[field] == value).count();
    let dismissed = count(&screened, "screened", json!(true));
    assert!(dismissed > POSTS / 3 && count(&full, "screened", json!(true)) == 0, "{dismissed}");
    assert_eq!(desk.json("screened/summary.json")["claims"][0]["screened"]["posts"], dismissed);
    assert!(desk.read("screened/report.html").contains("screened out"));

    let shared: HashSet<_> = shared.iter().map(|post| &post["text"]).collect();
    for (row, full) in screened.iter().zip(&full) {
        match row["screened"] == true {
            true => assert!(row["stance"] == "neither" && !shared.contains(&row["text"])),
            false => assert_eq!(row["score_for"], full["score_for"]),
        }
    }
    let moved = count(&screened, "stance", json!("neither")) - count(&full, "stance", json!("neither"));
    assert!(moved < POSTS / 100, "{moved}");

    let reopened = argmine::Debate::open(&desk.path("screened")).unwrap();
    assert_eq!(reopened.rows().map(Value::Object).filter(|row| row["screened"] == true).count(), dismissed);
    assert!(mine(&desk, "-o screened") == screened, "a second run differs");
    // Answers that are at hand are never passed over.
    desk.write("many.jsonl", desk.read("many.jsonl") + "{\"text\": \"w1 w2 w3 weather1\"}\n");
    let stances =
        |rows: &[Value]| rows[..full.len()].iter().map(|row| row["score_for"].clone()).collect::<Vec<_>>();
    assert_eq!(stances(&mine(&desk, "-o full")), stances(&full));
}

#[test]
fn a_debate_too_small_to_learn_is_not_screened() {
    let rows = mine(&desk(&invented(200)), "-o out");
    assert!(rows.iter().all(|row| row["screened"] == false));
    assert!(rows.iter().any(|row| row["stance"] == "against"));
}

#[test]
fn a_small_side_whose_words_cannot_be_learnt_is_not_lost() {
    let mut posts = invented(5);
    for (number, post) in posts.iter_mut().enumerate() {
        let text = post["text"].as_str().unwrap().to_owned();
        if number % 200 == 1 {
            *post = json!({ "text": text + &format!(" odd{number}").repeat(6), "label": "against" });
        } else if post["label"] != "neither" {
            *post = json!({ "text": text + " ban", "label": "for" });
        }
    }
    let desk = desk(&posts);
    let against = |flags| mine(&desk, flags).iter().filter(|row| row["stance"] == "against").count();
    let (kept, all) = (against("-o out"), against("--no-screen -o out"));
    assert!(all >= 30 && kept * 10 >= all * 7, "{kept} of {all}");
}
