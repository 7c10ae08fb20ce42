//! Discovering claim-hashtags. All the posts here are invented.

use argmine_debate::claims::{discover, hashtags};
use argmine_posts::Post;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn claim(tag: &str) -> Option<String> {
    hashtags(&[tag]).remove(0).claim
}

#[test]
fn propositions_become_sentences_and_topics_do_not() {
    let sentences = [
        ("#ScrapTheFee", "We should scrap the fee."),
        ("#bancars", "We should ban cars."),
        ("#FightFor15", "We should fight for 15."),
        ("#DefundPP", "We should defund PP."),
        ("#SAVETHENHS", "We should save the NHS."),
        ("#DontRaiseMyTaxes", "We should not raise our taxes."),
        ("#keep_schools_open", "We should keep schools open."),
        ("#No2Fracking", "We should reject fracking."),
        ("#ReOpenAmerica", "We should reopen America."),
    ];
    for (tag, sentence) in sentences {
        assert_eq!(claim(tag).as_deref(), Some(sentence));
    }
    for tag in [
        "#TravelTuesday",
        "#FreeAgency",
        "#freeagency",
        "#FightNight",
        "#banana",
        "#SaveTheDate",
        "#stop",
        "#日本",
    ] {
        assert_eq!(claim(tag), None, "{tag}");
    }
}

#[test]
fn spellings_merge_and_the_posts_teach_their_own_names() {
    let found = hashtags(&["#banxorvale", "a #BanXorvale", "b #BAN_XORVALE", "c #banxorvale"]);
    assert_eq!((found.len(), found[0].posts, &*found[0].hashtag), (1, 4, "#BanXorvale"));
    let found = hashtags(&["we live near Anditon", "so is Anditon shut", "go to Anditon #saveanditon"]);
    assert_eq!(found[0].claim.as_deref(), Some("We should save Anditon."));
}

#[test]
fn opposing_tags_are_paired() {
    let found = hashtags(&[
        "#StandWithPP #DefundPlannedParenthood #KeepSchoolsOpen #CloseTheSchools #BanCars #StopCars #StopBusCuts #SupportTaxCuts",
    ]);
    let opposite = |tag: &str| found.iter().find(|own| own.hashtag == tag).unwrap().opposite.as_deref();
    assert_eq!(
        ["#StandWithPP", "#CloseTheSchools", "#BanCars", "#StopBusCuts"].map(opposite),
        [Some("#DefundPlannedParenthood"), Some("#KeepSchoolsOpen"), None, None]
    );
}

#[test]
fn one_busy_author_makes_neither_a_top_tag_nor_a_trend() {
    let post = |day: i64| {
        let (tag, author) = match day {
            _ if day % 2 == 0 && day >= 30 => ("#BanCars", 0),
            50.. => ("#ScrapTheFee", day),
            _ => ("#Weather", day),
        };
        let time = jiff::Timestamp::from_second(86_400 * day).ok();
        Post { text: format!("day {day} {tag}"), author: Some(author.to_string()), time, ..Post::default() }
    };
    let found = discover(&(0..60).map(post).collect::<Vec<_>>());
    let [_, fee, cars] = &found[..] else { panic!("{found:?}") };
    assert_eq!([(fee.posts, fee.authors), (cars.posts, cars.authors)], [(5, Some(5)), (15, Some(1))]);
    assert!(fee.trend > Some(3.0) && cars.trend < Some(1.0));
}

#[test]
fn most_of_the_model_labelled_test_tags_are_read_rightly_in_lower_case() {
    let table =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../data/hashtags.csv")).unwrap();
    let rows = table.lines().map(|line| line.split(',').collect::<Vec<_>>());
    let (mut tags, mut split, mut counts) = (0.0, 0.0, [[0.0; 2]; 2]);
    for row in rows.filter(|row| row[4] == "test") {
        let found = hashtags(&[&format!("#{}", row[1].replace(' ', ""))]).remove(0);
        (tags, split) = (tags + 1.0, split + f64::from(found.words == row[1]));
        counts[usize::from(row[2] == "true")][usize::from(found.is_claim)] += 1.0;
    }
    let [[_, wrong], [missed, right]] = counts;
    let (split, precision, recall) = (split / tags, right / (right + wrong), right / (right + missed));
    println!(
        "Of {tags} tags, split exactly: {split:.3}. Claims: precision {precision:.3}, recall {recall:.3}."
    );
    assert!(split > 0.9 && precision > 0.85 && recall > 0.75);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_words_spell_the_tag(tag in "[a-z]{1,40}|(Ban|No|Not|Re|Vote|Out|Must|Go|Dont|The|4|2|é|İ|_|[a-zA-Z]){0,8}x") {
        let found = hashtags(&[&format!("#{tag}")]).remove(0);
        prop_assert_eq!(found.words.replace(' ', ""), tag.replace('_', "").to_lowercase());
    }
}
