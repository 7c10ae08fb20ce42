//! Exports of every source, and files as people save them. All the posts here are invented.

use std::io::Write;
use std::sync::mpsc::channel;

use argmine_posts::{DateOrder, Options, Post, Posts, Totals};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

#[derive(Debug)]
struct Outcome {
    posts: Vec<Post>,
    totals: Totals,
    broken: Vec<String>,
}

fn read_with(name: &str, bytes: impl AsRef<[u8]>, options: &Options) -> Result<Outcome, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    let (sender, broken) = channel();
    let mut reader = Posts::open(&[folder.path().join(name)], options, move |error| {
        sender.send(error.to_string()).unwrap()
    });
    let posts = reader.by_ref().collect::<Result<_, _>>().map_err(|error| error.to_string())?;
    Ok(Outcome { posts, totals: reader.totals().clone(), broken: broken.try_iter().collect() })
}

fn read(name: &str, bytes: impl AsRef<[u8]>) -> Outcome {
    read_with(name, bytes, &Options::default()).unwrap()
}

fn texts(name: &str, bytes: impl AsRef<[u8]>) -> Vec<String> {
    read(name, bytes).posts.into_iter().map(|post| post.text).collect()
}

fn refusal(name: &str, bytes: impl AsRef<[u8]>) -> String {
    read_with(name, bytes, &Options::default()).unwrap_err()
}

