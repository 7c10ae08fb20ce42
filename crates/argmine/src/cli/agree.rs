//! `argmine agree`.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Result, bail};
use argmine_encoder::files::write_whole;
use argmine_learn::agree::{Annotations, Decision};
use argmine_learn::{ClaimSource, Columns, Dataset, LABEL_COLUMNS, Output, Role, column};
use argmine_posts::{Options, Post, Spreadsheet, Totals};
use clap::{Args, ValueEnum};

use super::input::{Input, check_join, gather, plain_id};
use super::records::{Formatting, record};
use super::say;

const ANNOTATOR_COLUMNS: [&str; 8] =
    ["annotator", "worker", "coder", "rater", "labeller", "labeler", "annotator_id", "worker_id"];

/// Measures how far annotators agree, and gives their majority labels and their disputes
///
/// The input has a row for each decision (`id`, `annotator`, `label`), a column for each annotator (--columns),
/// or a file for each. Columns `inference` and `information`, of 0 and 1, stand for the four roles.
///
/// Example: argmine agree decisions.csv --gold checked.csv -o agreement
#[derive(Args)]
pub struct Agree {
    #[command(flatten)]
    input: Input,
    /// The column of the labels
    #[arg(long, value_name = "COLUMN")]
    label_column: Option<String>,
    /// The column that says who decided
    #[arg(long, value_name = "COLUMN")]
    annotator_column: Option<String>,
    /// The annotators' columns, where each has one
    #[arg(long, value_name = "NAMES", value_delimiter = ',', conflicts_with_all = ["label_column", "annotator_column"])]
    columns: Vec<String>,
    /// What stands for no decision, beside a blank
    #[arg(
        long,
        value_name = "LABELS",
        value_delimiter = ',',
        default_value = "NA,N/A,NaN,-",
        allow_hyphen_values = true
    )]
    skip_label: Vec<String>,
    /// Posts with their right labels, to score each annotator against
    #[arg(long, value_name = "FILE")]
    gold: Vec<PathBuf>,
    /// What to print [default: coefficients; with --gold, annotators]
    #[arg(long)]
    show: Option<Table>,
    /// A folder for all five tables, as CSV
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    #[command(flatten)]
    formatting: Formatting,
}

#[derive(Clone, Copy, ValueEnum)]
enum Table {
    /// Krippendorff's alpha, Fleiss' kappa, and the mean of Cohen's
    Coefficients,
    /// Cohen's kappa for each two annotators
    Pairs,
    /// Each annotator against the others, and against the gold posts
    Annotators,
    /// Each post's majority label and agreement, ready for `train`
    Majority,
    /// The posts to adjudicate
    Disputes,
}

const FILES: [&str; 5] = ["coefficients.csv", "pairs.csv", "annotators.csv", "majority.csv", "disputes.csv"];

impl Agree {
    pub fn run(self) -> Result<()> {
        let output = self.output.as_ref().map(|folder| Output::claim(folder, "agree", &FILES)).transpose()?;
        let named = self.columns.iter().chain(&self.label_column).chain(&self.annotator_column);
        let (posts, totals) =
            gather(&self.input.paths, &Options { textless: true, ..self.input.options(named) })?;
        let mut decisions = Vec::new();
        let several_files = posts.iter().any(|post| post.place.file != posts[0].place.file);
        for post in &posts {
            for (annotator, label) in self.decisions(post, several_files)? {
                let Post { id, text, place, .. } = post.clone();
                let claim = post.column("claim").filter(|claim| !claim.is_empty());
                decisions.push(Decision { id: plain_id(&id).into(), text, claim, annotator, label, place });
            }
        }
        let annotations = Annotations::new(decisions)?;
        say(format!("Labels: {}.", annotations.label_counts()));
        let gold = (!self.gold.is_empty()).then(|| self.read_gold((&posts, &totals))).transpose()?;
        let tables = [
            annotations.coefficients(),
            annotations.pairs(),
            annotations.annotators(gold.as_ref())?,
            annotations.majority(),
            annotations.disputes(),
        ];
        if let (Some(mut output), Some(folder)) = (output, &self.output) {
            for (file, rows) in FILES.iter().zip(&tables) {
                write_whole(&output.staging().join(file), |file| {
                    let mut sheet = Spreadsheet::new()?;
                    rows.iter().try_for_each(|row| sheet.push(&record(row)))?;
                    write!(file, "\u{feff}").and_then(|()| sheet.write(file))
                })?;
            }
            output.publish()?;
            say(format!("The tables are in {}.", folder.display()));
        }
        let shown = self.show.unwrap_or(if gold.is_some() { Table::Annotators } else { Table::Coefficients });
        let mut records = self.formatting.open()?;
        records.write(tables[shown as usize].iter().map(record))?;
        Ok(records.finish()?)
    }

