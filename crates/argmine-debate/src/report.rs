//! The files of a mined folder.

use std::path::Path;

use argmine_encoder::files::{write_json, write_text, write_whole};
use argmine_learn::Result;
use argmine_posts::Spreadsheet;
use minijinja::Environment;
use minijinja::value::Serde;
use serde_json::Value;

use crate::{Debate, Summary};

const EXAMPLES_IN_SUMMARY: usize = 3;
/// Up to this many distinct texts, a report lists them all; past it, a sample behind each number.
const TEXTS_IN_FULL: usize = 1500;
const SAMPLE: usize = 100;

impl Debate {
    /// The files that [`write`](Self::write) writes.
    pub const FILES: [&str; 4] = ["report.html", "summary.json", "posts.jsonl", "posts.csv"];

    /// Writes the report, the rows and the summary, which it returns.
    pub fn write(&self, folder: &Path) -> Result<Summary> {
        let [report, summary, lines, table] = Self::FILES.map(|file| folder.join(file));
        write_text(&report, &self.report())?;
        let mut sheet = None;
        write_whole(&lines, |file| {
            let sheet = sheet.insert(Spreadsheet::new()?);
            self.rows()
                .try_for_each(|row| sheet.push(&row).and_then(|()| writeln!(file, "{}", Value::Object(row))))
        })?;
        // Without the byte-order mark, Excel takes the file for a legacy encoding.
        write_whole(&table, |file| {
            write!(file, "\u{feff}").and_then(|()| sheet.map_or(Ok(()), |sheet| sheet.write(file)))
        })?;
        self.settings.save(folder)?;
        let counts = self.summary(EXAMPLES_IN_SUMMARY);
        write_json(&summary, &counts)?;
        Ok(counts)
    }

    /// The report: one page of HTML that needs no network and runs no script.
    pub fn report(&self) -> String {
        let summary =
            self.summary(if self.corpus.firsts.len() <= TEXTS_IN_FULL { usize::MAX } else { SAMPLE });
        let mut templates = Environment::new();
        templates.add_filter("thousands", thousands);
        templates.add_filter("percent", percent);
        let sources = [
            ("report.html", include_str!("../templates/report.html")),
            ("parts.html", include_str!("../templates/parts.html")),
            ("trust.html", include_str!("../templates/trust.html")),
            ("report.css", include_str!("../templates/report.css")),
        ];
        let page = sources.into_iter().try_for_each(|(name, source)| templates.add_template(name, source));
        page.and_then(|()| templates.get_template("report.html")?.render(Serde(summary)))
            .expect("the templates are valid")
    }
}

fn thousands(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", thousands(count / 1000), count % 1000),
    }
}

fn percent(share: f64) -> String {
    match (100.0 * share).round() {
        0.0 if share > 0.0 => "<1%".into(),
        100.0 if share < 1.0 => ">99%".into(),
        rounded => format!("{rounded}%"),
    }
}