/// Each post's fields on one line.
fn lines(name: &str, bytes: impl AsRef<[u8]>) -> Vec<String> {
    let line =
        |post: &Post| post.record().values().map(argmine_posts::cell_text).collect::<Vec<_>>().join("|");
    read(name, bytes).posts.iter().map(line).collect()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn utf16(text: &str) -> Vec<u8> {
    "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}

#[test]
fn every_platform_gives_every_field() {
    let (old, new) = ("Wed Mar 03 07:10:00 +0000 2021", "2021-03-03T07:10:00Z");
    let graphql = json!({"rest_id": "7", "id": 7.0, "core": {"user_results": {"result": {"legacy": {"screen_name": "ann"}}}},
        "legacy": {"full_text": "RT cut…", "created_at": old, "lang": "en", "in_reply_to_status_id_str": "6", "retweeted_status_result":
            {"result": {"legacy": {"full_text": "cut…"}, "note_tweet": {"note_tweet_results": {"result": {"text": "a &amp; b"}}}}}}});
    let v2 = json!({"id": "7", "text": "RT cut…", "author_id": "1", "created_at": new, "lang": "en",
        "referenced_tweets": [{"type": "replied_to", "id": "6"}, {"type": "retweeted", "id": "5"}]});
    let includes = json!({"users": [{"id": "1", "username": "ann"}], "tweets": [{"id": "5", "text": "cut…", "note_tweet": {"text": "a &amp; b"}}]});
    let sources = [
        json!({"id_str": "7", "text": "RT cut…", "user": {"screen_name": "ann"}, "created_at": old, "lang": "en",
            "in_reply_to_status_id_str": "6", "retweeted_status": {"text": "cut…", "extended_tweet": {"full_text": "a &amp; b"}}}),
        json!({"data": [v2], "includes": includes}),
        json!({"data": v2, "includes": includes}),
        json!({"data": graphql}),
        graphql,
        json!({"id": 7, "rawContent": "RT cut…", "user": {"username": "ann"}, "date": "2021-03-03T08:10:00+01:00", "lang": "en",
            "inReplyToTweetId": 6, "retweetedTweet": {"rawContent": "a &amp; b"}}),
        json!({"feed": [{"reason": {"by": {}}, "post": {"uri": "7", "author": {"handle": "ann"},
            "record": {"text": "a & b", "createdAt": new, "langs": ["en"], "reply": {"parent": {"uri": "6"}}}}}]}),
        json!({"ancestors": [], "descendants": [{"id": "7", "content": "", "account": {"acct": "ann"}, "created_at": new,
            "in_reply_to_id": "6", "reblog": {"content": "<p>a &amp; <span>b</span></p>", "language": "en"}}]}),
    ];
    for source in sources {
        assert_eq!(lines("export", source.to_string()), [format!("7|a & b|ann|{new}|6|true|en")], "{source}");
    }
    let comment = json!({"id": "7", "snippet": {"textOriginal": "a & b", "authorDisplayName": "ann", "publishedAt": new, "parentId": "6"}});
    let thread =
        json!({"items": [{"snippet": {"topLevelComment": comment}, "replies": {"comments": [comment]}}]});
    let reddit = json!({"id": "7", "body": "a &amp; b", "author": "ann", "created_utc": "1614755400", "parent_id": "t1_6", "subreddit": "x"});
    assert_eq!(
        lines("export", format!("{thread}\n{reddit}")),
        vec![format!("7|a & b|ann|{new}|6|false|"); 3]
    );
}

#[test]
fn platforms_traps_are_avoided() {
    let facets = json!([{"index": {"byteStart": 3, "byteEnd": 19}, "features": [{"uri": "https://example.org/a/long/path"}]}]);
    let event = |collection| {
        json!({"did": "d", "kind": "commit", "commit": {"operation": "create", "collection": collection, "rkey": "r",
        "record": {"text": "é example.org/a...", "facets": facets}}})
    };
    let stream =
        read("jetstream", format!("{}\n{}", event("app.bsky.feed.like"), event("app.bsky.feed.post")));
    assert_eq!(
        (&*stream.posts[0].id, &*stream.posts[0].text),
        ("at://d/app.bsky.feed.post/r", "é https://example.org/a/long/path")
    );
    assert_eq!(stream.totals.skipped.values().sum::<u64>(), 1);
    let toot =
        json!({"account": {"acct": "a"}, "content": "<p><a>#<span>Ban</span></a> it<br>now</p><p>ok</p>"});
    assert_eq!(texts("toots", toot.to_string()), ["#Ban it\nnow\n\nok"]);
    let submissions = r#"{"title": "Why", "selftext": "[removed]"} {"title": "Why", "selftext": "Because"} {"body": "[deleted]", "subreddit": "x"}"#;
    assert_eq!(
        texts("dump", zstd::encode_all(submissions.as_bytes(), 1).unwrap()),
        ["Why", "Why\n\nBecause", ""]
    );
    assert_eq!(texts("page", r#"{"message": "ok", "data": [{"body": "a"}, {"body": "b"}]}"#), ["a", "b"]);
    assert!(
        refusal("c.jsonl", r#"{"id": "1", "action": "delete", "reason": "protected"}"#)
            .contains("compliance")
    );
}

#[test]
fn tools_tables_are_known() {
    let twarc = "id,conversation_id,referenced_tweets.replied_to.id,referenced_tweets.retweeted.id,author.username,text\n7,1,6,5,ann,a\\nb\n";
    assert_eq!(lines("t.csv", twarc), ["7|a\nb|ann||6|true|"]);
    assert_eq!(
        lines("z.csv", "id;thread_id;body;quote_body;author;is_retweet\n7;7;a, b;c;ann;no\n"),
        ["7|a, b|ann|||false|"]
    );
    let brandwatch = "Report:,Mentions\nBrand:,Town\n\nQuery Id,Resource Id,Date,Snippet,Author,Full Text\n1,7,2021-03-03 07:10:00.0,s,ann,a\n1,8,,,bob,\n";
    assert_eq!(lines("b.csv", brandwatch)[0], "7|a|ann|2021-03-03T07:10:00Z||false|");
    assert!(read("b.csv", brandwatch).totals.notes[0].remark.contains("Brandwatch"));
    let meltwater = utf16("Date\tHeadline\tHit Sentence\tInfluencer\r\n03-Mar-2021 07:10PM\th\té\tann\r\n");
    assert_eq!(lines("m.csv", meltwater), ["1|é|ann|2021-03-03T19:10:00Z||false|"]);
    assert_eq!(
        lines("p.csv", "timestamp,comment-id,author-id,comment-body\n1614755400000,7,0,a\n"),
        ["7|a|0|2021-03-03T07:10:00Z||false|"]
    );
}

#[test]
fn an_x_archive_is_joined_and_its_messages_are_not_read() {
    let files = [
        (
            "tweets",
            json!({"tweet": {"id_str": "7", "full_text": "A long…", "created_at": "Wed Mar 03 07:10:00 +0000 2021"}}),
        ),
        ("tweets-part1", json!({"tweet": {"id_str": "8", "full_text": "Short"}})),
        (
            "note-tweet",
            json!({"noteTweet": {"createdAt": "2021-03-03T07:10:01.000Z", "core": {"text": "A long post"}}}),
        ),
        ("account", json!({"account": {"username": "ann", "accountId": "1"}})),
        ("direct-messages", json!({"text": "private"})),
    ];
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, item) in files {
        zip.start_file(format!("data/{name}.js"), zip::write::SimpleFileOptions::default()).unwrap();
        write!(zip, "window.YTD.x.part0 = [{item:#}]").unwrap();
    }
    assert_eq!(
        lines("a.zip", zip.finish().unwrap().into_inner()),
        ["8|Short|ann|||false|", "7|A long post|ann|2021-03-03T07:10:00Z||false|"]
    );
}

#[test]
fn a_table_reads_the_same_however_it_is_saved() {
    let clean = "id,text,time\n1700000000000000123,\"é, \"\"a\"\"\nb\",2021-03-03 07:10:00\n2,c,\n";
    let expected = ["1700000000000000123|é, \"a\"\nb||2021-03-03T07:10:00Z||false|", "2|c||||false|"];
    let with = |delimiter| clean.replace("é,", "é@").replace(',', delimiter).replace('@', ",");
    let variants = [
        clean.into(),
        with(";").into(),
        with("\t").into(),
        with(", ").into(),
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into(),
        clean.replace('\n', "\r").into(),
        format!("My export,,\n,,\n{clean},,\n\n").into(),
        clean.replace("id,text", " ID ,Text").into(),
        utf16(clean),
        gzip(clean.as_bytes()),
        zstd::encode_all(clean.as_bytes(), 1).unwrap(),
        include_bytes!("golden/table.xlsx").to_vec(),
        include_bytes!("golden/table.parquet").to_vec(),
        gzip(include_bytes!("golden/table.parquet")),
    ];
    for (index, variant) in variants.into_iter().enumerate() {
        assert_eq!(lines("export", variant), expected, "variant {index}");
    }
}

#[test]
fn inputs_that_broke_other_tools() {
    let rounded = read("a.csv", "id,text\n1700000000000000123,a\n1.7E+18,b\n1.7E+18,c\n");
    assert_eq!((rounded.posts.len(), &*rounded.posts[0].id), (3, "1700000000000000123"));
    assert!(rounded.totals.notes[0].remark.contains("spreadsheet rounded"));
    assert_eq!(texts("a", "id,body\n1,\"a; b;\nc \"\"d\"\"\"\n2,e\n"), ["a; b;\nc \"d\"", "e"]);
    assert_eq!(
        texts("a", "text\tlabel\n\"so it begins\tpos\nfine day\tneg\n"),
        ["\"so it begins", "fine day"]
    );
    assert_eq!(
        texts("a", "text\tlabel\n\"so it begins\tpos\nand ends\"\tneg\n"),
        ["\"so it begins", "and ends\""]
    );
    assert_eq!(read("a.csv", "text,label\na,None\n").posts[0].column("label").unwrap(), "None");
    assert_eq!(texts("a", r#"{"id":"4","text":"nice \ud83d", "score": NaN}"#), ["nice \u{fffd}"]);
    let undated = read("a.csv", "text,date\na,the day after\n");
    assert!(undated.posts[0].time.is_none() && undated.totals.notes[0].remark.contains("could not be read"));
}

#[test]
fn plain_lines_are_not_taken_for_a_table_or_for_json() {
    for lines in [
        &["[VIDEO] one, two", "comment", "{so} three"][..],
        &["Yes, ban them", "No, keep them"],
        &["Text!", "more"],
    ] {
        assert_eq!(texts("posts.txt", lines.join("\n")), lines);
    }
}

#[test]
fn data_is_never_taken_for_the_header() {
    for table in [",title,type\n0,a,post\n1,b,comment\n", "words\na\nb\ncomment\nc\n"] {
        assert!(refusal("a.csv", table).contains("--text-column"), "{table}");
    }
    let tables = [
        "date,text,type,\n,a,tweet,\n,b,tweet,\n",
        "Report,Town posts\nid,text\n1,a\n2,b\n",
        "Query:,Text\n\nid,text\n1,a\n2,b\n",
        "My export\ntext\na\nb\n",
        "\"id\"\t\"text\"\n\"1\"\t7\t\"a\"\n\"2\"\t8\t\"b\"\n",
        "ID,Title,Selftext\n1,a,[removed]\n2,b,\n",
        "id_str,text,extended_tweet.full_text\n1,cut…,a\n2,b,\n",
    ];
    for table in tables {
        assert_eq!(texts("a.csv", table), ["a", "b"], "{table}");
    }
    assert_eq!(texts("a.csv", "text\nLike | Comment | Share\n"), ["Like | Comment | Share"]);
    assert_eq!(texts("a.txt", "I agree, fully\nLike, comment, share\nRed, white, blue\n").len(), 3);
    assert!(read("a.csv", "text,label\nsplit\nin two,x\n").totals.notes[0].remark.contains("fewer cells"));
}

#[test]
fn a_folder_s_other_files_do_not_stop_the_reading() {
    let folder = tempfile::tempdir().unwrap();
    let reply = json!({"data": {"children": [{"data": {"body": "c", "subreddit": "x"}}]}});
    let thread = json!({"body": "b", "subreddit": "x", "replies": reply}).to_string();
    for (name, text) in [
        ("README.txt", "about"),
        ("about.json", r#"{"query": "x"}"#),
        ("licence_plates.csv", "text\na\n"),
        ("thread.json", &thread),
    ] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let mut reader = Posts::open(&[folder.path().into()], &Options::default(), drop);
    assert_eq!(reader.by_ref().map(|post| post.unwrap().text).collect::<Vec<_>>(), ["a", "b", "c"]);
    assert_eq!(reader.totals().skipped["a whole file"], 1);
}

#[test]
fn dates_in_many_spellings() {
    let time = |cell: &str, dates| {
        let outcome =
            read_with("a.tsv", format!("text\tdate\na\t{cell}\n"), &Options { dates, ..Options::default() })
                .unwrap();
        outcome.posts[0].time.map(|time| time.to_string())
    };
    let spellings = "2021-03-04T19:10:00Z|2021-03-04 20:10+01:00|2021/03/04 19:10|Mar 4, 2021 @ 19:10:00.000|4th March 2021 7:10 pm|\
        Thu, 04 Mar 2021 14:10:00 -0500|04.03.2021 19:10|1614885000|1614885000000|44259.79861111|Thu Mar 04 11:10:00 PST 2021";
    for spelling in spellings.split('|') {
        assert_eq!(time(spelling, None).as_deref(), Some("2021-03-04T19:10:00Z"), "{spelling}");
    }
    assert_eq!(time("04/03/2021", None), None);
    assert_eq!(time("04/03/21", Some(DateOrder::MonthFirst)).unwrap(), "2021-04-03T00:00:00Z");
    assert_eq!(time("04.03.2021", Some(DateOrder::MonthFirst)).unwrap(), "2021-04-03T00:00:00Z");
    assert!(read("a.csv", "text,date\na,04/03/2021\n").totals.notes[0].remark.contains("--dates"));
    assert!(lines("a.csv", "text,date\na,04/03/2021\nb,25/03/2021\n")[0].contains("2021-03-04"));
    assert!(lines("a.csv", "text,date,time\na,2021-03-04,19:10\n")[0].contains("2021-03-04T19:10"));
}

#[test]
fn what_is_ambiguous_names_its_flag() {
    assert!(refusal("a.csv", "id,body,content\n1,a,b\n").contains("both `body` and `content`"));
    assert!(
        refusal("a.csv", "id,kind,words\n1,post,a\n2,post,b\n")
            .contains("`id`, `kind`, `words`; choose one with --text-column")
    );
    assert!(
        refusal("a.csv", b"text\nfine\ncaf\xe9\n")
            .contains("line 3: the text is not UTF-8; name its encoding")
    );
    let options = Options { encoding: Some("latin1".into()), ..Options::default() };
    assert_eq!(read_with("a.csv", b"text\ncaf\xe9\n", &options).unwrap().posts[0].text, "café");
    let options = Options {
        text_column: Some("Post.words".into()),
        author_column: Some("by.0".into()),
        ..Options::default()
    };
    let nested = read_with("a.json", r#"[{"post": {"words": "a"}, "by": ["ann"]}]"#, &options).unwrap();
    assert_eq!((&*nested.posts[0].text, nested.posts[0].author.as_deref()), ("a", Some("ann")));
    assert!(
        read_with("a.json", r#"[{"post": {"words": "a"}}]"#, &options)
            .unwrap_err()
            .contains("--author-column")
    );
    for empty in ["", "id,text\n", "id,text\n1,\n", "[]"] {
        assert!(refusal("a.csv", empty).contains("holds no posts"), "{empty}");
    }
}

#[test]
fn a_broken_record_costs_only_itself() {
    let files = [
        ("a.jsonl", "{\"text\": \"a\"}\n{\"text\": \"cut\n{\"text\": \"b\"}\n", 2),
        ("a.jsonl", "{\"text\": \"a\"}\n{\"list\": [\n{\"text\": \"b\"}\n", 2),
        ("a.jsonl", "oops\n{\"text\": \"a\"}\n{\"text\": \"b\"}\n", 1),
        (
            "a.json",
            "[\n {\n  \"text\": \"a\"\n },\n {\n  \"text\": \"x\n },\n {\n  \"text\": \"b\"\n }\n]",
            5,
        ),
        ("a.csv", "id,text\n1,a\n2,\"never closed\n3,\"b\"\n", 3),
        ("a.csv", "id,text,label\n1,a,x\n2,\"he said \"no\", ok\"\n3,b,x\n", 3),
        ("a.csv", "id,text,label\n1,a,x\n2,b,x\n3,cut sho", 4),
        ("a.csv", "id,text\n1,a\n2,one, too many\n3,b\n", 3),
    ];
    for (name, file, line) in files {
        let Outcome { posts, totals, broken } = read(name, file);
        assert_eq!(
            (posts.len(), totals.skipped.values().sum::<u64>(), &*posts[1].text),
            (2, 1, "b"),
            "{file}"
        );
        assert!(broken[0].contains(&format!("{name}, line {line}:")), "{broken:?}");
        assert_eq!(
            read_with(name, file, &Options { strict: true, ..Options::default() })
                .unwrap_err()
                .split(name)
                .last(),
            broken[0].split(name).last()
        );
    }
}

#[test]
fn limits_are_named() {
    let long = "a".repeat(33 << 20);
    assert!(read("a.csv", format!("id,text\n1,{long}\n2,b\n")).broken[0].contains("32 MiB"));
    assert!(
        read("a.jsonl", format!("{{\"text\": \"{long}\"}}\n{{\"text\": \"b\"}}")).broken[0]
            .contains("32 MiB")
    );
    assert!(refusal("a.json", "[".repeat(100_000)).contains("100 levels"));
    assert!(
        read("a.jsonl", format!("{}\n{{\"text\": \"b\"}}", "{\"a\":".repeat(500))).broken[0]
            .contains("100 levels")
    );
    assert!(
        refusal("a.zst", zstd::encode_all(long.as_bytes(), 1).unwrap().repeat(100)).contains("500 times")
    );
    assert!(refusal("a.gz", (0..5).fold(b"text".to_vec(), |bytes, _| gzip(&bytes))).contains("3 times"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn written_tables_and_json_read_back(
        posts in prop::collection::vec("[a-cé😢][a-c ,;\"\n|{é😢]{0,20}", 1..6),
        delimiter in prop::sample::select(&b",;\t"[..]),
    ) {
        let mut csv = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
        csv.write_record(["id", "text"]).unwrap();
        posts.iter().for_each(|text| csv.write_record(["1", text]).unwrap());
        prop_assert_eq!(&texts("a.csv", csv.into_inner().unwrap()), &posts);
        let json: Value = posts.iter().map(|text| json!({ "text": text })).collect();
        prop_assert_eq!(&texts("a", format!("{json:#}")), &posts);
    }

    #[test]
    fn damage_gives_posts_or_an_error(
        file in prop::sample::select(vec![
            &b"id,text,date\n1,\"a\nb\",3/4/21 7:10 pm +01:00\n2,c,1614885000\n"[..],
            br#"[{"data": [{"id": "1", "text": "a\u00e9"}], "includes": {"users": []}}, {"post": {"record": {"text": "b"}, "uri": "c"}}]"#,
            include_bytes!("golden/table.xlsx"),
            include_bytes!("golden/table.parquet"),
        ]),
        changes in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(&b"\"\\\n\r,{}[]:\t09\0\xff"[..])), 1..5),
    ) {
        let mut file = file.to_vec();
        changes.into_iter().for_each(|(at, byte)| *at.get_mut(&mut file) = byte);
        match read_with("damaged", file, &Options::default()) {
            Ok(outcome) => prop_assert!(outcome.totals.posts == outcome.posts.len() as u64 && !outcome.posts.is_empty()),
            Err(error) => prop_assert!(error.contains("damaged")),
        }
    }
}