    /// The annotators and labels in one row. A blank label is no decision.
    fn decisions(&self, post: &Post, several_files: bool) -> Result<Vec<(String, String)>> {
        let cell = |name: &String| {
            Ok((
                name.clone(),
                post.column(name).ok_or_else(|| {
                    post.place.error(format!(
                        "there is no column `{name}`; the other columns are {}",
                        post.column_names()
                    ))
                })?,
            ))
        };
        let mut decisions = self.columns.iter().map(cell).collect::<Result<Vec<_>>>()?;
        if self.columns.is_empty() {
            let annotator =
                match column(post, self.annotator_column.as_deref(), &ANNOTATOR_COLUMNS, "annotator") {
                    Err(_) if several_files && self.annotator_column.is_none() => post.place.file.to_string(),
                    Err(error) => bail!("{error}, or name a column for each annotator with --columns"),
                    Ok(annotator) => annotator,
                };
            decisions.push((annotator, self.label(post)?));
        }
        decisions.retain(|(_, label)| {
            !label.is_empty() && !self.skip_label.iter().any(|skipped| skipped.eq_ignore_ascii_case(label))
        });
        if decisions.iter().any(|(annotator, _)| annotator.is_empty()) {
            bail!(post.place.error("the annotator is blank"));
        }
        Ok(decisions)
    }

    fn label(&self, post: &Post) -> Result<String> {
        let label = column(post, self.label_column.as_deref(), &LABEL_COLUMNS, "label");
        let (Err(_), None, [Some(inference), Some(information)]) =
            (&label, &self.label_column, ["inference", "information"].map(|name| post.column(name)))
        else {
            return Ok(label?);
        };
        let answers = [&inference, &information].map(|cell| match &*cell.to_lowercase() {
            "1" | "1.0" | "true" | "yes" => Some(true),
            "0" | "0.0" | "false" | "no" => Some(false),
            _ => None,
        });
        match Role::ALL
            .into_iter()
            .find(|role| answers == [Some(role.has_inference()), Some(role.has_information())])
        {
            Some(role) => Ok(format!("{role:?}").to_lowercase()),
            None if inference.is_empty() && information.is_empty() => Ok(String::new()),
            None => bail!(post.place.error("`inference` and `information` must each be 0 or 1")),
        }
    }

    fn read_gold(&self, input: (&[Post], &Totals)) -> Result<Dataset> {
        let (mut posts, totals) = gather(&self.gold, &Options { textless: true, ..self.input.joined() })?;
        check_join("--gold", [input, (&posts, &totals)])?;
        posts.iter_mut().for_each(|post| (post.id, post.text) = (plain_id(&post.id).into(), post.id.clone()));
        let annotated: HashSet<_> = input.0.iter().map(|post| plain_id(&post.id)).collect();
        say(format!(
            "Gold posts: {}, of which annotated: {}.",
            posts.len(),
            posts.iter().filter(|post| annotated.contains(&*post.id)).count()
        ));
        let label =
            self.label_column.clone().filter(|name| posts.iter().any(|post| post.column(name).is_some()));
        Ok(Dataset::new(&posts, &Columns { label, claim: ClaimSource::Found, ..Columns::default() })?)
    }
}
