//! `argmine classify`.

use std::io::Write;

use anyhow::Result;
use argmine_debate::{ROLES, STANCE, gives_reason};
use argmine_learn::{ClaimSource, Classifier, Prediction, Query, Runtime, Stance, named_scores};
use argmine_posts::{Post, cell_text};
use clap::Args;
use serde_json::json;

use super::input::{Input, stream};
use super::records::{Formatting, record};
use super::runtime::{Running, Work};

/// Labels each post: its role, its stance on a claim, or whatever a model was trained for
///
/// Example: argmine classify posts.csv --claim "Cars should be banned from the city centre."
#[derive(Args)]
pub struct Classify {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    asking: Asking,
    /// The model of roles that says whether a post on a side gives a reason, or `none`
    #[arg(long, value_name = "MODEL", default_value = ROLES)]
    role_model: String,
    /// Print each label alone on its line, as WNUT-2020 Task 2 takes them
    #[arg(long, conflicts_with = "format")]
    labels_only: bool,
    #[command(flatten)]
    formatting: Formatting,
    #[command(flatten)]
    pub running: Running,
}

/// Which classifier is asked, and about which claim.
#[derive(Args)]
pub struct Asking {
    /// A folder, a built-in model such as `informative`, or a sequence classifier on the hub [default: the built-in
    /// model of roles, or of stance]
    #[arg(long)]
    model: Option<String>,
    /// The claim to judge every post by
    #[arg(long, conflicts_with = "claim_column")]
    claim: Option<String>,
    /// The column of each post's own claim
    #[arg(long, value_name = "COLUMN")]
    pub claim_column: Option<String>,
}

impl Asking {
    pub fn load(&self, runtime: &Runtime) -> Result<(Classifier, ClaimSource)> {
        let given =
            self.claim.clone().map(ClaimSource::Given).or(self.claim_column.clone().map(ClaimSource::Column));
        let model = Classifier::load(
            self.model.as_deref().unwrap_or(if given.is_some() { STANCE } else { ROLES }),
            runtime,
        )?;
        let usual =
            if model.description.takes_claim == Some(true) { ClaimSource::Found } else { ClaimSource::None };
        Ok((model, given.unwrap_or(usual)))
    }
}

impl Classify {
    pub fn run(self, runtime: &Runtime) -> Result<()> {
        let (model, source) = self.asking.load(runtime)?;
        let sides = Stance::sides(model.labels()).filter(|_| {
            !matches!(source, ClaimSource::None) && self.role_model != "none" && !self.labels_only
        });
        let roles = sides.map(|_| Classifier::load(&self.role_model, runtime)).transpose()?;
        let (mut records, mut work) = (self.formatting.open()?, Work::new("Classifying", runtime));
        stream(&self.input.paths, &self.input.options(&self.asking.claim_column), |posts| {
            let predictions = predict(&model, &posts, &source)?;
            let is_sided =
                |prediction: &Prediction| sides.is_some_and(|sides| sides.contains(&prediction.label()));
            let sided = posts
                .iter()
                .zip(&predictions)
                .filter(|(_, prediction)| prediction.as_ref().is_some_and(is_sided));
            let sided: Vec<_> = sided.map(|(post, _)| &*post.text).collect();
            let mut reasoned =
                roles.as_ref().map(|roles| gives_reason(roles, &sided)).transpose()?.map(Vec::into_iter);
            let is_table = records.is_table();
            let rows = posts.iter().zip(predictions).map(|(post, prediction)| {
                work.count(prediction.as_ref().is_some_and(|prediction| prediction.cut));
                let label = prediction.as_ref().map(|prediction| &model.labels()[prediction.label()]);
                let scores =
                    prediction.as_ref().map(|prediction| named_scores(model.labels(), &prediction.scores));
                let mut row = record(json!({ "id": post.id, "label": label, "scores": scores }));
                if let Some(reasoned) = &mut reasoned {
                    row.insert(
                        "gives_reason".into(),
                        prediction
                            .map(|prediction| is_sided(&prediction) && reasoned.next() == Some(true))
                            .into(),
                    );
                }
                match is_table {
                    true => drop(row.insert("text".into(), post.text.as_str().into())),
                    false => post.carry_columns(&mut row),
                }
                row
            });
            match self.labels_only {
                true => Ok(rows.into_iter().try_for_each(|row| {
                    writeln!(std::io::stdout(), "{}", cell_text(&row["label"]).replace(char::is_control, " "))
                })?),
                false => Ok(records.write(rows)?),
            }
        })?;
        work.finish();
        Ok(records.finish()?)
    }
}

/// A prediction for each post that has a text.
fn predict(model: &Classifier, posts: &[Post], source: &ClaimSource) -> Result<Vec<Option<Prediction>>> {
    let claims = posts
        .iter()
        .filter(|post| post.has_text())
        .map(|post| source.of(post))
        .collect::<Result<Vec<_>, _>>()?;
    claims.iter().try_for_each(|claim| model.check_claim(claim.is_some()))?;
    let queries = posts
        .iter()
        .filter(|post| post.has_text())
        .zip(&claims)
        .map(|(post, claim)| Query { text: &post.text, claim: claim.as_deref() });
    let mut predictions = model.predict(&queries.collect::<Vec<_>>()).into_iter();
    Ok(posts.iter().map(|post| post.has_text().then(|| predictions.next()).flatten()).collect())
}
