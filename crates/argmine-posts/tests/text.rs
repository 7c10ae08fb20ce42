//! Normalising, masking, hashtags, claims, languages and copies. All the posts here are invented.

use argmine_posts::{Form, claim, copies, hashtags, language, mask_people};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn bertweet(text: &str) -> String {
    Form::Bertweet.apply(text, None).text
}

#[test]
fn bertweet_s_form_is_python_s_and_is_stable() {
    let cases: Vec<[String; 2]> = serde_json::from_str(include_str!("golden/bertweet.json")).unwrap();
    for [raw, expected] in cases {
        assert_eq!(bertweet(&raw), expected);
        assert_eq!(bertweet(&expected), expected);
    }
    assert_eq!(bertweet("missed the bus 😢"), bertweet("missed the bus :crying_face:"));
    assert_eq!(bertweet("@ann@example.social and @bob.bsky.social :dog_face:"), "@USER and @USER :dog_face:");
    assert_eq!(
        bertweet(&format!("ferry map https://example.org/x{}", "!".repeat(60))),
        "ferry map HTTPURL ! ! !"
    );
}

#[test]
fn the_social_form() {
    let text = "RT @x: @ann @JaneDoe can’t &amp; won’t #SaveTheNHS 👍🏽 https://example.org/a.";
    assert_eq!(Form::Social.apply(text, None).text, "@USER can't & won't #Save The NHS :thumbs up: HTTPURL.");
    let named = Form::Social.apply(text, Some("Jane Doe should be mayor."));
    assert!(named.text.starts_with("@USER @Jane Doe can't"));
    let at = named.text.find("HTTPURL").unwrap();
    assert_eq!(&text[named.origin(at..at + 7)], "https://example.org/a");
}

#[test]
fn people_and_links_are_masked() {
    let text = "@ann.bsky.social,@bob@example.social u/cy dee@example.org see Example.DE or HTTPS://t.co/a. Fine.So 3.5/10";
    assert_eq!(mask_people(text), "@user,@user @user [e-mail] see [link] or [link]. Fine.So 3.5/10");
}

#[test]
fn hashtags_are_found_and_split() {
    assert_eq!(
        hashtags::find("#One, #2 &#x27; https://example.org/#no #Två").collect::<Vec<_>>(),
        ["One", "Två"]
    );
    for words in ["Wear A Mask", "Fight For 15", "Save NHS Jobs", "Ban SUVs", "bancars"] {
        assert_eq!(hashtags::split(&words.replace(' ', "")).join(" "), words);
    }
}

#[test]
fn a_negation_is_taken_from_the_main_clause_only() {
    let negated = [
        ("people shouldn’t wear masks", "People should wear masks."),
        ("Climate change is not a threat.", "Climate change is a threat."),
        ("Masks don't work.", "Masks work."),
        ("God does not exist.", "God exists."),
        ("Nobody should be forced to vote.", "People should be forced to vote."),
        ("It is not true that tax is theft.", "Tax is theft."),
        ("People who do not vote should not complain.", "People who do not vote should complain."),
    ];
    for (claim, affirmed) in negated {
        assert_eq!(claim::affirm(claim), (affirmed.into(), true));
        assert_eq!(claim::affirm(affirmed), (affirmed.into(), false));
    }
    for claim in [
        "Shops will close if people cannot park.",
        "Cars are not only loud.",
        "Masks do not work and vaccines do not work.",
        "Cars should not be banned, they should be taxed.",
        "We should fine those who don't pay.",
    ] {
        assert_eq!(claim::affirm(claim), (claim.into(), false));
    }
}

#[test]
fn only_plainly_foreign_posts_are_set_apart() {
    for text in [
        "Los coches no deberían circular por el centro de la ciudad",
        "車は禁止すべきだ",
        "Die Innenstadt sollte endlich autofrei werden, finde ich",
    ] {
        assert!(language::is_foreign(text, None), "{text}");
    }
    for text in [
        "Ban cars now",
        "lol",
        "😢",
        "Masks save lives #COVID19",
        "Council approves pedestrian zone despite protests",
    ] {
        assert!(!language::is_foreign(text, None), "{text}");
    }
}

#[test]
fn near_copies_form_families() {
    let texts = [
        "I urge the council to reject this plan because it will ruin our shops",
        "Buses will be quicker once the high street is closed to private cars",
        "@ann I urge the council to reject this plan because it will ruin our town! https://example.org",
        "Ban cars",
        "ban cars!!",
        "Ban vans",
    ];
    assert_eq!(copies::families(&texts), [0, 1, 0, 3, 3, 5]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn alignment_holds(text in r"(\PC|[ :@#&;'’…!.]|&amp;|n't |http://a\.b/|RT @a|#BanCars|:dog_face:|😢|\n| qq ){0,30}") {
        for form in [Form::Raw, Form::Social, Form::Bertweet] {
            let (normalised, mut reached) = (form.apply(&text, Some("Ban cars.")), 0);
            for (at, letter) in normalised.text.char_indices() {
                let origin = normalised.origin(at..at + letter.len_utf8());
                prop_assert!(text.get(origin.clone()).is_some());
                if letter != ' ' {
                    prop_assert!(origin.start >= reached && !origin.is_empty());
                    reached = origin.start;
                }
            }
            for (at, _) in normalised.text.match_indices(" qq ") {
                prop_assert!(text[normalised.origin(at + 1..at + 3)].contains("qq"));
            }
        }
        prop_assert!(claim::affirm(&text).0.ends_with('.'));
    }
}

#[test]
fn each_filter_catches_its_own_kind() {
    use argmine_posts::filters::{Filter::*, catch};
    let cases = [
        ("Routine care should not exist just for the rich, I think #StandWithPP", None),
        ("routine care should not exist just for the rich I think! #standwithpp @ann", Some(Copy)),
        ("Read this report on the new clinic ➡️ ★ https://a.example/x", Some(DecoratedLink)),
        ("Read this report: it's \"good\" &amp; short, really! https://a.example/x", None),
        ("Now and forever!!!", Some(Short)),
        ("@ann @bob paid staffers then? #defundpp", Some(MostlyTags)),
    ];
    assert_eq!(catch(&cases.map(|(text, _)| (text, None))), cases.map(|(_, filter)| filter));
    let posts: Vec<_> =
        (0..30).map(|post| (format!("this is post number {post}"), post.min(20).to_string())).collect();
    let caught = catch(&posts.iter().map(|(text, author)| (&**text, Some(&**author))).collect::<Vec<_>>());
    assert_eq!(caught, [vec![None; 20], vec![Some(ProlificAuthor); 10]].concat());
}
